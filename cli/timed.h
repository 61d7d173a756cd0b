// Runs a program on one list of arguments, under the command line's limits, and times it.
#pragma once

#include "cli/options.h"
#include "vm/vm.h"

typedef struct {
    VmResult result; // VM_INTERRUPTED stands for either limit on time
    int64_t run_ns, cpu_ns;
} TimedRun;

// Returns false, having reported why, if the run could not be made. Otherwise the caller frees the
// result with vm_result_free.
bool timed_run(TimedRun *run, const Options *options, Text bytecode, Text arguments);
