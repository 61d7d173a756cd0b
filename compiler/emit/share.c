// Spares the VM copies of tensors, chiefly by choosing the slices that need none.
// A VIEW keeps all of its tensor alive, and stops that tensor
// from being updated in place. So a SLICE becomes one only if all its uses come soon, before any
// update or call, and each of them just reads it.
#include "compiler/emit/emit.h"

enum { MAX_REACH = 64, MAX_SWAP_REACH = 8 };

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

static bool has_same_indices(const Node *read, const Node *update) {
    if (read->op != OP_INDEX || read->operands.count + 1 != update->operands.count)
        return false;
    for (uint32_t i = 1; i < read->operands.count; i++)
        if (!ir_same(ir_operand(read, i), ir_operand(update, i + 1)))
            return false;
    return ir_operand(read, 0) == ir_operand(update, 0);
}

// A swap such as `update(update(a, i, a[j]), j, a[i])` reads an element just after overwriting it,
// which would make the update copy the tensor. So the read goes first. It fails exactly when the
// update would have, and takes the update's place in the source for that.
static void read_before_overwriting(Nodes from_update) {
    const Node *update = from_update.items[0];
    for (uint32_t i = 1; i < from_update.count && i < MAX_SWAP_REACH; i++) {
        Node *read = from_update.items[i];
        if (has_same_indices(read, update)) {
            read->span = update->span;
            read->calls = update->calls;
            memmove(from_update.items + 1, from_update.items, i * sizeof(Node *));
            from_update.items[0] = read;
            return;
        }
    }
}

static void share_in_block(Nodes block) {
    for (uint32_t i = 0; i < block.count; i++) {
        Node *node = block.items[i];
        if (ir_has_block(node))
            share_in_block(*ir_block(node));
        else if (node->op == OP_INDEX_SET)
            read_before_overwriting(ir_range(block, i, block.count));
        else if (node->op == OP_SLICE && node->uses &&
                 is_soon_finished(node, ir_range(block, i + 1, block.count)))
            node->op = OP_VIEW;
    }
}

void emit_share_slices(Function *entry) {
    share_in_block(entry->region.body);
}
