// `grad`, `jvp` and `jacobian`. Each becomes a function that spreads its argument into floats and
// tensors, and gives those to GRAD or IR_JVP. So no later stage differentiates with respect to a
// tuple.
#include "compiler/lower/lowering.h"

// A type, as the list of its floats and tensors.
typedef struct {
    Type *type;
    uint32_t count;
} Leaves;

static Leaves leaves_of(Lowering *l, Type *type, Span span) {
    return (Leaves){type, lower_count_all_leaves(l, type, span)};
}

static Nodes spread(Lowering *l, Node *value, Leaves leaves) {
    Nodes nodes = builder_nodes(l->b, context_exhausted(l->context) ? 0 : leaves.count);
    if (nodes.count)
        lower_spread(l, value, leaves.type, nodes.items, nodes.count);
    return nodes;
}

static Node *gather(Lowering *l, Nodes nodes, Leaves leaves) {
    return context_exhausted(l->context) ? l->nothing
                                         : lower_gather(l, leaves.type, nodes.items, leaves.count);
}

// Gathers a value from a tuple's items, starting at `first`.
static Node *gather_items(Lowering *l, Node *tuple, uint32_t first, Leaves leaves) {
    Nodes items = builder_nodes(l->b, context_exhausted(l->context) ? 0 : leaves.count);
    for (uint32_t i = 0; i < items.count && !context_exhausted(l->context); i++)
        items.items[i] = builder_field(l->b, tuple, first + i);
    return gather(l, items, leaves);
}

static Node *open_function(Lowering *l, Scope *scope) {
    return builder_open_function(l->b, scope, 1)->region.parameters.items[0];
}

static Node *close_function(Lowering *l, Node *result) {
    builder_break(l->b, BUILDER_NODES(l->b, result));
    return builder_place(l->b, builder_close_function(l->b));
}

// Opens `fn (leaves…) -> f parameter`, and returns that call's value.
static Node *open_spread_call(Lowering *l, Scope *scope, Node *f, Leaves in) {
    uint32_t count = context_exhausted(l->context) ? 0 : in.count;
    Nodes parameters = builder_open_function(l->b, scope, count)->region.parameters;
    return EMIT(l, OP_CALL, 0, (Span){0}, gather(l, parameters, in), f);
}

// Gives a tuple of f's value and the gradient of each leaf.
static Node *grad(Lowering *l, Node *f, Node *point, Leaves in, Span span) {
    Nodes points = spread(l, point, in);
    if (type_resolve(in.type)->kind == TYPE_TUPLE) {
        Scope scope;
        f = close_function(l, open_spread_call(l, &scope, f, in));
    }
    return builder_apply(l->b, OP_GRAD, 0, builder_join(l->b, points, (Nodes){&f, 1}), span);
}

Node *lower_grad(Lowering *l, const Expr *call) {
    Node *f = lower_value(l, call->builtin.operands.items[0]);
    Leaves in = leaves_of(l, lower_item(call->type, 0), call->span);
    Scope scope;
    Node *all = grad(l, f, open_function(l, &scope), in, call->span);
    Node *gradient = gather_items(l, all, 1, in);
    if (call->builtin.id == BUILTIN_GRAD)
        return close_function(l, gradient);
    Node *value = builder_settle(l->b, builder_field(l->b, all, 0), KIND_FLOAT, 0, NULL);
    return close_function(l, EMIT(l, OP_MAKE_TUPLE, 0, call->span, value, gradient));
}

// Gives a tuple of the leaves of f's value, and then their tangents.
static Node *jvp(Lowering *l, Node *f, Node *point, Node *tangent, Leaves in, Leaves out,
                 Span span) {
    Nodes points = spread(l, point, in);
    Nodes operands = builder_join(l->b, points, spread(l, tangent, in));
    Scope scope;
    Nodes values = spread(l, open_spread_call(l, &scope, f, in), out);
    f = close_function(l, builder_apply(l->b, OP_MAKE_TUPLE, 0, values, span));
    Node *node = builder_node(l->b, IR_JVP, builder_join(l->b, operands, (Nodes){&f, 1}), span);
    Buffer ranks = {0};
    IR_EACH (value, values)
        buffer_add_char(&ranks, (char)(*value)->rank);
    builder_set_payload(l->b, node, &ranks);
    return builder_place(l->b, node);
}

Node *lower_jvp(Lowering *l, const Expr *call) {
    const Expr *function = call->builtin.operands.items[0];
    Node *f = lower_value(l, function);
    Leaves in = leaves_of(l, lower_item(function->type, 0), call->span);
    Leaves out = leaves_of(l, lower_item(function->type, 1), call->span);
    Scope outer, inner;
    Node *point = open_function(l, &outer), *tangent = open_function(l, &inner);
    Node *all = jvp(l, f, point, tangent, in, out, call->span);
    Node *value = gather_items(l, all, 0, out), *slope = gather_items(l, all, out.count, out);
    return close_function(l,
                          close_function(l, EMIT(l, OP_MAKE_TUPLE, 0, call->span, value, slope)));
}

