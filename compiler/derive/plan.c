// Decides which wanted nodes are left to the VM's tape. Those are the calls that could not be
// inlined, and the closures and tuples around them. In
//
//     grad (fn v -> sum(build([n], fn i -> 2.0 * power(v[i], 3))))
//
// with a recursive `power`, the loop is compiled, and each turn tapes only that one call.
//
// In each block, everything from the first such node to the last is taped as one stretch, whose
// inputs must be floats and tensors. Where that cannot be done, or would be slow, the region around
// the block is taped as a whole, as one node of the block that it stands in.
#include "compiler/derive/deriver.h"

enum {
    SMALL_TENSOR = 256,
    SMALL_HISTORY = 1 << 20, // saving this many elements in all is quicker than the tape
};

// What the nodes that are compiled call for.
typedef struct {
    bool needs_journal, needs_preparing, needs_gates, needs_tape, has_loop;
} Needs;

static void merge(Needs *needs, Needs more) {
    needs->needs_journal |= more.needs_journal;
    needs->needs_preparing |= more.needs_preparing;
    needs->needs_gates |= more.needs_gates;
    needs->needs_tape |= more.needs_tape;
    needs->has_loop |= more.has_loop;
}

bool deriver_needs_gate(Deriver *d, const Node *node, uint32_t operand) {
    return node->op < OPCODE_COUNT && deriver_may_be_constant(d, ir_operand(node, operand)) &&
           derivative_traits(node->op, operand) & DERIVATIVE_MAY_FAIL;
}

static bool plan_instruction(Deriver *d, const Node *node, Needs *needs) {
    for (uint32_t i = 0; i < node->operands.count; i++) {
        if (!deriver_needs_gate(d, node, i))
            continue;
        if (deriver_fact(d, ir_operand(node, i))->traits & VALUE_IS_HIDDEN)
            return false;
        needs->needs_gates = true;
    }
    return !deriver_is_opaque(node);
}

// Reverse mode by itself saves just what a counted loop's own block reads of a table.
static bool needs_journal(Deriver *d, const Node *loop) {
    IR_EACH (node, loop->region->body)
        if ((loop->op == IR_REGION || ir_has_block(*node)) && deriver_reads_table(d, *node))
            return true;
    return false;
}

// Reverse mode saves a loop's state in tensors. Where a journal is needed and cannot be kept, that
// costs a whole copy of each table for each turn.
static bool plan_saving(Deriver *d, const Node *node, Needs *needs) {
    bool has_table = false, can_copy = true;
    IR_EACH (parameter, node->region->parameters) {
        if ((*parameter)->kind == KIND_ANY || (*parameter)->rank == SHAPE_MAX_RANK)
            return false;
        if (!(*parameter)->is_spent || !(deriver_fact(d, *parameter)->traits & VALUE_IS_TABLE))
            continue;
        int64_t count = ir_known_count(*parameter);
        has_table = true;
        can_copy &= node->op == IR_REGION ||
                    (count > 0 && ir_bounds(ir_operand(node, 0)).high <= SMALL_HISTORY / count);
    }
    if (!has_table || !needs_journal(d, node))
        return true;
    if (!d->may_journal || !deriver_can_journal(d, node))
        return can_copy;
    deriver_fact(d, node)->needs_journal = needs->needs_journal = true;
    return true;
}

static bool plan_block(Deriver *d, Nodes block, bool is_in_loop, Needs *needs);

static bool plan_region(Deriver *d, const Node *node, bool is_in_loop, Needs *needs) {
    const Region *region = node->region;
    IR_EACH (result, region->results)
        if ((*result)->kind == KIND_ANY && deriver_wants(d, *result))
            return false;
    bool is_loop = region->repeats || region->parameters.count;
    needs->has_loop |= is_loop;
    needs->needs_preparing |= is_loop && node->op == IR_REGION;
    return !(is_loop && node->op == IR_REGION && d->is_prepared) && plan_saving(d, node, needs) &&
           plan_block(d, region->body, is_in_loop || is_loop, needs);
}

// The tape takes every input to vary, and gives each a whole gradient however little of it is read.
static bool can_tape(Deriver *d, Nodes stretch, bool is_in_loop) {
    IR_EACH (node, stretch)
        if (ir_has_arm(*node))
            return false;
    Nodes inputs = deriver_inputs(d, stretch);
    IR_EACH (input, inputs) {
        int64_t count = ir_known_count(*input);
        bool is_costly =
            is_in_loop && (count < 0 || count > SMALL_TENSOR) && (*input)->op != OP_SLICE;
        if (!ir_is_number(*input) || deriver_may_rest(d, *input) || is_costly)
            return false;
    }
    return true;
}

// False if the region that the block belongs to must be taped as a whole.
static bool plan_block(Deriver *d, Nodes block, bool is_in_loop, Needs *needs) {
    uint32_t first = 0, end = 0;
    Needs since_taped = {0};
    for (uint32_t i = 0; i < block.count; i++) {
        Node *node = block.items[i];
        Needs own = {.needs_preparing = node->op == IR_TRY};
        bool compiles = true;
        if (ir_has_arm(node)) {
            if ((node->op == IR_TRY && d->is_prepared) ||
                !plan_block(d, *node->arm, is_in_loop, &own))
                return false;
        } else if (deriver_wants_node(d, node)) {
            compiles = ir_has_region(node) ? plan_region(d, node, is_in_loop, &own)
                                           : plan_instruction(d, node, &own);
        }
        if (compiles) {
            merge(end ? &since_taped : needs, own);
        } else {
            first = end ? first : i;
            end = i + 1;
            since_taped = (Needs){.needs_tape = true};
        }
    }
    merge(needs, since_taped);
    Nodes stretch = ir_range(block, first, end);
    IR_EACH (node, stretch)
        deriver_fact(d, *node)->is_taped = true;
    return can_tape(d, stretch, is_in_loop);
}

// Forward mode saves nothing, so it follows any loop as it stands. It tapes all or nothing.
static bool plan_forward(Deriver *d, Nodes block, Needs *needs) {
    IR_EACH (place, block) {
        Node *node = *place;
        if (!ir_has_arm(node) && !deriver_wants_node(d, node))
            continue;
        needs->needs_preparing |= node->op == IR_TRY;
        if (!deriver_has_rule(d, node) || (node->op == IR_TRY && d->is_prepared) ||
            (ir_has_block(node) && !plan_forward(d, *ir_block(node), needs)))
            return false;
    }
    return true;
}

bool deriver_plan(Deriver *d) {
    Needs needs = {0};
    Nodes body = d->function->region.body;
    bool compiles =
        d->is_forward ? plan_forward(d, body, &needs) : plan_block(d, body, false, &needs);
    d->needs_journal = needs.needs_journal;
    d->needs_preparing = needs.needs_preparing;
    d->needs_gates = needs.needs_gates;
    d->needs_tape = needs.needs_tape;
    d->has_loop = needs.has_loop;
    return compiles && !d->has_failed;
}
