// An i32 as a constant plus multiples of other nodes, modulo 2^32.
#pragma once

#include "uir/simplify/simplifier.h"

enum { SUM_MAX_TERMS = 48, SUM_MAX_EXPANSIONS = 96 };

typedef struct {
    Node *node;
    int64_t coefficient; // an i32, never 0
} Term;

// Zero when zeroed.
typedef struct {
    int64_t constant; // an i32
    uint32_t count;
    bool overflowed;           // it lost terms, and means nothing
    Term terms[SUM_MAX_TERMS]; // in order of id
} Sum;

typedef struct {
    double low, high;
} Bounds;

void uir_sum_add(Sum *sum, Node *node, int64_t coefficient);
void uir_sum_add_all(Sum *sum, const Sum *other, int64_t coefficient);

// Opens up to `limit` of the additions and scalings in a node.
Sum uir_sum_of(Simplifier *s, Node *node, uint32_t limit);
// The same, with each remainder by a constant written in terms of its quotient.
Sum uir_sum_without_remainders(Simplifier *s, Node *node);

// The operations that uir_sum_emit would make.
uint32_t uir_sum_cost(const Sum *sum);
// NULL if the sum overflowed.
Node *uir_sum_emit(Simplifier *s, const Sum *sum);

// Its bounds in true integers, without wrapping. If they fit in an i32, then so does the true sum,
// which is therefore the i32's value, however its parts wrapped on the way.
Bounds uir_sum_bounds(const Sum *sum);

static inline bool sum_is_exact(const Sum *sum) {
    Bounds bounds = uir_sum_bounds(sum);
    return fits_i32(bounds.low, bounds.high);
}
