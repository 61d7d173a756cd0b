// A request's fields may come in a JSON body, in the parts of a form, or in the query. This file
// finds them there and hands each to fields.c as JSON. These three ask for the same thing:
//
//     {"source": "fn n -> n * n", "args": [3]}
//     a body of `fn n -> n * n`, with the query ?args=[3]
//     a form with the parts `source` and `arg`
#include "api/request.h"

#include <string.h>
#include <strings.h>

#include "api/data/file.h"
#include "api/fields.h"
#include "bytecode/baglc.h"

// Returns the text without a byte order mark, and without white space at either end.
static Text trim(Text text) {
    size_t start = text_bom_size(text), end = text.size;
    while (start < end && text.data[start] && strchr(" \t\r\n", text.data[start]))
        start++;
    while (end > start && text.data[end - 1] && strchr(" \t\r\n", text.data[end - 1]))
        end--;
    return (Text){text.data + start, end - start};
}

// Reads JSON that the request then owns. On failure it adds the cause to `error` and returns NULL.
static const Json *parse(FieldReader *reader, Text text, Buffer *error) {
    JsonTree tree;
    Json *root = ARENA_NEW(reader->arena, Json);
    if (json_read(&tree, text, error) && LIST_PUSH(reader->arena, &reader->request->trees, tree)) {
        *root = tree.root;
        return root;
    }
    json_free(&tree);
    return NULL;
}

static bool refuse_with(FieldReader *reader, Buffer *error) {
    FIELD_REFUSE(reader, "%s", buffer_text(error).data);
    buffer_free(error);
    return false;
}

