// Tensor literals and subscripts.
#include "compiler/lower/lowering.h"

// False unless the element is a float literal, with or without a minus.
static bool read_constant(const Expr *element, double *value) {
    bool negated = element->kind == EXPR_UNARY;
    const Expr *literal = negated ? element->unary.operand : element;
    if (literal->kind != EXPR_FLOAT)
        return false;
    *value = negated ? -literal->real : literal->real;
    return true;
}

static bool write_constant(Buffer *out, const Shape *shape, ExprList elements) {
    shape_write(out, shape);
    LIST_EACH (element, elements) {
        double value;
        if (!read_constant(*element, &value))
            return false;
        buffer_add_double(out, value);
    }
    return true;
}

static void write_short_shape(Buffer *out, const Shape *shape) {
    buffer_add_u32(out, shape->rank);
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        buffer_add_u32(out, (uint32_t)shape->dims[axis]);
}

// Makes the node, with room for the elements if they are not all constants.
static Node *literal_node(Lowering *l, const Expr *literal) {
    Shape shape = {.rank = lower_rank(literal->type)};
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = lower_item(literal->type, axis)->size;
    Node *node = builder_node(l->b, OP_PUSH_TENSOR, (Nodes){0}, literal->span);
    Buffer bytes = {0};
    if (!write_constant(&bytes, &shape, literal->tensor.elements)) {
        bytes.size = 0;
        write_short_shape(&bytes, &shape);
        node->op = OP_TENSOR_CREATE;
        node->operands = builder_nodes(l->b, literal->tensor.elements.count);
    }
    builder_set_payload(l->b, node, &bytes);
    return node;
}

Node *lower_tensor(Lowering *l, const Expr *literal) {
    if (lower_rank(literal->type) == 0)
        return lower_value(l, literal->tensor.elements.items[0]);
    Node *node = literal_node(l, literal);
    for (uint32_t i = 0; i < node->operands.count; i++)
        node->operands.items[i] = lower_value(l, literal->tensor.elements.items[i]);
    return builder_place(l->b, node);
}

// Whether `m[i][j]` can be read as `m[i, j]`, which copies no row and leaves grad none to keep.
// That checks `i` only after `j` is evaluated, so `j` must be unable to fail.
static bool joins_inner(const Expr *expr) {
    const Expr *inner = expr->subscript.tensor;
    if (inner->kind != EXPR_SUBSCRIPT)
        return false;
    LIST_EACH (axis, inner->subscript.axes)
        if (axis->kind != SUBSCRIPT_INDEX)
            return false;
    LIST_EACH (axis, expr->subscript.axes)
        if (axis->start->kind != EXPR_NAME && axis->start->kind != EXPR_INT)
            return false;
    return true;
}

// Gives the tensor and its indices, with room for `later` more.
static Nodes index_operands(Lowering *l, const Expr *expr, uint32_t later) {
    later += expr->subscript.axes.count;
    Nodes operands;
    if (joins_inner(expr)) {
        operands = index_operands(l, expr->subscript.tensor, later);
    } else {
        operands = builder_nodes(l->b, 1 + later);
        operands.items[0] = lower_value(l, expr->subscript.tensor);
    }
    Node **next = operands.items + operands.count - later;
    LIST_EACH (axis, expr->subscript.axes)
        *next++ = lower_value(l, axis->start);
    return operands;
}

static Node *lower_slice(Lowering *l, const Expr *expr, Node *tensor) {
    Nodes operands = builder_nodes(l->b, 1 + 2 * expr->subscript.axes.count);
    Node **next = operands.items;
    *next++ = tensor;
    uint32_t kept = 0;
    LIST_EACH (axis, expr->subscript.axes) {
        *next++ = axis->start ? lower_value(l, axis->start) : builder_int(l->b, 0);
        if (axis->end) // the type has the length, but evaluation is strict
            lower_value(l, axis->end);
        *next++ =
            builder_int(l->b, axis->kind == SUBSCRIPT_INDEX   ? SLICE_DROP_AXIS
                              : axis->kind == SUBSCRIPT_WHOLE ? SLICE_WHOLE_AXIS
                                                              : lower_item(expr->type, kept)->size);
        kept += axis->kind != SUBSCRIPT_INDEX;
    }
    return builder_apply(l->b, OP_SLICE, 0, operands, expr->span);
}

Node *lower_subscript(Lowering *l, const Expr *subscript) {
    if (lower_rank(subscript->type))
        return lower_slice(l, subscript, lower_value(l, subscript->subscript.tensor));
    return builder_apply(l->b, OP_INDEX, 0, index_operands(l, subscript, 0), subscript->span);
}
