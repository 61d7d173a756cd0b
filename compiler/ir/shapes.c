// The kind and the sizes of each new value.
//
// A tensor's sizes are int nodes, which follow from its operands' by the rule that its row of
// operations.def names. So the sizes of `transpose(m) * 2.0` are those of m, swapped, and asking
// for one neither runs an instruction nor keeps a tensor alive. A tensor that comes from a call, a
// tuple or a parameter is measured with SIZE as soon as it is known to be a tensor.
#include "bytecode/scalar.h"
#include "compiler/ir/builder.h"

// A shape that a rule is working out.
typedef struct {
    Node *sizes[2 * SHAPE_MAX_RANK];
    uint32_t rank;
} Sizes;

// NULL unless the size is at hand.
static Node *recorded_size(const Builder *b, const Node *tensor, uint32_t axis) {
    Node *size = axis < tensor->rank && tensor->sizes ? tensor->sizes[axis] : NULL;
    return size && (size->op == OP_PUSH_INT || size->id >= b->first_id) ? size : NULL;
}

static Node *measure(Builder *b, Node *tensor, uint32_t axis) {
    return BUILDER_APPLY(b, OP_SIZE, (int32_t)axis, (Span){0}, tensor);
}

Node *builder_size(Builder *b, Node *tensor, uint32_t axis) {
    Node *size = recorded_size(b, tensor, axis);
    return size ? size : measure(b, tensor, axis);
}

Nodes builder_sizes(Builder *b, Node *tensor) {
    Nodes sizes = builder_nodes(b, tensor->rank);
    for (uint32_t axis = 0; axis < sizes.count; axis++)
        sizes.items[axis] = builder_size(b, tensor, axis);
    return sizes;
}

// A sum or a product of sizes, which the tensor's own instruction checks.
static Node *combine(Builder *b, Opcode op, Node *x, Node *y) {
    int64_t value, neutral = op == OP_IMUL;
    if (x->op == OP_PUSH_INT && y->op == OP_PUSH_INT &&
        !scalar_integer(op, x->integer, y->integer, &value))
        return builder_int(b, value);
    if (ir_is_int(x, neutral) || ir_is_int(y, neutral))
        return ir_is_int(x, neutral) ? y : x;
    Node *node = builder_node(
        b, op, x->op == OP_PUSH_INT ? BUILDER_NODES(b, y, x) : BUILDER_NODES(b, x, y), (Span){0});
    node->is_replay = true;
    return builder_place(b, node);
}

Node *builder_product(Builder *b, Nodes sizes) {
    Node *product = builder_int(b, 1);
    IR_EACH (size, sizes)
        product = combine(b, OP_IMUL, product, *size);
    return product;
}

// ---- The rules. x and y are the first two operands.

#define SPARE __attribute__((unused))
#define RULE(name)                                                                    \
    static void shape_##name(SPARE Builder *b, SPARE const Node *node, SPARE Node *x, \
                             SPARE Node *y, SPARE Sizes *out)

static void add(Sizes *out, Node *size) {
    if (out->rank < COUNT_OF(out->sizes))
        out->sizes[out->rank++] = size;
}

// Adds the sizes of a tensor's axes from `first` on, but for the axis `except`.
static void add_axes(Builder *b, Sizes *out, Node *tensor, uint32_t first, int64_t except) {
    for (uint32_t axis = first; axis < tensor->rank; axis++)
        if (axis != except)
            add(out, builder_size(b, tensor, axis));
}

RULE(scalar) {
}

RULE(first) {
    add_axes(b, out, x, 0, -1);
}

RULE(second) {
    add_axes(b, out, y, 0, -1);
}

RULE(literal) {
    Shape shape;
    ir_literal_shape(node, &shape);
    for (uint32_t axis = 0; axis < shape.rank; axis++)
        add(out, builder_int(b, shape.dims[axis]));
}

RULE(transpose) {
    for (uint32_t axis = x->rank; axis-- > 0;)
        add(out, builder_size(b, x, axis));
}

RULE(permute) {
    for (uint32_t axis = 0; axis < x->rank; axis++)
        add(out, builder_size(b, x, permute_source_axis(node->number, axis)));
}

RULE(reduce) {
    if (node->number != AXIS_ALL)
        add_axes(b, out, x, 0, node->number);
}

RULE(dot) {
    add_axes(b, out, x, 0, node->number & DOT_TRANSPOSE_LEFT ? 0 : x->rank - 1);
    add_axes(b, out, y, 0, node->number & DOT_TRANSPOSE_RIGHT ? y->rank - 1 : 0);
}

RULE(outer) {
    add_axes(b, out, x, 0, -1);
    add_axes(b, out, y, 0, -1);
}

RULE(concat) {
    Node *first = builder_size(b, x, 0), *second = builder_size(b, y, 0);
    add(out, combine(b, OP_IADD, first, second));
    add_axes(b, out, x, 1, -1);
}

RULE(sizes) {
    for (uint32_t i = 1; i < node->operands.count; i++) // with a negative size it is never made
        add(out, ir_bounds(ir_operand(node, i)).high < 0 ? builder_int(b, 0) : ir_operand(node, i));
}

