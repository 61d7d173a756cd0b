// The derivatives of reductions and running totals.
#include "bytecode/rules/rules.h"

enum { READS_VALUES = DERIVATIVE_READS_FIRST | DERIVATIVE_READS_RESULT };

Term rule_repeat(Algebra *a, Term term, Term like, int32_t axis) {
    if (a->rank(term) == 0)
        return derivative_fill(a, term, like);
    return a->apply(a, OP_SPREAD, axis, (Term[]){term, a->size(a, like, (uint32_t)axis)}, 2);
}

// This is rule_repeat for an element-wise operation, which repeats a float by itself.
static Term beside(Algebra *a, Term term, Term like, int32_t axis) {
    return a->rank(term) == 0 ? term : rule_repeat(a, term, like, axis);
}

static Term sum_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    return rule_repeat(a, g, step->operands[operand], step->number);
}
const DerivativeRule derivative_of_sum = {DERIVATIVE_LINEAR, 1, DERIVATIVE_READS_SIZES,
                                          .gain = sum_gain};

static Term mean_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term x = step->operands[operand], count = a->real(a, 1);
    for (uint32_t axis = 0; axis < a->rank(x); axis++)
        if (step->number == AXIS_ALL || step->number == (int32_t)axis)
            count =
                rule_binary(a, OP_TMUL, count, rule_unary(a, OP_TO_FLOAT, 0, a->size(a, x, axis)));
    return rule_repeat(a, rule_binary(a, OP_MQUOTIENT, g, count), x, step->number);
}
const DerivativeRule derivative_of_mean = {DERIVATIVE_LINEAR, 1, DERIVATIVE_READS_SIZES,
                                           .gain = mean_gain};

// Divides the gradient among the elements along the axis, in proportion to their weights.
static Term shares(Algebra *a, const DerivativeStep *step, Term weights, Term g) {
    Term share = rule_binary(a, OP_MQUOTIENT, g, rule_unary(a, OP_SUM, step->number, weights));
    return beside(a, share, step->operands[0], step->number);
}

// Elements that tie for the extreme share its gradient equally.
static Term extreme_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term x = step->operands[operand];
    Term winners = rule_binary(a, OP_MWINS, x, beside(a, step->result, x, step->number));
    return rule_binary(a, OP_MGATE, shares(a, step, winners, g), winners);
}
const DerivativeRule derivative_of_extreme = {DERIVATIVE_CURVED, 1, READS_VALUES,
                                              .gain = extreme_gain};

// The weights would sum to 1, but a large result has lost the digits that make them do so.
static Term logsumexp_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term x = step->operands[operand];
    Term shifted = rule_binary(a, OP_TSUB, x, beside(a, step->result, x, step->number));
    Term weights = rule_unary(a, OP_MEXP, 0, shifted);
    return rule_binary(a, OP_MTIMES, shares(a, step, weights, g), weights);
}
const DerivativeRule derivative_of_logsumexp = {DERIVATIVE_CURVED, 1, READS_VALUES,
                                                .gain = logsumexp_gain};

static Term softmax_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)operand;
    Term r = step->result;
    Term average = rule_unary(a, OP_SUM, step->number, rule_binary(a, OP_MTIMES, g, r));
    Term excess = rule_binary(a, OP_TSUB, g, beside(a, average, r, step->number));
    return rule_binary(a, OP_MTIMES, excess, r);
}
const DerivativeRule derivative_of_softmax = {DERIVATIVE_CURVED, 1, DERIVATIVE_READS_RESULT,
                                              .gain = softmax_gain};

// At a norm of zero every element is zero, and so is its quotient.
static Term norm_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term direction = rule_binary(a, OP_MQUOTIENT, step->operands[operand], step->result);
    return rule_binary(a, OP_MTIMES, g, direction);
}
const DerivativeRule derivative_of_norm = {DERIVATIVE_CURVED, 1, READS_VALUES, .gain = norm_gain};

static Term cumsum_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)operand;
    return rule_unary(a, step->op == OP_CUMSUM ? OP_CUMSUM_BACK : OP_CUMSUM, step->number, g);
}
const DerivativeRule derivative_of_cumsum = {DERIVATIVE_LINEAR, 1, .gain = cumsum_gain};
