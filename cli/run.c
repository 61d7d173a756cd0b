#include "cli/run.h"

#include <stdio.h>

#include "api/outcome.h"
#include "value/datum.h"

VmLimits run_limits(const Options *options) {
    return (VmLimits){.memory_bytes = (size_t)options->memory_mb << 20,
                      .output_bytes = (size_t)RUN_OUTPUT_MB << 20};
}

void run_display(Buffer *out, VmResult *result, const Signature *type, bool shorten) {
    if (result->status != VM_OK)
        return;
    out->limit = (size_t)RUN_OUTPUT_MB << 20;
    Reader reader = reader_of(buffer_text(&result->value));
    datum_display_as(out, &reader, type, shorten);
    out->limit = 0;
    if (out->failed || reader.failed)
        result->status = VM_OUTPUT_LIMIT;
}

static void word_limit(VmResult *result, const char *what, uint32_t amount, const char *unit) {
    snprintf(result->message, sizeof result->message, "%s limit of %u %s exceeded", what, amount,
             unit);
}

Diagnostic run_error(VmResult *result, const Options *options) {
    switch (result->status) {
    case VM_MEMORY_LIMIT: word_limit(result, "Memory", options->memory_mb, "MB"); break;
    case VM_OUTPUT_LIMIT: word_limit(result, "Output", RUN_OUTPUT_MB, "MB"); break;
    case VM_INTERRUPTED:
        if (result->code && strcmp(result->code, PROTOCOL_CPU_LIMIT) == 0)
            word_limit(result, "Processor time", options->cpu_ms, "ms");
        else
            word_limit(result, "Time", options->time_ms, "ms");
        break;
    case VM_OK:
    case VM_RUNTIME_ERROR:
    case VM_BAD_INPUT: break;
    }
    Diagnostic error = {.message = result->message, .location = result->location};
    if (result->status == VM_RUNTIME_ERROR)
        outcome_note_calls(&error, result->calls, result->call_count);
    return error;
}
