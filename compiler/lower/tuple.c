// Small tuples travel as their leaves, so that a call or a turn of a loop allocates nothing.
#include "compiler/lower/lowering.h"

enum { WORK_PER_LEAF = 256 };

// Stops counting, and descending, once the tuple is known to be too large.
static uint32_t count_leaves(Type *type, uint32_t depth) {
    type = type_resolve(type);
    if (type->kind != TYPE_TUPLE)
        return 1;
    uint32_t count = depth < LOWER_MAX_LEAVES ? 0 : LOWER_MAX_LEAVES + 1;
    for (uint32_t i = 0; i < type->count && count <= LOWER_MAX_LEAVES; i++)
        count += count_leaves(type->items[i], depth + 1);
    return count;
}

uint32_t lower_leaf_count(Type *type) {
    uint32_t count = count_leaves(type, 0);
    return count <= LOWER_MAX_LEAVES ? count : 1;
}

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

uint32_t lower_count_all_leaves(Lowering *l, Type *type, Span span) {
    l->context->focus = span;
    return count_all_leaves(l->context, type, 0);
}

static void spread(Lowering *l, Node *value, Type *type, Node ***next) {
    type = type_resolve(type);
    if (type->kind != TYPE_TUPLE) {
        *(*next)++ = lower_typed(l, value, type);
        return;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        Node *item = context_exhausted(l->context) ? l->nothing : builder_field(l->b, value, i);
        spread(l, item, type->items[i], next);
    }
}

// A count of 1 is that of a tuple which is too large to spread, or of one that has a single leaf.
static bool is_one_leaf(Type *type, uint32_t count) {
    return count == 1 && count_leaves(type, 0) != 1;
}

void lower_spread(Lowering *l, Node *value, Type *type, Node **leaves, uint32_t count) {
    if (is_one_leaf(type, count))
        leaves[0] = lower_typed(l, value, type);
    else
        spread(l, value, type, &leaves);
}

static Node *gather(Lowering *l, Type *type, Node ***next) {
    type = type_resolve(type);
    if (type->kind != TYPE_TUPLE)
        return lower_typed(l, *(*next)++, type);
    if (context_exhausted(l->context))
        return l->nothing;
    Nodes items = builder_nodes(l->b, type->count);
    for (uint32_t i = 0; i < items.count; i++)
        items.items[i] = gather(l, type->items[i], next);
    return builder_apply(l->b, OP_MAKE_TUPLE, 0, items, (Span){0});
}

Node *lower_gather(Lowering *l, Type *type, Node **leaves, uint32_t count) {
    return is_one_leaf(type, count) ? lower_typed(l, leaves[0], type) : gather(l, type, &leaves);
}
