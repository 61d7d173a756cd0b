// Code for the element-wise operations, on one float or on a vector of them. An operation of one
// operand ignores y.
#pragma once

#include "bytecode/opcode.h"
#include "native/llvm/writer.h"

Term formula_value(Writer *w, Opcode op, Term x, Term y);

// Gives, for each lane, whether the operation fails there.
Term formula_fails(Writer *w, Opcode op, Term x, Term y);
