#include "vm/attempt.h"

#include "vm/grad/tape.h"

enum { OPS_IN_ATTEMPT = 3 };

struct Attempt {
    Attempt *outer;
    const Op *begin;
    ptrdiff_t base; // in registers from the bottom of the stack, which may move
    TapeCheckpoint tape;
    int64_t muted;
};

bool attempt_begin(Machine *m, const Op *begin) {
    Attempt *attempt = heap_allocate(&m->heap, sizeof(Attempt));
    if (!attempt) {
        machine_stop(m, VM_MEMORY_LIMIT);
        return false;
    }
    *attempt =
        (Attempt){m->attempt, begin, m->base - m->stack, tape_checkpoint(&m->tape), m->muted};
    m->attempt = attempt;
    return true;
}

void attempt_end(Machine *m) {
    Attempt *attempt = m->attempt;
    m->attempt = attempt->outer;
    heap_free(&m->heap, attempt, sizeof(Attempt));
}

// A register that is not in use holds no reference, so this need not know where each frame ends.
static void empty_registers(Machine *m, Value *first) {
    size_t above = (size_t)(m->stack_end - m->base), reach = m->widest_frame / REGISTER_SIZE;
    const Value *end = m->base + (reach < above ? reach : above);
    for (Value *slot = first; slot < end; slot++) {
        value_release(&m->heap, *slot);
        slot->head = TAG_UNIT;
    }
}

const Op *attempt_recover(Machine *m) {
    Attempt attempt = *m->attempt;
    attempt_end(m);
    empty_registers(m, m->stack + attempt.base + attempt.begin->b / REGISTER_SIZE);
    tape_rewind(m, attempt.tape);
    m->base = m->stack + attempt.base;
    m->muted = attempt.muted;
    m->culprit = (Origin){0};
    m->result->status = VM_OK;
    m->result->code = NULL;
    m->result->message[0] = '\0';
    return attempt.begin + OPS_IN_ATTEMPT;
}
