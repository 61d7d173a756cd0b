// The rules for the builtins whose types depend on shapes.
#include <inttypes.h>

#include "compiler/types/checker.h"

enum { DEFAULT_MATRIX_RANK = 2 };

static bool is_open(Type *type) {
    return type_is(type, TYPE_VARIABLE);
}

// False, after reporting it, if an operand can no longer become a tensor.
static bool may_be_tensors(Checker *checker, Constraint *constraint) {
    for (int i = 0; i < 2 && constraint->operands[i] && !constraint->failed; i++) {
        Type *operand = rule_operand(constraint, i);
        if (!is_open(operand) && operand->kind != TYPE_TENSOR)
            rule_needs_tensor(checker, constraint, operand);
        unify_least_rank(checker, operand, 1);
    }
    return !constraint->failed;
}

// Gives an operand its rank, if it has none. False if it is not then a tensor of that rank.
static bool has_rank(Checker *checker, Constraint *constraint, int index, uint32_t rank) {
    if (is_open(constraint->operands[index]))
        rule_agree(checker, constraint, constraint->operands[index], type_of_rank(checker, rank));
    const Type *operand = rule_operand(constraint, index);
    return operand->kind == TYPE_TENSOR && operand->count == rank;
}

// `sum(t)`, `softmax(t)` and `map(f, t)`, whose callers supply the result.
Wait rule_any_tensor(Checker *checker, Constraint *constraint) {
    if (!may_be_tensors(checker, constraint) || !is_open(constraint->operands[0]))
        return WAIT_NOTHING;
    return rule_wait_for_tensor(checker, constraint, constraint->operands[0], 1);
}

// A product has two axes fewer than its operands, each of which has one or two.
static void infer_dot_ranks(Checker *checker, Constraint *constraint) {
    const Type *result = rule_result(checker, constraint);
    if (result->kind != TYPE_TENSOR && result->kind != TYPE_FLOAT)
        return;
    for (int i = 0; i < 2; i++) {
        const Type *other = rule_operand(constraint, 1 - i);
        if (result->count != 1)
            has_rank(checker, constraint, i, result->count == 0 ? 1 : 2);
        else if (other->kind == TYPE_TENSOR)
            has_rank(checker, constraint, i, other->count == 1 ? 2 : 1);
    }
}

Wait rule_dot(Checker *checker, Constraint *constraint) {
    if (!may_be_tensors(checker, constraint))
        return WAIT_NOTHING;
    if (is_open(constraint->operands[0]) || is_open(constraint->operands[1]))
        infer_dot_ranks(checker, constraint);
    Type *a = rule_operand(constraint, 0), *b = rule_operand(constraint, 1);
    if (a->count > 2 || b->count > 2) {
        rule_fail(checker, constraint, "rank-mismatch", "dot requires 1D or 2D tensors");
        return WAIT_NOTHING;
    }
    if (is_open(a) || is_open(b)) {
        constraint->open_rank = DEFAULT_MATRIX_RANK;
        unify_mark(checker, rule_result(checker, constraint), TYPE_MARK_REAL);
        unify_least_rank(checker, constraint->result, a->count == 2 || b->count == 2);
        return rule_wait(constraint, WAIT_RANK, is_open(a) ? a : b);
    }
    if (!unify(checker, a->items[a->count - 1], b->items[0])) {
        REPORT_HINT(checker, rule_mismatch(checker, constraint),
                    "the last axis of the first operand must match the first axis of the second");
        return WAIT_NOTHING;
    }
    Type *dimensions[] = {a->items[0], b->items[b->count - 1]};
    rule_give(
        checker, constraint,
        rule_tensor(checker, constraint, dimensions + (a->count == 1), a->count + b->count - 2));
    return WAIT_NOTHING;
}

Wait rule_transpose(Checker *checker, Constraint *constraint) {
    if (has_rank(checker, constraint, 0, 2)) {
        const Type *matrix = rule_operand(constraint, 0);
        rule_give(
            checker, constraint,
            rule_tensor(checker, constraint, (Type *[]){matrix->items[1], matrix->items[0]}, 2));
    } else if (!constraint->failed) {
        Diagnostic *error =
            rule_fail(checker, constraint, "rank-mismatch", "transpose requires 2D tensor");
        if (type_is(constraint->operands[0], TYPE_TENSOR) &&
            rule_operand(constraint, 0)->count == 1)
            REPORT_HINT(
                checker, error,
                "a vector is neither a row nor a column: `dot` takes it on either side, and `outer(u, v)` makes a matrix");
    }
    return WAIT_NOTHING;
}

