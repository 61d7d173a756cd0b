// Calls of builtins.
#include <inttypes.h>

#include "compiler/types/checker.h"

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

static void check_operand(Checker *checker, const Expr *call, Expr *operand, Type *expected) {
    Diagnostic *error = check_against(checker, operand, expected);
    if (error && error->note_count == 0)
        report_usage(checker, error, call->builtin.id);
}

static void check_conversion(Checker *checker, const Expr *call, Type *from, Type *to) {
    Expr *operand = operand_of(call, 0);
    if (type_is(check_expr(checker, operand), to->kind)) {
        checker->mismatch = (Mismatch){MISMATCH_TYPE, type_resolve(operand->type), from};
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
    if (call->builtin.operands.count == 1)
        return constrain_one(checker, call, rule_any_tensor, checker->real);
    return take_axis(checker, call) ? constrain_one(checker, call, rule_reduce_axis, NULL)
                                    : checker->error;
}

static Type *check_size(Checker *checker, Expr *call) {
    call->builtin.dimension =
        take_axis(checker, call) ? constrain_one(checker, call, rule_size, NULL) : checker->error;
    return checker->integer;
}

// Puts a shape's sizes in its place among the operands, and returns a tensor of that shape.
static Type *spread_shape(Checker *checker, Expr *call, uint32_t index) {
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
    return constrain(checker, call, rule_reshape, tensor, NULL, spread_shape(checker, call, 1));
}

static Type *check_build(Checker *checker, Expr *call) {
    Expr *function = operand_of(call, 1);
    Type *tensor = spread_shape(checker, call, 0), *indices[SHAPE_MAX_RANK];
    if (tensor->kind == TYPE_FLOAT) {
        report_usage(checker,
                     report(checker, "invalid-shape", call->span,
                            "build requires a shape with at least one axis"),
                     BUILTIN_BUILD);
        tensor = checker->error;
    }
    for (uint32_t axis = 0; axis < tensor->count; axis++)
        indices[axis] = checker->integer;
    Type *index =
        tensor->count ? type_compound(checker, TYPE_TUPLE, indices, tensor->count) : tensor;
    check_operand(checker, call, function, type_function(checker, index, checker->real));
    return tensor;
}

static Type *check_map(Checker *checker, const Expr *call) {
    check_operand(checker, call, operand_of(call, 0),
                  type_function(checker, checker->real, checker->real));
    Expr *tensor = operand_of(call, 1);
    return constrain(checker, call, rule_any_tensor, tensor, NULL, check_expr(checker, tensor));
}

// Checks the function of a `fold` or a `scan`.
static void check_step(Checker *checker, const Expr *call, Type *result) {
    const Expr *start = operand_of(call, 1);
    Type *parameter = type_pair(checker, checker->integer, start->type);
    uint32_t errors = report_count(checker);
    Diagnostic *misfit =
        check_against(checker, operand_of(call, 2), type_function(checker, parameter, result));
    // An int that turns up in the body, where a float was meant, has likely come from the state.
    Diagnostic *error =
        misfit || !report_mixes_numbers(checker) ? misfit : report_only_since(checker, errors);
    if (!error)
        return;
    REPORT_NOTE(checker, error, start->span,
                "the function gets an int index and then the state, which starts as %s",
                report_type(checker, start->type));
    report_usage(checker, misfit, call->builtin.id);
}

static Type *check_fold(Checker *checker, const Expr *call) {
    check_operand(checker, call, operand_of(call, 0), checker->integer);
    Type *state = check_expr(checker, operand_of(call, 1));
    check_step(checker, call, state);
    return state;
}

static Type *check_scan(Checker *checker, const Expr *call) {
    Type *steps = size_check(checker, operand_of(call, 0));
    Type *state = check_expr(checker, operand_of(call, 1)), *output = type_variable(checker);
    check_step(checker, call, type_pair(checker, state, output));
    Constraint stack = {.rule = rule_stack,
                        .name = "scan",
                        .expr = call,
                        .span = call->span,
                        .operands = {output, steps},
                        .spans = {operand_of(call, 2)->span}};
    return type_pair(checker, state, wait_constrain(checker, &stack));
}

static Type *check_grad(Checker *checker, const Expr *call) {
    Expr *function = operand_of(call, 0);
    const char *name = builtin_name(call->builtin.id);
    Type *parameter = type_variable(checker);
    unify_mark(checker, parameter, TYPE_MARK_REAL);
    Diagnostic *error =
        check_against(checker, function, type_function(checker, parameter, checker->real));
    if (error) {
        REPORT_HINT(
            checker, error,
            "`%s` needs a function from floats or tensors to one float; `sum` or `mean` makes a tensor into one",
            name);
        return checker->error;
    }
    wait_constrain(checker, &(Constraint){.rule = rule_differentiable,
                                          .name = name,
                                          .expr = call,
                                          .span = call->span,
                                          .operands = {parameter},
                                          .spans = {function->span}});
    bool has_value = call->builtin.id == BUILTIN_VALUE_AND_GRAD;
    return type_function(checker, parameter,
                         has_value ? type_pair(checker, checker->real, parameter) : parameter);
}

static bool check_operand_count(Checker *checker, const Expr *call) {
    BuiltinUsage usage = builtin_usage(call->builtin.id);
    uint32_t count = call->builtin.operands.count;
    if (count >= usage.least && count <= usage.most)
        return true;
    Diagnostic *error =
        report(checker, "operand-count", call->span, "%s takes %s%d operand%s, not %u",
               builtin_name(call->builtin.id), usage.least < usage.most ? "1 or " : "", usage.most,
               usage.most == 1 ? "" : "s", count);
    report_usage(checker, error, call->builtin.id);
    return false;
}

Type *check_call(Checker *checker, Expr *call) {
    if (!check_operand_count(checker, call))
        return checker->error;
    Expr *first = operand_of(call, 0);
    if (call->builtin.id == BUILTIN_ATAN2 ||
        (call->builtin.id >= BUILTIN_LOG1P && call->builtin.id <= BUILTIN_LGAMMA)) {
        report(checker, "unsupported", call->span, "This builtin is not supported");
        return checker->error;
    }
    switch (builtin_form(call->builtin.id)) {
    case FORM_ELEMENTWISE:
        return constrain_one(checker, call,
                             call->builtin.id == BUILTIN_ABS ? rule_number : rule_real, NULL);
    case FORM_POWER: {
        Type *type = constrain_one(checker, call, rule_real, NULL);
        check_operand(checker, call, operand_of(call, 1), checker->real);
        return type;
    }
    case FORM_PAIRWISE: return constrain_two(checker, call, rule_arithmetic);
    case FORM_TO_FLOAT:
        check_conversion(checker, call, checker->integer, checker->real);
        return checker->real;
    case FORM_TO_INT:
        check_conversion(checker, call, checker->real, checker->integer);
        return checker->integer;
    case FORM_REDUCE: return check_reduce(checker, call);
    case FORM_ARG_REDUCE: return constrain_one(checker, call, rule_vectors, NULL);
    case FORM_SOFTMAX:
        return constrain_one(checker, call, rule_any_tensor, check_expr(checker, first));
    case FORM_SIZE: return check_size(checker, call);
    case FORM_BROADCAST:
        return take_axis(checker, call) ? constrain_two(checker, call, rule_broadcast)
                                        : checker->error;
    case FORM_DOT: return constrain_two(checker, call, rule_dot);
    case FORM_OUTER: return constrain_two(checker, call, rule_vectors);
    case FORM_CONCAT: return constrain_two(checker, call, rule_concat);
    case FORM_TRANSPOSE: return constrain_one(checker, call, rule_transpose, NULL);
    case FORM_RESHAPE: return check_reshape(checker, call);
    case FORM_FILL: return spread_shape(checker, call, 0);
    case FORM_RANDOM:
        check_operand(checker, call, first, checker->integer);
        return spread_shape(checker, call, 1);
    case FORM_BUILD: return check_build(checker, call);
    case FORM_MAP: return check_map(checker, call);
    case FORM_FOLD: return check_fold(checker, call);
    case FORM_SCAN: return check_scan(checker, call);
    case FORM_GRAD: return check_grad(checker, call);
    case FORM_PREDICATE:
    case FORM_CONSTANT:
    case FORM_NORM:
    case FORM_CUMSUM:
    case FORM_UPDATE:
    case FORM_TAKE:
    case FORM_SORT:
    case FORM_EYE:
    case FORM_DIAGONAL:
    case FORM_SOLVE:
    case FORM_SQUARE:
    case FORM_LOGDET:
    case FORM_EIGH:
    case FORM_JVP:
    case FORM_JACOBIAN:
    case FORM_HESSIAN:
    case FORM_STOP_GRADIENT:
    case FORM_TRY:
    case FORM_PRINT: report(checker, "unsupported", call->span, "This builtin is not supported");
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
    *name = (Expr){.kind = EXPR_NAME, .span = call->span, .name = {binding->name, binding}};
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
