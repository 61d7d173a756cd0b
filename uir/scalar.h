// Scalars as 32 bits, and their arithmetic, which the evaluator and the simplifier share.
#pragma once

#include <math.h>

#include "uir/graph.h"

typedef struct {
    Dtype dtype;
    uint32_t bits;
} Scalar;

static inline float f32_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// No operation tells one NaN from another, so there is only one.
static inline uint32_t f32_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7FC00000 : bits;
}

// A double holds every value of every dtype exactly.
static inline double scalar_value(Scalar scalar) {
    return scalar.dtype == DTYPE_F32 ? (double)f32_of(scalar.bits) : (double)(int32_t)scalar.bits;
}

static inline Scalar scalar_of(const Node *constant) {
    return (Scalar){constant->type.dtype, constant->arg};
}

// Applies arithmetic to operands of dtype `from`, for a result of dtype `to`. False on a run-time
// error.
bool uir_compute(Uop op, Dtype from, Dtype to, const uint32_t *operands, uint32_t *result);

// False unless the whole word is a literal. An integer that does not fit gives DTYPE_VOID.
bool uir_read_literal(Arena *arena, Text word, Scalar *literal);

// As a literal that reads back with the same bits.
void uir_write_literal(Buffer *out, Scalar scalar);
