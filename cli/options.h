// The command line of baglc.
#pragma once

#include "compiler/compiler.h"

// Its strings point into argv.
typedef struct {
    const char *input;      // a file, `-`, or NULL
    const char *expression; // given instead of `input`; with neither, the REPL starts
    const char *output;     // NULL for the input's name with .baglc
    const char *args;       // JSON, `@FILE`, or NULL
    char *const *files;     // with --format, which takes any number of them
    size_t file_count;
    bool run, compile, check, format, optimize, json;
    bool help, version;
    bool dump[COMPILER_DUMP_COUNT];
    uint32_t time_ms; // 0 for no limit
    uint32_t memory_mb;
} Options;

extern const char options_help[];

// False, having reported why, if the command is misused.
bool options_parse(Options *options, int argc, char **argv);

// The compiler's share of them.
CompilerOptions options_for_compiler(const Options *options);
