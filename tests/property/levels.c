// Two ways of running one random program give the same value, the same output, and the same error
// at the same place. The ways differ in their level of optimisation, or in their mode of
// derivative.
#include <string.h>

#include "tests/property/forms.h"
#include "tests/property/property.h"

static const Tolerance rounding = {.relative = 1e-8, .absolute = 1e-8};
// A result that moves by more than `rounding` when the literals move by this is mostly noise.
static const double tiny_deviation = 1e-14;

typedef struct {
    const char *name;
    const char *use; // an expression in which `f` is the program, or NULL for the program itself
    bool optimize;
} Way;

static bool texts_agree(const Buffer *a, const Buffer *b, bool exact) {
    return exact ? text_equal(buffer_text(a), buffer_text(b))
                 : outcome_texts_are_close(buffer_text(a).data, buffer_text(b).data, rounding);
}

static bool agree(const Outcome *a, const Outcome *b, bool exact) {
    return a->kind == b->kind && memcmp(&a->location, &b->location, sizeof a->location) == 0 &&
           texts_agree(&a->text, &b->text, exact) && texts_agree(&a->output, &b->output, exact);
}

// The program comes first, so that its places are the same whatever its use.
static Program generate(Recipe recipe, Way way) {
    Program program = program_generate(recipe);
    if (way.use) {
        Buffer source = {0};
        buffer_printf(&source, "let f = %s in\n%s", buffer_text(&program.source).data, way.use);
        buffer_free(&program.source);
        program.source = source;
    }
    return program;
}

static Outcome run(Recipe recipe, Way way) {
    Program program = generate(recipe, way);
    Outcome outcome = outcome_of_source(buffer_text(&program.source),
                                        buffer_text(&program.arguments), way.optimize);
    generate_free(&program);
    return outcome;
}

static bool is_ill_conditioned(Recipe recipe, Way way, const Outcome *outcome) {
    recipe.deviation = tiny_deviation;
    Outcome moved = run(recipe, way);
    bool ill = !agree(outcome, &moved, false);
    outcome_free(&moved);
    return ill;
}

static bool has_run(const Outcome *outcome) {
    return outcome->kind == OUTCOME_VALUE || outcome->kind == OUTCOME_RUNTIME_ERROR;
}

// Past an infinite slope, forward mode may fail or give NaN where reverse mode does not.
static bool is_steep(const Outcome *outcome) {
    const char *text = buffer_text(&outcome->text).data;
    if (outcome->kind == OUTCOME_RUNTIME_ERROR)
        return strstr(text, "derivative");
    return strstr(text, "nan") || strstr(text, "inf");
}

static Verdict judge(Recipe recipe, const Way ways[2], const Outcome outcomes[2], bool exact) {
    bool ran = has_run(outcomes) && has_run(outcomes + 1);
    if (ran && agree(outcomes, outcomes + 1, exact))
        return outcomes[0].kind == OUTCOME_VALUE ? VERDICT_VALUE : VERDICT_TRIVIAL;
    if (outcomes[1].kind == OUTCOME_LIMIT && !ways[1].optimize)
        return VERDICT_UNCLEAR;
    if (ran && !exact && is_ill_conditioned(recipe, ways[0], outcomes))
        return VERDICT_UNCLEAR;
    if (ran && ways[0].use != ways[1].use && (is_steep(outcomes) || is_steep(outcomes + 1)))
        return VERDICT_UNCLEAR;
    property_fail("%s", ran ? "the two differ" : "a well-typed program did not run");
    for (int i = 0; i < 2; i++)
        outcome_print(ways[i].name, &outcomes[i]);
    return VERDICT_FAILED;
}

// The first way is at -O0, and is given up if it takes long.
static Verdict compare(Recipe recipe, Way first, Way second) {
    Program program = generate(recipe, first), other = generate(recipe, second);
    property_begin(&other);
    Outcome outcomes[2] = {
        outcome_if_quick(buffer_text(&program.source), buffer_text(&program.arguments))};
    Verdict verdict = VERDICT_UNCLEAR;
    if (outcomes[0].kind != OUTCOME_LIMIT) {
        outcomes[1] = outcome_of_source(buffer_text(&other.source), buffer_text(&other.arguments),
                                        second.optimize);
        bool exact = recipe.banned & FORM_INEXACT && !program_uses_math_library(&program);
        verdict = judge(recipe, (Way[]){first, second}, outcomes, exact);
    }
    for (int i = 0; i < 2; i++)
        outcome_free(&outcomes[i]);
    generate_free(&program);
    generate_free(&other);
    return verdict;
}

static Verdict compare_levels(Recipe recipe, const char *use) {
    return compare(recipe, (Way){"the -O0 run", use, false}, (Way){"the optimised run", use, true});
}

// A closed program exercises the constant folder, and parameters keep it from doing it all.
static Recipe recipe_for(uint64_t seed, const char *result, unsigned banned) {
    static const char *const parameters[] = {"", "ifb", "ifV", "iNbD"};
    return (Recipe){seed, parameters[seed % COUNT_OF(parameters)], result, banned,
                    .favoured = seed % 3 ? 0 : FORM_LOOP};
}

Verdict property_exact(uint64_t seed) {
    Recipe recipe = recipe_for(seed, "V", FORM_INEXACT);
    recipe.extremes = true;
    return compare_levels(recipe, NULL);
}

Verdict property_rounded(uint64_t seed) {
    return compare_levels(recipe_for(seed, "D", FORM_SENSITIVE), NULL);
}

// The int parameter keeps the lengths of loops, and the ways of branches, unknown to the compiler.
static Recipe recipe_for_derivative(uint64_t seed) {
    return (Recipe){seed, "iD", "f", FORM_SENSITIVE | (seed % 3 ? FORM_MAY_FAIL : 0),
                    .favoured = seed % 5 ? FORM_LOOP : 0};
}

Verdict property_taped(uint64_t seed) {
    return compare_levels(recipe_for_derivative(seed), "fn k -> value_and_grad (f k)");
}

Verdict property_forward(uint64_t seed) {
    static const char reverse[] = "fn k -> fn p -> let (y, slopes) = value_and_grad (f k) p in "
                                  "(y, sum(slopes * cos(3.0 * p)))";
    static const char forward[] = "fn k -> fn p -> jvp (f k) p (cos(3.0 * p))";
    return compare(recipe_for_derivative(seed), (Way){"grad at -O0", reverse, false},
                   (Way){seed % 2 ? "optimised jvp" : "jvp at -O0", forward, seed % 2});
}
