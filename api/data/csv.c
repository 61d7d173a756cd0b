// Reads the numbers of a CSV file, in one pass over its rows. header.c says where they start.
//
// A file has one decimal mark, a point or a comma. `1.234` and `1,234` may each be a whole number
// with a thousands separator instead. They are taken as fractions if the mark is the usual one for
// the file's separator, or if another number in the file settles it, as `0,5` does.
#include "api/data/csv.h"

#include <stdlib.h>
#include <string.h>

#include "api/data/cell.h"
#include "api/data/excerpt.h"
#include "api/data/table.h"
#include "value/datum.h"

Buffer *table_complain(Table *table, size_t row, size_t column) {
    Buffer *error = &table->error;
    buffer_free(error);
    excerpt_write(error, table->name);
    if (row)
        buffer_printf(error, ", row %zu", row);
    if (column)
        buffer_printf(error, ", column %zu", column);
    buffer_add_string(error, ": ");
    return error;
}

bool table_refuse_cell(Table *table, const Row *row, size_t column) {
    Buffer *error = table_complain(table, row->number, column + 1);
    Text cell = row_cell(row, column);
    if (cell.size == 0) {
        buffer_add_string(error, "the cell is empty");
        return false;
    }
    excerpt_quote(error, cell);
    if (cell_is_number(cell))
        buffer_add_string(error, " is beyond the range of a float");
    else
        buffer_printf(error, " is not a number%s", cell_advice(cell));
    return false;
}

static const char *mark_name(char mark) {
    return mark == ',' ? "comma" : "point";
}

static bool note_mark(Table *table, const Row *row, size_t column, const CellNumber *number) {
    if (!table->mark) {
        table->mark = number->mark;
        table->first_marked.row = row->number;
        table->first_marked.column = column + 1;
        excerpt_quote(&table->first_marked.quoted, row_cell(row, column));
    }
    table->mark_is_certain |= !number->may_be_groups;
    if (number->mark == table->mark)
        return true;
    Buffer *error = table_complain(table, row->number, column + 1);
    excerpt_quote(error, row_cell(row, column));
    buffer_printf(error,
                  " has a %s, but %s in row %zu has a %s; use one decimal mark, and no thousands "
                  "separators",
                  mark_name(number->mark), buffer_text(&table->first_marked.quoted).data,
                  table->first_marked.row, mark_name(table->mark));
    return false;
}

// Refuses a row that has a cell where the table has no column.
static bool check_width(Table *table, const Row *row) {
    bool by_heading = table->wanted.layout == CSV_COLUMNS;
    if (by_heading ? row->count <= table->width : row->filled == table->column_count)
        return true;
    for (size_t column = by_heading ? table->width : 0, used = 0; column < row->count; column++) {
        if (!by_heading && used < table->column_count && table->columns[used] == column) {
            used++;
        } else if (row_cell(row, column).size) {
            Buffer *error = table_complain(table, row->number, column + 1);
            excerpt_quote(error, row_cell(row, column));
            buffer_printf(error, " is in a column where %s has nothing",
                          by_heading ? "the header" : "the first row of numbers");
            return false;
        }
    }
    return true;
}

static void note_summary(Table *table, const Row *row) {
    for (size_t column = 0; column < row->count; column++) {
        Text cell = row_cell(row, column);
        if (cell.size && cell.data[0] >= 'A' && cell_labels_a_summary(cell)) {
            table->summary.row = row->number;
            table->summary.column = column + 1;
            table->summary.rows_read = table->row_count;
            table->summary.count++;
            return;
        }
    }
}

static void note_gap(Table *table, const Row *row) {
    size_t above = table->row_count ? table->latest_row : table->header.number;
    if (table->width == 1 && !table->doubtful_row && above && row->number > above + 1)
        table->doubtful_row = above + 1;
    table->latest_row = row->number;
}

static bool read_numbers(Table *table, const Row *row) {
    // A lone `""` is how a file of one column tells an empty cell from an empty row.
    if (row->filled == 0 && !(row->count == 1 && table->width == 1))
        return true;
    for (size_t i = 0; i < table->column_count; i++) {
        size_t column = table->columns[i];
        CellNumber number;
        if (cell_read_number(row_cell(row, column), &number) != DECIMAL_READ)
            return table_refuse_cell(table, row, column);
        if (number.mark && !note_mark(table, row, column, &number))
            return false;
        datum_add_element(table->elements, number.value);
    }
    note_gap(table, row);
    table->row_count++;
    if (row->filled > table->column_count)
        note_summary(table, row);
    return check_width(table, row) && !table->elements->failed;
}

static bool visit_row(void *context, const Row *row) {
    Table *table = context;
    if (row->number == 1 && table->names_its_separator)
        return true;
    if (table->column_count)
        return read_numbers(table, row);
    switch (header_consider(table, row)) {
    case HEADER_SKIPPED: return true;
    case HEADER_PASSED: return read_numbers(table, row);
    case HEADER_REFUSED: break;
    }
    return false;
}

