#include "vm/operate.h"

#include "vm/exchange.h"
#include "vm/grad/tape.h"
#include "vm/tensor/tensor.h"

static Text text_in(Value string) {
    return (Text){string.string->bytes, string.object->count};
}

static Value equality(Machine *m, Value x, Value y, bool wanted) {
    if (x.tag != y.tag)
        return value_bool(!wanted);
    switch ((Tag)x.tag) {
    case TAG_UNIT:
    case TAG_NONE: return value_bool(wanted);
    case TAG_INT:
    case TAG_BOOL: return value_bool((x.integer == y.integer) == wanted);
    case TAG_FLOAT: return value_bool((x.real == y.real) == wanted);
    case TAG_STRING: return value_bool(text_equal(text_in(x), text_in(y)) == wanted);
    case TAG_TENSOR:
    case TAG_TUPLE:
    case TAG_CLOSURE: break;
    }
    return machine_fail(m, "wrong-type", "Equality is not defined for %ss", tag_name(x.tag));
}

static Value require_steps(Machine *m, Value steps) {
    if (!machine_check(m, steps, TAG_INT))
        return VALUE_NONE;
    if (steps.integer > 0)
        return steps;
    return machine_fail(m, "empty-tensor", "scan of no steps, whose outputs have an unknown shape");
}

Value operate_untraced(Machine *m, Opcode op, int32_t number, const Value *operands,
                       uint32_t count) {
    if (op == OP_TENSOR_CREATE)
        return tensor_create(m, operands, count);
    Value x = operands[0], y = operands[count > 1];
    switch ((int)op) {
    case OP_IEQ:
    case OP_INEQ: return equality(m, x, y, op == OP_IEQ);
    case OP_PRINT: return exchange_print(m, x) ? value_retain(x) : VALUE_NONE;
    case OP_REQUIRE_STEPS: return require_steps(m, x);
    case OP_TO_FLOAT: return machine_check(m, x, TAG_INT) ? value_float(x.integer) : VALUE_NONE;
    case OP_DOT: return tensor_dot(m, x, y, number);
    case OP_OUTER: return tensor_outer(m, x, y);
    case OP_SUM:
    case OP_MEAN:
    case OP_MAX:
    case OP_MIN:
    case OP_LOGSUMEXP: return tensor_reduce(m, op, x, number);
    case OP_SOFTMAX: return tensor_softmax(m, x, number);
    case OP_ARGMAX:
    case OP_ARGMIN: return tensor_find_extreme(m, op, x);
    case OP_SIZE: return tensor_size(m, x, number);
    case OP_BROADCAST: return tensor_broadcast(m, x, y, number);
    case OP_TENSOR_TRANSPOSE: return tensor_transpose(m, x);
    case OP_CONCAT: return tensor_concat(m, x, y);
    case OP_RESHAPE: return tensor_reshape(m, x, operands + 1, count - 1);
    case OP_RESHAPE_LIKE: return tensor_reshape_like(m, x, y);
    case OP_FILL: return tensor_fill(m, x, operands + 1, count - 1);
    case OP_UNIFORM:
    case OP_NORMAL: return tensor_random(m, op, x, operands + 1, count - 1);
    case OP_INDEX: return tensor_index(m, x, operands + 1, count - 1);
    case OP_INDEX_ADD: return tensor_index_add(m, x, y, operands + 2, count - 2);
    case OP_SLICE: return tensor_slice(m, x, operands + 1, count - 1);
    case OP_SLICE_ADD: return tensor_slice_add(m, x, y, operands + 2, count - 2);
    default: return tensor_elementwise(m, op, x, y);
    }
}

Value operate(Machine *m, Opcode op, int32_t number, Value *operands, uint32_t count) {
    bool is_followed = false;
    if (m->tape.is_recording)
        for (uint32_t i = 0; i < count && !is_followed; i++)
            is_followed = operands[i].node && derivative_flows(op, i);
    Value result = (is_followed ? tape_operate : operate_untraced)(m, op, number, operands, count);
    for (uint32_t i = 0; i < count; i++) {
        value_release(&m->heap, operands[i]);
        operands[i].head = TAG_UNIT;
    }
    return result;
}
