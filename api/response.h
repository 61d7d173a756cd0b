// The JSON answer to a request, gathered piece by piece. docs/api.md gives its fields.
//
// Each piece is turned into text as it is added, so what it came from may be freed at once. This
// module knows nothing of HTTP or of workers, so a command-line tool can give the same answer.
#pragma once

#include "api/digest.h"
#include "compiler/compiler.h"
#include "sandbox/protocol.h"

// X(constant, name, HTTP status). Those with 200 say how a program fared; the others are refusals.
// The last two are only logged and counted, for a request whose answer nobody was there to take.
#define RESPONSE_STATUSES(X)                         \
    X(OK, "ok", 200)                                 \
    X(COMPILE_ERROR, "compile_error", 200)           \
    X(ARGUMENT_ERROR, "argument_error", 200)         \
    X(RUNTIME_ERROR, "runtime_error", 200)           \
    X(ASSERT_FAILED, "assert_failed", 200)           \
    X(TIME_LIMIT, "time_limit", 200)                 \
    X(MEMORY_LIMIT, "memory_limit", 200)             \
    X(OUTPUT_LIMIT, "output_limit", 200)             \
    X(BAD_REQUEST, "bad_request", 400)               \
    X(UNAUTHORIZED, "unauthorized", 401)             \
    X(NOT_FOUND, "not_found", 404)                   \
    X(METHOD_NOT_ALLOWED, "method_not_allowed", 405) \
    X(TOO_LARGE, "too_large", 413)                   \
    X(RATE_LIMITED, "rate_limited", 429)             \
    X(INTERNAL_ERROR, "internal_error", 500)         \
    X(BUSY, "busy", 503)                             \
    X(CUT_OFF, "cut_off", 408)                       \
    X(ABORTED, "aborted", 499)

typedef enum {
#define X(constant, name, http) RESPONSE_##constant,
    RESPONSE_STATUSES(X)
#undef X
} ResponseStatus;

#define RESPONSE_STATUS_COUNT (RESPONSE_ABORTED + 1)

typedef struct {
    uint32_t time_ms, memory_mb, output_mb;
} Limits;

// It starts zeroed, as an empty success. Its owner calls response_free.
typedef struct {
    ResponseStatus status;
    DiagnosticStyle style; // borrows the source and its name, which must be set before any error
    Digest hash;
    bool cached;
    int64_t compile_ns, queue_ns, run_ns;
    uint64_t memory_bytes;

    Buffer message; // of a refusal
    Buffer type;
    Buffer value, display, output, diagnostics, bindings, dumps; // each as JSON, or empty
    Buffer simplified; // the value of `source`, and the members that follow it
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

// NULL leaves it unknown: it is then taken from the value, if there is one.
void response_set_type(Response *response, const Signature *type);
// Adds its type, its diagnostics and its listings.
void response_add_compilation(Response *response, const Compilation *compilation);
// Starts the list. Without a compilation, it is empty so far.
void response_add_bindings(Response *response, const Compilation *compilation);
void response_add_binding(Response *response, Text name, const char *type, Location span,
                          Location scope);
// Adds a .uir program and its operation counts, or else the output limit.
void response_add_simplified(Response *response, Text source, uint32_t before, uint32_t after,
                             Limits limits);
// It sets the status too.
void response_add_diagnostic(Response *response, ResponseStatus status, const Diagnostic *error);
void response_add_dump(Response *response, CompilerDump dump, Text listing);
void response_add_argument_error(Response *response, const char *message);
void response_add_time_limit(Response *response, Limits limits);
// Adds what came of a run. VM_INTERRUPTED is taken as the time limit.
void response_add_reply(Response *response, const ProtocolReply *reply, Limits limits);

// What the VM's own output limit must be, so that the JSON text is what reaches the limit.
uint64_t response_binary_limit(uint32_t output_mb);

// Adds the members `hash`, `cached` and `usage` to an object, which say nothing of the program.
void response_write_summary(Buffer *out, const Response *response);
// One line of JSON. `out` fails if memory ran out at any step.
void response_write(Buffer *out, const Response *response);
