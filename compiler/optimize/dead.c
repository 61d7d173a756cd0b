// Dead code elimination. One walk from the end meets every use of a value before the value.
#include "compiler/optimize/optimize.h"

static void drop_in_block(Nodes *block, const Region *region);

// Keeps those of `values`, one for each result, whose result is used.
static void keep_for_used_results(Nodes *values, Nodes results) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < results.count; i++)
        if (results.items[i]->uses)
            values->items[count++] = values->items[i];
    values->count = count;
}

static bool is_needed(const Node *node) {
    if (node->op == IR_REGION)
        IR_EACH (result, node->region->results)
            if ((*result)->uses)
                return true;
    return node->uses || node->op == IR_WHEN || ir_is_terminator(node) || ir_has_effect(node);
}

static void keep(Node *node, const Region *region) {
    if (node->op == IR_BREAK) {
        keep_for_used_results(&node->operands, region->results);
    } else if (node->op == IR_WHEN) {
        drop_in_block(node->arm, region);
    } else if (node->op == IR_LAMBDA) {
        optimize_drop_dead(node->function);
    } else if (node->op == IR_REGION) {
        drop_in_block(&node->region->body, node->region);
        keep_for_used_results(&node->region->results, node->region->results);
    }
    IR_EACH (operand, node->operands)
        (*operand)->uses++;
}

static void drop_in_block(Nodes *block, const Region *region) {
    uint32_t first = block->count;
    for (uint32_t i = block->count; i-- > 0;) {
        Node *node = block->items[i];
        arena_read_ahead(node, ARENA_BACKWARD);
        if (is_needed(node)) {
            keep(node, region);
            block->items[--first] = node;
        }
    }
    *block = (Nodes){block->items + first, block->count - first};
}

void optimize_drop_dead(Function *entry) {
    entry->region.results.items[0]->uses = 1;
    drop_in_block(&entry->region.body, &entry->region);
}
