// The interpreter: one function, with a label for each row of handlers.def. Each op holds its
// handler's address, and each handler ends in a jump of its own, for the processor to predict.
#include <string.h>

#include "vm/attempt.h"
#include "vm/frames.h"
#include "vm/grad/tape.h"
#include "vm/marshal.h"
#include "vm/operate.h"
#include "vm/tensor/tensor.h"

#define AT(distance) ((Value *)((char *)base + (distance)))
#define A AT(ip->a)
#define B AT(ip->b)
#define C AT(ip->c)
#define D AT(ip->d)
#define E AT(ip->e)

#define GO(target)           \
    do {                     \
        ip = (target);       \
        goto *(ip->address); \
    } while (0)
#define NEXT GO(ip + 1)
#define BRANCH_IF(condition)                        \
    if (condition)                                  \
        GO((const Op *)((const char *)ip + ip->a)); \
    NEXT

#define REQUIRE(condition)      \
    if (UNLIKELY(!(condition))) \
    goto failed
// For an operation on floats, whose message may name them.
#define REQUIRE_DOMAIN(expression, x, y)                  \
    if (UNLIKELY((fault = (expression)) != FAULT_NONE)) { \
        machine_fault(m, fault, x, y);                    \
        goto failed;                                      \
    }
#define REQUIRE_INTEGER(opcode, x, y, result)                                     \
    if (UNLIKELY((fault = scalar_integer(opcode, x, y, result)) != FAULT_NONE)) { \
        machine_integer_fault(m, fault, opcode, x, y);                            \
        goto failed;                                                              \
    }
#define REQUIRE_TAG(value, expected)           \
    if (UNLIKELY((value).tag != (expected))) { \
        machine_check(m, value, expected);     \
        goto failed;                           \
    }
// For a call that may move the stack.
#define REQUIRE_MOVING(condition)   \
    do {                            \
        bool succeeded = condition; \
        base = m->base;             \
        REQUIRE(succeeded);         \
    } while (0)

#define DELIVER(expression)                        \
    do {                                           \
        Value delivered = expression;              \
        if (delivered.tag == ip->flag) {           \
            store(A, delivered);                   \
            NEXT;                                  \
        }                                          \
        if (UNLIKELY(ip->flag != TAG_NONE))        \
            REQUIRE_TAG(delivered, (Tag)ip->flag); \
        Value replaced = load(A);                  \
        store(A, delivered);                       \
        value_release(&m->heap, replaced);         \
        NEXT;                                      \
    } while (0)
#define DELIVER_UNLESS_FAILED(expression) \
    do {                                  \
        Value outcome = expression;       \
        REQUIRE(!value_failed(outcome));  \
        DELIVER(outcome);                 \
    } while (0)

// Moves to a new frame, whose closure register is still to be set.
#define PUSH_FRAME(routine, distance)                                         \
    do {                                                                      \
        if (UNLIKELY((routine)->reach > room_above(m, AT(distance))))         \
            REQUIRE_MOVING(frames_prepare(m, routine, distance, addresses));  \
        m->base = base = AT(distance);                                        \
        store(base, (Value){.head = (uint64_t)(distance) << 32, .call = ip}); \
    } while (0)
#define POP_FRAME()                                  \
    do {                                             \
        ip = base->call;                             \
        m->base = base = AT(-(ptrdiff_t)base->node); \
    } while (0)
#define FIT_ARGUMENTS(function, distance)                                                     \
    if (UNLIKELY((function)->arity != ip->argument_count || (function)->needs & ~ip->proves)) \
    REQUIRE_MOVING(((distance) = frames_fit_arguments(m, function, distance, ip->argument_count)))

// A register is written in halves, so it is read in halves: a processor cannot forward two stores
// to one wide load, and stalls.
ALWAYS_INLINE Value load(const Value *from) {
    return (Value){.head = from->head, .integer = from->integer};
}

ALWAYS_INLINE void store(Value *to, Value value) {
    to->head = value.head;
    to->integer = value.integer;
}

