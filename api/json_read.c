// The text is passed over twice. The first pass only counts, so that the second can put the items
// of each array side by side in one block of memory, and never has to move them.
//
// For `[[1, 2], "a"]` the first pass finds that the two arrays, in the order that they open, have
// 2 and 2 items. The second pass, which is the parser, then fills the block like this:
//
//     values:  | array of 2 | string "a" | int 1 | int 2 |      strings:  | a NUL |
//                the outer array's items   the inner array's
//
// The first pass checks nothing. Its counts are right as far as the text is well-formed, and the
// parser stops where it is not.
#include "api/json_read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/data/decimal.h"

enum { MAX_QUOTED_NAME = 64 };

// What the first pass finds.
typedef struct {
    Buffer counts; // a uint32_t for each array and object: how many values it holds directly
    size_t values, string_bytes;
} Census;

typedef struct {
    const char *at, *end;
    const uint32_t *next_count;
    Json *next_value;
    char *next_string;
    const char *fault; // why the parser stopped at `at`
    Text repeated;     // the name that an object has twice, if that is why
} Parser;

static bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Returns the quote that closes the string whose contents start at `start`, or else `end`.
static const char *find_closing_quote(const char *start, const char *end) {
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))); at++) {
        const char *escapes = at;
        while (escapes > start && escapes[-1] == '\\')
            escapes--;
        if ((at - escapes) % 2 == 0)
            return at;
    }
    return end;
}

// A value is counted at its first character, which follows one of `[`, `{`, `,` and `:`.
static void take_census(Census *census, Text text) {
    uint32_t open[JSON_MAX_DEPTH + 1]; // indices into the counts
    size_t depth = 0;
    bool awaits_value = false;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        char c = *at;
        if (c == ',' || c == ':') {
            awaits_value = depth > 0;
        } else if (c == ']' || c == '}') {
            depth -= depth > 0;
            awaits_value = false;
        } else if (!is_space(c)) {
            if (awaits_value) {
                ((uint32_t *)census->counts.data)[open[depth - 1]]++;
                census->values++;
            }
            awaits_value = c == '[' || c == '{';
            if (awaits_value) {
                open[depth++] = (uint32_t)(census->counts.size / sizeof(uint32_t));
                buffer_repeat(&census->counts, 0, sizeof(uint32_t));
                if (depth > JSON_MAX_DEPTH || census->counts.failed)
                    return;
            } else if (c == '"') {
                const char *closing = find_closing_quote(at + 1, end);
                census->string_bytes += (size_t)(closing - at);
                at = closing < end ? closing : end - 1;
            }
        }
    }
}

static bool fail(Parser *p, const char *fault) {
    p->fault = fault;
    return false;
}

// Skips white space, and returns the next character, which is NUL at the end of the text.
static char peek(Parser *p) {
    while (p->at < p->end && is_space(*p->at))
        p->at++;
    return p->at < p->end ? *p->at : '\0';
}

static bool take(Parser *p, char c) {
    bool found = p->at < p->end && *p->at == c;
    p->at += found;
    return found;
}

static bool take_digits(Parser *p) {
    const char *start = p->at;
    while (p->at < p->end && is_digit(*p->at))
        p->at++;
    return p->at > start;
}

// Returns false if the digits do not fit in 64 bits. The sum is kept negative, where there is room
// for one more.
static bool convert_integer(Text number, int64_t *integer) {
    bool negative = number.data[0] == '-';
    int64_t sum = 0;
    for (size_t i = negative; i < number.size; i++)
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_sub_overflow(sum, number.data[i] - '0', &sum))
            return false;
    return !__builtin_mul_overflow(sum, negative ? 1 : -1, integer);
}

// The quick conversion gives up on numbers that are very long, very large or very small.
static bool convert_float(Parser *p, Text number, double *real) {
    if (number.size < DECIMAL_MAX_SIZE &&
        decimal_read(number.data, number.size, real) == DECIMAL_READ)
        return true;
    char *copy = strndup(number.data, number.size);
    if (!copy)
        return fail(p, "there is not enough memory to read this number");
    *real = strtod(copy, NULL);
    free(copy);
    if (!isinf(*real))
        return true;
    p->at = number.data;
    return fail(p, "this number is too large for a float; infinity is the string \"inf\"");
}

// number = ["-"] ("0" | digits) ["." digits] [("e" | "E") ["+" | "-"] digits]
static bool parse_number(Parser *p, Json *value) {
    const char *start = p->at;
    take(p, '-');
    if (!take(p, '0') && !take_digits(p))
        return fail(p, "expected a digit");
    const char *end_of_whole = p->at;
    if (take(p, '.') && !take_digits(p))
        return fail(p, "expected a digit after the point");
    if (take(p, 'e') || take(p, 'E')) {
        if (!take(p, '+'))
            take(p, '-');
        if (!take_digits(p))
            return fail(p, "expected a digit in the exponent");
    }
    Text number = {start, (size_t)(p->at - start)};
    *value = (Json){.kind = JSON_KIND_INT};
    if (p->at == end_of_whole && convert_integer(number, &value->integer))
        return true;
    value->kind = JSON_KIND_FLOAT;
    return convert_float(p, number, &value->real);
}