// `argmax(v)`, which gives an int, and `outer(u, v)`.
Wait rule_vectors(Checker *checker, Constraint *constraint) {
    Type *dimensions[2];
    uint32_t count = constraint->operands[1] ? 2 : 1;
    for (uint32_t i = 0; i < count; i++) {
        if (!has_rank(checker, constraint, (int)i, 1)) {
            if (!constraint->failed)
                rule_fail(checker, constraint, "rank-mismatch", "%s requires %s", constraint->name,
                          count == 1 ? "a vector" : "two vectors");
            return WAIT_NOTHING;
        }
        dimensions[i] = rule_operand(constraint, (int)i)->items[0];
    }
    rule_give(checker, constraint,
              count == 1 ? checker->integer : rule_tensor(checker, constraint, dimensions, 2));
    return WAIT_NOTHING;
}

static Type *with_first_axis(Checker *checker, const Constraint *constraint, const Type *model,
                             Type *first) {
    Type *dimensions[SHAPE_MAX_RANK] = {first};
    for (uint32_t axis = 1; axis < model->count; axis++)
        dimensions[axis] = model->items[axis];
    return rule_tensor(checker, constraint, dimensions, model->count);
}

Wait rule_concat(Checker *checker, Constraint *constraint) {
    if (!may_be_tensors(checker, constraint))
        return WAIT_NOTHING;
    Type *parts[] = {rule_operand(constraint, 0), rule_operand(constraint, 1),
                     rule_result(checker, constraint)};
    const Type *model = parts[!is_open(parts[0]) ? 0 : !is_open(parts[1]) ? 1 : 2];
    if (model->kind != TYPE_TENSOR) {
        unify_least_rank(checker, parts[2], 1);
        return rule_wait(constraint, WAIT_RANK, parts[0]);
    }
    Type *lengths[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        lengths[i] = type_variable(checker);
        if (!rule_agree(checker, constraint,
                        with_first_axis(checker, constraint, model, lengths[i]), parts[i]))
            return WAIT_NOTHING;
    }
    Type *first = type_resolve(lengths[0]), *second = type_resolve(lengths[1]);
    if (is_open(first) || is_open(second))
        return rule_wait(constraint, WAIT_SIZE, is_open(first) ? first : second);
    int64_t total;
    if (__builtin_add_overflow(first->size, second->size, &total))
        rule_fail(checker, constraint, "size-overflow",
                  "This shape has too many elements to count");
    else
        rule_agree(checker, constraint, lengths[2], type_size(checker, total));
    return WAIT_NOTHING;
}

// The first dimension that is a variable, leaving out one axis. NULL if there is none.
static Type *open_dimension(const Type *tensor, uint32_t skipped) {
    for (uint32_t axis = 0; axis < tensor->count; axis++)
        if (axis != skipped && is_open(tensor->items[axis]))
            return tensor->items[axis];
    return NULL;
}

// Works out the size that was written as a variable, which then becomes a literal.
static Wait solve_size(Checker *checker, Constraint *constraint, uint32_t axis) {
    Type *from = rule_operand(constraint, 0), *to = rule_result(checker, constraint);
    Type *open = open_dimension(from, SHAPE_MAX_RANK);
    if (open || (open = open_dimension(to, axis)))
        return rule_wait(constraint, WAIT_SIZE, open);
    Shape others = {.rank = to->count};
    for (uint32_t i = 0; i < to->count; i++)
        others.dims[i] = i == axis ? 1 : type_item(to, i)->size;
    int64_t count, divisor;
    if (!size_count(from, &count) || !shape_count(&others, &divisor)) {
        rule_fail(checker, constraint, "size-overflow",
                  "This shape has too many elements to count");
    } else if (divisor == 0 || count % divisor != 0) {
        rule_fail(checker, constraint, "reshape-mismatch",
                  "Cannot reshape %" PRId64 " elements: no one size makes them fit %s", count,
                  report_type(checker, to));
    } else if (rule_agree(checker, constraint, to->items[axis],
                          type_size(checker, count / divisor))) {
        Expr *size = constraint->expr->builtin.operands.items[1 + axis];
        *size = (Expr){.kind = EXPR_INT,
                       .span = size->span,
                       .type = checker->integer,
                       .integer = count / divisor};
    }
    return WAIT_NOTHING;
}

