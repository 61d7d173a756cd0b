// Reading and writing the elements of a tensor, whatever its form.
//
// Everything goes by *strips*, which are runs of elements along the last axis, held as one vector.
// To store `a * 2.0 + b`, each_strip writes a loop, and read_strip writes its body by walking the
// formula down to the views a and b:
//
//     for i in 0, 16, 32, …:    out[i : i + 16] = a[i : i + 16] * 2.0 + b[i : i + 16]
//     and then once more, with a strip as wide as what is left
#include "bytecode/scalar.h"
#include "native/generate/generator.h"
#include "vm/value.h"

Term object_elements(Generator *g, Term object) {
    return write_load(g->w, g->w->pointer, write_offset(g->w, object, offsetof(Tensor, elements)));
}

Term view_memory(Generator *g, const Item *view) {
    if (!view->elements && !LLVMIsAArgument(view->term))
        ((Item *)view)->elements = write_spill(g->w, view->term);
    return view->elements ? view->elements : write_spill(g->w, view->term);
}

Term view_position(Generator *g, const Item *view, const Term *index) {
    Term position = view->offset;
    for (uint32_t axis = 0; axis < view->rank; axis++)
        position = write_plus(g->w, position, write_times(g->w, index[axis], view->strides[axis]));
    return position;
}

// ---- Reading

// A position outside the vector belongs to code that a failed check never lets run.
static Term pick_lanes(Writer *w, Term lanes, int64_t position, int64_t stride, unsigned width) {
    unsigned picks[MAX_WIDTH] = {0}, count = term_width(lanes);
    for (unsigned i = 0; i < (width ? width : 1); i++) {
        uint64_t pick = (uint64_t)position + (uint64_t)stride * i;
        picks[i] = pick < count ? (unsigned)pick : 0;
    }
    if (!width)
        return write_lane(w, lanes, term_int(w, picks[0]));
    return stride == 1 ? write_part(w, lanes, picks[0], width)
                       : write_shuffle(w, lanes, NULL, picks, width);
}

static Term read_view(Generator *g, const Item *view, const Term *index, unsigned width) {
    Writer *w = g->w;
    if (view->term && !term_width(view->term))
        return view->term;
    Term position = view_position(g, view, index);
    Term stride = view->rank && width ? view->strides[view->rank - 1] : term_int(w, 0);
    int64_t known_position, known_stride;
    if (view->term && term_is_known(position, &known_position) &&
        term_is_known(stride, &known_stride))
        return pick_lanes(w, view->term, known_position, known_stride, known_stride ? width : 0);
    Term elements = view_memory(g, view);
    if (term_is(stride, 0) || term_is(stride, 1))
        return write_read(w, elements, position, term_is(stride, 0) ? 0 : width);
    Term positions = write_plus(w, position, write_times(w, term_steps(w, 0, 1, width), stride));
    return write_gather(w, elements, positions, term_bool(w, true));
}

// Only one strip holds elements of both parts. That one is put together in memory.
static Term read_joined(Generator *g, const Item *joined, Term index, unsigned width) {
    Writer *w = g->w;
    Term border = joined->x->sizes[0], strip = write_variable(w, type_with_width(w->real, width));
    Term beyond = write_binary(w, LLVMSub, index, border);
    Label in_first = write_label(w), after = write_label(w);
    write_skip_if(w, write_compare(w, LLVMIntSLT, index, border), in_first);
    write_set(w, strip, read_strip(g, joined->y, &beyond, width));
    write_jump(w, after);
    writer_move(w, in_first);
    if (width) {
        Detour detour =
            detour_begin(w, write_compare(w, LLVMIntSGT, beyond, term_int(w, -(int)width)));
        Term slot = write_slot(w, width * sizeof(double));
        Count lane = count_begin(w, term_int(w, 0), term_int(w, width), 1);
        Term element = read_joined(g, joined, write_plus(w, index, lane.index), 0);
        write_store(w, write_element(w, slot, lane.index), element);
        count_end(w, lane);
        write_set(w, strip, write_read(w, slot, term_int(w, 0), width));
        write_jump(w, after);
        writer_move(w, detour.after);
    }
    write_set(w, strip, read_strip(g, joined->x, &index, width));
    write_jump(w, after);
    writer_move(w, after);
    return write_get(w, strip);
}

