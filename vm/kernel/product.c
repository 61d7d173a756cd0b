// Matrix products. Large ones go to BLAS, and small ones are done here.
#include <limits.h>
#include <string.h>

#include "vm/kernel/blas.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

// A product with an inner axis longer than LONG_AXIS, and with few results, is added up from the
// products of short runs, for the reason that sum.c gives.
enum { LONG_AXIS = 4096, RUN = 256, FEW_RESULTS = 1024 };
enum { TINY_AXIS = 6, TINY_RESULTS = 16 };

// An operand as the product reads it. One of the two strides is 1.
typedef struct {
    const double *elements;
    size_t rows, columns;
    size_t row_stride, column_stride;
} Matrix;

static Matrix flip(Matrix x) {
    return (Matrix){x.elements, x.columns, x.rows, x.column_stride, x.row_stride};
}

static Matrix matrix_of(const double *elements, size_t rows, size_t columns, bool is_transposed) {
    return is_transposed ? (Matrix){elements, rows, columns, 1, rows}
                         : (Matrix){elements, rows, columns, columns, 1};
}

KERNEL_INLINE double at(const Matrix *x, size_t row, size_t column) {
    return x->elements[row * x->row_stride + column * x->column_stride];
}

// Computes a row of the result one element at a time, each in a register.
KERNEL_INLINE void row_by_elements(double *out, const Matrix *x, size_t i, const Matrix *y) {
    bool is_dot = x->column_stride == 1 && y->row_stride == 1 && y->rows >= 2 * PARTS;
    for (size_t j = 0; j < y->columns; j++) {
        double total = 0;
        if (is_dot)
            total = kernel_dot(x->elements + i * x->row_stride, y->elements + j * y->column_stride,
                               y->rows);
        else
            for (size_t k = 0; k < y->rows; k++)
                total += at(x, i, k) * at(y, k, j);
        out[j] = total;
    }
}

// Computes a row of the result as a weighted sum of whole rows of y.
KERNEL_INLINE void row_by_rows(double *out, const Matrix *x, size_t i, const Matrix *y) {
    size_t columns = y->columns;
    memset(out, 0, columns * sizeof(double));
    for (size_t k = 0; k < y->rows; k++) {
        double weight = at(x, i, k);
        const double *row = y->elements + k * y->row_stride;
#pragma omp simd
        for (size_t j = 0; j < columns; j++)
            out[j] += weight * row[j];
    }
}

KERNEL_VECTORISED static void multiply_by_hand(double *out, const Matrix *x, const Matrix *y) {
    enum { SHORT_ROW = 4 };
    for (size_t i = 0; i < x->rows; i++, out += y->columns) {
        if (y->column_stride == 1 && y->columns > SHORT_ROW)
            row_by_rows(out, x, i, y);
        else
            row_by_elements(out, x, i, y);
    }
}

#if HAS_BLAS
// BLAS is told whether a matrix is stored row by row, and how far apart the stored rows are.
static bool is_row_major(const Matrix *x) {
    return x->column_stride == 1 && x->row_stride >= x->columns;
}

static int leading_stride(const Matrix *x) {
    return (int)(is_row_major(x) ? x->row_stride : x->column_stride);
}

// OpenBLAS copies a slice of each row of x into its buffer, which no limit of ours counts. Giving
// it BAND rows at a time keeps that to 6 MB, where it could be 128.
static void multiply_matrices_by_blas(double *out, const Matrix *x, const Matrix *y) {
    enum { BAND = 2048 };
    for (size_t top = 0; top < x->rows; top += BAND)
        cblas_dgemm(CblasRowMajor, is_row_major(x) ? CblasNoTrans : CblasTrans,
                    is_row_major(y) ? CblasNoTrans : CblasTrans, (int)smaller(BAND, x->rows - top),
                    (int)y->columns, (int)x->columns, 1, x->elements + top * x->row_stride,
                    leading_stride(x), y->elements, leading_stride(y), 0, out + top * y->columns,
                    (int)y->columns);
}

static void multiply_by_blas(double *out, const Matrix *x, const Matrix *y) {
    if (x->rows > 1) {
        multiply_matrices_by_blas(out, x, y);
        return;
    }
    int inner = (int)x->columns, columns = (int)y->columns;
    // dgemv is asked to add, since some versions scale what is there by 0 and so keep a NaN.
    memset(out, 0, y->columns * sizeof(double));
    cblas_dgemv(is_row_major(y) ? CblasRowMajor : CblasColMajor, CblasTrans, inner, columns, 1,
                y->elements, leading_stride(y), x->elements, 1, 1, out, 1);
}
#endif

