#include "api/data/rows.h"

#include "api/data/cell.h"

// The separator is chosen from this much of the file's start.
enum { SAMPLE_MAX_ROWS = 200, SAMPLE_MAX_SIZE = 256 << 10 };

void row_copy(Row *copy, const Row *row) {
    row_free(copy);
    buffer_add(&copy->text, (Text){row->text.data, row->text.size});
    buffer_add(&copy->ends, (Text){row->ends.data, row->ends.size});
    copy->number = row->number;
    if (!copy->text.failed && !copy->ends.failed) {
        copy->count = row->count;
        copy->filled = row->filled;
    }
}

void row_free(Row *row) {
    buffer_free(&row->text);
    buffer_free(&row->ends);
    *row = (Row){0};
}

typedef struct {
    Row row;
    RowsEnd why;
    bool (*visit)(void *context, const Row *row);
    void *context;
} Gatherer;

static void take_cell(void *context, Text cell) {
    Gatherer *gatherer = context;
    Row *row = &gatherer->row;
    if (row->count == ROW_MAX_CELLS) {
        gatherer->why = ROWS_TOO_WIDE;
        return;
    }
    cell = cell_trim(cell);
    buffer_add(&row->text, cell);
    uint32_t *end = (uint32_t *)buffer_extend(&row->ends, sizeof *end);
    if (!end || row->text.failed) {
        gatherer->why = ROWS_NO_MEMORY;
        return;
    }
    *end = (uint32_t)row->text.size;
    row->count++;
    row->filled += cell.size > 0;
}

static bool end_row(void *context) {
    Gatherer *gatherer = context;
    Row *row = &gatherer->row;
    if (gatherer->why != ROWS_ENDED || !gatherer->visit(gatherer->context, row))
        return false;
    row->number++;
    row->count = row->filled = row->text.size = row->ends.size = 0;
    return true;
}

RowsOutcome rows_read(Text text, char separator, bool (*visit)(void *context, const Row *row),
                      void *context) {
    Gatherer gatherer = {.row.number = 1, .visit = visit, .context = context};
    switch (split_cells(text, separator, &(SplitListener){&gatherer, take_cell, end_row})) {
    case SPLIT_ENDED: break;
    case SPLIT_STRAY_QUOTE: gatherer.why = ROWS_BAD_QUOTE; break;
    case SPLIT_OPEN_QUOTE: gatherer.why = ROWS_OPEN_QUOTE; break;
    case SPLIT_NO_MEMORY: gatherer.why = ROWS_NO_MEMORY; break;
    }
    RowsOutcome outcome = {gatherer.why, gatherer.row.number, gatherer.row.count + 1};
    row_free(&gatherer.row);
    return outcome;
}

// A separator scores for each row that it cuts: a point for each cell, and more for each byte that
// then lies in a number. So in `1,5;2,5` semicolons, which leave `1,5` and `2,5`, beat commas,
// which leave `1`, `5;2` and `5`. A wrong choice could not go unnoticed, since the true separator
// would be left inside cells that must be numbers.
static bool score_row(void *context, const Row *row) {
    size_t *score = context;
    for (size_t column = 0; row->count > 1 && column < row->count; column++) {
        Text cell = row_cell(row, column);
        *score += 1 + (cell_is_number(cell) ? 4 * cell.size : 0);
    }
    return row->number < SAMPLE_MAX_ROWS;
}

char rows_find_separator(Text text) {
    Text sample = {text.data, text.size < SAMPLE_MAX_SIZE ? text.size : SAMPLE_MAX_SIZE};
    char best = ',';
    size_t best_score = 0;
    for (const char *separator = "\t;,|"; *separator; separator++) {
        size_t score = 0;
        rows_read(sample, *separator, score_row, &score);
        if (score > best_score) {
            best = *separator;
            best_score = score;
        }
    }
    return best;
}
