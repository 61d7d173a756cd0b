// The derivative rule of every instruction, written once for both users. The optimiser applies a
// rule to IR nodes and gets code; the VM applies it to values and gets numbers. A rule uses only
// instructions that have rules themselves, which is what lets `grad` nest.
#pragma once

#include "bytecode/scalar.h"

// No rule makes more terms than this in one call.
enum { DERIVATIVE_MAX_TERMS = 24 };

// An IR node or a run-time value.
typedef void *Term;

// The means to compute with terms. None of its functions returns NULL: it notes a failure for
// itself and gives some term to carry on with.
typedef struct Algebra Algebra;
struct Algebra {
    Term (*apply)(Algebra *, Opcode op, int32_t number, const Term *operands, uint32_t count);
    Term (*real)(Algebra *, double value);
    Term (*integer)(Algebra *, int64_t value);
    uint32_t (*rank)(Term term);
};

// An instruction that ran. `number` is its operand if that has FORMAT_NUMBER.
typedef struct {
    Opcode op;
    int32_t number;
    const Term *operands;
    uint32_t count;
    Term result;
} DerivativeStep;

// Whether the result varies smoothly with that operand.
bool derivative_flows(Opcode op, uint32_t operand);

// What derivative_accumulate reads for one operand, beyond whether a term's rank is 0.
enum { DERIVATIVE_READS_FIRST = 1, DERIVATIVE_READS_SECOND = 2, DERIVATIVE_READS_RESULT = 4 };
unsigned derivative_reads(Opcode op, uint32_t operand);

// Adds to `total`, an operand's gradient so far or NULL, what it gains from `gradient`, the
// result's. It uses `total` at most once, so an algebra may update it in place.
Term derivative_accumulate(Algebra *algebra, const DerivativeStep *step, uint32_t operand,
                           Term gradient, Term total);

// The gradient of a term that nothing depended on.
Term derivative_zero(Algebra *algebra, Term like);
