// The rules for what takes ints, floats, tensors or tuples of floats alike.
#include "compiler/types/rules.h"

static bool is_open(const Type *type) {
    return type->kind == TYPE_VARIABLE;
}

static bool may_be_number(const Type *type) {
    return type->kind == TYPE_INT || type->kind == TYPE_FLOAT || type->kind == TYPE_TENSOR ||
           type->kind == TYPE_TUPLE || is_open(type);
}

static bool will_be_tensor(const Type *type) {
    return type->kind == TYPE_TENSOR || (is_open(type) && type->least_rank > 0);
}

static bool will_be_scalar(const Type *type) {
    return type->kind == TYPE_INT || type->kind == TYPE_FLOAT ||
           (is_open(type) && (type->marks & (TYPE_MARK_COMPARED | TYPE_MARK_ORDERED)));
}

static bool will_be_real(const Type *type) {
    return type->kind == TYPE_FLOAT || type->kind == TYPE_TENSOR || type->kind == TYPE_TUPLE ||
           (is_open(type) && (type->marks & TYPE_MARK_REAL));
}

static Wait refuse(Checker *checker, Constraint *constraint, Type *found, const char *wanted) {
    constraint->failed = report_blames_again(found);
    if (constraint->failed)
        return WAIT_NOTHING;
    Diagnostic *error =
        rule_fail(checker, constraint, "type-mismatch", "Cannot unify %s with %s",
                  is_open(found) ? "a tensor" : report_type(checker, found), wanted);
    if (found->kind == TYPE_FUNCTION)
        REPORT_HINT(
            checker, error,
            "a function may be missing an argument; a negative one needs parentheses, as in `f (-1)`");
    else if (will_be_tensor(found))
        REPORT_HINT(checker, error,
                    "tensors have no order; `step(a - b)` is 1.0 where `a > b`, and 0.0 elsewhere");
    else if (found->kind == TYPE_TUPLE)
        REPORT_HINT(checker, error, "take a tuple apart with a pattern: `let (a, b) = pair in …`");
    return WAIT_NOTHING;
}

static Wait refuse_pair(Checker *checker, Constraint *constraint, Type *a, Type *b) {
    checker->mismatch = (Mismatch){MISMATCH_TYPE, a, b, NULL};
    rule_mismatch(checker, constraint);
    return WAIT_NOTHING;
}

static Wait refuse_operand(Checker *checker, Constraint *constraint, Type *a, Type *b) {
    Type *wrong = may_be_number(a) ? b : a, *other = wrong == a ? b : a;
    if (may_be_number(other) && !is_open(other) && other->kind != TYPE_TUPLE)
        return refuse_pair(checker, constraint, a, b);
    return refuse(checker, constraint, wrong, "int, float or a tensor");
}

static bool agree_in_shape(Checker *checker, Constraint *constraint, Type *a, Type *b) {
    if (unify(checker, a, b))
        return true;
    Diagnostic *error = rule_mismatch(checker, constraint);
    if (a->kind == TYPE_TENSOR && b->kind == TYPE_TENSOR)
        REPORT_HINT(
            checker, error,
            "a tensor is never stretched to fit another: `broadcast(v, m, 0)` repeats `v` for each row of `m`, and `broadcast(v, m, 1)` for each column");
    return false;
}

// Both operands and the result have one type.
static bool agree_wholly(Checker *checker, Constraint *constraint, Type *a, Type *b) {
    return rule_agree(checker, constraint, a, b) && rule_give(checker, constraint, a);
}

static Wait wait_for_operands(Checker *checker, Constraint *constraint) {
    Type *a = rule_operand(constraint, 0), *b = rule_operand(constraint, 1);
    if (!is_open(a) && !is_open(b))
        return rule_arithmetic(checker, constraint);
    Type *result = rule_result(checker, constraint);
    if (will_be_real(a) || will_be_real(b) || will_be_real(result)) {
        unify_mark(checker, a, TYPE_MARK_REAL);
        unify_mark(checker, b, TYPE_MARK_REAL);
        unify_mark(checker, result, TYPE_MARK_REAL);
    }
    Type *open = !is_open(a) || (is_open(b) && will_be_scalar(b)) ? b : a;
    if (!is_open(a) || !is_open(b))
        return rule_wait(constraint, WAIT_FLOAT, open);
    if (result->kind == TYPE_TENSOR || result->kind == TYPE_TUPLE)
        return rule_wait(constraint, will_be_scalar(open) ? WAIT_FLOAT : WAIT_OPERANDS, open);
    return rule_wait(constraint, constraint->expr ? WAIT_FLOAT : WAIT_NUMBER, open);
}

