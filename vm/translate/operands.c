// The stack of operands, and the moves that become necessary when one cannot stay where it is.
#include "vm/translate/translator.h"

// Only this many operands at the top may be away from home, which bounds the search for those that
// name a local.
enum { MOST_UNSETTLED = 24 };

Op *emit(Translator *t, Handler handler, int32_t a, int32_t b, int32_t c) {
    if (!t->ops || t->count == t->capacity) {
        Op *ops =
            heap_grow_array(&t->machine->heap, t->ops, &t->capacity, t->count + 1, sizeof(Op));
        if (!ops) {
            machine_stop(t->machine, VM_MEMORY_LIMIT);
            return &t->discarded;
        }
        t->ops = ops;
    }
    t->ops[t->count] =
        (Op){.handler = handler, .a = a, .b = b, .c = c, .flag = TAG_NONE, .source = t->source};
    return &t->ops[t->count++];
}

Op *last_op(Translator *t) {
    return t->count > t->barrier ? &t->ops[t->count - 1] : NULL;
}

int32_t local_register(const Translator *t, uint32_t local) {
    int32_t offset = ((int32_t)local - (int32_t)t->function->arity) * REGISTER_SIZE;
    return offset < 0 ? offset : t->first_local + offset;
}

int32_t temporary(const Translator *t, uint32_t place) {
    return t->first_temporary + (int32_t)place * REGISTER_SIZE;
}

const Instruction *peek_next(const Translator *t, Opcode op) {
    const Instruction *next = &t->chunk->code[t->next];
    return next->op == op && !t->chunk->flow[t->next].is_target ? next : NULL;
}

static Operand at_home(const Translator *t, uint32_t place, SlotKind kind) {
    int32_t home = temporary(t, place);
    return (Operand){.kind = kind, .is_owned = kind == SLOT_ANY, .at = home, .home = home};
}

Operand *operand_at(Translator *t, uint32_t from_top) {
    uint32_t place = t->depth - 1 - from_top;
    while (t->forgotten > place) {
        t->forgotten--;
        t->stack[t->forgotten] = at_home(t, t->forgotten, SLOT_ANY);
    }
    return &t->stack[place];
}

Operand operand_pop(Translator *t) {
    Operand operand = *operand_at(t, 0);
    if (t->settled > --t->depth)
        t->settled = t->depth;
    return operand;
}

void operand_push(Translator *t, Operand operand) {
    operand.home = temporary(t, t->depth);
    t->stack[t->depth++] = operand;
    if (t->depth > t->most_depth)
        t->most_depth = t->depth;
    if (t->depth - t->settled > MOST_UNSETTLED)
        operand_settle(t, &t->stack[t->settled++]);
}

void operand_push_constant(Translator *t, Value value) {
    SlotKind kind = value.tag <= TAG_BOOL ? (SlotKind)value.tag : SLOT_ANY;
    operand_push(t, (Operand){.kind = kind, .is_constant = true, .constant = value});
}

static void emit_scalar_move(Translator *t, int32_t to, int32_t from) {
    Op *last = last_op(t);
    if (last && last->handler == DO_MOVE) {
        last->handler = DO_MOVE_TWO;
        last->c = to;
        last->d = from;
    } else {
        emit(t, DO_MOVE, to, from, 0);
    }
}

// `is_occupied` says that the destination may hold a reference.
static void emit_move(Translator *t, int32_t to, const Operand *from, bool is_occupied) {
    bool is_plain = from->kind != SLOT_ANY && !is_occupied;
    if (from->is_constant)
        emit(t, is_plain ? DO_SCALAR : DO_CONSTANT, to, 0, (int32_t)from->constant.tag)->integer =
            from->constant.integer;
    else if (from->at != to && is_plain)
        emit_scalar_move(t, to, from->at);
    else if (from->at != to)
        emit(t, from->is_owned ? DO_TAKE : DO_COPY, to, from->at, 0);
}

void operand_settle(Translator *t, Operand *operand) {
    emit_move(t, operand->home, operand, false);
    operand->is_constant = false;
    operand->is_owned = operand->kind == SLOT_ANY;
    operand->at = operand->home;
}

int32_t operand_register(Translator *t, Operand *operand) {
    if (operand->is_constant)
        operand_settle(t, operand);
    return operand->at;
}

