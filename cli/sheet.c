// A value is laid out as columns, side by side. A vector is one column, a matrix is several, and a
// scalar is a column of one cell. The items of a tuple follow each other, and names are headings:
//
//     (fit = [2.0, 0.5], rss = 0.1)        "fit","rss"
//                                          2.0,0.1
//                                          0.5,
#include "cli/sheet.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "base/number.h"
#include "value/datum.h"

// A part of the value that is no tuple.
typedef struct {
    Datum datum;
    int64_t rows, columns;
} Block;

typedef struct {
    char separator;
    Buffer blocks;  // each a Block
    Buffer heading; // of the part that is being visited, such as `layer.w`
    Buffer *header; // NULL if the value's items have no names
    int64_t rows;
} Sheet;

// A spreadsheet evaluates `=1+1` and converts `007`, `1/2` and `true`, even in quotes. Only a text
// that starts with a letter and holds no digit, which rules out `MAR1`, is safe from that.
static bool may_be_converted(Text text) {
    for (size_t i = 0; i < text.size; i++)
        if (isdigit((unsigned char)text.data[i]))
            return true;
    return text.size && (!isalpha((unsigned char)text.data[0]) ||
                         (text.size == 4 && strncasecmp(text.data, "true", 4) == 0) ||
                         (text.size == 5 && strncasecmp(text.data, "false", 5) == 0));
}

static void write_quoted(Buffer *out, Text text) {
    size_t size = csv_write(NULL, 0, text.data, text.size);
    char *space = buffer_extend(out, size);
    if (space)
        csv_write(space, size, text.data, text.size);
}

static void write_text(Buffer *out, Text text) {
    Buffer marked = {0};
    buffer_add_string(&marked, may_be_converted(text) ? "'" : "");
    buffer_add(&marked, text);
    write_quoted(out, buffer_text(&marked));
    out->failed |= marked.failed;
    buffer_free(&marked);
}

// A heading starts with an item's name, so it is never a formula, and it is left as it is so that
// the file can be read back by its headings.
static void add_headings(Sheet *sheet, const Block *block) {
    size_t name_size = sheet->heading.size;
    for (int64_t column = 0; column < block->columns && !sheet->header->failed; column++) {
        if (block->datum.shape.rank == 2)
            buffer_printf(&sheet->heading, "[%" PRId64 "]", column);
        if (sheet->header->size)
            buffer_add_char(sheet->header, sheet->separator);
        write_quoted(sheet->header, buffer_text(&sheet->heading));
        sheet->heading.size = name_size;
    }
}

static const char *add_block(Sheet *sheet, Block block) {
    const Shape *shape = &block.datum.shape;
    if (block.datum.kind == DATUM_FUNCTION)
        return "the value holds a function";
    if (shape->rank > 2)
        return "a tensor with more than two axes has no rows and columns; use a .npy file";
    block.columns = shape->rank == 2 ? shape->dims[1] : 1;
    block.rows = block.columns == 0 ? 0 : shape->rank ? shape->dims[0] : 1;
    if (block.rows > sheet->rows)
        sheet->rows = block.rows;
    if (sheet->header)
        add_headings(sheet, &block);
    buffer_add(&sheet->blocks, (Text){(const char *)&block, sizeof block});
    return NULL;
}

static const char *add_value(Sheet *sheet, Reader *reader, const Signature *type) {
    Block block = {0};
    datum_read(reader, &block.datum);
    if (block.datum.kind != DATUM_TUPLE)
        return add_block(sheet, block);
    bool is_typed = type && type->kind == SIGNATURE_TUPLE && type->count == block.datum.count;
    size_t outer_size = sheet->heading.size;
    const char *fault = NULL;
    for (uint32_t i = 0; i < block.datum.count && !fault; i++) {
        const Signature *item = is_typed ? &type->items[i] : NULL;
        if (item && item->label.size)
            buffer_printf(&sheet->heading, "%s%.*s", outer_size ? "." : "", TEXT_ARG(item->label));
        else
            buffer_printf(&sheet->heading, "[%" PRIu32 "]", i);
        fault = add_value(sheet, reader, item);
        sheet->heading.size = outer_size;
    }
    return fault;
}

static void write_cell(Buffer *out, const Block *block, int64_t row, int64_t column) {
    const Datum *datum = &block->datum;
    if (datum->kind == DATUM_TENSOR)
        number_write(out, datum_element(datum->bytes, (size_t)(row * block->columns + column)));
    else if (datum->kind == DATUM_STRING)
        write_text(out, datum->bytes);
    else if (datum->kind == DATUM_INT)
        buffer_printf(out, "%" PRId64, datum->integer);
    else if (datum->kind == DATUM_FLOAT)
        number_write(out, datum->real);
    else if (datum->kind == DATUM_BOOL)
        buffer_add_string(out, datum->integer ? "true" : "false");
}

static void write_row(Buffer *out, const Sheet *sheet, int64_t row) {
    const Block *blocks = (const Block *)sheet->blocks.data;
    bool is_first = true;
    for (size_t i = 0; i < sheet->blocks.size / sizeof *blocks; i++)
        for (int64_t column = 0; column < blocks[i].columns && !out->failed; column++) {
            if (!is_first)
                buffer_add_char(out, sheet->separator);
            is_first = false;
            if (row < blocks[i].rows)
                write_cell(out, &blocks[i], row, column);
        }
    buffer_add_char(out, '\n');
}

const char *sheet_write(Buffer *out, Text datum, const Signature *type, char separator) {
    Buffer header = {.limit = out->limit};
    Sheet sheet = {.separator = separator,
                   .header = type && signature_has_labels(type) ? &header : NULL};
    const char *fault = add_value(&sheet, &(Reader){.rest = datum}, type);
    out->failed |= header.failed || sheet.blocks.failed || sheet.heading.failed;
    buffer_add(out, buffer_text(&header));
    buffer_add_string(out, header.size ? "\n" : "");
    for (int64_t row = 0; row < sheet.rows && !fault && !out->failed; row++)
        write_row(out, &sheet, row);
    buffer_free(&header);
    buffer_free(&sheet.blocks);
    buffer_free(&sheet.heading);
    return fault;
}
