// Calls of builtins.
#include "compiler/types/rules.h"

static Expr *operand_of(const Expr *call, uint32_t index) {
    return call->builtin.operands.items[index];
}

// Runs a rule on the given operands, of which the second may be NULL, as may the result.
static Type *constrain(Checker *checker, const Expr *call, Rule *rule, Expr *a, Expr *b,
                       Type *result) {
    Constraint constraint = {.rule = rule,
                             .name = builtin_name(call->builtin.id),
                             .expr = call,
                             .span = call->span,
                             .result = result};
    for (int i = 0; i < (b ? 2 : 1); i++) {
        constraint.operands[i] = check_expr(checker, i ? b : a);
        constraint.spans[i] = (i ? b : a)->span;
    }
    Type *type = wait_constrain(checker, &constraint);
    return constraint.failed ? checker->error : type;
}

static Type *constrain_one(Checker *checker, const Expr *call, Rule *rule, Type *result) {
    return constrain(checker, call, rule, operand_of(call, 0), NULL, result);
}

static Type *constrain_two(Checker *checker, const Expr *call, Rule *rule) {
    return constrain(checker, call, rule, operand_of(call, 0), operand_of(call, 1), NULL);
}

void check_operand(Checker *checker, const Expr *call, Expr *operand, Type *expected) {
    Diagnostic *error = check_against(checker, operand, expected);
    if (error && error->note_count == 0)
        report_usage(checker, error, call->builtin.id);
}

static void check_conversion(Checker *checker, const Expr *call, Type *from, Type *to) {
    Expr *operand = operand_of(call, 0);
    if (type_is(check_expr(checker, operand), to->kind)) {
        checker->mismatch = (Mismatch){MISMATCH_TYPE, type_resolve(operand->type), from, NULL};
        Diagnostic *error = report_mismatch(checker, operand->span);
        if (!report_default(checker, error, operand->type, from))
            REPORT_HINT(checker, error, "this needs no conversion");
    } else {
        check_operand(checker, call, operand, from);
    }
}

// Moves the last operand to the call's `axis`.
static bool take_axis(Checker *checker, Expr *call) {
    Expr *axis = operand_of(call, --call->builtin.operands.count);
    if (axis->kind == EXPR_INT && axis->integer < SHAPE_MAX_RANK) {
        call->builtin.axis = (int)axis->integer;
        return true;
    }
    LIST_EACH (operand, call->builtin.operands)
        check_expr(checker, *operand);
    Builtin id = call->builtin.id;
    Diagnostic *error = report(checker, "invalid-axis", axis->span,
                               "An axis is an int literal from 0 to %d", SHAPE_MAX_RANK - 1);
    if (axis->kind == EXPR_UNARY && axis->unary.operand->kind == EXPR_INT)
        REPORT_HINT(checker, error,
                    "axes do not count from the end; the last axis of a matrix is 1");
    else if (id == BUILTIN_MAX || id == BUILTIN_MIN)
        REPORT_HINT(checker, error,
                    "`%s` reduces one tensor; to compare two values, write `%simum(a, b)`",
                    builtin_name(id), builtin_name(id));
    else
        report_usage(checker, error, id);
    return false;
}

static Type *check_reduce(Checker *checker, Expr *call) {
    Builtin id = call->builtin.id;
    if (call->builtin.operands.count == 1 && builtin_form(id) == FORM_ARG_REDUCE)
        return constrain_one(checker, call, rule_vectors, checker->integer);
    if (call->builtin.operands.count == 1)
        return constrain_one(checker, call,
                             id == BUILTIN_SUM || id == BUILTIN_NORM ? rule_total : rule_any_tensor,
                             checker->real);
    return take_axis(checker, call) ? constrain_one(checker, call, rule_reduce_axis, NULL)
                                    : checker->error;
}

static Type *check_size(Checker *checker, Expr *call) {
    call->builtin.dimension =
        take_axis(checker, call) ? constrain_one(checker, call, rule_size, NULL) : checker->error;
    return checker->integer;
}

