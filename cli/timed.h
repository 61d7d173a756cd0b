// Runs a program on one list of arguments, under the command line's limits, and times it.
#pragma once

#include <stdio.h>

#include "cli/code.h"
#include "cli/options.h"

typedef struct {
    VmResult result; // VM_INTERRUPTED stands for either limit on time
    int64_t run_ns, cpu_ns;
    int64_t compile_ns; // spent waiting for machine code
    bool is_native;
} TimedRun;

// Returns false, having reported why, if the run could not be made. Otherwise the caller frees the
// result with vm_result_free.
bool timed_run(TimedRun *run, const Options *options, CodeSource *source, Text bytecode,
               Text arguments);

// Runs machine code in this process. Returns false, with nothing to free, unless that succeeds.
bool timed_run_code(TimedRun *run, const NativeCode *code, Text arguments, VmLimits limits);

// These two pass a run from a forked child to its parent. The pipe may be NULL, and the second
// closes it. Whatever that returns, the caller frees the result.
bool timed_send(const TimedRun *run, FILE *pipe);
bool timed_receive(TimedRun *run, FILE *pipe);
