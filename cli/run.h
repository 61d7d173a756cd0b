// What a run may use, and the words for what came of it. Files and the REPL share them.
#pragma once

#include "cli/options.h"
#include "vm/vm.h"

// A value's text can far outgrow the value: an empty tensor may have any number of rows.
enum { RUN_OUTPUT_MB = 1024 };

VmLimits run_limits(const Options *options);

// Adds a successful result's value to `out`, as source would spell it. If that is too long, the
// result's status becomes VM_OUTPUT_LIMIT. The type, which may be NULL, names the items of tuples.
void run_display(Buffer *out, VmResult *result, const Signature *type, bool shorten);

// The error of a result that failed, which holds its message. VM_INTERRUPTED is the time limit.
Diagnostic run_error(VmResult *result, const Options *options);
