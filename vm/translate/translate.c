// The pass over a chunk, and which part translates each instruction.
#include <string.h>

#include "vm/translate/translator.h"

// Translation may push this many operands beyond the chunk's own: a closure, or a shape.
enum { EXTRA_DEPTH = SHAPE_MAX_RANK + 1 };

void emit_failure(Translator *t, const char *message) {
    emit(t, DO_FAIL, 0, 0, 0)->message = message;
    t->is_live = false;
}

static void translate_global(Translator *t, const Instruction *instruction) {
    if (t->function->program->file.version == 1)
        emit_failure(t, "Globals are not supported in version 1");
    else if (instruction->op == OP_LOAD_GLOBAL)
        emit_result(t, SLOT_ANY, DO_LOAD_GLOBAL, 0, instruction->number);
    else if (t->routine->is_traced) // a value must not outlive its node
        emit_failure(t, "A global cannot be stored under grad");
    else
        emit(t, DO_STORE_GLOBAL, 0, operands_gather(t, 1), instruction->number);
}

static void translate_halt(Translator *t) {
    if (t->routine->is_traced) {
        emit_failure(t, "A program cannot halt under grad");
        return;
    }
    if (t->depth == 0)
        operand_push_constant(t, VALUE_UNIT);
    emit(t, DO_HALT, 0, operands_gather(t, 1), 0);
    t->is_live = false;
}

static void translate_conversion(Translator *t, SlotKind from, SlotKind to, Handler handler) {
    Operand operand = operand_pop_as(t, from);
    emit_result(t, to, handler, operand_register(t, &operand), 0);
}

static void translate_pack(Translator *t) {
    SlotKind kind = operand_at(t, 0)->kind;
    if (kind == SLOT_INT || kind == SLOT_BOOL)
        translate_conversion(t, kind, SLOT_FLOAT, DO_PACK);
    else
        translate_operation(t, OP_PACK, 0, 1);
}

static void translate_by_format(Translator *t, const Instruction *instruction) {
    Opcode op = instruction->op;
    uint32_t count = (uint32_t)instruction_pops(instruction);
    if (scalar_is_elementwise(op) && operand_at(t, 0)->kind == SLOT_FLOAT &&
        operand_at(t, count - 1)->kind == SLOT_FLOAT)
        translate_float(t, op);
    else
        translate_operation(t, op == OP_TENSOR_DOT ? OP_DOT : op,
                            opcode_table[op].format == FORMAT_NUMBER ? instruction->number : 0,
                            count);
}

static void translate_instruction(Translator *t, const Instruction *instruction) {
    Opcode op = instruction->op;
    uint32_t number = (uint32_t)instruction->number;
    switch ((int)op) {
    case OP_NOP: break;
    case OP_PUSH_INT:
    case OP_PUSH_LONG: operand_push_constant(t, value_int(instruction->integer)); break;
    case OP_PUSH_FLOAT: operand_push_constant(t, value_float(instruction->real)); break;
    case OP_PUSH_BOOL: operand_push_constant(t, value_bool(instruction->integer)); break;
    case OP_PUSH_UNIT: operand_push_constant(t, VALUE_UNIT); break;
    case OP_PUSH_STRING:
    case OP_PUSH_TENSOR: translate_constant(t, instruction); break;
    case OP_POP: operand_drop(t, operand_pop(t)); break;
    case OP_DUP: operand_duplicate(t); break;
    case OP_LOAD_LOCAL:
    case OP_TAKE_LOCAL: operand_push_local(t, number, op == OP_TAKE_LOCAL); break;
    case OP_STORE_LOCAL: operand_store_local(t, number); break;
    case OP_LOAD_GLOBAL:
    case OP_STORE_GLOBAL: translate_global(t, instruction); break;
    case OP_LOAD_CAPTURE: emit_result(t, SLOT_ANY, DO_CAPTURE, 0, instruction->number); break;
    case OP_LOAD_SELF: translate_self(t); break;
    case OP_AS_INT:
    case OP_AS_FLOAT:
    case OP_AS_BOOL: operand_require(t, operand_at(t, 0), SLOT_INT + op - OP_AS_INT); break;
    case OP_TO_FLOAT: translate_conversion(t, SLOT_INT, SLOT_FLOAT, DO_TO_FLOAT); break;
    case OP_TO_INT: translate_conversion(t, SLOT_FLOAT, SLOT_INT, DO_TO_INT); break;
    case OP_PACK: translate_pack(t); break;
    case OP_UNPACK: translate_conversion(t, SLOT_FLOAT, SLOT_INT, DO_UNPACK); break;
    case OP_IADD ... OP_INEG:
    case OP_IMOD:
    case OP_IMAX:
    case OP_IMIN:
    case OP_IABS: translate_integer(t, op); break;
    case OP_FADD ... OP_FDIV: translate_float(t, OP_TADD + op - OP_FADD); break;
    case OP_FNEG: translate_float(t, OP_TNEG); break;
    case OP_IEQ ... OP_NOT:
    case OP_FLT ... OP_FGE: translate_test(t, op); break;
    case OP_JUMP: translate_jump(t, number); break;
    case OP_JUMP_IF_FALSE: translate_branch(t, number); break;
    case OP_HALT: translate_halt(t); break;
    case OP_MAKE_CLOSURE:
    case OP_MAKE_REC_CLOSURE: translate_closure(t, instruction); break;
    case OP_CALL:
    case OP_CALL_FUNCTION:
    case OP_CALL_SELF: translate_call(t, instruction); break;
    case OP_GRAD: translate_grad(t, number); break;
    case OP_ATTEMPT: translate_attempt(t); break;
    case OP_MAKE_TUPLE:
        emit_result(t, SLOT_ANY, DO_RECORD, operands_gather(t, number), instruction->number);
        break;
    case OP_FIELD: translate_field(t, instruction->number); break;
    case OP_TENSOR_CREATE:
    case OP_TENSOR_RESHAPE: translate_shaped(t, instruction); break;
    case OP_FUSED: translate_fused(t, instruction); break;
    case OP_INDEX: translate_index(t, number); break;
    case OP_INDEX_ADD:
    case OP_INDEX_SET: translate_update(t, op, number); break;
    case OP_SIZE: translate_size(t, instruction->number); break;
    case OP_CHECK_INDEX:
    case OP_CHECK_SLICE:
    case OP_CHECK_SHAPE: translate_check(t, op, (uint32_t)instruction_pops(instruction)); break;
    case OP_ASSERT: translate_assert(t, instruction_payload(instruction)); break;
    case OP_PRINT:
    case OP_SHOW: translate_print(t, instruction); break;
    case OP_MUTE: emit(t, DO_MUTE, 0, 0, instruction->number); break;
    default: translate_by_format(t, instruction);
    }
}

