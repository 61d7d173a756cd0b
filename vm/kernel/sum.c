// Sums that stay accurate at any length.
//
// Adding ten million copies of 0.1 one by one leaves only ten good digits, because each addition
// rounds a total that is far larger than its addend. So we add short runs in the plain way, which
// is fast and loses little, and then add the runs' totals with add_exactly, which loses nothing.
#include <float.h>
#include <string.h>

#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

enum {
    RUN = 32,    // the most terms that one total takes in the plain way
    STRIP = 512, // the most columns that are summed at once
};

typedef enum { ELEMENTS, PRODUCTS, SCALED_SQUARES } Terms;

// For SCALED_SQUARES, y points at the scale.
KERNEL_INLINE double term(Terms terms, const double *x, const double *y, size_t i) {
    return terms == ELEMENTS ? x[i] : terms == PRODUCTS ? x[i] * y[i] : (x[i] * *y) * (x[i] * *y);
}

// Sums the terms from `start` up to `end`, which are at least one and at most RUN * PARTS.
KERNEL_INLINE double sum_run(Terms terms, const double *x, const double *y, size_t start,
                             size_t end) {
    double total = term(terms, x, y, start);
    size_t i = start + 1;
    if (end - start >= 2 * PARTS) {
        double parts[PARTS];
#pragma omp simd
        for (size_t j = 0; j < PARTS; j++)
            parts[j] = term(terms, x, y, start + j);
        for (i = start + PARTS; i + PARTS <= end; i += PARTS) {
#pragma omp simd
            for (size_t j = 0; j < PARTS; j++)
                parts[j] += term(terms, x, y, i + j);
        }
        for (size_t half = PARTS / 2; half; half /= 2)
            for (size_t j = 0; j < half; j++)
                parts[j] += parts[j + half];
        total = parts[0];
    }
    for (; i < end; i++)
        total += term(terms, x, y, i);
    return total;
}

KERNEL_INLINE double sum_terms(Terms terms, const double *x, const double *y, size_t count) {
    if (count <= RUN * PARTS)
        return count ? sum_run(terms, x, y, 0, count) : 0;
    double total = -0.0, lost = 0;
    for (size_t start = 0; start < count; start += RUN * PARTS)
        add_exactly(&total, &lost,
                    sum_run(terms, x, y, start, smaller(start + RUN * PARTS, count)));
    return corrected(total, lost);
}

KERNEL_VECTORISED static void sum_rows(double *out, const double *in, size_t rows, size_t length) {
    for (size_t row = 0; row < rows; row++)
        out[row] = sum_terms(ELEMENTS, in + row * length, NULL, length);
}

KERNEL_VECTORISED static double sum_products(const double *x, const double *y, size_t count) {
    return 0.0 + sum_terms(PRODUCTS, x, y, count); // as in BLAS, the sum starts from +0.0
}

double kernel_sum(const double *in, size_t count) {
    double total;
    sum_rows(&total, in, 1, count);
    return total;
}

double kernel_dot(const double *x, const double *y, size_t count) {
    return sum_products(x, y, count);
}

double kernel_norm(const double *in, size_t count) {
    double squares = sum_products(in, in, count);
    if (isnan(squares) || (squares >= 0x1p-900 && squares <= DBL_MAX))
        return sqrt(squares);
    // Scaling by a power of two is exact, and brings the squares that matter back into range.
    double scale = squares > 1 ? 0x1p-600 : 0x1p600;
    return sqrt(sum_terms(SCALED_SQUARES, in, &scale, count)) / scale;
}

// Adds up one or more rows of `count` elements in the plain way.
KERNEL_INLINE void add_rows(double *restrict out, const double *in, size_t rows, size_t stride,
                            size_t count) {
    memcpy(out, in, count * sizeof(double));
    for (size_t row = 1; row < rows; row++) {
#pragma omp simd
        for (size_t j = 0; j < count; j++)
            out[j] += in[row * stride + j];
    }
}

KERNEL_VECTORISED static void sum_columns(double *out, const double *in, size_t length,
                                          size_t width) {
    add_rows(out, in, smaller(length, RUN), width, width);
    for (size_t left = 0; length > RUN && left < width; left += STRIP) {
        size_t count = smaller(STRIP, width - left);
        double run[STRIP], lost[STRIP], *totals = out + left;
        memset(lost, 0, count * sizeof(double));
        for (size_t top = RUN; top < length; top += RUN) {
            add_rows(run, in + top * width + left, smaller(RUN, length - top), width, count);
#pragma omp simd
            for (size_t j = 0; j < count; j++)
                add_exactly(&totals[j], &lost[j], run[j]);
        }
        for (size_t j = 0; j < count; j++)
            totals[j] = corrected(totals[j], lost[j]);
    }
}

void kernel_sum_along(double *out, const double *in, size_t blocks, size_t length, size_t width) {
    if (length == 0 || width == 0)
        memset(out, 0, blocks * width * sizeof(double));
    else if (width == 1)
        sum_rows(out, in, blocks, length);
    else
        for (size_t block = 0; block < blocks; block++)
            sum_columns(out + block * width, in + block * length * width, length, width);
}

void kernel_cumsum(double *out, const double *in, size_t blocks, size_t length, size_t width,
                   bool is_backwards) {
    ptrdiff_t step = is_backwards ? -(ptrdiff_t)width : (ptrdiff_t)width;
    for (size_t block = 0; length && width && block < blocks; block++) {
        size_t first = (block * length + (is_backwards ? length - 1 : 0)) * width;
        const double *row = in + first;
        double *totals = out + first;
        if (width == 1) { // the total stays in a register
            double total = -0.0;
            for (ptrdiff_t i = 0; i < (ptrdiff_t)length; i++)
                totals[i * step] = total += row[i * step];
            continue;
        }
        memmove(totals, row, width * sizeof(double));
        for (size_t i = 1; i < length; i++) {
            const double *previous = totals;
            row += step;
            totals += step;
#pragma omp simd
            for (size_t j = 0; j < width; j++)
                totals[j] = previous[j] + row[j];
        }
    }
}
