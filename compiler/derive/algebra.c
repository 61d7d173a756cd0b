// Lets the rules of bytecode/derivative.h make IR.
#include "compiler/derive/deriver.h"

// What a rule makes fails only by its checks. It reads and adds at the subscripts of its own step,
// which are as safe as they were there.
static Term apply(Algebra *algebra, Opcode op, int32_t number, const Term *terms, uint32_t count) {
    Deriver *d = (Deriver *)algebra;
    Nodes operands = builder_nodes(d->b, count);
    for (uint32_t i = 0; i < count; i++)
        operands.items[i] = terms[i];
    if (op == OP_MTIMES && d->is_strict) // a NaN that this makes is found at the end
        op = OP_TMUL;
    const Node made = {.op = (uint8_t)op};
    bool has_subscripts = (deriver_reads_part(&made) || ir_is_update(&made)) &&
                          (deriver_reads_part(d->step) || ir_is_update(d->step));
    Origin origin = d->b->origin;
    d->b->origin.is_safe =
        op == OP_FILL || op == OP_RESHAPE || (has_subscripts && d->step->is_safe);
    d->b->origin.is_replay = d->is_replay || !derivative_is_check(op);
    uint32_t effects = d->b->effects;
    Node *value = rewriter_apply(d->r, op, number, operands, d->step->span);
    d->checks += d->b->effects - effects;
    d->b->origin = origin;
    return value;
}

static Term real(Algebra *algebra, double value) {
    return builder_float(((Deriver *)algebra)->b, value);
}

static Term integer(Algebra *algebra, int64_t value) {
    return builder_int(((Deriver *)algebra)->b, value);
}

static Term size(Algebra *algebra, Term tensor, uint32_t axis) {
    return builder_size(((Deriver *)algebra)->b, tensor, axis);
}

static uint32_t rank(Term term) {
    return ((const Node *)term)->rank;
}

const Algebra deriver_algebra = {
    .apply = apply, .real = real, .integer = integer, .size = size, .rank = rank};

DerivativeStep deriver_begin_step(Deriver *d, Node *node) {
    Term *terms = ARENA_ARRAY(d->b->arena, Term, node->operands.count);
    for (uint32_t i = 0; terms && i < node->operands.count; i++)
        terms[i] = rewriter_image(ir_operand(node, i));
    d->step = node;
    d->b->origin = (Origin){.calls = node->calls};
    return (DerivativeStep){.op = node->op,
                            .number =
                                opcode_table[node->op].format == FORMAT_NUMBER ? node->number : 0,
                            .operands = terms,
                            .count = terms ? node->operands.count : 0,
                            .result = rewriter_image(node)};
}

Node *deriver_zeros(Deriver *d, Node *like) {
    return rewriter_fill(d->r, builder_float(d->b, 0), builder_sizes(d->b, like), like->span);
}

Node *deriver_add(Deriver *d, Node *total, Node *gain, Span span) {
    return total && gain ? REWRITER_APPLY(d->r, OP_TADD, 0, span, total, gain)
           : total       ? total
                         : gain;
}

Node *deriver_add_products(Deriver *d, Node *total, Node *x, Node *y, Span span) {
    Node *products = REWRITER_APPLY(d->r, OP_MTIMES, 0, span, x, y);
    if (products->rank)
        products = REWRITER_APPLY(d->r, OP_SUM, AXIS_ALL, span, products);
    return deriver_add(d, total, products, span);
}
