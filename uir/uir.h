// The .uir language: checking, running and simplifying a graph of tensor-compiler operations.
//
// Nothing here keeps global state, exits, or recurses as deep as its input says. The only system
// calls are malloc's, so all of it can run in a confined worker. uir_check and uir_simplify take
// time in proportion to the source, plus a constant. uir_run is bounded by its memory alone, so a
// stranger's program needs a clock outside it.
#pragma once

#include "base/diagnostic.h"

typedef enum {
    UIR_OK,
    UIR_INVALID, // a lexical or type error, `too-complex`, or no %out to simplify
    UIR_ASSERT_FAILED,
    UIR_RUNTIME_ERROR,
    UIR_MEMORY_LIMIT,
    UIR_OUTPUT_LIMIT,
} UirStatus;

typedef struct {
    size_t memory_bytes;
    size_t output_bytes; // of a simplified source; 0 for no limit
} UirLimits;

typedef struct {
    Text name;        // without its `%`
    const char *type; // such as "i32", "f32[3]" or "void"
    Span span;        // of the name; source_locate(&result->source, span) gives its line
} UirBinding;

// It borrows the source, and must stay where it is until uir_result_free, whatever the status.
typedef struct {
    UirStatus status;
    Diagnostics diagnostics; // at least one, unless the status is UIR_OK
    const char *type;        // of %out, or "void" if there is none
    size_t peak_memory;

    LIST(UirBinding) bindings; // uir_check: every well-typed statement

    uint32_t asserts_passed; // uir_run
    Text failed_assert;      // uir_run: its name, without the `%`

    Buffer simplified; // uir_simplify: the new source
    uint32_t operations_before, operations_after;

    Source source;
    Arena arena;
    char limit_message[80]; // an exhausted arena could not hold it
} UirResult;

// Parses and type checks. Each of the three returns result->status.
UirStatus uir_check(Text source, UirLimits limits, UirResult *result);

// Checks, then evaluates the asserts in order until one fails or meets an error.
UirStatus uir_run(Text source, UirLimits limits, UirResult *result);

// Checks, then writes a program whose %out has the same bits wherever the source's has no error,
// in no more operations.
UirStatus uir_simplify(Text source, UirLimits limits, UirResult *result);

void uir_result_free(UirResult *result);
