// Calls of the builtins that take a function: the loops and the derivatives.
#include "compiler/types/rules.h"

static Expr *operand_of(const Expr *call, uint32_t index) {
    return call->builtin.operands.items[index];
}

// Runs a rule on types that come from the call's function. `b` may be NULL.
static Type *constrain(Checker *checker, const Expr *call, const char *name, Rule *rule, Type *a,
                       Type *b) {
    return wait_constrain(
        checker,
        &(Constraint){
            .rule = rule, .name = name, .expr = call, .span = call->span, .operands = {a, b}});
}

static void mark_parameters(const Pattern *pattern) {
    if (pattern->kind == PATTERN_NAME)
        pattern->binding->is_in_loop = true;
    LIST_EACH (item, pattern->items)
        mark_parameters(*item);
}

static Type *check_build(Checker *checker, Expr *call) {
    Expr *function = operand_of(call, 1);
    Type *tensor = check_shape_operand(checker, call, 0), *indices[SHAPE_MAX_RANK];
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
    Type *part = checker->is_plain ? checker->real : type_real_variable(checker);
    uint32_t errors = report_count(checker);
    check_operand(checker, call, function, type_function(checker, index, part));
    if (report_count(checker) > errors && type_is(part, TYPE_VARIABLE))
        return checker->error;
    return type_is(part, TYPE_FLOAT) ? tensor
                                     : constrain(checker, call, "build", rule_stack, part, tensor);
}

static Type *check_map(Checker *checker, const Expr *call) {
    check_operand(checker, call, operand_of(call, 0),
                  type_function(checker, checker->real, checker->real));
    Expr *tensor = operand_of(call, 1);
    Constraint constraint = {.rule = rule_any_tensor,
                             .name = "map",
                             .expr = call,
                             .span = call->span,
                             .operands = {check_expr(checker, tensor)},
                             .spans = {tensor->span},
                             .result = check_expr(checker, tensor)};
    Type *type = wait_constrain(checker, &constraint);
    return constraint.failed ? checker->error : type;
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
    Type *naming = checker->is_plain ? NULL : type_variable(checker);
    uint32_t errors = report_count(checker);
    check_step(checker, call, type_tuple(checker, (Type *[]){state, output}, 2, naming));
    if (report_count(checker) > errors && type_is(output, TYPE_VARIABLE))
        output = checker->error;
    Type *rows = type_compound(checker, TYPE_TENSOR, &steps, 1);
    return type_pair(checker, state, constrain(checker, call, "scan", rule_stack, output, rows));
}

Type *check_loop(Checker *checker, Expr *call) {
    Builtin id = call->builtin.id;
    const Expr *function = operand_of(call, call->builtin.operands.count - 1);
    if (function->kind == EXPR_FN)
        mark_parameters(function->fn.parameter);
    return id == BUILTIN_BUILD  ? check_build(checker, call)
           : id == BUILTIN_MAP  ? check_map(checker, call)
           : id == BUILTIN_FOLD ? check_fold(checker, call)
                                : check_scan(checker, call);
}

// The type of the call's function, or NULL after an error.
static Type *check_function(Checker *checker, const Expr *call, const char *name, Type *result) {
    Type *type = type_function(checker, type_real_variable(checker), result);
    Diagnostic *error = check_against(checker, operand_of(call, 0), type);
    if (!error)
        return type->kind == TYPE_FUNCTION ? type : NULL;
    if (result == checker->real)
        REPORT_HINT(
            checker, error,
            "`%s` needs a function from floats or tensors to one float; `sum` or `mean` makes a tensor into one, and `jacobian` takes a function that gives a tensor",
            name);
    else
        REPORT_HINT(checker, error,
                    "`%s` needs a function from floats or tensors to floats or tensors", name);
    return NULL;
}

static Type *check_grad(Checker *checker, const Expr *call, const char *name) {
    const Type *function = check_function(checker, call, name, checker->real);
    if (!function)
        return checker->error;
    Type *parameter = function->items[0];
    constrain(checker, call, name, rule_floats, parameter, NULL);
    bool has_value = call->builtin.id == BUILTIN_VALUE_AND_GRAD;
    return type_function(checker, parameter,
                         has_value ? type_pair(checker, checker->real, parameter) : parameter);
}

static Type *check_jvp(Checker *checker, const Expr *call) {
    const Type *function = check_function(checker, call, "jvp", type_real_variable(checker));
    if (!function)
        return checker->error;
    Type *in = function->items[0], *out = function->items[1];
    if (!type_is(constrain(checker, call, "jvp", rule_floats, in, NULL), TYPE_ERROR))
        constrain(checker, call, "jvp", rule_floats, out, NULL);
    return type_function(checker, in, type_function(checker, in, type_pair(checker, out, out)));
}

static Type *check_jacobian(Checker *checker, const Expr *call, const char *name) {
    const Type *function = check_function(checker, call, name, type_real_variable(checker));
    if (!function)
        return checker->error;
    Type *in = function->items[0];
    return type_function(checker, in,
                         constrain(checker, call, name, rule_jacobian, in, function->items[1]));
}

// `hessian f` becomes `jacobian (grad f)`.
static Type *check_hessian(Checker *checker, Expr *call) {
    Expr *gradient = ARENA_NEW(checker->arena, Expr);
    *gradient = *call;
    gradient->builtin.id = BUILTIN_GRAD;
    gradient->type = check_grad(checker, gradient, "hessian");
    call->builtin.id = BUILTIN_JACOBIAN;
    call->builtin.operands = (ExprList){0};
    if (!LIST_PUSH(checker->arena, &call->builtin.operands, gradient))
        return checker->error;
    return check_jacobian(checker, call, "hessian");
}

Type *check_derivative(Checker *checker, Expr *call) {
    Builtin id = call->builtin.id;
    return id == BUILTIN_JVP        ? check_jvp(checker, call)
           : id == BUILTIN_JACOBIAN ? check_jacobian(checker, call, "jacobian")
           : id == BUILTIN_HESSIAN  ? check_hessian(checker, call)
                                    : check_grad(checker, call, builtin_name(id));
}
