// Any request is refused, or gives a program, limits within the server's and well-formed arguments.
//
// An input's first line is the query, as `name=value&…` without percent-encoding. A `!` before it
// stands for Content-Type: application/json. The rest is the body.
#include "api/request.h"

#include "api/arguments.h"
#include "bytecode/baglc.h"
#include "tests/fuzz/answer.h"
#include "value/datum.h"

// Takes what comes before the separator, and the separator too.
static Text take_until(Text *rest, char separator) {
    const char *end = memchr(rest->data, separator, rest->size);
    Text part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = part.size + (end != NULL);
    *rest = (Text){rest->data + taken, rest->size - taken};
    return part;
}

static RequestInput split(Text bytes) {
    Text query = take_until(&bytes, '\n');
    RequestInput input = {.body = bytes, .declared_json = text_starts_with(query, "!")};
    if (input.declared_json)
        take_until(&query, '!');
    while (query.size && input.query_count < REQUEST_MAX_QUERY_FIELDS) {
        Text value = take_until(&query, '&'), name = take_until(&value, '=');
        input.query[input.query_count++] = (QueryField){name, value};
    }
    return input;
}

static void read_arguments(const Request *request, Arena *arena, const Signature *type,
                           Response *response) {
    Arguments arguments = {0};
    if (arguments_read(&arguments, arena, type, request->args)) {
        Reader reader = reader_of(buffer_text(&arguments.data));
        for (size_t i = 0; i < json_array_size(request->args); i++)
            REQUIRE(datum_skip(&reader));
        REQUIRE(reader_finished(&reader));
        response_set_type(response, arguments.type);
    } else {
        REQUIRE(arguments.error.size);
        response_add_argument_error(response, buffer_text(&arguments.error).data);
    }
    arguments_free(&arguments);
}

static void apply_bytecode(const Request *request, Response *response) {
    Arena arena;
    Baglc file;
    REQUIRE(arena_init(&arena, FUZZ_MEMORY));
    if (baglc_read(&file, &arena, request->program) == NULL)
        read_arguments(request, &arena, file.type, response);
    arena_free(&arena);
}

static void apply_source(const Request *request, Response *response) {
    CompilerOptions options = {.check_only = true, .memory_limit = FUZZ_MEMORY};
    Compilation *compilation = compiler_compile(request->program, &options);
    REQUIRE(compilation);
    response_add_compilation(response, compilation);
    if (compilation->diagnostics.count == 0)
        read_arguments(request, &compilation->arena, compilation->type, response);
    compiler_free(compilation);
}

static void use_request(const Request *request, Response *response) {
    Limits limits = request->limits;
    REQUIRE(limits.time_ms >= 1 && limits.time_ms <= answer_limits.time_ms);
    REQUIRE(limits.memory_mb >= 1 && limits.memory_mb <= answer_limits.memory_mb);
    response->style = (DiagnosticStyle){.source = request->program, .filename = request->filename};
    if (request->args)
        (request->is_bytecode ? apply_bytecode : apply_source)(request, response);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    RequestInput input = split((Text){(const char *)data, size});
    Request request;
    Response response = {0};
    if (request_read(&request, &input, answer_limits, &response))
        use_request(&request, &response);
    else
        REQUIRE(response.status == RESPONSE_BAD_REQUEST && response.message.size);
    answer_require_json(&response);
    request_free(&request);
    response_free(&response);
    return 0;
}
