// The steps that typing rules are made of.
#include "compiler/types/polynomial.h"
#include "compiler/types/rules.h"

Type *rule_operand(const Constraint *constraint, int index) {
    return type_resolve(constraint->operands[index]);
}

Type *rule_result(Checker *checker, Constraint *constraint) {
    if (!constraint->result)
        constraint->result = type_variable(checker);
    return type_resolve(constraint->result);
}

static void note_operands(Checker *checker, const Constraint *constraint, Diagnostic *error) {
    static const char *const roles[][2] = {
        {"the operand", NULL},
        {"the left side", "the right side"},
        {"the first operand", "the second operand"},
    };
    bool has_two = constraint->operands[1] && constraint->spans[1].end;
    const char *const *role = roles[!has_two ? 0 : constraint->expr ? 2 : 1];
    for (int i = 0; i <= has_two && error; i++)
        if (constraint->spans[i].end && !type_is(constraint->operands[i], TYPE_VARIABLE))
            REPORT_NOTE(checker, error, constraint->spans[i], "%s is %s", role[i],
                        report_type(checker, constraint->operands[i]));
}

static void note_cause(Checker *checker, Diagnostic *error) {
    if (checker->cause.end)
        REPORT_NOTE(checker, error, checker->cause, "the types were settled here");
}

// Marks the constraint as failed, and returns where to report that: a generic function is right
// at other types, so the error is at its use.
static Span blame(Checker *checker, Constraint *constraint) {
    constraint->failed = true;
    if (!constraint->use)
        return constraint->span;
    constraint->use->failed = true;
    checker->failed_uses++;
    return constraint->use->span;
}

static void note_operation(Checker *checker, const Constraint *constraint, Diagnostic *error) {
    if (constraint->use)
        REPORT_NOTE(checker, error, constraint->span,
                    "`%.*s` does not work at this type, because of this operation",
                    TEXT_ARG(constraint->use->name));
    note_operands(checker, constraint, error);
}

Diagnostic *rule_mismatch(Checker *checker, Constraint *constraint) {
    checker->mismatch.variable = NULL;
    Diagnostic *error = report_mismatch(checker, blame(checker, constraint));
    note_operation(checker, constraint, error);
    report_cause(checker, error, constraint->spans, COUNT_OF(constraint->spans));
    note_cause(checker, error);
    return error;
}

Diagnostic *rule_fail(Checker *checker, Constraint *constraint, const char *code,
                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *error = report_with(checker, code, blame(checker, constraint), format, arguments);
    va_end(arguments);
    note_operation(checker, constraint, error);
    if (!report_default(checker, error, constraint->operands[0], NULL))
        note_cause(checker, error);
    return error;
}

bool rule_agree(Checker *checker, Constraint *constraint, Type *a, Type *b) {
    if (!constraint->failed && !unify(checker, a, b))
        rule_mismatch(checker, constraint);
    return !constraint->failed;
}

bool rule_give(Checker *checker, Constraint *constraint, Type *result) {
    if (constraint->result)
        return rule_agree(checker, constraint, constraint->result, result);
    if (!constraint->failed)
        constraint->result = result;
    return !constraint->failed;
}

Wait rule_wait(Constraint *constraint, Wait wait, Type *open) {
    constraint->open = open;
    return wait;
}

Wait rule_wait_for_tensor(Checker *checker, Constraint *constraint, Type *open, uint32_t least) {
    unify_least_rank(checker, open, least);
    return rule_wait(constraint, WAIT_RANK, open);
}

Wait rule_needs_tensor(Checker *checker, Constraint *constraint, Type *found) {
    Diagnostic *error =
        rule_fail(checker, constraint, "not-a-tensor", "%s requires a tensor, not %s",
                  constraint->name, report_type(checker, found));
    const Expr *expr = constraint->expr;
    Builtin id = expr->kind == EXPR_BUILTIN ? expr->builtin.id : BUILTIN_SIZE;
    if (id == BUILTIN_MAX || id == BUILTIN_MIN)
        REPORT_HINT(checker, error, "to compare two values, write `%simum(a, b)`",
                    constraint->name);
    else if (id == BUILTIN_DOT && found->kind == TYPE_FLOAT)
        REPORT_HINT(checker, error, "`*` multiplies by a float");
    else if (expr->kind == EXPR_SUBSCRIPT && found->kind == TYPE_TUPLE)
        REPORT_HINT(
            checker, error,
            "take a tuple apart with a pattern, `let (a, b) = pair in …`, or name its items and write `pair.a`");
    else if (expr->kind == EXPR_SUBSCRIPT && found->kind == TYPE_FUNCTION)
        REPORT_HINT(
            checker, error,
            "to pass a tensor, put a space before its `[`; to subscript a call, write `(f x)[i]`");
    else if (expr->kind == EXPR_SUBSCRIPT && expr->subscript.tensor->kind != EXPR_SUBSCRIPT)
        REPORT_HINT(checker, error,
                    "`f x[i]` is `f (x[i])`; to subscript the result, write `(f x)[i]`");
    return WAIT_NOTHING;
}

