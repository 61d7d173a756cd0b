#include "api/outcome.h"

#include <stdio.h>

#include "base/clock.h"
#include "value/datum.h"

enum {
    // A datum is at most this many times the size of its JSON: a dimension's 8 bytes to its 2
    // brackets. Only a tensor with no elements can do worse.
    BINARY_PER_JSON = 4,
    CLIPPED_OUTPUT = 4096, // the start of an output that passed the limit
};

VmLimits outcome_vm_limits(Limits limits) {
    size_t output = (size_t)limits.output_mb << 20;
    return (VmLimits){.memory_bytes = (size_t)limits.memory_mb << 20,
                      .output_bytes = output * BINARY_PER_JSON,
                      .printed_bytes = output};
}

uint64_t outcome_size(const ProtocolReply *reply) {
    uint64_t size = reply->value.size + reply->output.size;
    Reader reader = reader_of(reply->value);
    for (Datum datum; size < UINT32_MAX && reader.rest.size && datum_read(&reader, &datum);)
        if (datum.kind == DATUM_TENSOR && datum.bytes.size == 0)
            size += (uint64_t)datum_entry_count(&datum);
    return size;
}

void outcome_add_time_limit(Response *response, Limits limits) {
    response_fail(response, RESPONSE_TIME_LIMIT, "time-limit",
                  "The run took longer than its time limit of %u ms", limits.time_ms);
}

void outcome_add_output_limit(Response *response, Limits limits) {
    response_fail(response, RESPONSE_OUTPUT_LIMIT, "output-limit",
                  "The result is larger than the output limit of %u MB", limits.output_mb);
}

static void add_memory_limit(Response *response, Limits limits, Location location) {
    char message[VM_MESSAGE_SIZE];
    snprintf(message, sizeof message, "The run needed more than its memory limit of %u MB",
             limits.memory_mb);
    response_add_error(
        response, RESPONSE_MEMORY_LIMIT,
        &(Diagnostic){.code = "memory-limit", .message = message, .location = location});
}

// A recursion calls from one place many times in a row, and gets one note for them all.
void outcome_note_calls(Diagnostic *error, const Location *calls, uint32_t count) {
    uint32_t noted = 0;
    for (; noted < count && error->note_count < DIAGNOSTIC_MAX_NOTES - 1; noted++) {
        if (noted && memcmp(&calls[noted], &calls[noted - 1], sizeof *calls) == 0)
            error->notes[error->note_count - 1].message = "Called from here several times";
        else
            error->notes[error->note_count++] = (DiagnosticNote){"Called from here", calls[noted]};
    }
    if (noted < count || count == VM_MAX_CALLS)
        error->notes[error->note_count++] =
            (DiagnosticNote){.message = "Earlier calls are left out"};
}

static void add_runtime_error(Response *response, const ProtocolReply *reply) {
    char code[PROTOCOL_CODE_SIZE], message[VM_MESSAGE_SIZE];
    snprintf(code, sizeof code, "%.*s", TEXT_ARG(reply->code));
    snprintf(message, sizeof message, "%.*s", TEXT_ARG(reply->message));
    Diagnostic error = {.code = code, .message = message, .location = reply->location};
    outcome_note_calls(&error, reply->calls, reply->call_count);
    bool is_assert = text_equal(reply->code, text_of(PROTOCOL_ASSERT_FAILED));
    response_add_error(response, is_assert ? RESPONSE_ASSERT_FAILED : RESPONSE_RUNTIME_ERROR,
                       &error);
}

// Version 1 bytecode states no type, so its value has to show one. A function's value does not show
// what it takes or gives.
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

// Returns false if the output does not fit in `room` bytes. Its start is then kept.
static bool add_output(Response *response, Text output, size_t room) {
    Buffer *out = &response->parts[PART_OUTPUT];
    if (output.size == 0)
        return true;
    out->limit = room + (room == 0);
    json_write_string(out, output);
    if (!out->failed)
        return true;
    buffer_free(out);
    out->limit = 0;
    json_write_string(
        out, (Text){output.data, output.size < CLIPPED_OUTPUT ? output.size : CLIPPED_OUTPUT});
    return false;
}

// Returns false if the value does not fit in the room that the output has left.
static bool add_value(Response *response, Text value, const OutcomeFormat *format) {
    Buffer *out = &response->parts[PART_VALUE];
    out->limit = format->room - response->parts[PART_OUTPUT].size;
    out->failed = out->limit == 0;
    json_write_datum(out, &(Reader){.rest = value}, format->type, format->tensors);
    if (out->failed) {
        buffer_free(out);
        return false;
    }
    Buffer text = {0};
    if (format->has_display) {
        datum_display_as(&text, &(Reader){.rest = value}, format->type, true);
        response_set_string(response, PART_DISPLAY, &text);
    }
    if (response->parts[PART_TYPE].size == 0) {
        print_type_of(&text, &(Reader){.rest = value});
        response_set_string(response, PART_TYPE, &text);
    }
    return true;
}

// A timer stops a run some milliseconds late, so a run that has ended by itself is measured too.
static bool passed_cpu_limit(const ProtocolReply *reply, Limits limits) {
    return limits.cpu_ms && (reply->cpu_ns > limits.cpu_ms * CLOCK_MILLISECOND ||
                             text_equal(reply->code, text_of(PROTOCOL_CPU_LIMIT)));
}

void outcome_add_reply(Response *response, const ProtocolReply *reply,
                       const OutcomeFormat *format) {
    Limits limits = format->limits;
    bool fits = add_output(response, reply->output, format->room);
    response->usage.memory_bytes = reply->peak_memory;
    response->usage.run_ns = reply->run_ns;
    response->usage.cpu_ns = reply->cpu_ns;
    response->usage.is_native = reply->is_native;
    if (passed_cpu_limit(reply, limits)) {
        response_fail(response, RESPONSE_TIME_LIMIT, "time-limit",
                      "The run took more than its limit of %u ms of processor time", limits.cpu_ms);
        return;
    }
    switch (reply->status) {
    case VM_OK:
        if (!fits || !add_value(response, reply->value, format))
            outcome_add_output_limit(response, limits);
        break;
    case VM_RUNTIME_ERROR: add_runtime_error(response, reply); break;
    case VM_MEMORY_LIMIT: add_memory_limit(response, limits, reply->location); break;
    case VM_OUTPUT_LIMIT: outcome_add_output_limit(response, limits); break;
    case VM_INTERRUPTED: outcome_add_time_limit(response, limits); break;
    case VM_BAD_INPUT:
        response_refuse(response, RESPONSE_BAD_REQUEST, "The bytecode cannot be run: %.*s",
                        TEXT_ARG(reply->message));
        break;
    }
}
