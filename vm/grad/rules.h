// The derivative rules of bytecode/derivative.h, applied to values.
#pragma once

#include "vm/machine.h"

// A step that ran, whose values it borrows. A tensor that no rule reads is an outline, or a unit
// if no rule needs even its sizes.
typedef struct {
    Opcode op;
    int32_t number;
    const Value *operands;
    uint32_t count;
    Value result;
    // Whether the values keep their nodes, so that the rules' own steps go on the tape.
    bool is_traced;
} RecordedStep;

// Returns `total`, which is a unit if there is none yet, plus what the operand gains from
// `gradient`. It takes over the references to both, and may overwrite either.
Value rules_accumulate(Machine *m, const RecordedStep *step, uint32_t operand, Value gradient,
                       Value total);