static void emit_poll(Translator *t) {
    if (t->function->program->polls)
        emit(t, DO_POLL, 0, 0, 0);
}

static void place_label(Translator *t) {
    if (t->is_live)
        operands_flush(t);
    operands_reset(t, t->chunk->flow[t->source].depth);
    t->labels[t->source] = (uint32_t)(t->barrier = t->count);
    t->is_live = true;
    emit_poll(t);
}

// An instruction that leads only to a return, as RETURN itself does, returns on the spot.
static void translate_next(Translator *t) {
    t->source = t->next++;
    if (t->chunk->flow[t->source].is_target)
        place_label(t);
    if (!t->is_live)
        return;
    Fate fate = t->fates[t->source];
    if (fate.what == FATE_RETURNS_LOCAL)
        operand_push_local(t, fate.local, false);
    if (fate.what == FATE_OTHER)
        translate_instruction(t, &t->chunk->code[t->source]);
    else
        translate_return(t, fate.kind);
}

// A local starts as unit, or as the zero of its kind, but only a careless file ever sees that.
static void emit_prologue(Translator *t) {
    uint32_t arity = t->function->arity;
    uint64_t unset = t->chunk->local_count > arity ? flow_find_unset_reads(t) : 0;
    for (uint32_t i = 0; arity + i < t->chunk->local_count; i++)
        if (i >= FLOW_TRACKED_LOCALS || unset >> i & 1)
            emit(t, DO_SCALAR, local_register(t, arity + i), 0,
                 (int32_t)chunk_slot_kind(t->chunk, arity + i));
    emit_poll(t);
}

static void lay_out_frame(Translator *t) {
    const Chunk *chunk = t->chunk;
    t->first_local = REGISTER_CLOSURE + (chunk->capture_count ? REGISTER_SIZE : 0);
    t->first_temporary = local_register(t, chunk->local_count);
    t->references = program_allocate(t->machine, t->function->program, chunk->local_count + 1,
                                     sizeof *t->references);
    if (!t->references)
        return;
    if (chunk->capture_count)
        t->references[t->reference_count++] = REGISTER_CLOSURE;
    for (uint32_t local = 0; local < chunk->local_count; local++)
        if (chunk_slot_kind(chunk, local) == SLOT_ANY)
            t->references[t->reference_count++] = local_register(t, local);
}

static void install(Translator *t, const void *const *addresses) {
    // A branch's distance must fit its field.
    if (t->count > INT32_MAX / sizeof(Op))
        machine_stop(t->machine, VM_MEMORY_LIMIT);
    if (machine_has_failed(t->machine))
        return;
    Op *code = program_allocate(t->machine, t->function->program, t->count, sizeof(Op));
    if (!code)
        return;
    link_branches(t);
    for (size_t i = 0; i < t->count; i++) {
        code[i] = t->ops[i];
        code[i].address = addresses[t->ops[i].handler];
    }
    t->routine->code = code;
    t->routine->length = (uint32_t)t->count;
    // A callee's base may lie just past the last temporary, and every frame has two registers.
    t->routine->reach = (size_t)temporary(t, t->most_depth + 1);
}

bool translate(Machine *m, Routine *routine, const void *const *addresses) {
    const Chunk *chunk = routine->function->chunk;
    Translator t = {m, routine, routine->function, chunk, .is_live = true};
    size_t places = chunk->max_depth + EXTRA_DEPTH;
    size_t size = places * sizeof(Operand) + chunk->length * (sizeof(Fate) + sizeof *t.labels);
    if (!(t.stack = heap_allocate(&m->heap, size))) {
        machine_stop(m, VM_MEMORY_LIMIT);
        return false;
    }
    t.fates = (Fate *)(t.stack + places);
    t.labels = (uint32_t *)(t.fates + chunk->length);
    flow_find_fates(&t);
    lay_out_frame(&t);
    emit_prologue(&t);
    while (t.next < chunk->length && !machine_has_failed(m))
        translate_next(&t);
    install(&t, addresses);
    heap_free_array(&m->heap, t.ops, t.capacity, sizeof(Op));
    heap_free(&m->heap, t.stack, size);
    return !machine_has_failed(m);
}
