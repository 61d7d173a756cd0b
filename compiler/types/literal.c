// Tensor literals. Their elements are floats, or else tensors of one shape, which are stacked.
#include "compiler/types/rules.h"

static void report_element(Checker *checker, const Expr *first, const Expr *element) {
    Diagnostic *error = report_mismatch(checker, element->span);
    if (type_is(element->type, TYPE_TENSOR) || type_is(first->type, TYPE_TENSOR)) {
        REPORT_NOTE(checker, error, first->span, "the first row is %s",
                    report_type(checker, first->type));
        REPORT_NOTE(checker, error, element->span, "this row is %s, but all must have one shape",
                    report_type(checker, element->type));
        if (checker->mismatch.kind == MISMATCH_SIZE && element->kind != EXPR_TENSOR)
            REPORT_HINT(checker, error, "`concat(a, b)` joins tensors end to end");
    } else {
        REPORT_HINT(checker, error, "a tensor's elements are floats");
    }
    report_cause(checker, error, &element->span, 1);
}

// Only the first wrong element is reported: the rest are likely to be the same mistake.
static Type *check_elements(Checker *checker, ExprList elements) {
    bool are_floats =
        elements.count == 0 || (checker->is_plain && elements.items[0]->kind != EXPR_TENSOR);
    Type *type = are_floats ? checker->real : type_real_variable(checker);
    bool failed = false;
    LIST_EACH (item, elements) {
        Expr *element = *item;
        TypeKind kind = type_resolve(check_expr(checker, element))->kind;
        bool may_stack = kind == TYPE_TENSOR || kind == TYPE_VARIABLE;
        checker->site = element->span;
        if (!failed && kind != TYPE_ERROR &&
            !(may_stack ? unify(checker, type, element->type)
                        : unify(checker, element->type, checker->real) &&
                              unify(checker, type, checker->real))) {
            report_element(checker, elements.items[0], element);
            failed = true;
        }
        // Beside a float, one element that did not check leaves the literal's shape known.
        failed |= kind == TYPE_ERROR && !type_is(type, TYPE_FLOAT);
        wait_propagate(checker, element->span);
    }
    return failed ? checker->error : type;
}

static bool is_literal_of_floats(const Expr *row) {
    return row->kind == EXPR_TENSOR && (row->tensor.elements.count == 0 ||
                                        type_is(row->tensor.elements.items[0]->type, TYPE_FLOAT));
}

void check_flatten_literal(Checker *checker, Expr *literal) {
    ExprList rows = literal->tensor.elements, flat = {0};
    LIST_EACH (row, rows) {
        if (!is_literal_of_floats(*row))
            return;
        flat.capacity += (*row)->tensor.elements.count;
    }
    flat.items = ARENA_ARRAY(checker->arena, Expr *, flat.capacity);
    if (!flat.items || !context_spend(checker->context, flat.capacity))
        return;
    LIST_EACH (row, rows)
        LIST_EACH (element, (*row)->tensor.elements)
            flat.items[flat.count++] = *element;
    literal->tensor.elements = flat;
}

Type *check_literal(Checker *checker, Expr *literal) {
    ExprList elements = literal->tensor.elements;
    Type *element = check_elements(checker, elements), *length = type_size(checker, elements.count);
    Type *type = type_compound(checker, TYPE_TENSOR, &length, 1);
    if (!type_is(element, TYPE_FLOAT))
        type = wait_constrain(checker, &(Constraint){.rule = rule_stack,
                                                     .name = "A literal",
                                                     .expr = literal,
                                                     .span = literal->span,
                                                     .operands = {element, type}});
    if (type_is(element, TYPE_TENSOR))
        check_flatten_literal(checker, literal);
    if (literal->tensor.shape)
        check_agree(checker, literal->span, check_annotation(checker, literal->tensor.shape), type);
    return type;
}