// Two ints, two floats, two tensors of one shape, or a tensor and a float; or tuples of those.
Wait rule_arithmetic(Checker *checker, Constraint *constraint) {
    Type *a = rule_operand(constraint, 0), *b = rule_operand(constraint, 1);
    if (!may_be_number(a) || !may_be_number(b))
        return refuse_operand(checker, constraint, a, b);
    if (a->kind == TYPE_INT && b->count)
        return refuse_pair(checker, constraint, a, checker->real);
    if (a->count && b->kind == TYPE_INT)
        return refuse_pair(checker, constraint, checker->real, b);
    if (a->kind == TYPE_TUPLE || b->kind == TYPE_TUPLE)
        return tuples_arithmetic(checker, constraint);
    if (a->kind == TYPE_INT || b->kind == TYPE_INT) {
        agree_wholly(checker, constraint, a, b);
        return WAIT_NOTHING;
    }
    if (will_be_tensor(a) && will_be_tensor(b) && !agree_in_shape(checker, constraint, a, b))
        return WAIT_NOTHING;
    Type *result = constraint->result ? type_resolve(constraint->result) : NULL;
    if (a == b || will_be_tensor(a) || b->kind == TYPE_FLOAT)
        rule_give(checker, constraint, a);
    else if (will_be_tensor(b) || a->kind == TYPE_FLOAT)
        rule_give(checker, constraint, b);
    else if (result && !may_be_number(result))
        return refuse(checker, constraint, result, "int, float or a tensor");
    if (result && will_be_scalar(type_resolve(result)))
        agree_wholly(checker, constraint, a, b);
    if (constraint->failed || (!is_open(a) && !is_open(b)))
        return WAIT_NOTHING;
    return wait_for_operands(checker, constraint);
}

// `-x` and `abs(x)`.
Wait rule_number(Checker *checker, Constraint *constraint) {
    Type *operand = rule_operand(constraint, 0);
    if (!may_be_number(operand))
        return refuse(checker, constraint, operand, "int, float or a tensor");
    tuples_require_floats(checker, constraint, operand);
    rule_give(checker, constraint, operand);
    return is_open(operand)
               ? rule_wait(constraint, constraint->expr ? WAIT_FLOAT : WAIT_NUMBER, operand)
               : WAIT_NOTHING;
}

// `<` and its kin.
Wait rule_ordered(Checker *checker, Constraint *constraint) {
    Type *a = rule_operand(constraint, 0), *b = rule_operand(constraint, 1);
    rule_give(checker, constraint, checker->boolean);
    if (a->kind == TYPE_TENSOR || b->kind == TYPE_TENSOR)
        return refuse(checker, constraint, a->kind == TYPE_TENSOR ? a : b, "int or float");
    if (!rule_agree(checker, constraint, a, b))
        return WAIT_NOTHING;
    a = type_resolve(a);
    if (!may_be_number(a) || a->count || will_be_tensor(a))
        return refuse(checker, constraint, a, "int or float");
    unify_mark(checker, a, TYPE_MARK_ORDERED);
    return is_open(a) ? rule_wait(constraint, WAIT_NUMBER, a) : WAIT_NOTHING;
}

// A math builtin: anything made of floats, and a result of the same type.
Wait rule_real(Checker *checker, Constraint *constraint) {
    Type *operand = rule_operand(constraint, 0);
    if (!is_open(operand) && !will_be_real(operand))
        return refuse_pair(checker, constraint, operand, checker->real);
    unify_mark(checker, operand, TYPE_MARK_REAL);
    tuples_require_floats(checker, constraint, operand);
    rule_give(checker, constraint, operand);
    return is_open(operand) ? rule_wait(constraint, WAIT_FLOAT, operand) : WAIT_NOTHING;
}

// `sum(x)` and `norm(x)`, whose callers supply the result.
Wait rule_total(Checker *checker, Constraint *constraint) {
    Type *operand = rule_operand(constraint, 0);
    if (checker->is_plain || will_be_tensor(operand) ||
        !(is_open(operand) || will_be_real(operand)))
        return rule_any_tensor(checker, constraint);
    unify_mark(checker, operand, TYPE_MARK_REAL);
    tuples_require_floats(checker, constraint, operand);
    if (!is_open(operand))
        return WAIT_NOTHING;
    return rule_wait(constraint, will_be_scalar(operand) ? WAIT_FLOAT : WAIT_TENSOR, operand);
}