// ---- The Jacobian of a function from tensors to tensors, as a matrix

typedef struct {
    Node *f, *point;
    Leaves in, out;
    Node *rows, *columns;
    Span span;
} Jacobian;

// The function has run once already, so these runs neither print nor fail as that one could.
static Node *as_rerun(Node *derivative) {
    derivative->is_rerun = derivative->is_quiet = true;
    return derivative;
}

static Node *column(Lowering *l, const Jacobian *j, Node *index) {
    Builder *b = l->b;
    Node *zeros =
        builder_with_sizes(b, OP_FILL, builder_float(b, 0), BUILDER_NODES(b, j->columns), j->span);
    Node *unit = builder_apply_safe(b, OP_INDEX_SET,
                                    BUILDER_NODES(b, zeros, builder_float(b, 1), index), j->span);
    unit = lower_reshape(l, unit, builder_sizes(b, j->point), j->span);
    Node *all = as_rerun(jvp(l, j->f, j->point, unit, j->in, j->out, j->span));
    return lower_reshape(l, gather_items(l, all, 1, j->out), BUILDER_NODES(b, j->rows), j->span);
}

static Node *row(Lowering *l, const Jacobian *j, Node *index) {
    Builder *b = l->b;
    Scope scope;
    Node *value = lower_typed(l, open_spread_call(l, &scope, j->f, j->in), j->out.type);
    Node *flat = lower_reshape(l, value, BUILDER_NODES(b, j->rows), j->span);
    Node *element = builder_apply_safe(b, OP_INDEX, BUILDER_NODES(b, flat, index), j->span);
    Node *all = as_rerun(grad(l, close_function(l, element), j->point, j->in, j->span));
    return lower_reshape(l, gather_items(l, all, 1, j->in), BUILDER_NODES(b, j->columns), j->span);
}

static Node *stack(Lowering *l, const Jacobian *j, Node *count,
                   Node *(*line)(Lowering *, const Jacobian *, Node *)) {
    Loop loop;
    builder_open_loop(l->b, &loop, count, (Nodes){0}, j->span);
    Output output = {GATHER_STACK, .value = line(l, j, loop.index)};
    return builder_close_loop(l->b, &loop, (Nodes){0}, &output, 1).items[0];
}

// Forward mode takes a run for each column, and reverse mode one for each row.
static Node *matrix_by_fewer_runs(Lowering *l, const Jacobian *j) {
    Scope scope, arm;
    Node *is_tall = EMIT(l, OP_ILE, 0, j->span, j->columns, j->rows);
    builder_open_region(l->b, &scope, (Nodes){0}, 1);
    builder_open_arm(l->b, &arm);
    Node *columns = stack(l, j, j->columns, column);
    builder_break(l->b, BUILDER_NODES(l->b, EMIT(l, OP_TENSOR_TRANSPOSE, 0, j->span, columns)));
    builder_close_arm(l->b, is_tall);
    builder_break(l->b, BUILDER_NODES(l->b, stack(l, j, j->rows, row)));
    return builder_close_region(l->b, (Nodes){0}).items[0];
}

static Node *jacobian(Lowering *l, Jacobian *j) {
    if (lower_rank(j->out.type) == 0)
        return gather_items(l, grad(l, j->f, j->point, j->in, j->span), 1, j->in);
    if (lower_rank(j->in.type) == 0) {
        Node *all = jvp(l, j->f, j->point, builder_float(l->b, 1), j->in, j->out, j->span);
        return gather_items(l, all, 1, j->out);
    }
    Node *value = lower_typed(l, EMIT(l, OP_CALL, 0, j->span, j->point, j->f), j->out.type);
    Nodes out = builder_sizes(l->b, value), in = builder_sizes(l->b, j->point);
    j->rows = builder_product(l->b, out);
    j->columns = builder_product(l->b, in);
    return lower_reshape(l, matrix_by_fewer_runs(l, j), builder_join(l->b, out, in), j->span);
}

Node *lower_jacobian(Lowering *l, const Expr *call) {
    const Expr *function = call->builtin.operands.items[0];
    Jacobian j = {.f = lower_value(l, function),
                  .in = {lower_item(function->type, 0), 1},
                  .out = {lower_item(function->type, 1), 1},
                  .span = call->span};
    Scope scope;
    j.point = lower_typed(l, open_function(l, &scope), j.in.type);
    return close_function(l, jacobian(l, &j));
}
