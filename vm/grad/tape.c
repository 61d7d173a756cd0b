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

bool tape_begin(Machine *m, Value *parameters, uint32_t count) {
    TapeNode mark = {.kind = NODE_MARK, .left = m->tape.mark, .position = count};
    m->tape.mark = append(m, VALUE_UNIT, mark).node;
    m->tape.is_recording = true;
    for (Value *leaf = parameters; leaf < parameters + count && !machine_has_failed(m); leaf++) {
        Object *tensor = leaf->tag == TAG_TENSOR ? value_retain(*leaf).object : NULL;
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
    if (!tensor_locate(m, operands[0], operands + 1, count - 1, &position) || !tape_make_room(m))
        return VALUE_NONE;
    Value element = value_float(operands[0].tensor->elements[position]);
    element.node = tape_add_index(&m->tape, &operands[0], position);
    return element;
}

static Value trace_index_add(Machine *m, const Value *operands, uint32_t count) {
    size_t position;
    if (!tensor_locate(m, operands[0], operands + 2, count - 2, &position) || !tape_make_room(m))
        return VALUE_NONE;
    Value tensor = tensor_index_add(m, operands[0], operands[1], operands + 2, count - 2);
    tensor.node = tape_add_index_add(&m->tape, &operands[0], &operands[1], position);
    return tensor;
}

// A tensor that the rule does not read is let go, so that it can be freed or overwritten.
static Value keep_if(bool is_read, Value value) {
    if (is_read || !value_is_object(value))
        return value_retain(value);
    return (Value){.tag = TAG_UNIT, .node = value.node};
}

static Value trace_record(Machine *m, Opcode op, int32_t number, const Value *operands,
                          uint32_t count) {
    unsigned reads = 0;
    for (uint32_t i = 0; i < count && i < 2; i++)
        reads |= operands[i].node ? derivative_reads(op, i) : 0;
    Record *record = record_new(&m->heap, NULL, count + 1);
    if (!record)
        return machine_stop(m, VM_MEMORY_LIMIT);
    for (uint32_t i = 0; i < count; i++) {
        unsigned role = i == 0 ? DERIVATIVE_READS_FIRST : DERIVATIVE_READS_SECOND;
        record->items[i] = keep_if(reads & role, operands[i]);
    }
    Value result =
        append(m, operate_untraced(m, op, number, operands, count),
               (TapeNode){NODE_RECORD, .op = op, .number = number, .object = &record->object});
    record->items[count] = keep_if(reads & DERIVATIVE_READS_RESULT, result);
    return result;
}

Value tape_operate(Machine *m, Opcode op, int32_t number, const Value *operands, uint32_t count) {
    if (op == OP_INDEX)
        return trace_index(m, operands, count);
    if (op == OP_INDEX_ADD)
        return trace_index_add(m, operands, count);
    if (rule_can_fail(op) && !tape_add_origin(m, m->tape.origin))
        return VALUE_NONE;
    Value x = operands[0], y = operands[count - 1];
    if (x.tag == TAG_FLOAT && y.tag == TAG_FLOAT && scalar_is_elementwise(op))
        return trace_scalar(m, op, x, y);
    return trace_record(m, op, number, operands, count);
}
