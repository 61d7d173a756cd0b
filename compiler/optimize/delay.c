// An update works in place only if nothing reads the old tensor afterwards. So an update waits for
// the reads that soon follow it, and only its checks stay where it stood. The swap
// `update(update(a, i, a[j]), j, a[i])` becomes:
//
//     %4 = index %a, %j
//     %5 = check_index %i, 1000
//     %6 = index %a, %i
//     %7 = index_set %a, %4, %5
//     %8 = index_set %7, %6, %j
#include "compiler/optimize/optimize.h"

enum { MAX_REACH = 128, MAX_VERSIONS = 16, MAX_WAITING = 64 };

// A look at the nodes after an update.
typedef struct {
    const Node *old;
    const Node *versions[MAX_VERSIONS]; // the update, and those that follow on from it
    uint32_t version_count;
    int32_t reach;
    bool reads_old, must_stop;
} Look;

static void look_at_operands(Look *look, Nodes operands) {
    look->must_stop |= (look->reach -= 1 + (int32_t)operands.count / 4) < 0;
    for (uint32_t i = 0; i < operands.count && !look->must_stop; i++) {
        look->reads_old |= operands.items[i] == look->old;
        for (uint32_t k = 0; k < look->version_count; k++)
            look->must_stop |= operands.items[i] == look->versions[k];
    }
}

static void look_at(Look *look, const Node *node) {
    look_at_operands(look, node->operands);
    Nodes block = ir_has_block(node) ? *ir_block(node) : (Nodes){0};
    for (uint32_t i = 0; i < block.count && !look->must_stop; i++)
        look_at(look, block.items[i]);
}

// Whether the node is an update that cannot fail, or whose only checks are of its indices.
static bool can_wait(const Node *node) {
    if (!ir_is_update(node) || !ir_has_effect(node))
        return ir_is_update(node);
    for (uint32_t i = 3; node->op == OP_SLICE_SET && i < node->operands.count; i += 2)
        if (!ir_is_int(ir_operand(node, i), SLICE_DROP_AXIS))
            return false;
    return node->op == OP_SLICE_SET ||
           (node->op == OP_INDEX_SET && node->operands.count == 2U + node->rank);
}

// The position of the last read that the update at `at` can wait for, or else `at`.
static uint32_t find_last_read(Nodes block, uint32_t at) {
    Look look = {ir_operand(block.items[at], 0), {block.items[at]}, 1, .reach = MAX_REACH};
    uint32_t last = at;
    for (uint32_t i = at + 1; i + 1 < block.count && !ir_has_arm(block.items[i]); i++) {
        const Node *node = block.items[i];
        bool follows_on = can_wait(node) && look.version_count < MAX_VERSIONS &&
                          ir_operand(node, 0) == look.versions[look.version_count - 1];
        look.reads_old = false;
        if (follows_on)
            look_at_operands(&look, ir_range(node->operands, 1, node->operands.count));
        else
            look_at(&look, node);
        if (look.must_stop)
            break;
        if (follows_on)
            look.versions[look.version_count++] = node;
        else if (look.reads_old && !ir_is_update(node))
            last = i;
    }
    return last;
}

// `tensor` is one that has been made already, and has the shape of the update.
static void check_now(Builder *b, Node *update, Node *tensor) {
    uint32_t step = update->op == OP_SLICE_SET ? 2 : 1;
    update->operands = builder_copy(b, update->operands.items, update->operands.count);
    b->origin.calls = update->calls;
    for (uint32_t i = 2, axis = 0; i < update->operands.count; i += step, axis++)
        update->operands.items[i] =
            BUILDER_APPLY(b, OP_CHECK_INDEX, 0, update->span, ir_operand(update, i),
                          builder_size(b, tensor, axis));
    b->origin.calls = NULL;
    update->is_safe = true;
}

// The updates that wait, in order. The `mark` of each is the position that it waits for.
static void keep_due(Builder *b, NodeList *waiting, uint32_t position) {
    uint32_t count = 0;
    LIST_EACH (update, *waiting) {
        if ((*update)->mark == position)
            builder_keep(b, *update);
        else
            waiting->items[count++] = *update;
    }
    waiting->count = count;
}

static bool is_waiting(const NodeList *waiting, const Node *node) {
    return ir_holds((Nodes){waiting->items, waiting->count}, node);
}

static bool delay_in_block(Builder *b, Nodes *block, Function *function) {
    bool has_delayed = false;
    NodeList waiting = {0};
    Scope scope;
    builder_open_block(b, &scope, &function->region, function);
    for (uint32_t i = 0; i < block->count && !b->arena->exhausted; i++) {
        Node *node = block->items[i], *tensor = can_wait(node) ? ir_operand(node, 0) : NULL;
        if (ir_has_block(node))
            has_delayed |= delay_in_block(b, ir_block(node), function);
        node->mark = tensor && waiting.count < MAX_WAITING ? find_last_read(*block, i) : i;
        if (tensor && is_waiting(&waiting, tensor) && tensor->mark > node->mark)
            node->mark = tensor->mark;
        if (tensor && node->mark > i) {
            while (is_waiting(&waiting, tensor))
                tensor = ir_operand(tensor, 0);
            if (ir_has_effect(node))
                check_now(b, node, tensor);
            LIST_PUSH(b->arena, &waiting, node);
            has_delayed = true;
        } else {
            builder_keep(b, node);
        }
        keep_due(b, &waiting, i);
    }
    *block = builder_close_block(b);
    return has_delayed;
}

void optimize_delay_updates(Builder *builder, Function *function) {
    builder->origin = (Origin){0};
    builder->first_id = builder->node_count;
    if (delay_in_block(builder, &function->region.body, &(Function){0}) &&
        !builder->arena->exhausted)
        optimize_drop_dead(builder->arena, function, false);
}
