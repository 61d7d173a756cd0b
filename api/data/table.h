// The state of reading one CSV file, shared by csv.c, which reads the numbers, and header.c, which
// finds where they start and which columns are used.
#pragma once

#include "api/data/csv.h"
#include "api/data/rows.h"

// How many cells of a row are filled. Both fields are 0 for no row.
typedef struct {
    size_t row, cells;
} RowWidth;

typedef struct {
    CsvWanted wanted;
    char separator;
    bool names_its_separator; // in its first line
    Text name;
    Buffer error; // empty unless reading has failed

    // Until the numbers start, `header` is the best candidate so far. Its number is 0 for none.
    Row header;
    size_t rows_above;          // how many rows that are not empty have been looked at
    bool after_empty_row;       // whether the last row was empty
    RowWidth widest_title;      // of the rows above the candidate
    RowWidth widest_near_title; // of those of them that no empty row sets apart from it
    RowWidth numbers_above;     // the first row of numbers, while headings are being looked for
    size_t headings_found;      // how many of the wanted ones the candidate has

    // Set once the numbers start.
    uint32_t *columns; // the ones that are used, from 0, in the order that they are wanted
    size_t column_count;
    size_t width; // no row may have a cell beyond this many

    size_t row_count;
    size_t latest_row;   // the number of the latest row of numbers
    size_t doubtful_row; // as in CsvFound
    Buffer *elements;
    char mark;            // the file's decimal mark, or 0 while no number has had one
    bool mark_is_certain; // some number's mark cannot be a thousands separator
    struct {
        size_t row, column; // from 1
        Buffer quoted;
    } first_marked;

    // The latest row that has a word such as `Total` in a column that is not used.
    struct {
        size_t row, column; // from 1
        size_t rows_read;   // up to and with that one
        size_t count;       // of such rows
    } summary;
} Table;

// Starts the error with the file's name and the place, where 0 leaves the row or the column out.
Buffer *table_complain(Table *table, size_t row, size_t column);
// Refuses a cell, counted from 0, that is not a number. Returns false.
bool table_refuse_cell(Table *table, const Row *row, size_t column);

typedef enum { HEADER_SKIPPED, HEADER_PASSED, HEADER_REFUSED } HeaderOutcome;

// Looks at a row before the numbers have started. HEADER_PASSED means that it is their first row.
HeaderOutcome header_consider(Table *table, const Row *row);
// Explains why a file that has ended had no numbers.
void header_explain_absence(Table *table);
