#include "cli/options.h"

#include <getopt.h>

#include "cli/report.h"

enum { DEFAULT_MEMORY_MB = 256 };

// Flags without a letter are numbered past the letters.
enum { FLAG_VERSION = 256, FLAG_DUMP };

const char options_help[] =
    "Usage: baglc [OPTION]... FILE\n"
    "Run a Bagl program, as source or as .baglc bytecode, and print its value.\n"
    "\n"
    "  -r               run the program (the default without -c or -o)\n"
    "  -c               compile NAME.bagl to NAME.baglc\n"
    "  -o OUTPUT        compile to OUTPUT\n"
    "  -O0              do not optimise\n"
    "  --dump-ast       print the syntax tree\n"
    "  --dump-types     print the inferred types\n"
    "  --dump-ir        print the intermediate code\n"
    "  --dump-bytecode  print the bytecode\n"
    "  -h, --help       print this help\n"
    "  --version        print the version\n"
    "\n"
    "The exit status is 0 on success, 1 for an error in the program and 2 for misuse.\n";

static const struct option long_flags[] = {
    {"dump-ast", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_AST},
    {"dump-types", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_TYPES},
    {"dump-ir", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_IR},
    {"dump-bytecode", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_BYTECODE},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, FLAG_VERSION},
    {0},
};

static bool set_level(Options *options, const char *level) {
    options->optimize = text_equal(text_of(level), text_of("1"));
    if (options->optimize || text_equal(text_of(level), text_of("0")))
        return true;
    report_failure("unknown level -O%s: there are -O0 and -O1, the default", level);
    return false;
}

static bool set_flag(Options *options, int flag) {
    switch (flag) {
    case 'r': options->run = true; return true;
    case 'c': options->compile = true; return true;
    case 'o': options->output = optarg; return true;
    case 'O': return set_level(options, optarg);
    case 'h': options->help = true; return true;
    case FLAG_VERSION: options->version = true; return true;
    case '?': return false; // getopt has said why
    default: options->dump[flag - FLAG_DUMP] = true; return true;
    }
}

static bool set_input(Options *options, int count, char **files) {
    if (count == 0)
        report_failure("no file given; try baglc --help");
    else if (count > 1)
        report_failure("one file at a time, but got %s and %s", files[0], files[1]);
    else
        options->input = files[0];
    return count == 1;
}

bool options_parse(Options *options, int argc, char **argv) {
    *options = (Options){.optimize = true, .memory_mb = DEFAULT_MEMORY_MB};
    for (int flag; (flag = getopt_long(argc, argv, "rco:O:h", long_flags, NULL)) != -1;)
        if (!set_flag(options, flag))
            return false;
    options->compile |= options->output != NULL;
    options->run |= !options->compile;
    return options->help || options->version || set_input(options, argc - optind, argv + optind);
}
