#include "api/response.h"

#include <stdio.h>

enum { MAX_MESSAGE = 1024 };

static const struct {
    const char *name;
    unsigned http;
} statuses[] = {
#define X(constant, name, http) {name, http},
    RESPONSE_STATUSES(X)
#undef X
};

// A part that is no array or object has no brackets.
static const struct {
    const char *key, *opening, *closing;
} parts[PART_COUNT] = {
    [PART_TYPE] = {"type", "", ""},           [PART_VALUE] = {"value", "", ""},
    [PART_DISPLAY] = {"display", "", ""},     [PART_OUTPUT] = {"output", "", ""},
    [PART_SOURCE] = {"source", "", ""},       [PART_OPERATIONS] = {"operations", "", ""},
    [PART_RESULTS] = {"results", "[", "]"},   [PART_DIAGNOSTICS] = {"diagnostics", "[", "]"},
    [PART_WARNINGS] = {"warnings", "[", "]"}, [PART_PARAMETERS] = {"parameters", "[", "]"},
    [PART_BUILTINS] = {"builtins", "[", "]"}, [PART_BINDINGS] = {"bindings", "[", "]"},
    [PART_DUMP] = {"dump", "{", "}"},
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

void response_free(Response *response) {
    buffer_free(&response->message);
    for (ResponsePart part = 0; part < PART_COUNT; part++)
        buffer_free(&response->parts[part]);
}

size_t response_size(const Response *response) {
    size_t size = response->message.size;
    for (ResponsePart part = 0; part < PART_COUNT; part++)
        size += response->parts[part].size;
    return size;
}

bool response_refuse(Response *response, ResponseStatus status, const char *format, ...) {
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    response->status = status;
    response_free(response);
    buffer_add_string(&response->message, message);
    return false;
}

void response_open(Response *response, ResponsePart part) {
    if (response->parts[part].size == 0)
        buffer_add_string(&response->parts[part], parts[part].opening);
}

Buffer *response_next_item(Response *response, ResponsePart part) {
    Buffer *out = &response->parts[part];
    response_open(response, part);
    if (out->size > 1)
        buffer_add_string(out, ", ");
    return out;
}

void response_set_string(Response *response, ResponsePart part, Buffer *text) {
    Buffer *out = &response->parts[part];
    buffer_free(out);
    json_write_string(out, buffer_text(text));
    out->failed |= text->failed;
    buffer_free(text);
}

void response_set_type(Response *response, const Signature *type) {
    buffer_free(&response->parts[PART_TYPE]);
    if (!type)
        return;
    Buffer text = {0};
    signature_print(&text, type);
    response_set_string(response, PART_TYPE, &text);
}

// Adds a `span`, with the `filename` of its library if it is in one.
static void write_place(Buffer *out, Location location, DiagnosticStyle style) {
    if (!location_is_known(location))
        return;
    json_write_key(out, "span");
    json_write_location(out, location);
    if (location.file) {
        json_write_key(out, "filename");
        json_write_string(out, diagnostic_file(style, location).name);
    }
}

static void write_notes(Buffer *out, const Diagnostic *diagnostic, DiagnosticStyle style) {
    json_write_key(out, "notes");
    buffer_add_char(out, '[');
    for (uint32_t i = 0; i < diagnostic->note_count; i++) {
        buffer_add_string(out, i ? ", {\"message\": " : "{\"message\": ");
        json_write_string(out, text_of(diagnostic->notes[i].message));
        write_place(out, diagnostic->notes[i].location, style);
        buffer_add_char(out, '}');
    }
    buffer_add_char(out, ']');
}

static void write_diagnostic(Buffer *out, const Diagnostic *diagnostic, DiagnosticStyle style) {
    buffer_add_string(out, diagnostic->is_warning ? "{\"severity\": \"warning\""
                                                  : "{\"severity\": \"error\"");
    json_write_member(out, "code", diagnostic->code);
    json_write_member(out, "message", diagnostic->message);
    write_place(out, diagnostic->location, style);
    write_notes(out, diagnostic, style);
    Buffer rendered = {0};
    diagnostic_render(&rendered, diagnostic, style);
    json_write_member(out, "rendered", buffer_text(&rendered).data);
    out->failed |= rendered.failed;
    buffer_free(&rendered);
    buffer_add_char(out, '}');
}

void response_add_error(Response *response, ResponseStatus status, const Diagnostic *error) {
    response->status = status;
    write_diagnostic(response_next_item(response, PART_DIAGNOSTICS), error, response->style);
}

void response_fail(Response *response, ResponseStatus status, const char *code, const char *format,
                   ...) {
    char message[MAX_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    response_add_error(response, status, &(Diagnostic){.code = code, .message = message});
}

void response_add_warning(Response *response, const Diagnostic *warning) {
    Diagnostic marked = *warning;
    marked.is_warning = true;
    write_diagnostic(response_next_item(response, PART_WARNINGS), &marked, response->style);
}

static void write_usage(Buffer *out, const Usage *usage) {
    buffer_add_string(out, ", \"usage\": {\"compile_ms\": ");
    json_write_milliseconds(out, usage->compile_ns);
    json_write_key(out, "queue_ms");
    json_write_milliseconds(out, usage->queue_ns);
    json_write_key(out, "run_ms");
    json_write_milliseconds(out, usage->run_ns);
    json_write_key(out, "cpu_ms");
    json_write_milliseconds(out, usage->cpu_ns);
    json_write_key(out, "memory_bytes");
    json_write_integer(out, (int64_t)(usage->memory_bytes & INT64_MAX));
    buffer_add_string(out, usage->is_native ? ", \"tier\": \"native\"}"
                                            : ", \"tier\": \"interpreter\"}");
}

void response_write_summary(Buffer *out, const Response *response) {
    json_write_member(out, "hash", response->hash.hex);
    json_write_key(out, "cached");
    buffer_add_string(out, response->cached ? "true" : "false");
    write_usage(out, &response->usage);
}

static void write_status(Buffer *out, ResponseStatus status) {
    buffer_add_string(out, status == RESPONSE_OK ? "{\"ok\": true" : "{\"ok\": false");
    json_write_member(out, "status", response_status_name(status));
}

// The lists of errors and of warnings are there even when they are empty.
static void write_parts(Buffer *out, const Response *response, ResponsePart last) {
    for (ResponsePart part = 0; part <= last; part++) {
        const Buffer *text = &response->parts[part];
        out->failed |= text->failed;
        if (text->size == 0 && part != PART_DIAGNOSTICS && part != PART_WARNINGS)
            continue;
        json_write_key(out, parts[part].key);
        buffer_add(out, text->size ? (Text){text->data, text->size} : text_of(parts[part].opening));
        buffer_add_string(out, parts[part].closing);
    }
}

void response_write(Buffer *out, const Response *response) {
    write_status(out, response->status);
    if (response_http_status(response->status) == 200) {
        write_parts(out, response, PART_COUNT - 1);
        response_write_summary(out, response);
    } else {
        json_write_member(out, "message", buffer_text(&response->message).data);
    }
    buffer_add_string(out, "}\n");
}

void response_write_case(Buffer *out, const Response *response) {
    write_status(out, response->status);
    write_parts(out, response, PART_DIAGNOSTICS);
    write_usage(out, &response->usage);
    buffer_add_char(out, '}');
}