static void multiply(double *out, const Matrix *x, const Matrix *y) {
#if HAS_BLAS
    size_t extents = x->rows | x->columns | y->columns | x->row_stride | y->column_stride;
    if (extents <= INT_MAX &&
        blas_is_worthwhile((double)(x->rows * y->columns) * (double)x->columns)) {
        multiply_by_blas(out, x, y);
        return;
    }
#endif
    multiply_by_hand(out, x, y);
}

static void multiply_in_runs(double *out, const Matrix *x, const Matrix *y) {
    size_t results = x->rows * y->columns;
    double run[FEW_RESULTS], lost[FEW_RESULTS] = {0};
    memset(out, 0, results * sizeof(double));
    for (size_t start = 0; start < x->columns; start += RUN) {
        Matrix left = *x, right = *y;
        left.elements += start * x->column_stride;
        right.elements += start * y->row_stride;
        left.columns = right.rows = smaller(RUN, x->columns - start);
        multiply(run, &left, &right);
        for (size_t i = 0; i < results; i++)
            add_exactly(&out[i], &lost[i], run[i]);
    }
    for (size_t i = 0; i < results; i++)
        out[i] = corrected(out[i], lost[i]);
}

KERNEL_VECTORISED static void multiply_pairs(double *out, const double *x, const double *y,
                                             size_t rows, size_t columns) {
    for (size_t i = 0; i < rows; i++, out += columns) {
        double factor = x[i];
#pragma omp simd
        for (size_t j = 0; j < columns; j++)
            out[j] = factor * y[j];
    }
}

KERNEL_VECTORISED static bool has_nan(const double *elements, size_t count) {
    long long found = 0;
#pragma omp simd reduction(| : found)
    for (size_t i = 0; i < count; i++)
        found |= elements[i] != elements[i] ? 1LL : 0;
    return found;
}

// Computes each NaN of a product again, leaving out the terms that have a zero in them.
static void let_zeros_win(double *out, const Matrix *x, const Matrix *y) {
    for (size_t i = 0; i < x->rows; i++) {
        for (size_t j = 0; j < y->columns; j++, out++) {
            if (!isnan(*out))
                continue;
            *out = 0;
            for (size_t k = 0; k < y->rows && !isnan(*out); k++)
                if (at(x, i, k) != 0 && at(y, k, j) != 0)
                    *out += at(x, i, k) * at(y, k, j);
        }
    }
}

static __attribute__((noinline)) void multiply_any(double *out, const double *x, const double *y,
                                                   size_t rows, size_t inner, size_t columns,
                                                   unsigned flags) {
    Matrix left = matrix_of(x, rows, inner, flags & KERNEL_TRANSPOSE_LEFT);
    Matrix right = matrix_of(y, inner, columns, flags & KERNEL_TRANSPOSE_RIGHT);
    // A column is stored as a row is, and rows are what the loops are good at.
    if (columns == 1) {
        Matrix row = flip(right);
        right = flip(left);
        left = row;
    }
    if (inner == 1)
        multiply_pairs(out, left.elements, right.elements, left.rows, right.columns);
    else if (rows * columns == 1)
        *out = kernel_dot(x, y, inner);
    else if (inner > LONG_AXIS && left.rows == 1 && right.row_stride == 1)
        multiply_by_hand(out, &left, &right); // each result is one kernel_dot
    else if (inner > LONG_AXIS && rows * columns <= FEW_RESULTS)
        multiply_in_runs(out, &left, &right);
    else
        multiply(out, &left, &right);
    if (flags & KERNEL_ZERO_WINS && has_nan(out, rows * columns))
        let_zeros_win(out, &left, &right);
}

// Choosing a method would cost a tiny product more than its arithmetic does. This adds in the same
// order as multiply_by_hand. It returns false if a result is NaN.
KERNEL_INLINE bool multiply_tiny(double *restrict out, Matrix x, Matrix y) {
    bool are_numbers = true;
    for (size_t i = 0; i < x.rows; i++) {
        for (size_t j = 0; j < y.columns; j++) {
            double total = 0;
#pragma GCC unroll TINY_AXIS
            for (size_t k = 0; k < TINY_AXIS; k++) {
                total += at(&x, i, k) * at(&y, k, j);
                if (k + 1 == y.rows)
                    break;
            }
            *out++ = total;
            are_numbers &= !isnan(total);
        }
    }
    return are_numbers;
}

void kernel_product(double *out, const double *x, const double *y, size_t rows, size_t inner,
                    size_t columns, unsigned flags) {
    if (rows == 0 || columns == 0)
        return;
    bool is_tiny = inner >= 2 && inner <= TINY_AXIS && rows * columns <= TINY_RESULTS;
    if (!is_tiny || !multiply_tiny(out, matrix_of(x, rows, inner, flags & KERNEL_TRANSPOSE_LEFT),
                                   matrix_of(y, inner, columns, flags & KERNEL_TRANSPOSE_RIGHT)))
        multiply_any(out, x, y, rows, inner, columns, flags);
}
