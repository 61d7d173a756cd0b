// The interpreter's rarer work on the stack. Distances are in bytes from `m->base`, and anything
// here may move the stack.
#pragma once

#include "vm/code.h"

// Makes sure of `size` bytes from the base on.
bool frames_reserve(Machine *m, size_t size);
void frames_free(Machine *m);

// Readies a routine to run with its base at `distance`.
bool frames_prepare(Machine *m, Routine *routine, size_t distance, const void *const *addresses);

// Checks the `count` arguments that end at `distance` against a function's parameters. In version 1
// it adds or drops some to fit. Returns where they now end, or 0.
size_t frames_fit_arguments(Machine *m, const VmFunction *function, size_t distance,
                            uint32_t count);

// Points a failure at `op`, and notes the calls that led to it.
void frames_locate(Machine *m, const Op *op);
