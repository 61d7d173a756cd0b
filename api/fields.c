#include "api/fields.h"

#include <stdlib.h>
#include <string.h>

#include "api/data/base64.h"

enum { MAX_FILENAME = 255 };

// Copies a string out of its tree of JSON, which is freed early.
static Text keep(FieldReader *reader, Text text) {
    return arena_text(reader->arena, text);
}

bool field_set_program(FieldReader *reader, Text program, bool is_bytecode) {
    if (reader->has_program)
        return FIELD_REFUSE(reader,
                            "Give one program: as `source`, as `bytecode`, or as the whole body");
    reader->has_program = true;
    reader->request->program = program;
    reader->request->is_bytecode = is_bytecode;
    return true;
}

static bool read_source(FieldReader *reader, const Json *value) {
    if (!json_is(value, JSON_KIND_STRING))
        return FIELD_REFUSE(reader, "`source` must be a string");
    return field_set_program(reader, keep(reader, json_text(value)), false);
}

static bool read_bytecode(FieldReader *reader, const Json *value) {
    if (!json_is(value, JSON_KIND_STRING))
        return FIELD_REFUSE(reader, "`bytecode` must be a string, in base64");
    Buffer decoded = {0};
    bool is_base64 = base64_read(&decoded, json_text(value));
    Text bytecode = keep(reader, buffer_text(&decoded));
    buffer_free(&decoded);
    if (!is_base64)
        return FIELD_REFUSE(
            reader, "`bytecode` is not base64, in the standard alphabet and with its padding");
    return field_set_program(reader, bytecode, true);
}

static bool is_filename(Text name) {
    return name.size <= MAX_FILENAME && !memchr(name.data, '\0', name.size);
}

bool field_add_library(FieldReader *reader, SourceFile library) {
    SourceFiles *files = &reader->request->files;
    if (files->count == SOURCE_MAX_LIBRARIES)
        return FIELD_REFUSE(reader, "A request may have at most %d `files`", SOURCE_MAX_LIBRARIES);
    if (library.name.size == 0 || !is_filename(library.name))
        return FIELD_REFUSE(reader, "A library needs a file name of 1 to %d bytes, without NUL",
                            MAX_FILENAME);
    if (text_starts_with(library.name, "std/"))
        return FIELD_REFUSE(reader, "`%.*s` cannot be given: std/ is the standard library",
                            FIELD_QUOTED(library.name));
    LIST_EACH (earlier, *files)
        if (text_equal(earlier->name, library.name))
            return FIELD_REFUSE(reader, "The library `%.*s` is given twice",
                                FIELD_QUOTED(library.name));
    LIST_PUSH(reader->arena, files, library);
    return true;
}

static bool read_files(FieldReader *reader, const Json *value) {
    if (!json_is(value, JSON_KIND_OBJECT))
        return FIELD_REFUSE(reader, "`files` must be an object, from a name to a library's source");
    for (size_t i = 0; i < value->count; i++) {
        Text name = json_member_name(value, i);
        const Json *source = json_member_value(value, i);
        if (!json_is(source, JSON_KIND_STRING))
            return FIELD_REFUSE(reader, "In `files`, the source of `%.*s` must be a string",
                                FIELD_QUOTED(name));
        SourceFile library = {keep(reader, name), keep(reader, json_text(source))};
        if (!field_add_library(reader, library))
            return false;
    }
    return true;
}

static bool read_args(FieldReader *reader, const Json *value) {
    reader->request->args = value;
    return json_is(value, JSON_KIND_ARRAY) ||
           FIELD_REFUSE(reader, "`args` must be an array, with one entry for each argument");
}

static bool read_cases(FieldReader *reader, const Json *value) {
    reader->request->cases = value;
    if (!json_is(value, JSON_KIND_ARRAY))
        return FIELD_REFUSE(reader, "`cases` must be an array, with the `args` of each case");
    if (value->count > REQUEST_MAX_CASES)
        return FIELD_REFUSE(reader, "A request may have at most %d `cases`, and this one has %u",
                            REQUEST_MAX_CASES, value->count);
    for (size_t i = 0; i < value->count; i++)
        if (!json_is(json_item(value, i), JSON_KIND_ARRAY))
            return FIELD_REFUSE(reader,
                                "Each of the `cases` must be an array of arguments, as in "
                                "[[1], [2]], and case %zu is not",
                                i + 1);
    return true;
}

// Returns the place of a string in a list that ends in NULL, or -1.
static int find_word(const Json *value, const char *const words[]) {
    for (int i = 0; words[i]; i++)
        if (text_equal(json_text(value), text_of(words[i])))
            return i;
    return -1;
}