ALWAYS_INLINE void store_float(Value *to, double real) {
    to->head = TAG_FLOAT;
    to->real = real;
}

ALWAYS_INLINE void store_traced(Value *to, double real, uint64_t node) {
    to->head = TAG_FLOAT | node << 32;
    to->real = real;
}

ALWAYS_INLINE Value take(Value *from) {
    Value value = load(from);
    from->head = TAG_UNIT;
    return value;
}

ALWAYS_INLINE void empty(Machine *m, Value *slot) {
    if (value_is_object(*slot))
        object_release(&m->heap, take(slot).object);
}

ALWAYS_INLINE void empty_listed(Machine *m, Value *base, const Op *ip) {
    for (int32_t i = 0; i < ip->c; i++)
        empty(m, AT(ip->registers[i]));
}

ALWAYS_INLINE size_t room_above(const Machine *m, const Value *base) {
    return (size_t)((const char *)m->stack_end - (const char *)base);
}

// Exact for every int that is not negative (Granlund and Montgomery, 1994).
ALWAYS_INLINE int64_t divide_by_reciprocal(int64_t x, const Op *ip) {
    if (UNLIKELY(x < 0))
        return x / (uint32_t)ip->c;
    return (int64_t)((uint64_t)((unsigned __int128)(uint64_t)x * (uint64_t)ip->integer >> 64) >>
                     ip->flag);
}

// Where the op's subscripts point in a tensor. It gives SIZE_MAX unless they are right, and leaves
// the message to the general path.
ALWAYS_INLINE size_t position_in(const Value *tensor, const Value *base, const Op *ip,
                                 uint32_t count) {
    if (UNLIKELY(tensor->tag != TAG_TENSOR))
        return SIZE_MAX;
    uint64_t position = (uint64_t)C->integer;
    if (count == 1)
        return LIKELY(position < tensor->tensor->count) ? (size_t)position : SIZE_MAX;
    const Shape *shape = &tensor->tensor->shape;
    if (UNLIKELY(shape->rank != count || position >= (uint64_t)shape->dims[0]))
        return SIZE_MAX;
    for (uint32_t axis = 1; axis < count; axis++) {
        uint64_t index = (uint64_t)(axis == 1 ? D : E)->integer, size = (uint64_t)shape->dims[axis];
        if (UNLIKELY(index >= size))
            return SIZE_MAX;
        position = position * size + index;
    }
    return (size_t)position;
}

// An op that has fewer than three subscripts names the frame's link for the others.
MACHINE_COLD static void explain_index(Machine *m, Value *base, const Op *ip, uint32_t count) {
    tensor_index(m, *B, (Value[]){*C, *D, *E}, count);
}

static __attribute__((noinline)) bool update_slowly(Machine *m, Opcode op, Value *base,
                                                    const Op *ip, uint32_t count) {
    Value operands[] = {take(A), *B, *C, *D, *E};
    *A = operate(m, op, 0, operands, 2 + count);
    return !value_failed(*A);
}

MACHINE_COLD static void fail_assertion(Machine *m, const char *text, size_t size) {
    if (size >= VM_MESSAGE_SIZE)
        for (size = VM_MESSAGE_SIZE - 1; size && text_is_continuation(text[size]);)
            size--;
    machine_fail(m, "assertion-failed", "%.*s", (int)size, text);
}

static void tie(Record *closure, uint32_t self) {
    Value *slot = &closure->items[self];
    memmove(slot + 1, slot, (closure->object.count - 1 - self) * sizeof(Value));
    *slot = value_object(&closure->object);
}

