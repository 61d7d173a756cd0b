// Functions and calls. A call that gives a named function all its arguments goes straight to its
// worker. Any other use of the name makes a wrapper, which collects them one at a time.
#include "compiler/lower/lowering.h"
#include "compiler/types/builtin.h"

static Type *parameter_type(const Expr *fn) {
    return fn->fn.parameter->type;
}

// The arguments of a worker, as they are collected.
typedef struct {
    Node *leaves[LOWER_MAX_ARITY + 1]; // with room for the callee
    uint32_t count;
} Arguments;

static void add_argument(Lowering *l, Arguments *arguments, const Expr *fn, Node *value) {
    uint32_t count = lower_leaf_count(parameter_type(fn));
    // The worker may be more general than this use of it, so its own types say how to spread.
    lower_spread(l, value, parameter_type(fn), arguments->leaves + arguments->count, count);
    arguments->count += count;
}

static void lower_arguments(Lowering *l, const Local *local, const Expr *apply, Arguments *out) {
    const Expr *fn = local->fn;
    out->count = 0;
    for (uint32_t i = 0; i < local->levels; i++, fn = fn->fn.body)
        add_argument(l, out, fn, lower_value(l, apply->run.links.items[i].operand));
}

static Node *worker_of(Lowering *l, const Local *local) {
    return local->value ? local->value : builder_self(l->b, local->function);
}

static Node *call_worker(Lowering *l, const Local *local, Arguments *arguments, Span span) {
    arguments->leaves[arguments->count] = worker_of(l, local);
    Nodes operands = builder_copy(l->b, arguments->leaves, arguments->count + 1);
    return builder_apply(l->b, OP_CALL, 0, operands, span);
}

static Node *wrap(Lowering *l, const Local *local, const Expr *fn, uint32_t levels,
                  Arguments *arguments) {
    if (levels == 0)
        return call_worker(l, local, arguments, (Span){0});
    Scope scope;
    Function *wrapper = builder_open_function(l->b, &scope, 1);
    add_argument(l, arguments, fn, wrapper->region.parameters.items[0]);
    builder_break(l->b, BUILDER_NODES(l->b, wrap(l, local, fn->fn.body, levels - 1, arguments)));
    return builder_place(l->b, builder_close_function(l->b));
}

Node *lower_name(Lowering *l, const Binding *binding) {
    const Local *local = &l->locals[binding->id];
    if (!local->levels && local->value)
        return local->value;
    if (!local->levels)
        return builder_apply(l->b, OP_LOAD_GLOBAL, (int32_t)binding->global_slot, (Nodes){0},
                             binding->span);
    if (local->function->region.parameters.count == 1)
        return worker_of(l, local);
    return wrap(l, local, local->fn, local->levels, &(Arguments){0});
}

Node *lower_lambda(Lowering *l, const Expr *fn) {
    Scope scope;
    Function *function = builder_open_function(l->b, &scope, 1);
    Node *parameter = lower_typed(l, function->region.parameters.items[0], parameter_type(fn));
    lower_bind(l, fn->fn.parameter, parameter);
    lower_tail(l, fn->fn.body);
    return builder_place(l->b, builder_close_function(l->b));
}

// Sets how many levels the worker takes, and returns how many leaves they have.
static uint32_t plan_worker(Local *local) {
    uint32_t arity = 0;
    for (const Expr *fn = local->fn; fn->kind == EXPR_FN; fn = fn->fn.body, local->levels++) {
        uint32_t count = lower_leaf_count(parameter_type(fn));
        if (arity + count > LOWER_MAX_ARITY)
            break;
        arity += count;
    }
    return arity;
}

void lower_define_function(Lowering *l, const Binding *binding, const Expr *fn) {
    Local *local = &l->locals[binding->id];
    *local = (Local){.fn = fn};
    Scope scope;
    local->function = builder_open_function(l->b, &scope, plan_worker(local));
    Node **leaves = local->function->region.parameters.items;
    for (uint32_t level = 0; level < local->levels; level++, fn = fn->fn.body) {
        uint32_t count = lower_leaf_count(parameter_type(fn));
        lower_bind(l, fn->fn.parameter, lower_gather(l, parameter_type(fn), leaves, count));
        leaves += count;
    }
    lower_tail(l, fn);
    local->value = builder_place(l->b, builder_close_function(l->b));
}

// The worker that a call can go straight to, or NULL.
static const Local *known_callee(const Lowering *l, const Expr *apply) {
    const Expr *callee = apply->run.first;
    if (callee->kind != EXPR_NAME)
        return NULL;
    const Local *local = &l->locals[callee->name.binding->id];
    return local->levels && local->levels <= apply->run.links.count ? local : NULL;
}

static Node *lower_direct_call(Lowering *l, const Local *local, const Expr *apply) {
    const Link *last = &apply->run.links.items[local->levels - 1];
    Arguments arguments;
    lower_arguments(l, local, apply, &arguments);
    return lower_typed(l, call_worker(l, local, &arguments, last->span), last->type);
}

static bool is_derivative(const Expr *expr) {
    if (expr->kind != EXPR_BUILTIN)
        return false;
    BuiltinForm form = builtin_form(expr->builtin.id);
    return form == FORM_GRAD || form == FORM_JVP || form == FORM_JACOBIAN;
}

Node *lower_apply(Lowering *l, const Expr *apply) {
    const Local *local = known_callee(l, apply);
    Node *value = local ? lower_direct_call(l, local, apply) : lower_value(l, apply->run.first);
    for (uint32_t i = local ? local->levels : 0;
         i < apply->run.links.count && !context_exhausted(l->context); i++) {
        const Link *link = &apply->run.links.items[i];
        Node *argument = lower_value(l, link->operand);
        // In `grad f x`, an error gets one note for the derivative, and not a second for its call.
        Span span = is_derivative(apply->run.first) ? (Span){0} : link->span;
        value = lower_typed(l, EMIT(l, OP_CALL, 0, span, argument, value), link->type);
    }
    return value;
}

bool lower_self_tail_call(Lowering *l, const Expr *apply) {
    const Local *local = context_exhausted(l->context) ? NULL : known_callee(l, apply);
    if (!local || local->levels != apply->run.links.count ||
        l->b->scope->region != &local->function->region)
        return false;
    Arguments arguments;
    lower_arguments(l, local, apply, &arguments);
    builder_repeat(l->b, builder_copy(l->b, arguments.leaves, arguments.count));
    return true;
}
