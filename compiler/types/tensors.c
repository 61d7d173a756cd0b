// The rules for the builtins whose types depend on shapes.
#include "compiler/types/polynomial.h"
#include "compiler/types/rules.h"

static bool is_open(Type *type) {
    return type_is(type, TYPE_VARIABLE);
}

// `mean(t)`, `softmax(t)` and `map(f, t)`, whose callers supply the result.
Wait rule_any_tensor(Checker *checker, Constraint *constraint) {
    if (!rule_may_be_tensors(checker, constraint) || !is_open(constraint->operands[0]))
        return WAIT_NOTHING;
    return rule_wait_for_tensor(checker, constraint, constraint->operands[0], 1);
}

static void report_not_vector(Checker *checker, Constraint *constraint) {
    Builtin id = constraint->expr->builtin.id;
    Diagnostic *error =
        rule_fail(checker, constraint, "rank-mismatch", "%s requires %s", constraint->name,
                  constraint->operands[1] ? "two vectors" : "a vector");
    if (builtin_usage(id).most > builtin_usage(id).least &&
        type_is(constraint->operands[0], TYPE_TENSOR))
        REPORT_HINT(checker, error, "at other ranks it needs an axis: `%s(t, 0)`",
                    constraint->name);
}

// `outer(u, v)`, and the builtins of one vector, whose callers supply the result.
Wait rule_vectors(Checker *checker, Constraint *constraint) {
    Type *dimensions[2];
    uint32_t count = constraint->operands[1] ? 2 : 1;
    for (uint32_t i = 0; i < count; i++) {
        if (!rule_has_rank(checker, constraint, (int)i, 1)) {
            if (!constraint->failed)
                report_not_vector(checker, constraint);
            return WAIT_NOTHING;
        }
        dimensions[i] = rule_operand(constraint, (int)i)->items[0];
    }
    if (count == 2)
        rule_give(checker, constraint, rule_tensor(checker, constraint, dimensions, 2));
    return WAIT_NOTHING;
}

