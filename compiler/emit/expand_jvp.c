// Forward mode for a function that the compiler could not differentiate, by the VM's tape, which
// only runs backwards.
//
// Let J be the Jacobian of f at x, and t the tangent. The gradient of `dot(u, f x)` along x is u J.
// So `dot(u J, t)` is linear in u, and its gradient along u is J t, wherever it is taken. It is
// taken at u = 0, where the inner gradient is zero and cannot fail.
#include "compiler/emit/expander.h"

typedef struct {
    Builder *b;
    Node *function;
    Nodes points, tangents;
    Text ranks; // of the function's values
    Span span;
} Jvp;

static Node *typed(Builder *b, Node *value, uint32_t rank) {
    return builder_settle(b, value, rank ? KIND_TENSOR : KIND_FLOAT, rank, NULL);
}

// The sum of the products of each weight with an item of the tuple, from item `first` on.
static Node *weigh(const Jvp *j, Nodes weights, Node *tuple, uint32_t first) {
    Builder *b = j->b;
    Node *total = builder_float(b, 0);
    for (uint32_t i = 0; i < weights.count && !b->arena->exhausted; i++) {
        Node *item = typed(b, builder_field(b, tuple, first + i), weights.items[i]->rank);
        Node *product = BUILDER_APPLY(b, OP_MTIMES, 0, j->span, weights.items[i], item);
        if (product->rank)
            product = BUILDER_APPLY(b, OP_SUM, AXIS_ALL, j->span, product);
        total = BUILDER_APPLY(b, OP_TADD, 0, j->span, total, product);
    }
    return total;
}

static Node *call(const Jvp *j, Opcode op, Nodes arguments, Node *function, Span span) {
    return builder_apply(j->b, op, 0, builder_join(j->b, arguments, (Nodes){&function, 1}), span);
}

static Node *close_function(Builder *b, Node *value) {
    builder_break(b, BUILDER_NODES(b, value));
    return builder_place(b, builder_close_function(b));
}

// `fn u -> dot(grad (fn x -> dot(u, f x)) points, tangents)`
static Node *linear_function(const Jvp *j) {
    Builder *b = j->b;
    Scope outer, inner;
    Nodes u = builder_open_function(b, &outer, (uint32_t)j->ranks.size)->region.parameters;
    for (uint32_t i = 0; i < u.count; i++)
        typed(b, u.items[i], (uint8_t)j->ranks.data[i]);
    Nodes x = builder_open_function(b, &inner, j->points.count)->region.parameters;
    Node *weighed = close_function(b, weigh(j, u, call(j, OP_CALL, x, j->function, (Span){0}), 0));
    Node *gradient = call(j, OP_GRAD, j->points, weighed, (Span){0});
    return close_function(b, weigh(j, j->tangents, gradient, 1));
}

static void mute(Builder *b, int32_t change) {
    builder_apply(b, OP_MUTE, change, (Nodes){0}, (Span){0});
}

// The node itself becomes the tuple of values and tangents, so that its uses stand.
void expand_jvp(Builder *b, Node *jvp) {
    uint32_t count = jvp->operands.count / 2;
    Jvp j = {b,
             ir_last(jvp->operands),
             ir_range(jvp->operands, 0, count),
             ir_range(jvp->operands, count, 2 * count),
             *jvp->payload,
             jvp->span};
    Node *linear = linear_function(&j);
    b->origin.calls = jvp->calls;
    if (jvp->is_quiet)
        mute(b, 1);
    Node *values = call(&j, OP_CALL, j.points, j.function, j.span);
    Nodes items = builder_nodes(b, 2 * (uint32_t)j.ranks.size),
          zeros = builder_nodes(b, items.count / 2);
    for (uint32_t i = 0; i < zeros.count && !b->arena->exhausted; i++) {
        Node *value = items.items[i] =
            typed(b, builder_field(b, values, i), (uint8_t)j.ranks.data[i]);
        zeros.items[i] =
            builder_with_sizes(b, OP_FILL, builder_float(b, 0), builder_sizes(b, value), j.span);
    }
    if (!jvp->is_quiet)
        mute(b, 1);
    Node *slopes = call(&j, OP_GRAD, zeros, linear, j.span);
    mute(b, -1);
    b->origin.calls = NULL;
    for (uint32_t i = 0; i < zeros.count && !b->arena->exhausted; i++)
        items.items[zeros.count + i] = builder_field(b, slopes, 1 + i);
    jvp->op = OP_MAKE_TUPLE;
    jvp->operands = items;
    jvp->number = 0;
    jvp->is_quiet = false;
    builder_keep(b, jvp);
}
