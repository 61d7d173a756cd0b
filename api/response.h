// The JSON answer to a request, gathered piece by piece. docs/api.md gives its fields.
//
// Each piece is turned into text as it is added, so what it came from may be freed at once.
#pragma once

#include "api/digest.h"
#include "api/json_write.h"
#include "compiler/compiler.h"
#include "sandbox/protocol.h"

// X(constant, name, HTTP status). Those with 200 say how a program fared; the others are refusals.
// The last two are only logged and counted, for a request whose answer nobody was there to take.
#define RESPONSE_STATUSES(X)                             \
    X(OK, "ok", 200)                                     \
    X(COMPILE_ERROR, "compile_error", 200)               \
    X(ARGUMENT_ERROR, "argument_error", 200)             \
    X(RUNTIME_ERROR, "runtime_error", 200)               \
    X(ASSERT_FAILED, "assert_failed", 200)               \
    X(TIME_LIMIT, "time_limit", 200)                     \
    X(MEMORY_LIMIT, "memory_limit", 200)                 \
    X(OUTPUT_LIMIT, "output_limit", 200)                 \
    X(BAD_REQUEST, "bad_request", 400)                   \
    X(UNAUTHORIZED, "unauthorized", 401)                 \
    X(NOT_FOUND, "not_found", 404)                       \
    X(METHOD_NOT_ALLOWED, "method_not_allowed", 405)     \
    X(TOO_LARGE, "too_large", 413)                       \
    X(UNSUPPORTED_ENCODING, "unsupported_encoding", 415) \
    X(RATE_LIMITED, "rate_limited", 429)                 \
    X(HEADERS_TOO_LARGE, "headers_too_large", 431)       \
    X(INTERNAL_ERROR, "internal_error", 500)             \
    X(NOT_IMPLEMENTED, "not_implemented", 501)           \
    X(BUSY, "busy", 503)                                 \
    X(CUT_OFF, "cut_off", 408)                           \
    X(ABORTED, "aborted", 499)

typedef enum {
#define X(constant, name, http) RESPONSE_##constant,
    RESPONSE_STATUSES(X)
#undef X
} ResponseStatus;

#define RESPONSE_STATUS_COUNT (RESPONSE_ABORTED + 1)

typedef struct {
    uint32_t time_ms, memory_mb, output_mb;
    uint32_t cpu_ms; // 0 for no limit
} Limits;

typedef struct {
    int64_t compile_ns, queue_ns, run_ns, cpu_ns;
    uint64_t memory_bytes;
    bool is_native; // machine code gave the answer, and not the interpreter
} Usage;

// The members of an answer that may be left out.
typedef enum {
    PART_TYPE,
    PART_VALUE,
    PART_DISPLAY,
    PART_OUTPUT,
    PART_SOURCE,
    PART_OPERATIONS,
    PART_RESULTS,
    PART_DIAGNOSTICS,
    PART_WARNINGS,
    PART_PARAMETERS,
    PART_BUILTINS,
    PART_BINDINGS,
    PART_DUMP,
    PART_COUNT,
} ResponsePart;

// It starts zeroed, as an empty success. Its owner calls response_free.
typedef struct {
    ResponseStatus status;
    DiagnosticStyle style; // borrows the sources and their names, which are set before any error
    Digest hash;
    bool cached;
    Usage usage;
    Buffer message; // of a refusal

    // Each part is JSON text, or empty. An array or an object lacks its closing bracket, so that
    // it can still grow.
    Buffer parts[PART_COUNT];
} Response;

// Frees its text, and leaves its status, hash and usage.
void response_free(Response *response);
// The bytes of text that it holds.
size_t response_size(const Response *response);

const char *response_status_name(ResponseStatus status);
unsigned response_http_status(ResponseStatus status);
const char *response_dump_name(CompilerDump dump);

// Says that the request itself cannot be served. Returns false, for the caller to pass on.
bool response_refuse(Response *response, ResponseStatus status, const char *format, ...)
    PRINTF_LIKE(3, 4);

// Makes a part that is an array or an object appear in the answer, even if it stays empty.
void response_open(Response *response, ResponsePart part);
// Starts the next item of such a part, and returns the buffer to write it in.
Buffer *response_next_item(Response *response, ResponsePart part);

// Makes a part the JSON string of `text`, and frees `text`.
void response_set_string(Response *response, ResponsePart part, Buffer *text);
// NULL leaves the type unknown.
void response_set_type(Response *response, const Signature *type);

// Adds an error, and sets the status.
void response_add_error(Response *response, ResponseStatus status, const Diagnostic *error);
// The same for an error that points at no place in the source.
void response_fail(Response *response, ResponseStatus status, const char *code, const char *format,
                   ...) PRINTF_LIKE(4, 5);
void response_add_warning(Response *response, const Diagnostic *warning);

// Adds the members `hash`, `cached` and `usage` to an object. They say nothing of the program.
void response_write_summary(Buffer *out, const Response *response);
// Writes one line of JSON. `out` fails if memory ran out at any step.
void response_write(Buffer *out, const Response *response);
// Writes the shorter form that one case of a batch has among the `results`.
void response_write_case(Buffer *out, const Response *response);
