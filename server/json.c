#include "server/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/datum.h"
#include "base/number.h"

static const char *advice_on(Text text, const json_error_t *fault) {
    if (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF"))
        return "; the text is UTF-16, and must be UTF-8";
    if (json_error_code(fault) == json_error_numeric_overflow)
        return "; an int has 64 bits, so write a larger number as a float, such as 1e20 or \"inf\"";
    Text token = text_of(fault->text);
    if (text_starts_with(token, "invalid token near 'NaN'") ||
        text_starts_with(token, "invalid token near 'Infinity'"))
        return "; write such floats as the strings \"nan\", \"inf\" and \"-inf\"";
    return "";
}

json_t *json_parse(Text text, Buffer *error) {
    size_t bom = text_bom_size(text);
    json_error_t fault;
    json_t *value = json_loadb(text.data + bom, text.size - bom,
                               JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &fault);
    if (!value)
        buffer_printf(error, "Malformed JSON at line %d, column %d: %s%s", fault.line, fault.column,
                      fault.text, advice_on(text, &fault));
    return value;
}

Text json_text(const json_t *string) {
    return (Text){json_string_value(string), json_string_length(string)};
}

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
        uint32_t c;
        size_t size = text_decode(text, at, &c);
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

static void write_tensor(Buffer *out, const Shape *shape, uint32_t axis, Reader *elements) {
    buffer_add_char(out, '[');
    for (int64_t i = 0; i < shape->dims[axis] && !out->failed; i++) {
        write_separator(out, i);
        if (axis + 1 < shape->rank)
            write_tensor(out, shape, axis + 1, elements);
        else
            json_write_float(out, reader_double(elements));
    }
    buffer_add_char(out, ']');
}

static void write_tuple(Buffer *out, uint32_t count, Reader *reader) {
    buffer_add_char(out, '[');
    for (uint32_t i = 0; i < count && !out->failed; i++) {
        write_separator(out, i);
        json_write_datum(out, reader);
    }
    buffer_add_char(out, ']');
}

void json_write_datum(Buffer *out, Reader *reader) {
    Datum datum;
    if (!datum_read(reader, &datum))
        return;
    switch (datum.kind) {
    case DATUM_UNIT:
    case DATUM_FUNCTION: buffer_add_string(out, "null"); break;
    case DATUM_BOOL: buffer_add_string(out, datum.integer ? "true" : "false"); break;
    case DATUM_INT: buffer_printf(out, "%" PRId64, datum.integer); break;
    case DATUM_FLOAT: json_write_float(out, datum.real); break;
    case DATUM_STRING: json_write_string(out, datum.bytes); break;
    case DATUM_TENSOR: write_tensor(out, &datum.shape, 0, &(Reader){.rest = datum.bytes}); break;
    case DATUM_TUPLE: write_tuple(out, datum.count, reader); break;
    }
}

void json_write_key(Buffer *out, const char *key) {
    buffer_add_string(out, ", \"");
    buffer_add_string(out, key);
    buffer_add_string(out, "\": ");
}
