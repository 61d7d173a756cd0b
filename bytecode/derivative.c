#include "bytecode/derivative.h"

#include <assert.h>

enum { MAX_OPERANDS = 2 + 2 * SHAPE_MAX_RANK, FLOWS = 8 };

// Evaluating a rule over bit sets gives the terms that it mentions.
static unsigned elementwise_traits(Opcode op, uint32_t operand) {
    enum { x = DERIVATIVE_READS_FIRST, y = DERIVATIVE_READS_SECOND, r = DERIVATIVE_READS_RESULT };
    enum { g = FLOWS };
    static const uint8_t traits[OPCODE_COUNT][2] = {
#define F(name, a, b) ((a) | (b))
#define G(name, a) (a)
#define K(number) 0
#define NONE 0
#define DERIVATIVE(name, for_x, for_y) [OP_##name] = {for_x, for_y},
#include "bytecode/derivatives.def" // NOLINT(misc-redundant-expression)
    };
    return operand < 2 ? traits[op][operand] : 0;
}

static unsigned traits_of(Opcode op, uint32_t operand) {
    enum { FIRST = DERIVATIVE_READS_FIRST, SECOND = DERIVATIVE_READS_SECOND };
    switch ((int)op) {
    case OP_TENSOR_CREATE: return FLOWS;
    case OP_INDEX_ADD:
    case OP_SLICE_ADD: return operand < 2 ? FLOWS : 0;
    case OP_TENSOR_TRANSPOSE:
    case OP_BROADCAST: return operand == 0 ? FLOWS : 0;
    case OP_DOT:
    case OP_OUTER:
    case OP_CONCAT: return FLOWS | FIRST | SECOND;
    case OP_SUM:
    case OP_MEAN:
    case OP_RESHAPE:
    case OP_RESHAPE_LIKE:
    case OP_INDEX:
    case OP_SLICE: return operand == 0 ? FLOWS | FIRST : 0;
    case OP_MAX:
    case OP_MIN:
    case OP_LOGSUMEXP: return FLOWS | FIRST | DERIVATIVE_READS_RESULT;
    case OP_SOFTMAX: return FLOWS | DERIVATIVE_READS_RESULT;
    default: return elementwise_traits(op, operand);
    }
}

bool derivative_flows(Opcode op, uint32_t operand) {
    return traits_of(op, operand) & FLOWS;
}

unsigned derivative_reads(Opcode op, uint32_t operand) {
    return traits_of(op, operand) & ~(unsigned)FLOWS;
}

static Term unary(Algebra *a, Opcode op, int32_t number, Term x) {
    return a->apply(a, op, number, &x, 1);
}

static Term binary(Algebra *a, Opcode op, Term x, Term y) {
    return a->apply(a, op, 0, (Term[]){x, y}, 2);
}

static Term dot(Algebra *a, Term x, bool transpose_x, Term y, bool transpose_y) {
    int32_t flags = transpose_x * DOT_TRANSPOSE_LEFT | transpose_y * DOT_TRANSPOSE_RIGHT;
    return a->apply(a, OP_DOT, flags, (Term[]){x, y}, 2);
}

static Term broadcast(Algebra *a, Term v, Term like, int32_t axis) {
    return a->apply(a, OP_BROADCAST, axis, (Term[]){v, like}, 2);
}

// A broadcast for an element-wise instruction, which repeats a float by itself.
static Term spread(Algebra *a, Term v, Term like, int32_t axis) {
    return a->rank(v) == 0 ? v : broadcast(a, v, like, axis);
}

Term derivative_zero(Algebra *algebra, Term like) {
    Term zero = algebra->real(algebra, 0);
    return algebra->rank(like) == 0 ? zero : broadcast(algebra, zero, like, AXIS_ALL);
}

static Term elementwise_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term x = step->operands[0], y = step->operands[step->count - 1], r = step->result;
    switch ((int)step->op) {
#define F(name, p, q) binary(a, OP_##name, p, q)
#define G(name, p) unary(a, OP_##name, 0, p)
#define K(number) a->real(a, number)
#define NONE NULL
#define DERIVATIVE(name, for_x, for_y) \
    case OP_##name:                    \
        if (operand == 0)              \
            return for_x;              \
        return for_y;
#include "bytecode/derivatives.def"
    default: return NULL;
    }
}

static Term dot_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term x = step->operands[0], y = step->operands[1], other = operand ? x : y;
    bool tx = step->number & DOT_TRANSPOSE_LEFT, ty = step->number & DOT_TRANSPOSE_RIGHT;
    bool is_vector = a->rank(step->operands[operand]) == 1, other_is_vector = a->rank(other) == 1;
    if (is_vector && other_is_vector)
        return binary(a, OP_TMUL, g, other);
    if (is_vector)
        return dot(a, other, operand ? !tx : ty, g, false);
    if (other_is_vector)
        return (operand ? ty : !tx) ? binary(a, OP_OUTER, g, other) : binary(a, OP_OUTER, other, g);
    if (operand == 0)
        return tx ? dot(a, y, ty, g, true) : dot(a, g, false, y, !ty);
    return ty ? dot(a, g, true, x, tx) : dot(a, x, !tx, g, false);
}

