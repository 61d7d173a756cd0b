#include "value/forms.h"

// `type` is NULL inside a value whose type is a variable.
static bool describe(Buffer *out, const Signature *type, Reader *reader, uint32_t *count) {
    Datum datum;
    if (++*count > FORMS_MAX_COUNT || !datum_read(reader, &datum))
        return false;
    buffer_add_u8(out, (uint8_t)datum.kind);
    if (datum.kind == DATUM_TENSOR)
        shape_write(out, &datum.shape);
    if (datum.kind == DATUM_INT) {
        bool is_size = type && type->kind == SIGNATURE_INT && type->count > 0;
        buffer_add_u8(out, is_size);
        buffer_add_u64(out, is_size ? (uint64_t)datum.integer : 0);
    }
    if (datum.kind != DATUM_TUPLE)
        return true;
    buffer_add_u32(out, datum.count);
    bool has_items = type && type->kind == SIGNATURE_TUPLE && type->count == datum.count;
    for (uint32_t i = 0; i < datum.count; i++)
        if (!describe(out, has_items ? &type->items[i] : NULL, reader, count))
            return false;
    return true;
}

bool forms_describe(Buffer *out, const Signature *type, Text arguments) {
    uint32_t count = 0;
    for (Reader reader = reader_of(arguments); reader.rest.size;) {
        bool is_function = type && type->kind == SIGNATURE_FUNCTION;
        if (!describe(out, is_function ? &type->items[0] : NULL, &reader, &count))
            return false;
        type = is_function ? &type->items[1] : NULL;
    }
    return !out->failed;
}

bool forms_read(Reader *reader, ArgumentShape *form) {
    if (!reader->rest.size)
        return false;
    uint8_t kind = reader_u8(reader);
    *form = (ArgumentShape){.kind = (DatumKind)kind};
    if (kind == DATUM_TENSOR)
        shape_read(reader, &form->shape);
    if (kind == DATUM_TUPLE)
        form->count = reader_u32(reader);
    if (kind == DATUM_INT) {
        form->is_size = reader_u8(reader);
        form->size = (int64_t)reader_u64(reader);
    }
    return kind < DATUM_FUNCTION ? !reader->failed : reader_fail(reader);
}
