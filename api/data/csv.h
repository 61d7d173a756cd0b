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

typedef struct {
    Shape shape;
    // In a file of one column, the first empty row that was skipped on the way to a number, or 0.
    // A spreadsheet writes a missing value there in just the same way.
    size_t doubtful_row;
} CsvFound;

// Adds the numbers to `elements`, row by row and as a datum holds them, and fills in `found`.
// On failure it returns false and adds a sentence to `error` that starts with the file's `name`,
// and gives the row and the column if there is one to blame. The file is smaller than 4 GB.
bool csv_read(Buffer *elements, CsvFound *found, Text file, Text name, CsvWanted wanted,
              Buffer *error);
