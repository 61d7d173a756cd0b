// Reading an element or a slice of a tensor, and changing one in place.
#include "native/generate/generator.h"

// Where an element lies in a view. In lanes, `first` and `step` are as for an Item's int.
typedef struct {
    Term position, first;
    int64_t step;
} Place;

// One index counts through all the elements of a tensor of any rank, row by row.
static Place locate_flat(Generator *g, const Item *view, Term index) {
    Writer *w = g->w;
    Term parts[SHAPE_MAX_RANK];
    if (!g->node->is_safe)
        check_index(g, index, item_count(g, view));
    for (uint32_t axis = view->rank; axis-- > 0;) {
        Term size = view->sizes[axis];
        size = write_select(w, write_compare(w, LLVMIntEQ, size, term_int(w, 0)), term_int(w, 1),
                            size);
        parts[axis] = write_binary(w, LLVMURem, index, size);
        index = write_binary(w, LLVMUDiv, index, size);
    }
    return (Place){.position = view_position(g, view, parts)};
}

// If lanes rise or fall by one, it is enough that the first and the last are in range.
static void check_subscript(Generator *g, const Item *index, Term size) {
    Writer *w = g->w;
    if (!index->first || (index->step != 1 && index->step != -1)) {
        check_index(g, item_term(g, index, KIND_INT), size);
        return;
    }
    Term last = write_plus(w, index->first, term_int(w, index->step * ((int)g->width - 1)));
    Label after = write_label(w);
    write_skip_if(w,
                  write_binary(w, LLVMAnd, write_compare(w, LLVMIntULT, index->first, size),
                               write_compare(w, LLVMIntULT, last, size)),
                  after);
    check_index(g, index->term, size);
    write_jump(w, after);
    writer_move(w, after);
}

// Checks the subscripts, which are the current node's operands from `first` on.
static Place locate(Generator *g, const Item *view, uint32_t first) {
    if (g->node->operands.count - first != view->rank) {
        if (!flattened(g, view))
            return locate_flat(g, view, operand_term(g, first, KIND_INT));
        view = flattened(g, view);
    }
    Term index[SHAPE_MAX_RANK], firsts[SHAPE_MAX_RANK];
    bool has_steps = true;
    uint64_t step = 0;
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        const Item *item = operand_item(g, first + axis);
        firsts[axis] = index[axis] = item_term(g, item, KIND_INT);
        if (!g->node->is_safe)
            check_subscript(g, item, view->sizes[axis]);
        int64_t stride = 0;
        if (term_width(index[axis])) {
            has_steps &= item->first && term_is_known(view->strides[axis], &stride);
            firsts[axis] = item->first;
            step += (uint64_t)item->step * (uint64_t)stride;
        }
    }
    return (Place){view_position(g, view, index), has_steps ? view_position(g, view, firsts) : NULL,
                   (int64_t)step};
}

static Term reversed(Writer *w, Term lanes) {
    unsigned width = term_width(lanes), picks[MAX_WIDTH];
    for (unsigned i = 0; i < width; i++)
        picks[i] = width - 1 - i;
    return write_shuffle(w, lanes, NULL, picks, width);
}

static Term read_adjacent(Generator *g, Term elements, Term first, Term mask) {
    return mask ? write_masked_read(g->w, elements, first, mask)
                : write_read(g->w, elements, first, g->width);
}

// A lane that is not active may have any subscripts, so nothing is read for it.
static Term read_in_lanes(Generator *g, const Item *view, Place place) {
    Writer *w = g->w;
    Term elements = view_memory(g, view), mask = g->mask ? write_splat(w, g->mask, g->width) : NULL;
    if (!term_width(place.position)) {
        Term position = place.position;
        if (mask) {
            static const double nothing[MAX_WIDTH];
            Term is_active = write_any(w, mask);
            elements = write_select(w, is_active, elements, term_bytes(w, nothing, sizeof nothing));
            position = write_select(w, is_active, position, term_int(w, 0));
        }
        if (view->lanes)
            position = write_times(w, position, term_int(w, view->lanes));
        return write_read(w, elements, position, view->lanes);
    }
    if (place.first && place.step == 1)
        return read_adjacent(g, elements, place.first, mask);
    if (place.first && place.step == -1) {
        Term last = write_plus(w, place.first, term_int(w, 1 - (int)g->width));
        return reversed(w, read_adjacent(g, elements, last, mask ? reversed(w, mask) : NULL));
    }
    return write_gather(w, elements, place.position, mask ? mask : term_bool(w, true));
}

