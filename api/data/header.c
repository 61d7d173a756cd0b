// Finds the header of a CSV file, and with it the columns to read.
//
//     Trial 7,                 a title: skipped
//     ,                        an empty row: skipped
//     "Dose, mg",Effect        the header
//     1,2                      the first row of numbers
//
// The danger is to skip a spoiled row of numbers as if it were a title or a header. When columns
// are wanted by their headings, the header is simply the row that has them. Otherwise it is the
// row just above the first row of numbers, and must hold a word and no number. A row above that
// must start with a word, and be narrower than the table or be set apart by an empty row.
#include <ctype.h>
#include <stdlib.h>

#include "api/data/cell.h"
#include "api/data/excerpt.h"
#include "api/data/table.h"

enum { MAX_HEADINGS_SHOWN = 12 };

// Returns the first column whose cell is filled and passes the test or not, as `passes` says.
// Returns the row's count if there is none.
static size_t find_cell(const Row *row, bool (*test)(Text cell), bool passes) {
    size_t column = 0;
    for (; column < row->count; column++) {
        Text cell = row_cell(row, column);
        if (cell.size && test(cell) == passes)
            break;
    }
    return column;
}

static bool has_cell(const Row *row, bool (*test)(Text cell), bool passes) {
    return find_cell(row, test, passes) < row->count;
}

static size_t first_filled(const Row *row) {
    size_t column = 0;
    while (column < row->count && row_cell(row, column).size == 0)
        column++;
    return column;
}

static HeaderOutcome refuse_text_in(Table *table, const Row *row) {
    table_refuse_cell(table, row, find_cell(row, cell_is_number, false));
    return HEADER_REFUSED;
}

static bool reserve_columns(Table *table, size_t count) {
    table->columns = calloc(count, sizeof *table->columns);
    if (!table->columns)
        buffer_add_string(table_complain(table, 0, 0), "there is not enough memory to read it");
    return table->columns != NULL;
}

// ---- Every column

// The candidate for the header has a row of text below it, so it can only be a title.
static bool demote_header(Table *table) {
    const Row *title = &table->header;
    size_t column = first_filled(title);
    if (!cell_is_word(row_cell(title, column)) && has_cell(title, cell_is_number, true)) {
        refuse_text_in(table, title);
        if (table->widest_title.cells >= title->filled)
            buffer_add_string(&table->error, "; to leave a column out, make the parameter a named "
                                             "tuple of the columns that you need");
        return false;
    }
    RowWidth width = {title->number, title->filled};
    if (width.cells > table->widest_title.cells)
        table->widest_title = width;
    if (table->after_empty_row)
        table->widest_near_title = (RowWidth){0};
    else if (width.cells > table->widest_near_title.cells)
        table->widest_near_title = width;
    return true;
}

// A column is left out if its heading and its first cell are both empty, as a margin's are.
static bool choose_every_column(Table *table, const Row *first) {
    const Row *header = &table->header;
    size_t count = first->count > header->count ? first->count : header->count;
    if (!reserve_columns(table, count))
        return false;
    for (size_t column = 0; column < count; column++)
        if (row_cell(first, column).size || row_cell(header, column).size)
            table->width = column + 1;
    bool has_headings = header->filled > 1 || (header->filled && first->filled == 1);
    for (size_t column = 0; column < table->width; column++)
        if (!has_headings || row_cell(first, column).size || row_cell(header, column).size)
            table->columns[table->column_count++] = (uint32_t)column;
    return true;
}

// Refuses the row that was taken for the header if a row above it looks more like one.
static bool check_titles(Table *table) {
    const Row *header = &table->header;
    bool is_whole = header->filled >= table->column_count;
    RowWidth rival = is_whole ? table->widest_near_title : table->widest_title;
    if (rival.cells < table->column_count)
        return true;
    refuse_text_in(table, header);
    buffer_printf(&table->error,
                  ", and row %zu already looks like the header; keep one header row, or put an "
                  "empty row below a title",
                  rival.row);
    return false;
}

static HeaderOutcome start_numbers(Table *table, const Row *first) {
    const Row *header = &table->header;
    if (header->number &&
        (has_cell(header, cell_is_number, true) || !has_cell(header, cell_is_word, true)))
        return refuse_text_in(table, header);
    if (!choose_every_column(table, first) || !check_titles(table))
        return HEADER_REFUSED;
    if (header->count > 1 && table->width > header->count) {
        buffer_printf(table_complain(table, first->number, header->count + 1),
                      "the row has %zu cells, but the header in row %zu has %zu", table->width,
                      header->number, header->count);
        return HEADER_REFUSED;
    }
    return HEADER_PASSED;
}

static HeaderOutcome consider_for_every_column(Table *table, const Row *row) {
    if (!has_cell(row, cell_is_number, false))
        return start_numbers(table, row);
    if (table->header.number && !demote_header(table))
        return HEADER_REFUSED;
    row_copy(&table->header, row);
    return HEADER_SKIPPED;
}

// ---- Columns by their headings

typedef struct {
    Text name;
    bool exactly;  // whether case matters
    size_t place;  // among the wanted headings
    size_t column; // from 1; 0 until it is found
} Heading;

// `Sepal Length` and `sepal.length` both head the column `sepal_length`.
static int fold(char c, bool exactly) {
    if (c == ' ' || c == '-' || c == '.')
        return '_';
    return exactly ? (unsigned char)c : tolower((unsigned char)c);
}

static int compare_headings(const void *left, const void *right) {
    const Heading *a = left, *b = right;
    if (a->name.size != b->name.size)
        return a->name.size < b->name.size ? -1 : 1;
    for (size_t i = 0; i < a->name.size; i++) {
        int difference = fold(a->name.data[i], a->exactly) - fold(b->name.data[i], a->exactly);
        if (difference)
            return difference;
    }
    return 0;
}

