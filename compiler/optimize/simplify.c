// Identities. Each holds for every float and for NaN. None changes an error, nor any derivative: it
// never cuts a path along which a gradient would have flowed.
#include <assert.h>

#include "bytecode/scalar.h"
#include "compiler/optimize/rewriter.h"

static Node *binary(Rewriter *r, Opcode op, Node *x, Node *y, Span span) {
    return REWRITER_APPLY(r, op, 0, span, x, y);
}

// Whether dividing by it and multiplying by its reciprocal give the same.
static bool has_exact_reciprocal(const Node *node) {
    int exponent;
    return node->op == OP_PUSH_FLOAT && fabs(frexp(node->real, &exponent)) == 0.5 &&
           isnormal(node->real) && isnormal(1 / node->real);
}

// Beside such a constant, the products that derivatives use are the ordinary ones.
static bool is_plain_factor(const Node *node) {
    return node->op == OP_PUSH_FLOAT && isfinite(node->real) && node->real != 0;
}

static Node *simplify_ints(Rewriter *r, const Node *node, Node *x, Node *y) {
    switch (node->op) {
    case OP_IADD: // a constant goes last, which is where bounds.c looks for it
        if (x->op == OP_PUSH_INT && y->op != OP_PUSH_INT)
            return binary(r, OP_IADD, y, x, node->span);
        return ir_is_int(y, 0) ? x : NULL;
    case OP_ISUB: return ir_is_int(y, 0) ? x : x == y ? builder_int(r->b, 0) : NULL;
    case OP_IMUL: return ir_is_int(y, 1) ? x : ir_is_int(x, 1) ? y : NULL;
    case OP_IDIV: return ir_is_int(y, 1) ? x : NULL;
    case OP_CHECK_INDEX: return node->is_safe || ir_is_in_range(x, y) ? x : NULL;
    case OP_CHECK_SLICE: return node->is_safe || ir_fits(x, ir_operand(node, 1), y) ? x : NULL;
    default: return NULL;
    }
}

static Node *simplify_floats(Rewriter *r, const Node *node, Node *x, Node *y) {
    Span span = node->span;
    switch (node->op) {
    case OP_TADD:
        if (y->op == OP_TNEG)
            return binary(r, OP_TSUB, x, ir_operand(y, 0), span);
        return ir_is_float(y, -0.0) ? x : ir_is_float(x, -0.0) ? y : NULL;
    case OP_TSUB: return ir_is_float(y, 0) ? x : NULL;
    case OP_TMUL: return ir_is_float(y, 1) ? x : ir_is_float(x, 1) ? y : NULL;
    case OP_MTIMES:
        return is_plain_factor(x) || is_plain_factor(y) ? binary(r, OP_TMUL, x, y, span) : NULL;
    case OP_MGATE: return is_plain_factor(y) ? binary(r, OP_TMUL, x, y, span) : NULL;
    case OP_MDEFINED: return is_plain_factor(y) ? x : NULL;
    case OP_MSLOPE:
    case OP_MQUOTIENT: return is_plain_factor(y) ? binary(r, OP_TDIV, x, y, span) : NULL;
    case OP_TDIV:
        if (!has_exact_reciprocal(y))
            return NULL;
        return binary(r, OP_TMUL, x, builder_float(r->b, 1 / y->real), span);
    case OP_MPOW: return ir_is_float(y, 2) ? binary(r, OP_TMUL, x, x, span) : NULL;
    case OP_TNEG: return x->op == OP_TNEG ? ir_operand(x, 0) : NULL;
    default: return NULL;
    }
}

static Node *simplify_logic(const Node *node, Node *x, Node *y) {
    bool neutral = node->op == OP_AND;
    if (x->op == OP_PUSH_BOOL)
        return x->integer == neutral ? y : x;
    if (y->op == OP_PUSH_BOOL)
        return y->integer == neutral ? x : y;
    return NULL;
}

// A tensor that repeats one float.
static bool is_uniform(const Node *node) {
    return node->op == OP_FILL && node->rank > 0;
}

// An element-wise instruction repeats a float by itself. Derivative rules make many such tensors.
static Node *simplify_uniform(Rewriter *r, Node *node) {
    Node *like = NULL;
    bool has_other_tensor = false;
    IR_EACH (operand, node->operands) {
        like = is_uniform(*operand) ? *operand : like;
        has_other_tensor |= !is_uniform(*operand) && (*operand)->rank > 0;
    }
    // On an empty tensor the instruction would not have failed, and nor would its derivative.
    bool may_fail = opcode_table[node->op].traits & OPCODE_FAILS;
    if (!like || (!has_other_tensor && may_fail && ir_known_count(like) <= 0))
        return NULL;
    Nodes operands = builder_copy(r->b, node->operands.items, node->operands.count);
    for (uint32_t i = 0; i < operands.count; i++)
        if (is_uniform(ir_operand(node, i)))
            operands.items[i] = ir_operand(ir_operand(node, i), 0);
    Node *value = rewriter_apply(r, node->op, 0, operands, node->span);
    return has_other_tensor ? value
                            : rewriter_fill(r, value, builder_sizes(r->b, like), node->span);
}

