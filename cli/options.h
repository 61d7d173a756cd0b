// The command line of baglc.
#pragma once

#include "compiler/compiler.h"

typedef struct {
    const char *input;  // points into argv, as `output` does
    const char *output; // NULL for the input's name with .baglc
    bool run, compile, optimize;
    bool help, version;
    bool dump[COMPILER_DUMP_COUNT];
    size_t memory_mb;
} Options;

extern const char options_help[];

// False, having reported why, if the command is misused.
bool options_parse(Options *options, int argc, char **argv);