static bool read_language(FieldReader *reader, const Json *value) {
    static const char *const words[] = {[LANGUAGE_BAGL] = "bagl", [LANGUAGE_UIR] = "uir", NULL};
    int found = find_word(value, words);
    if (found < 0)
        return FIELD_REFUSE(reader, "`language` must be \"bagl\" or \"uir\"");
    reader->request->language = (Language)found;
    reader->names_language = true;
    return true;
}

static bool read_tensors(FieldReader *reader, const Json *value) {
    static const char *const words[] = {
        [JSON_TENSORS_NESTED] = "json", [JSON_TENSORS_BINARY] = "binary", NULL};
    int found = find_word(value, words);
    if (found < 0)
        return FIELD_REFUSE(reader, "`tensors` must be \"json\" or \"binary\"");
    reader->request->tensors = (JsonTensors)found;
    return true;
}

static bool read_tier(FieldReader *reader, const Json *value) {
    static const char *const words[] = {
        [TIER_AUTO] = "auto", [TIER_INTERPRETER] = "interpreter", [TIER_NATIVE] = "native", NULL};
    int found = find_word(value, words);
    if (found < 0)
        return FIELD_REFUSE(reader, "`tier` must be \"auto\", \"interpreter\" or \"native\"");
    reader->request->tier = (Tier)found;
    return true;
}

static bool read_optimize(FieldReader *reader, const Json *value) {
    if (!json_is(value, JSON_KIND_BOOL))
        return FIELD_REFUSE(reader, "`optimize` must be true or false");
    reader->request->optimize = value->truth;
    return true;
}

static bool read_limit(FieldReader *reader, const char *name, const Json *value, uint32_t most,
                       uint32_t *limit) {
    if (json_is(value, JSON_KIND_STRING))
        return FIELD_REFUSE(reader, "`%s` must be a number, not a string", name);
    double wanted;
    if (!(json_number(value, &wanted) && wanted >= 1 && wanted <= most &&
          wanted == (uint32_t)wanted))
        return FIELD_REFUSE(reader,
                            "`%s` must be a whole number from 1 to this server's maximum of %u",
                            name, most);
    *limit = (uint32_t)wanted;
    return true;
}

// The request's limits are the server's until these lower them.

static bool read_time(FieldReader *reader, const Json *value) {
    Limits *limits = &reader->request->limits;
    return read_limit(reader, "time_ms", value, limits->time_ms, &limits->time_ms);
}

static bool read_cpu(FieldReader *reader, const Json *value) {
    Limits *limits = &reader->request->limits;
    double wanted;
    if (!(json_number(value, &wanted) && wanted >= 1 && wanted <= UINT32_MAX &&
          wanted == (uint32_t)wanted))
        return FIELD_REFUSE(reader, "`cpu_ms` must be a whole number from 1 to `time_ms`");
    limits->cpu_ms = (uint32_t)wanted;
    return true;
}

static bool read_memory(FieldReader *reader, const Json *value) {
    Limits *limits = &reader->request->limits;
    return read_limit(reader, "memory_mb", value, limits->memory_mb, &limits->memory_mb);
}

