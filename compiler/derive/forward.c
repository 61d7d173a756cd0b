// Forward mode. Each wanted value gets a tangent, which is computed right after it, so nothing is
// saved. For `y = sin(x) * x`:
//
//     s = sin(x)     s' = x' * cos(x)
//     y = s * x      y' = s' * x + x' * s
//
// The rules are written for reverse mode. derivative.h says how each form of rule serves here.
#include "compiler/derive/deriver.h"

enum { MAX_TUPLE_DEPTH = 32 };

static const Shadows tangents;

// A tuple's tangent is a tuple of tangents, with unit for an item that has none. A value that may
// be a tuple of unknown form has no zero that could be written down.
static Node *zero_like(Deriver *d, Node *value, uint32_t depth) {
    if (ir_is_number(value))
        return deriver_zeros(d, value);
    if (value->op != OP_MAKE_TUPLE || depth == MAX_TUPLE_DEPTH || deriver_is_stuck(d)) {
        d->has_failed |= value->kind == KIND_ANY && value->op != IR_LAMBDA &&
                         value->op != OP_PUSH_UNIT && value->op != OP_PUSH_STRING;
        return builder_unit(d->b);
    }
    Nodes items = builder_nodes(d->b, value->operands.count);
    for (uint32_t i = 0; i < items.count; i++)
        items.items[i] = zero_like(d, ir_operand(value, i), depth + 1);
    return builder_apply(d->b, OP_MAKE_TUPLE, 0, items, value->span);
}

static Node *zero_tangent(Deriver *d, Node *value) {
    return zero_like(d, rewriter_image(value), 0);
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
        if (tangent && d->is_strict && derivative_traits(node->op, i) & DERIVATIVE_MAY_FAIL)
            derivative_scale(&d->algebra, step, i, builder_float(d->b, 1));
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
        if (deriver_is_opaque(node) || deriver_flows(node, i))
            operands.items[i] = deriver_shadow(d, &tangents, ir_operand(node, i));
    bool was_replay = d->r->ambient.is_replay;
    d->r->ambient.is_replay = true;
    Node *tangent = rewriter_copy_with(d->r, node, operands);
    d->r->ambient.is_replay = was_replay;
    return builder_refine(d->b, tangent, node);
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
    d->has_failed |=
        !both || (d->is_strict && derivative_traits(node->op, 0) & DERIVATIVE_MAY_FAIL);
    return both ? builder_field(b, both, 1) : zeros;
}

static Node *tangent_of(Deriver *d, Node *node) {
    DerivativeStep step = deriver_begin_step(d, node);
    if (deriver_is_stuck(d))
        return NULL;
    switch (deriver_is_opaque(node) ? DERIVATIVE_LINEAR : derivative_form(node->op)) {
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

Nodes deriver_forward(Deriver *d) {
    const Region *region = &d->function->region;
    for (uint32_t i = 0; i < d->tangents.count; i++)
        deriver_fact(d, region->parameters.items[i])->shadow = d->tangents.items[i];
    deriver_copy_with_shadows(d, &tangents);
    Nodes values = ir_last(region->body)->operands, slopes = builder_nodes(d->b, values.count);
    for (uint32_t i = 0; i < values.count; i++)
        slopes.items[i] = deriver_shadow(d, &tangents, values.items[i]);
    return builder_join(d->b, rewriter_images(d->r, values), slopes);
}

// ---- A gradient by forward mode

// A float or a tensor that is like the point, with these elements.
static Node *assemble(Deriver *d, Node *point, Nodes elements) {
    Builder *b = d->b;
    if (point->rank == 0)
        return elements.items[0];
    Node *flat = rewriter_fill(d->r, builder_float(b, 0),
                               BUILDER_NODES(b, builder_int(b, elements.count)), point->span);
    for (uint32_t i = 0; i < elements.count; i++)
        flat = REWRITER_SAFE(d->r, OP_INDEX_SET, point->span, flat, elements.items[i],
                             builder_int(b, i));
    return builder_with_sizes(b, OP_RESHAPE, flat, builder_sizes(b, point), point->span);
}

// Returns the function's value, and its slope along one element of one point.
static Nodes along(Deriver *d, uint32_t point, uint32_t element) {
    Builder *b = d->b;
    d->tangents = builder_nodes(b, d->points.count);
    for (uint32_t i = 0; i < d->points.count; i++) {
        Nodes unit = builder_nodes(b, (uint32_t)ir_known_count(d->points.items[i]));
        for (uint32_t k = 0; k < unit.count; k++)
            unit.items[k] = builder_float(b, i == point && k == element);
        d->tangents.items[i] = assemble(d, d->points.items[i], unit);
    }
    Nodes both = deriver_forward(d);
    d->r->ambient.is_replay = d->r->ambient.is_quiet = true;
    // Where the slope is not finite the two modes may disagree, so this fails there.
    b->origin = (Origin){.is_replay = d->is_replay};
    Node *excess = BUILDER_APPLY(b, OP_TSUB, 0, (Span){0}, both.items[1], both.items[1]);
    BUILDER_APPLY(b, OP_MDEFINED, 0, (Span){0}, excess, builder_float(b, 0));
    return both;
}

Nodes deriver_gradient_by_tangents(Deriver *d) {
    Nodes all = builder_nodes(d->b, 1 + d->points.count);
    for (uint32_t i = 0; i < d->points.count; i++) {
        Nodes slopes = builder_nodes(d->b, (uint32_t)ir_known_count(d->points.items[i]));
        for (uint32_t k = 0; k < slopes.count; k++) {
            Nodes both = along(d, i, k);
            all.items[0] = all.items[0] ? all.items[0] : both.items[0];
            slopes.items[k] = both.items[1];
        }
        all.items[1 + i] = assemble(d, d->points.items[i], slopes);
    }
    return all;
}
