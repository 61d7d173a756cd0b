// Tensors that are made from others without any sum: literals, arithmetic, and rearrangements. Most
// rearrangements only change the sizes and strides of a view.
#include "bytecode/scalar.h"
#include "native/generate/generator.h"

// A float, or a view, as a view of its own.
static Item *view_of(Generator *g, const Item *item) {
    if (item->kind == KIND_TENSOR)
        return item_new(g, *item);
    Item *view = item_dense(g, 0, NULL);
    view->term = item_term(g, item, KIND_FLOAT);
    return view;
}

Item *view_spread(Generator *g, const Item *view, uint32_t axis, Term size) {
    Item *spread = view_of(g, view);
    for (uint32_t i = spread->rank++; i > axis; i--) {
        spread->sizes[i] = spread->sizes[i - 1];
        spread->strides[i] = spread->strides[i - 1];
    }
    spread->sizes[axis] = size;
    spread->strides[axis] = term_int(g->w, 0);
    spread->is_dense = false;
    return spread;
}

static Item *view_repeated(Generator *g, const Item *element, uint32_t rank, const Term *sizes) {
    Item *view = view_of(g, element);
    for (uint32_t axis = 0; axis < rank; axis++)
        view = view_spread(g, view, axis, sizes[axis]);
    return view;
}

// Binds the current node to a view, or to its one element if it has no axes.
static void bind_view(Generator *g, Item *view) {
    if (view->rank)
        bind_tensor(g, view);
    else
        bind(g->node, item_scalar(g, KIND_FLOAT, read_strip(g, view, NULL, 0)));
}

// Reads the operands from the second on as a shape, and returns its count of elements.
static Term read_shape(Generator *g, Term *sizes) {
    for (uint32_t i = 1; i < g->node->operands.count; i++)
        sizes[i - 1] = operand_term(g, i, KIND_INT);
    return check_shape(g, sizes, g->node->operands.count - 1);
}

static void generate_constant(Generator *g, const Node *node) {
    Shape shape;
    Reader reader = reader_of(ir_literal_shape(node, &shape));
    size_t count = reader.rest.size / sizeof(double);
    double *elements = ARENA_ARRAY(g->arena, double, count + 1);
    for (size_t i = 0; elements && i < count; i++)
        elements[i] = reader_double(&reader);
    Term sizes[SHAPE_MAX_RANK], lanes[REGISTER_ELEMENTS];
    sharpen_sizes(g, node, sizes);
    Item *view = item_dense(g, node->rank, sizes);
    if (elements && plan_fits_registers(node)) {
        for (size_t i = 0; i < count; i++)
            lanes[i] = term_real(g->w, elements[i]);
        view->term = LLVMConstVector(lanes, (unsigned)count);
    } else {
        view->elements = term_bytes(g->w, elements, elements ? count * sizeof(double) : 0);
    }
    bind_tensor(g, view);
}

static void generate_literal(Generator *g, const Node *node) {
    Writer *w = g->w;
    Term sizes[SHAPE_MAX_RANK];
    sharpen_sizes(g, node, sizes);
    if (plan_fits_registers(node)) {
        Term lanes = LLVMGetUndef(passing_type(g, node));
        for (uint32_t i = 0; i < node->operands.count; i++)
            lanes = LLVMBuildInsertElement(w->builder, lanes, operand_term(g, i, KIND_FLOAT),
                                           term_int(w, i), "");
        bind(node, item_of_lanes(g, node, lanes));
        return;
    }
    const Item *room = new_tensor(g, node, node->rank, sizes);
    for (uint32_t i = 0; i < node->operands.count; i++)
        write_store(w, write_element(w, room->elements, term_int(w, i)),
                    operand_term(g, i, KIND_FLOAT));
    bind(node, room);
}

static void generate_formula(Generator *g, const Node *node) {
    const Item *x = operand_item(g, 0), *y = operand_item(g, node->operands.count - 1);
    Item *formula = item_new(g, *item_formula(g, node->op, x, y));
    formula->may_fail = ir_has_effect(node);
    bind_tensor(g, formula);
}

static void generate_permutation(Generator *g, const Node *node) {
    const Item *x = operand_item(g, 0);
    Item *view = view_of(g, x);
    for (uint32_t axis = 0; axis < x->rank; axis++) {
        uint32_t source =
            node->op == OP_PERMUTE ? permute_source_axis(node->number, axis) : x->rank - 1 - axis;
        view->sizes[axis] = x->sizes[source];
        view->strides[axis] = x->strides[source];
        view->is_dense &= source == axis;
    }
    bind_view(g, view);
}

static void generate_broadcast(Generator *g, const Node *node) {
    const Item *x = operand_item(g, 0), *like = operand_item(g, 1);
    uint32_t axis = (uint32_t)node->number;
    bind_view(g, x->rank ? view_spread(g, x, axis, like->sizes[axis])
                         : view_repeated(g, x, like->rank, like->sizes));
}

