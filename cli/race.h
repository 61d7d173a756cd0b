// Runs a program in whichever tier finishes first.
#pragma once

#include "cli/code.h"
#include "cli/timed.h"

// Does what vm_run does, and fills in the run's result and `is_native`. If machine code gives the
// result, `cpu_ns` is set too.
void race_run(TimedRun *run, Vm *vm, CodeSource *source, Text bytecode, Text arguments,
              VmLimits limits, uint32_t cpu_ms);
