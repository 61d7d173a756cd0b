// What must hold of every random program. A property that fails prints the program and says why.
#pragma once

#include "tests/property/generate.h"
#include "tests/support/outcome.h"

typedef enum {
    VERDICT_VALUE,   // it held, of a value
    VERDICT_TRIVIAL, // it held, but only of a run-time error or of a gradient that is all zeros
    VERDICT_UNCLEAR, // a limit, or rounding, leaves nothing to compare
    VERDICT_FAILED,
    VERDICT_COUNT,
} Verdict;

// -O0 and the optimiser give the same bits, or the same error at the same place.
Verdict property_exact(uint64_t seed);
// The same but for rounding, in programs with sums and derivatives.
Verdict property_rounded(uint64_t seed);
// -O0 runs grad on the tape, and the optimiser compiles it. Both give the same, over many loops.
Verdict property_taped(uint64_t seed);
// At both levels, jvp agrees with grad wherever the slopes are finite.
Verdict property_forward(uint64_t seed);
// At both levels, grad agrees with finite differences of the function.
Verdict property_gradient(uint64_t seed);

typedef enum {
    COORDINATES_SOME, // a few of the argument's floats, evenly spread, of which one must be clear
    COORDINATES_ALL,  // each of them, and each must be clear
} Coordinates;

// Checks grad of one function against its slopes, at both levels.
Verdict property_compare_slopes(const Program *function, Coordinates coordinates);

// The first and second derivatives of each builtin and operator, from the table in derivatives.c.
bool property_derivatives_hold(void);

// Starts on a new case. The title heads all that is printed of it.
void property_title(const char *title);
// Makes the program the one that a crash or property_fail prints.
void property_begin(const Program *program);
Verdict property_fail(const char *format, ...) PRINTF_LIKE(1, 2);
