#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/file.h"
#include "cli/report.h"
#include "cli/save.h"

enum { DEFAULT_MEMORY_MB = 256, MAX_MEMORY_MB = 1 << 20, MAX_TIME_MS = INT32_MAX };

// Flags without a letter are numbered past the letters.
enum {
    FLAG_VERSION = 256,
    FLAG_CHECK,
    FLAG_FORMAT,
    FLAG_ARGS,
    FLAG_ARG,
    FLAG_CASES,
    FLAG_FILE,
    FLAG_EXPECT_TYPE,
    FLAG_SAVE,
    FLAG_JSON,
    FLAG_TENSORS,
    FLAG_TIME,
    FLAG_CPU,
    FLAG_TIER,
    FLAG_DUMP_NATIVE,
    FLAG_MEMORY,
    FLAG_DUMP
};

const char options_help[] =
    "Usage: baglc [OPTION]... [FILE | - | -e EXPR]\n"
    "   or: baglc --format [--check] [FILE]...\n"
    "Run a Bagl program, as source or as .baglc bytecode, and print its value.\n"
    "With -, read it from standard input. With no program, start the REPL.\n"
    "\n"
    "  -e EXPR          take EXPR as the program\n"
    "  -r               run the program (the default)\n"
    "  -c               compile NAME.bagl to NAME.baglc\n"
    "  -o OUTPUT        compile to OUTPUT, or with - to standard output\n"
    "  --check          print the program's type, and run nothing\n"
    "  --args JSON      apply the program to the values of a JSON array\n"
    "  --args @FILE     the same, from a file\n"
    "  --arg JSON       give the next argument\n"
    "  --arg @FILE      the same, from a .csv, .tsv, .npy or JSON file\n"
    "  --cases JSON     run once for each array in a JSON array, or in @FILE\n"
    "  --file LIBRARY   let the program import this file by its name alone\n"
    "  --expect-type T  require that the program works at type T, and run it so\n"
    "  --save FILE      write the value to a .csv, .tsv or .npy file; - prints CSV\n"
    "  --json           print the answer that the service would give\n"
    "  --tensors FORM   write the tensors of that answer as json or as binary\n"
    "  --time-ms N      stop a run after N milliseconds (default: no limit)\n"
    "  --cpu-ms N       the same, for processor time\n"
    "  --memory-mb N    the memory of a run (default: 256)\n"
    "  --tier NAME      auto (the default), interpreter, or native for machine code\n"
    "  -O0              do not optimise\n"
    "  --dump-ast       print the syntax tree\n"
    "  --dump-types     print the inferred types\n"
    "  --dump-ir        print the intermediate code\n"
    "  --dump-bytecode  print the bytecode\n"
    "  --dump-native    print the assembly of the machine code\n"
    "  --format         rewrite files in the standard style; with --check, only name\n"
    "                   those that would change\n"
    "  -h, --help       print this help\n"
    "  --version        print the version\n"
    "\n"
    "The exit status is 0 on success, 1 for an error in the program and 2 for misuse.\n";

static const struct option long_flags[] = {
    {"check", no_argument, NULL, FLAG_CHECK},
    {"format", no_argument, NULL, FLAG_FORMAT},
    {"args", required_argument, NULL, FLAG_ARGS},
    {"arg", required_argument, NULL, FLAG_ARG},
    {"cases", required_argument, NULL, FLAG_CASES},
    {"file", required_argument, NULL, FLAG_FILE},
    {"expect-type", required_argument, NULL, FLAG_EXPECT_TYPE},
    {"save", required_argument, NULL, FLAG_SAVE},
    {"json", no_argument, NULL, FLAG_JSON},
    {"tensors", required_argument, NULL, FLAG_TENSORS},
    {"cpu-ms", required_argument, NULL, FLAG_CPU},
    {"time-ms", required_argument, NULL, FLAG_TIME},
    {"memory-mb", required_argument, NULL, FLAG_MEMORY},
    {"dump-ast", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_AST},
    {"dump-types", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_TYPES},
    {"dump-ir", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_IR},
    {"dump-bytecode", no_argument, NULL, FLAG_DUMP + COMPILER_DUMP_BYTECODE},
    {"dump-native", no_argument, NULL, FLAG_DUMP_NATIVE},
    {"tier", required_argument, NULL, FLAG_TIER},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, FLAG_VERSION},
    // Scripts may use these abbreviations, which getopt would now find ambiguous.
    {"a", required_argument, NULL, FLAG_ARGS},
    {"ar", required_argument, NULL, FLAG_ARGS},
    {"c", no_argument, NULL, FLAG_CHECK},
    {"t", required_argument, NULL, FLAG_TIME},
    {"ti", required_argument, NULL, FLAG_TIME},
    {0},
};

