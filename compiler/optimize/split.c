#include <string.h>

#include "compiler/optimize/rewriter.h"

enum { MAX_RESULTS = 32 };

// The size of the tuple that every BREAK in the block makes for one result: 0 if there is no such
// size, and `size` so far if there is no BREAK.
static int64_t common_size(Nodes block, uint32_t result, int64_t size) {
    for (uint32_t i = 0; i < block.count && size; i++) {
        const Node *node = block.items[i];
        if (node->op == IR_WHEN)
            size = common_size(*node->arm, result, size);
        if (node->op != IR_BREAK)
            continue;
        const Node *value = ir_operand(node, result);
        bool agrees = value->op == OP_MAKE_TUPLE && (size < 0 || size == value->operands.count);
        size = agrees ? value->operands.count : 0;
    }
    return size;
}

static Nodes joined(Builder *b, Nodes first, Nodes second) {
    Nodes both = builder_nodes(b, first.count + second.count);
    memcpy(both.items, first.items, first.count * sizeof(Node *));
    memcpy(both.items + first.count, second.items, second.count * sizeof(Node *));
    return both;
}

static void pass_items(Builder *b, Nodes block, uint32_t result, Nodes items) {
    for (uint32_t i = 0; i < block.count && !b->arena->exhausted; i++) {
        Node *node = block.items[i];
        if (node->op == IR_WHEN)
            pass_items(b, *node->arm, result, items);
        if (node->op != IR_BREAK)
            continue;
        Nodes values = ir_operand(node, result)->operands;
        node->operands = joined(b, node->operands, values);
        for (uint32_t k = 0; k < items.count; k++)
            ir_refine(items.items[k], values.items[k]);
    }
}

// The items become further results. The tuple's own stays, unused, for dead code removal.
static Node *split(Rewriter *r, Region *region, uint32_t result) {
    int64_t size = r->b->arena->exhausted ? 0 : common_size(region->body, result, -1);
    uint32_t first = region->results.count;
    if (size <= 0 || first + size > MAX_RESULTS)
        return region->results.items[result];
    Nodes items = builder_variables(r->b, IR_RESULT, (uint32_t)size);
    pass_items(r->b, region->body, result, items);
    region->results = joined(r->b, region->results, items);
    for (uint32_t k = 0; k < items.count; k++)
        items.items[k] = split(r, region, first + k);
    return rewriter_apply(r, OP_MAKE_TUPLE, 0, items, (Span){0});
}

Nodes rewriter_split_results(Rewriter *r, Region *region) {
    Nodes values = builder_copy(r->b, region->results.items, region->results.count);
    for (uint32_t i = 0; i < values.count; i++)
        if (values.items[i]->kind == KIND_ANY)
            values.items[i] = split(r, region, i);
    return values;
}