Type *check_shape_operand(Checker *checker, Expr *call, uint32_t index) {
    ExprList written = call->builtin.operands, operands = {0};
    Type *tensor = checker->error;
    for (uint32_t i = 0; i < written.count; i++) {
        if (i == index)
            tensor = size_check_shape(checker, written.items[i], call->builtin.id, &operands);
        else
            LIST_PUSH(checker->arena, &operands, written.items[i]);
    }
    call->builtin.operands = operands;
    return tensor;
}

static Type *check_reshape(Checker *checker, Expr *call) {
    Expr *tensor = operand_of(call, 0);
    check_expr(checker, tensor);
    return constrain(checker, call, rule_reshape, tensor, NULL,
                     check_shape_operand(checker, call, 1));
}

static Type *check_cumsum(Checker *checker, Expr *call) {
    bool has_axis = call->builtin.operands.count == 2;
    call->builtin.axis = 0;
    if (has_axis && !take_axis(checker, call))
        return checker->error;
    return constrain_one(checker, call, has_axis ? rule_along_axis : rule_vectors,
                         check_expr(checker, operand_of(call, 0)));
}

static Type *check_concat(Checker *checker, Expr *call) {
    call->builtin.axis = 0;
    if (call->builtin.operands.count == 3 && !take_axis(checker, call))
        return checker->error;
    return constrain_two(checker, call, rule_concat);
}

// Copies `[1, 0, 2]` to the call's `order`. False unless it lists each axis once.
static bool read_order(Expr *call, const Expr *order) {
    uint32_t rank = order->kind == EXPR_TENSOR && !order->tensor.shape
                        ? order->tensor.elements.count
                        : 0,
             seen = 0;
    if (rank == 0 || rank > SHAPE_MAX_RANK)
        return false;
    for (uint32_t i = 0; i < rank; i++) {
        const Expr *axis = order->tensor.elements.items[i];
        if (axis->kind != EXPR_INT || axis->integer >= rank)
            return false;
        call->builtin.order[i] = (uint8_t)axis->integer;
        seen |= 1U << axis->integer;
    }
    return seen == (1U << rank) - 1;
}

static Type *check_transpose(Checker *checker, Expr *call) {
    Expr *tensor = operand_of(call, 0);
    if (call->builtin.operands.count == 1) {
        call->builtin.order[0] = 1;
        call->builtin.order[1] = 0;
        return constrain_one(checker, call, rule_transpose, NULL);
    }
    const Expr *order = operand_of(call, --call->builtin.operands.count);
    check_expr(checker, tensor);
    if (!read_order(call, order)) {
        report(checker, "invalid-axis", order->span,
               "An order lists each axis once, as int literals in brackets, as in `[1, 0, 2]`");
        return checker->error;
    }
    return wait_constrain(
        checker, &(Constraint){.rule = rule_permute,
                               .name = "transpose",
                               .expr = call,
                               .span = call->span,
                               .operands = {tensor->type,
                                            type_of_rank(checker, order->tensor.elements.count)},
                               .spans = {tensor->span}});
}

// Whether it is a name, or an item of one, which costs nothing to evaluate again.
static bool is_path(const Expr *expr) {
    while (expr->kind == EXPR_ITEM)
        expr = expr->item.tuple;
    return expr->kind == EXPR_NAME;
}

// Lists the ints of an index: one, a tuple that is written out, or the items of one that has a
// name.
static ExprList list_indices(Checker *checker, Expr *index) {
    ExprList indices = {0};
    if (index->kind == EXPR_TUPLE)
        return index->items;
    const Type *type = type_resolve(check_expr(checker, index));
    if (!is_path(index) || type->kind != TYPE_TUPLE || type->count > SHAPE_MAX_RANK) {
        LIST_PUSH(checker->arena, &indices, index);
        return indices;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        Expr *item = ARENA_NEW(checker->arena, Expr);
        *item = (Expr){.kind = EXPR_ITEM,
                       .span = index->span,
                       .type = type->items[i],
                       .item = {index, i, NULL}};
        LIST_PUSH(checker->arena, &indices, item);
    }
    return indices;
}

