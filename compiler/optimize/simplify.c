// Identities. Each holds for every float, NaN and both zeros too, and leaves derivatives alone: it
// never cuts a path along which a gradient, even one of zero, would have flowed.
#include "bytecode/scalar.h"
#include "compiler/optimize/rewriter.h"

enum { MAX_SHAPE_STEPS = 32 };

static Node *binary(Rewriter *r, Opcode op, Node *x, Node *y, Span span) {
    return rewriter_apply(r, op, 0, BUILDER_NODES(r->b, x, y), span);
}

// Whether dividing by it and multiplying by its reciprocal give the same.
static bool has_exact_reciprocal(const Node *node) {
    int exponent;
    return node->op == OP_PUSH_FLOAT && fabs(frexp(node->real, &exponent)) == 0.5 &&
           isnormal(node->real) && isnormal(1 / node->real);
}

static Node *simplify_arithmetic(Rewriter *r, const Node *node) {
    Node *x = ir_operand(node, 0), *y = ir_operand(node, node->operands.count - 1);
    switch (node->op) {
    case OP_IADD: return ir_is_int(y, 0) ? x : ir_is_int(x, 0) ? y : NULL;
    case OP_ISUB: return ir_is_int(y, 0) ? x : NULL;
    case OP_IMUL: return ir_is_int(y, 1) ? x : ir_is_int(x, 1) ? y : NULL;
    case OP_IDIV: return ir_is_int(y, 1) ? x : NULL;
    case OP_TSUB: return ir_is_float(y, 0) ? x : NULL;
    case OP_TMUL: return ir_is_float(y, 1) ? x : ir_is_float(x, 1) ? y : NULL;
    case OP_TDIV:
        if (!has_exact_reciprocal(y))
            return NULL;
        return binary(r, OP_TMUL, x, builder_float(r->b, 1 / y->real), node->span);
    case OP_MPOW: return ir_is_float(y, 2) ? binary(r, OP_TMUL, x, x, node->span) : NULL;
    case OP_TNEG:
    case OP_NOT:
    case OP_TENSOR_TRANSPOSE: return x->op == node->op ? ir_operand(x, 0) : NULL;
    default: return NULL;
    }
}

static Node *simplify_logic(const Node *node) {
    Node *x = ir_operand(node, 0), *y = ir_operand(node, 1);
    bool neutral = node->op == OP_AND;
    if (x->op == OP_PUSH_BOOL)
        return x->integer == neutral ? y : x;
    if (y->op == OP_PUSH_BOOL)
        return y->integer == neutral ? x : y;
    return NULL;
}

// A tensor that repeats one float.
static bool is_uniform(const Node *node) {
    return node->op == OP_BROADCAST && ir_operand(node, 0)->rank == 0;
}

// An element-wise instruction repeats a float by itself. Derivative rules make many such tensors.
static Node *simplify_uniform(Rewriter *r, Node *node) {
    Node *like = NULL;
    bool has_other_tensor = false;
    for (uint32_t i = 0; i < node->operands.count; i++) {
        Node *operand = ir_operand(node, i);
        like = is_uniform(operand) ? ir_operand(operand, 1) : like;
        has_other_tensor |= !is_uniform(operand) && operand->rank > 0;
    }
    // On an empty tensor the instruction would not have failed.
    if (!like || (!has_other_tensor && ir_has_effect(node)))
        return NULL;
    Nodes operands = builder_nodes(r->b, node->operands.count);
    for (uint32_t i = 0; i < operands.count; i++) {
        Node *operand = ir_operand(node, i);
        operands.items[i] = is_uniform(operand) ? ir_operand(operand, 0) : operand;
    }
    Node *value = rewriter_apply(r, node->op, 0, operands, node->span);
    if (has_other_tensor)
        return value;
    return rewriter_apply(r, OP_BROADCAST, AXIS_ALL, BUILDER_NODES(r->b, value, like), node->span);
}

// An earlier tensor of the same shape. Asking it instead lets the ones between be fused away.
static Node *shape_source(Node *tensor) {
    for (int step = 0; step < MAX_SHAPE_STEPS && tensor->rank > 0; step++) {
        if (tensor->op == OP_BROADCAST)
            tensor = ir_operand(tensor, 1);
        else if (scalar_is_elementwise(tensor->op))
            tensor =
                ir_operand(tensor, ir_operand(tensor, 0)->rank ? 0 : tensor->operands.count - 1);
        else
            break;
    }
    return tensor;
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
    Node **operands = node->operands.items;
    switch (node->op) {
    case OP_AND:
    case OP_OR: return simplify_logic(node);
    case OP_FIELD:
        return operands[0]->op == OP_MAKE_TUPLE ? builder_field(r->b, operands[0], node->number)
                                                : NULL;
    case OP_SIZE: operands[0] = shape_source(operands[0]); return NULL;
    case OP_BROADCAST:
    case OP_RESHAPE_LIKE: operands[1] = shape_source(operands[1]); return NULL;
    case OP_DOT:
        absorb_transpose(node, 0, DOT_TRANSPOSE_LEFT);
        absorb_transpose(node, 1, DOT_TRANSPOSE_RIGHT);
        return NULL;
    default: break;
    }
    Node *simpler = node->operands.count ? simplify_arithmetic(r, node) : NULL;
    return simpler || !scalar_is_elementwise(node->op) ? simpler : simplify_uniform(r, node);
}

Node *rewriter_apply(Rewriter *r, Opcode op, int32_t number, Nodes operands, Span span) {
    Node *node = builder_node(r->b, op, operands, span);
    node->number = number;
    Node *known = rewriter_fold(r->b, node);
    if (!known)
        known = simplify(r, node);
    if (!known)
        known = values_find_or_add(&r->values, node);
    return known == node ? builder_place(r->b, node) : known;
}
