// The optimiser changes neither a value nor an error.
#include <string.h>

#include "tests/property/forms.h"
#include "tests/property/property.h"

static const Tolerance rounding = {.relative = 1e-8, .absolute = 1e-8};
// A result that moves by more than `rounding` when the literals move by this is mostly noise.
static const double tiny_deviation = 1e-14;

static bool agree(const Outcome *a, const Outcome *b, bool exact) {
    Text first = buffer_text(&a->text), second = buffer_text(&b->text);
    return a->kind == b->kind && memcmp(&a->location, &b->location, sizeof a->location) == 0 &&
           (exact ? text_equal(first, second)
                  : outcome_texts_are_close(first.data, second.data, rounding));
}

static Outcome run(const Program *program, bool optimize) {
    return outcome_of_source(buffer_text(&program->source), buffer_text(&program->arguments),
                             optimize);
}

static bool is_ill_conditioned(Recipe recipe, const Outcome *plain) {
    recipe.deviation = tiny_deviation;
    Program program = program_generate(recipe);
    Outcome moved = run(&program, false);
    bool ill = !agree(plain, &moved, false);
    outcome_free(&moved);
    generate_free(&program);
    return ill;
}

static Verdict judge(Recipe recipe, const Outcome *plain, const Outcome *optimized) {
    bool exact = recipe.banned & FORM_INEXACT;
    bool ran = plain->kind == OUTCOME_VALUE || plain->kind == OUTCOME_RUNTIME_ERROR;
    if (ran && agree(plain, optimized, exact))
        return plain->kind == OUTCOME_VALUE ? VERDICT_VALUE : VERDICT_TRIVIAL;
    bool values = plain->kind == OUTCOME_VALUE && optimized->kind == OUTCOME_VALUE;
    if (values && !exact && is_ill_conditioned(recipe, plain))
        return VERDICT_UNCLEAR;
    property_fail("%s", ran ? "the levels differ" : "a well-typed program did not run");
    outcome_print("the -O0 run", plain);
    outcome_print("the optimised run", optimized);
    return VERDICT_FAILED;
}

static Verdict compare_levels(Recipe recipe) {
    // A closed program exercises the constant folder, and parameters keep it from doing it all.
    static const char *const parameters[] = {"", "ifb", "ifV", "iNbD"};
    recipe.parameters = parameters[recipe.seed % COUNT_OF(parameters)];
    Program program = program_generate(recipe);
    property_begin(&program);
    Outcome plain = outcome_if_quick(buffer_text(&program.source), buffer_text(&program.arguments));
    Verdict verdict = VERDICT_UNCLEAR;
    if (plain.kind != OUTCOME_LIMIT) {
        Outcome optimized = run(&program, true);
        verdict = judge(recipe, &plain, &optimized);
        outcome_free(&optimized);
    }
    outcome_free(&plain);
    generate_free(&program);
    return verdict;
}

Verdict property_exact(uint64_t seed) {
    return compare_levels((Recipe){seed, .result = "V", .banned = FORM_INEXACT, .extremes = true});
}

Verdict property_rounded(uint64_t seed) {
    return compare_levels((Recipe){seed, .result = "D", .banned = FORM_SENSITIVE});
}