// Before a local changes, the operands that name it move out.
static void vacate(Translator *t, int32_t local, bool owners_only) {
    for (uint32_t place = t->settled; place < t->depth; place++) {
        Operand *operand = &t->stack[place];
        if (!operand->is_constant && operand->at == local && (operand->is_owned || !owners_only))
            operand_settle(t, operand);
    }
}

void operand_push_local(Translator *t, uint32_t local, bool takes) {
    Operand operand = {.kind = chunk_slot_kind(t->chunk, local), .at = local_register(t, local)};
    operand.is_owned = takes && operand.kind == SLOT_ANY;
    if (operand.kind == SLOT_ANY)
        vacate(t, operand.at, !takes);
    operand_push(t, operand);
}

void operand_store_local(Translator *t, uint32_t local) {
    SlotKind kind = chunk_slot_kind(t->chunk, local);
    Operand operand = operand_pop_as(t, kind);
    vacate(t, local_register(t, local), false);
    emit_move(t, local_register(t, local), &operand, kind == SLOT_ANY);
}

// A temporary is only ever named by the operand in its own place, so a copy of one is made at once.
void operand_duplicate(Translator *t) {
    Operand copy = *operand_at(t, 0);
    bool can_wait = copy.is_constant || (!copy.is_owned && copy.at != copy.home);
    copy.is_owned = false;
    copy.home = temporary(t, t->depth);
    if (!can_wait)
        operand_settle(t, &copy);
    operand_push(t, copy);
}

void operand_drop(Translator *t, Operand operand) {
    if (operand.is_owned)
        emit(t, DO_DROP, 0, operand.at, 1);
}

// If the check cannot pass, what follows is never run, and may assume what it likes.
void operand_require(Translator *t, Operand *operand, SlotKind kind) {
    if (kind == SLOT_ANY || operand->kind == kind)
        return;
    if (operand->is_constant || operand->is_owned)
        operand_settle(t, operand);
    emit(t, DO_CHECK, 0, operand->at, (int32_t)kind);
    operand->kind = kind;
    operand->is_owned = false;
}

Operand operand_pop_as(Translator *t, SlotKind kind) {
    Operand operand = operand_pop(t);
    operand_require(t, &operand, kind);
    return operand;
}

int32_t operands_gather(Translator *t, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        Operand operand = operand_pop(t);
        operand_settle(t, &operand);
    }
    return temporary(t, t->depth);
}

void operands_flush(Translator *t) {
    while (t->settled < t->depth)
        operand_settle(t, &t->stack[t->settled++]);
}

void operands_reset(Translator *t, uint32_t depth) {
    t->depth = t->settled = t->forgotten = depth;
    if (depth > t->most_depth)
        t->most_depth = depth;
}

// The kind that the next instruction checks for, which is then passed over.
static SlotKind take_check(Translator *t) {
    for (SlotKind kind = SLOT_INT; kind <= SLOT_BOOL; kind++) {
        if (peek_next(t, (Opcode)(OP_AS_INT + kind - SLOT_INT))) {
            t->next++;
            return kind;
        }
    }
    return SLOT_ANY;
}

Op *emit_result(Translator *t, SlotKind kind, Handler handler, int32_t b, int32_t c) {
    bool delivers = kind == SLOT_ANY;
    if (delivers)
        kind = take_check(t);
    else if (peek_next(t, (Opcode)(OP_AS_INT + kind - SLOT_INT)))
        t->next++;
    const Instruction *store = peek_next(t, OP_STORE_LOCAL);
    SlotKind local_kind = store ? chunk_slot_kind(t->chunk, (uint32_t)store->number) : SLOT_ANY;
    int32_t a = temporary(t, t->depth);
    if (store && t->fates[t->next].what != FATE_RETURNS_TOP &&
        (kind == local_kind || kind == SLOT_ANY)) {
        kind = local_kind;
        a = local_register(t, (uint32_t)store->number);
        vacate(t, a, false);
        t->next++;
    } else {
        operand_push(t, at_home(t, t->depth, kind));
    }
    Op *op = emit(t, handler, a, b, c);
    if (delivers && kind != SLOT_ANY)
        op->flag = kind;
    return op;
}
