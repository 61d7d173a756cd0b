// A query's fields are turned into JSON and joined to the body's, so each field has one reader.
#include "api/request.h"

#include <nettle/base64.h>
#include <string.h>
#include <strings.h>

#include "api/json.h"
#include "bytecode/baglc.h"

enum { MAX_FILENAME = 255, MAX_QUOTED = 64 };

#define REFUSE(parser, ...) response_refuse((parser)->response, RESPONSE_BAD_REQUEST, __VA_ARGS__)
// For "%.*s": the start of a client's text.
#define QUOTED(text) (int)((text).size < MAX_QUOTED ? (text).size : MAX_QUOTED), (text).data

typedef struct {
    Request *request;
    Response *response;
    bool has_program;
} Parser;

static bool set_program(Parser *p, Text program, bool is_bytecode) {
    if (p->has_program)
        return REFUSE(p, "Give one program: as `source`, as `bytecode`, or as the whole body");
    p->has_program = true;
    p->request->program = program;
    p->request->is_bytecode = is_bytecode;
    return true;
}

static bool read_source(Parser *p, const json_t *value) {
    if (!json_is_string(value))
        return REFUSE(p, "`source` must be a string");
    return set_program(p, json_text(value), false);
}

static bool read_bytecode(Parser *p, const json_t *value) {
    if (!json_is_string(value))
        return REFUSE(p, "`bytecode` must be a string, in base64");
    Text encoded = json_text(value);
    size_t size = BASE64_DECODE_LENGTH(encoded.size);
    char *bytes = buffer_extend(&p->request->decoded, size);
    if (!bytes)
        return response_refuse(p->response, RESPONSE_INTERNAL_ERROR, "Out of memory");
    struct base64_decode_ctx context;
    base64_decode_init(&context);
    if (!base64_decode_update(&context, &size, (uint8_t *)bytes, encoded.size, encoded.data) ||
        !base64_decode_final(&context))
        return REFUSE(p, "`bytecode` is not base64, in the standard alphabet and with its padding");
    return set_program(p, (Text){bytes, size}, true);
}

static bool read_args(Parser *p, const json_t *value) {
    p->request->args = value;
    return json_is_array(value) ||
           REFUSE(p, "`args` must be an array, with one entry for each argument");
}

static bool read_language(Parser *p, const json_t *value) {
    static const char *const names[LANGUAGE_COUNT] = {
        [LANGUAGE_BAGL] = "bagl", [LANGUAGE_UIR] = "uir"};
    for (Language language = 0; language < LANGUAGE_COUNT; language++)
        if (text_equal(json_text(value), text_of(names[language]))) {
            p->request->language = language;
            return true;
        }
    return REFUSE(p, "`language` must be \"bagl\" or \"uir\"");
}

static bool read_optimize(Parser *p, const json_t *value) {
    p->request->optimize = json_is_true(value);
    return json_is_boolean(value) || REFUSE(p, "`optimize` must be true or false");
}

// `*limit` is the server's until the request lowers it.
static bool lower_limit(Parser *p, const char *name, const json_t *value, uint32_t *limit) {
    if (json_is_string(value))
        return REFUSE(p, "`%s` must be a number, not a string", name);
    double wanted = json_number_value(value);
    if (!json_is_number(value) || wanted < 1 || wanted > *limit || wanted != (uint32_t)wanted)
        return REFUSE(p, "`%s` must be a whole number from 1 to this server's maximum of %u", name,
                      *limit);
    *limit = (uint32_t)wanted;
    return true;
}

static bool read_time(Parser *p, const json_t *value) {
    return lower_limit(p, "time_ms", value, &p->request->limits.time_ms);
}

static bool read_memory(Parser *p, const json_t *value) {
    return lower_limit(p, "memory_mb", value, &p->request->limits.memory_mb);
}

static bool select_dump(Parser *p, Text name) {
    for (CompilerDump dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        if (text_equal(name, text_of(response_dump_name(dump))))
            return p->request->dump[dump] = true;
    return REFUSE(p, "`dump` may name ast, types, ir and bytecode, but not `%.*s`", QUOTED(name));
}

// Reads a list such as "ir,bytecode".
static bool read_dump_names(Parser *p, const json_t *value) {
    if (!json_is_string(value))
        return REFUSE(p, "`dump` must be an array of names, such as [\"ir\", \"bytecode\"]");
    Text list = json_text(value);
    for (size_t at = 0; at < list.size; at++) {
        Text name = {list.data + at, strcspn(list.data + at, ", ")};
        if (name.size && !select_dump(p, name))
            return false;
        at += name.size;
    }
    return true;
}

static bool read_dump(Parser *p, const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!read_dump_names(p, json_array_get(value, i)))
            return false;
    return json_is_array(value) || read_dump_names(p, value);
}

static bool read_filename(Parser *p, const json_t *value) {
    Text name = json_text(value);
    if (!json_is_string(value) || name.size > MAX_FILENAME || strlen(name.data) != name.size)
        return REFUSE(p, "`filename` must be a string of at most %d bytes, without NUL",
                      MAX_FILENAME);
    p->request->filename = name.size ? name.data : p->request->filename;
    return true;
}

typedef struct {
    const char *name;
    bool is_text; // in a query, its value is not JSON
    bool (*read)(Parser *p, const json_t *value);
} Field;

