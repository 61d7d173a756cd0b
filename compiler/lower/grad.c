// `grad f` becomes a function that spreads its argument into floats and tensors, and gives them to
// the GRAD instruction. So nothing after this stage has to differentiate with respect to a tuple.
#include "compiler/lower/lowering.h"

enum { WORK_PER_LEAF = 256 };

// A type shares its parts, so it may have far more leaves than the source has bytes.
static uint32_t count_all_leaves(Context *context, Type *type, uint32_t depth) {
    type = type_resolve(type);
    if (depth > CONTEXT_MAX_NESTING)
        context_give_up(context, context->focus);
    if (!context_spend(context, WORK_PER_LEAF) || type->kind != TYPE_TUPLE)
        return 1;
    uint32_t count = 0;
    for (uint32_t i = 0; i < type->count && !context_exhausted(context); i++)
        count += count_all_leaves(context, type->items[i], depth + 1);
    return count;
}

// `fn (leaves…) -> f parameter`
static Node *function_of_leaves(Lowering *l, Node *f, Type *type, uint32_t count, Span span) {
    if (count == 1)
        return f;
    Scope scope;
    Nodes leaves = builder_open_function(l->b, &scope, count)->region.parameters;
    Node *parameter = leaves.count ? lower_gather(l, type, leaves.items, count) : l->nothing;
    builder_break(l->b, BUILDER_NODES(l->b, EMIT(l, OP_CALL, 0, span, parameter, f)));
    return builder_place(l->b, builder_close_function(l->b));
}

static Node *differentiate(Lowering *l, const Expr *call, Node *f, Node *point, uint32_t count) {
    Type *type = lower_item(call->type, 0);
    Nodes operands = builder_nodes(l->b, count + 1), gradients = builder_nodes(l->b, count);
    if (context_exhausted(l->context))
        return l->nothing;
    lower_spread(l, point, type, operands.items, count);
    operands.items[count] = function_of_leaves(l, f, type, count, call->span);
    Node *all = builder_apply(l->b, OP_GRAD, 0, operands, call->span);
    for (uint32_t i = 0; i < count; i++)
        gradients.items[i] =
            context_exhausted(l->context) ? l->nothing : builder_field(l->b, all, 1 + i);
    Node *gradient = lower_gather(l, type, gradients.items, count);
    if (call->builtin.id == BUILTIN_GRAD)
        return gradient;
    Node *value =
        lower_typed(builder_field(l->b, all, 0), lower_item(lower_item(call->type, 1), 0));
    return EMIT(l, OP_MAKE_TUPLE, 0, call->span, value, gradient);
}

Node *lower_grad(Lowering *l, const Expr *call) {
    Node *f = lower_value(l, call->builtin.operands.items[0]);
    l->context->focus = call->span;
    uint32_t count = count_all_leaves(l->context, lower_item(call->type, 0), 0);
    Scope scope;
    Node *point = builder_open_function(l->b, &scope, 1)->region.parameters.items[0];
    builder_break(l->b, BUILDER_NODES(l->b, differentiate(l, call, f, point, count)));
    return builder_place(l->b, builder_close_function(l->b));
}
