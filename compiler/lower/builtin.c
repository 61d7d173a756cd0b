// Builtins. Most are the one instruction that their row of builtins.def names, and the rest are put
// together from a few.
#include "compiler/types/builtin.h"
#include "compiler/lower/lowering.h"

static const Opcode opcodes[] = {
#define BUILTIN(id, name, form, opcode, ...) [BUILTIN_##id] = OP_##opcode,
#include "compiler/types/builtins.def"
};

Node *lower_reshape(Lowering *l, Node *tensor, Nodes sizes, Span span) {
    return builder_with_sizes(l->b, OP_RESHAPE, tensor, sizes, span);
}

Node *lower_flatten(Lowering *l, Node *tensor, Span span) {
    if (tensor->rank == 1)
        return tensor;
    Node *count = builder_product(l->b, builder_sizes(l->b, tensor));
    return lower_reshape(l, tensor, BUILDER_NODES(l->b, count), span);
}

// `order` has the operand's axis for each axis of the result.
static Node *permute(Lowering *l, Node *tensor, const uint8_t *order, Span span) {
    uint32_t packed = 0;
    bool is_in_order = true;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        packed |= (uint32_t)order[axis] << PERMUTE_AXIS_BITS * axis;
        is_in_order &= order[axis] == axis;
    }
    if (is_in_order)
        return tensor;
    return tensor->rank == 2 ? EMIT(l, OP_TENSOR_TRANSPOSE, 0, span, tensor)
                             : EMIT(l, OP_PERMUTE, (int32_t)packed, span, tensor);
}

