// The derivatives of products and of linear algebra. The formulas for the factorisations are those
// of Giles, "Collected matrix derivative results" (2008), and Murray, "Differentiation of the
// Cholesky decomposition" (2016). In the comments, ' is the transpose.
#include "bytecode/rules/rules.h"

enum { READS_BOTH = DERIVATIVE_READS_FIRST | DERIVATIVE_READS_SECOND };

Term rule_product(Algebra *a, Term x, bool transpose_x, Term y, bool transpose_y) {
    int32_t flags = transpose_x * DOT_TRANSPOSE_LEFT | transpose_y * DOT_TRANSPOSE_RIGHT;
    return a->apply(a, OP_DOT_TIMES, flags, (Term[]){x, y}, 2);
}

static Term transposed(Algebra *a, Term matrix) {
    return rule_unary(a, OP_TENSOR_TRANSPOSE, 0, matrix);
}

static Term dot_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term x = step->operands[0], y = step->operands[1], other = operand ? x : y;
    bool tx = step->number & DOT_TRANSPOSE_LEFT, ty = step->number & DOT_TRANSPOSE_RIGHT;
    bool is_vector = a->rank(step->operands[operand]) == 1, other_is_vector = a->rank(other) == 1;
    if (is_vector && other_is_vector)
        return rule_binary(a, OP_MTIMES, g, other);
    if (is_vector)
        return rule_product(a, other, operand ? !tx : ty, g, false);
    if (other_is_vector)
        return (operand ? ty : !tx) ? rule_binary(a, OP_OUTER_TIMES, g, other)
                                    : rule_binary(a, OP_OUTER_TIMES, other, g);
    if (operand == 0)
        return tx ? rule_product(a, y, ty, g, true) : rule_product(a, g, false, y, !ty);
    return ty ? rule_product(a, g, true, x, tx) : rule_product(a, x, !tx, g, false);
}
const DerivativeRule derivative_of_dot = {DERIVATIVE_BILINEAR, 2, READS_BOTH, .gain = dot_gain};

static Term outer_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    return operand ? rule_product(a, step->operands[0], false, g, false)
                   : rule_product(a, g, false, step->operands[1], false);
}
const DerivativeRule derivative_of_outer = {DERIVATIVE_BILINEAR, 2, READS_BOTH, .gain = outer_gain};

// For r = solve(m, b), b gains h = solve(m', g), and m gains -h r'.
static Term solve_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term h = rule_binary(a, OP_SOLVE, transposed(a, step->operands[0]), g);
    if (operand)
        return h;
    h = rule_unary(a, OP_TNEG, 0, h);
    return a->rank(g) == 1 ? rule_binary(a, OP_OUTER_TIMES, h, step->result)
                           : rule_product(a, h, false, step->result, true);
}
const DerivativeRule derivative_of_solve = {
    DERIVATIVE_CURVED, 2, DERIVATIVE_READS_FIRST | DERIVATIVE_READS_RESULT, .gain = solve_gain};

static Term logdet_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term m = step->operands[operand], identity = rule_unary(a, OP_EYE, 0, a->size(a, m, 0));
    return rule_binary(a, OP_MTIMES, g, rule_binary(a, OP_SOLVE, transposed(a, m), identity));
}
const DerivativeRule derivative_of_logdet = {DERIVATIVE_CURVED, 1, DERIVATIVE_READS_FIRST,
                                             .gain = logdet_gain};

// Both factorisations start from this part of their operand, so their gradients end with it.
static Term symmetric_part(Algebra *a, Term m) {
    return rule_binary(a, OP_TMUL, rule_binary(a, OP_TADD, m, transposed(a, m)), a->real(a, 0.5));
}

// The square matrix whose element (i, j) is v[j] for axis 0, or v[i] for axis 1.
static Term square_of(Algebra *a, Term v, int32_t axis, Term order) {
    return a->apply(a, OP_SPREAD, axis, (Term[]){v, order}, 2);
}

// For the factor l, let p be the lower triangle of l' g with its diagonal halved. The gain is the
// symmetric part of inverse(l') p inverse(l).
static Term cholesky_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)operand;
    Term l = step->result, order = a->size(a, l, 0), upper = transposed(a, l);
    Term range = rule_binary(a, OP_RANGE, a->integer(a, 0), order);
    Term mask =
        rule_binary(a, OP_MSHARE, square_of(a, range, 1, order), square_of(a, range, 0, order));
    Term p = rule_binary(a, OP_MGATE, rule_product(a, l, true, g, false), mask);
    Term half = rule_binary(a, OP_SOLVE, upper, p);
    return symmetric_part(a, rule_binary(a, OP_SOLVE, upper, transposed(a, half)));
}
const DerivativeRule derivative_of_cholesky = {DERIVATIVE_CURVED, 1, DERIVATIVE_READS_RESULT,
                                               .gain = cholesky_gain};

static Term values_of(Algebra *a, Term packed) {
    Term operands[] = {packed, a->integer(a, 0), a->integer(a, SLICE_DROP_AXIS)};
    return a->apply(a, OP_SLICE, 0, operands, 3);
}

static Term vectors_of(Algebra *a, Term packed, Term order) {
    return a->apply(a, OP_SLICE, 0, (Term[]){packed, a->integer(a, 1), order}, 3);
}

// For values w and vectors v the gain is v c v', where the diagonal of c is the gradient of w, and
// c[i, j] is the antisymmetric part of v' g over w[j] - w[i]. So equal values are an infinite slope
// only if their vectors matter.
static Term eigh_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)operand;
    Term order = a->size(a, step->result, 1), identity = rule_unary(a, OP_EYE, 0, order);
    Term w = values_of(a, step->result), v = vectors_of(a, step->result, order);
    Term gaps = rule_binary(a, OP_TSUB, square_of(a, w, 0, order), square_of(a, w, 1, order));
    Term turns = rule_product(a, v, true, vectors_of(a, g, order), false);
    turns = rule_binary(a, OP_TSUB, turns, symmetric_part(a, turns));
    Term off = rule_binary(a, OP_MSLOPE, turns, rule_binary(a, OP_TADD, gaps, identity));
    Term on = rule_binary(a, OP_MGATE, square_of(a, values_of(a, g), 0, order), identity);
    Term c = rule_binary(a, OP_TADD, on, off);
    return symmetric_part(a, rule_product(a, rule_product(a, v, false, c, false), false, v, true));
}
const DerivativeRule derivative_of_eigh = {
    DERIVATIVE_CURVED, 1, DERIVATIVE_READS_RESULT | DERIVATIVE_MAY_FAIL, .gain = eigh_gain};