static const Field fields[] = {
    {"source", true, read_source},      {"bytecode", true, read_bytecode},
    {"args", false, read_args},         {"language", true, read_language},
    {"optimize", false, read_optimize}, {"time_ms", false, read_time},
    {"memory_mb", false, read_memory},  {"dump", true, read_dump},
    {"filename", true, read_filename},
};

static const Field *find_field(Parser *p, Text name) {
    for (const Field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (text_equal(name, text_of(field->name)))
            return field;
    Buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", fields[i].name);
    REFUSE(p, "Unknown field `%.*s`. The fields are: %s", QUOTED(name), buffer_text(&known).data);
    buffer_free(&known);
    return NULL;
}

// `name` is that of a field in the query, or NULL for the body.
static json_t *parse(Parser *p, Text text, const char *name) {
    Buffer error = {0};
    if (name)
        buffer_printf(&error, "The query's `%s` cannot be read. ", name);
    json_t *value = json_parse(text, &error);
    if (!value && name && memchr(text.data, ' ', text.size))
        buffer_add_string(&error, ". In a query `+` stands for a space: write a plus sign as %2B");
    if (!value)
        REFUSE(p, "%s", buffer_text(&error).data);
    buffer_free(&error);
    return value;
}

static bool is_spelled(Text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

// HTTP libraries spell a bool as their own language does, such as `False`.
static json_t *convert_query_value(Parser *p, const Field *field, Text text) {
    if (field->is_text)
        return json_stringn_nocheck(text.data, text.size);
    if (is_spelled(text, "true") || is_spelled(text, "false"))
        return json_boolean(is_spelled(text, "true"));
    return parse(p, text, field->name);
}

static bool add_query_field(Parser *p, QueryField given) {
    const Field *field = find_field(p, given.name);
    if (!field)
        return false;
    if (json_object_get(p->request->fields, field->name))
        return REFUSE(p, "`%s` is given twice", field->name);
    json_t *value = convert_query_value(p, field, given.value);
    if (json_object_set_new(p->request->fields, field->name, value) == 0)
        return true;
    return p->response->status == RESPONSE_OK &&
           response_refuse(p->response, RESPONSE_INTERNAL_ERROR, "Out of memory");
}

// The first character after a byte order mark and white space, or NUL.
static char first_mark(Text text) {
    size_t at = text_bom_size(text);
    while (at < text.size && text.data[at] && strchr(" \t\r\n", text.data[at]))
        at++;
    return at < text.size ? text.data[at] : '\0';
}

static bool read_body(Parser *p, const RequestInput *input) {
    if (input->body.size == 0)
        return REFUSE(p, "The body is empty: send Bagl source, a .baglc file or a JSON request");
    if (first_mark(input->body) == '{')
        return (p->request->fields = parse(p, input->body, NULL)) != NULL;
    if (input->declared_json)
        return REFUSE(p, "With Content-Type: application/json the body must be a JSON object in "
                         "UTF-8, such as {\"source\": \"6 * 7\"}");
    p->request->fields = json_object();
    return set_program(p, input->body, baglc_has_header(input->body));
}

// A field that is null counts as left out.
static bool read_fields(Parser *p) {
    const char *name;
    json_t *value;
    json_object_foreach (p->request->fields, name, value) {
        const Field *field = find_field(p, text_of(name));
        if (!field || !(json_is_null(value) || field->read(p, value)))
            return false;
    }
    return p->has_program || REFUSE(p, "The request has no program: give `source` or `bytecode`");
}

// No Bagl program starts as a graph does.
static bool settle_language(Parser *p, const RequestInput *input) {
    Request *request = p->request;
    char mark = first_mark(request->program);
    bool is_named = json_is_string(json_object_get(request->fields, "language"));
    if (input->expects_uir && !is_named && (mark == '%' || mark == '#'))
        request->language = LANGUAGE_UIR;
    if (!request->filename)
        request->filename = request->language == LANGUAGE_UIR ? "main.uir" : "main.bagl";
    if (request->language != LANGUAGE_UIR)
        return !input->expects_uir ||
               REFUSE(p, "Only a .uir program can be simplified, with `language` \"uir\"");
    const char *misfit = request->is_bytecode             ? "bytecode"
                         : json_array_size(request->args) ? "args"
                         : request_wants_dump(request)    ? "dump"
                                                          : NULL;
    return !misfit || REFUSE(p, "With `language` \"uir\" there is no `%s`", misfit);
}

bool request_read(Request *request, const RequestInput *input, Limits most, Response *response) {
    *request = (Request){.optimize = true, .limits = most};
    Parser parser = {.request = request, .response = response};
    if (!read_body(&parser, input))
        return false;
    for (size_t i = 0; i < input->query_count; i++)
        if (!add_query_field(&parser, input->query[i]))
            return false;
    return read_fields(&parser) && settle_language(&parser, input);
}

void request_free(Request *request) {
    json_decref(request->fields);
    buffer_free(&request->decoded);
    *request = (Request){0};
}

void request_drop_args(Request *request) {
    json_object_del(request->fields, "args");
    json_object_del(request->fields, "dump");
    request->args = NULL;
}

bool request_wants_dump(const Request *request) {
    for (CompilerDump dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        if (request->dump[dump])
            return true;
    return false;
}
