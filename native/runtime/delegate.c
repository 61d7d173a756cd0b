// Runs, on the VM, the derivatives that need its tape. compiler/emit/delegate.c makes their files.
#include "native/runtime/context.h"
#include "vm/frames.h"
#include "vm/grad/tape.h"

// A file that this run has loaded.
struct Delegate {
    const char *file;
    Value function;
    Delegate *next;
};

// NULL if it does not fit in memory.
static const Delegate *find_or_load(NativeRun *run, Text file) {
    for (const Delegate *known = run->delegates; known; known = known->next)
        if (known->file == file.data)
            return known;
    Machine *m = &run->machine;
    Program *previous = m->program;
    bool is_loaded = program_load(m, file);
    if (m->program)
        m->program->previous = previous;
    else
        m->program = previous;
    Delegate *delegate = is_loaded ? program_allocate(m, m->program, 1, sizeof *delegate) : NULL;
    if (!delegate)
        return NULL;
    Value entry = function_closure(m, &m->program->functions[m->program->file.entry]);
    Value function = value_failed(entry) ? entry : interpret(m, entry, NULL);
    if (value_failed(function))
        return NULL;
    *delegate = (Delegate){file.data, function, run->delegates};
    return run->delegates = delegate;
}

Value native_run_delegate(NativeRun *run, Text file, const Value *inputs, uint32_t count) {
    Machine *m = &run->machine;
    const Delegate *delegate = find_or_load(run, file);
    Record *tuple = delegate ? record_new(&m->heap, NULL, count) : NULL;
    if (!tuple)
        return machine_stop(m, VM_MEMORY_LIMIT);
    for (uint32_t i = 0; i < count; i++)
        tuple->items[i] = inputs[i];
    m->muted = run->state->muted;
    // The function captures nothing, so its references are not counted.
    Value result = interpret(m, delegate->function, (Value[]){value_object(&tuple->object)});
    m->muted = 0;
    return result.tag == TAG_UNIT ? VALUE_NONE : result;
}

void native_free_delegates(NativeRun *run) {
    Machine *m = &run->machine;
    frames_free(m);
    tape_free(m);
    while (m->program) {
        Program *program = m->program;
        m->program = program->previous;
        program_destroy(program);
    }
}
