// grad agrees with finite differences. The function may use grad itself, so this covers higher
// derivatives too.
#include <math.h>

#include "tests/property/forms.h"
#include "tests/property/property.h"
#include "value/datum.h"

enum { MAX_COORDINATES = 8 }; // for COORDINATES_SOME
enum { MAX_DRAWS = 3 };

static const double usual_step = 1e-5;
static const double fine_step = 1e-7; // for a function that wriggles within the usual one
static const double steepest = 1e7; // a greater slope may be that of a wriggle within the fine one
static const double slack = 1e-6;   // for the error of a central difference
static const double roughness = 1e-2; // slopes that differ by more lie around a jump or a kink
static const double noise = 1e-14;    // of the function's value

// Finds where each float of a datum is. The caller frees the buffer, an array of size_t.
static Buffer find_floats(Text datum) {
    Buffer offsets = {0};
    Reader reader = reader_of(datum);
    for (Datum part; reader.rest.size && datum_read(&reader, &part);) {
        size_t end = datum.size - reader.rest.size;
        size_t size = part.kind == DATUM_FLOAT ? sizeof(double) : part.bytes.size;
        for (size_t offset = end - size; offset < end; offset += sizeof(double))
            buffer_add(&offsets, (Text){(const char *)&offset, sizeof offset});
    }
    return offsets;
}

static double float_at(Text datum, size_t offset) {
    return datum_element((Text){datum.data + offset, sizeof(double)}, 0);
}

static double value_of(const Outcome *outcome) {
    Reader reader = reader_of(buffer_text(&outcome->datum));
    Datum result;
    return outcome->kind == OUTCOME_VALUE && datum_read(&reader, &result) ? result.real : NAN;
}

// The function's value with one float of its argument moved, or NaN if it has none.
static double value_near(Text bytecode, Text argument, size_t offset, double distance) {
    Buffer moved = {0};
    size_t after = offset + sizeof(double);
    buffer_add(&moved, (Text){argument.data, offset});
    datum_add_element(&moved, float_at(argument, offset) + distance);
    buffer_add(&moved, (Text){argument.data + after, argument.size - after});
    Outcome outcome = outcome_of_run(bytecode, buffer_text(&moved));
    double value = value_of(&outcome);
    outcome_free(&outcome);
    buffer_free(&moved);
    return value;
}

typedef struct {
    Text argument;
    Coordinates coordinates;
    Outcome function;
    Outcome gradients[2]; // at -O0, then optimised
} Trial;

static const char *const level_names[] = {"grad at -O0", "optimised grad"};

// A gradient has the shape of the argument, so one offset serves in both.
static Verdict check_coordinate(const Trial *trial, size_t index, size_t offset, double step) {
    Text bytecode = buffer_text(&trial->function.bytecode);
    double here = value_of(&trial->function);
    double ahead = (value_near(bytecode, trial->argument, offset, step) - here) / step;
    double behind = (here - value_near(bytecode, trial->argument, offset, -step)) / step;
    double slope = (ahead + behind) / 2;
    double doubt = fabs(ahead - behind) + noise * fabs(here) / step;
    if (!(doubt <= roughness * (1 + fabs(slope))) || isinf(doubt))
        return VERDICT_UNCLEAR;
    for (size_t level = 0; level < COUNT_OF(trial->gradients); level++) {
        double claimed = float_at(buffer_text(&trial->gradients[level].datum), offset);
        if (outcome_is_close(claimed, slope, (Tolerance){slack, slack + doubt}))
            continue;
        if (isfinite(claimed) && fabs(claimed) > steepest)
            return VERDICT_UNCLEAR;
        if (step == usual_step)
            return check_coordinate(trial, index, offset, fine_step);
        return property_fail("%s gives %.9g for float %zu, where the slope is %.9g",
                             level_names[level], claimed, index, slope);
    }
    return fabs(slope) > slack + doubt ? VERDICT_VALUE : VERDICT_TRIVIAL;
}