static bool take_hex(Parser *p, uint32_t *unit) {
    char digits[5] = "";
    if (p->end - p->at >= 4)
        memcpy(digits, p->at, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") != 4)
        return false;
    *unit = (uint32_t)strtoul(digits, NULL, 16);
    p->at += 4;
    return true;
}

static void add_code_point(Parser *p, uint32_t c) {
    static const unsigned char lead[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *p->next_string++ = (char)(lead[more] | c >> 6 * more);
    while (more--)
        *p->next_string++ = (char)(0x80 | (c >> 6 * more & 0x3F));
}

// Reads what follows `\u`. A code point beyond 16 bits is two such escapes, a high and a low one.
static bool parse_code_point(Parser *p) {
    enum { HIGH = 0xD800, LOW = 0xDC00, BITS = 10, HALF = (1 << BITS) - 1 };
    uint32_t c, low;
    if (!take_hex(p, &c))
        return fail(p, "expected four hexadecimal digits after \\u");
    if ((c & ~HALF) == HIGH && take(p, '\\') && take(p, 'u') && take_hex(p, &low) &&
        (low & ~HALF) == LOW)
        c = 0x10000 + ((c & HALF) << BITS | (low & HALF));
    if ((c & ~HALF) == HIGH || (c & ~HALF) == LOW)
        return fail(p, "a \\u escape is half of a surrogate pair, and the other half is missing");
    add_code_point(p, c);
    return true;
}

static bool parse_escape(Parser *p) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    if (take(p, 'u'))
        return parse_code_point(p);
    for (size_t i = 0; letters[i]; i++)
        if (take(p, letters[i])) {
            *p->next_string++ = meanings[i];
            return true;
        }
    return fail(p, "this is no escape; a backslash itself is written \\\\");
}

// Copies the characters up to the next quote, backslash or fault.
static void copy_plain(Parser *p) {
    Text rest = {p->at, (size_t)(p->end - p->at)};
    size_t size = 0;
    while (size < rest.size) {
        unsigned char c = (unsigned char)rest.data[size];
        size_t width =
            c >= 0x80 ? text_decode(rest, size, &(uint32_t){0}) : c >= ' ' && c != '"' && c != '\\';
        if (width == 0)
            break;
        size += width;
    }
    memcpy(p->next_string, rest.data, size);
    p->next_string += size;
    p->at += size;
}

static bool parse_string(Parser *p, Json *value) {
    const char *string = p->next_string;
    p->at++;
    for (copy_plain(p); take(p, '\\'); copy_plain(p))
        if (!parse_escape(p))
            return false;
    if (!take(p, '"'))
        return fail(p, p->at == p->end                ? "a string has no closing quote"
                       : (unsigned char)*p->at < 0x80 ? "a control character in a string must be "
                                                        "an escape, such as \\n for a line end"
                                                      : "a string is not valid UTF-8");
    *value = (Json){JSON_KIND_STRING, (uint32_t)(p->next_string - string), .string = string};
    *p->next_string++ = '\0';
    return true;
}

static bool parse_word(Parser *p, Json *value) {
    static const struct {
        const char *word;
        Json value;
    } words[] = {
        {"null", {.kind = JSON_KIND_NULL}},
        {"true", {JSON_KIND_BOOL, .truth = true}},
        {"false", {JSON_KIND_BOOL, .truth = false}},
        {"NaN", {JSON_KIND_FLOAT, .real = NAN}},
        {"Infinity", {JSON_KIND_FLOAT, .real = INFINITY}},
        {"-Infinity", {JSON_KIND_FLOAT, .real = -INFINITY}},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with((Text){p->at, (size_t)(p->end - p->at)}, words[i].word)) {
            p->at += strlen(words[i].word);
            *value = words[i].value;
            return true;
        }
    return fail(p, peek(p) == '\'' ? "expected a value; a string takes double quotes"
                                   : "expected a value");
}

static int compare_names(const void *left, const void *right) {
    const Json *a = *(const Json *const *)left, *b = *(const Json *const *)right;
    if (a->count != b->count)
        return a->count < b->count ? -1 : 1;
    return memcmp(a->string, b->string, a->count);
}

// Sorting brings equal names together, and no choice of names can make it slow.
static bool check_names_differ(Parser *p, const Json *object) {
    if (object->count < 2)
        return true;
    const Json **names = malloc(object->count * sizeof(const Json *));
    if (!names)
        return fail(p, "there is not enough memory to read this object");
    for (size_t i = 0; i < object->count; i++)
        names[i] = &object->items[2 * i];
    qsort(names, object->count, sizeof(const Json *), compare_names);
    for (size_t i = 1; i < object->count && !p->repeated.data; i++)
        if (compare_names(&names[i - 1], &names[i]) == 0)
            p->repeated = json_text(names[i]);
    free(names);
    return !p->repeated.data || fail(p, "the object that ends here has a duplicate name");
}

static bool parse_value(Parser *p, Json *value, unsigned depth);

// Parses the next of a container's values. The census has made room for it only if it is there.
static bool parse_item(Parser *p, Json *items, uint32_t *count, unsigned depth) {
    Json item;
    if (!parse_value(p, &item, depth + 1))
        return false;
    items[(*count)++] = item;
    return true;
}

static bool parse_name(Parser *p, Json *items, uint32_t *count, unsigned depth) {
    if (peek(p) != '"')
        return fail(p, "expected a name in double quotes");
    return parse_item(p, items, count, depth) &&
           ((peek(p), take(p, ':')) || fail(p, "expected `:` after the name"));
}

// array  = "[" [value {"," value}] "]"
// object = "{" [string ":" value {"," string ":" value}] "}"
static bool parse_container(Parser *p, Json *value, unsigned depth) {
    if (depth == JSON_MAX_DEPTH)
        return fail(p, "arrays and objects nest beyond the greatest depth of 2048");
    bool is_object = *p->at++ == '{';
    char closing = is_object ? '}' : ']';
    Json *items = p->next_value;
    p->next_value += *p->next_count++;
    uint32_t count = 0;
    for (bool more = peek(p) != closing; more; more = (peek(p), take(p, ',')))
        if ((is_object && !parse_name(p, items, &count, depth)) ||
            !parse_item(p, items, &count, depth))
            return false;
    if (peek(p) != closing)
        return fail(p, is_object ? "expected `,` or `}`" : "expected `,` or `]`");
    *value = is_object ? (Json){JSON_KIND_OBJECT, count / 2, .items = items}
                       : (Json){JSON_KIND_ARRAY, count, .items = items};
    return (!is_object || check_names_differ(p, value)) && take(p, closing);
}

static bool parse_value(Parser *p, Json *value, unsigned depth) {
    char c = peek(p);
    if (is_digit(c) || (c == '-' && p->at + 1 < p->end && p->at[1] != 'I'))
        return parse_number(p, value);
    if (c == '[' || c == '{')
        return parse_container(p, value, depth);
    return c == '"' ? parse_string(p, value) : parse_word(p, value);
}

static void describe_fault(Buffer *error, const Parser *p, Text text) {
    size_t line = 1, column = 1;
    for (const char *at = text.data; at < p->at; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + !text_is_continuation(*at);
    }
    buffer_printf(error, "Malformed JSON at line %zu, column %zu: %s", line, column, p->fault);
    if (p->repeated.data)
        buffer_printf(error, ", `%.*s`", MAX_QUOTED_NAME, p->repeated.data);
    if (p->at == p->end)
        buffer_add_string(error, ", but the text ends");
    if (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF"))
        buffer_add_string(error, "; the text is UTF-16, and must be UTF-8");
}

static bool parse(JsonTree *tree, const Census *census, Text text, Buffer *error) {
    Parser p = {.at = text.data,
                .end = text.data + text.size,
                .next_count = (const uint32_t *)buffer_text(&census->counts).data,
                .next_value = tree->memory,
                .next_string = (char *)tree->memory + census->values * sizeof(Json)};
    Json root;
    if (parse_value(&p, &root, 0) && (peek(&p), p.at < p.end))
        fail(&p, "expected nothing more after the value");
    if (p.fault)
        describe_fault(error, &p, text);
    else
        tree->root = root;
    return !p.fault;
}

bool json_read(JsonTree *tree, Text text, Buffer *error) {
    *tree = (JsonTree){0};
    size_t bom = text_bom_size(text);
    text = (Text){text.data + bom, text.size - bom};
    Census census = {0};
    if (text.size <= JSON_MAX_SIZE) {
        take_census(&census, text);
        uint64_t size = (uint64_t)census.values * sizeof(Json) + census.string_bytes + 1;
        tree->memory = census.counts.failed || size != (size_t)size ? NULL : malloc((size_t)size);
        tree->size = tree->memory ? (size_t)size : 0;
    }
    if (!tree->memory)
        buffer_add_string(error, "There is not enough memory to read the JSON");
    bool is_read = tree->memory && parse(tree, &census, text, error);
    buffer_free(&census.counts);
    return is_read;
}

void json_free(JsonTree *tree) {
    free(tree->memory);
    *tree = (JsonTree){0};
}

const Json *json_member(const Json *object, Text name) {
    for (size_t i = 0; json_is(object, JSON_KIND_OBJECT) && i < object->count; i++)
        if (text_equal(json_member_name(object, i), name))
            return json_member_value(object, i);
    return NULL;
}
