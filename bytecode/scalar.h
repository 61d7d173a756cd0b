// Arithmetic on single numbers. The VM and the constant folder both use it, so they cannot differ.
// It is all inline: with a constant opcode, each function reduces to that one operation.
#pragma once

#include <math.h>

#include "bytecode/gamma.h"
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
    FAULT_LOG1P_DOMAIN,
    FAULT_ASIN_DOMAIN,
    FAULT_ACOS_DOMAIN,
    FAULT_LGAMMA_DOMAIN,
} Fault;

// What an element-wise kernel is made of, which decides how it runs over a tensor.
typedef enum { COST_CHEAP, COST_LIBRARY, COST_BRANCHES } ScalarCost;

// ---- Kernels that are too long for their rows of operations.def

SCALAR_INLINE double scalar_product(double x, double y) {
    double product = x * y;
    if (__builtin_expect(product == product, 1))
        return product;
    return ((x == 0) | (y == 0)) ? 0.0 : product;
}

SCALAR_INLINE double scalar_quotient(double x, double y) {
    double quotient = x / y;
    return ((quotient != quotient) & (x == 0)) ? 0.0 : quotient;
}

// Beyond this, 1 - y has lost too many digits for the usual formulas of the next two slopes.
#define SCALAR_SATURATED 0.999

SCALAR_INLINE double scalar_tanh_slope(double x, double y) {
    if (!(fabs(y) > SCALAR_SATURATED))
        return 1 - y * y;
    double tail = exp(-2 * fabs(x));
    return 4 * tail / ((1 + tail) * (1 + tail));
}

SCALAR_INLINE double scalar_sigmoid_slope(double x, double y) {
    return y > SCALAR_SATURATED ? y * y * exp(-x) : y * (1 - y);
}

SCALAR_INLINE bool scalar_power_is_steep(double x, double y) {
    return (x == 0) & (y < 1) & (y > floor(y));
}

// This is Knuth's two-sum. It gives 0 if the sum is not finite.
SCALAR_INLINE double scalar_roundoff(double x, double y) {
    double sum = x + y, part = sum - x, lost = (x - (sum - part)) + (y - part);
    return lost == lost ? lost : 0.0;
}

// The order comes from bytecode, which may hold anything.
SCALAR_INLINE double scalar_polygamma(double x, double order) {
    return order >= 0 && order <= GAMMA_MAX_ORDER ? gamma_poly((int)order, x) : NAN;
}

// ---- The columns of operations.def

SCALAR_INLINE bool scalar_is_elementwise(Opcode op) {
    switch ((int)op) {
#define ELEMENTWISE(name, ...) case OP_##name:
#include "bytecode/operations.def"
        return true;
    default: return false;
    }
}

// clang-format off
SCALAR_INLINE bool scalar_has_two_operands(Opcode op) {
    switch ((int)op) {
#define ELEMENTWISE(name, pops, ...) case OP_##name: return (pops) == 2;
#include "bytecode/operations.def"
    default: return false;
    }
}

SCALAR_INLINE ScalarCost scalar_cost(Opcode op) {
    switch ((int)op) {
#define ELEMENTWISE(name, pops, cost, ...) case OP_##name: return COST_##cost;
#include "bytecode/operations.def"
    default: return COST_CHEAP;
    }
}

// An instruction of one operand ignores y.
SCALAR_INLINE Fault scalar_fault(Opcode op, double x, double y) {
    switch ((int)op) {
#define ELEMENTWISE(name, pops, cost, value, fails, fault, ...) \
    case OP_##name: return (fails) ? FAULT_##fault : FAULT_NONE;
#include "bytecode/operations.def"
    default: return FAULT_NONE;
    }
}

SCALAR_INLINE double scalar_value(Opcode op, double x, double y) {
    switch ((int)op) {
#define ELEMENTWISE(name, pops, cost, value, ...) case OP_##name: return value;
#include "bytecode/operations.def"
    default: return NAN;
    }
}
// clang-format on

// ---- Ints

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