Type *rule_tensor(Checker *checker, const Constraint *constraint, Type *const *dimensions,
                  uint32_t rank) {
    Type *tensor = type_compound(checker, TYPE_TENSOR, dimensions, rank);
    for (int i = 0; i < 2 && tensor->kind == TYPE_TENSOR && !tensor->defaulted; i++)
        if (constraint->operands[i] && type_is(constraint->operands[i], TYPE_TENSOR))
            tensor->defaulted = rule_operand(constraint, i)->defaulted;
    return tensor;
}

bool rule_relate_ranks(Checker *checker, Constraint *constraint, Type *tensor, Type *part,
                       uint32_t dropped, uint32_t least) {
    tensor = type_resolve(tensor);
    part = type_resolve(part);
    if (tensor->kind != TYPE_VARIABLE) {
        if (tensor->kind != TYPE_TENSOR)
            rule_needs_tensor(checker, constraint, tensor);
        return !constraint->failed;
    }
    if (part->kind == TYPE_VARIABLE) {
        unify_mark(checker, part, TYPE_MARK_REAL);
        unify_least_rank(checker, tensor, least);
        unify_least_rank(checker, tensor, part->least_rank + dropped);
        unify_least_rank(checker, part,
                         tensor->least_rank > dropped ? tensor->least_rank - dropped : 0);
        return false;
    }
    if (part->kind != TYPE_TENSOR && !rule_agree(checker, constraint, part, checker->real))
        return false;
    uint32_t rank = part->count + dropped > least ? part->count + dropped : least;
    if (rank <= SHAPE_MAX_RANK)
        return rule_agree(checker, constraint, tensor, type_of_rank(checker, rank)) &&
               type_is(tensor, TYPE_TENSOR);
    rule_fail(checker, constraint, "rank-too-large", "A tensor has at most %d axes",
              SHAPE_MAX_RANK);
    return false;
}

bool rule_may_be_tensors(Checker *checker, Constraint *constraint) {
    for (int i = 0; i < 2 && constraint->operands[i] && !constraint->failed; i++) {
        Type *operand = rule_operand(constraint, i);
        if (!type_is(operand, TYPE_VARIABLE) && operand->kind != TYPE_TENSOR)
            rule_needs_tensor(checker, constraint, operand);
        unify_least_rank(checker, operand, 1);
    }
    return !constraint->failed;
}

bool rule_has_rank(Checker *checker, Constraint *constraint, int index, uint32_t rank) {
    if (type_is(constraint->operands[index], TYPE_VARIABLE))
        rule_agree(checker, constraint, constraint->operands[index], type_of_rank(checker, rank));
    const Type *operand = rule_operand(constraint, index);
    return operand->kind == TYPE_TENSOR && operand->count == rank;
}

bool rule_has_axis(Checker *checker, Constraint *constraint, Type *tensor, uint32_t axis) {
    if (axis < tensor->count)
        return true;
    Diagnostic *error = rule_fail(checker, constraint, "invalid-axis", "There is no axis %u in %s",
                                  axis, report_type(checker, tensor));
    REPORT_HINT(checker, error, "axes count from 0");
    return false;
}

Type *rule_join_axes(Checker *checker, Constraint *constraint, const Type *first,
                     const Type *second) {
    Type *dimensions[SHAPE_MAX_RANK];
    if (first->count + second->count > SHAPE_MAX_RANK) {
        rule_fail(checker, constraint, "rank-too-large", "A tensor has at most %d axes",
                  SHAPE_MAX_RANK);
        return checker->error;
    }
    for (uint32_t axis = 0; axis < first->count + second->count; axis++)
        dimensions[axis] =
            axis < first->count ? first->items[axis] : second->items[axis - first->count];
    return rule_tensor(checker, constraint, dimensions, first->count + second->count);
}

Type *rule_combine_sizes(Checker *checker, Constraint *constraint, Operator op, Type *a, Type *b) {
    Type *size = polynomial_combine(checker, op, a, b);
    if (size || polynomial_has_error(checker, a) || polynomial_has_error(checker, b))
        return size ? size : checker->error;
    if (type_is(a, TYPE_SIZE) && type_is(b, TYPE_SIZE))
        rule_fail(checker, constraint, "size-overflow",
                  "This shape has too many elements to count");
    else
        rule_fail(checker, constraint, "size-overflow",
                  "This size is too large or too complex to follow");
    return checker->error;
}
