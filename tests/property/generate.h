// Random programs that are well typed and come to an end. A recipe always gives the same program.
// That end can be far off: a loop that composes a function with itself takes exponential time.
#pragma once

#include "base/buffer.h"

typedef struct {
    uint64_t seed;
    // With the sorts as patterns (sort.h): one for each parameter, in a row, and the result's.
    const char *parameters, *result;
    unsigned banned;   // the FormTrait bits of the forms to leave out
    unsigned favoured; // and of those to choose more often
    bool extremes;     // literals may be at the ends of their ranges
    double deviation;  // float literals are off by this fraction, and all else is unchanged
} Recipe;

// Its owner calls generate_free.
typedef struct {
    Buffer source;    // a function of the recipe's parameters
    Buffer arguments; // a datum for each
} Program;

Program program_generate(Recipe recipe);
// The library's vector forms may round differently in the last digit, as the manual allows.
bool program_uses_math_library(const Program *program);
void generate_free(Program *program);

// Writes it as a language test that lacks only its expectation.
void program_describe(Buffer *out, const Program *program);
