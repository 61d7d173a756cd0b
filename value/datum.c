#include "value/datum.h"

#include <inttypes.h>

#include "base/number.h"

// A shortened tensor with more entries than this shows only the ends of each axis.
enum { SHORTEN_ABOVE = 100 };

void datum_write(Buffer *out, const Datum *datum) {
    buffer_add_u8(out, (uint8_t)datum->kind);
    switch (datum->kind) {
    case DATUM_UNIT:
    case DATUM_FUNCTION: break;
    case DATUM_BOOL: buffer_add_u8(out, datum->integer != 0); break;
    case DATUM_INT: buffer_add_u64(out, (uint64_t)datum->integer); break;
    case DATUM_FLOAT: datum_add_element(out, datum->real); break;
    case DATUM_STRING: buffer_add_sized(out, datum->bytes); break;
    case DATUM_TENSOR: shape_write(out, &datum->shape); break;
    case DATUM_TUPLE: buffer_add_u32(out, datum->count); break;
    }
}

static void read_tensor(Reader *reader, Datum *datum) {
    uint64_t count = (uint64_t)shape_read(reader, &datum->shape);
    if (datum->shape.rank == 0 || count > UINT64_MAX / sizeof(double))
        reader_fail(reader);
    datum->bytes = reader_bytes(reader, count * sizeof(double));
}

bool datum_read(Reader *reader, Datum *datum) {
    uint8_t kind = reader_u8(reader);
    *datum = (Datum){.kind = kind <= DATUM_FUNCTION ? (DatumKind)kind : DATUM_UNIT};
    if (kind > DATUM_FUNCTION)
        return reader_fail(reader);
    switch (datum->kind) {
    case DATUM_UNIT:
    case DATUM_FUNCTION: break;
    case DATUM_BOOL: datum->integer = reader_u8(reader) != 0; break;
    case DATUM_INT: datum->integer = (int64_t)reader_u64(reader); break;
    case DATUM_FLOAT: {
        Text bytes = reader_bytes(reader, sizeof(double));
        datum->real = reader->failed ? 0 : datum_element(bytes, 0);
        break;
    }
    case DATUM_STRING: datum->bytes = reader_sized(reader); break;
    case DATUM_TENSOR: read_tensor(reader, datum); break;
    case DATUM_TUPLE: datum->count = reader_count(reader, 1); break;
    }
    return !reader->failed;
}

static bool skip(Reader *reader, unsigned depth) {
    Datum datum;
    if (depth > DATUM_MAX_DEPTH || !datum_read(reader, &datum))
        return reader_fail(reader);
    for (uint32_t i = 0; i < datum.count; i++)
        if (!skip(reader, depth + 1))
            return false;
    return true;
}

bool datum_skip(Reader *reader) {
    return skip(reader, 0);
}

int64_t datum_entry_count(const Datum *tensor) {
    int64_t entries = 1;
    for (uint32_t axis = 0; axis < tensor->shape.rank && tensor->shape.dims[axis]; axis++)
        entries *= tensor->shape.dims[axis];
    return entries;
}

const Signature *datum_item_types(const Datum *tuple, const Signature *type) {
    bool fits = type && type->kind == SIGNATURE_TUPLE && type->count == tuple->count;
    return fits ? type->items : NULL;
}

static void display_string(Buffer *out, Text string) {
    buffer_add_char(out, '"');
    for (size_t i = 0; i < string.size; i++) {
        char c = string.data[i];
        const char *escape = c == '\n'   ? "\\n"
                             : c == '\t' ? "\\t"
                             : c == '\r' ? "\\r"
                             : c == '\\' ? "\\\\"
                             : c == '"'  ? "\\\""
                                         : NULL;
        buffer_add(out, escape ? text_of(escape) : (Text){&c, 1});
    }
    buffer_add_char(out, '"');
}

// Writes the `index`th block of those that `axis` starts, with `edge` entries from each end.
static void display_block(Buffer *out, const Datum *tensor, uint32_t axis, int64_t index,
                          int64_t edge) {
    if (axis == tensor->shape.rank) {
        number_write(out, datum_element(tensor->bytes, (size_t)index));
        return;
    }
    int64_t length = tensor->shape.dims[axis];
    buffer_add_char(out, '[');
    for (int64_t i = 0; i < length && !out->failed; i++) {
        buffer_add_string(out, i ? ", " : "");
        if (i == edge && length - edge > edge) {
            buffer_add_string(out, "…, ");
            i = length - edge;
        }
        display_block(out, tensor, axis + 1, index * length + i, edge);
    }
    buffer_add_char(out, ']');
}

static void display_tensor(Buffer *out, const Datum *tensor, bool shorten) {
    bool is_cut = shorten && datum_entry_count(tensor) > SHORTEN_ABOVE;
    int64_t edge = tensor->shape.rank <= 3 ? 3 : 1;
    display_block(out, tensor, 0, 0, is_cut ? edge : INT64_MAX);
}

static void display(Buffer *out, Reader *reader, const Signature *type, bool shorten,
                    unsigned depth) {
    Datum datum;
    if (depth > DATUM_MAX_DEPTH || !datum_read(reader, &datum)) {
        reader_fail(reader);
        return;
    }
    switch (datum.kind) {
    case DATUM_UNIT: buffer_add_string(out, "()"); break;
    case DATUM_FUNCTION: buffer_add_string(out, "<function>"); break;
    case DATUM_BOOL: buffer_add_string(out, datum.integer ? "true" : "false"); break;
    case DATUM_INT: buffer_printf(out, "%" PRId64, datum.integer); break;
    case DATUM_FLOAT: number_write(out, datum.real); break;
    case DATUM_STRING: display_string(out, datum.bytes); break;
    case DATUM_TENSOR: display_tensor(out, &datum, shorten); break;
    case DATUM_TUPLE: {
        const Signature *items = datum_item_types(&datum, type);
        buffer_add_char(out, '(');
        for (uint32_t i = 0; i < datum.count && !reader->failed; i++) {
            buffer_add_string(out, i ? ", " : "");
            if (items && items[i].label.size)
                buffer_printf(out, "%.*s = ", TEXT_ARG(items[i].label));
            display(out, reader, items ? &items[i] : NULL, shorten, depth + 1);
        }
        buffer_add_char(out, ')');
        break;
    }
    }
}

void datum_display(Buffer *out, Reader *reader, bool shorten) {
    display(out, reader, NULL, shorten, 0);
}

void datum_display_as(Buffer *out, Reader *reader, const Signature *type, bool shorten) {
    display(out, reader, type, shorten, 0);
}
