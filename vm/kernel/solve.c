// Linear systems and determinants, by Gaussian elimination with partial pivoting.
//
// Elimination swaps the rows of a matrix and writes it as L · U, where L is lower triangular with
// ones on its diagonal and U is upper triangular. For example, [[1, 1], [2, 6]] has its two rows
// swapped, and then L is [[1, 0], [0.5, 1]] and U is [[2, 6], [0, -2]]. The determinant's magnitude
// is the product of U's diagonal, and a system is solved by substituting through L and then U.
#include <float.h>
#include <limits.h>
#include <string.h>

#include "vm/kernel/blas.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

// L and U share one matrix. It is stored column by column, and rows count from 1 in `swaps`,
// because that is how LAPACK leaves them.
typedef struct {
    double *elements;
    int *swaps; // step k swapped row k with this one
    size_t order;
} Factors;

KERNEL_INLINE double *column_of(const Factors *lu, size_t column) {
    return lu->elements + column * lu->order;
}

KERNEL_INLINE void swap(double *a, double *b) {
    double first = *a;
    *a = *b;
    *b = first;
}

KERNEL_INLINE void subtract_multiple(double *to, const double *from, double factor, size_t count) {
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        to[i] -= factor * from[i];
}

static void eliminate_by_hand(const Factors *lu) {
    size_t order = lu->order;
    for (size_t k = 0; k < order; k++) {
        double *column = column_of(lu, k);
        size_t pivot = k;
        for (size_t row = k + 1; row < order; row++)
            if (fabs(column[row]) > fabs(column[pivot]))
                pivot = row;
        lu->swaps[k] = (int)pivot + 1;
        for (size_t j = 0; j < order; j++)
            swap(column_of(lu, j) + k, column_of(lu, j) + pivot);
        for (size_t row = k + 1; row < order && column[k] != 0; row++)
            column[row] /= column[k];
        for (size_t j = k + 1; j < order; j++)
            subtract_multiple(column_of(lu, j) + k + 1, column + k + 1, column_of(lu, j)[k],
                              order - k - 1);
    }
}

static void eliminate(const Factors *lu) {
#if HAS_BLAS
    int order = (int)lu->order, status;
    if (blas_is_worthwhile((double)order * order * order / 3)) {
        dgetrf_(&order, &order, lu->elements, &order, lu->swaps, &status);
        return;
    }
#endif
    eliminate_by_hand(lu);
}

// A singular matrix such as [[1, 2, 3], [4, 5, 6], [7, 8, 9]] seldom leaves a pivot of exactly
// zero. So a pivot also counts as zero if it is below the rounding error of what was subtracted to
// make it. That test does not depend on the scale of any row or column.
static bool is_singular(const Factors *lu) {
    for (size_t k = 0; k < lu->order; k++) {
        const double *column = column_of(lu, k);
        double error = 0;
        for (size_t j = 0; j < k; j++)
            error += fabs(column_of(lu, j)[k] * column[j]);
        error *= (double)lu->order * (DBL_EPSILON / 2);
        if (column[k] == 0 || fabs(column[k]) < error)
            return true;
    }
    return false;
}

size_t kernel_solve_scratch(size_t order) {
    return order * order + order;
}

static bool factor(Factors *lu, const double *a, size_t order, double *scratch) {
    *lu = (Factors){scratch, (int *)(scratch + order * order), order};
    kernel_transpose(lu->elements, a, order, order);
    eliminate(lu);
    return !is_singular(lu);
}

static void substitute_by_hand(const Factors *lu, double *x, size_t columns) {
    for (size_t k = 0; k < lu->order; k++)
        for (size_t row = k + 1; row < lu->order; row++)
            subtract_multiple(x + row * columns, x + k * columns, column_of(lu, k)[row], columns);
    for (size_t k = lu->order; k-- > 0;) {
        for (size_t j = 0; j < columns; j++)
            x[k * columns + j] /= column_of(lu, k)[k];
        for (size_t row = 0; row < k; row++)
            subtract_multiple(x + row * columns, x + k * columns, column_of(lu, k)[row], columns);
    }
}

static void substitute(const Factors *lu, double *x, size_t columns) {
#if HAS_BLAS
    int order = (int)lu->order, width = (int)columns;
    if (columns <= INT_MAX && blas_is_worthwhile((double)order * order * width)) {
        const double *both = lu->elements;
        if (width == 1) {
            cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasUnit, order, both, order, x,
                        1);
            cblas_dtrsv(CblasColMajor, CblasUpper, CblasNoTrans, CblasNonUnit, order, both, order,
                        x, 1);
        } else { // read row by row, as x is, each factor is its own transpose
            cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasTrans, CblasUnit, order, width,
                        1, both, order, x, width);
            cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, order,
                        width, 1, both, order, x, width);
        }
        return;
    }
#endif
    substitute_by_hand(lu, x, columns);
}

bool kernel_solve(double *out, const double *a, const double *b, size_t order, size_t columns,
                  double *scratch) {
    Factors lu;
    if (!factor(&lu, a, order, scratch))
        return false;
    memmove(out, b, order * columns * sizeof(double));
    for (size_t k = 0; k < order; k++)
        for (size_t j = 0; j < columns; j++)
            swap(out + k * columns + j, out + (size_t)(lu.swaps[k] - 1) * columns + j);
    substitute(&lu, out, columns);
    return true;
}

bool kernel_logdet(double *out, const double *a, size_t order, double *scratch) {
    Factors lu;
    if (!factor(&lu, a, order, scratch))
        return false;
    *out = 0;
    for (size_t k = 0; k < order; k++)
        *out += log(fabs(column_of(&lu, k)[k]));
    return true;
}
