// Items, and the three ways in which a value leaves the code that made it.
//
// To a parameter or a result it is *passed* in the type that the variable's kind allows: a number,
// a vector for a small tensor, a pointer for any other tensor, or else a Value of the VM. To a
// tuple, a closure or a kernel of the VM it goes *boxed*, as a Value. Either way, the receiver gets
// a reference of its own.
#include "native/generate/generator.h"
#include "vm/value.h"

Item *item_new(Generator *g, Item contents) {
    Item *item = ARENA_NEW(g->arena, Item);
    *item = contents;
    return item;
}

const Item *item_scalar(Generator *g, Kind kind, Term term) {
    return item_new(g, (Item){FORM_SCALAR, kind, .term = term});
}

static Term box_bits(Generator *g, unsigned tag, Term bits) {
    Writer *w = g->w;
    Term boxed = LLVMBuildInsertValue(w->builder, LLVMGetUndef(w->boxed), term_int(w, tag), 0, "");
    return LLVMBuildInsertValue(w->builder, boxed, bits, 1, "");
}

Term box_object(Generator *g, unsigned tag, Term object) {
    return box_bits(g, tag, write_cast(g->w, LLVMPtrToInt, object, g->w->integer));
}

static Term boxed_bits(Generator *g, Term boxed) {
    return LLVMBuildExtractValue(g->w->builder, boxed, 1, "");
}

Term boxed_object(Generator *g, Term boxed) {
    return write_cast(g->w, LLVMIntToPtr, boxed_bits(g, boxed), g->w->pointer);
}

Term record_item(Generator *g, Term record, uint32_t index) {
    return write_offset(g->w, record, offsetof(Record, items) + index * sizeof(Value));
}

// A Value is moved in halves, since LLVM handles those better than a pair.
Term load_boxed(Generator *g, Term address) {
    Writer *w = g->w;
    Term boxed = LLVMGetUndef(w->boxed);
    for (unsigned i = 0; i < 2; i++) {
        Term half = write_load(w, w->integer, write_offset(w, address, i * sizeof(int64_t)));
        boxed = LLVMBuildInsertValue(w->builder, boxed, half, i, "");
    }
    return boxed;
}

void store_boxed(Generator *g, Term address, Term boxed) {
    Writer *w = g->w;
    for (unsigned i = 0; i < 2; i++)
        write_store(w, write_offset(w, address, i * sizeof(int64_t)),
                    LLVMBuildExtractValue(w->builder, boxed, i, ""));
}

static const Item *item_boxed(Generator *g, Term boxed) {
    return item_new(g, (Item){FORM_BOXED, KIND_ANY, .term = boxed});
}

const Item *item_of(Generator *g, const Node *node) {
    Writer *w = g->w;
    switch (node->op) {
    case OP_PUSH_INT: return item_scalar(g, KIND_INT, term_int(w, node->integer));
    case OP_PUSH_FLOAT: return item_scalar(g, KIND_FLOAT, term_real(w, node->real));
    case OP_PUSH_BOOL: return item_scalar(g, KIND_BOOL, term_bool(w, node->integer));
    case OP_PUSH_UNIT: return item_boxed(g, box_bits(g, TAG_UNIT, term_int(w, 0)));
    default: return fact_of(node)->item;
    }
}

void bind(const Node *node, const Item *item) {
    fact_of(node)->item = item;
}

const Item *operand_item(Generator *g, uint32_t index) {
    return item_of(g, ir_operand(g->node, index));
}

Term item_term(Generator *g, const Item *item, Kind kind) {
    Writer *w = g->w;
    if (item->form == FORM_SCALAR && item->kind == kind)
        return item->term;
    Term bits = item->form == FORM_BOXED  ? boxed_bits(g, item->term)
                : item->kind == KIND_BOOL ? write_cast(w, LLVMZExt, item->term, w->integer)
                                          : write_cast(w, LLVMBitCast, item->term, w->integer);
    return kind == KIND_FLOAT  ? write_cast(w, LLVMBitCast, bits, w->real)
           : kind == KIND_BOOL ? write_compare(w, LLVMIntNE, bits, term_int(w, 0))
                               : bits;
}