// CONCAT joins along axis 0, so another axis changes places with that one, and back.
static Node *concat(Lowering *l, Node *x, Node *y, int axis, Span span) {
    uint8_t order[SHAPE_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (axis > 0) {
        order[0] = (uint8_t)axis;
        order[axis] = 0;
    }
    x = permute(l, x, order, span);
    y = permute(l, y, order, span);
    return permute(l, EMIT(l, OP_CONCAT, 0, span, x, y), order, span);
}

// DOT takes vectors and matrices, so the axes that are not summed over are merged for it.
static Node *dot(Lowering *l, Node *x, Node *y, Span span) {
    if (x->rank <= 2 && y->rank <= 2)
        return EMIT(l, OP_DOT, 0, span, x, y);
    Nodes left = builder_sizes(l->b, x), right = builder_sizes(l->b, y);
    Nodes rows = ir_range(left, 0, left.count - 1), columns = ir_range(right, 1, right.count);
    Node *inner = ir_last(left);
    if (x->rank > 2)
        x = lower_reshape(l, x, BUILDER_NODES(l->b, builder_product(l->b, rows), inner), span);
    if (y->rank > 2)
        y = lower_reshape(l, y, BUILDER_NODES(l->b, inner, builder_product(l->b, columns)), span);
    Node *product = EMIT(l, OP_DOT, 0, span, x, y);
    return lower_reshape(l, product, builder_join(l->b, rows, columns), span);
}

static Node *broadcast(Lowering *l, Node *value, Node *like, int axis, Span span) {
    if (value->rank == 0)
        return builder_with_sizes(l->b, OP_FILL, value, builder_sizes(l->b, like), span);
    return EMIT(l, OP_SPREAD, axis, span, value, builder_size(l->b, like, (uint32_t)axis));
}

static Node *diagonal(Lowering *l, Node *matrix, Span span) {
    Loop loop;
    builder_open_loop(l->b, &loop, builder_size(l->b, matrix, 0), (Nodes){0}, span);
    Nodes operands = BUILDER_NODES(l->b, matrix, loop.index, loop.index);
    Output row = {GATHER_STACK, .value = builder_apply_safe(l->b, OP_INDEX, operands, span)};
    return builder_close_loop(l->b, &loop, (Nodes){0}, &row, 1).items[0];
}

static Node *eigh(Lowering *l, Node *matrix, Span span) {
    Builder *b = l->b;
    Node *order = builder_size(b, matrix, 0), *both = EMIT(l, OP_EIGH, 0, span, matrix);
    Nodes first = BUILDER_NODES(b, both, builder_int(b, 0), builder_int(b, SLICE_DROP_AXIS));
    Nodes rest = BUILDER_NODES(b, both, builder_int(b, 1), order);
    Node *values = builder_apply_safe(b, OP_SLICE, first, span);
    return EMIT(l, OP_MAKE_TUPLE, 0, span, values, builder_apply_safe(b, OP_SLICE, rest, span));
}

// The indices are evaluated before the new part, because that is how they are written.
static Node *lower_update(Lowering *l, const Expr *call) {
    ExprList given = call->builtin.operands;
    bool is_element = lower_rank(given.items[1]->type) == 0;
    Nodes operands = builder_nodes(l->b, is_element ? given.count : 2 * given.count - 2);
    Node **next = operands.items + 2;
    operands.items[0] = lower_value(l, given.items[0]);
    for (uint32_t i = 2; i < given.count; i++) {
        *next++ = lower_value(l, given.items[i]);
        if (!is_element)
            *next++ = builder_int(l->b, SLICE_DROP_AXIS);
    }
    operands.items[1] = lower_value(l, given.items[1]);
    return builder_apply(l->b, is_element ? OP_INDEX_SET : OP_SLICE_SET, 0, operands, call->span);
}

static Node *lower_try(Lowering *l, const Expr *call) {
    Scope scope, arm;
    builder_open_region(l->b, &scope, (Nodes){0}, 1);
    builder_open_arm(l->b, &arm);
    lower_tail(l, call->builtin.operands.items[0]);
    builder_close_arm(l->b, NULL);
    lower_tail(l, call->builtin.operands.items[1]);
    return builder_close_region(l->b, (Nodes){0}).items[0];
}

static Node *show(Lowering *l, Node *value, const Expr *call) {
    Node *node = builder_node(l->b, OP_SHOW, BUILDER_NODES(l->b, value), call->span);
    Buffer bytes = {0};
    signature_write(&bytes, call->builtin.signature);
    builder_set_payload(l->b, node, &bytes);
    builder_place(l->b, node);
    return value;
}

static Node *lower_assert(Lowering *l, const Expr *call) {
    Node *condition = lower_value(l, call->builtin.operands.items[0]);
    Node *node = builder_node(l->b, OP_ASSERT, BUILDER_NODES(l->b, condition), call->span);
    Buffer message = {0};
    buffer_add(&message, call->builtin.operands.items[1]->string);
    builder_set_payload(l->b, node, &message);
    return builder_place(l->b, node);
}

static Node *instruction(Lowering *l, const Expr *call, Nodes operands) {
    Opcode op = opcodes[call->builtin.id];
    const Node *first = operands.items[0];
    if (first->kind == KIND_INT && (op == OP_MMAXIMUM || op == OP_MMINIMUM || op == OP_MABS))
        op = op == OP_MMAXIMUM ? OP_IMAX : op == OP_MMINIMUM ? OP_IMIN : OP_IABS;
    else if ((op == OP_ARGMAX || op == OP_ARGMIN) && call->builtin.axis >= 0)
        op = op == OP_ARGMAX ? OP_ARGMAX_ALONG : OP_ARGMIN_ALONG;
    else if (op == OP_NORM && first->rank == 0)
        op = OP_MABS;
    int32_t number = op == OP_SOFTMAX                           ? first->rank - 1
                     : opcode_table[op].format == FORMAT_NUMBER ? call->builtin.axis
                                                                : 0;
    return builder_apply(l->b, op, number, operands, call->span);
}

// A builtin whose operands are all evaluated first, in order.
static Node *lower_strict(Lowering *l, const Expr *call) {
    Builtin id = call->builtin.id;
    Nodes operands = builder_nodes(l->b, call->builtin.operands.count);
    for (uint32_t i = 0; i < operands.count; i++)
        operands.items[i] = lower_value(l, call->builtin.operands.items[i]);
    if (builtin_form(id) == FORM_FILL)
        operands = builder_join(l->b, BUILDER_NODES(l->b, builder_float(l->b, id == BUILTIN_ONES)),
                                operands);
    if (context_exhausted(l->context))
        return l->nothing;
    Node *x = operands.items[0], *y = operands.items[operands.count - 1];
    Span span = call->span;
    switch ((int)id) {
    case BUILTIN_ISNAN: return EMIT(l, OP_INEQ, 0, span, x, x);
    case BUILTIN_SIZE: return builder_size(l->b, x, (uint32_t)call->builtin.axis);
    case BUILTIN_BROADCAST: return broadcast(l, x, y, call->builtin.axis, span);
    case BUILTIN_DOT: return dot(l, x, y, span);
    case BUILTIN_CONCAT: return concat(l, x, y, call->builtin.axis, span);
    case BUILTIN_TRANSPOSE: return permute(l, x, call->builtin.order, span);
    case BUILTIN_DIAGONAL: return diagonal(l, x, span);
    case BUILTIN_INVERSE:
        return EMIT(l, OP_SOLVE, 0, span, x, EMIT(l, OP_EYE, 0, span, builder_size(l->b, x, 0)));
    case BUILTIN_EIGH: return eigh(l, x, span);
    case BUILTIN_PRINT: return l->b->origin.is_quiet ? x : show(l, x, call);
    default: return instruction(l, call, operands);
    }
}

Node *lower_builtin(Lowering *l, const Expr *call) {
    switch ((int)builtin_form(call->builtin.id)) {
    case FORM_UPDATE: return lower_update(l, call);
    case FORM_BUILD: return lower_build(l, call);
    case FORM_MAP: return lower_map(l, call);
    case FORM_FOLD: return lower_fold(l, call);
    case FORM_SCAN: return lower_scan(l, call);
    case FORM_GRAD: return lower_grad(l, call);
    case FORM_JVP: return lower_jvp(l, call);
    case FORM_JACOBIAN: return lower_jacobian(l, call);
    case FORM_TRY: return lower_try(l, call);
    case FORM_ASSERT: return lower_assert(l, call);
    default: return lower_strict(l, call);
    }
}
