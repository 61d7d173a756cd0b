// Compiles a program to machine code and runs it, all within the test's own process.
#pragma once

#include "tests/support/outcome.h"

typedef enum {
    MACHINE_CODE_ANSWERED,
    MACHINE_CODE_GAVE_UP,  // as it must if the run fails
    MACHINE_CODE_DECLINED, // for a reason that docs/native.md gives, or for lack of memory
    MACHINE_CODE_BROKEN,   // there is no code, for any other reason
} MachineCodeResult;

// If it answered, the outcome holds the value. If there is no code, its text says why.
MachineCodeResult machine_code_run(Outcome *outcome, Buffer *output, Text source, Text arguments);

// Returns NULL if that result goes with the interpreter's outcome, and otherwise what is wrong. It
// does not compare values.
const char *machine_code_judge(MachineCodeResult result, const Outcome *interpreted);
