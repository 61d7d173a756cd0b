// The rules that put one shape before another: a literal, `build`, `scan` and `jacobian`.
#include "compiler/types/rules.h"

static bool is_call_of(const Constraint *constraint, Builtin builtin) {
    return constraint->expr->kind == EXPR_BUILTIN && constraint->expr->builtin.id == builtin;
}

static bool is_literal(const Constraint *constraint) {
    return constraint->expr->kind == EXPR_TENSOR;
}

static Wait refuse_part(Checker *checker, Constraint *constraint, Type *part) {
    Diagnostic *error =
        rule_fail(checker, constraint, "type-mismatch", "Cannot unify %s with float or a tensor",
                  report_type(checker, part));
    REPORT_HINT(checker, error, "%s",
                is_call_of(constraint, BUILTIN_SCAN)
                    ? "in the `(state, y)` of each step, `y` is stacked into a tensor"
                    : "a tensor's elements are floats");
    return WAIT_NOTHING;
}

static void stack_items(Checker *checker, Constraint *constraint, const Type *part) {
    Type *result = tuples_like(checker, part);
    if (!rule_give(checker, constraint, result))
        return;
    for (uint32_t i = 0; i < result->count && !context_exhausted(checker->context); i++)
        wait_spawn(checker, constraint, rule_stack, part->items[i], constraint->operands[1],
                   result->items[i]);
}

// What the part must be, if the result is known.
static Type *part_for(Checker *checker, const Constraint *constraint, const Type *result) {
    uint32_t added = rule_operand(constraint, 1)->count;
    if (result->kind == TYPE_TUPLE && !is_literal(constraint))
        return tuples_like(checker, result);
    if (result->kind == TYPE_TENSOR && result->count > added)
        return rule_tensor(checker, constraint, result->items + added, result->count - added);
    return checker->real;
}

static Wait wait_for_part(Checker *checker, Constraint *constraint, Type *part) {
    Type *result = rule_result(checker, constraint);
    uint32_t added = rule_operand(constraint, 1)->count;
    bool is_scan = is_call_of(constraint, BUILTIN_SCAN);
    unify_mark(checker, part, TYPE_MARK_REAL);
    unify_mark(checker, result, TYPE_MARK_REAL);
    if (result->kind != TYPE_VARIABLE) {
        rule_agree(checker, constraint, part, part_for(checker, constraint, result));
        return rule_wait(constraint, WAIT_FLOAT, part);
    }
    if (part->least_rank || is_literal(constraint) || checker->is_plain)
        unify_least_rank(checker, result, part->least_rank + added);
    unify_least_rank(checker, part, result->least_rank > added ? result->least_rank - added : 0);
    if (is_scan)
        return rule_wait(constraint, result->least_rank ? WAIT_RANK : WAIT_TENSOR, result);
    return rule_wait(constraint, part->least_rank ? WAIT_RANK : WAIT_ELEMENT, part);
}

// The operands are one of the parts that are stacked, and a tensor that has the new axes.
Wait rule_stack(Checker *checker, Constraint *constraint) {
    Type *part = rule_operand(constraint, 0);
    if (part->kind == TYPE_VARIABLE)
        return wait_for_part(checker, constraint, part);
    if (part->kind == TYPE_FLOAT || part->kind == TYPE_TENSOR)
        rule_give(checker, constraint,
                  rule_join_axes(checker, constraint, rule_operand(constraint, 1), part));
    else if (part->kind == TYPE_TUPLE && !is_literal(constraint))
        stack_items(checker, constraint, part);
    else
        refuse_part(checker, constraint, part);
    return WAIT_NOTHING;
}

// The operands are the function's parameter and its result.
Wait rule_jacobian(Checker *checker, Constraint *constraint) {
    Type *in = rule_operand(constraint, 0), *out = rule_operand(constraint, 1);
    for (int i = 0; i < 2; i++) {
        Type *side = rule_operand(constraint, i);
        if (side->kind == TYPE_VARIABLE || side->kind == TYPE_FLOAT || side->kind == TYPE_TENSOR)
            continue;
        Diagnostic *error = rule_fail(
            checker, constraint, "not-differentiable",
            "%s needs a function from a float or a tensor to a float or a tensor, but this one %s %s",
            constraint->name, i ? "gives" : "takes", report_type(checker, side));
        REPORT_HINT(checker, error, "`grad` and `jvp` work on tuples too");
        return WAIT_NOTHING;
    }
    if (in->kind != TYPE_VARIABLE && out->kind != TYPE_VARIABLE) {
        rule_give(checker, constraint, rule_join_axes(checker, constraint, out, in));
        return WAIT_NOTHING;
    }
    Type *result = rule_result(checker, constraint);
    unify_mark(checker, result, TYPE_MARK_REAL);
    unify_least_rank(checker, result, in->count + in->least_rank + out->count + out->least_rank);
    return rule_wait(constraint, WAIT_FLOAT, in->kind == TYPE_VARIABLE ? in : out);
}
