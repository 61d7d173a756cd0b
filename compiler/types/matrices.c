// The rules for products and linear algebra.
#include "compiler/types/rules.h"

static bool is_open(Type *type) {
    return type_is(type, TYPE_VARIABLE);
}

// A product has two axes fewer than its operands, each of which has at least one.
static void infer_dot_ranks(Checker *checker, Constraint *constraint) {
    const Type *result = rule_result(checker, constraint);
    if (result->kind != TYPE_TENSOR && result->kind != TYPE_FLOAT)
        return;
    for (int i = 0; i < 2; i++) {
        const Type *other = rule_operand(constraint, 1 - i);
        int rank = (int)result->count + 2 - (int)other->count;
        if (other->kind == TYPE_TENSOR)
            rule_has_rank(checker, constraint, i,
                          rank < 1                ? 1
                          : rank > SHAPE_MAX_RANK ? SHAPE_MAX_RANK
                                                  : (uint32_t)rank);
        else if (result->count == 0 || (result->count == 2 && checker->is_plain))
            rule_has_rank(checker, constraint, i, result->count ? 2 : 1);
    }
}

static uint32_t least_rank(const Type *type) {
    return type->kind == TYPE_TENSOR ? type->count : type->least_rank;
}

Wait rule_dot(Checker *checker, Constraint *constraint) {
    if (!rule_may_be_tensors(checker, constraint))
        return WAIT_NOTHING;
    if (is_open(constraint->operands[0]) || is_open(constraint->operands[1]))
        infer_dot_ranks(checker, constraint);
    Type *a = rule_operand(constraint, 0), *b = rule_operand(constraint, 1);
    if (is_open(a) || is_open(b)) {
        constraint->open_rank = RANK_MATRIX;
        unify_mark(checker, rule_result(checker, constraint), TYPE_MARK_REAL);
        unify_least_rank(checker, constraint->result,
                         checker->is_plain ? a->count == 2 || b->count == 2
                                           : least_rank(a) + least_rank(b) - 2);
        return rule_wait(constraint, WAIT_RANK, is_open(a) ? a : b);
    }
    if (a->kind != TYPE_TENSOR || b->kind != TYPE_TENSOR)
        return WAIT_NOTHING;
    if (!unify(checker, a->items[a->count - 1], b->items[0])) {
        REPORT_HINT(checker, rule_mismatch(checker, constraint),
                    "the last axis of the first operand must match the first axis of the second");
        return WAIT_NOTHING;
    }
    Type rows = {.count = a->count - 1, .items = a->items},
         columns = {.count = b->count - 1, .items = b->items + 1};
    rule_give(checker, constraint, rule_join_axes(checker, constraint, &rows, &columns));
    return WAIT_NOTHING;
}

Wait rule_transpose(Checker *checker, Constraint *constraint) {
    if (rule_has_rank(checker, constraint, 0, 2)) {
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
        else if (type_is(constraint->operands[0], TYPE_TENSOR))
            REPORT_HINT(
                checker, error,
                "at other ranks it needs the order of the axes, as in `transpose(t, [1, 0, 2])`");
    }
    return WAIT_NOTHING;
}

// Returns the order of the first operand, or NULL after reporting that it is not a square matrix.
static Type *order_of(Checker *checker, Constraint *constraint) {
    if (!rule_has_rank(checker, constraint, 0, 2)) {
        if (!constraint->failed)
            rule_fail(checker, constraint, "rank-mismatch", "%s requires a square matrix",
                      constraint->name);
        return NULL;
    }
    const Type *matrix = rule_operand(constraint, 0);
    if (unify(checker, matrix->items[0], matrix->items[1]))
        return matrix->items[0];
    REPORT_HINT(checker, rule_mismatch(checker, constraint), "`%s` requires a square matrix",
                constraint->name);
    return NULL;
}

// The builtins of one square matrix.
Wait rule_square(Checker *checker, Constraint *constraint) {
    Type *order = order_of(checker, constraint);
    if (!order)
        return WAIT_NOTHING;
    Type *matrix = constraint->operands[0], *vector = rule_tensor(checker, constraint, &order, 1);
    BuiltinForm form = builtin_form(constraint->expr->builtin.id);
    rule_give(checker, constraint,
              form == FORM_DIAGONAL ? vector
              : form == FORM_LOGDET ? checker->real
              : form == FORM_EIGH   ? type_pair(checker, vector, matrix)
                                    : matrix);
    return WAIT_NOTHING;
}

Wait rule_solve(Checker *checker, Constraint *constraint) {
    Type *order = order_of(checker, constraint);
    if (!order || !rule_may_be_tensors(checker, constraint) ||
        !rule_give(checker, constraint, constraint->operands[1]))
        return WAIT_NOTHING;
    Type *right = rule_operand(constraint, 1);
    if (is_open(right))
        return rule_wait(constraint, WAIT_RANK, right);
    if (right->count > RANK_MATRIX)
        rule_fail(checker, constraint, "rank-mismatch",
                  "solve requires a vector or a matrix on the right");
    else if (right->kind == TYPE_TENSOR)
        rule_agree(checker, constraint, order, right->items[0]);
    return WAIT_NOTHING;
}
