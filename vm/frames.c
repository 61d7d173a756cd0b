#include "vm/frames.h"

#include <string.h>

static size_t registers_below(const Machine *m, const Value *end) {
    return m->stack ? (size_t)(end - m->stack) : 0;
}

// Gives back the part of the stack that a deep recursion has returned from.
static void shrink_stack(Heap *heap) {
    Machine *m = (Machine *)((char *)heap - offsetof(Machine, heap));
    size_t capacity = registers_below(m, m->stack_end);
    size_t needed = registers_below(m, m->base) + m->widest_frame / REGISTER_SIZE;
    heap_shrink_array(heap, m->stack, &capacity, needed, sizeof(Value));
    m->stack_end = m->stack + capacity;
}

void frames_free(Machine *m) {
    heap_free_array(&m->heap, m->stack, registers_below(m, m->stack_end), sizeof(Value));
    m->stack = m->stack_end = m->base = NULL;
    m->heap.relieve = NULL;
}

bool frames_reserve(Machine *m, size_t size) {
    if (size > m->widest_frame)
        m->widest_frame = size;
    size_t before = registers_below(m, m->stack_end), capacity = before;
    size_t base = registers_below(m, m->base), needed = base + size / REGISTER_SIZE;
    if (needed <= capacity)
        return true;
    Value *stack = heap_grow_array(&m->heap, m->stack, &capacity, needed, sizeof(Value));
    if (!stack) {
        machine_stop(m, VM_MEMORY_LIMIT);
        return false;
    }
    memset(stack + before, 0, (capacity - before) * sizeof(Value));
    m->stack = stack;
    m->stack_end = stack + capacity;
    m->base = stack + base;
    m->heap.relieve = shrink_stack;
    return true;
}

bool frames_prepare(Machine *m, Routine *routine, size_t distance, const void *const *addresses) {
    return (routine->code || translate(m, routine, addresses)) &&
           frames_reserve(m, distance + routine->reach);
}

static size_t pad_arguments(Machine *m, size_t first, uint32_t count, uint32_t arity) {
    size_t distance = (first + arity) * REGISTER_SIZE;
    if (!frames_reserve(m, distance))
        return 0;
    Value *arguments = m->base + first;
    for (uint32_t i = count; i < arity; i++)
        arguments[i] = VALUE_UNIT;
    for (uint32_t i = arity; i < count; i++) {
        value_release(&m->heap, arguments[i]);
        arguments[i] = VALUE_UNIT;
    }
    return distance;
}

size_t frames_fit_arguments(Machine *m, const VmFunction *function, size_t distance,
                            uint32_t count) {
    size_t first = distance / REGISTER_SIZE - count;
    if (function->program->file.version == 1)
        return pad_arguments(m, first, count, function->arity);
    if (count != function->arity) {
        machine_fail(m, "wrong-arity", "Expected %u argument%s, got %u", function->arity,
                     function->arity == 1 ? "" : "s", count);
        return 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        SlotKind kind = chunk_slot_kind(function->chunk, i);
        if (kind != SLOT_ANY && !machine_check(m, m->base[first + i], (Tag)kind))
            return 0;
    }
    return distance;
}

void frames_locate(Machine *m, const Op *op) {
    enum { MAX_FRAMES = 100 }; // each costs a search of the program
    const Value *link = m->base;
    // A step of FUSED, or of a sweep, says for itself where it failed.
    if (m->culprit.op)
        program_blame(m, m->culprit);
    for (int i = 0; op && i < MAX_FRAMES && m->result->call_count < VM_MAX_CALLS; i++) {
        if (i > 0 || op != m->culprit.op)
            program_blame(m, (Origin){op, NULL});
        op = link->call;
        link -= link->node / REGISTER_SIZE;
    }
}
