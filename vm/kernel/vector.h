// What the kernels need in order to be compiled as vector loops.
#pragma once

#include <math.h>
#include <stddef.h>

// Compiles a function for each width of vector, to be chosen when the program starts.
// ThreadSanitizer cannot make that choice, because it has not started by then.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define KERNEL_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define KERNEL_VECTORISED
#endif

#define KERNEL_INLINE static inline __attribute__((always_inline))

// A long row is reduced in this many interleaved parts. The parts fill the processor's vectors, and
// yet the order of the operations is the same on every processor.
enum { PARTS = 16 };

KERNEL_INLINE size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Adds to a total, and gathers in `lost` what rounding took from it (Knuth's two-sum).
KERNEL_INLINE void add_exactly(double *total, double *lost, double addend) {
    double sum = *total + addend, added = sum - *total;
    *lost += (*total - (sum - added)) + (addend - added);
    *total = sum;
}

// Gives back what add_exactly gathered. That is NaN if the total is infinite, and a total of -0.0
// must keep its sign, so in those two cases the total stands.
KERNEL_INLINE double corrected(double total, double lost) {
    return fabs(lost) > 0 ? total + lost : total;
}

// A transpose reads against the grain, so it fills this many rows of its result together.
enum { BAND_ROWS = 4 };

// Fills `rows` rows of `out`, at most BAND_ROWS, from as many columns of `in`. The fixed loops over
// four rows and two columns become a few vector shuffles.
KERNEL_INLINE void transpose_band(double *restrict out, size_t out_stride, const double *in,
                                  size_t in_stride, size_t rows, size_t columns) {
    size_t left = 0;
    for (; rows == BAND_ROWS && left + 2 <= columns; left += 2)
        for (size_t i = 0; i < BAND_ROWS; i++)
            for (size_t j = 0; j < 2; j++)
                out[i * out_stride + left + j] = in[(left + j) * in_stride + i];
    for (; left < columns; left++)
        for (size_t i = 0; i < rows; i++)
            out[i * out_stride + left] = in[left * in_stride + i];
}