// Reports the misuse, and is false.
#define REFUSE(...) (report_failure(__VA_ARGS__), false)

static bool set_level(Options *options, const char *level) {
    options->optimize = strcmp(level, "1") == 0;
    return options->optimize || strcmp(level, "0") == 0 ||
           REFUSE("unknown level -O%s: there are -O0 and -O1, the default", level);
}

static bool set_limit(uint32_t *limit, const char *flag, const char *text, uint32_t most) {
    char *rest;
    unsigned long long value = strtoull(text, &rest, 10);
    *limit = (uint32_t)value;
    return (isdigit((unsigned char)*text) && !*rest && value >= 1 && value <= most) ||
           REFUSE("%s must be a whole number from 1 to %u, not '%s'", flag, most, text);
}

static bool set_expression(Options *options, const char *expression) {
    bool is_first = !options->expression;
    options->expression = expression;
    return is_first || REFUSE("one program at a time, but got -e twice");
}

static bool set_once(const char **value, const char *flag, const char *given) {
    bool is_first = !*value;
    *value = given;
    return is_first || REFUSE("%s may be given only once", flag);
}

static bool set_args(Options *options, const char *given) {
    if (options->args)
        report_failure("warning: --args was given twice, and only the last counts; to give the "
                       "arguments one by one, use --arg");
    options->args = given;
    return true;
}

static bool add_to(OptionList *list, const char *flag, const char *given) {
    if (list->count == OPTIONS_MAX_REPEATS)
        return REFUSE("%s may be given at most %d times", flag, OPTIONS_MAX_REPEATS);
    list->items[list->count++] = given;
    return true;
}

static bool add_library(Options *options, const char *given) {
    const char *path = given + (given[0] == '@'); // as curl and --arg spell a file
    if (access(path, R_OK) == 0)
        return add_to(&options->libraries, "--file", path);
    report_unreadable(path, errno);
    return false;
}

static bool set_tensors(Options *options, const char *form) {
    options->binary_tensors = strcmp(form, "binary") == 0;
    return options->binary_tensors || strcmp(form, "json") == 0 ||
           REFUSE("--tensors must be json or binary, not '%s'", form);
}

static bool set_tier(Options *options, const char *name) {
    static const char *const names[] = {
        [TIER_AUTO] = "auto", [TIER_INTERPRETER] = "interpreter", [TIER_NATIVE] = "native"};
    for (size_t tier = 0; tier < COUNT_OF(names); tier++)
        if (strcmp(name, names[tier]) == 0) {
            options->tier = (Tier)tier;
            return true;
        }
    report_failure("--tier takes auto, interpreter or native");
    return false;
}

static bool set_flag(Options *options, int flag) {
    switch (flag) {
    case 'e': return set_expression(options, optarg);
    case 'r': options->run = true; return true;
    case 'c': options->compile = true; return true;
    case 'o': options->output = optarg; return true;
    case 'O': return set_level(options, optarg);
    case 'h': options->help = true; return true;
    case FLAG_VERSION: options->version = true; return true;
    case FLAG_CHECK: options->check = true; return true;
    case FLAG_FORMAT: options->format = true; return true;
    case FLAG_ARGS: return set_args(options, optarg);
    case FLAG_ARG: return add_to(&options->each_arg, "--arg", optarg);
    case FLAG_CASES: return set_once(&options->cases, "--cases", optarg);
    case FLAG_FILE: return add_library(options, optarg);
    case FLAG_EXPECT_TYPE: return set_once(&options->expect_type, "--expect-type", optarg);
    case FLAG_SAVE: return set_once(&options->save, "--save", optarg);
    case FLAG_TENSORS: return set_tensors(options, optarg);
    case FLAG_TIER: return set_tier(options, optarg);
    case FLAG_DUMP_NATIVE: options->dump_native = true; return true;
    case FLAG_CPU: return set_limit(&options->cpu_ms, "--cpu-ms", optarg, MAX_TIME_MS);
    case FLAG_JSON: options->json = true; return true;
    case FLAG_TIME: return set_limit(&options->time_ms, "--time-ms", optarg, MAX_TIME_MS);
    case FLAG_MEMORY: return set_limit(&options->memory_mb, "--memory-mb", optarg, MAX_MEMORY_MB);
    case '?': return false; // getopt has said why
    default: options->dump[flag - FLAG_DUMP] = true; return true;
    }
}

