// tiers [COUNT [SEED]]: runs COUNT random programs of each family in both tiers, with seeds from
// SEED upwards, and requires the same outcome. So `tiers 1 SEED` repeats a failure.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/native/loops.h"
#include "tests/native/machine_code.h"
#include "tests/property/forms.h"

enum { DEFAULT_COUNT = 100, MAX_FAILURES = 5, MIN_ANSWERED_PERCENT = 40, MEANINGFUL_COUNT = 100 };

static const Tolerance rounding = {.relative = 1e-8, .absolute = 1e-8};
// A result that moves by more than `rounding` when the literals move by this is mostly noise.
static const double tiny_deviation = 1e-14;

static const char *parameters_for(uint64_t seed) {
    static const char *const parameters[] = {"ifb", "ifV", "iNbD"};
    return parameters[seed % COUNT_OF(parameters)];
}

static Program exact_program(uint64_t seed, double deviation) {
    return program_generate((Recipe){seed, parameters_for(seed), "V", FORM_INEXACT,
                                     .extremes = true, .deviation = deviation});
}

static Program rounded_program(uint64_t seed, double deviation) {
    return program_generate(
        (Recipe){seed, parameters_for(seed), "D", FORM_SENSITIVE, .deviation = deviation});
}

typedef struct {
    const char *name;
    Program (*generate)(uint64_t seed, double deviation);
    bool is_exact; // the tiers must give the same bits
} Family;

static const Family families[] = {{"exact", exact_program, true},
                                  {"rounded", rounded_program, false},
                                  {"loops", loops_generate, false}};

static Outcome interpret(const Program *program) {
    return outcome_of_source(buffer_text(&program->source), buffer_text(&program->arguments), true);
}

static bool are_close(const Outcome *a, const Outcome *b) {
    return outcome_texts_are_close(buffer_text(&a->text).data, buffer_text(&b->text).data,
                                   rounding);
}

static bool is_ill_conditioned(const Family *family, uint64_t seed, const Outcome *interpreted) {
    bool is_ill = false;
    for (int sign = -1; sign <= 1 && !is_ill; sign += 2) {
        Program program = family->generate(seed, sign * tiny_deviation);
        Outcome moved = interpret(&program);
        is_ill = !are_close(interpreted, &moved);
        outcome_free(&moved);
        generate_free(&program);
    }
    return is_ill;
}

typedef struct {
    uint64_t results[MACHINE_CODE_BROKEN + 1], unclear, failed;
} Tally;

static void compare(const Family *family, uint64_t seed, const Program *program, Text description,
                    Tally *tally) {
    Outcome interpreted = interpret(program), native = {0};
    Buffer output = {0};
    bool is_exact = family->is_exact && !program_uses_math_library(program);
    const char *fault = "the program does not compile";
    if (interpreted.kind != OUTCOME_COMPILE_ERROR) {
        MachineCodeResult result = machine_code_run(&native, &output, buffer_text(&program->source),
                                                    buffer_text(&program->arguments));
        tally->results[result]++;
        fault = machine_code_judge(result, &interpreted);
        bool is_same = is_exact
                           ? text_equal(buffer_text(&interpreted.text), buffer_text(&native.text))
                           : are_close(&interpreted, &native);
        if (!fault && result == MACHINE_CODE_ANSWERED && !is_same)
            fault = "the values differ";
    }
    if (fault && !is_exact && is_ill_conditioned(family, seed, &interpreted)) {
        tally->unclear++;
    } else if (fault) {
        fprintf(stderr, "\n%.*sFAILED: %s\n", TEXT_ARG(description), fault);
        outcome_print("the interpreter", &interpreted);
        outcome_print("machine code", &native);
        tally->failed++;
    }
    buffer_free(&output);
    outcome_free(&interpreted);
    outcome_free(&native);
}

static void try_program(const Family *family, uint64_t seed, Tally *tally) {
    Program program = family->generate(seed, 0);
    Buffer description = {0};
    buffer_printf(&description, "// %s, seed %" PRIu64 "\n%s", family->name, seed,
                  buffer_text(&program.source).data);
    outcome_blame(buffer_text(&description));
    Outcome plain = outcome_if_quick(buffer_text(&program.source), buffer_text(&program.arguments));
    if (plain.kind == OUTCOME_LIMIT)
        tally->unclear++;
    else
        compare(family, seed, &program, buffer_text(&description), tally);
    outcome_blame(text_of(""));
    outcome_free(&plain);
    buffer_free(&description);
    generate_free(&program);
}

static bool tiers_agree(const Family *family, uint64_t count, uint64_t first_seed) {
    Tally tally = {0};
    for (uint64_t i = 0; i < count && tally.failed < MAX_FAILURES; i++)
        try_program(family, first_seed + i, &tally);
    uint64_t answered = tally.results[MACHINE_CODE_ANSWERED];
    printf("tiers, %s: %" PRIu64 " values, %" PRIu64 " errors, %" PRIu64 " declined, %" PRIu64
           " unclear, %" PRIu64 " failed\n",
           family->name, answered, tally.results[MACHINE_CODE_GAVE_UP],
           tally.results[MACHINE_CODE_DECLINED], tally.unclear, tally.failed);
    fflush(stdout);
    bool is_vacuous = count >= MEANINGFUL_COUNT && answered * 100 < count * MIN_ANSWERED_PERCENT;
    if (is_vacuous && !tally.failed)
        fputs("FAILED: too few of the programs ran as machine code\n", stderr);
    return !tally.failed && !is_vacuous;
}

int main(int argc, char **argv) {
    uint64_t count = argc > 1 ? strtoull(argv[1], NULL, 10) : DEFAULT_COUNT;
    uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    bool agree = true;
    for (const Family *family = families; family < families + COUNT_OF(families); family++)
        agree &= tiers_agree(family, count, seed);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