// Gives one number if the whole strip has that value.
static Term read_loosely(Generator *g, const Item *item, const Term *index, unsigned width) {
    Writer *w = g->w;
    switch (item->form) {
    case FORM_SCALAR:
    case FORM_TUPLE:
    case FORM_BOXED: return item_term(g, item, KIND_FLOAT);
    case FORM_VIEW: return read_view(g, item, index, width);
    case FORM_JOINED: return read_joined(g, item, index[0], width);
    case FORM_SHIFTED:
        return read_loosely(g, item->x, (Term[]){write_plus(w, item->offset, index[0])}, width);
    case FORM_RANGE: {
        Term steps = width ? term_steps(w, 0, 1, width) : term_int(w, 0);
        Term first = write_plus(w, item->term, index[0]);
        return write_cast(w, LLVMSIToFP, write_plus(w, first, steps), w->real);
    }
    case FORM_FORMULA: break;
    }
    Term x = read_loosely(g, item->x, index, width);
    Term y = item->y == item->x ? x : read_loosely(g, item->y, index, width);
    if (item->may_fail)
        fail_if(g, formula_fails(w, item->op, x, y));
    return formula_value(w, item->op, x, y);
}

Term read_strip(Generator *g, const Item *item, const Term *index, unsigned width) {
    return write_splat(g->w, read_loosely(g, item, index, width), width);
}

static bool repeats_one_element(const Item *view) {
    for (uint32_t axis = 0; axis < view->rank; axis++)
        if (!term_is(view->strides[axis], 0))
            return false;
    return true;
}

const Item *flattened(Generator *g, const Item *item) {
    if (item->kind != KIND_TENSOR || item->rank == 1)
        return item;
    Item *flat = item_new(g, *item);
    flat->rank = 1;
    flat->sizes[0] = item_count(g, item);
    if (item->form == FORM_VIEW) {
        flat->strides[0] = term_int(g->w, item->is_dense);
        return item->is_dense || repeats_one_element(item) ? flat : NULL;
    }
    flat->x = flattened(g, item->x);
    flat->y = item->y == item->x ? flat->x : flattened(g, item->y);
    return flat->x && flat->y ? flat : NULL;
}

static Term read_rows(Generator *g, const Item *tensor, Term *index, uint32_t axis) {
    int64_t size = 1;
    term_is_known(tensor->sizes[axis], &size);
    index[axis] = term_int(g->w, 0);
    if (axis + 1 == tensor->rank)
        return read_strip(g, tensor, index, (unsigned)size);
    Term lanes = NULL;
    for (int64_t i = 0; i < size; i++) {
        index[axis] = term_int(g->w, i);
        lanes = write_join(g->w, lanes, read_rows(g, tensor, index, axis + 1));
    }
    return lanes;
}

Term read_whole(Generator *g, const Item *tensor, unsigned count) {
    Writer *w = g->w;
    Term index[SHAPE_MAX_RANK] = {term_int(w, 0)};
    int64_t border;
    if (tensor->form == FORM_JOINED && term_is_known(tensor->x->sizes[0], &border) && border > 0 &&
        border < count)
        return write_join(w, read_whole(g, tensor->x, (unsigned)border),
                          read_whole(g, tensor->y, count - (unsigned)border));
    // The operands of a formula go through registers one by one, so that it has one full vector.
    if (tensor->form == FORM_FORMULA && tensor->rank > 1) {
        Item *formula = item_new(g, *tensor);
        const Item **operands[] = {&formula->x, &formula->y};
        for (size_t i = 0; i < COUNT_OF(operands); i++) {
            Item *operand = item_new(g, **operands[i]);
            memcpy(operand->sizes, tensor->sizes, sizeof operand->sizes);
            if (operand->kind == KIND_TENSOR)
                *operands[i] = item_scalar(g, KIND_FLOAT, read_whole(g, operand, count));
        }
        return read_strip(g, formula, index, count);
    }
    const Item *flat = flattened(g, tensor);
    return flat ? read_strip(g, flat, index, count) : read_rows(g, tensor, index, 0);
}

