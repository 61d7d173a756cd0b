#include "vm/operate.h"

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
    return machine_fail(m, "empty-tensor",
                        "A build or scan of no steps, whose parts have an unknown shape");
}

static Value pack(Machine *m, Value x) {
    if (x.tag != TAG_INT && x.tag != TAG_BOOL)
        return machine_expected(m, "int or bool", x);
    return (Value){.head = TAG_FLOAT, .integer = x.integer};
}

static Value check_shape(Machine *m, const Value *sizes, uint32_t rank) {
    Shape shape;
    return tensor_read_sizes(m, sizes, rank, &shape) ? value_int(shape.dims[0]) : VALUE_NONE;
}

typedef Value Kernel(Machine *m, Opcode op, int32_t number, const Value *operands, uint32_t count);

// An operand has just been written in halves, so it is read in halves: see interpret.c.
ALWAYS_INLINE Value operand(const Value *operands, uint32_t index, uint32_t count) {
    if (index >= count)
        return VALUE_UNIT;
    return (Value){.head = operands[index].head, .integer = operands[index].integer};
}

#define KERNEL(name, expression)                                                          \
    static Value run_##name(Machine *m, Opcode op, int32_t number, const Value *operands, \
                            uint32_t count) {                                             \
        Value x = operand(operands, 0, count), y = operand(operands, 1, count);           \
        (void)op, (void)number, (void)x, (void)y;                                         \
        return expression;                                                                \
    }

// clang-format off
#define OTHER_KERNELS(X)                                                                 \
    X(IEQ, equality(m, x, y, true))                                                      \
    X(INEQ, equality(m, x, y, false))                                                    \
    X(REQUIRE_STEPS, require_steps(m, x))                                                \
    X(TO_FLOAT, machine_check(m, x, TAG_INT) ? value_float(x.integer) : VALUE_NONE)      \
    X(PACK, pack(m, x))                                                                  \
    X(CHECK_SHAPE, check_shape(m, operands, count))

OTHER_KERNELS(KERNEL)
KERNEL(ELEMENTWISE, tensor_elementwise(m, op, x, count == 2 ? y : x))
#define TENSOR(name, format, pops, result, trait, shape, rule, kernel) KERNEL(name, kernel)
#include "bytecode/operations.def"

static Kernel *const kernels[OPCODE_COUNT] = {
#define ROW(name, ...) [OP_##name] = run_##name,
    OTHER_KERNELS(ROW)
#define TENSOR ROW
#define ELEMENTWISE(name, ...) [OP_##name] = run_ELEMENTWISE,
#include "bytecode/operations.def"
};
// clang-format on

Value operate_untraced(Machine *m, Opcode op, int32_t number, const Value *operands,
                       uint32_t count) {
    return kernels[op](m, op, number, operands, count);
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