static void generate_index(Generator *g, const Node *node) {
    const Item *view = operand_item(g, 0);
    Place place = locate(g, view, 1);
    bool is_repeated = view->term && !term_width(view->term);
    bool is_in_registers = view->term && LLVMIsAConstantInt(place.position);
    Term element;
    if (g->width && !is_repeated && !is_in_registers) {
        element = read_in_lanes(g, view, place);
    } else {
        if (!is_repeated && !is_in_registers)
            view_memory(g, view); // so that every read shares one copy on the stack
        Item *single = item_new(g, *view);
        single->rank = 0;
        single->offset = place.position;
        element = read_strip(g, single, NULL, 0);
    }
    bind(node, item_scalar(g, KIND_FLOAT, element));
}

// ---- Slices

Item *view_row(Generator *g, const Item *view, Term index) {
    Item *row = item_new(g, *view);
    row->object = NULL;
    row->offset = write_plus(g->w, view->offset, write_times(g->w, index, view->strides[0]));
    row->rank--;
    memmove(row->sizes, row->sizes + 1, row->rank * sizeof(Term));
    memmove(row->strides, row->strides + 1, row->rank * sizeof(Term));
    return row;
}

// Checks the bounds, which are the current node's operands from `first` on.
static Item *view_slice(Generator *g, const Item *view, uint32_t first) {
    Writer *w = g->w;
    const Node *node = g->node;
    Item *part = item_new(g, *view);
    part->object = NULL;
    part->rank = 0;
    for (uint32_t axis = 0; axis < view->rank; axis++) {
        uint32_t at = first + 2 * axis;
        Term size = view->sizes[axis];
        if (at < node->operands.count && !ir_is_int(ir_operand(node, at + 1), SLICE_WHOLE_AXIS)) {
            Term start = operand_term(g, at, KIND_INT);
            bool is_dropped = ir_is_int(ir_operand(node, at + 1), SLICE_DROP_AXIS);
            size = is_dropped ? NULL : operand_term(g, at + 1, KIND_INT);
            if (!node->is_safe && is_dropped)
                check_index(g, start, view->sizes[axis]);
            else if (!node->is_safe)
                check_slice(g, start, size, view->sizes[axis]);
            part->offset = write_plus(w, part->offset, write_times(w, start, view->strides[axis]));
            part->is_dense &= part->rank == 0 || size == view->sizes[axis];
        }
        if (size) {
            part->sizes[part->rank] = size;
            part->strides[part->rank++] = view->strides[axis];
        }
    }
    return part;
}

// The plan leaves a vector uncomputed only if this slice of it is a range that is read once.
static void slice_formula(Generator *g, const Item *formula) {
    Term start = operand_term(g, 1, KIND_INT), length = operand_term(g, 2, KIND_INT);
    if (!g->node->is_safe)
        check_slice(g, start, length, formula->sizes[0]);
    bind_tensor(g, item_new(g, (Item){FORM_SHIFTED, KIND_TENSOR, .rank = 1, .sizes = {length},
                                      .offset = start, .x = formula}));
}

static void generate_slice(Generator *g, const Node *node) {
    if (operand_item(g, 0)->form != FORM_VIEW) {
        slice_formula(g, operand_item(g, 0));
        return;
    }
    Item *part = view_slice(g, operand_item(g, 0), 1);
    if (part->rank)
        bind_tensor(g, part);
    else
        bind(node, item_scalar(g, KIND_FLOAT, read_strip(g, part, NULL, 0)));
}

// ---- Updates

Item *make_writable(Generator *g, const Node *node, const Node *heir) {
    const Item *old = item_of(g, node);
    if (!old->object || plan_fits_registers(heir)) {
        Item *room = new_result(g, heir, old->rank, old->sizes);
        write_into(g, room, OVERWRITE, old);
        return room;
    }
    Item *view = item_dense(g, old->rank, old->sizes);
    view->object = old->object;
    view->elements = old->elements;
    if (!take_reference(g, node, old->object)) {
        view->object = CALL_IMPORT(g->w, native_unshare_tensor, old->object);
        view->elements = object_elements(g, view->object);
    }
    view->is_unique = true;
    own(g, heir, view->object);
    return view;
}

static void add_at(Writer *w, Term elements, Term position, Term addend) {
    Term old = write_read(w, elements, position, term_width(addend));
    write_store(w, write_element(w, elements, position), write_binary(w, LLVMFAdd, old, addend));
}

// Lanes may name the same element, so in general they add one after another.
static void add_lane_by_lane(Generator *g, Term elements, Term positions, Term addends, Term mask) {
    Writer *w = g->w;
    if (mask)
        positions = write_select(w, mask, positions, term_int(w, -1));
    Term all_positions = write_spill(w, positions), all_addends = write_spill(w, addends);
    Count lane = count_begin(w, term_int(w, 0), term_int(w, g->width), 1);
    Term position = write_load(w, w->integer, write_element(w, all_positions, lane.index));
    Label next = write_label(w);
    if (mask)
        write_skip_if(w, write_compare(w, LLVMIntSLT, position, term_int(w, 0)), next);
    add_at(w, elements, position, write_read(w, all_addends, lane.index, 0));
    write_jump(w, next);
    writer_move(w, next);
    count_end(w, lane);
}

