// Tuples that pass into or out of a region travel as their items, so that nothing is allocated for
// them and each item can be followed by itself. Lowering does this where a type shows the tuple. A
// generic function's tuples show only here, once it is inlined.
#include "compiler/optimize/rewriter.h"

enum { MAX_LEAVES = 128 };

// ---- Parameters

// It stops counting once the limit is passed. Each tuple counts too, which bounds the depth.
static uint32_t count_parts(const Node *value, uint32_t count) {
    count++;
    for (uint32_t i = 0;
         value->op == OP_MAKE_TUPLE && i < value->operands.count && count <= MAX_LEAVES; i++)
        count = count_parts(ir_operand(value, i), count);
    return count;
}

// `form` is a value of the same type, whose tuples are known.
static void spread(Rewriter *r, const Carries *carries, const Node *form, Node *value, Nodes *out) {
    if (!carries->splits || form->op != OP_MAKE_TUPLE) {
        out->items[out->count++] = builder_refine(r->b, value, form);
        return;
    }
    for (uint32_t i = 0; i < form->operands.count; i++)
        spread(r, carries, ir_operand(form, i),
               REWRITER_APPLY(r, OP_FIELD, (int32_t)i, (Span){0}, value), out);
}

static Node *gather(Rewriter *r, const Carries *carries, const Node *form, Node ***next) {
    if (!carries->splits || form->op != OP_MAKE_TUPLE)
        return *(*next)++;
    Nodes items = builder_nodes(r->b, form->operands.count);
    for (uint32_t i = 0; i < items.count; i++)
        items.items[i] = gather(r, carries, ir_operand(form, i), next);
    return rewriter_apply(r, OP_MAKE_TUPLE, 0, items, (Span){0});
}

Carries rewriter_plan_carries(Rewriter *r, Nodes parameters, Nodes first) {
    if (first.count != parameters.count) // the arena is exhausted
        return (Carries){0};
    uint32_t parts = 0, varying = 0;
    for (uint32_t i = 0; i < parameters.count; i++) {
        if (parameters.items[i]->varies) {
            parts = count_parts(first.items[i], parts);
            varying++;
        }
    }
    const Region *region = parameters.count ? parameters.items[0]->region : NULL;
    bool has_room = region && parts + region->results.count < IR_MAX_WIDTH;
    Carries carries = {parameters, first, .splits = parts <= MAX_LEAVES && has_room};
    carries.leaves.count = carries.splits ? parts : varying;
    carries.leaves = rewriter_spread_carries(r, &carries, first);
    return carries;
}

Nodes rewriter_spread_carries(Rewriter *r, const Carries *carries, Nodes values) {
    if (carries->keeps_all)
        return values;
    Nodes leaves = {builder_nodes(r->b, carries->leaves.count).items, 0};
    for (uint32_t i = 0; i < carries->parameters.count; i++)
        if (carries->parameters.items[i]->varies)
            spread(r, carries, carries->first.items[i], values.items[i], &leaves);
    return leaves;
}

Nodes rewriter_gather_carries(Rewriter *r, const Carries *carries, Nodes leaves) {
    Nodes values = builder_copy(r->b, carries->first.items, carries->first.count);
    for (uint32_t i = 0; i < values.count; i++)
        if (carries->parameters.items[i]->varies)
            values.items[i] = gather(r, carries, values.items[i], &leaves.items);
    return values;
}

// ---- Results

// The size of the tuple that every BREAK in the block makes for one result: 0 if there is no such
// size, and `size` so far if there is no BREAK.
static int64_t common_size(Nodes block, uint32_t result, int64_t size) {
    for (uint32_t i = 0; i < block.count && size; i++) {
        const Node *node = block.items[i];
        if (ir_has_arm(node))
            size = common_size(*node->arm, result, size);
        if (node->op != IR_BREAK)
            continue;
        const Node *value = ir_operand(node, result);
        bool agrees = value->op == OP_MAKE_TUPLE && (size < 0 || size == value->operands.count);
        size = agrees ? value->operands.count : 0;
    }
    return size;
}

static void pass_items(Builder *b, Nodes block, uint32_t result, Nodes items) {
    for (uint32_t i = 0; i < block.count; i++) {
        Node *node = block.items[i];
        if (ir_has_arm(node))
            pass_items(b, *node->arm, result, items);
        if (node->op != IR_BREAK)
            continue;
        Nodes values = ir_operand(node, result)->operands;
        node->operands = builder_join(b, node->operands, values);
        for (uint32_t k = 0; k < items.count; k++)
            builder_learn_result(b, items.items[k], values.items[k]);
    }
}

// The items become further results. The tuple's own stays, unused, for dead code removal.
static Node *split(Rewriter *r, Region *region, uint32_t result, uint32_t first_id) {
    int64_t size = r->b->arena->exhausted ? 0 : common_size(region->body, result, -1);
    uint32_t first = region->results.count;
    if (size == 0 && r->jobs & REWRITE_DERIVE)
        rewriter_offer_stand_in(r, region, result, first_id);
    if (size <= 0 || first + size > MAX_LEAVES)
        return builder_refine(r->b, region->results.items[result], region->results.items[result]);
    Nodes items = builder_nodes(r->b, (uint32_t)size);
    IR_EACH (item, items)
        *item = builder_variable(r->b, IR_RESULT, region);
    pass_items(r->b, region->body, result, items);
    region->results = builder_join(r->b, region->results, items);
    for (uint32_t k = 0; k < items.count; k++)
        items.items[k] = split(r, region, first + k, first_id);
    return rewriter_apply(r, OP_MAKE_TUPLE, 0, items, (Span){0});
}

Nodes rewriter_split_results(Rewriter *r, Region *region, uint32_t first_id) {
    Nodes values = builder_copy(r->b, region->results.items, region->results.count);
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i]->kind == KIND_ANY)
            values.items[i] = split(r, region, i, first_id);
    return values;
}