// ---- Loops

typedef struct {
    const Item *shape;
    unsigned widest;
    StripVisit *visit;
    const void *user;
    Term index[SHAPE_MAX_RANK];
} Sweep;

static void visit_at(Generator *g, Sweep *sweep, uint32_t axis, Term index, int64_t width) {
    sweep->index[axis] = index;
    sweep->visit(g, sweep->index, width > 1 ? (unsigned)width : 0, sweep->user);
}

// Returns the first index that the loop leaves out.
static Term sweep_in_steps(Generator *g, Sweep *sweep, uint32_t axis, Term start, int64_t step) {
    Count count = count_begin(g->w, start, sweep->shape->sizes[axis], step);
    visit_at(g, sweep, axis, count.index, step);
    return count_end(g->w, count);
}

// A row that could be in registers gets no loop, so that it can stay there.
static void sweep_row(Generator *g, Sweep *sweep, uint32_t axis) {
    Writer *w = g->w;
    int64_t size, step = sweep->widest > 1 ? sweep->widest : 1, done = 0;
    if (!term_is_known(sweep->shape->sizes[axis], &size)) {
        Term rest =
            step > 1 ? sweep_in_steps(g, sweep, axis, term_int(w, 0), step) : term_int(w, 0);
        sweep_in_steps(g, sweep, axis, rest, 1);
        return;
    }
    if (size > 0 && size <= step + step / 2 && size <= REGISTER_ELEMENTS)
        step = size;
    if (size >= 2 * step && (step == 1 || size > REGISTER_ELEMENTS)) {
        sweep_in_steps(g, sweep, axis, term_int(w, 0), step);
        done = size - size % step;
    }
    for (; done < size; done += step)
        visit_at(g, sweep, axis, term_int(w, done), size - done < step ? size - done : step);
}

static void sweep_from(Generator *g, Sweep *sweep, uint32_t axis) {
    if (axis + 1 == sweep->shape->rank) {
        sweep_row(g, sweep, axis);
        return;
    }
    Count count = count_begin(g->w, term_int(g->w, 0), sweep->shape->sizes[axis], 1);
    sweep->index[axis] = count.index;
    sweep_from(g, sweep, axis + 1);
    count_end(g->w, count);
}

void each_strip(Generator *g, const Item *shape, unsigned widest, StripVisit *visit,
                const void *user) {
    Writer *w = g->w;
    Sweep sweep = {shape, widest, visit, user, {0}};
    if (shape->rank <= 1) {
        shape->rank ? sweep_row(g, &sweep, 0) : visit(g, sweep.index, 0, user);
        return;
    }
    // An empty tensor may have a vast number of rows.
    Label after = write_label(w);
    write_skip_if(w, write_compare(w, LLVMIntEQ, item_count(g, shape), term_int(w, 0)), after);
    sweep_from(g, &sweep, 0);
    write_jump(w, after);
    writer_move(w, after);
}

// ---- Writing

typedef struct {
    const Item *target, *source;
} Copy;

static void copy_strip(Generator *g, const Term *index, unsigned width, const void *user) {
    const Copy *copy = user;
    Term strip = read_strip(g, copy->source, index, width);
    Term position = view_position(g, copy->target, index);
    write_store(g->w, write_element(g->w, copy->target->elements, position), strip);
}

const Item *item_formula(Generator *g, Opcode op, const Item *x, const Item *y) {
    Item *formula = item_new(g, (Item){FORM_FORMULA, KIND_TENSOR, .op = op, .x = x, .y = y});
    const Item *shaped = x->kind == KIND_TENSOR ? x : y;
    formula->rank = shaped->rank;
    for (uint32_t axis = 0; axis < shaped->rank; axis++) {
        bool is_better = y->kind == KIND_TENSOR && LLVMIsConstant(y->sizes[axis]);
        formula->sizes[axis] = (is_better ? y : shaped)->sizes[axis];
    }
    return formula;
}