// The tensor is one that lanes.c has made writable for the whole loop.
static void add_in_lanes(Generator *g, const Node *node) {
    Writer *w = g->w;
    const Item *view = operand_item(g, 0);
    Place place = locate(g, view, 2);
    Term addends = write_splat(w, operand_term(g, 1, KIND_FLOAT), g->width);
    Term mask = g->mask ? write_splat(w, g->mask, g->width) : NULL;
    Label after = write_label(w);
    if (!term_width(place.position)) {
        if (mask) {
            write_skip_if(w, write_not(w, write_any(w, mask)), after);
            addends = write_select(w, mask, addends, term_real(w, -0.0));
        }
        add_at(w, view->elements, place.position, fold_lanes(g, OP_TADD, addends, 0));
    } else if (!place.first || place.step != 1) {
        add_lane_by_lane(g, view->elements, place.position, addends, mask);
    } else if (mask) {
        Term old = write_masked_read(w, view->elements, place.first, mask);
        write_masked_store(w, view->elements, place.first, write_binary(w, LLVMFAdd, old, addends),
                           mask);
    } else {
        add_at(w, view->elements, place.first, addends);
    }
    write_jump(w, after);
    writer_move(w, after);
    bind(node, view);
}

// A tensor in registers is changed by choosing, for each lane, between the old and the new.
static void update_in_registers(Generator *g, const Node *node) {
    Writer *w = g->w;
    unsigned count = (unsigned)ir_known_count(node);
    Term old = pass_value(g, ir_operand(node, 0), node, NULL), new = operand_term(g, 1, KIND_FLOAT);
    Term position = locate(g, item_of_lanes(g, node, old), 2).position;
    if (node->op == OP_INDEX_ADD)
        new = write_binary(w, LLVMFAdd, old, new);
    Term is_here = write_compare(w, LLVMIntEQ, term_steps(w, 0, 1, count), position);
    bind(node, item_of_lanes(g, node, write_select(w, is_here, new, old)));
}

static void update_element(Generator *g, const Node *node) {
    Writer *w = g->w;
    const Item *view = make_writable(g, ir_operand(node, 0), node);
    Term position = locate(g, view, 2).position, value = operand_term(g, 1, KIND_FLOAT);
    if (node->op == OP_INDEX_ADD)
        add_at(w, view->elements, position, value);
    else
        write_store(w, write_element(w, view->elements, position), value);
    bind(node, view);
}

static void update_slice(Generator *g, const Node *node) {
    const Item *view = make_writable(g, ir_operand(node, 0), node);
    Item *part = view_slice(g, view, 2);
    sharpen_sizes(g, ir_operand(node, 1), part->sizes);
    write_into(g, part, node->op == OP_SLICE_ADD ? OP_TADD : OVERWRITE, operand_item(g, 1));
    bind_filled(g, node, view);
}

static Item *joined(Generator *g, const Item *x, const Item *y) {
    if (term_is(x->sizes[0], 0) || term_is(y->sizes[0], 0))
        return item_new(g, term_is(x->sizes[0], 0) ? *y : *x);
    return item_new(g, (Item){FORM_JOINED, KIND_TENSOR, .rank = 1, .x = x, .y = y,
                              .sizes = {write_plus(g->w, x->sizes[0], y->sizes[0])}});
}

// The result is three vectors end to end: the filling, the sum, and the filling again.
static void pad(Generator *g) {
    Writer *w = g->w;
    const Item *fill = operand_item(g, 0), *middle = view_slice(g, fill, 2);
    Item *before = item_new(g, *middle), *after = item_new(g, *middle);
    before->sizes[0] = operand_term(g, 2, KIND_INT);
    after->sizes[0] =
        write_binary(w, LLVMSub, fill->sizes[0], write_plus(w, before->sizes[0], middle->sizes[0]));
    before->offset = after->offset = fill->offset;
    middle = item_formula(g, OP_TADD, middle, operand_item(g, 1));
    bind_tensor(g, joined(g, before, joined(g, middle, after)));
}

bool generate_subscript(Generator *g, Node *node) {
    switch (node->op) {
    case OP_INDEX: generate_index(g, node); return true;
    case OP_SLICE: generate_slice(g, node); return true;
    case OP_SLICE_ADD:
    case OP_SLICE_SET: plan_is_padding(node) ? pad(g) : update_slice(g, node); return true;
    case OP_INDEX_ADD:
    case OP_INDEX_SET:
        if (g->width)
            add_in_lanes(g, node);
        else if (plan_fits_registers(node))
            update_in_registers(g, node);
        else
            update_element(g, node);
        return true;
    default: return false;
    }
}
