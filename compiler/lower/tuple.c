// Small tuples travel as their leaves, so that a call or a turn of a loop allocates nothing.
#include "compiler/lower/lowering.h"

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

static void spread(Lowering *l, Node *value, Type *type, Node ***next) {
    type = type_resolve(type);
    if (type->kind != TYPE_TUPLE) {
        *(*next)++ = lower_typed(value, type);
        return;
    }
    for (uint32_t i = 0; i < type->count; i++) {
        Node *item = context_exhausted(l->context) ? l->nothing : builder_field(l->b, value, i);
        spread(l, item, type->items[i], next);
    }
}

void lower_spread(Lowering *l, Node *value, Type *type, Node **leaves, uint32_t count) {
    if (count == 1)
        leaves[0] = lower_typed(value, type);
    else
        spread(l, value, type, &leaves);
}

static Node *gather(Lowering *l, Type *type, Node ***next) {
    type = type_resolve(type);
    if (type->kind != TYPE_TUPLE)
        return lower_typed(*(*next)++, type);
    if (context_exhausted(l->context))
        return l->nothing;
    Nodes items = builder_nodes(l->b, type->count);
    for (uint32_t i = 0; i < items.count; i++)
        items.items[i] = gather(l, type->items[i], next);
    return builder_apply(l->b, OP_MAKE_TUPLE, 0, items, (Span){0});
}

Node *lower_gather(Lowering *l, Type *type, Node **leaves, uint32_t count) {
    return count == 1 ? lower_typed(leaves[0], type) : gather(l, type, &leaves);
}
