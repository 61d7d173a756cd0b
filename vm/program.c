#include "vm/program.h"

#include <stdlib.h>

#include "vm/code.h"

void program_reset(Program *program, bool polls) {
    program->polls = polls;
    for (uint32_t i = 0; i < program->file.chunk_count; i++) {
        VmFunction *function = &program->functions[i];
        function->routines[0] = (Routine){.reach = SIZE_MAX, .function = function};
        function->routines[1] = function->routines[0];
        function->routines[1].is_traced = true;
    }
}

// The arena may have served an earlier run, under another limit. Returns how much of it is used.
static size_t open_arena(Machine *m, Arena *arena) {
    arena->limit = arena->used + m->heap.limit;
    arena->exhausted = false;
    return arena->used;
}

static bool charge_arena(Machine *m, const Arena *arena, size_t used_before) {
    if (!arena->exhausted && heap_charge(&m->heap, arena->used - used_before))
        return true;
    machine_stop(m, VM_MEMORY_LIMIT);
    return false;
}

void *program_allocate(Machine *m, Program *program, size_t count, size_t item_size) {
    size_t before = open_arena(m, &program->arena);
    void *memory = arena_array(&program->arena, count, item_size);
    return charge_arena(m, &program->arena, before) ? memory : NULL;
}

const Signature *program_read_type(Machine *m, Program *program, Text payload) {
    size_t before = open_arena(m, &program->arena);
    Reader reader = reader_of(payload);
    const Signature *type = signature_read(&reader, &program->arena);
    return charge_arena(m, &program->arena, before) ? type : NULL;
}

static void describe_function(VmFunction *function, Program *program, const Chunk *chunk) {
    function->chunk = chunk;
    function->program = program;
    function->arity = program->file.version == 1 ? chunk->local_count : chunk->parameter_count;
    for (uint32_t i = 0; i < function->arity && i < chunk->kinds.size; i++)
        function->needs |= parameter_bit(i, chunk_slot_kind(chunk, i));
}

static bool read_file(Machine *m, Program *program, Text bytes) {
    Arena *arena = &program->arena;
    const char *fault = NULL;
    if (arena_init(arena, m->heap.limit))
        fault = baglc_read(&program->file, arena, arena_text(arena, bytes));
    if (arena->exhausted || !heap_charge(&m->heap, arena->used)) {
        machine_stop(m, VM_MEMORY_LIMIT);
    } else if (fault) {
        machine_fail(m, "bad-bytecode", "%s", fault);
        m->result->status = VM_BAD_INPUT;
    }
    return !machine_has_failed(m);
}

bool program_load(Machine *m, Text bytes) {
    Program *program = m->program = calloc(1, sizeof(Program));
    if (!program) {
        machine_stop(m, VM_MEMORY_LIMIT);
        return false;
    }
    if (!read_file(m, program, bytes))
        return false;
    program->functions =
        program_allocate(m, program, program->file.chunk_count, sizeof(VmFunction));
    if (!program->functions)
        return false;
    for (uint32_t i = 0; i < program->file.chunk_count; i++)
        describe_function(&program->functions[i], program, &program->file.chunks[i]);
    program_reset(program, m->interrupt);
    return true;
}

void program_destroy(Program *program) {
    if (!program)
        return;
    if (program->heap)
        heap_destroy(program->heap);
    arena_free(&program->arena);
    free(program);
}

Value function_closure(Machine *m, VmFunction *function) {
    if (!function->closure) {
        if (!(function->closure = program_allocate(m, function->program, 1, sizeof(Record))))
            return VALUE_NONE;
        *function->closure = (Record){{{OBJECT_IMMORTAL}, TAG_CLOSURE, 0}, function};
    }
    return value_object(&function->closure->object);
}

// NULL if the op is not part of the program's code, or of an earlier program's.
static const Chunk *chunk_of(const Program *program, const Op *op) {
    for (; program; program = program->previous)
        for (uint32_t i = 0; i < 2 * program->file.chunk_count; i++) {
            const Routine *routine = &program->functions[i / 2].routines[i % 2];
            if ((uintptr_t)op - (uintptr_t)routine->code < routine->length * sizeof(Op))
                return routine->function->chunk;
        }
    return NULL;
}

void program_blame(Machine *m, Origin origin) {
    VmResult *result = m->result;
    Location places[1 + VM_MAX_CALLS];
    const Chunk *chunk = chunk_of(m->program, origin.op);
    uint32_t count = chunk ? chunk_locate(chunk, origin.op->source, places, COUNT_OF(places)) : 0;
    if (origin.location) {
        places[0] = *origin.location;
        count += count == 0;
    }
    for (uint32_t i = 0; i < count && result->call_count < VM_MAX_CALLS; i++) {
        if (location_is_known(result->location))
            result->calls[result->call_count++] = places[i];
        else
            result->location = places[i];
    }
}
