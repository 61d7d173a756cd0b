// Runs the programs of each .bagl file, and the ```bagl blocks of each .md file, that it is given.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/file.h"
#include "compiler/compiler.h"
#include "tests/lang/expectation.h"
#include "tests/native/machine_code.h"

static const char reference_path[] = "docs/builtins.md";

typedef struct {
    const char *path;
    unsigned line; // where the program starts in its file
    Text source;
    Expectation expectation;
    Buffer arguments;
} Test;

typedef struct {
    unsigned passed, failed;
    Buffer builtins; // those that the reference's examples use, each in parentheses
} Tally;

static bool fail(const Test *test, const char *why) {
    fprintf(stderr, "%s:%u: FAILED: %s\n%.*s", test->path, test->line, why, TEXT_ARG(test->source));
    return false;
}

static bool check(const Test *test, const char *how, const Outcome *outcome) {
    const char *unmet = expectation_check(&test->expectation, outcome);
    if (!unmet)
        return true;
    char why[64];
    snprintf(why, sizeof why, "`// %s:` does not hold", unmet);
    fail(test, why);
    outcome_print(how, outcome);
    fprintf(stderr, "%s\n", buffer_text(&outcome->notes).data);
    return false;
}

// Runs the file's bytes alone, after the compilation that made them is gone.
static bool check_reloaded(const Test *test, Text bytecode) {
    Outcome outcome = outcome_of_bytecode(bytecode, buffer_text(&test->arguments));
    bool passed = check(test, "the reloaded .baglc", &outcome);
    outcome_free(&outcome);
    return passed;
}

// Machine code must give the expected value too, or give up if the run fails.
static bool check_machine_code(const Test *test, const Outcome *interpreted) {
    Outcome outcome;
    Buffer output;
    MachineCodeResult result =
        machine_code_run(&outcome, &output, test->source, buffer_text(&test->arguments));
    const char *fault = machine_code_judge(result, interpreted);
    bool passed = fault ? fail(test, fault)
                        : result != MACHINE_CODE_ANSWERED || interpreted->kind == OUTCOME_LIMIT ||
                              check(test, "machine code", &outcome);
    buffer_free(&output);
    outcome_free(&outcome);
    return passed;
}

static bool check_level(const Test *test, bool optimize) {
    Outcome outcome = outcome_of_source(test->source, buffer_text(&test->arguments), optimize);
    bool passed = check(test, optimize ? "the optimised run" : "the -O0 run", &outcome);
    if (passed && optimize && outcome.kind != OUTCOME_COMPILE_ERROR)
        passed = check_reloaded(test, buffer_text(&outcome.bytecode)) &&
                 check_machine_code(test, &outcome);
    outcome_free(&outcome);
    return passed;
}

// Each argument is a Bagl expression, and `;` parts them.
static bool evaluate_arguments(Test *test) {
    Text rest = test->expectation.args;
    while (rest.size) {
        const char *end = memchr(rest.data, ';', rest.size);
        Text piece = {rest.data, end ? (size_t)(end - rest.data) + 1 : rest.size};
        rest = (Text){rest.data + piece.size, rest.size - piece.size};
        Outcome argument = outcome_of_source(piece, text_of(""), false);
        bool valid = argument.kind == OUTCOME_VALUE;
        buffer_add(&test->arguments, buffer_text(&argument.datum));
        outcome_free(&argument);
        if (!valid)
            return fail(test, "one of its `// args:` has no value");
    }
    return true;
}

// Leaves out a program with imports, since the compiler counts what its libraries use too.
static void add_builtins(Buffer *used, Text source) {
    Compilation *compilation = compiler_compile(source, &(CompilerOptions){.check_only = true});
    if (compilation && compilation->files.count == 0)
        LIST_EACH (name, compilation->builtins)
            buffer_printf(used, "(%s)", *name);
    compiler_free(compilation);
}

static void run_test(Tally *tally, const char *path, unsigned line, Text source) {
    Test test = {.path = path, .line = line, .source = source};
    Buffer description = {0};
    buffer_printf(&description, "%s:%u\n%.*s", path, line, TEXT_ARG(source));
    outcome_blame(buffer_text(&description));
    const char *fault = expectation_read(&test.expectation, source);
    bool passed =
        fault ? fail(&test, fault)
              : evaluate_arguments(&test) && check_level(&test, false) && check_level(&test, true);
    *(passed ? &tally->passed : &tally->failed) += 1;
    if (strcmp(path, reference_path) == 0)
        add_builtins(&tally->builtins, source);
    outcome_blame(text_of(""));
    buffer_free(&description);
    buffer_free(&test.arguments);
}

// A .bagl file is programs from start to end. A page has them only within its ```bagl fences.
static void run_programs(Tally *tally, const char *path, Text rest, bool is_page) {
    const char *start = is_page ? NULL : rest.data;
    unsigned first_line = 1;
    for (unsigned number = 1; rest.size; number++) {
        Text line = expectation_next_line(&rest);
        bool separates = start && text_equal(line, text_of("// ---"));
        if (separates || (start && is_page && text_equal(line, text_of("```")))) {
            run_test(tally, path, first_line, (Text){start, (size_t)(line.data - start)});
            start = NULL;
        }
        if (separates || (is_page && text_equal(line, text_of("```bagl")))) {
            start = rest.data;
            first_line = number + 1;
        }
    }
    if (start)
        run_test(tally, path, first_line, (Text){start, (size_t)(rest.data - start)});
}

// The reference has an example of each builtin.
static void check_reference(Tally *tally) {
    for (size_t i = 0; compiler_builtin(i); i++) {
        char name[64];
        snprintf(name, sizeof name, "(%s)", compiler_builtin(i)->name);
        if (!strstr(buffer_text(&tally->builtins).data, name)) {
            fprintf(stderr, "%s: FAILED: a builtin %s has no example\n", reference_path, name);
            tally->failed++;
        }
    }
}

static void run_file(Tally *tally, const char *path) {
    Buffer file = {0};
    int error = file_read(path, &file);
    const char *extension = strrchr(path, '.');
    if (error) {
        fprintf(stderr, "%s: FAILED: %s\n", path, strerror(error));
        tally->failed++;
    } else {
        run_programs(tally, path, buffer_text(&file), extension && strcmp(extension, ".md") == 0);
        if (strcmp(path, reference_path) == 0)
            check_reference(tally);
    }
    buffer_free(&tally->builtins);
    buffer_free(&file);
}

int main(int argc, char **argv) {
    Tally tally = {0};
    for (int i = 1; i < argc; i++)
        run_file(&tally, argv[i]);
    printf("language: %u programs passed, %u failed\n", tally.passed, tally.failed);
    return tally.failed || !tally.passed ? EXIT_FAILURE : EXIT_SUCCESS;
}