static Term concat_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term start = operand ? unary(a, OP_SIZE, 0, step->operands[0]) : a->integer(a, 0);
    Term length = unary(a, OP_SIZE, 0, step->operands[operand]);
    return a->apply(a, OP_SLICE, 0, (Term[]){g, start, length}, 3);
}

static Term mean_gain(Algebra *a, Term x, int32_t axis, Term g) {
    Term count = unary(a, OP_TO_FLOAT, 0, unary(a, OP_SIZE, axis, x));
    return broadcast(a, binary(a, OP_TDIV, g, count), x, axis);
}

// Elements that tie for the extreme share its gradient equally.
static Term extreme_gain(Algebra *a, const DerivativeStep *step, Term g) {
    Term x = step->operands[0], extreme = spread(a, step->result, x, step->number);
    Term ties =
        step->op == OP_MAX ? binary(a, OP_MSHARE, x, extreme) : binary(a, OP_MSHARE, extreme, x);
    Term share = binary(a, OP_TDIV, g, unary(a, OP_SUM, step->number, ties));
    return binary(a, OP_MGATE, spread(a, share, x, step->number), ties);
}

// The weights would sum to 1, but a large result has lost the digits that make them do so.
static Term logsumexp_gain(Algebra *a, const DerivativeStep *step, Term g) {
    Term x = step->operands[0];
    Term shifted = binary(a, OP_TSUB, x, spread(a, step->result, x, step->number));
    Term weights = unary(a, OP_MEXP, 0, shifted);
    Term share = binary(a, OP_TDIV, g, unary(a, OP_SUM, step->number, weights));
    return binary(a, OP_TMUL, spread(a, share, x, step->number), weights);
}

static Term softmax_gain(Algebra *a, Term r, int32_t axis, Term g) {
    Term average = unary(a, OP_SUM, axis, binary(a, OP_TMUL, g, r));
    return binary(a, OP_TMUL, r, binary(a, OP_TSUB, g, spread(a, average, r, axis)));
}

// Applies `op` to some leading terms and the step's subscripts, which start at operand `first`.
static Term at_subscripts(Algebra *a, Opcode op, const DerivativeStep *step, uint32_t first,
                          Term tensor, Term addend) {
    Term operands[MAX_OPERANDS] = {tensor, addend};
    uint32_t count = addend ? 2 : 1;
    assert(step->count - first <= MAX_OPERANDS - count);
    for (uint32_t i = first; i < step->count; i++)
        operands[count++] = step->operands[i];
    return a->apply(a, op, 0, operands, count);
}

static Term gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term x = step->operands[0];
    switch ((int)step->op) {
    case OP_TENSOR_CREATE: return binary(a, OP_INDEX, g, a->integer(a, operand));
    case OP_TENSOR_TRANSPOSE: return unary(a, OP_TENSOR_TRANSPOSE, 0, g);
    case OP_DOT: return dot_gain(a, step, operand, g);
    case OP_OUTER:
        return operand ? dot(a, x, false, g, false) : dot(a, g, false, step->operands[1], false);
    case OP_CONCAT: return concat_gain(a, step, operand, g);
    case OP_RESHAPE:
    case OP_RESHAPE_LIKE: return binary(a, OP_RESHAPE_LIKE, g, x);
    case OP_BROADCAST: return unary(a, OP_SUM, step->number, g);
    case OP_SUM: return broadcast(a, g, x, step->number);
    case OP_MEAN: return mean_gain(a, x, step->number, g);
    case OP_MAX:
    case OP_MIN: return extreme_gain(a, step, g);
    case OP_LOGSUMEXP: return logsumexp_gain(a, step, g);
    case OP_SOFTMAX: return softmax_gain(a, step->result, step->number, g);
    case OP_INDEX_ADD: return operand ? at_subscripts(a, OP_INDEX, step, 2, g, NULL) : g;
    case OP_SLICE_ADD: return operand ? at_subscripts(a, OP_SLICE, step, 2, g, NULL) : g;
    default: break;
    }
    Term each = elementwise_gain(a, step, operand, g);
    bool was_repeated = a->rank(step->operands[operand]) == 0 && a->rank(each) > 0;
    return was_repeated ? unary(a, OP_SUM, AXIS_ALL, each) : each;
}

Term derivative_accumulate(Algebra *algebra, const DerivativeStep *step, uint32_t operand,
                           Term gradient, Term total) {
    assert(derivative_flows(step->op, operand));
    // Adding into the part that was read keeps a loop over a large tensor linear.
    if (step->op == OP_INDEX || step->op == OP_SLICE)
        return at_subscripts(algebra, step->op == OP_INDEX ? OP_INDEX_ADD : OP_SLICE_ADD, step, 1,
                             total ? total : derivative_zero(algebra, step->operands[0]), gradient);
    Term gained = gain(algebra, step, operand, gradient);
    return total ? binary(algebra, OP_TADD, total, gained) : gained;
}