bool options_have_data(const Options *options) {
    return options->args || options->cases || options->each_arg.count;
}

// Whether a flag was given that neither the REPL nor --format has a use for.
static bool has_program_flag(const Options *options) {
    return options->compile || options->json || options_have_data(options) || options->save ||
           options->expect_type || options->libraries.count || options->cpu_ms ||
           options->dump_native || options->tier == TIER_NATIVE;
}

static bool set_input(Options *options, int count, char **files) {
    if (count > 1)
        return REFUSE("one file at a time, but got %s and %s", files[0], files[1]);
    if (count && options->expression)
        return REFUSE("one program at a time, but got -e and %s", files[0]);
    options->input = count ? files[0] : NULL;
    bool needs_program = options->check || has_program_flag(options);
    return count || options->expression || !needs_program ||
           REFUSE("no file given; try baglc --help");
}

static bool has_dump(const Options *options) {
    return memchr(options->dump, true, sizeof options->dump);
}

static bool is_from_stdin(const char *value) {
    return value && strcmp(value, "@-") == 0;
}

static bool data_flags_agree(const Options *options) {
    const char *flag = options->args ? "--args" : options->cases ? "--cases" : "--arg";
    if ((options->args != NULL) + (options->cases != NULL) + (options->each_arg.count > 0) > 1)
        return REFUSE("--args, --arg and --cases each give all the arguments, so choose one");
    if (options->compile && options_have_data(options) && !options->run)
        return REFUSE("%s is for a run, and is not compiled in: add -r, or leave it out", flag);
    int readers = is_from_stdin(options->args) + is_from_stdin(options->cases);
    for (size_t i = 0; i < options->each_arg.count; i++)
        readers += is_from_stdin(options->each_arg.items[i]);
    if (readers && file_is_standard(options->input))
        return REFUSE("standard input cannot hold both the program and %s", flag);
    return readers <= 1 || REFUSE("standard input can hold only one argument");
}

static bool result_flags_agree(const Options *options) {
    if (options->binary_tensors && !options->json)
        return REFUSE("--tensors is for --json; for a binary file, use --save NAME.npy");
    if (!options->save)
        return true;
    if (!save_knows_format(options->save))
        return REFUSE("--save needs a name that ends in .csv, .tsv or .npy, not %s", options->save);
    if (!options->run || options->cases)
        return REFUSE("--save writes the value of one run, so it cannot go with %s",
                      options->cases ? "--cases" : "--check, or with -c or -o unless you add -r");
    if (file_is_standard(options->save) && (options->json || has_dump(options)))
        return REFUSE("--save - takes standard output, so it cannot go with --json or a --dump");
    return true;
}

static bool flags_agree(const Options *options) {
    bool from_stdin = file_is_standard(options->input);
    if (options->check && (options->compile || options->run))
        return REFUSE("--check only checks, so it cannot go with -r, -c or -o");
    if (options->compile && !options->output && (from_stdin || options->expression))
        return REFUSE("the program has no file name, so -c needs -o OUTPUT");
    if (file_is_standard(options->output) && (options->run || options->json || has_dump(options)))
        return REFUSE("-o - takes standard output, so it cannot go with -r, --json or a --dump");
    return data_flags_agree(options) && result_flags_agree(options);
}

static bool set_files_to_format(Options *options, int count, char **files) {
    options->files = files;
    options->file_count = (size_t)count;
    if (options->run || has_program_flag(options) || has_dump(options))
        return REFUSE("--format only formats, so it goes with --check and nothing else");
    return !count || !options->expression ||
           REFUSE("one program at a time, but got -e and %s", files[0]);
}

bool options_parse(Options *options, int argc, char **argv) {
    *options = (Options){.optimize = true, .memory_mb = DEFAULT_MEMORY_MB};
    for (int flag; (flag = getopt_long(argc, argv, "e:rco:O:h", long_flags, NULL)) != -1;)
        if (!set_flag(options, flag))
            return false;
    options->compile |= options->output != NULL;
    if (options->help || options->version)
        return true;
    if (options->format)
        return set_files_to_format(options, argc - optind, argv + optind);
    options->run |= !options->compile && !options->check;
    return set_input(options, argc - optind, argv + optind) && flags_agree(options);
}

CompilerOptions options_for_compiler(const Options *options) {
    CompilerOptions settings = {.optimize = options->optimize};
    memcpy(settings.dump, options->dump, sizeof settings.dump);
    return settings;
}
