// The numerical kernels that the interpreter and machine code share. They work on plain row-major
// arrays of doubles, know nothing of the VM, and never allocate. A kernel that needs working space
// takes it as `scratch`, and the function of the same name with `_scratch` says how many doubles
// that is. Any size may be 0, and no two arrays may overlap, unless a comment says otherwise.
//
// A kernel that works along an axis sees its tensor as `blocks` blocks of `length` rows of `width`
// elements. Axis 1 of a [2, 3, 4, 5] tensor has 2 blocks, a length of 3 and a width of 20.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// ---- sum.c. The rounding error of a sum does not grow with its length, and the order of its
// additions does not depend on the processor.

double kernel_sum(const double *in, size_t count);
double kernel_dot(const double *x, const double *y, size_t count);
// The root of the sum of squares, with no overflow or underflow on the way.
double kernel_norm(const double *in, size_t count);
void kernel_sum_along(double *out, const double *in, size_t blocks, size_t length, size_t width);
// Running totals, added in order from the first row or from the last. `out` may be `in`.
void kernel_cumsum(double *out, const double *in, size_t blocks, size_t length, size_t width,
                   bool is_backwards);

// ---- extreme.c. A NaN wins every maximum and minimum, and `length` must not be 0.

void kernel_extreme_along(double *out, const double *in, size_t blocks, size_t length, size_t width,
                          bool is_maximum);
// The position of the first extreme.
size_t kernel_find_extreme(const double *in, size_t length, bool is_maximum);
void kernel_find_along(double *out, const double *in, size_t blocks, size_t length, size_t width,
                       bool is_maximum);

// ---- softmax.c. `length` must not be 0, and `scratch` holds blocks * width doubles.

// `out` may be `in`.
void kernel_softmax(double *out, const double *in, size_t blocks, size_t length, size_t width,
                    double *scratch);
// `powers` is working space as large as `in`, and may be `in`.
void kernel_logsumexp(double *out, const double *in, size_t blocks, size_t length, size_t width,
                      double *powers, double *scratch);

// ---- sort.c. The order is rising and stable, with NaN last and the two zeros equal.

size_t kernel_sort_scratch(size_t count);
void kernel_sort(double *out, const double *in, size_t count, double *scratch);
size_t kernel_argsort_scratch(size_t count);
void kernel_argsort(double *out, const double *in, size_t count, double *scratch);

// ---- random.c. A seed gives the same bits on every processor.

void kernel_uniform(double *out, size_t count, int64_t seed);
void kernel_normal(double *out, size_t count, int64_t seed);

// ---- permute.c

enum { KERNEL_MAX_RANK = 8 };

// `in` has `rows` rows, and `out` has `columns` rows.
void kernel_transpose(double *out, const double *in, size_t rows, size_t columns);
// `in` has the sizes `dims`, and axis i of `out` is axis `order[i]` of `in`.
void kernel_permute(double *out, const double *in, size_t rank, const size_t *dims,
                    const size_t *order);

// ---- product.c

enum {
    KERNEL_TRANSPOSE_LEFT = 1,  // x is stored as [inner, rows]
    KERNEL_TRANSPOSE_RIGHT = 2, // y is stored as [columns, inner]
    KERNEL_ZERO_WINS = 4,       // zero times an infinity or a NaN is zero, as derivatives need
};

// out[rows, columns] = x[rows, inner] · y[inner, columns]. A vector has one row or one column, and
// an outer product has an `inner` of 1.
void kernel_product(double *out, const double *x, const double *y, size_t rows, size_t inner,
                    size_t columns, unsigned flags);

// ---- solve.c. The matrix `a` is [order, order]. These return false if it is singular, which
// means that a pivot is zero or is nothing but rounding error. A NaN in `a` gives NaN.

size_t kernel_solve_scratch(size_t order);
// Solves a · out = b, where b is [order, columns]. `out` may be `b`.
bool kernel_solve(double *out, const double *a, const double *b, size_t order, size_t columns,
                  double *scratch);
// The logarithm of the determinant's magnitude. It needs the same scratch as kernel_solve.
bool kernel_logdet(double *out, const double *a, size_t order, double *scratch);

// ---- symmetric.c. These work on the symmetric part of `a`, which is (a + transpose(a)) / 2.

// The lower factor. Returns false unless the matrix is finite and positive definite.
bool kernel_cholesky(double *out, const double *a, size_t order);
size_t kernel_eigh_scratch(size_t order);
// The eigenvalues in rising order, and the eigenvectors as columns, each with its first element of
// largest magnitude positive. Returns false if the matrix is not finite.
bool kernel_eigh(double *values, double *vectors, const double *a, size_t order, double *scratch);
