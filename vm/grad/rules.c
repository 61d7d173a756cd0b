#include "vm/grad/rules.h"

#include <assert.h>

#include "bytecode/derivative.h"
#include "vm/operate.h"
#include "vm/tensor/tensor.h"

// Only TENSOR_CREATE has more, and its rule reads none of them.
enum { MAX_OPERANDS = 2 + 2 * SHAPE_MAX_RANK };

typedef struct {
    Value value;
    bool is_used_once; // so its use may take the reference, and compute in place
} Slot;

typedef struct {
    Algebra algebra;
    Machine *machine;
    bool uses_terms_once;
    uint32_t count;
    Slot slots[DERIVATIVE_MAX_TERMS + 2]; // each owns its value
} Evaluator;

static Term add_term(Algebra *algebra, Value value) {
    Evaluator *e = (Evaluator *)algebra;
    assert(e->count < COUNT_OF(e->slots));
    e->slots[e->count] = (Slot){value, e->uses_terms_once};
    return &e->slots[e->count++];
}

static Value use(Slot *slot) {
    Value value = slot->value;
    if (!slot->is_used_once)
        return value_retain(value);
    slot->value = VALUE_UNIT;
    return value;
}

static Term apply(Algebra *algebra, Opcode op, int32_t number, const Term *terms, uint32_t count) {
    Machine *m = ((Evaluator *)algebra)->machine;
    if (machine_has_failed(m))
        return add_term(algebra, VALUE_NONE);
    Value operands[MAX_OPERANDS];
    for (uint32_t i = 0; i < count; i++)
        operands[i] = use(terms[i]);
    return add_term(algebra, operate(m, op, number, operands, count));
}

static Term real(Algebra *algebra, double value) {
    return add_term(algebra, value_float(value));
}

static Term integer(Algebra *algebra, int64_t value) {
    return add_term(algebra, value_int(value));
}

static Term size(Algebra *algebra, Term term, uint32_t axis) {
    Machine *m = ((Evaluator *)algebra)->machine;
    return add_term(algebra, tensor_size(m, ((const Slot *)term)->value, (int32_t)axis));
}

static uint32_t rank(Term term) {
    Value value = ((const Slot *)term)->value;
    return value.tag == TAG_TENSOR ? value.tensor->shape.rank : value.tag == TAG_UNIT;
}

static Slot borrow(const RecordedStep *step, Value value) {
    value.node = step->is_traced ? value.node : 0;
    return (Slot){value, false};
}

Value rules_accumulate(Machine *m, const RecordedStep *step, uint32_t operand, Value gradient,
                       Value total) {
    Evaluator e;
    e.algebra = (Algebra){apply, real, integer, size, rank};
    e.machine = m;
    e.uses_terms_once = derivative_traits(step->op, operand) & DERIVATIVE_USES_TERMS_ONCE;
    e.count = 2;
    e.slots[0] = (Slot){gradient, e.uses_terms_once};
    e.slots[1] = (Slot){total, true};

    Slot operands[MAX_OPERANDS], result = borrow(step, step->result);
    Term terms[MAX_OPERANDS];
    uint32_t count = step->count < MAX_OPERANDS ? step->count : MAX_OPERANDS;
    for (uint32_t i = 0; i < count; i++) {
        operands[i] = borrow(step, step->operands[i]);
        terms[i] = &operands[i];
    }
    DerivativeStep rule = {step->op, step->number, terms, count, &result};
    Value sum = use(derivative_accumulate(&e.algebra, &rule, operand, &e.slots[0],
                                          total.tag == TAG_UNIT ? NULL : &e.slots[1]));
    for (uint32_t i = 0; i < e.count; i++)
        value_release(&m->heap, e.slots[i].value);
    return machine_has_failed(m) ? VALUE_NONE : sum;
}
