// Numbers from a CSV file as people save it, by the shape that a parameter asks for.
#pragma once

#include "value/shape.h"

enum { CSV_MAX_TITLE_ROWS = 100 }; // above the header, not counting empty ones

typedef enum {
    CSV_MATRIX,  // every column
    CSV_VECTOR,  // the only column, or the only row
    CSV_COLUMNS, // the columns that have given headings, as a matrix with one column for each
} CsvLayout;

typedef struct {
    CsvLayout layout;
    const Text *headings; // for CSV_COLUMNS; no two are the same
    size_t heading_count;
} CsvWanted;

// Adds the numbers to `elements`, row by row and as a datum holds them, and gives their shape.
// On failure it returns false and adds a sentence to `error` that starts with the file's `name`,
// and gives the row and the column if there is one to blame. The file is smaller than 4 GB.
bool csv_read(Buffer *elements, Shape *shape, Text file, Text name, CsvWanted wanted,
              Buffer *error);
