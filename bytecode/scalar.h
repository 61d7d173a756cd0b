// Arithmetic on single numbers. The VM and the constant folder both use it, so they cannot differ.
// It is all inline: with a constant opcode, each function reduces to that one operation.
#pragma once

#include <math.h>

#include "bytecode/opcode.h"

#define SCALAR_INLINE static inline __attribute__((always_inline))

typedef enum {
    FAULT_NONE,
    FAULT_OVERFLOW,
    FAULT_DIVISION_BY_ZERO,
    FAULT_LOG_DOMAIN,
    FAULT_SQRT_DOMAIN,
    FAULT_POW_DOMAIN,
    FAULT_INFINITE_DERIVATIVE,
    FAULT_NO_DERIVATIVE,
    FAULT_NOT_AN_INT,
} Fault;

SCALAR_INLINE bool scalar_is_elementwise(Opcode op) {
    switch ((int)op) {
#define ELEMENTWISE(name, ...) case OP_##name:
#include "bytecode/elementwise.def"
        return true;
    default: return false;
    }
}

// An instruction of one operand ignores y.
SCALAR_INLINE Fault scalar_fault(Opcode op, double x, double y) {
    switch ((int)op) {
        // clang-format off
#define ELEMENTWISE(name, value, fails, fault) \
    case OP_##name: return (fails) ? FAULT_##fault : FAULT_NONE;
#include "bytecode/elementwise.def"
    // clang-format on
    default: return FAULT_NONE;
    }
}

SCALAR_INLINE double scalar_value(Opcode op, double x, double y) {
    switch ((int)op) {
        // clang-format off
#define ELEMENTWISE(name, value, ...) case OP_##name: return value;
#include "bytecode/elementwise.def"
    // clang-format on
    default: return NAN;
    }
}

SCALAR_INLINE Fault scalar_divide(Opcode op, int64_t x, int64_t y, int64_t *result) {
    if (y == 0)
        return FAULT_DIVISION_BY_ZERO;
    if (((uint64_t)x | (uint64_t)y) >> 32 == 0) // several times faster on many processors
        *result = op == OP_IDIV ? (uint32_t)x / (uint32_t)y : (uint32_t)x % (uint32_t)y;
    else if (y != -1)
        *result = op == OP_IDIV ? x / y : x % y;
    else if (__builtin_sub_overflow(0, op == OP_IDIV ? x : 0, result))
        return FAULT_OVERFLOW;
    return FAULT_NONE;
}

// IADD, ISUB, IMUL, IDIV, IMOD, INEG or IABS.
SCALAR_INLINE Fault scalar_integer(Opcode op, int64_t x, int64_t y, int64_t *result) {
    if (op == OP_IDIV || op == OP_IMOD)
        return scalar_divide(op, x, y, result);
    bool overflow = op == OP_IADD            ? __builtin_add_overflow(x, y, result)
                    : op == OP_ISUB          ? __builtin_sub_overflow(x, y, result)
                    : op == OP_IMUL          ? __builtin_mul_overflow(x, y, result)
                    : op == OP_INEG || x < 0 ? __builtin_sub_overflow(0, x, result)
                                             : (*result = x, false);
    return overflow ? FAULT_OVERFLOW : FAULT_NONE;
}

SCALAR_INLINE Fault scalar_truncate(double x, int64_t *result) {
    if (!(x >= -0x1p63 && x < 0x1p63))
        return FAULT_NOT_AN_INT;
    *result = (int64_t)x;
    return FAULT_NONE;
}

// IEQ, INEQ or an ordering, of two ints or of two floats.
#define SCALAR_COMPARE(op, x, y)                     \
    ((op) == OP_IEQ                     ? (x) == (y) \
     : (op) == OP_INEQ                  ? (x) != (y) \
     : (op) == OP_ILT || (op) == OP_FLT ? (x) < (y)  \
     : (op) == OP_IGT || (op) == OP_FGT ? (x) > (y)  \
     : (op) == OP_ILE || (op) == OP_FLE ? (x) <= (y) \
                                        : (x) >= (y))
