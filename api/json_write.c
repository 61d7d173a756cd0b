#include "api/json_write.h"

#include <math.h>

#include "api/data/packed.h"
#include "base/number.h"
#include "value/datum.h"

static void write_escape(Buffer *out, unsigned char byte) {
    switch (byte) {
    case '"': buffer_add_string(out, "\\\""); break;
    case '\\': buffer_add_string(out, "\\\\"); break;
    case '\n': buffer_add_string(out, "\\n"); break;
    case '\r': buffer_add_string(out, "\\r"); break;
    case '\t': buffer_add_string(out, "\\t"); break;
    default: buffer_printf(out, "\\u%04x", byte < 0x80 ? byte : 0xFFFD); break;
    }
}

// Returns where the characters that need no escape end.
static size_t skip_plain(Text text, size_t at) {
    while (at < text.size) {
        uint32_t c = (unsigned char)text.data[at];
        size_t size = c < 0x80 ? 1 : text_decode(text, at, &c);
        if (size == 0 || c < ' ' || c == '"' || c == '\\' || c == 0x7F)
            break;
        at += size;
    }
    return at;
}

void json_write_string(Buffer *out, Text text) {
    buffer_add_char(out, '"');
    for (size_t at = 0; at < text.size && !out->failed; at++) {
        size_t start = at;
        at = skip_plain(text, start);
        buffer_add(out, (Text){text.data + start, at - start});
        if (at < text.size)
            write_escape(out, (unsigned char)text.data[at]);
    }
    buffer_add_char(out, '"');
}

void json_write_float(Buffer *out, double value) {
    if (isfinite(value)) {
        number_write(out, value);
        return;
    }
    buffer_add_char(out, '"');
    number_write(out, value);
    buffer_add_char(out, '"');
}

// A batch writes thousands of these, and printf would take most of its time.
void json_write_integer(Buffer *out, int64_t value) {
    char digits[sizeof "-9223372036854775808"], *end = digits + sizeof digits, *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--start = '-';
    buffer_add(out, (Text){start, (size_t)(end - start)});
}

void json_write_milliseconds(Buffer *out, int64_t nanoseconds) {
    int64_t microseconds = nanoseconds / 1000;
    number_write(out, (double)microseconds / 1000);
}

static void write_position(Buffer *out, Position position) {
    buffer_printf(out, "{\"line\": %u, \"column\": %u, \"offset\": %u}", position.line,
                  position.column, position.offset);
}

void json_write_location(Buffer *out, Location location) {
    buffer_add_string(out, "{\"start\": ");
    write_position(out, location.start);
    json_write_key(out, "end");
    write_position(out, location.end);
    buffer_add_char(out, '}');
}

static void write_separator(Buffer *out, int64_t index) {
    if (index > 0)
        buffer_add(out, (Text){", ", 2});
}

// Writes the block that `axis` starts, whose first element is at `*index`, and moves that past it.
static void write_block(Buffer *out, const Datum *tensor, uint32_t axis, size_t *index) {
    buffer_add_char(out, '[');
    for (int64_t i = 0; i < tensor->shape.dims[axis] && !out->failed; i++) {
        write_separator(out, i);
        if (axis + 1 < tensor->shape.rank)
            write_block(out, tensor, axis + 1, index);
        else
            json_write_float(out, datum_element(tensor->bytes, (*index)++));
    }
    buffer_add_char(out, ']');
}

static void write_tensor(Buffer *out, const Datum *tensor, JsonTensors tensors) {
    switch (tensors) {
    case JSON_TENSORS_NESTED:
        // Each entry takes two bytes or more, so a tensor that cannot fit is given up at once.
        out->failed |= out->limit && (uint64_t)datum_entry_count(tensor) > out->limit / 2;
        write_block(out, tensor, 0, &(size_t){0});
        break;
    case JSON_TENSORS_BINARY: packed_write_json(out, &tensor->shape, tensor->bytes); break;
    }
}

// A tuple whose items have names is an object.
static void write_tuple(Buffer *out, const Datum *tuple, Reader *reader, const Signature *type,
                        JsonTensors tensors) {
    const Signature *items = datum_item_types(tuple, type);
    bool is_object = items && items[0].label.size;
    buffer_add_char(out, is_object ? '{' : '[');
    for (uint32_t i = 0; i < tuple->count && !out->failed; i++) {
        write_separator(out, i);
        if (is_object) {
            json_write_string(out, items[i].label);
            buffer_add(out, (Text){": ", 2});
        }
        json_write_datum(out, reader, items ? &items[i] : NULL, tensors);
    }
    buffer_add_char(out, is_object ? '}' : ']');
}

void json_write_datum(Buffer *out, Reader *reader, const Signature *type, JsonTensors tensors) {
    Datum datum;
    if (!datum_read(reader, &datum))
        return;
    switch (datum.kind) {
    case DATUM_UNIT:
    case DATUM_FUNCTION: buffer_add_string(out, "null"); break;
    case DATUM_BOOL: buffer_add_string(out, datum.integer ? "true" : "false"); break;
    case DATUM_INT: json_write_integer(out, datum.integer); break;
    case DATUM_FLOAT: json_write_float(out, datum.real); break;
    case DATUM_STRING: json_write_string(out, datum.bytes); break;
    case DATUM_TENSOR: write_tensor(out, &datum, tensors); break;
    case DATUM_TUPLE: write_tuple(out, &datum, reader, type, tensors); break;
    }
}

void json_write_key(Buffer *out, const char *key) {
    buffer_add_string(out, ", \"");
    buffer_add_string(out, key);
    buffer_add_string(out, "\": ");
}

void json_write_member(Buffer *out, const char *key, const char *string) {
    json_write_key(out, key);
    json_write_string(out, text_of(string));
}
