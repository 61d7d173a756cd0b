// property [COUNT [SEED [NAME]]]: tries each property, or the one with that name, on COUNT
// programs, with seeds from SEED upwards. So `property 1 SEED NAME` repeats a failure.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/property/forms.h"
#include "tests/property/property.h"

enum {
    DEFAULT_COUNT = 1000,
    MAX_FAILURES = 10, // of one property
    // From this many programs on, their shares must show that the generator still tests something.
    MEANINGFUL_COUNT = 200,
    MIN_VALUE_PERCENT = 60,
    MIN_TRIVIAL_PERCENT = 2,
    MAX_UNCLEAR_PERCENT = 2,
};

typedef struct {
    const char *name;
    Verdict (*check)(uint64_t seed);
    const char *trivial; // what VERDICT_TRIVIAL means for it
} Property;

static const Property properties[] = {
    {"exact", property_exact, "run-time errors"}, {"rounded", property_rounded, "run-time errors"},
    {"taped", property_taped, "run-time errors"}, {"forward", property_forward, "run-time errors"},
    {"gradient", property_gradient, "all zeros"},
};

static Buffer description; // of the program being tried

void property_title(const char *title) {
    outcome_blame(text_of(""));
    buffer_free(&description);
    buffer_printf(&description, "// %s\n", title);
}

void property_begin(const Program *program) {
    program_describe(&description, program);
    outcome_blame(buffer_text(&description));
}

Verdict property_fail(const char *format, ...) {
    fprintf(stderr, "\n%sFAILED: ", buffer_text(&description).data);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return VERDICT_FAILED;
}

static bool is_vacuous(const uint64_t seen[], uint64_t count) {
    return count >= MEANINGFUL_COUNT &&
           (seen[VERDICT_VALUE] * 100 < count * MIN_VALUE_PERCENT ||
            seen[VERDICT_TRIVIAL] * 100 < count * MIN_TRIVIAL_PERCENT ||
            seen[VERDICT_UNCLEAR] * 100 > count * MAX_UNCLEAR_PERCENT);
}

static bool holds(const Property *property, uint64_t count, uint64_t first_seed) {
    uint64_t seen[VERDICT_COUNT] = {0};
    for (uint64_t i = 0; i < count && seen[VERDICT_FAILED] < MAX_FAILURES; i++) {
        char title[64];
        snprintf(title, sizeof title, "%s, seed %" PRIu64, property->name, first_seed + i);
        property_title(title);
        seen[property->check(first_seed + i)]++;
    }
    printf("property %s: %" PRIu64 " values, %" PRIu64 " %s, %" PRIu64 " unclear, %" PRIu64
           " failed\n",
           property->name, seen[VERDICT_VALUE], seen[VERDICT_TRIVIAL], property->trivial,
           seen[VERDICT_UNCLEAR], seen[VERDICT_FAILED]);
    fflush(stdout);
    if (seen[VERDICT_FAILED])
        return false;
    if (is_vacuous(seen, count))
        fprintf(stderr, "FAILED: with those shares, the programs test too little\n");
    return !is_vacuous(seen, count);
}

static bool read_number(const char *text, uint64_t *number) {
    char *end;
    *number = strtoull(text, &end, 10);
    return end != text && !*end && text[0] != '-';
}

static const Property *property_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        if (strcmp(properties[i].name, name) == 0)
            return &properties[i];
    return NULL;
}

int main(int argc, char **argv) {
    uint64_t count = DEFAULT_COUNT, seed = 1;
    const Property *only = NULL;
    if (argc > 4 || (argc > 1 && !read_number(argv[1], &count)) ||
        (argc > 2 && !read_number(argv[2], &seed)) ||
        (argc > 3 && !(only = property_named(argv[3]))) || count == 0) {
        fprintf(stderr, "usage: %s [COUNT [SEED [NAME]]]\n", argv[0]);
        return EXIT_FAILURE;
    }
    if (only)
        return holds(only, count, seed) ? EXIT_SUCCESS : EXIT_FAILURE;
    bool passed = property_derivatives_hold();
    passed &= forms_use_every_builtin();
    for (size_t i = 0; i < COUNT_OF(properties); i++)
        passed &= holds(&properties[i], count, seed);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
