// The derivative rule of every operation, written once for all its users. The compiler applies a
// rule to IR nodes and gets code; the VM's tape applies it to values and gets numbers. A rule uses
// only operations that have rules themselves, which is what lets derivatives nest.
//
// A rule is written backwards: it says what an operand's gradient gains from the result's. For
// r = sum(x, 0) with the gradient g, x gains g repeated along axis 0. Forward mode needs no second
// rule. It applies a linear operation to the tangents themselves, and transposes any other's rule.
#pragma once

#include "bytecode/scalar.h"

// No rule makes more terms than this in one call.
enum { DERIVATIVE_MAX_TERMS = 96 };

// An IR node or a run-time value.
typedef void *Term;

// The means to compute with terms. None of its functions returns NULL: it notes a failure for
// itself and gives some term to carry on with.
typedef struct Algebra Algebra;
struct Algebra {
    Term (*apply)(Algebra *, Opcode op, int32_t number, const Term *operands, uint32_t count);
    Term (*real)(Algebra *, double value);
    Term (*integer)(Algebra *, int64_t value);
    Term (*size)(Algebra *, Term tensor, uint32_t axis);
    uint32_t (*rank)(Term term);
};

// An operation that ran. `number` is its operand if that has FORMAT_NUMBER.
typedef struct {
    Opcode op;
    int32_t number;
    const Term *operands;
    uint32_t count;
    Term result;
} DerivativeStep;

typedef enum {
    DERIVATIVE_FLAT,        // the result does not vary smoothly with any operand
    DERIVATIVE_ELEMENTWISE, // each operand's rule is its own transpose
    DERIVATIVE_LINEAR,      // in all the operands that gradients flow to, taken together
    DERIVATIVE_BILINEAR,    // in each of two operands
    DERIVATIVE_CURVED,
} DerivativeForm;

DerivativeForm derivative_form(Opcode op);

// Whether the result varies smoothly with that operand.
bool derivative_flows(Opcode op, uint32_t operand);

// What derivative_accumulate does for one operand. It may always ask whether a rank is 0, and read
// an operand after the second.
enum {
    DERIVATIVE_READS_FIRST = 1,
    DERIVATIVE_READS_SECOND = 2,
    DERIVATIVE_READS_RESULT = 4,
    DERIVATIVE_READS_SIZES = 8,      // of the operands, whose elements may be gone
    DERIVATIVE_MAY_FAIL = 16,        // where a slope is infinite, unless the gradient is 0 there
    DERIVATIVE_USES_TERMS_ONCE = 32, // so the gradient, and each term made, may be overwritten
};
unsigned derivative_traits(Opcode op, uint32_t operand);

// Whether the operation is one of those by which a rule fails.
static inline bool derivative_is_check(Opcode op) {
    return op == OP_MSLOPE || op == OP_MDEFINED;
}

// Evaluating an element-wise rule over bit sets gives the traits of the terms that it mentions.
// With a constant opcode this is a constant.
SCALAR_INLINE unsigned derivative_elementwise_traits(Opcode op, uint32_t operand) {
    enum { x = DERIVATIVE_READS_FIRST, y = DERIVATIVE_READS_SECOND, r = DERIVATIVE_READS_RESULT };
    enum { g = DERIVATIVE_USES_TERMS_ONCE };
    static const uint8_t traits[OPCODE_COUNT][2] = {
#define F(name, a, b) \
    ((a) | (b) | (OP_##name == OP_MSLOPE || OP_##name == OP_MDEFINED) * DERIVATIVE_MAY_FAIL)
#define G(name, a) (a)
#define K(number) 0
#define NONE 0
#define ELEMENTWISE(name, pops, cost, value, fails, fault, for_x, for_y) \
    [OP_##name] = {for_x, for_y},
#include "bytecode/operations.def" // NOLINT(misc-redundant-expression)
    };
    return operand < 2 ? traits[op][operand] : 0;
}

// Adds to `total`, an operand's gradient so far or NULL, what it gains from `gradient`, the
// result's. It uses `total` at most once, so an algebra may update it in place.
Term derivative_accumulate(Algebra *algebra, const DerivativeStep *step, uint32_t operand,
                           Term gradient, Term total);

// An element-wise step's slope along one operand, times `term`, element by element.
Term derivative_scale(Algebra *algebra, const DerivativeStep *step, uint32_t operand, Term term);

// A float, or a tensor with the sizes of `like`, that holds `element` everywhere.
Term derivative_fill(Algebra *algebra, Term element, Term like);
