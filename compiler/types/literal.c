// Tensor literals.
#include "compiler/types/checker.h"

static void report_element(Checker *checker, const Expr *element) {
    Diagnostic *error = report_mismatch(checker, element->span);
    if (type_is(element->type, TYPE_TENSOR))
        REPORT_HINT(
            checker, error,
            "a literal's rows are written out; `concat(a, b)` joins tensors, and `reshape` makes rows of them");
    else
        REPORT_HINT(checker, error, "a tensor's elements are floats");
    report_cause(checker, error, &element->span, 1);
}

// Only the first wrong element is reported: the rest are likely to be the same mistake.
static Type *check_vector(Checker *checker, Expr *literal) {
    bool failed = false;
    LIST_EACH (item, literal->tensor.elements) {
        Expr *element = *item;
        if (!unify(checker, check_expr(checker, element), checker->real) && !failed) {
            report_element(checker, element);
            failed = true;
        }
        wait_propagate(checker, element->span);
    }
    Type *length = type_size(checker, literal->tensor.elements.count);
    return failed ? checker->error : type_compound(checker, TYPE_TENSOR, &length, 1);
}

static bool check_row(Checker *checker, const Expr *first, Expr *row) {
    if (type_is(check_expr(checker, row), TYPE_ERROR))
        return false;
    if (!unify(checker, first->type, row->type)) {
        Diagnostic *error = report_mismatch(checker, row->span);
        REPORT_NOTE(checker, error, first->span, "the first row is %s",
                    report_type(checker, first->type));
        REPORT_NOTE(checker, error, row->span, "this row is %s, but all must have one shape",
                    report_type(checker, row->type));
        return false;
    }
    wait_propagate(checker, row->span);
    if (row->kind == EXPR_TENSOR)
        return true;
    Diagnostic *error = report(checker, "invalid-literal", row->span,
                               "Each row of a tensor literal is written in brackets");
    REPORT_HINT(checker, error, "`concat(a, b)` joins tensors");
    return false;
}

static bool flatten(Checker *checker, Expr *literal) {
    ExprList rows = literal->tensor.elements, flat = {0};
    flat.capacity = rows.count * rows.items[0]->tensor.elements.count;
    flat.items = ARENA_ARRAY(checker->arena, Expr *, flat.capacity);
    if (!flat.items || !context_spend(checker->context, flat.capacity))
        return false;
    LIST_EACH (row, rows)
        LIST_EACH (element, (*row)->tensor.elements)
            flat.items[flat.count++] = *element;
    literal->tensor.elements = flat;
    return true;
}

static Type *check_rows(Checker *checker, Expr *literal) {
    ExprList rows = literal->tensor.elements;
    LIST_EACH (row, rows)
        if (!check_row(checker, rows.items[0], *row))
            return checker->error;
    const Type *row = type_resolve(rows.items[0]->type);
    if (row->count == SHAPE_MAX_RANK) {
        report(checker, "rank-too-large", literal->span, "A tensor has at most %d axes",
               SHAPE_MAX_RANK);
        return checker->error;
    }
    Type *dimensions[SHAPE_MAX_RANK] = {type_size(checker, rows.count)};
    for (uint32_t axis = 0; axis < row->count; axis++)
        dimensions[axis + 1] = row->items[axis];
    return flatten(checker, literal)
               ? type_compound(checker, TYPE_TENSOR, dimensions, row->count + 1)
               : checker->error;
}

Type *check_literal(Checker *checker, Expr *literal) {
    ExprList items = literal->tensor.elements;
    bool has_rows = items.count && items.items[0]->kind == EXPR_TENSOR;
    Type *type = has_rows ? check_rows(checker, literal) : check_vector(checker, literal);
    if (literal->tensor.shape)
        check_agree(checker, literal->span, check_annotation(checker, literal->tensor.shape), type);
    return type;
}