Term operand_term(Generator *g, uint32_t index, Kind kind) {
    return item_term(g, operand_item(g, index), kind);
}

// ---- Tensors

Item *item_dense(Generator *g, uint32_t rank, const Term *sizes) {
    Writer *w = g->w;
    Item *view = item_new(g, (Item){FORM_VIEW, KIND_TENSOR, .rank = rank, .offset = term_int(w, 0),
                                    .is_dense = true});
    Term stride = term_int(w, 1);
    for (uint32_t axis = rank; axis-- > 0;) {
        view->sizes[axis] = sizes[axis];
        view->strides[axis] = stride;
        stride = axis ? write_times(w, stride, sizes[axis]) : NULL;
    }
    return view;
}

void sharpen_sizes(Generator *g, const Node *node, Term *sizes) {
    for (uint32_t axis = 0; axis < node->rank; axis++)
        if (ir_known_size(node, axis) >= 0)
            sizes[axis] = term_int(g->w, ir_known_size(node, axis));
}

Term item_count(Generator *g, const Item *tensor) {
    Term count = term_int(g->w, 1);
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        count = write_times(g->w, count, tensor->sizes[axis]);
    return count;
}

Item *item_of_object(Generator *g, const Node *like, Term object) {
    Writer *w = g->w;
    Term sizes[SHAPE_MAX_RANK] = {0};
    sharpen_sizes(g, like, sizes);
    for (uint32_t axis = 0; axis < like->rank; axis++) {
        size_t offset = offsetof(Tensor, shape.dims) + axis * sizeof(int64_t);
        if (!sizes[axis])
            sizes[axis] = write_load(w, w->integer, write_offset(w, object, offset));
    }
    Item *view = item_dense(g, like->rank, sizes);
    view->object = object;
    view->elements = object_elements(g, object);
    return view;
}

const Item *item_of_lanes(Generator *g, const Node *like, Term lanes) {
    Term sizes[SHAPE_MAX_RANK] = {0};
    sharpen_sizes(g, like, sizes);
    Item *view = item_dense(g, like->rank, sizes);
    view->term = lanes;
    return view;
}

// Copies a tensor to the heap. The caller owns the copy.
static Term store_on_heap(Generator *g, const Item *tensor) {
    const Item *copy = new_tensor(g, NULL, tensor->rank, tensor->sizes);
    write_into(g, copy, OVERWRITE, tensor);
    disown(g, copy->object);
    return copy->object;
}

// ---- Passing

LLVMTypeRef passing_type(Generator *g, const Node *variable) {
    Writer *w = g->w;
    switch ((Kind)variable->kind) {
    case KIND_INT: return w->integer;
    case KIND_FLOAT: return w->real;
    case KIND_BOOL: return w->truth;
    case KIND_TENSOR:
        return plan_fits_registers(variable)
                   ? type_with_width(w->real, (unsigned)ir_known_count(variable))
                   : w->pointer;
    case KIND_ANY: break;
    }
    const Node *like = tuple_like(variable);
    return like ? tuple_type(g, like) : w->boxed;
}

static Term pass_object(Generator *g, const Node *value, bool *is_unique) {
    const Item *item = item_of(g, value);
    if (item->form == FORM_BOXED) {
        take_reference(g, value, item->term);
        return boxed_object(g, item->term);
    }
    bool is_only = !item->object || take_reference(g, value, item->object);
    if (is_unique)
        *is_unique = is_only;
    return item->object ? item->object : store_on_heap(g, item);
}

Term box_scalar(Generator *g, const Item *item) {
    unsigned tag = item->kind == KIND_INT    ? TAG_INT
                   : item->kind == KIND_BOOL ? TAG_BOOL
                                             : TAG_FLOAT;
    return box_bits(g, tag, item_term(g, item, KIND_INT));
}

