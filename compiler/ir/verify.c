// Checks the rules of ir.h. The tests do so after every pass.
#include "compiler/ir/ir.h"

// No pass leaves this in a node's `mark`.
#define IN_SCOPE UINT32_MAX

static const char *verify_block(Nodes block, const Region *region);

static void set_marks(Nodes nodes, uint32_t mark) {
    IR_EACH (node, nodes)
        (*node)->mark = mark;
}

static const char *verify_region(const Region *region) {
    set_marks(region->parameters, IN_SCOPE);
    const char *fault = verify_block(region->body, region);
    set_marks(region->parameters, 0);
    return fault;
}

static const char *verify_count(const Node *node) {
    const OpcodeInfo *info = &opcode_table[node->op];
    bool counted = info->format == FORMAT_COUNT || info->format == FORMAT_ELEMENTS ||
                   info->format == FORMAT_FUSION;
    bool fits = counted ? node->operands.count >= info->pops : node->operands.count == info->pops;
    return fits ? NULL : "an instruction has the wrong number of operands";
}

static const char *verify_loop(const Node *node) {
    const Region *loop = node->region;
    if (node->operands.count != 1 + loop->results.count || loop->repeats)
        return "a loop has not one start for each result";
    for (uint32_t i = 0; i < loop->results.count; i++)
        if ((loop->results.items[i]->gather == GATHER_LAST) != (i < ir_carried(loop).count))
            return "a loop's carried values do not come first";
    IR_EACH (inner, loop->body)
        if (ir_has_arm(*inner))
            return "an arm stands directly in a loop";
    return verify_region(loop);
}

static const char *verify_node(const Node *node, const Region *region) {
    uint32_t count = node->operands.count;
    IR_EACH (operand, node->operands)
        if ((*operand)->mark != IN_SCOPE && !ir_is_constant(*operand))
            return "a value is used where it is not defined";
    switch (node->op) {
    case IR_LAMBDA: return ir_verify(node->function);
    case IR_WHEN: return count == 1 ? verify_block(*node->arm, region) : "an arm has no condition";
    case IR_TRY: return verify_block(*node->arm, region);
    case IR_LOOP: return verify_loop(node);
    case IR_JVP: return count % 2 ? NULL : "a jvp has not one tangent for each point";
    case IR_REGION:
        if (count != node->region->parameters.count)
            return "a region is entered with the wrong number of values";
        return verify_region(node->region);
    case IR_BREAK: return count == region->results.count ? NULL : "a break has the wrong count";
    case IR_REPEAT:
        return region->repeats && count == region->parameters.count ? NULL : "a repeat is wrong";
    default:
        if (node->op >= OPCODE_COUNT || ir_is_constant(node))
            return "a parameter, result or constant stands in a block";
        return verify_count(node);
    }
}

static void define(Node *node, uint32_t mark) {
    node->mark = mark;
    if (ir_has_region(node))
        set_marks(node->region->results, mark);
}

static const char *verify_block(Nodes block, const Region *region) {
    const char *fault = block.count ? NULL : "a block is empty";
    for (uint32_t i = 0; !fault && i < block.count; i++) {
        Node *node = block.items[i];
        if (node->mark == IN_SCOPE)
            return "a value is defined twice";
        if (ir_is_terminator(node) != (i == block.count - 1))
            return "a block does not end in its one break or repeat";
        fault = verify_node(node, region);
        define(node, IN_SCOPE);
    }
    IR_EACH (node, block)
        define(*node, 0);
    return fault;
}

const char *ir_verify(Function *entry) {
    Nodes self = {&entry->self, entry->self != NULL};
    set_marks(self, IN_SCOPE);
    const char *fault = verify_region(&entry->region);
    set_marks(self, 0);
    return fault;
}
