// The formatter, which gives a program or a library the one style that Bagl has.
//
// It changes only the space between tokens, so it keeps every comment and never changes what a
// program means. Formatting its own output changes nothing. Like the compiler, it has no globals,
// needs a stack of COMPILER_STACK_SIZE, and takes time and memory in proportion to the source.
#pragma once

#include "compiler/compiler.h"

// Appends the formatted source to `out`, with LF line ends and no byte order mark.
//
// The result holds the syntax errors, or `too-complex` if the work did not fit in `memory_limit`
// (0 means COMPILER_DEFAULT_MEMORY) or the text did not fit in `out`. With any error, ignore `out`.
// Types are not checked and imports are not read. The result is NULL only if there is no memory
// to start with, and the caller frees it with compiler_free.
Compilation *format_source(Text source, size_t memory_limit, Buffer *out);