static Verdict check_coordinates(const Trial *trial) {
    Buffer offsets = find_floats(trial->argument);
    size_t count = offsets.size / sizeof(size_t);
    unsigned seen[VERDICT_COUNT] = {0};
    bool all = trial->coordinates == COORDINATES_ALL;
    size_t stride = all ? 1 : 1 + (count - 1) / MAX_COORDINATES;
    for (size_t i = 0; i < count && !seen[VERDICT_FAILED]; i += stride)
        seen[check_coordinate(trial, i, ((const size_t *)offsets.data)[i], usual_step)]++;
    buffer_free(&offsets);
    return seen[VERDICT_FAILED]           ? VERDICT_FAILED
           : all && seen[VERDICT_UNCLEAR] ? VERDICT_UNCLEAR
           : seen[VERDICT_VALUE]          ? VERDICT_VALUE
           : seen[VERDICT_TRIVIAL]        ? VERDICT_TRIVIAL
                                          : VERDICT_UNCLEAR;
}

static Verdict fail_with(const char *label, const Outcome *outcome) {
    property_fail("%s has no fitting value", label);
    outcome_print(label, outcome);
    return VERDICT_FAILED;
}

static Verdict judge(const Trial *trial) {
    // No form here is meant to fail, but an int can still overflow.
    if (trial->function.kind == OUTCOME_RUNTIME_ERROR || trial->function.kind == OUTCOME_LIMIT)
        return VERDICT_UNCLEAR;
    if (trial->function.kind != OUTCOME_VALUE)
        return fail_with("the function", &trial->function);
    for (size_t level = 0; level < COUNT_OF(trial->gradients); level++) {
        const Outcome *gradient = &trial->gradients[level];
        if (gradient->kind == OUTCOME_LIMIT)
            return VERDICT_UNCLEAR;
        if (gradient->kind != OUTCOME_VALUE || gradient->datum.size != trial->argument.size)
            return fail_with(level_names[level], gradient);
    }
    return check_coordinates(trial);
}

Verdict property_compare_slopes(const Program *function, Coordinates coordinates) {
    Program gradient = {.arguments = function->arguments};
    Text source = buffer_text(&function->source);
    buffer_printf(&gradient.source, "grad (%.*s)", TEXT_ARG(source));
    property_begin(&gradient);
    Trial trial = {.argument = buffer_text(&gradient.arguments), .coordinates = coordinates};
    trial.function = outcome_if_quick(source, trial.argument);
    for (size_t level = 0; level < COUNT_OF(trial.gradients); level++)
        if (trial.function.kind == OUTCOME_VALUE)
            trial.gradients[level] =
                outcome_of_source(buffer_text(&gradient.source), trial.argument, level == 1);
    Verdict verdict = judge(&trial);
    outcome_free(&trial.function);
    for (size_t level = 0; level < COUNT_OF(trial.gradients); level++)
        outcome_free(&trial.gradients[level]);
    buffer_free(&gradient.source);
    return verdict;
}

static Verdict check_function(uint64_t seed) {
    Program function =
        program_generate((Recipe){seed, .parameters = "D", .result = "f",
                                  .banned = FORM_SENSITIVE | FORM_MAY_FAIL | FORM_STOPS_GRADIENT,
                                  .favoured = seed % 2 ? FORM_LOOP : 0});
    Verdict verdict = property_compare_slopes(&function, COORDINATES_SOME);
    generate_free(&function);
    return verdict;
}

// About half of all random functions ignore their parameter, so such a draw is followed by another.
Verdict property_gradient(uint64_t seed) {
    Verdict verdict = VERDICT_TRIVIAL;
    for (uint64_t draw = 0; draw < MAX_DRAWS && verdict == VERDICT_TRIVIAL; draw++)
        verdict = check_function(seed + (draw << 32));
    return verdict;
}
