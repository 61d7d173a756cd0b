// Looks at what the optimiser makes of a program.
#pragma once

#include "compiler/compiler.h"

// How often the word stands in a dump of the program, or -1 if the program does not compile.
int dumps_count(const char *source, CompilerDump dump, const char *word);

#define assert_ir_has(count, word, source) \
    assert_int_equal(dumps_count(source, COMPILER_DUMP_IR, word), count)
#define assert_code_has(count, word, source) \
    assert_int_equal(dumps_count(source, COMPILER_DUMP_BYTECODE, word), count)
