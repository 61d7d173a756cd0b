#include "api/response.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/json.h"
#include "value/datum.h"

enum {
    // A datum is at most this many times the size of its JSON: a dimension's 8 bytes to its 2
    // brackets. Only a tensor with no elements can do worse.
    BINARY_PER_JSON = 4,
    CLIPPED_OUTPUT = 4096, // the start of an output that passed the limit
};

static const struct {
    const char *name;
    unsigned http;
} statuses[] = {
#define X(constant, name, http) {name, http},
    RESPONSE_STATUSES(X)
#undef X
};

const char *response_status_name(ResponseStatus status) {
    return statuses[status].name;
}

unsigned response_http_status(ResponseStatus status) {
    return statuses[status].http;
}

const char *response_dump_name(CompilerDump dump) {
    static const char *const names[COMPILER_DUMP_COUNT] = {"ast", "types", "ir", "bytecode"};
    return names[dump];
}

uint64_t response_binary_limit(uint32_t output_mb) {
    return ((uint64_t)output_mb << 20) * BINARY_PER_JSON;
}

#define TEXT_PARTS(r)                                                                           \
    {                                                                                           \
        &(r)->message, &(r)->type, &(r)->value, &(r)->display, &(r)->output, &(r)->diagnostics, \
            &(r)->bindings, &(r)->dumps, &(r)->simplified                                       \
    }

void response_free(Response *response) {
    Buffer *parts[] = TEXT_PARTS(response);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_free(parts[i]);
}

size_t response_size(const Response *response) {
    const Buffer *parts[] = TEXT_PARTS(response);
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        size += parts[i]->size;
    return size;
}

bool response_refuse(Response *response, ResponseStatus status, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    response->status = status;
    buffer_free(&response->message);
    buffer_add_string(&response->message, message);
    return false;
}

void response_set_type(Response *response, const Signature *type) {
    buffer_free(&response->type);
    if (type)
        signature_print(&response->type, type);
}

// Writes a buffer's text as a JSON string, and frees the buffer.
static void move_string(Buffer *out, Buffer *text) {
    json_write_string(out, buffer_text(text));
    out->failed |= text->failed;
    buffer_free(text);
}

static void write_span(Buffer *out, const char *key, Location location) {
    if (!location_is_known(location))
        return;
    json_write_key(out, key);
    json_write_location(out, location);
}

