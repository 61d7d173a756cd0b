// Forward mode. Each wanted value gets a tangent, which is computed right after it, so nothing is
// saved. For `y = sin(x) * x`:
//
//     s = sin(x)     s' = x' * cos(x)
//     y = s * x      y' = s' * x + x' * s
//
// The rules are written for reverse mode. derivative.h says how each form of rule serves here.
#include "compiler/derive/deriver.h"

static const Shadows tangents;

static Node *zero_tangent(Deriver *d, Node *value) {
    return deriver_zeros(d, rewriter_image(value));
}

// NULL unless the operand has one that matters to the node.
static Node *operand_tangent(Deriver *d, const Node *node, uint32_t index) {
    Node *operand = ir_operand(node, index);
    return deriver_flows(node, index) && deriver_wants(d, operand)
               ? deriver_shadow(d, &tangents, operand)
               : NULL;
}

// A float beside a tensor gives the same tangent to every element.
static Node *elementwise_tangent(Deriver *d, const Node *node, const DerivativeStep *step) {
    Node *total = NULL;
    for (uint32_t i = 0; i < step->count; i++) {
        Node *tangent = operand_tangent(d, node, i);
        if (tangent)
            total =
                deriver_add(d, total, derivative_scale(&d->algebra, step, i, tangent), node->span);
    }
    return total && total->rank < node->rank ? derivative_fill(&d->algebra, total, step->result)
                                             : total;
}

static Node *linear_tangent(Deriver *d, const Node *node) {
    Nodes operands = rewriter_images(d->r, node->operands);
    for (uint32_t i = 0; i < operands.count; i++)
        if (deriver_flows(node, i))
            operands.items[i] = deriver_shadow(d, &tangents, ir_operand(node, i));
    bool was_replay = d->r->ambient.is_replay;
    d->r->ambient.is_replay = true;
    Node *tangent = rewriter_copy_with(d->r, node, operands);
    d->r->ambient.is_replay = was_replay;
    return tangent;
}

static Node *bilinear_tangent(Deriver *d, const Node *node, const DerivativeStep *step) {
    Opcode op = node->op == OP_DOT || node->op == OP_DOT_TIMES ? OP_DOT_TIMES : OP_OUTER_TIMES;
    Node *total = NULL;
    for (uint32_t i = 0; i < 2; i++) {
        Term terms[] = {step->operands[0], step->operands[1]};
        terms[i] = operand_tangent(d, node, i);
        if (terms[i])
            total = deriver_add(d, total, d->algebra.apply(&d->algebra, op, step->number, terms, 2),
                                node->span);
    }
    return total;
}

// A rule is linear in the gradient u that it is given. So the tangent is the gradient along u of
// `dot(rule(u), operand's tangent)`, and reverse mode works that out.
static Node *transposed_tangent(Deriver *d, const Node *node, const DerivativeStep *step) {
    Builder *b = d->b;
    Node *zeros = deriver_zeros(d, step->result), *total = NULL;
    bool was_replay = d->is_replay;
    FunctionScope scope;
    Node *u = rewriter_open_function(d->r, &scope, 1)->region.parameters.items[0];
    builder_share_shape(b, u, zeros);
    d->is_replay = true; // with u at zero, the rule itself cannot fail
    for (uint32_t i = 0; i < step->count; i++) {
        Node *tangent = operand_tangent(d, node, i);
        if (tangent)
            total =
                deriver_add_products(d, total, derivative_accumulate(&d->algebra, step, i, u, NULL),
                                     tangent, node->span);
    }
    d->is_replay = was_replay;
    builder_break(b, BUILDER_NODES(b, total));
    Node *linear = rewriter_close_function(d->r, &scope);
    b->origin = (Origin){.is_replay = d->is_replay};
    Node *both = deriver_is_stuck(d)
                     ? NULL
                     : derive_gradient(d->r, &(Node){0}, BUILDER_NODES(b, zeros, linear));
    d->has_failed |= !both;
    return both ? builder_field(b, both, 1) : zeros;
}

static Node *tangent_of(Deriver *d, Node *node) {
    DerivativeStep step = deriver_begin_step(d, node);
    if (deriver_is_stuck(d))
        return NULL;
    switch (derivative_form(node->op)) {
    case DERIVATIVE_ELEMENTWISE: return elementwise_tangent(d, node, &step);
    case DERIVATIVE_LINEAR: return linear_tangent(d, node);
    case DERIVATIVE_BILINEAR: return bilinear_tangent(d, node, &step);
    default: return transposed_tangent(d, node, &step);
    }
}

static void copy_with_tangent(Deriver *d, Node *node) {
    rewriter_copy(d->r, node);
    Node *tangent = tangent_of(d, node);
    deriver_fact(d, node)->shadow = tangent;
}

static Output gather_tangents(Deriver *d, const Output *output, Node *start, Node *value) {
    (void)d;
    return (Output){output->gather, output->is_rough, start, value};
}

static const Shadows tangents = {deriver_wants, zero_tangent, copy_with_tangent, gather_tangents};

Nodes deriver_forward(Deriver *d, Nodes given) {
    const Region *region = &d->function->region;
    for (uint32_t i = 0; i < given.count; i++)
        deriver_fact(d, region->parameters.items[i])->shadow = given.items[i];
    deriver_copy_with_shadows(d, &tangents);
    Nodes values = ir_last(region->body)->operands, slopes = builder_nodes(d->b, values.count);
    for (uint32_t i = 0; i < values.count; i++)
        slopes.items[i] = deriver_shadow(d, &tangents, values.items[i]);
    return builder_join(d->b, rewriter_images(d->r, values), slopes);
}