static void explain_end(Table *table, RowsOutcome outcome) {
    Buffer *error = table_complain(table, outcome.row, outcome.column);
    switch (outcome.why) {
    case ROWS_BAD_QUOTE:
        buffer_add_string(error, "a quote is out of place; a cell that holds quotes must be in "
                                 "quotes itself, with the inner ones doubled");
        break;
    case ROWS_OPEN_QUOTE: buffer_add_string(error, "the cell's quote is never closed"); break;
    case ROWS_TOO_WIDE:
        buffer_printf(error, "a row may have at most %d cells", ROW_MAX_CELLS);
        break;
    case ROWS_ENDED:
    case ROWS_NO_MEMORY: buffer_add_string(error, "there is not enough memory to read on"); break;
    }
}

// A spreadsheet that uses decimal commas writes no semicolon at all if there is only one column.
static bool may_be_one_column(const Table *table) {
    return table->separator == ',' && !table->names_its_separator && table->header.count == 1;
}

// Refuses what could only be seen to be wrong once all the rows had been read.
static void check_whole(Table *table) {
    char usual_mark = table->separator == ';' ? ',' : '.';
    if (table->row_count == 0) {
        header_explain_absence(table);
    } else if (table->mark && table->mark != usual_mark && !table->mark_is_certain) {
        buffer_printf(table_complain(table, table->first_marked.row, table->first_marked.column),
                      "the %s in %s may be a decimal mark or a thousands separator; add a zero to "
                      "the end of a fraction, or write whole numbers without separators",
                      mark_name(table->mark), buffer_text(&table->first_marked.quoted).data);
    } else if (table->summary.rows_read == table->row_count &&
               2 * table->summary.count < table->row_count) {
        // In many rows, or in the middle alone, the word is more likely a name for a group.
        buffer_add_string(table_complain(table, table->summary.row, table->summary.column),
                          "the last row seems to sum up the others; remove it, or label it "
                          "otherwise if it is data");
    } else if (may_be_one_column(table) && table->width == 2 && !table->mark) {
        buffer_add_string(table_complain(table, table->header.number, 2),
                          "with one heading, the commas below may separate two columns or be "
                          "decimal commas; add a second heading, or a first line `sep=;`");
    } else if (table->wanted.layout == CSV_VECTOR && table->row_count > 1 &&
               table->column_count > 1) {
        buffer_printf(table_complain(table, 0, 0),
                      "there are %zu rows of %zu columns, but a vector needs one column or one "
                      "row; a matrix takes them all, and a named tuple picks columns by heading",
                      table->row_count, table->column_count);
    }
}

static bool read_table(Table *table, Text text) {
    RowsOutcome outcome = rows_read(text, table->separator, visit_row, table);
    if (table->error.size)
        return false;
    if (outcome.why != ROWS_ENDED || table->elements->failed || table->error.failed)
        explain_end(table, outcome);
    else
        check_whole(table);
    return table->error.size == 0 && !table->error.failed;
}

static void table_free(Table *table) {
    row_free(&table->header);
    free(table->columns);
    buffer_free(&table->error);
    buffer_free(&table->first_marked.quoted);
}

// Tries a file that has failed as one column with decimal commas, and replaces `table` if it is.
static bool read_as_one_column(Table *table, Text text, size_t elements_start) {
    Table column = {.wanted = table->wanted,
                    .name = table->name,
                    .separator = '\t',
                    .elements = table->elements};
    table->elements->size = elements_start;
    bool is_one = read_table(&column, text) && column.width == 1 && column.row_count > 1;
    table_free(is_one ? table : &column);
    if (is_one)
        *table = column;
    return is_one;
}

// Names the format of a file that is not CSV in UTF-8 or the like, or returns NULL.
static const char *other_format(Text file) {
    if (text_starts_with(file, "\xFF\xFE") || text_starts_with(file, "\xFE\xFF"))
        return "the text is UTF-16";
    if (text_starts_with(file, "PK\3\4") || text_starts_with(file, "\xD0\xCF\x11\xE0"))
        return "this is a workbook or an archive";
    return NULL;
}

// Excel reads a first line such as `sep=;` as naming the separator.
static void choose_separator(Table *table, Text text) {
    table->names_its_separator = text.size > 5 && text_starts_with(text, "sep=") && text.data[4] &&
                                 strchr(",;\t|", text.data[4]) &&
                                 (text.data[5] == '\n' || text.data[5] == '\r');
    table->separator = table->names_its_separator ? text.data[4] : rows_find_separator(text);
}

bool csv_read(Buffer *elements, CsvFound *found, Text file, Text name, CsvWanted wanted,
              Buffer *error) {
    size_t bom = text_bom_size(file), elements_start = elements->size;
    Text text = {file.data + bom, file.size - bom};
    Table table = {.wanted = wanted, .name = name, .elements = elements};
    bool is_read = false;
    if (other_format(file)) {
        buffer_printf(table_complain(&table, 0, 0), "%s; save it as CSV in UTF-8",
                      other_format(file));
    } else {
        choose_separator(&table, text);
        is_read =
            read_table(&table, text) || (wanted.layout != CSV_MATRIX && may_be_one_column(&table) &&
                                         read_as_one_column(&table, text, elements_start));
    }
    int64_t rows = (int64_t)table.row_count, columns = (int64_t)table.column_count;
    found->doubtful_row = table.doubtful_row;
    found->shape =
        wanted.layout == CSV_VECTOR ? (Shape){1, {rows * columns}} : (Shape){2, {rows, columns}};
    buffer_add(error, buffer_text(&table.error));
    table_free(&table);
    return is_read;
}
