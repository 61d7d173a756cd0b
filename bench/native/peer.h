// What the C peers share. Each is run as `NAME f|derivative TURNS`, and does what the Bagl program
// of that name does: it computes its function or its derivative once in each turn, at a point that
// moves a little every time, and prints one total.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
// With these, a vector loop calls glibc's vector forms.
#pragma omp declare simd notinbranch
double exp(double) __attribute__((const));
#pragma omp declare simd notinbranch
double tanh(double) __attribute__((const));
#endif

// Fills an array with the values of `wave` in the Bagl programs.
static inline void wave(double *out, int count, double pitch, double height) {
    for (int i = 0; i < count; i++)
        out[i] = height * sin(pitch * (i + 1));
}

static inline void scale(double *out, const double *in, int count, double factor) {
    for (int i = 0; i < count; i++)
        out[i] = in[i] * factor;
}

static inline double squares(const double *in, int count) {
    double total = 0;
#pragma omp simd reduction(+ : total)
    for (int i = 0; i < count; i++)
        total += in[i] * in[i];
    return total;
}

// A turn scales its starting point by `nudge`.
typedef double Turn(double nudge);

static inline int run_turns(int argc, char **argv, Turn *f, Turn *derivative) {
    if (argc != 3)
        return EXIT_FAILURE;
    Turn *turn = strcmp(argv[1], "f") == 0 ? f : derivative;
    double total = 0;
    for (long i = 0, turns = strtol(argv[2], NULL, 10); i < turns; i++)
        total += turn(1 + 1e-6 * (double)i);
    printf("%.17g\n", total);
    return EXIT_SUCCESS;
}
