// Runs .baglc files. This is the only header of the VM that other parts include.
//
// No file, and no argument, can make the VM touch memory that is not its own. It does no I/O and
// the only system calls under it are those that get and return memory. One thread may use it at a
// time, because the BLAS library's buffer, and the count of freed memory, belong to the process.
#pragma once

#include <signal.h>

#include "base/buffer.h"
#include "base/source.h"

typedef struct {
    size_t memory_bytes;  // for the loaded code, the stack, values, and what `grad` stores
    size_t output_bytes;  // for each of `value` and `output` in the result; 0 for no limit
    size_t printed_bytes; // a lower limit for `output` alone, or 0
    // If not NULL, the run stops soon after this turns non-zero. Polling it costs a little speed.
    const volatile sig_atomic_t *interrupt;
} VmLimits;

typedef enum {
    VM_OK,
    VM_RUNTIME_ERROR,
    VM_MEMORY_LIMIT,
    VM_OUTPUT_LIMIT,
    VM_INTERRUPTED,
    VM_BAD_INPUT, // the file fails verification, or the arguments are malformed
} VmStatus;

enum { VM_MESSAGE_SIZE = 256, VM_MAX_CALLS = 16 };

typedef struct {
    VmStatus status;
    Buffer value;  // one datum (value/datum.h), when the status is VM_OK
    Buffer output; // what PRINT wrote, whatever the status
    size_t peak_memory;
    // Unless the status is VM_OK. The caller words a limit's message, since it knows the units.
    const char *code; // a diagnostic's code, which is a string literal
    char message[VM_MESSAGE_SIZE];
    Location location; // in the source of the failing code, which may be an earlier run's
    // The calls that led there, inlined or not, innermost first. Tail calls are missing.
    Location calls[VM_MAX_CALLS];
    uint32_t call_count;
} VmResult;

// Holds globals from one run to the next. A run that fails leaves them as they were.
typedef struct Vm Vm;

// NULL if there is no memory.
Vm *vm_create(void);
void vm_destroy(Vm *vm);

// Runs a file, and applies its result to each datum of `arguments` in turn. Neither is needed
// after the call. The caller frees `result` with vm_result_free.
void vm_run(Vm *vm, Text bytecode, Text arguments, VmLimits limits, VmResult *result);
void vm_result_free(VmResult *result);
