// Instructions on values of any kind: everything that the translator has no special op for, and
// everything that a derivative rule computes. Operands are checked here, never assumed.
#pragma once

#include "vm/machine.h"

// Uses up the operands, and leaves units in their place. `number` matters under FORMAT_NUMBER.
// TENSOR_CREATE gives a vector. If `grad` is following an operand, the tape records the step.
Value operate(Machine *m, Opcode op, int32_t number, Value *operands, uint32_t count);

// The result alone. It has a reference of its own, though it may be an operand overwritten: the
// caller must be about to release them all.
Value operate_untraced(Machine *m, Opcode op, int32_t number, const Value *operands,
                       uint32_t count);