static Type *check_update(Checker *checker, Expr *call) {
    Expr *tensor = operand_of(call, 0), *part = operand_of(call, 2);
    ExprList operands = {0};
    check_expr(checker, tensor);
    ExprList indices = list_indices(checker, operand_of(call, 1));
    LIST_PUSH(checker->arena, &operands, tensor);
    LIST_PUSH(checker->arena, &operands, part);
    bool is_counted = true;
    LIST_EACH (index, indices) {
        Diagnostic *error = check_against(checker, *index, checker->integer);
        if (type_is((*index)->type, TYPE_TUPLE))
            REPORT_HINT(
                checker, error,
                "take a computed index apart first: `let (i, j) = … in update(t, (i, j), x)`");
        else if (error && error->note_count == 0)
            report_usage(checker, error, BUILTIN_UPDATE);
        is_counted &= type_is((*index)->type, TYPE_INT);
        LIST_PUSH(checker->arena, &operands, *index);
    }
    call->builtin.operands = operands;
    if (is_counted)
        return constrain(checker, call, rule_update, tensor, part, tensor->type);
    check_expr(checker, part);
    return tensor->type;
}

static Type *check_eye(Checker *checker, const Expr *call) {
    Type *order = size_check(checker, operand_of(call, 0));
    return order->kind == TYPE_ERROR
               ? order
               : type_compound(checker, TYPE_TENSOR, (Type *[]){order, order}, 2);
}

static Type *check_try(Checker *checker, const Expr *call) {
    Type *type = check_expr(checker, operand_of(call, 0));
    Diagnostic *error = check_against(checker, operand_of(call, 1), type);
    if (error)
        REPORT_NOTE(checker, error, operand_of(call, 0)->span,
                    "the fallback stands in for this, which is %s", report_type(checker, type));
    return type;
}

static Type *check_print(Checker *checker, const Expr *call) {
    checker->needs_expansion = true;
    constrain_one(checker, call, rule_print, checker->unit);
    return operand_of(call, 0)->type;
}

static Type *check_assert(Checker *checker, const Expr *call) {
    Expr *message = operand_of(call, 1);
    check_operand(checker, call, operand_of(call, 0), checker->boolean);
    check_expr(checker, message);
    if (message->kind != EXPR_STRING)
        report_usage(checker,
                     report(checker, "type-mismatch", message->span,
                            "The message of an assert is a string literal"),
                     call->builtin.id);
    return checker->boolean;
}

static bool check_operand_count(Checker *checker, const Expr *call) {
    BuiltinUsage usage = builtin_usage(call->builtin.id);
    uint32_t count = call->builtin.operands.count;
    if (count >= usage.least && count <= usage.most)
        return true;
    Diagnostic *error = report(checker, "operand-count", call->span,
                               "%s takes %s%d operand%s, not %u", builtin_name(call->builtin.id),
                               usage.least == usage.most ? ""
                               : usage.least == 1        ? "1 or "
                                                         : "2 or ",
                               usage.most, usage.most == 1 ? "" : "s", count);
    report_usage(checker, error, call->builtin.id);
    return false;
}