// `part` is `tensor` without one axis.
static Wait drop_axis(Checker *checker, Constraint *constraint, Type *tensor, Type *part,
                      uint32_t axis) {
    if (!rule_relate_ranks(checker, constraint, tensor, part, 1, axis + 1))
        return rule_wait(constraint, WAIT_RANK, tensor);
    tensor = type_resolve(tensor);
    if (!rule_has_axis(checker, constraint, tensor, axis))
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

// Its result is the dimension that `size` measures.
Wait rule_size(Checker *checker, Constraint *constraint) {
    Type *tensor = rule_operand(constraint, 0);
    if (is_open(tensor))
        return rule_wait_for_tensor(checker, constraint, tensor, axis_of(constraint) + 1);
    if (rule_may_be_tensors(checker, constraint) &&
        rule_has_axis(checker, constraint, tensor, axis_of(constraint)))
        rule_give(checker, constraint, tensor->items[axis_of(constraint)]);
    return WAIT_NOTHING;
}

// `cumsum(t, axis)`, whose caller supplies the result.
Wait rule_along_axis(Checker *checker, Constraint *constraint) {
    Type *tensor = rule_operand(constraint, 0);
    if (is_open(tensor))
        return rule_wait_for_tensor(checker, constraint, tensor, axis_of(constraint) + 1);
    if (rule_may_be_tensors(checker, constraint))
        rule_has_axis(checker, constraint, tensor, axis_of(constraint));
    return WAIT_NOTHING;
}

// `transpose(t, order)`. The second operand is a tensor of the order's rank, which `t` must be.
Wait rule_permute(Checker *checker, Constraint *constraint) {
    uint32_t rank = rule_operand(constraint, 1)->count;
    if (!rule_may_be_tensors(checker, constraint))
        return WAIT_NOTHING;
    if (!rule_has_rank(checker, constraint, 0, rank)) {
        rule_fail(checker, constraint, "rank-mismatch",
                  "This order has %u axes, but the tensor has %u", rank,
                  rule_operand(constraint, 0)->count);
        return WAIT_NOTHING;
    }
    Type *dimensions[SHAPE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        dimensions[axis] =
            rule_operand(constraint, 0)->items[constraint->expr->builtin.order[axis]];
    rule_give(checker, constraint, rule_tensor(checker, constraint, dimensions, rank));
    return WAIT_NOTHING;
}

static Type *with_axis(Checker *checker, const Constraint *constraint, const Type *model,
                       uint32_t axis, Type *dimension) {
    Type *dimensions[SHAPE_MAX_RANK];
    for (uint32_t i = 0; i < model->count; i++)
        dimensions[i] = i == axis ? dimension : model->items[i];
    return rule_tensor(checker, constraint, dimensions, model->count);
}

// Makes `tensor` like `model` but for one axis, and returns its dimension there. NULL on an error.
static Type *agree_but_for_axis(Checker *checker, Constraint *constraint, const Type *model,
                                uint32_t axis, Type *tensor) {
    Type *dimension = type_variable(checker);
    return rule_agree(checker, constraint, with_axis(checker, constraint, model, axis, dimension),
                      tensor)
               ? polynomial_resolve(checker, dimension)
               : NULL;
}

Wait rule_concat(Checker *checker, Constraint *constraint) {
    uint32_t axis = axis_of(constraint);
    if (!rule_may_be_tensors(checker, constraint))
        return WAIT_NOTHING;
    Type *parts[] = {rule_operand(constraint, 0), rule_operand(constraint, 1),
                     rule_result(checker, constraint)};
    Type *model = parts[!is_open(parts[0]) ? 0 : !is_open(parts[1]) ? 1 : 2];
    if (model->kind != TYPE_TENSOR) {
        uint32_t least = axis + 1;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            least = parts[i]->least_rank > least ? parts[i]->least_rank : least;
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            unify_least_rank(checker, parts[i], least);
        return rule_wait(constraint, WAIT_RANK, parts[0]);
    }
    if (!rule_has_axis(checker, constraint, model, axis))
        return WAIT_NOTHING;
    Type *lengths[COUNT_OF(parts)];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (!(lengths[i] = agree_but_for_axis(checker, constraint, model, axis, parts[i])))
            return WAIT_NOTHING;
    if (checker->is_plain && !(type_is(lengths[0], TYPE_SIZE) && type_is(lengths[1], TYPE_SIZE)))
        return rule_wait(constraint, WAIT_SIZE, NULL);
    Type *total = rule_combine_sizes(checker, constraint, OPERATOR_ADD, lengths[0], lengths[1]);
    rule_agree(checker, constraint, lengths[2], total);
    return WAIT_NOTHING;
}

// The operands are the tensor and the new part. The caller supplies the result.
Wait rule_update(Checker *checker, Constraint *constraint) {
    uint32_t indices = constraint->expr->builtin.operands.count - 2;
    Type *tensor = constraint->operands[0];
    if (!rule_relate_ranks(checker, constraint, tensor, constraint->operands[1], indices, indices))
        return rule_wait(constraint, WAIT_RANK, tensor);
    tensor = type_resolve(tensor);
    if (indices > tensor->count)
        rule_fail(checker, constraint, "rank-mismatch",
                  "Too many indices: %u for a tensor of rank %u", indices, tensor->count);
    else
        rule_agree(
            checker, constraint,
            rule_tensor(checker, constraint, tensor->items + indices, tensor->count - indices),
            constraint->operands[1]);
    return WAIT_NOTHING;
}

Wait rule_take(Checker *checker, Constraint *constraint) {
    if (!rule_has_rank(checker, constraint, 1, 1)) {
        Diagnostic *error =
            rule_fail(checker, constraint, "rank-mismatch", "take requires a vector of indices");
        if (type_is(constraint->operands[1], TYPE_INT))
            REPORT_HINT(checker, error, "for one index, write `t[i]`");
        return WAIT_NOTHING;
    }
    Type *tensor = constraint->operands[0];
    if (!rule_relate_ranks(checker, constraint, tensor, rule_result(checker, constraint), 0, 1))
        return rule_wait(constraint, WAIT_RANK, tensor);
    rule_give(checker, constraint,
              with_axis(checker, constraint, type_resolve(tensor), 0,
                        rule_operand(constraint, 1)->items[0]));
    return WAIT_NOTHING;
}