static void write_notes(Buffer *out, const Diagnostic *error) {
    json_write_key(out, "notes");
    buffer_add_char(out, '[');
    for (uint32_t i = 0; i < error->note_count; i++) {
        buffer_add_string(out, i ? ", {\"message\": " : "{\"message\": ");
        json_write_string(out, text_of(error->notes[i].message));
        write_span(out, "span", error->notes[i].location);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

void response_add_diagnostic(Response *response, ResponseStatus status, const Diagnostic *error) {
    Buffer *out = &response->diagnostics, rendered = {0};
    response->status = status;
    buffer_add_string(out, out->size ? ", " : "");
    buffer_add_string(out, "{\"severity\": \"error\"");
    json_write_member(out, "code", error->code);
    json_write_member(out, "message", error->message);
    write_span(out, "span", error->location);
    write_notes(out, error);
    diagnostic_render(&rendered, error, response->style);
    json_write_key(out, "rendered");
    move_string(out, &rendered);
    buffer_add_char(out, '}');
}

void response_add_dump(Response *response, CompilerDump dump, Text listing) {
    Buffer *out = &response->dumps;
    buffer_printf(out, "%s\"%s\": ", out->size ? ", " : "", response_dump_name(dump));
    json_write_string(out, listing);
}

void response_add_compilation(Response *response, const Compilation *compilation) {
    response_set_type(response, compilation->type);
    for (uint32_t i = 0; i < compilation->diagnostics.count; i++)
        response_add_diagnostic(response, RESPONSE_COMPILE_ERROR,
                                &compilation->diagnostics.items[i]);
    for (CompilerDump dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        if (compilation->dumps[dump].size)
            response_add_dump(response, dump, buffer_text(&compilation->dumps[dump]));
}

void response_add_bindings(Response *response, const Compilation *compilation) {
    buffer_add_char(&response->bindings, '['); // closed when it is written
    for (uint32_t i = 0; compilation && i < compilation->bindings.count; i++) {
        const CompilerBinding *binding = &compilation->bindings.items[i];
        response_add_binding(response, binding->name, binding->type,
                             source_locate(&compilation->source, binding->span),
                             source_locate(&compilation->source, binding->scope));
    }
}

void response_add_binding(Response *response, Text name, const char *type, Location span,
                          Location scope) {
    Buffer *out = &response->bindings;
    buffer_add_string(out, out->size > 1 ? ", {\"name\": " : "{\"name\": ");
    json_write_string(out, name);
    json_write_member(out, "type", type);
    write_span(out, "span", span);
    write_span(out, "scope", scope);
    buffer_add_char(out, '}');
}

void response_add_argument_error(Response *response, const char *message) {
    response_add_diagnostic(response, RESPONSE_ARGUMENT_ERROR,
                            &(Diagnostic){.code = "argument-mismatch", .message = message});
}

void response_add_time_limit(Response *response, Limits limits) {
    char message[VM_MESSAGE_SIZE];
    snprintf(message, sizeof message, "The run took longer than its time limit of %u ms",
             limits.time_ms);
    response_add_diagnostic(response, RESPONSE_TIME_LIMIT,
                            &(Diagnostic){.code = "time-limit", .message = message});
}

static void add_memory_limit(Response *response, Limits limits, Location location) {
    char message[VM_MESSAGE_SIZE];
    snprintf(message, sizeof message, "The run needed more than its memory limit of %u MB",
             limits.memory_mb);
    response_add_diagnostic(
        response, RESPONSE_MEMORY_LIMIT,
        &(Diagnostic){.code = "memory-limit", .message = message, .location = location});
}

static void add_output_limit(Response *response, Limits limits) {
    char message[VM_MESSAGE_SIZE];
    snprintf(message, sizeof message, "The result is larger than the output limit of %u MB",
             limits.output_mb);
    response_add_diagnostic(response, RESPONSE_OUTPUT_LIMIT,
                            &(Diagnostic){.code = "output-limit", .message = message});
}

void response_add_simplified(Response *response, Text source, uint32_t before, uint32_t after,
                             Limits limits) {
    Buffer *out = &response->simplified;
    out->limit = (size_t)limits.output_mb << 20;
    json_write_string(out, source);
    json_write_key(out, "operations");
    buffer_printf(out, "{\"before\": %u, \"after\": %u}", before, after);
    if (!out->failed)
        return;
    buffer_free(out);
    add_output_limit(response, limits);
}

static void add_runtime_error(Response *response, const ProtocolReply *reply) {
    char code[PROTOCOL_CODE_SIZE], message[VM_MESSAGE_SIZE];
    snprintf(code, sizeof code, "%.*s", TEXT_ARG(reply->code));
    snprintf(message, sizeof message, "%.*s", TEXT_ARG(reply->message));
    bool is_assert = text_equal(reply->code, text_of(PROTOCOL_ASSERT_FAILED));
    response_add_diagnostic(
        response, is_assert ? RESPONSE_ASSERT_FAILED : RESPONSE_RUNTIME_ERROR,
        &(Diagnostic){.code = code, .message = message, .location = reply->location});
}

// A function's value does not show what it takes or gives.
static void print_type_of(Buffer *out, Reader *reader) {
    Datum datum;
    if (!datum_read(reader, &datum))
        return;
    switch (datum.kind) {
    case DATUM_UNIT: buffer_add_string(out, "unit"); break;
    case DATUM_BOOL: buffer_add_string(out, "bool"); break;
    case DATUM_INT: buffer_add_string(out, "int"); break;
    case DATUM_FLOAT: buffer_add_string(out, "float"); break;
    case DATUM_STRING: buffer_add_string(out, "string"); break;
    case DATUM_FUNCTION: buffer_add_string(out, "'a -> 'b"); break;
    case DATUM_TENSOR:
        buffer_add_string(out, "tensor<float>");
        shape_print(out, &datum.shape);
        break;
    case DATUM_TUPLE:
        buffer_add_char(out, '(');
        for (uint32_t i = 0; i < datum.count; i++) {
            buffer_add_string(out, i ? ", " : "");
            print_type_of(out, reader);
        }
        buffer_add_char(out, ')');
        break;
    }
}

// These two return false if the JSON does not fit in `room` bytes.

static bool add_output(Response *response, Text output, size_t room) {
    Buffer *out = &response->output;
    if (output.size == 0)
        return true;
    out->limit = room;
    json_write_string(out, output);
    if (!out->failed)
        return true;
    buffer_free(out);
    json_write_string(
        out, (Text){output.data, output.size < CLIPPED_OUTPUT ? output.size : CLIPPED_OUTPUT});
    return false;
}

static bool add_value(Response *response, Text value, size_t room) {
    if (room == 0)
        return false;
    response->value.limit = room;
    json_write_datum(&response->value, &(Reader){.rest = value});
    if (response->value.failed) {
        buffer_free(&response->value);
        return false;
    }
    Buffer display = {0};
    datum_display(&display, &(Reader){.rest = value}, true);
    move_string(&response->display, &display);
    if (response->type.size == 0)
        print_type_of(&response->type, &(Reader){.rest = value});
    return true;
}

void response_add_reply(Response *response, const ProtocolReply *reply, Limits limits) {
    size_t room = (size_t)limits.output_mb << 20;
    bool fits = add_output(response, reply->output, room);
    response->memory_bytes = reply->peak_memory;
    switch (reply->status) {
    case VM_OK:
        if (!fits || !add_value(response, reply->value, room - response->output.size))
            add_output_limit(response, limits);
        break;
    case VM_RUNTIME_ERROR: add_runtime_error(response, reply); break;
    case VM_MEMORY_LIMIT: add_memory_limit(response, limits, reply->location); break;
    case VM_OUTPUT_LIMIT: add_output_limit(response, limits); break;
    case VM_INTERRUPTED: response_add_time_limit(response, limits); break;
    case VM_BAD_INPUT:
        response_refuse(response, RESPONSE_BAD_REQUEST, "The bytecode cannot be run: %.*s",
                        TEXT_ARG(reply->message));
        break;
    }
}

// Writes a member whose JSON is ready, unless there is none.
static void write_part(Buffer *out, const char *key, const char *open, const Buffer *part,
                       const char *close) {
    out->failed |= part->failed;
    if (part->size == 0)
        return;
    json_write_key(out, key);
    buffer_add_string(out, open);
    buffer_add(out, buffer_text(part));
    buffer_add_string(out, close);
}

static void write_usage(Buffer *out, const Response *response) {
    json_write_key(out, "usage");
    buffer_add_string(out, "{\"compile_ms\": ");
    json_write_milliseconds(out, response->compile_ns);
    json_write_key(out, "queue_ms");
    json_write_milliseconds(out, response->queue_ns);
    json_write_key(out, "run_ms");
    json_write_milliseconds(out, response->run_ns);
    json_write_key(out, "memory_bytes");
    buffer_printf(out, "%" PRIu64 "}", response->memory_bytes);
}

void response_write_summary(Buffer *out, const Response *response) {
    json_write_member(out, "hash", response->hash.hex);
    json_write_key(out, "cached");
    buffer_add_string(out, response->cached ? "true" : "false");
    write_usage(out, response);
}

static void write_outcome(Buffer *out, const Response *response) {
    out->failed |= response->type.failed || response->diagnostics.failed;
    if (response->type.size)
        json_write_member(out, "type", buffer_text(&response->type).data);
    write_part(out, "value", "", &response->value, "");
    write_part(out, "display", "", &response->display, "");
    write_part(out, "output", "", &response->output, "");
    write_part(out, "source", "", &response->simplified, "");
    json_write_key(out, "diagnostics");
    buffer_add_char(out, '[');
    buffer_add(out, buffer_text(&response->diagnostics));
    buffer_add_char(out, ']');
    write_part(out, "bindings", "", &response->bindings, "]");
    write_part(out, "dump", "{", &response->dumps, "}");
    response_write_summary(out, response);
}

void response_write(Buffer *out, const Response *response) {
    buffer_add_string(out, response->status == RESPONSE_OK ? "{\"ok\": true" : "{\"ok\": false");
    json_write_member(out, "status", response_status_name(response->status));
    if (response_http_status(response->status) == 200)
        write_outcome(out, response);
    else
        json_write_member(out, "message", buffer_text(&response->message).data);
    buffer_add_string(out, "}\n");
}