void write_into(Generator *g, const Item *target, Opcode op, const Item *source) {
    Copy copy = {target, op == OVERWRITE ? source : item_formula(g, op, target, source)};
    Copy flat = {flattened(g, copy.target), flattened(g, copy.source)};
    if (flat.target && flat.source)
        copy = flat;
    bool is_adjacent =
        !copy.target->rank || term_is(copy.target->strides[copy.target->rank - 1], 1);
    each_strip(g, copy.target, is_adjacent ? 2 * g->w->lanes : 1, copy_strip, &copy);
}

static Item *hold_tensor(Generator *g, const Node *owner, Item *view, Term object) {
    view->object = object;
    view->elements = object_elements(g, object);
    view->is_unique = true;
    own(g, owner, object);
    return view;
}

Item *new_tensor(Generator *g, const Node *owner, uint32_t rank, const Term *sizes) {
    Writer *w = g->w;
    Term dims = write_slot(w, rank * sizeof(int64_t));
    for (uint32_t axis = 0; axis < rank; axis++)
        write_store(w, write_offset(w, dims, axis * sizeof(int64_t)), sizes[axis]);
    Term object = CALL_IMPORT(w, native_new_tensor, term_int(w, rank), dims);
    return hold_tensor(g, owner, item_dense(g, rank, sizes), object);
}

Item *new_result(Generator *g, const Node *node, uint32_t rank, const Term *sizes) {
    Term sharp[SHAPE_MAX_RANK];
    memcpy(sharp, sizes, rank * sizeof(Term));
    sharpen_sizes(g, node, sharp);
    if (!plan_fits_registers(node))
        return new_tensor(g, node, rank, sharp);
    Item *room = item_dense(g, rank, sharp);
    room->elements = write_slot(g->w, (size_t)ir_known_count(node) * sizeof(double));
    return room;
}

void bind_filled(Generator *g, const Node *node, const Item *room) {
    if (!room->object && plan_fits_registers(node))
        room = item_of_lanes(g, node, read_whole(g, room, (unsigned)ir_known_count(node)));
    bind(node, room);
}

// How many times a formula reads exactly this item.
static uint32_t count_leaves(const Item *item, const Item *leaf) {
    if (item->form != FORM_FORMULA)
        return item == leaf;
    return count_leaves(item->x, leaf) + (item->y == item->x ? 0 : count_leaves(item->y, leaf));
}

// A formula can overwrite a tensor that dies with it, if it reads only the element that it writes.
static Item *room_for_formula(Generator *g, const Item *formula) {
    LIST_EACH (reference, g->scope->references) {
        const Item *old = reference->node ? fact_of(reference->node)->item : NULL;
        uint32_t reads = old && old->object ? count_leaves(formula, old) : 0;
        if (!reads || !find_dying(g, reference->node, reads))
            continue;
        Item *room = item_dense(g, formula->rank, formula->sizes);
        if (!old->is_unique)
            return hold_tensor(g, g->node, room,
                               CALL_IMPORT(g->w, native_reuse_tensor, old->object));
        disown(g, old->object);
        return hold_tensor(g, g->node, room, old->object);
    }
    return new_tensor(g, g->node, formula->rank, formula->sizes);
}

void bind_tensor(Generator *g, Item *tensor) {
    const Node *node = g->node;
    sharpen_sizes(g, node, tensor->sizes);
    tensor->object = NULL;
    if (fact_of(node)->is_lazy) {
        bind(node, tensor);
    } else if (plan_fits_registers(node)) {
        bind(node, item_of_lanes(g, node, read_whole(g, tensor, (unsigned)ir_known_count(node))));
    } else {
        const Item *room = room_for_formula(g, tensor);
        write_into(g, room, OVERWRITE, tensor);
        bind(node, room);
    }
}
