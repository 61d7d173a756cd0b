// What the translator must know beforehand about the paths through a chunk. Both are linear.
#include <string.h>

#include "vm/translate/translator.h"

static const Fate other = {.what = FATE_OTHER};

static Fate with_check(Fate fate, SlotKind kind) {
    if (kind != SLOT_ANY && fate.kind != SLOT_ANY && kind != fate.kind)
        return other;
    fate.kind = kind != SLOT_ANY ? kind : fate.kind;
    return fate;
}

static bool only_passes_on(Opcode op) {
    return op == OP_JUMP || op == OP_NOP || op == OP_LOAD_LOCAL || op == OP_TAKE_LOCAL ||
           op == OP_STORE_LOCAL || (op >= OP_AS_INT && op <= OP_AS_BOOL);
}

static Fate fate_before(const Chunk *chunk, const Instruction *instruction, Fate after) {
    uint32_t local = (uint32_t)instruction->number;
    if (instruction->op == OP_JUMP || instruction->op == OP_NOP)
        return after;
    if (instruction->op == OP_STORE_LOCAL) {
        if (after.what != FATE_RETURNS_LOCAL || after.local != local)
            return other;
        return with_check((Fate){FATE_RETURNS_TOP, after.kind, 0}, chunk_slot_kind(chunk, local));
    }
    if (after.what != FATE_RETURNS_TOP)
        return other;
    if (instruction->op == OP_LOAD_LOCAL || instruction->op == OP_TAKE_LOCAL)
        return (Fate){FATE_RETURNS_LOCAL, after.kind, local};
    return with_check(after, (SlotKind)(SLOT_INT + instruction->op - OP_AS_INT));
}

// Follows the one path from `index` until its fate is plain, then fills in the way back.
static void follow(Translator *t, uint32_t index) {
    const Instruction *code = t->chunk->code;
    uint32_t *path = t->labels, length = 0;
    while (t->fates[index].what == FATE_UNSEEN) {
        Opcode op = code[index].op;
        t->fates[index] = op == OP_RETURN ? (Fate){.what = FATE_RETURNS_TOP} : other;
        if (!only_passes_on(op))
            break;
        path[length++] = index;
        index = op == OP_JUMP ? (uint32_t)code[index].number : index + 1;
    }
    for (Fate fate = t->fates[index]; length-- > 0;)
        fate = t->fates[path[length]] = fate_before(t->chunk, &code[path[length]], fate);
}

void flow_find_fates(Translator *t) {
    memset(t->fates, 0, t->chunk->length * sizeof(Fate));
    for (uint32_t index = 0; index < t->chunk->length; index++)
        if (t->chunk->flow[index].is_reachable)
            follow(t, index);
}

typedef struct {
    uint64_t unset;        // locals that some path to this instruction has not stored
    uint32_t next_pending; // a list of the instructions whose set has grown
    bool is_pending;
} Arrival;

enum { NO_ARRIVAL = UINT32_MAX };

// A set only grows, so an instruction is visited at most once for each bit.
static void arrive(Arrival *arrivals, uint32_t *pending, uint32_t index, uint64_t unset) {
    Arrival *arrival = &arrivals[index];
    if (!(unset & ~arrival->unset))
        return;
    arrival->unset |= unset;
    if (!arrival->is_pending) {
        arrival->is_pending = true;
        arrival->next_pending = *pending;
        *pending = index;
    }
}

uint64_t flow_find_unset_reads(Translator *t) {
    const Chunk *chunk = t->chunk;
    size_t size = chunk->length * sizeof(Arrival);
    Arrival *arrivals = heap_allocate(&t->machine->heap, size);
    if (!arrivals)
        return UINT64_MAX;
    memset(arrivals, 0, size);
    uint64_t read = 0;
    uint32_t pending = NO_ARRIVAL;
    for (arrive(arrivals, &pending, 0, UINT64_MAX); pending != NO_ARRIVAL;) {
        uint32_t index = pending;
        pending = arrivals[index].next_pending;
        arrivals[index].is_pending = false;
        uint64_t unset = arrivals[index].unset;
        const Instruction *instruction = &chunk->code[index];
        const OpcodeInfo *info = &opcode_table[instruction->op];
        uint32_t bit = (uint32_t)instruction->number - t->function->arity;
        if (info->format == FORMAT_LOCAL && bit < FLOW_TRACKED_LOCALS) {
            read |= instruction->op == OP_STORE_LOCAL ? 0 : unset & UINT64_C(1) << bit;
            unset &= ~(UINT64_C(1) << bit);
        }
        if (info->format == FORMAT_TARGET)
            arrive(arrivals, &pending, (uint32_t)instruction->number, unset);
        if (!(info->traits & OPCODE_LEAVES))
            arrive(arrivals, &pending, index + 1, unset);
    }
    heap_free(&t->machine->heap, arrivals, size);
    return read;
}