Term pass_boxed(Generator *g, const Node *value) {
    if (value->op == IR_LAMBDA && ir_is_static(value))
        return write_closure(g, value);
    if (value->op == IR_SELF && !g->routines.items[value->function->index]->captures.count)
        return write_closure(g, value);
    const Item *item = item_of(g, value);
    if (item->form == FORM_SCALAR)
        return box_scalar(g, item);
    if (item->form == FORM_TUPLE)
        return tuple_box(g, item);
    if (item->form != FORM_BOXED)
        return box_object(g, TAG_TENSOR, pass_object(g, value, NULL));
    if (!ir_is_constant(value))
        take_reference(g, value, item->term);
    return item->term;
}

Term pass_value(Generator *g, const Node *value, const Node *variable, bool *is_unique) {
    if (is_unique)
        *is_unique = false;
    const Node *like = tuple_like(variable);
    if (variable->kind == KIND_ANY && !like)
        return pass_boxed(g, value);
    const Item *item = item_of(g, value);
    if (like)
        return item->form == FORM_TUPLE ? item->term : tuple_unbox(g, like, item->term);
    if (variable->kind != KIND_TENSOR)
        return item_term(g, item, variable->kind);
    if (!plan_fits_registers(variable))
        return pass_object(g, value, is_unique);
    if (item->form == FORM_BOXED)
        item = item_of_object(g, variable, boxed_object(g, item->term));
    Item *sharp = item_new(g, *item);
    sharpen_sizes(g, variable, sharp->sizes);
    return read_whole(g, sharp, (unsigned)ir_known_count(variable));
}

Term box_passed(Generator *g, const Node *variable, Term passed) {
    const Node *like = tuple_like(variable);
    if (variable->kind == KIND_ANY)
        return like ? tuple_box(g, item_tuple(g, like, passed)) : passed;
    if (variable->kind != KIND_TENSOR)
        return box_scalar(g, item_scalar(g, variable->kind, passed));
    if (plan_fits_registers(variable))
        passed = store_on_heap(g, item_of_lanes(g, variable, passed));
    return box_object(g, TAG_TENSOR, passed);
}

Term unbox_passed(Generator *g, const Node *variable, Term boxed) {
    if (variable->kind == KIND_ANY)
        return boxed;
    if (variable->kind != KIND_TENSOR)
        return item_term(g, item_boxed(g, boxed), variable->kind);
    Term object = boxed_object(g, boxed);
    if (!plan_fits_registers(variable))
        return object;
    Term lanes =
        read_whole(g, item_of_object(g, variable, object), (unsigned)ir_known_count(variable));
    write_release(g, object);
    return lanes;
}

void receive_boxed(Generator *g, const Node *node, Term boxed, bool is_owned) {
    const Item *item = item_boxed(g, boxed);
    if (node->kind == KIND_TENSOR)
        item = item_of_object(g, node, boxed_object(g, boxed));
    else if (node->kind != KIND_ANY)
        item = item_scalar(g, node->kind, item_term(g, item, node->kind));
    bind(node, item);
    if (is_owned && item->form != FORM_SCALAR)
        own(g, node, item->object ? item->object : boxed);
}

Item *receive(Generator *g, const Node *node, const Node *variable, Term passed) {
    const Node *like = tuple_like(variable);
    if (like) {
        bind(node, item_tuple(g, like, passed));
    } else if (variable->kind == KIND_ANY) {
        receive_boxed(g, node, passed, true);
    } else if (variable->kind != KIND_TENSOR) {
        bind(node, item_scalar(g, variable->kind, passed));
    } else if (plan_fits_registers(variable)) {
        bind(node, item_of_lanes(g, variable, passed));
    } else {
        bind(node, item_of_object(g, node->rank ? node : variable, passed));
        own(g, node, passed);
    }
    return (Item *)fact_of(node)->item;
}
