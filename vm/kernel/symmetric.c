// The Cholesky factor and the eigenvectors of a symmetric matrix.
//
// Large matrices go to LAPACK, which reads our rows as its columns. For small ones, eigenvectors
// come from Jacobi's method: it rotates one pair of axes after another, each by the angle that
// makes their off-diagonal element zero, until the matrix is diagonal. One rotation by 45 degrees
// turns [[2, 1], [1, 2]] into [[1, 0], [0, 3]], and the rotated axes are the eigenvectors.
#include <float.h>
#include <limits.h>
#include <string.h>

#include "vm/kernel/blas.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

// Jacobi's method converges quadratically, and needs about ten sweeps.
enum { MOST_SWEEPS = 60 };

// Averages two rows into the first. Returns whether all of the result is finite.
KERNEL_VECTORISED static bool average(double *out, const double *other, size_t count) {
    long long is_wild = 0;
#pragma omp simd reduction(| : is_wild)
    for (size_t i = 0; i < count; i++) {
        out[i] = out[i] == other[i] ? other[i] : other[i] / 2 + out[i] / 2;
        is_wild |= fabs(out[i]) <= DBL_MAX ? 0 : 1LL;
    }
    return !is_wild;
}

// Writes the upper triangle of the symmetric part, and returns whether all of it is finite. LAPACK
// takes that for its lower triangle, on which it is a third faster.
static bool take_upper_triangle(double *out, const double *a, size_t order) {
    bool is_finite = true;
    for (size_t top = 0; top < order; top += BAND_ROWS) {
        size_t rows = smaller(BAND_ROWS, order - top), corner = top * order + top;
        transpose_band(out + corner, order, a + corner, order, rows, order - top);
        for (size_t i = top; i < top + rows; i++)
            is_finite &= average(out + i * order + i, a + i * order + i, order - i);
    }
    return is_finite;
}

// Moves the upper triangle to the lower one, and leaves zeros in its place.
static void flip_triangle(double *a, size_t order) {
    for (size_t top = 0; top < order; top += BAND_ROWS) {
        size_t rows = smaller(BAND_ROWS, order - top);
        transpose_band(a + top * order, order, a + top, order, rows, top);
        for (size_t i = top; i < top + rows; i++)
            for (size_t j = top; j < i; j++)
                a[i * order + j] = a[j * order + i];
    }
    for (size_t i = 0; i < order; i++)
        memset(a + i * order + i + 1, 0, (order - i - 1) * sizeof(double));
}

static bool cholesky_by_hand(double *lower, size_t order) {
    for (size_t i = 0; i < order; i++) {
        double *row = lower + i * order;
        for (size_t j = 0; j <= i; j++) {
            const double *other = lower + j * order;
            double rest = row[j];
            for (size_t k = 0; k < j; k++)
                rest -= row[k] * other[k];
            if (j == i && !(rest > 0))
                return false;
            row[j] = j == i ? sqrt(rest) : rest / other[j];
        }
    }
    return true;
}

bool kernel_cholesky(double *out, const double *a, size_t order) {
    if (!take_upper_triangle(out, a, order))
        return false;
#if HAS_BLAS
    int size = (int)order, status;
    if (blas_is_worthwhile((double)size * size * size / 6)) {
        dpotrf_("L", &size, out, &size, &status, 1);
        flip_triangle(out, order);
        return status == 0 && !isnan(out[order * order - 1]); // an overflow ends as a NaN there
    }
#endif
    flip_triangle(out, order);
    return cholesky_by_hand(out, order);
}

static void rotate(double *p, double *q, size_t count, double cosine, double sine) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double x = p[i], y = q[i];
        p[i] = cosine * x - sine * y;
        q[i] = sine * x + cosine * y;
    }
}

// Makes a[p, q] zero. Returns false if it was too small to matter.
static bool rotate_pair(double *a, double *axes, size_t order, size_t p, size_t q) {
    double *row_p = a + p * order, *row_q = a + q * order;
    double first = row_p[p], second = row_q[q], between = row_p[q];
    if (fabs(between) <= DBL_EPSILON / 4 * sqrt(fabs(first)) * sqrt(fabs(second)))
        return false;
    double ratio = (second / 2 - first / 2) / between;
    double tangent = copysign(1, ratio) / (fabs(ratio) + hypot(ratio, 1));
    double cosine = 1 / sqrt(1 + tangent * tangent), sine = tangent * cosine;
    rotate(axes + p * order, axes + q * order, order, cosine, sine);
    rotate(row_p, row_q, order, cosine, sine);
    row_p[p] = first - tangent * between;
    row_q[q] = second + tangent * between;
    row_p[q] = row_q[p] = 0;
    for (size_t i = 0; i < order; i++) {
        a[i * order + p] = row_p[i];
        a[i * order + q] = row_q[i];
    }
    return true;
}

// This and its LAPACK twin replace an upper triangle with the eigenvectors as rows.
static void diagonalise_by_hand(double *values, double *a, size_t order, double *scratch) {
    double *axes = scratch, *diagonal = axes + order * order, *ranks = diagonal + order;
    for (size_t i = 0; i < order; i++) {
        for (size_t j = 0; j <= i; j++) {
            a[i * order + j] = a[j * order + i];
            axes[j * order + i] = axes[i * order + j] = i == j;
        }
    }
    bool has_rotated = true;
    for (int sweep = 0; has_rotated && sweep < MOST_SWEEPS; sweep++) {
        has_rotated = false;
        for (size_t p = 0; p < order; p++)
            for (size_t q = p + 1; q < order; q++)
                has_rotated |= rotate_pair(a, axes, order, p, q);
    }
    for (size_t i = 0; i < order; i++)
        diagonal[i] = a[i * order + i];
    kernel_argsort(ranks, diagonal, order, ranks + order);
    for (size_t i = 0; i < order; i++) {
        values[i] = diagonal[(size_t)ranks[i]];
        memcpy(a + i * order, axes + (size_t)ranks[i] * order, order * sizeof(double));
    }
}

// What dsyevd asks for. Jacobi's method needs less.
static size_t work_doubles(size_t order) {
    return 2 * order * order + 6 * order + 1;
}

static size_t work_integers(size_t order) {
    return 5 * order + 3;
}

static bool diagonalise(double *values, double *a, size_t order, double *scratch) {
#if HAS_BLAS
    int size = (int)order, status;
    if (work_doubles(order) <= INT_MAX && blas_is_worthwhile(24.0 * size * size * size)) {
        int doubles = (int)work_doubles(order), integers = (int)work_integers(order);
        dsyevd_("V", "L", &size, a, &size, values, scratch, &doubles, (int *)(scratch + doubles),
                &integers, &status, 1, 1);
        return status == 0;
    }
#endif
    diagonalise_by_hand(values, a, order, scratch);
    return true;
}

size_t kernel_eigh_scratch(size_t order) {
    return work_doubles(order) + work_integers(order);
}

bool kernel_eigh(double *values, double *vectors, const double *a, size_t order, double *scratch) {
    if (!take_upper_triangle(vectors, a, order) || !diagonalise(values, vectors, order, scratch))
        return false;
    for (size_t i = 0; i < order; i++) {
        const double *vector = vectors + i * order;
        double largest = 0;
        for (size_t j = 0; j < order; j++)
            largest = fabs(vector[j]) > fabs(largest) ? vector[j] : largest;
        for (size_t j = 0; j < order; j++) // adding 0.0 turns -0.0 into 0.0
            scratch[i * order + j] = (largest < 0 ? -vector[j] : vector[j]) + 0.0;
    }
    kernel_transpose(vectors, scratch, order, order);
    return true;
}
