// Recording. sweep.c has the way back.
#include "vm/grad/tape.h"

#include "vm/operate.h"
#include "vm/tensor/tensor.h"

bool tape_grow(Machine *m) {
    Tape *tape = &m->tape;
    TapeNode *nodes = NULL;
    // Growth is by a quarter at most, so no index outgrows its bits.
    if (tape->capacity < (1 << NODE_INDEX_BITS) / 4 * 3)
        nodes = heap_grow_array(&m->heap, tape->nodes, &tape->capacity, tape->count + 1,
                                sizeof(TapeNode));
    if (nodes)
        tape->nodes = nodes;
    else
        machine_stop(m, VM_MEMORY_LIMIT);
    return nodes;
}

void tape_free(Machine *m) {
    heap_free_array(&m->heap, m->tape.nodes, m->tape.capacity, sizeof(TapeNode));
}

// Gives the value the new node.
ALWAYS_INLINE Value append(Machine *m, Value value, TapeNode node) {
    if (value_failed(value) || !tape_make_room(m))
        return VALUE_NONE;
    node.is_wanted = true;
    m->tape.nodes[m->tape.count] = node;
    value.node = (uint32_t)m->tape.count++;
    return value;
}

bool tape_add_origin(Machine *m, Origin origin) {
    TapeNode node = {NODE_ORIGIN, .origin_op = origin.op, .origin_location = origin.location};
    return !value_failed(append(m, VALUE_UNIT, node));
}

void tape_rewind(Machine *m, TapeCheckpoint checkpoint) {
    Tape *tape = &m->tape;
    while (tape->count > checkpoint.count) {
        TapeNode *node = &tape->nodes[--tape->count];
        tape_release_object(&m->heap, node);
        if (node->adjoint_kind == ADJOINT_TENSOR)
            object_release(&m->heap, &node->adjoint.tensor->object);
    }
    tape->mark = checkpoint.mark;
    tape->is_recording = checkpoint.is_recording;
}

// A new reference to an outline of the tensor, or NULL if the run has failed.
ALWAYS_INLINE Object *outline_of(Machine *m, const Tensor *tensor) {
    enum { PRIME = 13 };
    _Static_assert(PRIME <= (int)TAPE_OUTLINES, "each remainder has a place");
    const Shape *shape = &tensor->shape;
    uint32_t hash = (uint32_t)tensor->count + (uint32_t)shape->dims[0] * shape->rank;
    Tensor **recent = &m->tape.outlines[hash % PRIME];
    if (UNLIKELY(!*recent || !tensor_has_shape(*recent, shape))) {
        if (*recent)
            object_release(&m->heap, &(*recent)->object);
        if (!(*recent = tensor_new_outline(m, tensor)))
            return NULL;
    }
    return value_retain(value_tensor(*recent)).object;
}

uint32_t tape_add_index(Machine *m, const Value *tensor, size_t position) {
    TapeNode node = {NODE_INDEX, .left = tensor->node, .position = position,
                     .object = outline_of(m, tensor->tensor)};
    return node.object ? append(m, VALUE_UNIT, node).node : 0;
}

bool tape_begin(Machine *m, Value *parameters, uint32_t count) {
    TapeNode mark = {.kind = NODE_MARK, .left = m->tape.mark, .position = count};
    m->tape.mark = append(m, VALUE_UNIT, mark).node;
    m->tape.is_recording = true;
    for (Value *leaf = parameters; leaf < parameters + count && !machine_has_failed(m); leaf++) {
        Object *tensor = leaf->tag == TAG_TENSOR ? outline_of(m, leaf->tensor) : NULL;
        if (value_is_number(*leaf))
            *leaf = append(m, *leaf, (TapeNode){NODE_LEAF, .left = leaf->node, .object = tensor});
        else
            machine_expected(m, "float or tensor", *leaf);
    }
    return !machine_has_failed(m);
}

static Value trace_scalar(Machine *m, Opcode op, Value x, Value y) {
    Value result = tensor_elementwise(m, op, x, y);
    if (value_failed(result) || !tape_make_room(m))
        return VALUE_NONE;
    result.node = tape_add_scalar(&m->tape, op, &x, &y, result.real);
    return result;
}

static Value trace_index(Machine *m, const Value *operands, uint32_t count) {
    size_t position;
    if (!tensor_locate(m, operands[0], operands + 1, count - 1, &position))
        return VALUE_NONE;
    Value element = value_float(operands[0].tensor->elements[position]);
    element.node = tape_add_index(m, &operands[0], position);
    return element.node ? element : VALUE_NONE;
}

static Value trace_update(Machine *m, Opcode op, const Value *operands, uint32_t count) {
    size_t position;
    if (!tensor_locate(m, operands[0], operands + 2, count - 2, &position) || !tape_make_room(m))
        return VALUE_NONE;
    Value tensor = operate_untraced(m, op, 0, operands, count);
    if (!value_failed(tensor))
        tensor.node = tape_add_update(&m->tape, op, &operands[0], &operands[1], position);
    return tensor;
}

// What a record holds of a value: the value itself, or the outline of a tensor that no rule reads.
static Value keep_if(Machine *m, bool is_read, Value value) {
    if (is_read || value.tag != TAG_TENSOR)
        return value_retain(value);
    Object *outline = outline_of(m, value.tensor);
    return (Value){.tag = outline ? TAG_TENSOR : TAG_NONE, .node = value.node, .object = outline};
}

static Value trace_record(Machine *m, Opcode op, int32_t number, const Value *operands,
                          uint32_t count, unsigned traits) {
    Record *record = record_new(&m->heap, NULL, count + 1);
    if (!record)
        return machine_stop(m, VM_MEMORY_LIMIT);
    for (uint32_t i = 0; i < count; i++) {
        unsigned role = i == 0 ? DERIVATIVE_READS_FIRST : DERIVATIVE_READS_SECOND;
        record->items[i] = keep_if(m, i > 1 || traits & role, operands[i]);
    }
    Value result =
        append(m, operate_untraced(m, op, number, operands, count),
               (TapeNode){NODE_RECORD, .op = op, .number = number, .object = &record->object});
    record->items[count] = keep_if(m, traits & DERIVATIVE_READS_RESULT, result);
    if (value_failed(result))
        object_release(&m->heap, &record->object);
    return machine_has_failed(m) ? VALUE_NONE : result;
}

Value tape_operate(Machine *m, Opcode op, int32_t number, const Value *operands, uint32_t count) {
    if (op == OP_INDEX)
        return trace_index(m, operands, count);
    if (op == OP_INDEX_ADD || op == OP_INDEX_SET)
        return trace_update(m, op, operands, count);
    unsigned traits = 0;
    for (uint32_t i = 0; i < count && i < 2; i++)
        traits |= operands[i].node ? derivative_traits(op, i) : 0;
    if (traits & DERIVATIVE_MAY_FAIL && !tape_add_origin(m, m->tape.origin))
        return VALUE_NONE;
    Value x = operands[0], y = operands[count - 1];
    if (x.tag == TAG_FLOAT && y.tag == TAG_FLOAT && scalar_is_elementwise(op))
        return trace_scalar(m, op, x, y);
    return trace_record(m, op, number, operands, count, traits);
}
