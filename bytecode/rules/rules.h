// What the derivative rules of tensor operations share. Each TENSOR row of operations.def names one
// of these rules.
#pragma once

#include "bytecode/derivative.h"

enum { RULE_ALL_OPERANDS = INT32_MAX };

// Returns what an operand's gradient gains from g, the result's.
typedef Term RuleGain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g);

typedef struct {
    DerivativeForm form;
    uint32_t flows;  // to how many leading operands
    unsigned traits; // see derivative_traits
    RuleGain *gain;
    // A rule may have this instead, which adds the gain into the part of `total` that it affects.
    Term (*add)(Algebra *a, const DerivativeStep *step, Term g, Term total);
} DerivativeRule;

#define TENSOR(name, format, pops, result, trait, shape, rule, kernel) \
    extern const DerivativeRule derivative_of_##rule;
#include "bytecode/operations.def" // NOLINT(readability-redundant-declaration)

static inline Term rule_unary(Algebra *a, Opcode op, int32_t number, Term x) {
    return a->apply(a, op, number, &x, 1);
}

static inline Term rule_binary(Algebra *a, Opcode op, Term x, Term y) {
    return a->apply(a, op, 0, (Term[]){x, y}, 2);
}

// Applies FILL or RESHAPE to a term and the sizes of `like`.
Term rule_with_sizes(Algebra *a, Opcode op, Term term, Term like);

// Undoes a reduction of `like` along an axis, or AXIS_ALL, by repeating the term.
Term rule_repeat(Algebra *a, Term term, Term like, int32_t axis);

// The matrix product by MTIMES, of x and y or their transposes.
Term rule_product(Algebra *a, Term x, bool transpose_x, Term y, bool transpose_y);
