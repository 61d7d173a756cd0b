// The rule for `reshape`.
#include <inttypes.h>

#include "compiler/types/polynomial.h"
#include "compiler/types/rules.h"

// The product of a tensor's dimensions, leaving out one axis.
static Type *count_elements(Checker *checker, Constraint *constraint, const Type *tensor,
                            uint32_t skipped) {
    Type *count = type_size(checker, 1);
    for (uint32_t axis = 0; axis < tensor->count && count->kind != TYPE_ERROR; axis++)
        if (axis != skipped)
            count = rule_combine_sizes(checker, constraint, OPERATOR_MULTIPLY, count,
                                       tensor->items[axis]);
    return count;
}

// Works out the size that was written as a variable.
static Wait solve_size(Checker *checker, Constraint *constraint, uint32_t axis) {
    Type *to = rule_result(checker, constraint);
    Type *count = count_elements(checker, constraint, rule_operand(constraint, 0), SHAPE_MAX_RANK);
    Type *divisor =
        count->kind == TYPE_ERROR ? count : count_elements(checker, constraint, to, axis);
    if (divisor->kind == TYPE_ERROR)
        return WAIT_NOTHING;
    bool are_known = count->kind == TYPE_SIZE && divisor->kind == TYPE_SIZE;
    Type *rest = polynomial_combine(checker, OPERATOR_MODULO, count, divisor);
    bool divides = rest && rest->kind == TYPE_SIZE && rest->size == 0;
    if (!are_known && (!divides || checker->is_plain))
        return rule_wait(constraint, WAIT_SIZE, NULL);
    if (divides)
        rule_agree(checker, constraint, to->items[axis],
                   rule_combine_sizes(checker, constraint, OPERATOR_DIVIDE, count, divisor));
    else
        rule_fail(checker, constraint, "reshape-mismatch",
                  "Cannot reshape %" PRId64 " elements: no one size makes them fit %s", count->size,
                  report_type(checker, to));
    return WAIT_NOTHING;
}

// The caller supplies the result. Where a size is not known, and in a generic function, the count
// is checked when it runs.
Wait rule_reshape(Checker *checker, Constraint *constraint) {
    Type *from = rule_operand(constraint, 0), *to = rule_result(checker, constraint);
    if (from->kind == TYPE_VARIABLE) {
        constraint->open_rank = RANK_MATRIX;
        unify_mark(checker, from, TYPE_MARK_REAL);
        return rule_wait(constraint, WAIT_RANK, from);
    }
    if (from->kind != TYPE_TENSOR && from->kind != TYPE_FLOAT)
        return rule_needs_tensor(checker, constraint, from);
    for (uint32_t axis = 0; axis < to->count; axis++)
        if (size_is_unknown(constraint->expr->builtin.operands.items[1 + axis]))
            return solve_size(checker, constraint, axis);
    int64_t before, after;
    if (!constraint->use && size_count(checker, from, &before) && size_count(checker, to, &after) &&
        before != after)
        rule_fail(checker, constraint, "reshape-mismatch",
                  "Cannot reshape %" PRId64 " elements into %s, which has %" PRId64, before,
                  report_type(checker, to), after);
    return WAIT_NOTHING;
}
