// The command line of baglc.
#pragma once

#include "api/request.h"
#include "compiler/compiler.h"

enum { OPTIONS_MAX_REPEATS = 256 };

// The values of a flag that may be repeated, in order.
typedef struct {
    const char *items[OPTIONS_MAX_REPEATS];
    size_t count;
} OptionList;

// Its strings point into argv.
typedef struct {
    const char *input;      // a file, `-`, or NULL
    const char *expression; // given instead of `input`; with neither, the REPL starts
    const char *output;     // NULL for the input's name with .baglc
    const char *save;       // the file for the value, `-`, or NULL to print the value
    const char *expect_type;
    OptionList libraries;

    // At most one of these three is given. Each value is JSON, or `@FILE`.
    const char *args, *cases;
    OptionList each_arg;

    char *const *files; // with --format, which takes any number of them
    size_t file_count;
    bool run, compile, check, format, optimize, json, binary_tensors;
    bool help, version;
    bool dump[COMPILER_DUMP_COUNT], dump_native;
    Tier tier;
    uint32_t time_ms, cpu_ms; // 0 for no limit
    uint32_t memory_mb;
} Options;

extern const char options_help[];

// False, having reported why, if the command is misused.
bool options_parse(Options *options, int argc, char **argv);

// Whether --args, --arg or --cases was given.
bool options_have_data(const Options *options);

// The compiler's share of them.
CompilerOptions options_for_compiler(const Options *options);
