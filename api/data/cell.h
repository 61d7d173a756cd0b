// What one cell of a CSV file holds: a number, a word that could be a heading, or neither.
#pragma once

#include "api/data/decimal.h"
#include "base/text.h"

typedef struct {
    double value;
    char mark;          // the decimal mark: '.', ',' or 0 for none
    bool may_be_groups; // the mark could also separate thousands, as in `1,234`
} CellNumber;

// Takes off the spaces, tabs and no-break spaces around a cell.
Text cell_trim(Text cell);

// Reads a number that has either decimal mark, and no separators between its thousands.
DecimalOutcome cell_read_number(Text cell, CellNumber *number);

static inline bool cell_is_number(Text cell) {
    return cell_read_number(cell, &(CellNumber){0}) != DECIMAL_MALFORMED;
}

// True for `dose` and `x1`. False for a number, and for what is more likely a spoiled or missing
// number than a heading: `2x`, `$5`, `about 1.5`, `n/a`, `#DIV/0!`.
bool cell_is_word(Text cell);

// True for `Total`, `Sum:` and the like, which head a row that sums up the others.
bool cell_labels_a_summary(Text cell);

// Says how to mend a cell that is not a number, starting with a semicolon, or gives "".
const char *cell_advice(Text cell);