Value interpret(Machine *m, Value callee, const Value *argument) {
    static const void *const addresses[HANDLER_COUNT] = {
#define HANDLER(name) &&do_##name,
#include "vm/handlers.def"
    };

    // The bottom frame holds an empty link, the argument and the callee.
    enum { FIRST = REGISTER_SIZE, SECOND = 2 * REGISTER_SIZE, BOTTOM_SIZE = 3 * REGISTER_SIZE };
    const int32_t callee_at = argument ? SECOND : FIRST;
    const Op start[] = {
        {{&&do_CALL_TAKING}, FIRST, callee_at, callee_at, TAG_NONE, .argument_count = !!argument},
        {{&&do_HALT}, .b = FIRST},
    };
    m->base = m->stack;
    m->attempt = NULL; // HALT may have ended the last call inside one
    if (!frames_reserve(m, BOTTOM_SIZE))
        return VALUE_NONE;
    Value *base = m->base;
    *AT(FIRST) = argument ? *argument : VALUE_UNIT;
    *AT(callee_at) = callee;
    const Op *ip;
    Fault fault;
    GO(start);

    // clang-format off
#define TEST(name, condition)                                       \
    do_IF_##name: BRANCH_IF(condition);                             \
    do_UNLESS_##name: BRANCH_IF(!(condition));                      \
    do_IS_##name: store(A, value_bool((condition) != ip->flag)); NEXT;
#define COMPARISON(name, is)                                        \
    TEST(INT_##name, B->integer is C->integer)                      \
    TEST(INT_##name##_K, B->integer is ip->integer)                 \
    TEST(FLOAT_##name, B->real is C->real)                          \
    TEST(FLOAT_##name##_K, B->real is ip->real)
    COMPARISONS(COMPARISON)
    TEST(BOTH, (B->integer & C->integer) != 0)
    TEST(EITHER, (B->integer | C->integer) != 0)
    TEST(TRUE, B->integer != 0)

#define LOOP(name, bound)                                           \
    do_##name: {                                                    \
        int64_t next;                                               \
        REQUIRE_INTEGER(OP_IADD, B->integer, 1, &next);             \
        B->integer = next;                                          \
        BRANCH_IF(next < (bound));                                  \
    }
    LOOP(LOOP, C->integer)
    LOOP(LOOP_K, ip->integer)
do_JUMP: GO((const Op *)((const char *)ip + ip->a));

do_MOVE: store(A, load(B)); NEXT;
do_MOVE_TWO: store(A, load(B)); store(C, load(D)); NEXT;
do_SCALAR: store(A, (Value){.head = (uint32_t)ip->c, .integer = ip->integer}); NEXT;
do_CONSTANT: DELIVER(value_retain((Value){.head = (uint32_t)ip->c, .integer = ip->integer}));
do_COPY: DELIVER(value_retain(load(B)));
do_TAKE: DELIVER(take(B));
do_DROP_LOCALS: empty_listed(m, base, ip); NEXT;
do_CHECK: REQUIRE_TAG(*B, (uint32_t)ip->c); NEXT;
do_DROP:
    for (int32_t i = 0; i < ip->c; i++)
        empty(m, B + i);
    NEXT;

#define INTEGER(name, opcode, x, y)                                 \
    do_##name: {                                                    \
        int64_t result;                                             \
        REQUIRE_INTEGER(opcode, x, y, &result);                     \
        store(A, value_int(result));                                \
        NEXT;                                                       \
    }
    INTEGER(IADD, OP_IADD, B->integer, C->integer)
    INTEGER(ISUB, OP_ISUB, B->integer, C->integer)
    INTEGER(IMUL, OP_IMUL, B->integer, C->integer)
    INTEGER(IDIV, OP_IDIV, B->integer, C->integer)
    INTEGER(IMOD, OP_IMOD, B->integer, C->integer)
    INTEGER(INEG, OP_INEG, B->integer, 0)
    INTEGER(IABS, OP_IABS, B->integer, 0)
    INTEGER(IADD_K, OP_IADD, B->integer, ip->integer)
    INTEGER(IMUL_K, OP_IMUL, B->integer, ip->integer)
    INTEGER(K_ISUB, OP_ISUB, ip->integer, B->integer)
do_IMAX: store(A, value_int(B->integer > C->integer ? B->integer : C->integer)); NEXT;
do_IMIN: store(A, value_int(B->integer < C->integer ? B->integer : C->integer)); NEXT;
do_IDIV_SHIFT:
    store(A, value_int((B->integer + (B->integer >> 63 & ip->integer)) >> ip->flag));
    NEXT;
do_IMOD_MASK:
    store(A, value_int(LIKELY(B->integer >= 0) ? B->integer & ip->integer
                                               : B->integer % (ip->integer + 1)));
    NEXT;
do_IDIV_RECIPROCAL: store(A, value_int(divide_by_reciprocal(B->integer, ip))); NEXT;
do_IMOD_RECIPROCAL:
    store(A, value_int(B->integer - divide_by_reciprocal(B->integer, ip) * (uint32_t)ip->c));
    NEXT;
do_TO_FLOAT: store_float(A, (double)B->integer); NEXT;
do_TO_INT: {
    int64_t result;
    REQUIRE_DOMAIN(scalar_truncate(B->real, &result), B->real, 0);
    store(A, value_int(result));
    NEXT;
}
do_PACK: store(A, (Value){.head = TAG_FLOAT, .integer = B->integer}); NEXT;
do_UNPACK: store(A, value_int(B->integer)); NEXT;

do_CHECK_INDEX: REQUIRE(tensor_check_index(m, B->integer, C->integer)); NEXT;
do_CHECK_SLICE: REQUIRE(tensor_check_slice(m, B->integer, C->integer, D->integer)); NEXT;
do_CHECK_LENGTH: REQUIRE(tensor_check_length(m, B->integer)); NEXT;
do_ASSERT:
    if (LIKELY(B->integer))
        NEXT;
    fail_assertion(m, ip->message, (size_t)ip->c);
    goto failed;

#define ELEMENTWISE(name, ...)                                                          \
    do_##name:                                                                          \
        REQUIRE_DOMAIN(scalar_fault(OP_##name, B->real, C->real), B->real, C->real);    \
        store_float(A, scalar_value(OP_##name, B->real, C->real));                      \
        NEXT;                                                                           \
    do_TRACED_##name: {                                                                 \
        REQUIRE_DOMAIN(scalar_fault(OP_##name, B->real, C->real), B->real, C->real);    \
        double result = scalar_value(OP_##name, B->real, C->real);                      \
        if (elementwise_rule_can_fail(OP_##name) && (B->node | C->node))                \
            REQUIRE(tape_add_origin(m, (Origin){ip, NULL}));                            \
        REQUIRE(tape_make_room(m));                                                     \
        store_traced(A, result, tape_add_scalar(&m->tape, OP_##name, B, C, result));    \
        NEXT;                                                                           \
    }
#include "bytecode/operations.def"
do_ADD_K: store_float(A, B->real + ip->real); NEXT;
do_MULTIPLY_K: store_float(A, B->real * ip->real); NEXT;
do_DIVIDE_K: store_float(A, B->real / ip->real); NEXT;
do_K_SUBTRACT: store_float(A, ip->real - B->real); NEXT;
do_K_DIVIDE:
    REQUIRE_DOMAIN(scalar_fault(OP_TDIV, ip->real, B->real), ip->real, B->real);
    store_float(A, ip->real / B->real);
    NEXT;
do_PRODUCT_PLUS: store_float(A, B->real * C->real + D->real); NEXT;
do_PRODUCT_MINUS: store_float(A, B->real * C->real - D->real); NEXT;
do_MINUS_PRODUCT: store_float(A, D->real - B->real * C->real); NEXT;
do_PRODUCT_PLUS_K: store_float(A, B->real * C->real + ip->real); NEXT;
do_SCALED_PLUS: store_float(A, B->real * ip->real + C->real); NEXT;
do_SCALED_MINUS: store_float(A, B->real * ip->real - C->real); NEXT;
do_TIMES_PLUS: store_float(A, scalar_product(B->real, C->real) + D->real); NEXT;
do_TIMES_MINUS: store_float(A, scalar_product(B->real, C->real) - D->real); NEXT;
do_MINUS_TIMES: store_float(A, D->real - scalar_product(B->real, C->real)); NEXT;

#define READ(count)                                                                     \
    do_INDEX_##count: {                                                                 \
        size_t position = position_in(B, base, ip, count);                              \
        if (UNLIKELY(position == SIZE_MAX)) {                                           \
            explain_index(m, base, ip, count);                                          \
            goto failed;                                                                \
        }                                                                               \
        double element = B->tensor->elements[position];                                 \
        uint64_t node = 0;                                                              \
        if (UNLIKELY(B->node))                                                          \
            REQUIRE(node = tape_add_index(m, B, position));                             \
        if (UNLIKELY(ip->flag))                                                         \
            empty(m, B);                                                                \
        store_traced(A, element, node);                                                 \
        NEXT;                                                                           \
    }
#define UPDATE(name, assign, count)                                                     \
    do_##name##_##count: {                                                              \
        size_t position = position_in(A, base, ip, count);                              \
        if (UNLIKELY(position == SIZE_MAX || !tensor_is_spare(A->tensor))) {            \
            REQUIRE(update_slowly(m, OP_##name, base, ip, count));                      \
            NEXT;                                                                       \
        }                                                                               \
        A->tensor->elements[position] assign B->real;                                   \
        if (UNLIKELY(A->node | B->node)) {                                              \
            REQUIRE(tape_make_room(m));                                                 \
            uint64_t node = tape_add_update(&m->tape, OP_##name, A, B, position);       \
            A->head = TAG_TENSOR | node << 32;                                          \
        }                                                                               \
        NEXT;                                                                           \
    }
#define SUBSCRIPTS(count) READ(count) UPDATE(INDEX_ADD, +=, count) UPDATE(INDEX_SET, =, count)
    SUBSCRIPTS(1)
    SUBSCRIPTS(2)
    SUBSCRIPTS(3)
do_SIZE: {
    bool is_plain = B->tag == TAG_TENSOR && (uint32_t)ip->c < B->tensor->shape.rank;
    Value size = LIKELY(is_plain) ? value_int(B->tensor->shape.dims[ip->c]) : tensor_size(m, *B, ip->c);
    REQUIRE(!value_failed(size));
    if (ip->flag)
        empty(m, B);
    store(A, size);
    NEXT;
}

do_OPERATE:
    m->tape.origin = (Origin){ip, NULL};
    DELIVER_UNLESS_FAILED(operate(m, ip->opcode, ip->number, B, (uint32_t)ip->c));
do_FUSED:
    m->tape.origin = (Origin){ip, NULL};
    DELIVER_UNLESS_FAILED(fusion_run(m, ip->plan, B));
do_TIE: tie(B->record, (uint32_t)ip->c); NEXT;
do_CAPTURE: DELIVER(value_retain(load(&AT(REGISTER_CLOSURE)->record->items[ip->c])));
do_SELF: DELIVER(value_retain(value_object(AT(REGISTER_CLOSURE)->object)));
do_LOAD_GLOBAL: DELIVER_UNLESS_FAILED(machine_load_global(m, (uint32_t)ip->c));
do_STORE_GLOBAL: REQUIRE(machine_store_global(m, (uint32_t)ip->c, take(B))); NEXT;
do_BEGIN_GRAD: REQUIRE(tape_begin(m, B, (uint32_t)ip->c)); NEXT;
do_END_GRAD: DELIVER_UNLESS_FAILED(tape_finish(m, take(B)));
do_BEGIN_ATTEMPT: REQUIRE(attempt_begin(m, ip)); NEXT;
do_END_ATTEMPT: attempt_end(m); DELIVER(take(B));
do_PRINT: REQUIRE(marshal_print(m, *B, ip->type)); NEXT;
do_MUTE: m->muted += ip->c; NEXT;
    // clang-format on

do_OPERATE_ON_TWO : {
    m->tape.origin = (Origin){ip, NULL};
    Value operands[2];
    store(&operands[0], value_retain(load(B)));
    store(&operands[1], value_retain(load(C)));
    DELIVER_UNLESS_FAILED(operate(m, ip->opcode, ip->number, operands, 2));
}

do_RECORD : {
    Record *record = record_new(&m->heap, ip->function, (uint32_t)ip->c);
    if (UNLIKELY(!record)) {
        machine_stop(m, VM_MEMORY_LIMIT);
        goto failed;
    }
    Value *items = B;
    for (int32_t i = 0, count = ip->c; i < count; i++)
        store(&record->items[i], take(&items[i]));
    DELIVER(value_object(&record->object));
}

do_FIELD : {
    REQUIRE_TAG(*B, TAG_TUPLE);
    if (UNLIKELY((uint32_t)ip->c >= B->object->count)) {
        machine_fail(m, "wrong-type", "A tuple of %u has no item %d", B->object->count, ip->c);
        goto failed;
    }
    Value item = value_retain(load(&B->record->items[ip->c]));
    if (ip->integer)
        empty(m, B);
    DELIVER(item);
}

do_CALL_FUNCTION : {
    size_t distance = (uint32_t)ip->b;
    PUSH_FRAME(ip->routine, distance);
    GO(ip->routine->code);
}

do_CALL_SELF : {
    size_t distance = (uint32_t)ip->b;
    Record *closure = AT(REGISTER_CLOSURE)->record;
    PUSH_FRAME(ip->routine, distance);
    store(AT(REGISTER_CLOSURE), (Value){.head = TAG_UNIT, .record = closure});
    GO(ip->routine->code);
}

// A closure without captures is immortal, so a frame that has no register for it just forgets it.
#define CALL_CLOSURE(fetch, is_owned)                                                   \
    REQUIRE_TAG(*C, TAG_CLOSURE);                                                       \
    Record *closure = fetch(C).record;                                                  \
    Routine *routine = &closure->function->routines[m->tape.is_recording];              \
    size_t distance = (uint32_t)ip->b;                                                  \
    FIT_ARGUMENTS(closure->function, distance);                                         \
    Value kept = {.head = (is_owned) && closure->object.count ? TAG_CLOSURE : TAG_UNIT, \
                  .record = closure}

do_CALL : {
    CALL_CLOSURE(load, false);
    PUSH_FRAME(routine, distance);
    store(AT(REGISTER_CLOSURE), kept);
    GO(routine->code);
}

do_CALL_TAKING : {
    CALL_CLOSURE(take, true);
    PUSH_FRAME(routine, distance);
    store(AT(REGISTER_CLOSURE), kept);
    GO(routine->code);
}

do_TAIL_CALL : {
    CALL_CLOSURE(take, true);
    if (UNLIKELY(routine->reach > room_above(m, AT(distance))))
        REQUIRE_MOVING(frames_prepare(m, routine, distance, addresses));
    ptrdiff_t arity = closure->function->arity;
    Value link = load(base), *from = AT(distance) - arity, *to = base - ip->a;
    for (ptrdiff_t i = 0; i < arity; i++)
        store(&to[i], take(&from[i]));
    link.head += (uint64_t)((arity - ip->a) * REGISTER_SIZE) << 32;
    m->base = base = to + arity;
    store(base, link);
    store(AT(REGISTER_CLOSURE), kept);
    GO(routine->code);
}

do_RETURN_SCALAR : {
    Value result = load(B);
    POP_FRAME();
    DELIVER(result);
}

do_RETURN : {
    Value result = take(B);
    empty_listed(m, base, ip);
    POP_FRAME();
    DELIVER(result);
}

do_POLL:
    if (LIKELY(!*m->interrupt))
        NEXT;
    machine_stop(m, VM_INTERRUPTED);
    goto failed;

do_HALT:
    return take(B);

do_FAIL:
    machine_fail(m, "unsupported", "%s", ip->message);
failed:
    if (attempt_catches(m)) {
        ip = attempt_recover(m);
        base = m->base;
        GO(ip);
    }
    frames_locate(m, ip);
    return VALUE_NONE;
}