static bool is_spelled(Text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

// Reads a field of a query or a form. HTTP libraries spell a bool as their own language does, such
// as `False`.
static bool read_text_field(FieldReader *reader, Text name, Text text, bool is_query) {
    const Field *field = field_find(reader, name);
    if (!field)
        return false;
    if (field->is_text) {
        text = arena_text(reader->arena, text);
        return field_set(reader, field,
                         &(Json){JSON_KIND_STRING, (uint32_t)text.size, .string = text.data});
    }
    if (is_spelled(text, "true") || is_spelled(text, "false"))
        return field_set(reader, field, &(Json){JSON_KIND_BOOL, .truth = is_spelled(text, "true")});
    Buffer error = {0};
    buffer_printf(&error, "The %s's `%s` cannot be read. ", is_query ? "query" : "form",
                  field->name);
    const Json *value = parse(reader, text, &error);
    if (!value && is_query && memchr(text.data, ' ', text.size))
        buffer_add_string(&error, ". In a query `+` stands for a space: write a plus sign as %2B");
    if (!value)
        return refuse_with(reader, &error);
    buffer_free(&error);
    return field_set(reader, field, value);
}

// A data file stays as it is until the parameter's type says how to read it.
static bool read_form_argument(FieldReader *reader, const JsonFile *file, Json *items,
                               uint32_t index) {
    if (data_format_of(file->name, file->bytes) != DATA_JSON) {
        items[index] = (Json){JSON_KIND_FILE, .file = file};
        return true;
    }
    Buffer error = {0};
    buffer_printf(&error, "Argument %u", index + 1);
    if (file->name.size)
        buffer_printf(&error, ", %.*s,", FIELD_QUOTED(file->name));
    buffer_printf(&error, " is read as JSON, since %s. ", data_why_json(file->name));
    const Json *value = parse(reader, file->bytes, &error);
    if (!value)
        return refuse_with(reader, &error);
    buffer_free(&error);
    items[index] = *value;
    return true;
}

static bool read_form_part(FieldReader *reader, const FormPart *part) {
    Text bytes = part->file.bytes;
    if (text_equal(part->name, text_of("file")))
        return field_add_library(reader, (SourceFile){part->file.name, bytes});
    bool is_bytecode = baglc_has_header(bytes);
    if (text_equal(part->name, text_of("source")) ||
        (is_bytecode && text_equal(part->name, text_of("bytecode"))))
        return field_set_program(reader, bytes, is_bytecode);
    return read_text_field(reader, part->name, bytes, false);
}

static bool read_form(FieldReader *reader, const RequestInput *input) {
    Json *args = ARENA_NEW(reader->arena, Json);
    Json *items = ARENA_ARRAY(reader->arena, Json, input->part_count);
    *args = (Json){JSON_KIND_ARRAY, .items = items};
    for (size_t i = 0; items && i < input->part_count; i++) {
        const FormPart *part = &input->parts[i];
        if (text_equal(part->name, text_of("arg"))
                ? !read_form_argument(reader, &part->file, items, args->count++)
                : !read_form_part(reader, part))
            return false;
    }
    return args->count == 0 || field_set(reader, field_find(reader, text_of("args")), args);
}

// Diagnostics show the name of the file that the source was sent as, unless `filename` gives one.
static void name_form_source(FieldReader *reader, const RequestInput *input) {
    for (size_t i = 0; i < input->part_count && !reader->request->filename; i++) {
        const FormPart *part = &input->parts[i];
        if (text_equal(part->name, text_of("source")) && part->file.name.size)
            reader->request->filename = arena_text(reader->arena, part->file.name).data;
    }
}

static bool read_json_body(FieldReader *reader, Text body) {
    Buffer error = {0};
    const Json *object = parse(reader, body, &error);
    if (!object && !memchr(body.data, '"', body.size))
        buffer_add_string(&error, ". If your shell removed the quotes, as PowerShell does, send "
                                  "the body from a file with --data-binary @FILE");
    if (!object)
        return refuse_with(reader, &error);
    for (size_t i = 0; i < object->count; i++) {
        const Field *field = field_find(reader, json_member_name(object, i));
        if (!field || !field_set(reader, field, json_member_value(object, i)))
            return false;
    }
    return true;
}

static bool read_body(FieldReader *reader, const RequestInput *input) {
    if (input->body_type == BODY_FORM)
        return read_form(reader, input);
    if (input->body.size == 0)
        return FIELD_REFUSE(reader,
                            "The body is empty: send Bagl source, a .baglc file or a JSON request");
    Text trimmed = trim(input->body);
    if (text_starts_with(trimmed, "{"))
        return read_json_body(reader, input->body);
    if (text_starts_with(trimmed, "'{"))
        return FIELD_REFUSE(reader,
                            "The body starts with a single quote, so the shell's quoting went "
                            "wrong. In cmd.exe, write -d \"{\\\"source\\\": \\\"1 + 2\\\"}\", or "
                            "send the body from a file with --data-binary @FILE");
    if (input->body_type == BODY_JSON)
        return FIELD_REFUSE(reader, "With Content-Type: application/json the body must be a JSON "
                                    "object in UTF-8, such as {\"source\": \"6 * 7\"}");
    return field_set_program(reader, input->body, baglc_has_header(input->body));
}

// No Bagl program starts as a graph does, so /simplify needs no `language`.
static void guess_language(FieldReader *reader) {
    Request *request = reader->request;
    Text program = trim(request->program);
    if (request->action == ACTION_SIMPLIFY && !reader->names_language &&
        (text_starts_with(program, "%") || text_starts_with(program, "#")))
        request->language = LANGUAGE_UIR;
}

bool request_read(Request *request, const RequestInput *input, Limits most, Arena *arena,
                  Response *response) {
    *request = (Request){
        .action = input->action, .program = text_of(""), .optimize = true, .limits = most};
    FieldReader reader = {.request = request, .arena = arena, .response = response};
    bool is_read = read_body(&reader, input);
    for (size_t i = 0; is_read && i < input->query_count; i++)
        is_read = read_text_field(&reader, input->query[i].name, input->query[i].value, true);
    name_form_source(&reader, input);
    guess_language(&reader);
    if (arena->exhausted)
        return response_refuse(response, RESPONSE_INTERNAL_ERROR, "Internal error: out of memory");
    return is_read && fields_settle(&reader);
}

void request_drop_arguments(Request *request) {
    LIST_EACH (tree, request->trees)
        json_free(tree);
    request->trees.count = 0;
    request->args = request->cases = NULL;
}

size_t request_input_size(const RequestInput *input) {
    size_t size = input->body.size;
    for (size_t i = 0; i < input->part_count; i++)
        size += input->parts[i].file.bytes.size;
    for (size_t i = 0; i < input->query_count; i++)
        size += input->query[i].value.size;
    return size;
}

size_t request_size(const Request *request) {
    size_t size = 0;
    LIST_EACH (tree, request->trees)
        size += tree->size;
    return size;
}

size_t request_source_size(const Request *request) {
    size_t size = request->program.size + request->expect_type.size;
    LIST_EACH (library, request->files)
        size += library->text.size;
    return size;
}

bool request_wants_dump(const Request *request) {
    return memchr(request->dump, true, sizeof request->dump);
}
