// The files that baglc writes: bytecode for -c and -o, and a result for --save.
#pragma once

#include "cli/options.h"
#include "cli/report.h"

// Whether the name, or `-`, tells --save which format to write.
bool save_knows_format(const char *path);

// Each of these reports its own failure. A value's `type` may be NULL.
ExitStatus save_bytecode(const Options *options, Text bytecode);
ExitStatus save_value(const Options *options, Text datum, const Signature *type);