// The caller supplies the result. Where a size is not known, the count is checked when it runs.
Wait rule_reshape(Checker *checker, Constraint *constraint) {
    Type *from = rule_operand(constraint, 0), *to = rule_result(checker, constraint);
    if (is_open(from)) {
        constraint->open_rank = DEFAULT_MATRIX_RANK;
        unify_mark(checker, from, TYPE_MARK_REAL);
        return rule_wait(constraint, WAIT_RANK, from);
    }
    if (from->kind != TYPE_TENSOR && from->kind != TYPE_FLOAT)
        return rule_needs_tensor(checker, constraint, from);
    for (uint32_t axis = 0; axis < to->count; axis++)
        if (size_is_unknown(constraint->expr->builtin.operands.items[1 + axis]))
            return solve_size(checker, constraint, axis);
    int64_t before, after;
    if (size_count(from, &before) && size_count(to, &after) && before != after)
        rule_fail(checker, constraint, "reshape-mismatch",
                  "Cannot reshape %" PRId64 " elements into %s, which has %" PRId64, before,
                  report_type(checker, to), after);
    return WAIT_NOTHING;
}

static bool has_axis(Checker *checker, Constraint *constraint, Type *tensor, uint32_t axis) {
    if (axis < tensor->count)
        return true;
    Diagnostic *error = rule_fail(checker, constraint, "invalid-axis", "There is no axis %u in %s",
                                  axis, report_type(checker, tensor));
    REPORT_HINT(checker, error, "axes count from 0");
    return false;
}

// `part` is `tensor` without one axis.
static Wait drop_axis(Checker *checker, Constraint *constraint, Type *tensor, Type *part,
                      uint32_t axis) {
    if (!rule_relate_ranks(checker, constraint, tensor, part, 1, axis + 1))
        return rule_wait(constraint, WAIT_RANK, tensor);
    tensor = type_resolve(tensor);
    if (!has_axis(checker, constraint, tensor, axis))
        return WAIT_NOTHING;
    Type *dimensions[SHAPE_MAX_RANK];
    for (uint32_t i = 0; i + 1 < tensor->count; i++)
        dimensions[i] = tensor->items[i + (i >= axis)];
    rule_agree(checker, constraint, part,
               rule_tensor(checker, constraint, dimensions, tensor->count - 1));
    return WAIT_NOTHING;
}

static uint32_t axis_of(const Constraint *constraint) {
    return (uint32_t)constraint->expr->builtin.axis;
}

Wait rule_reduce_axis(Checker *checker, Constraint *constraint) {
    return drop_axis(checker, constraint, constraint->operands[0], rule_result(checker, constraint),
                     axis_of(constraint));
}

Wait rule_broadcast(Checker *checker, Constraint *constraint) {
    rule_give(checker, constraint, constraint->operands[1]);
    return drop_axis(checker, constraint, constraint->operands[1], constraint->operands[0],
                     axis_of(constraint));
}

// The `y`s of a scan. The operands are one `y` and the number of steps.
Wait rule_stack(Checker *checker, Constraint *constraint) {
    Type *output = rule_operand(constraint, 0);
    if (!is_open(output) && output->kind != TYPE_FLOAT && output->kind != TYPE_TENSOR) {
        Diagnostic *error =
            rule_fail(checker, constraint, "type-mismatch",
                      "Cannot unify %s with float or a tensor", report_type(checker, output));
        REPORT_HINT(checker, error,
                    "in the `(state, y)` of each step, `y` is stacked into a tensor");
        return WAIT_NOTHING;
    }
    Wait wait = drop_axis(checker, constraint, rule_result(checker, constraint),
                          constraint->operands[0], 0);
    const Type *stack = rule_result(checker, constraint);
    if (stack->kind == TYPE_TENSOR)
        rule_agree(checker, constraint, stack->items[0], constraint->operands[1]);
    return wait;
}

// Its result is the dimension that `size` measures.
Wait rule_size(Checker *checker, Constraint *constraint) {
    Type *tensor = rule_operand(constraint, 0);
    if (is_open(tensor))
        return rule_wait_for_tensor(checker, constraint, tensor, axis_of(constraint) + 1);
    if (may_be_tensors(checker, constraint) &&
        has_axis(checker, constraint, tensor, axis_of(constraint)))
        rule_give(checker, constraint, tensor->items[axis_of(constraint)]);
    return WAIT_NOTHING;
}
