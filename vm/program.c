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

void *program_allocate(Machine *m, Program *program, size_t count, size_t item_size) {
    Arena *arena = &program->arena;
    size_t before = arena->used;
    // The arena may have served an earlier run, under another limit.
    arena->limit = before + m->heap.limit;
    arena->exhausted = false;
    void *memory = arena_array(arena, count, item_size);
    if (memory && heap_charge(&m->heap, arena->used - before))
        return memory;
    machine_stop(m, VM_MEMORY_LIMIT);
    return NULL;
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

bool program_locate(const Program *program, const Op *op, Location *location) {
    for (; program; program = program->previous)
        for (uint32_t i = 0; i < 2 * program->file.chunk_count; i++) {
            const Routine *routine = &program->functions[i / 2].routines[i % 2];
            if ((uintptr_t)op - (uintptr_t)routine->code < routine->length * sizeof(Op)) {
                *location = chunk_locate(routine->function->chunk, op->source);
                return true;
            }
        }
    return false;
}