// Sorts the wanted headings. Case matters only if it is all that tells two of them apart.
static void sort_headings(Heading *sorted, CsvWanted wanted, bool exactly) {
    for (size_t i = 0; i < wanted.heading_count; i++)
        sorted[i] = (Heading){.name = wanted.headings[i], .exactly = exactly, .place = i};
    qsort(sorted, wanted.heading_count, sizeof *sorted, compare_headings);
    for (size_t i = 1; i < wanted.heading_count && !exactly; i++)
        if (compare_headings(&sorted[i - 1], &sorted[i]) == 0) {
            sort_headings(sorted, wanted, true);
            return;
        }
}

typedef struct {
    size_t found;
    size_t missing;  // the place of the first wanted heading that the row lacks
    size_t repeated; // a column, from 1, whose heading stands further left too; or 0
} Match;

// Notes the column of each wanted heading that the row has in `table->columns`.
static Match match_headings(Table *table, const Row *row, Heading *sorted) {
    size_t count = table->wanted.heading_count;
    Match match = {.missing = count};
    sort_headings(sorted, table->wanted, false);
    for (size_t column = 0; column < row->count; column++) {
        Heading key = {.name = row_cell(row, column), .exactly = sorted->exactly};
        if (column == 0 && text_starts_with(key.name, "#")) // as numpy.savetxt writes a header
            key.name = cell_trim((Text){key.name.data + 1, key.name.size - 1});
        Heading *heading = bsearch(&key, sorted, count, sizeof key, compare_headings);
        if (heading && heading->column) {
            match.repeated = column + 1;
        } else if (heading) {
            heading->column = column + 1;
            table->columns[heading->place] = (uint32_t)column;
            match.found++;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (!sorted[i].column && sorted[i].place < match.missing)
            match.missing = sorted[i].place;
    return match;
}

static bool try_match(Table *table, const Row *row, Match *match) {
    size_t count = table->wanted.heading_count;
    Heading *sorted = calloc(count, sizeof *sorted);
    bool has_memory = sorted && (table->columns || reserve_columns(table, count));
    if (has_memory)
        *match = match_headings(table, row, sorted);
    free(sorted);
    return has_memory;
}

static void explain_missing_heading(Table *table) {
    const Row *header = &table->header;
    Match match = {0};
    try_match(table, header, &match);
    Buffer *error = table_complain(table, 0, 0);
    buffer_add_string(error, "no column has the heading ");
    excerpt_quote(error, table->wanted.headings[match.missing]);
    buffer_printf(error, "; row %zu has ", header->number);
    for (size_t column = 0; column < header->count && column < MAX_HEADINGS_SHOWN; column++) {
        buffer_add_string(error, column ? ", " : "");
        excerpt_quote(error, row_cell(header, column));
    }
    buffer_add_string(error, header->count > MAX_HEADINGS_SHOWN ? ", …" : "");
}

static HeaderOutcome accept_headings(Table *table, const Row *row, Match match) {
    if (match.repeated) {
        Buffer *error = table_complain(table, row->number, match.repeated);
        excerpt_quote(error, row_cell(row, match.repeated - 1));
        buffer_add_string(error, " heads an earlier column too");
        return HEADER_REFUSED;
    }
    if (table->numbers_above.cells >= row->filled) {
        buffer_printf(table_complain(table, table->numbers_above.row, 1),
                      "these numbers stand above the header, which is in row %zu", row->number);
        return HEADER_REFUSED;
    }
    row_copy(&table->header, row);
    table->column_count = table->wanted.heading_count;
    table->width = row->count;
    return HEADER_SKIPPED;
}

static HeaderOutcome consider_for_headings(Table *table, const Row *row) {
    Match match;
    if (!try_match(table, row, &match))
        return HEADER_REFUSED;
    if (match.found == table->wanted.heading_count)
        return accept_headings(table, row, match);
    if (!table->numbers_above.row && !has_cell(row, cell_is_number, false))
        table->numbers_above = (RowWidth){row->number, row->filled};
    // The row that comes closest is kept for the message, or else the first of the widest.
    if (match.found > table->headings_found ||
        (match.found == table->headings_found && row->filled > table->header.filled)) {
        table->headings_found = match.found;
        row_copy(&table->header, row);
    }
    return HEADER_SKIPPED;
}

// ---- Either

HeaderOutcome header_consider(Table *table, const Row *row) {
    if (row->filled == 0) {
        table->after_empty_row = true;
        return HEADER_SKIPPED;
    }
    if (table->rows_above++ > CSV_MAX_TITLE_ROWS + 1) {
        header_explain_absence(table);
        return HEADER_REFUSED;
    }
    HeaderOutcome outcome = table->wanted.layout == CSV_COLUMNS
                                ? consider_for_headings(table, row)
                                : consider_for_every_column(table, row);
    table->after_empty_row = false;
    return outcome;
}

void header_explain_absence(Table *table) {
    const Row *header = &table->header;
    bool by_heading = table->wanted.layout == CSV_COLUMNS;
    if (!header->number)
        buffer_add_string(table_complain(table, 0, 0), "the file is empty");
    else if (by_heading && !table->column_count)
        explain_missing_heading(table);
    else if (!by_heading && (table->rows_above > 1 || has_cell(header, cell_is_number, true)))
        refuse_text_in(table, header);
    else
        buffer_printf(table_complain(table, 0, 0),
                      "there are no numbers below the header in row %zu", header->number);
}
