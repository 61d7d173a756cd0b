// Chooses the slices that need no copy. A VIEW keeps all of its tensor alive, and stops that tensor
// from being updated in place. So a SLICE becomes one only if all its uses come soon, before any
// update or call, and each of them just reads it.
#include "compiler/emit/emit.h"

enum { MAX_REACH = 64 };

// Whether what the instruction gives may hold on to that operand.
static bool retains(const Node *user, uint32_t operand) {
    if (ir_is_update(user))
        return operand == 0;
    return user->op >= OPCODE_COUNT || user->op == OP_RESHAPE || user->op == OP_MCONSTANT ||
           opcode_table[user->op].result == RESULT_ANY || user->op == OP_STORE_GLOBAL;
}

static bool is_soon_finished(const Node *slice, Nodes after) {
    uint32_t uses = 0;
    for (uint32_t i = 0; i < after.count && i < MAX_REACH; i++) {
        const Node *node = after.items[i];
        for (uint32_t k = 0; k < node->operands.count && k < MAX_REACH; k++) {
            if (ir_operand(node, k) == slice && retains(node, k))
                return false;
            uses += ir_operand(node, k) == slice;
        }
        bool may_update = ir_has_block(node) || ir_is_call(node) ||
                          (ir_is_update(node) && ir_operand(slice, 0)->is_spent);
        if (may_update || uses == slice->uses)
            return uses == slice->uses &&
                   !(may_update && ir_operand(node, 0) == ir_operand(slice, 0));
    }
    return false;
}

static void share_in_block(Nodes block) {
    for (uint32_t i = 0; i < block.count; i++) {
        Node *node = block.items[i];
        if (ir_has_block(node))
            share_in_block(*ir_block(node));
        else if (node->op == OP_SLICE && node->uses &&
                 is_soon_finished(node, ir_range(block, i + 1, block.count)))
            node->op = OP_VIEW;
    }
}

void emit_share_slices(Function *entry) {
    share_in_block(entry->region.body);
}
