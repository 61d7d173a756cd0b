// Joins chains of element-wise instructions on tensors into one FUSED, which reads and writes
// memory once. `exp(a * b) + c` becomes one instruction with three inputs and three steps.
//
// A group grows backwards from its last instruction, taking in each producer that nothing else
// uses. That delays the producer, so one that may fail is not moved past another that may.
#include "bytecode/fusion.h"
#include "bytecode/scalar.h"
#include "compiler/emit/emit.h"

enum { MAX_REACH = 128 }; // how far back a producer may stand

typedef struct {
    Node *steps[FUSION_MAX_STEPS]; // last first
    // What the steps read from outside, and how often. One over the limit, while a step is tried.
    Node *inputs[FUSION_MAX_INPUTS + 2];
    uint32_t reads[FUSION_MAX_INPUTS + 2];
    uint32_t step_count, input_count;
    const Node *failing; // the first step to be taken that may fail
} Group;

static bool is_fusable(const Node *node) {
    return node->kind == KIND_TENSOR && scalar_is_elementwise(node->op);
}

static bool may_fail(const Node *node) {
    return opcode_table[node->op].traits & OPCODE_FAILS && !node->is_safe;
}

// Each step has its own place in the source, but the calls that led there are the whole group's.
static bool has_same_calls(const Group *group, const Node *node) {
    if (!group->failing || !may_fail(node))
        return true;
    Span ours[IR_MAX_CALLS], its[IR_MAX_CALLS];
    uint32_t count = ir_list_calls(group->failing->calls, ours);
    return count == ir_list_calls(node->calls, its) && !memcmp(ours, its, count * sizeof *its);
}

// `input_count` if it is not one.
static uint32_t find_input(const Group *group, const Node *node) {
    uint32_t i = 0;
    while (i < group->input_count && !ir_same(group->inputs[i], node))
        i++;
    return i;
}

static void add_step(Group *group, Node *node) {
    group->steps[group->step_count++] = node;
    if (!group->failing && may_fail(node))
        group->failing = node;
    IR_EACH (operand, node->operands) {
        uint32_t i = find_input(group, *operand);
        if (i == group->input_count) {
            group->inputs[group->input_count++] = *operand;
            group->reads[i] = 0;
        }
        group->reads[i]++;
    }
}

static bool take_in(Group *group, Node *node) {
    uint32_t i = is_fusable(node) ? find_input(group, node) : group->input_count;
    if (i == group->input_count || group->reads[i] != node->uses ||
        group->step_count == FUSION_MAX_STEPS || !has_same_calls(group, node))
        return false;
    Group grown = *group;
    grown.input_count--;
    grown.inputs[i] = grown.inputs[grown.input_count];
    grown.reads[i] = grown.reads[grown.input_count];
    add_step(&grown, node);
    if (grown.input_count > FUSION_MAX_INPUTS)
        return false;
    *group = grown;
    return true;
}

// Whether some input may yet become a step.
static bool can_grow(const Group *group) {
    for (uint32_t i = 0; i < group->input_count; i++)
        if (is_fusable(group->inputs[i]) && group->reads[i] == group->inputs[i]->uses)
            return true;
    return false;
}

// Leaves NULL in the block for each node that it takes.
static void grow(Group *group, Nodes before) {
    bool passed_effect = false, is_open = can_grow(group);
    for (uint32_t back = 1; is_open && back <= before.count && back <= MAX_REACH; back++) {
        Node **node = &before.items[before.count - back];
        if (!*node)
            continue;
        if (ir_is_update(*node)) // it may overwrite an input, which a later read would have it copy
            return;
        bool has_effect = (*node)->op == IR_WHEN || ir_has_effect(*node);
        if (!(has_effect && passed_effect) && take_in(group, *node)) {
            *node = NULL;
            is_open = can_grow(group);
        } else {
            passed_effect |= has_effect;
        }
    }
}

static uint8_t number_of(const Group *group, const Node *node) {
    for (uint32_t i = 0; i < group->step_count; i++)
        if (group->steps[i] == node)
            return (uint8_t)(group->input_count + group->step_count - 1 - i);
    return (uint8_t)find_input(group, node);
}

// The last step's node becomes the whole group's.
static void rewrite_as_fused(Builder *b, const Source *source, const Group *group) {
    Fusion fusion = {.input_count = group->input_count, .step_count = group->step_count};
    for (uint32_t i = 0; i < group->step_count; i++) {
        const Node *node = group->steps[group->step_count - 1 - i];
        fusion.steps[i] =
            (FusionStep){node->op,
                         {number_of(group, ir_operand(node, 0)),
                          number_of(group, ir_operand(node, node->operands.count - 1))},
                         source_locate(source, node->span)};
    }
    for (uint32_t i = 0; i < group->input_count; i++)
        group->inputs[i]->uses -= group->reads[i] - 1;
    Buffer bytes = {0};
    fusion_write(&bytes, &fusion);
    Node *fused = group->steps[0];
    fused->calls = group->failing ? group->failing->calls : fused->calls;
    fused->is_safe = !group->failing;
    fused->is_replay = false;
    fused->op = OP_FUSED;
    fused->operands = builder_copy(b, group->inputs, group->input_count);
    builder_set_payload(b, fused, &bytes);
}

static void fuse_block(Builder *b, const Source *source, Nodes *block);

static void fuse_node(Builder *b, const Source *source, Node *node, Nodes before) {
    if (ir_has_block(node)) {
        fuse_block(b, source, ir_block(node));
    } else if (is_fusable(node)) {
        Group group = {0};
        add_step(&group, node);
        grow(&group, before);
        if (group.step_count > 1)
            rewrite_as_fused(b, source, &group);
    }
}

static void fuse_block(Builder *b, const Source *source, Nodes *block) {
    uint32_t first = block->count;
    for (uint32_t i = block->count; i-- > 0 && !b->arena->exhausted;) {
        Node *node = block->items[i];
        if (node) {
            arena_read_ahead(node, ARENA_BACKWARD);
            fuse_node(b, source, node, (Nodes){block->items, i});
            block->items[--first] = node;
        }
    }
    *block = (Nodes){block->items + first, block->count - first};
}

void emit_fuse(Builder *builder, const Source *source, Function *entry) {
    fuse_block(builder, source, &entry->region.body);
}
