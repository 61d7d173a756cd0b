// The derivatives of operations that place elements without computing any. Each sends every element
// of the gradient back to where that element came from.
#include <assert.h>

#include "bytecode/rules/rules.h"

enum { MAX_OPERANDS = 2 + 2 * SHAPE_MAX_RANK };

Term rule_with_sizes(Algebra *a, Opcode op, Term term, Term like) {
    Term operands[1 + SHAPE_MAX_RANK] = {term};
    uint32_t rank = a->rank(like);
    for (uint32_t axis = 0; axis < rank; axis++)
        operands[1 + axis] = a->size(a, like, axis);
    return a->apply(a, op, 0, operands, 1 + rank);
}

static Term create_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)step;
    return rule_binary(a, OP_INDEX, g, a->integer(a, operand));
}
const DerivativeRule derivative_of_create = {DERIVATIVE_LINEAR, RULE_ALL_OPERANDS,
                                             .gain = create_gain};

static Term transpose_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)operand;
    return rule_unary(a, step->op, 0, g);
}
const DerivativeRule derivative_of_transpose = {DERIVATIVE_LINEAR, 1, .gain = transpose_gain};

static Term permute_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)operand;
    uint32_t inverse = 0;
    for (uint32_t axis = 0; axis < a->rank(g); axis++)
        inverse |= axis << PERMUTE_AXIS_BITS * permute_source_axis(step->number, axis);
    return rule_unary(a, OP_PERMUTE, (int32_t)inverse, g);
}
const DerivativeRule derivative_of_permute = {DERIVATIVE_LINEAR, 1, .gain = permute_gain};

static Term reshape_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    return rule_with_sizes(a, OP_RESHAPE, g, step->operands[operand]);
}
const DerivativeRule derivative_of_reshape = {DERIVATIVE_LINEAR, 1, DERIVATIVE_READS_SIZES,
                                              .gain = reshape_gain};

static Term spread_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    (void)operand;
    return rule_unary(a, OP_SUM, step->op == OP_FILL ? AXIS_ALL : step->number, g);
}
const DerivativeRule derivative_of_spread = {DERIVATIVE_LINEAR, 1, .gain = spread_gain};
const DerivativeRule derivative_of_fill = {DERIVATIVE_LINEAR, 1, .gain = spread_gain};

static Term concat_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Term start = operand ? a->size(a, step->operands[0], 0) : a->integer(a, 0);
    return a->apply(a, OP_SLICE, 0, (Term[]){g, start, a->size(a, step->operands[operand], 0)}, 3);
}
const DerivativeRule derivative_of_concat = {DERIVATIVE_LINEAR, 2, DERIVATIVE_READS_SIZES,
                                             .gain = concat_gain};

// ---- Subscripts

// Applies `op` to a tensor, perhaps a part, and the step's subscripts from operand `first` on.
static Term at_subscripts(Algebra *a, Opcode op, const DerivativeStep *step, uint32_t first,
                          Term tensor, Term part) {
    Term operands[MAX_OPERANDS] = {tensor, part};
    uint32_t count = part ? 2 : 1;
    assert(step->count - first <= MAX_OPERANDS - count);
    for (uint32_t i = first; i < step->count; i++)
        operands[count++] = step->operands[i];
    return a->apply(a, op, 0, operands, count);
}

// Adding into the part that was read keeps a loop over a large tensor linear in time.
static Term read_add(Algebra *a, const DerivativeStep *step, Term g, Term total) {
    Opcode adds = step->op == OP_INDEX  ? OP_INDEX_ADD
                  : step->op == OP_TAKE ? OP_TAKE_ADD
                                        : OP_SLICE_ADD;
    return at_subscripts(a, adds, step, 1, total, g);
}
const DerivativeRule derivative_of_read = {
    DERIVATIVE_LINEAR, 1, DERIVATIVE_READS_SECOND | DERIVATIVE_READS_SIZES, .add = read_add};

static Term add_into_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    Opcode reads = step->op == OP_INDEX_ADD || step->op == OP_INDEX_SET ? OP_INDEX
                   : step->op == OP_TAKE_ADD                            ? OP_TAKE
                                                                        : OP_SLICE;
    return operand ? at_subscripts(a, reads, step, 2, g, NULL) : g;
}
const DerivativeRule derivative_of_add_into = {DERIVATIVE_LINEAR, 2, .gain = add_into_gain};

// The part that was overwritten had no effect on the result.
static Term overwrite_gain(Algebra *a, const DerivativeStep *step, uint32_t operand, Term g) {
    if (operand)
        return add_into_gain(a, step, operand, g);
    Term zeros = derivative_fill(a, a->real(a, 0), step->operands[1]);
    return at_subscripts(a, step->op, step, 2, g, zeros);
}
const DerivativeRule derivative_of_overwrite = {DERIVATIVE_LINEAR, 2,
                                                DERIVATIVE_READS_SIZES | DERIVATIVE_USES_TERMS_ONCE,
                                                .gain = overwrite_gain};

static Term sort_add(Algebra *a, const DerivativeStep *step, Term g, Term total) {
    Term order = rule_unary(a, OP_ARGSORT, 0, step->operands[0]);
    return a->apply(a, OP_TAKE_ADD, 0, (Term[]){total, g, order}, 3);
}
const DerivativeRule derivative_of_sort = {DERIVATIVE_CURVED, 1, DERIVATIVE_READS_FIRST,
                                           .add = sort_add};
