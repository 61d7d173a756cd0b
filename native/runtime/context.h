// What the runtime's files share.
#pragma once

#include "native/runtime/abi.h"
#include "vm/machine.h"

typedef struct Delegate Delegate;

// One run of machine code. The code knows it only as a Machine.
typedef struct {
    Machine machine;
    NativeState *state;
    uintptr_t stack_floor; // `stack_limit` never goes below this
    size_t stack_charge;   // what the heap has been charged for the stack
    void *way_out;         // the stack pointer of native_enter's caller
    Delegate *delegates;
} NativeRun;

// Has the VM call a file's function on the tuple of `inputs`, whose references it takes over. An
// error gives VALUE_NONE, and only a limit fails the machine.
Value native_run_delegate(NativeRun *run, Text file, const Value *inputs, uint32_t count);
// Frees what those calls have kept. Their results may lie in it.
void native_free_delegates(NativeRun *run);

// Sets the address of each function of imports.def.
void native_fill_table(void **table);

// Runs `function(argument)` on another stack, whose highest address is `top`. It returns when that
// does, or when anything that it calls passes *way_out to native_leave. The C library's functions
// for this make system calls that a worker may not.
void native_enter(void *argument, void (*function)(void *), void *top, void **way_out);
void native_leave(void *way_out);