Type *check_call(Checker *checker, Expr *call) {
    if (!check_operand_count(checker, call))
        return checker->error;
    Expr *first = operand_of(call, 0);
    switch (builtin_form(call->builtin.id)) {
    case FORM_ELEMENTWISE:
    case FORM_STOP_GRADIENT:
        return constrain_one(checker, call,
                             call->builtin.id == BUILTIN_ABS ? rule_number : rule_real, NULL);
    case FORM_POWER: {
        Type *type = constrain_one(checker, call, rule_real, NULL);
        check_operand(checker, call, operand_of(call, 1), checker->real);
        return type;
    }
    case FORM_PAIRWISE:
        return constrain(checker, call, rule_arithmetic, first, operand_of(call, 1),
                         call->builtin.id == BUILTIN_ATAN2 ? type_real_variable(checker) : NULL);
    case FORM_TO_FLOAT:
        check_conversion(checker, call, checker->integer, checker->real);
        return checker->real;
    case FORM_TO_INT:
        check_conversion(checker, call, checker->real, checker->integer);
        return checker->integer;
    case FORM_PREDICATE:
        check_operand(checker, call, first, checker->real);
        return checker->boolean;
    case FORM_REDUCE:
    case FORM_ARG_REDUCE:
    case FORM_NORM: return check_reduce(checker, call);
    case FORM_CUMSUM: return check_cumsum(checker, call);
    case FORM_SOFTMAX:
        return constrain_one(checker, call, rule_any_tensor, check_expr(checker, first));
    case FORM_SIZE: return check_size(checker, call);
    case FORM_BROADCAST:
        return take_axis(checker, call) ? constrain_two(checker, call, rule_broadcast)
                                        : checker->error;
    case FORM_DOT: return constrain_two(checker, call, rule_dot);
    case FORM_OUTER: return constrain_two(checker, call, rule_vectors);
    case FORM_CONCAT: return check_concat(checker, call);
    case FORM_TRANSPOSE: return check_transpose(checker, call);
    case FORM_RESHAPE: return check_reshape(checker, call);
    case FORM_FILL: return check_shape_operand(checker, call, 0);
    case FORM_RANDOM:
        check_operand(checker, call, first, checker->integer);
        return check_shape_operand(checker, call, 1);
    case FORM_UPDATE: return check_update(checker, call);
    case FORM_TAKE: return constrain_two(checker, call, rule_take);
    case FORM_SORT: return constrain_one(checker, call, rule_vectors, check_expr(checker, first));
    case FORM_EYE: return check_eye(checker, call);
    case FORM_DIAGONAL:
    case FORM_SQUARE:
    case FORM_LOGDET:
    case FORM_EIGH: return constrain_one(checker, call, rule_square, NULL);
    case FORM_SOLVE: return constrain_two(checker, call, rule_solve);
    case FORM_BUILD:
    case FORM_MAP:
    case FORM_FOLD:
    case FORM_SCAN: return check_loop(checker, call);
    case FORM_GRAD:
    case FORM_JVP:
    case FORM_JACOBIAN:
    case FORM_HESSIAN: return check_derivative(checker, call);
    case FORM_TRY: return check_try(checker, call);
    case FORM_PRINT: return check_print(checker, call);
    case FORM_ASSERT: return check_assert(checker, call);
    case FORM_CONSTANT: break; // the parser makes it a float
    }
    return checker->error;
}

// Adds a fresh name as the call's next operand, and returns the pattern that binds it.
static Pattern *add_parameter(Checker *checker, Expr *call) {
    Binding *binding = ARENA_NEW(checker->arena, Binding);
    *binding = (Binding){.name = {&"xyz"[call->builtin.operands.count], 1},
                         .span = call->span,
                         .id = checker->tree->binding_count++,
                         .kind = COMPILER_BINDING_PARAMETER};
    Expr *name = ARENA_NEW(checker->arena, Expr);
    *name = (Expr){.kind = EXPR_NAME, .span = call->span, .name = {binding->name, binding, NULL}};
    LIST_PUSH(checker->arena, &call->builtin.operands, name);
    Pattern *pattern = ARENA_NEW(checker->arena, Pattern);
    *pattern = (Pattern){.kind = PATTERN_NAME, .span = call->span, .binding = binding};
    return pattern;
}

void check_builtin_value(Checker *checker, Expr *name) {
    Builtin id = name->builtin.id;
    BuiltinUsage usage = builtin_usage(id);
    if (!usage.is_value) {
        Diagnostic *error = report(
            checker, "builtin-as-value", name->span,
            "%s cannot be passed as a function, since its type depends on how its operands are written",
            builtin_name(id));
        REPORT_HINT(checker, error, "a call that is an argument needs parentheses: `f (%s%s)`",
                    builtin_name(id), usage.operands);
    }
    if (!usage.is_value || !context_spend(checker->context, COST_COPY)) {
        name->kind = EXPR_ERROR;
        return;
    }
    Expr *call = ARENA_NEW(checker->arena, Expr);
    *call = *name;
    Pattern *parameter = add_parameter(checker, call);
    if (usage.least > 1) {
        Pattern *tuple = ARENA_NEW(checker->arena, Pattern);
        *tuple = (Pattern){.kind = PATTERN_TUPLE, .span = name->span};
        LIST_PUSH(checker->arena, &tuple->items, parameter);
        for (int i = 1; i < usage.least; i++)
            LIST_PUSH(checker->arena, &tuple->items, add_parameter(checker, call));
        parameter = tuple;
    }
    *name = (Expr){.kind = EXPR_FN, .span = name->span, .fn = {parameter, call}};
}
