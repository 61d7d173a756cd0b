// Maxima and minima, and where they are.
#include <string.h>

#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

KERNEL_INLINE double extreme_of(bool is_maximum, double x, double y) {
    return ((is_maximum ? x > y : x < y) | (x != x)) ? x : y;
}

// Whether x takes the place of the best so far. The first NaN keeps its place.
KERNEL_INLINE bool beats(bool is_maximum, double x, double best) {
    return !(is_maximum ? x <= best : x >= best) & (best == best);
}

KERNEL_INLINE double extreme_of_row(bool is_maximum, const double *row, size_t length) {
    double best = row[0];
    size_t i = 1;
    if (length >= 2 * PARTS) {
        double parts[PARTS];
        memcpy(parts, row, sizeof parts);
        for (i = PARTS; i + PARTS <= length; i += PARTS) {
#pragma omp simd
            for (size_t j = 0; j < PARTS; j++)
                parts[j] = extreme_of(is_maximum, parts[j], row[i + j]);
        }
        best = parts[0];
        for (size_t j = 1; j < PARTS; j++)
            best = extreme_of(is_maximum, best, parts[j]);
    }
    for (; i < length; i++)
        best = extreme_of(is_maximum, best, row[i]);
    return best;
}

KERNEL_INLINE void fold(bool is_maximum, double *out, const double *in, size_t blocks,
                        size_t length, size_t width) {
    for (size_t block = 0; block < blocks; block++, out += width, in += length * width) {
        if (width == 1) {
            *out = extreme_of_row(is_maximum, in, length);
            continue;
        }
        memcpy(out, in, width * sizeof(double));
        for (size_t i = 1; i < length; i++) {
#pragma omp simd
            for (size_t j = 0; j < width; j++)
                out[j] = extreme_of(is_maximum, out[j], in[i * width + j]);
        }
    }
}

KERNEL_VECTORISED static void fold_either(bool is_maximum, double *out, const double *in,
                                          size_t blocks, size_t length, size_t width) {
    if (is_maximum)
        fold(true, out, in, blocks, length, width);
    else
        fold(false, out, in, blocks, length, width);
}

void kernel_extreme_along(double *out, const double *in, size_t blocks, size_t length, size_t width,
                          bool is_maximum) {
    if (width)
        fold_either(is_maximum, out, in, blocks, length, width);
}

// A vector loop finds the first stretch that holds the extreme, and only that one is searched.
size_t kernel_find_extreme(const double *in, size_t length, bool is_maximum) {
    enum { STRETCH = 1024 };
    size_t position = 0;
    double best = in[0];
    for (size_t start = 0; start < length && !isnan(best); start += STRETCH) {
        double found;
        fold_either(is_maximum, &found, in + start, 1, smaller(STRETCH, length - start), 1);
        if (beats(is_maximum, found, best)) {
            best = found;
            position = start;
        }
    }
    while (in[position] != best && !isnan(in[position]))
        position++;
    return position;
}

KERNEL_VECTORISED static void find_in_columns(double *out, const double *in, size_t length,
                                              size_t width, bool is_maximum) {
    enum { STRIP = 512 };
    memset(out, 0, width * sizeof(double));
    for (size_t left = 0; left < width; left += STRIP) {
        size_t count = smaller(STRIP, width - left);
        double best[STRIP];
        memcpy(best, in + left, count * sizeof(double));
        for (size_t i = 1; i < length; i++) {
            const double *row = in + i * width + left;
#pragma omp simd
            for (size_t j = 0; j < count; j++) {
                bool wins = beats(is_maximum, row[j], best[j]);
                best[j] = wins ? row[j] : best[j];
                out[left + j] = wins ? (double)i : out[left + j];
            }
        }
    }
}

void kernel_find_along(double *out, const double *in, size_t blocks, size_t length, size_t width,
                       bool is_maximum) {
    for (size_t block = 0; width && block < blocks; block++, out += width, in += length * width) {
        if (width == 1)
            *out = (double)kernel_find_extreme(in, length, is_maximum);
        else
            find_in_columns(out, in, length, width, is_maximum);
    }
}
