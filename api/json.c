#include "api/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "value/datum.h"

static const char *advice_on(Text text, const json_error_t *fault) {
    if (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF"))
        return "; the text is UTF-16, and must be UTF-8";
    if (json_error_code(fault) == json_error_numeric_overflow)
        return "; that is too large for a float, and infinity is the string \"inf\"";
    Text token = text_of(fault->text);
    if (text_starts_with(token, "invalid token near 'NaN'") ||
        text_starts_with(token, "invalid token near 'Infinity'"))
        return "; write such floats as the strings \"nan\", \"inf\" and \"-inf\"";
    return "";
}

// Returns where the string that starts at `at` has its closing quote.
static size_t skip_string(Text text, size_t at) {
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return at;
}

// What jansson allocates for each mark, with malloc's overhead. Failing its allocations would be
// more exact, but its lexer does not survive that.
static size_t estimate_tree(Text text) {
    static const uint8_t costs[256] = {
        ['{'] = 240, ['['] = 128, [':'] = 112, [','] = 48, ['"'] = 48};
    size_t total = 0;
    for (size_t at = 0; at < text.size; at++) {
        total += costs[(unsigned char)text.data[at]];
        if (text.data[at] == '"')
            at = skip_string(text, at);
    }
    return total;
}

static bool is_wide_integer(Text number) {
    bool negative = number.size && number.data[0] == '-';
    Text digits = {number.data + negative, number.size - negative};
    Text most = text_of(negative ? "9223372036854775808" : "9223372036854775807");
    for (size_t i = 0; i < digits.size; i++)
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return false;
    return digits.size > most.size ||
           (digits.size == most.size && memcmp(digits.data, most.data, most.size) > 0);
}

// JavaScript writes the float 1e20 with all its digits and no point.
static void respell_wide_integers(Buffer *out, Text text) {
    size_t copied = 0;
    for (size_t at = 0; at < text.size; at++) {
        size_t start = at;
        while (at < text.size && text.data[at] && strchr("0123456789+-.eE", text.data[at]))
            at++;
        if (is_wide_integer((Text){text.data + start, at - start})) {
            buffer_add(out, (Text){text.data + copied, at - copied});
            buffer_add_string(out, ".0");
            copied = at;
        }
        if (at < text.size && text.data[at] == '"')
            at = skip_string(text, at);
    }
    buffer_add(out, (Text){text.data + copied, text.size - copied});
}

static json_t *load(Text text, size_t flags, json_error_t *fault) {
    return json_loadb(text.data, text.size,
                      flags | JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, fault);
}

// Any other fault is sought in the text as it was given, so that its position is true.
static json_t *load_with_wide_integers(Text text, json_error_t *fault) {
    Buffer respelled = {0};
    respell_wide_integers(&respelled, text);
    json_t *value = respelled.failed ? NULL : load(buffer_text(&respelled), 0, fault);
    buffer_free(&respelled);
    if (!value)
        json_decref(load(text, JSON_DECODE_INT_AS_REAL, fault));
    return value;
}

json_t *json_parse(Text text, Buffer *error) {
    size_t bom = text_bom_size(text), limit = JSON_BASE_MEMORY + JSON_MEMORY_PER_BYTE * text.size;
    Text rest = {text.data + bom, text.size - bom};
    if (estimate_tree(rest) > limit) {
        buffer_printf(error,
                      "The JSON has too many arrays and objects: it would take more than the "
                      "memory limit of %zu MB for a text of its size",
                      limit >> 20);
        return NULL;
    }
    json_error_t fault;
    json_t *value = load(rest, 0, &fault);
    if (!value && json_error_code(&fault) == json_error_numeric_overflow)
        value = load_with_wide_integers(rest, &fault);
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

void json_write_member(Buffer *out, const char *key, const char *string) {
    json_write_key(out, key);
    json_write_string(out, text_of(string));
}
