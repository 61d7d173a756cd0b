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

// Each row is added to -0.0, which changes no float, and leaves the gradient nothing to erase.
static Node *lower_stack(Lowering *l, const Expr *literal) {
    Nodes rows = builder_nodes(l->b, literal->tensor.elements.count);
    for (uint32_t i = 0; i < rows.count; i++)
        rows.items[i] = lower_value(l, literal->tensor.elements.items[i]);
    if (context_exhausted(l->context))
        return l->nothing;
    Nodes head = BUILDER_NODES(l->b, builder_float(l->b, -0.0), builder_int(l->b, rows.count));
    Nodes operands = builder_join(l->b, head, builder_sizes(l->b, rows.items[0]));
    Node *stack = builder_apply(l->b, OP_FILL, 0, operands, literal->span);
    for (uint32_t i = 0; i < rows.count && !context_exhausted(l->context); i++)
        stack = EMIT(l, OP_SLICE_ADD, 0, literal->span, stack, rows.items[i], builder_int(l->b, i),
                     builder_int(l->b, SLICE_DROP_AXIS));
    return stack;
}

Node *lower_tensor(Lowering *l, const Expr *literal) {
    ExprList elements = literal->tensor.elements;
    if (lower_rank(literal->type) == 0)
        return lower_value(l, elements.items[0]);
    if (elements.count && lower_rank(elements.items[0]->type))
        return lower_stack(l, literal);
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

// Writes the start and the length of a slice whose type does not give its length as a constant.
// SLICE would read a negative length as a special one, so that is ruled out first.
static void measure_slice(Lowering *l, Node *size, Node *end, Node **bounds, Span span) {
    Node *length = EMIT(l, OP_ISUB, 0, span, end ? end : size, bounds[0]);
    bounds[0] = EMIT(l, OP_CHECK_SLICE, 0, span, bounds[0], length, size);
    bounds[1] = EMIT(l, OP_IMAX, 0, span, length, builder_int(l->b, 0));
}

static Node *lower_slice(Lowering *l, const Expr *expr, Node *tensor) {
    Nodes operands = builder_nodes(l->b, 1 + 2 * expr->subscript.axes.count);
    operands.items[0] = tensor;
    for (uint32_t i = 0, kept = 0; i < expr->subscript.axes.count; i++) {
        const Subscript *axis = &expr->subscript.axes.items[i];
        Node **bounds = &operands.items[1 + 2 * i];
        bounds[0] = axis->start ? lower_value(l, axis->start) : builder_int(l->b, 0);
        Node *end = axis->end ? lower_value(l, axis->end) : NULL;
        if (axis->kind != SUBSCRIPT_SLICE)
            bounds[1] = builder_int(l->b, axis->kind == SUBSCRIPT_INDEX ? SLICE_DROP_AXIS
                                                                        : SLICE_WHOLE_AXIS);
        else if (lower_known_size(expr->type, kept) >= 0)
            bounds[1] = builder_int(l->b, lower_known_size(expr->type, kept));
        else
            measure_slice(l, builder_size(l->b, tensor, i), end, bounds, expr->span);
        kept += axis->kind != SUBSCRIPT_INDEX;
    }
    return builder_apply(l->b, OP_SLICE, 0, operands, expr->span);
}

Node *lower_subscript(Lowering *l, const Expr *subscript) {
    if (lower_rank(subscript->type))
        return lower_slice(l, subscript, lower_value(l, subscript->subscript.tensor));
    return builder_apply(l->b, OP_INDEX, 0, index_operands(l, subscript, 0), subscript->span);
}