static bool select_dump(FieldReader *reader, Text name) {
    for (CompilerDump dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        if (text_equal(name, text_of(response_dump_name(dump))))
            return reader->request->dump[dump] = true;
    if (text_equal(name, text_of("native")))
        return reader->request->dump_native = true;
    return FIELD_REFUSE(reader,
                        "`dump` may name ast, types, ir, bytecode and native, but not `%.*s`",
                        FIELD_QUOTED(name));
}

// Reads a list such as "ir,bytecode".
static bool read_dump_names(FieldReader *reader, const Json *value) {
    if (!json_is(value, JSON_KIND_STRING))
        return FIELD_REFUSE(reader,
                            "`dump` must be an array of names, such as [\"ir\", \"bytecode\"]");
    Text list = json_text(value);
    for (size_t at = 0; at < list.size; at++) {
        Text name = {list.data + at, strcspn(list.data + at, ", ")};
        if (name.size && !select_dump(reader, name))
            return false;
        at += name.size;
    }
    return true;
}

static bool read_dump(FieldReader *reader, const Json *value) {
    for (size_t i = 0; i < json_length(value); i++)
        if (!read_dump_names(reader, json_item(value, i)))
            return false;
    return json_is(value, JSON_KIND_ARRAY) || read_dump_names(reader, value);
}

static bool read_filename(FieldReader *reader, const Json *value) {
    Text name = json_text(value);
    if (!json_is(value, JSON_KIND_STRING) || !is_filename(name))
        return FIELD_REFUSE(reader, "`filename` must be a string of at most %d bytes, without NUL",
                            MAX_FILENAME);
    if (name.size)
        reader->request->filename = keep(reader, name).data;
    return true;
}

static bool read_expect_type(FieldReader *reader, const Json *value) {
    if (!json_is(value, JSON_KIND_STRING))
        return FIELD_REFUSE(reader, "`expect_type` must be a string, such as \"float -> float\"");
    reader->request->expect_type = keep(reader, json_text(value));
    return true;
}

static const Field fields[] = {
    {"source", true, read_source},      {"bytecode", true, read_bytecode},
    {"files", false, read_files},       {"args", false, read_args},
    {"cases", false, read_cases},       {"language", true, read_language},
    {"optimize", false, read_optimize}, {"expect_type", true, read_expect_type},
    {"time_ms", false, read_time},      {"cpu_ms", false, read_cpu},
    {"memory_mb", false, read_memory},  {"tensors", true, read_tensors},
    {"tier", true, read_tier},          {"dump", true, read_dump},
    {"filename", true, read_filename},
};

const Field *field_find(FieldReader *reader, Text name) {
    for (const Field *field = fields; field < fields + COUNT_OF(fields); field++)
        if (text_equal(name, text_of(field->name)))
            return field;
    Buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", fields[i].name);
    FIELD_REFUSE(reader, "Unknown field `%.*s`. The fields are: %s", FIELD_QUOTED(name),
                 buffer_text(&known).data);
    buffer_free(&known);
    return NULL;
}

bool field_set(FieldReader *reader, const Field *field, const Json *value) {
    uint32_t bit = 1U << (field - fields);
    if (reader->given & bit)
        return FIELD_REFUSE(reader, "`%s` is given twice", field->name);
    reader->given |= bit;
    return json_is(value, JSON_KIND_NULL) || field->read(reader, value);
}

// Names a field that only Bagl source can use, if the request has one.
static const char *field_for_source(const Request *request) {
    return request->files.count ? "files" : request->expect_type.size ? "expect_type" : NULL;
}

static bool settle_graph(FieldReader *reader) {
    const Request *request = reader->request;
    if (request->action == ACTION_COMPILE)
        return FIELD_REFUSE(
            reader, "With `language` \"uir\" there is no bytecode: use /check, /run or /simplify");
    const char *misfit = request->is_bytecode          ? "bytecode"
                         : json_length(request->args)  ? "args"
                         : request->cases              ? "cases"
                         : request_wants_dump(request) ? "dump"
                                                       : field_for_source(request);
    return !misfit || FIELD_REFUSE(reader, "With `language` \"uir\" there is no `%s`", misfit);
}

static bool settle_bagl(FieldReader *reader) {
    const Request *request = reader->request;
    if (request->action == ACTION_SIMPLIFY)
        return FIELD_REFUSE(reader,
                            "Only a .uir program can be simplified, with `language` \"uir\"");
    if (request->args && request->cases)
        return FIELD_REFUSE(reader, "Give `args` for one run or `cases` for several, but not both");
    const char *misfit = request->is_bytecode ? field_for_source(request) : NULL;
    return !misfit ||
           FIELD_REFUSE(reader, "Bytecode is compiled already, so `%s` needs source", misfit);
}

static int compare_libraries(const void *left, const void *right) {
    Text a = ((const SourceFile *)left)->name, b = ((const SourceFile *)right)->name;
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (int)a.size - (int)b.size;
}

bool fields_settle(FieldReader *reader) {
    Request *request = reader->request;
    if (!reader->has_program)
        return FIELD_REFUSE(reader, "The request has no program: give `source` or `bytecode`");
    if (request->limits.cpu_ms > request->limits.time_ms)
        return FIELD_REFUSE(reader, "`cpu_ms` must be at most `time_ms`, which is %u",
                            request->limits.time_ms);
    bool is_graph = request->language == LANGUAGE_UIR;
    if (request->action == ACTION_FORMAT && (is_graph || request->is_bytecode))
        return FIELD_REFUSE(reader, "Only Bagl source can be formatted");
    if (!request->filename)
        request->filename = is_graph ? "main.uir" : "main.bagl";
    if (request->files.count)
        qsort(request->files.items, request->files.count, sizeof(SourceFile), compare_libraries);
    return is_graph ? settle_graph(reader) : settle_bagl(reader);
}
