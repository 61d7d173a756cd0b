// A CSV file as a sequence of rows of trimmed cells.
#pragma once

#include "api/data/split.h"
#include "base/buffer.h"

enum { ROW_MAX_CELLS = 1 << 20 };

typedef struct {
    size_t number; // from 1, counting empty rows, as a spreadsheet does
    size_t count;  // of cells, empty ones too
    size_t filled; // how many cells are not empty
    Buffer text;   // the cells, end to end
    Buffer ends;   // a uint32_t for each cell: where it ends in `text`
} Row;

// A cell past the row's end is empty.
static inline Text row_cell(const Row *row, size_t column) {
    if (column >= row->count || !row->text.data)
        return (Text){"", 0};
    const uint32_t *ends = (const uint32_t *)row->ends.data;
    size_t start = column ? ends[column - 1] : 0;
    return (Text){row->text.data + start, ends[column] - start};
}

void row_copy(Row *copy, const Row *row);
void row_free(Row *row);

typedef enum { ROWS_ENDED, ROWS_BAD_QUOTE, ROWS_OPEN_QUOTE, ROWS_TOO_WIDE, ROWS_NO_MEMORY } RowsEnd;

typedef struct {
    RowsEnd why;
    size_t row, column; // both from 1: the cell that was being read
} RowsOutcome;

// Calls `visit` with each row, until it returns false.
RowsOutcome rows_read(Text text, char separator, bool (*visit)(void *context, const Row *row),
                      void *context);

// Finds what separates the cells: a comma, a semicolon, a tab or a bar.
char rows_find_separator(Text text);
