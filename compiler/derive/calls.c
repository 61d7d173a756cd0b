// Finds the functions that forward mode can follow without inlining them, as it must a recursive
// one. Those are the functions that are only ever called, and never passed on as values. Their
// parameters and results are then like a region's, with each call as a way in.
#include "compiler/derive/deriver.h"

static Fact *fact_of(Deriver *d, const Function *function) {
    return deriver_fact(d, function->region.results.items[0]);
}

static bool names_function(const Node *node) {
    return node->op == IR_LAMBDA || node->op == IR_SELF;
}

static bool is_plain_call(const Node *node, uint32_t operand) {
    return node->op == OP_CALL && operand == node->operands.count - 1 &&
           operand == ir_last(node->operands)->function->region.parameters.count;
}

void deriver_find_followed(Deriver *d, Nodes block) {
    IR_EACH (place, block) {
        const Node *node = *place;
        if (node->op == IR_LAMBDA)
            fact_of(d, node->function)->is_followed =
                node->function->region.parameters.count < IR_MAX_WIDTH / 2;
        for (uint32_t i = 0; i < node->operands.count; i++)
            if (names_function(ir_operand(node, i)) && !is_plain_call(node, i))
                fact_of(d, ir_operand(node, i)->function)->is_followed = false;
        if (ir_has_block(node))
            deriver_find_followed(d, *ir_block(node));
    }
}

const Region *deriver_followed(Deriver *d, const Node *node) {
    const Node *callee = node->op == OP_CALL ? ir_last(node->operands) : node;
    bool is_followed = names_function(callee) && fact_of(d, callee->function)->is_followed;
    return is_followed ? &callee->function->region : NULL;
}

bool deriver_has_rule(Deriver *d, const Node *node) {
    return !deriver_is_opaque(node) || deriver_followed(d, node) ||
           (d->is_forward && (node->op == OP_MAKE_TUPLE || node->op == OP_FIELD));
}
