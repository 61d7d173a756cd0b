// For the checks that no builtin goes untested or undocumented.
#pragma once

#include "base/text.h"

// Ends in NULL.
extern const char *const builtins_names[];

// Whether the code has the name as a whole word, and follows it with an operand.
bool builtins_mention(Text code, const char *name);
