// What came of a run, as the parts of an answer: its value and output, its error, or its limit.
#pragma once

#include "api/response.h"

// How a run's outcome is to be written.
typedef struct {
    Limits limits;         // which the messages state
    size_t room;           // for the value and the output together, as JSON
    const Signature *type; // of the value, which names a tuple's items; or NULL
    JsonTensors tensors;
    bool has_display;
} OutcomeFormat;

// Nothing in the reply is trusted to fit the program or the type. VM_INTERRUPTED is the time limit.
void outcome_add_reply(Response *response, const ProtocolReply *reply, const OutcomeFormat *format);

// Gives a run-time error a note for each call that led to it, as far as there is room.
void outcome_note_calls(Diagnostic *error, const Location *calls, uint32_t count);

void outcome_add_time_limit(Response *response, Limits limits);
void outcome_add_output_limit(Response *response, Limits limits);

// The VM's own limits for a run. Its limit on output is wide enough that the JSON text is what
// reaches the request's.
VmLimits outcome_vm_limits(Limits limits);

// About how many bytes outcome_add_reply would write. A reply of a few bytes can take far more: a
// tensor without elements may have any number of empty rows.
uint64_t outcome_size(const ProtocolReply *reply);
