// softmax and logsumexp. Both subtract each row's maximum first, so that exp cannot overflow.
#include <string.h>

#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

// glibc's libmvec has a vector form of exp, but its header offers that only under -ffast-math.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
// NOLINTNEXTLINE(readability-redundant-declaration)
__attribute__((simd("notinbranch"), const)) double exp(double);
#endif

enum { WIDEST_VECTOR = 8 };

KERNEL_VECTORISED static void exponentiate_vectors(double *elements, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        elements[i] = exp(elements[i]);
}

// The library's vector and scalar forms round differently, so the last few elements are padded to
// a whole vector. Equal inputs then give equal results wherever they stand.
static void exponentiate(double *elements, size_t count) {
    size_t tail = count % WIDEST_VECTOR;
    double padded[WIDEST_VECTOR] = {0};
    memcpy(padded, elements + count - tail, tail * sizeof(double));
    exponentiate_vectors(elements, count - tail);
    exponentiate_vectors(padded, tail ? WIDEST_VECTOR : 0);
    memcpy(elements + count - tail, padded, tail * sizeof(double));
}

// Subtracts from each element, or divides it by, what its row reduced to.
KERNEL_INLINE void spread(bool divides, double *out, const double *in, const double *totals,
                          size_t blocks, size_t length, size_t width) {
    size_t size = length * width;
    for (size_t block = 0; block < blocks; block++, in += size, out += size, totals += width) {
        if (width == 1) {
            double total = *totals;
#pragma omp simd
            for (size_t i = 0; i < length; i++)
                out[i] = divides ? in[i] / total : in[i] - total;
            continue;
        }
        for (size_t i = 0; i < size; i += width) {
#pragma omp simd
            for (size_t j = 0; j < width; j++)
                out[i + j] = divides ? in[i + j] / totals[j] : in[i + j] - totals[j];
        }
    }
}

// Computes exp(x - shift), where the shift is each row's maximum, or 0 if that is infinite.
KERNEL_VECTORISED static void shifted_powers(double *powers, double *shifts, const double *in,
                                             size_t blocks, size_t length, size_t width) {
    kernel_extreme_along(shifts, in, blocks, length, width, true);
    for (size_t i = 0; i < blocks * width; i++)
        shifts[i] = isinf(shifts[i]) ? 0 : shifts[i];
    spread(false, powers, in, shifts, blocks, length, width);
    exponentiate(powers, blocks * length * width);
}

KERNEL_VECTORISED static void normalise(double *powers, const double *totals, size_t blocks,
                                        size_t length, size_t width) {
    spread(true, powers, powers, totals, blocks, length, width);
}

void kernel_softmax(double *out, const double *in, size_t blocks, size_t length, size_t width,
                    double *scratch) {
    if (width == 0)
        return;
    shifted_powers(out, scratch, in, blocks, length, width);
    kernel_sum_along(scratch, out, blocks, length, width);
    normalise(out, scratch, blocks, length, width);
}

// The sum of a row of powers without its 1, which came from the maximum.
static double sum_of_others(const double *powers, size_t length, size_t stride) {
    double total = 0, lost = 0;
    for (size_t i = 0; i < length; i++)
        add_exactly(&total, &lost, powers[i * stride] == 1 ? 0 : powers[i * stride]);
    return corrected(total, lost);
}

// A sum just above 1 has lost most digits of its small terms: for [-40.0, 0.0] it is exactly 1.
// That shows only if the result is near zero, and then those terms are added again by themselves.
void kernel_logsumexp(double *out, const double *in, size_t blocks, size_t length, size_t width,
                      double *powers, double *scratch) {
    if (width == 0)
        return;
    shifted_powers(powers, out, in, blocks, length, width);
    kernel_sum_along(scratch, powers, blocks, length, width);
    for (size_t i = 0; i < blocks * width; i++) {
        if (fabs(out[i]) < 1 && scratch[i] >= 1 && scratch[i] < 1.25) {
            const double *row = powers + i / width * length * width + i % width;
            out[i] += log1p(sum_of_others(row, length, width));
        } else {
            out[i] += log(scratch[i]);
        }
    }
}