static bool has_sizes(Rewriter *r, Node *tensor, Nodes sizes) {
    for (uint32_t axis = 0; tensor->rank == sizes.count && axis < sizes.count; axis++)
        if (!ir_same(builder_size(r->b, tensor, axis), sizes.items[axis]))
            return false;
    return tensor->rank == sizes.count;
}

static Node *simplify_reshape(Rewriter *r, Node *node, Node *x) {
    Nodes sizes = ir_range(node->operands, 1, node->operands.count);
    if (has_sizes(r, x, sizes))
        return x;
    ir_prove(r->b->arena, node);
    if (!node->is_safe)
        return NULL;
    if (is_uniform(x))
        return rewriter_fill(r, ir_operand(x, 0), sizes, node->span);
    // Unless x is safe too, this one is safe only after it, and must go on using it.
    if (x->op != OP_RESHAPE || !x->is_safe || ir_operand(x, 0)->is_spent)
        return NULL;
    return rewriter_apply_safe(r, OP_RESHAPE,
                               builder_join(r->b, ir_range(x->operands, 0, 1), sizes), node->span);
}

static Node *simplify_spread(Rewriter *r, Node *node, Node *x) {
    if (!is_uniform(x))
        return NULL;
    Nodes sizes = builder_sizes(r->b, x);
    Nodes before = builder_join(r->b, ir_range(sizes, 0, (uint32_t)node->number),
                                ir_range(node->operands, 1, 2));
    Nodes after = ir_range(sizes, (uint32_t)node->number, sizes.count);
    return rewriter_fill(r, ir_operand(x, 0), builder_join(r->b, before, after), node->span);
}

static void absorb_transpose(Node *dot, uint32_t operand, int32_t flag) {
    Node **matrix = &dot->operands.items[operand];
    if ((*matrix)->op == OP_TENSOR_TRANSPOSE && (*matrix)->rank == 2) {
        *matrix = ir_operand(*matrix, 0);
        dot->number ^= flag;
    }
}

// Returns another node with the same value, or else NULL, having perhaps improved this one.
static Node *simplify(Rewriter *r, Node *node) {
    Node *x = ir_operand(node, 0), *y = ir_last(node->operands);
    assert(x && y);
    switch (node->op) {
    case OP_AND:
    case OP_OR: return simplify_logic(node, x, y);
    case OP_NOT:
    case OP_TENSOR_TRANSPOSE: return x->op == node->op ? ir_operand(x, 0) : NULL;
    case OP_FIELD: return x->op == OP_MAKE_TUPLE ? builder_field(r->b, x, node->number) : NULL;
    case OP_SIZE: return builder_size(r->b, x, (uint32_t)node->number);
    case OP_INDEX:
    case OP_SLICE: return rewriter_read(r, node);
    case OP_RESHAPE: return simplify_reshape(r, node, x);
    case OP_SPREAD: return simplify_spread(r, node, x);
    case OP_DOT:
    case OP_DOT_TIMES:
        absorb_transpose(node, 0, DOT_TRANSPOSE_LEFT);
        absorb_transpose(node, 1, DOT_TRANSPOSE_RIGHT);
        return NULL;
    default: break;
    }
    if (!scalar_is_elementwise(node->op))
        return simplify_ints(r, node, x, y);
    Node *simpler = simplify_floats(r, node, x, y);
    return simpler ? simpler : simplify_uniform(r, node);
}

// A FILL is not shared, because it is nearly always made in order to be overwritten.
Node *rewriter_apply(Rewriter *r, Opcode op, int32_t number, Nodes operands, Span span) {
    Node *node = builder_node(r->b, op, operands, span);
    node->number = number;
    Node *known = rewriter_fold(r->b, node);
    if (!known && operands.count && !r->b->arena->exhausted)
        known = simplify(r, node);
    if (!known)
        known = op == OP_FILL ? node : values_find_or_add(&r->values, node);
    return known == node ? builder_place(r->b, node) : known;
}

Node *rewriter_apply_safe(Rewriter *r, Opcode op, Nodes operands, Span span) {
    bool was_safe = r->b->origin.is_safe;
    r->b->origin.is_safe = true;
    Node *value = rewriter_apply(r, op, 0, operands, span);
    r->b->origin.is_safe = was_safe;
    return value;
}

Node *rewriter_fill(Rewriter *r, Node *element, Nodes sizes, Span span) {
    return builder_with_sizes(r->b, OP_FILL, element, sizes, span);
}
