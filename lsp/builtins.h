// What an editor shows of a builtin. Which there are, and how each is called, is the compiler's.
#pragma once

#include "compiler/types/builtin.h"

// Most builtins serve several ranks, which no Bagl type can say, so this is for people to read.
const char *builtins_type(Builtin builtin);
// A typical call and what it gives, in one line of Markdown.
void builtins_describe(Buffer *out, Builtin builtin);
