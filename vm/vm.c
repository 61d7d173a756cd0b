#include "vm/vm.h"

#include <stdlib.h>

#include "value/datum.h"
#include "vm/code.h"
#include "vm/frames.h"
#include "vm/grad/tape.h"
#include "vm/marshal.h"

struct Vm {
    Globals globals;
    Program *programs;   // that the globals may refer to, latest first
    size_t widest_frame; // of any of their routines
};

Vm *vm_create(void) {
    return calloc(1, sizeof(Vm));
}

void vm_destroy(Vm *vm) {
    if (!vm)
        return;
    while (vm->programs) {
        Program *program = vm->programs;
        vm->programs = program->previous;
        program_destroy(program);
    }
    heap_free_array(NULL, vm->globals.items, vm->globals.capacity, sizeof(Global));
    free(vm);
}

static bool arguments_are_well_formed(Text arguments) {
    Reader reader = reader_of(arguments);
    while (reader.rest.size)
        datum_skip(&reader);
    return !reader.failed;
}

static Value evaluate(Machine *m, Text arguments) {
    if (!arguments_are_well_formed(arguments))
        return machine_stop(m, VM_BAD_INPUT);
    Value value = function_closure(m, &m->program->functions[m->program->file.entry]);
    if (!value_failed(value))
        value = interpret(m, value, NULL);
    for (Reader reader = reader_of(arguments); reader.rest.size && !value_failed(value);) {
        Value argument = marshal_read(m, &reader);
        value = value_failed(argument) ? argument : interpret(m, value, &argument);
    }
    return value;
}

// The program keeps its run's heap, and the VM keeps the program.
static bool keep_run(Vm *vm, Machine *m) {
    heap_drop_spares(&m->heap);
    if (!(m->program->heap = program_allocate(m, m->program, 1, sizeof(Heap))))
        return false;
    *m->program->heap = m->heap;
    arena_shrink_reserve(&m->program->arena);
    vm->programs = m->program;
    return true;
}

static void discard_run(Vm *vm, Machine *m) {
    for (size_t i = 0; m->has_stored_globals && i < vm->globals.capacity; i++)
        if (vm->globals.items[i].run == vm->globals.run)
            vm->globals.items[i].run = 0;
    heap_destroy(&m->heap);
    program_destroy(m->program);
}

void vm_run(Vm *vm, Text bytecode, Text arguments, VmLimits limits, VmResult *result) {
    size_t memory = limits.memory_bytes < SIZE_MAX / 4 ? limits.memory_bytes : SIZE_MAX / 4;
    size_t output = limits.output_bytes ? limits.output_bytes : memory;
    *result = (VmResult){.value.limit = output,
                         .output.limit = limits.printed_bytes ? limits.printed_bytes : output};
    Machine m = {.widest_frame = vm->widest_frame,
                 .heap.limit = memory,
                 .globals = &vm->globals,
                 .interrupt = limits.interrupt,
                 .output_limit = limits.output_bytes,
                 .result = result};
    vm->globals.run++;
    // The kept programs all poll or all do not, so the latest one speaks for the rest.
    for (Program *program = vm->programs; program && program->polls != !!limits.interrupt;
         program = program->previous)
        program_reset(program, limits.interrupt);

    Value value = VALUE_NONE;
    if (program_load(&m, bytecode)) {
        m.program->previous = vm->programs;
        value = evaluate(&m, arguments);
    }
    bool succeeded = !value_failed(value) && marshal_write(&m, &result->value, value);
    result->peak_memory = m.heap.peak;
    vm->widest_frame = m.widest_frame;
    frames_free(&m);
    tape_free(&m);
    if (!(succeeded && m.has_stored_globals && keep_run(vm, &m)))
        discard_run(vm, &m);
    if (result->status != VM_OK)
        buffer_free(&result->value);
}

void vm_result_free(VmResult *result) {
    buffer_free(&result->value);
    buffer_free(&result->output);
}
