// Keeps a compiled gradient from failing where the tape would not.
//
// In `sqrt(if x > 0.0 then x else 0.0)` with a negative x, the slope of sqrt at 0 is infinite. The
// tape never asks for it, because that 0.0 is a constant. Compiled code has one rule for both
// branches, so it needs to know which was taken. Each value that varies only on some paths is given
// a flag, which is 0 where it is a constant. The operand of sqrt is then wrapped as
// `gate(value, flag)`, and reverse mode passes no gradient through a gate that is shut.
#include "compiler/derive/deriver.h"

static const Shadows flags;

static bool has_flag(Deriver *d, const Node *value) {
    return deriver_may_be_constant(d, value) && !(deriver_fact(d, value)->traits & VALUE_IS_HIDDEN);
}

static Node *fixed_flag(Deriver *d, Node *value) {
    return builder_float(d->b, deriver_fact(d, value)->traits & VALUE_MAY_VARY ? 1 : 0);
}

static Node *gate(Deriver *d, Node *value, Span span) {
    Node *flag = REWRITER_APPLY(d->r, OP_MSTEP, 0, span, deriver_shadow(d, &flags, value));
    Node *image = rewriter_image(value);
    Node *node = builder_node(d->b, IR_GATE, BUILDER_NODES(d->b, image, flag), span);
    builder_share_shape(d->b, node, image);
    return builder_place(d->b, node);
}

static void copy_with_flag(Deriver *d, Node *node) {
    Nodes operands = rewriter_images(d->r, node->operands);
    Node *flag = NULL;
    for (uint32_t i = 0; i < operands.count; i++) {
        Node *operand = ir_operand(node, i);
        if (deriver_needs_gate(d, node, i))
            operands.items[i] = gate(d, operand, node->span);
        if (has_flag(d, node) && deriver_flows(node, i) && deriver_wants(d, operand)) {
            Node *own = deriver_shadow(d, &flags, operand);
            flag = flag ? REWRITER_APPLY(d->r, OP_MMAXIMUM, 0, node->span, flag, own) : own;
        }
    }
    node->image = builder_refine(d->b, rewriter_copy_with(d->r, node, operands), node);
    deriver_fact(d, node)->shadow = flag;
}

// A loop's output varies if it did so in any turn.
static Output gather_flags(Deriver *d, const Output *output, Node *start, Node *value) {
    (void)output;
    return (Output){GATHER_SUM, .is_rough = true, start ? start : builder_float(d->b, 0), value};
}

static const Shadows flags = {has_flag, fixed_flag, copy_with_flag, gather_flags};

Nodes deriver_add_gates(Deriver *d) {
    deriver_copy_with_shadows(d, &flags);
    return rewriter_images(d->r, ir_last(d->function->region.body)->operands);
}