RULE(slice) {
    uint32_t axis = 0;
    for (; 2 * axis + 2 < node->operands.count; axis++) {
        Node *length = ir_operand(node, 2 * axis + 2);
        if (!ir_is_int(length, SLICE_DROP_AXIS))
            add(out, ir_is_int(length, SLICE_WHOLE_AXIS) ? builder_size(b, x, axis) : length);
    }
    add_axes(b, out, x, axis, -1);
}

RULE(spread) {
    for (uint32_t axis = 0; axis <= x->rank; axis++) {
        if (axis == (uint32_t)node->number)
            add(out, y);
        if (axis < x->rank)
            add(out, builder_size(b, x, axis));
    }
}

RULE(range) {
    add(out, y);
}

RULE(eye) {
    add(out, x);
    add(out, x);
}

RULE(take) {
    add(out, builder_size(b, y, 0));
    add_axes(b, out, x, 1, -1);
}

RULE(eigh) {
    Node *order = builder_size(b, x, 0);
    add(out, combine(b, OP_IADD, order, builder_int(b, 1)));
    add(out, order);
}

// The operands agree in shape unless one is a float, and either may know a size better.
RULE(elementwise) {
    y = y && y->rank ? y : x;
    x = x->rank ? x : y;
    for (uint32_t axis = 0; axis < x->rank; axis++)
        add(out, builder_size(b, ir_known_size(y, axis) >= 0 ? y : x, axis));
}

static void (*const rules[OPCODE_COUNT])(Builder *, const Node *, Node *, Node *, Sizes *) = {
    [OP_PUSH_TENSOR] = shape_literal,
#define ELEMENTWISE(name, ...) [OP_##name] = shape_elementwise,
#define TENSOR(name, format, pops, result, trait, shape, ...) [OP_##name] = shape_##shape,
#include "bytecode/operations.def"
};

// ---- Giving nodes their shapes

// Most tensors have the sizes of their first operand, and then share its list.
static void set_sizes(Builder *b, Node *node, const Sizes *sizes, const Node *like) {
    uint32_t rank = sizes->rank < SHAPE_MAX_RANK ? sizes->rank : SHAPE_MAX_RANK;
    node->kind = rank ? KIND_TENSOR : KIND_FLOAT;
    node->rank = rank;
    if (rank == 0)
        return;
    bool can_share = like && like->rank == rank && like->sizes &&
                     memcmp(like->sizes, sizes->sizes, rank * sizeof(Node *)) == 0;
    node->sizes = can_share ? like->sizes : builder_copy(b, sizes->sizes, rank).items;
}

void builder_infer(Builder *b, Node *node) {
    static const Kind kinds[RESULT_TWO + 1] = {
        [RESULT_INT] = KIND_INT, [RESULT_FLOAT] = KIND_FLOAT, [RESULT_BOOL] = KIND_BOOL};
    node->kind = kinds[opcode_table[node->op].result];
    if (node->kind != KIND_ANY || !rules[node->op])
        return;
    Node *x = node->operands.count > 0 ? ir_operand(node, 0) : NULL;
    Node *y = node->operands.count > 1 ? ir_operand(node, 1) : NULL;
    Sizes sizes;
    sizes.rank = 0;
    rules[node->op](b, node, x, y, &sizes);
    set_sizes(b, node, &sizes, x);
}

// SIZE may be placed for a tensor of the open block only, so that it stands wherever that is seen.
Node *builder_settle(Builder *b, Node *node, Kind kind, uint32_t rank, const int64_t *known) {
    if (node->kind == KIND_ANY && !ir_is_constant(node)) {
        node->kind = kind;
        node->rank = rank;
    }
    if (node->kind != KIND_TENSOR || node->rank != rank)
        return node;
    bool can_measure = node->id >= b->scope->start.id, is_better = false;
    Sizes sizes;
    sizes.rank = 0;
    for (uint32_t axis = 0; axis < rank; axis++) {
        Node *old = recorded_size(b, node, axis), *size = old;
        if (known && known[axis] >= 0 && ir_known_size(node, axis) < 0)
            size = builder_int(b, known[axis]);
        else if (!size && can_measure)
            size = measure(b, node, axis);
        is_better |= size != old;
        add(&sizes, size);
    }
    if (is_better)
        set_sizes(b, node, &sizes, NULL);
    return node;
}

Node *builder_refine(Builder *b, Node *node, const Node *like) {
    if (ir_is_scalar(node))
        return node;
    int64_t known[SHAPE_MAX_RANK];
    for (uint32_t axis = 0; axis < like->rank; axis++)
        known[axis] = ir_known_size(like, axis);
    return builder_settle(b, node, like->kind, like->rank, known);
}

void builder_share_shape(Builder *b, Node *variable, Node *value) {
    variable->kind = value->kind;
    if (value->kind != KIND_TENSOR)
        return;
    Sizes sizes;
    sizes.rank = 0;
    for (uint32_t axis = 0; axis < value->rank; axis++)
        add(&sizes, recorded_size(b, value, axis));
    set_sizes(b, variable, &sizes, value);
}
