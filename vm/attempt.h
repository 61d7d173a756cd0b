// ATTEMPT, which lets a run carry on after a run-time error.
//
// The translator makes it into three ops, and leaves the fallback in the result's register:
//
//     BEGIN_ATTEMPT     notes where the stack and the tape stand
//     CALL_TAKING       calls the closure
//     END_ATTEMPT       forgets that note, and puts the call's result in place of the fallback
//
// After an error in the call, everything that the call made is released, and the run goes on after
// END_ATTEMPT, with the fallback still in place. Programs are pure, so nothing else needs undoing.
#pragma once

#include "vm/code.h"

// `begin` is the BEGIN_ATTEMPT, in the frame at `m->base`.
bool attempt_begin(Machine *m, const Op *begin);
void attempt_end(Machine *m);

// Whether the run's failure is one that a running attempt catches. No limit is ever caught.
static inline bool attempt_catches(const Machine *m) {
    return m->attempt && m->result->status == VM_RUNTIME_ERROR;
}

// Clears such a failure, moves `m->base` to the attempt's frame, and returns the op to go on from.
const Op *attempt_recover(Machine *m);
