// Loads and runs machine code. This is all that a worker or baglc needs of the native tier, and it
// does not link LLVM.
#pragma once

#include "vm/vm.h"

// A block that has been mapped. It is empty when zeroed.
typedef struct {
    char *start;
    size_t size;
} NativeCode;

// Maps the block that fills a file, which nobody may change from then on. Returns false if that
// fails, or if the block is for another build or another processor. The file may then be closed.
bool native_load(NativeCode *code, int file);
void native_unload(NativeCode *code);

// Returns a sealed file in memory that holds the block, or -1.
int native_seal(Text block);

// Does what vm_run does, in a fresh heap, and returns true if the run succeeds. Otherwise there is
// nothing to free in `result`, and the caller interprets the program to learn how that ends. It
// also returns false if the code was made for other arguments. It makes only the system calls that
// vm_run makes, and it ignores `limits.interrupt`.
bool native_run(const NativeCode *code, Text arguments, VmLimits limits, VmResult *result);