static void generate_outer(Generator *g, const Node *node) {
    const Item *x = operand_item(g, 0), *y = operand_item(g, 1), *left = x, *right = y;
    for (uint32_t axis = 0; axis < y->rank; axis++)
        left = view_spread(g, left, left->rank, y->sizes[axis]);
    for (uint32_t axis = 0; axis < x->rank; axis++)
        right = view_spread(g, right, axis, x->sizes[axis]);
    check_shape(g, left->sizes, left->rank);
    Opcode op = node->op == OP_OUTER ? OP_TMUL : OP_MTIMES;
    bind_tensor(g, item_new(g, *item_formula(g, op, left, right)));
}

static void generate_reshape(Generator *g, const Node *node) {
    const Item *x = view_of(g, operand_item(g, 0));
    Term sizes[SHAPE_MAX_RANK];
    if (node->op == OP_RESHAPE)
        fail_if(g, write_compare(g->w, LLVMIntNE, read_shape(g, sizes), item_count(g, x)));
    else
        memcpy(sizes, operand_item(g, 1)->sizes, sizeof sizes);
    sharpen_sizes(g, node, sizes);
    if (!x->is_dense) {
        Item *copy = new_tensor(g, node, x->rank, x->sizes);
        write_into(g, copy, OVERWRITE, x);
        x = copy;
        if (!fact_of(node)->is_lazy) { // the node's value is made from the copy at once
            disown(g, copy->object);
            own(g, NULL, copy->object);
        }
    }
    Item *view = item_dense(g, node->rank, sizes);
    view->term = x->term;
    view->elements = x->elements;
    view->offset = x->offset;
    bind_view(g, view);
}

static void generate_concat(Generator *g, const Node *node) {
    Writer *w = g->w;
    const Item *x = operand_item(g, 0), *y = operand_item(g, 1);
    Item *joined = item_new(g, (Item){FORM_JOINED, KIND_TENSOR, .rank = x->rank, .x = x, .y = y});
    memcpy(joined->sizes, x->sizes, sizeof x->sizes);
    joined->sizes[0] = write_plus(w, x->sizes[0], y->sizes[0]);
    check_shape(g, joined->sizes, joined->rank);
    if (node->rank == 1 && (fact_of(node)->is_lazy || plan_fits_registers(node))) {
        bind_tensor(g, joined);
        return;
    }
    const Item *room = new_result(g, node, joined->rank, joined->sizes);
    Item *part = item_new(g, *room);
    part->sizes[0] = x->sizes[0];
    write_into(g, part, OVERWRITE, x);
    part = item_new(g, *room);
    part->sizes[0] = y->sizes[0];
    part->offset = write_times(w, x->sizes[0], room->strides[0]);
    write_into(g, part, OVERWRITE, y);
    bind_filled(g, node, room);
}

static void generate_range(Generator *g) {
    Item range = {FORM_RANGE, KIND_TENSOR, .term = operand_term(g, 0, KIND_INT), .rank = 1};
    range.sizes[0] = operand_term(g, 1, KIND_INT);
    bind_tensor(g, item_new(g, range));
}

bool generate_arrangement(Generator *g, Node *node) {
    Term sizes[SHAPE_MAX_RANK];
    switch (node->op) {
    case OP_PUSH_TENSOR: generate_constant(g, node); return true;
    case OP_TENSOR_CREATE: generate_literal(g, node); return true;
    case OP_TENSOR_TRANSPOSE:
    case OP_PERMUTE: generate_permutation(g, node); return true;
    case OP_BROADCAST: generate_broadcast(g, node); return true;
    case OP_OUTER:
    case OP_OUTER_TIMES: generate_outer(g, node); return true;
    case OP_RESHAPE:
    case OP_RESHAPE_LIKE: generate_reshape(g, node); return true;
    case OP_CONCAT: generate_concat(g, node); return true;
    case OP_RANGE: generate_range(g); return true;
    case OP_SIZE:
        if (operand_item(g, 0)->kind != KIND_TENSOR)
            return false;
        bind(node, item_scalar(g, KIND_INT, operand_item(g, 0)->sizes[node->number]));
        return true;
    case OP_SPREAD:
        bind_view(g, view_spread(g, operand_item(g, 0), (uint32_t)node->number,
                                 operand_term(g, 1, KIND_INT)));
        return true;
    case OP_FILL:
        read_shape(g, sizes);
        bind_view(g, view_repeated(g, operand_item(g, 0), node->rank, sizes));
        return true;
    default:
        if (scalar_is_elementwise(node->op))
            generate_formula(g, node);
        return scalar_is_elementwise(node->op);
    }
}
