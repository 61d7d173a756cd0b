// `dot` and `outer`. Large products go to CBLAS. Its first call maps a large buffer and touches
// many pages, so a program with only small ones never calls it.
#include <limits.h>
#include <string.h>

#include "vm/tensor/tensor.h"

#if __has_include(<cblas.h>) && !defined(__wasi__)
#include <cblas.h>
#define HAS_CBLAS 1
#else
#define HAS_CBLAS 0
#endif

enum { MOST_PRODUCTS_WITHOUT_CBLAS = 4096, PARTS = 16 };

// An operand as the product reads it. A transposed one is stored column by column.
typedef struct {
    const double *elements;
    size_t rows, columns;
    bool is_transposed;
} Matrix;

static Matrix flip(Matrix x) {
    return (Matrix){x.elements, x.columns, x.rows, !x.is_transposed};
}

// A vector is one row.
static Matrix matrix_of(const Tensor *tensor, bool is_transposed) {
    const Shape *shape = &tensor->shape;
    if (shape->rank == 1)
        return (Matrix){tensor->elements, 1, tensor->count, false};
    Matrix matrix = {tensor->elements, (size_t)shape->dims[0], (size_t)shape->dims[1], false};
    return is_transposed ? flip(matrix) : matrix;
}

ALWAYS_INLINE double inner_product(const double *x, size_t step, const double *y, size_t count) {
    double total = 0;
    size_t i = 0;
    if (step == 1 && count >= 2 * PARTS) {
        double parts[PARTS] = {0};
        for (; i + PARTS <= count; i += PARTS) {
#pragma omp simd
            for (size_t j = 0; j < PARTS; j++)
                parts[j] += x[i + j] * y[i + j];
        }
        for (size_t j = 0; j < PARTS; j++)
            total += parts[j];
    }
    for (; i < count; i++)
        total += x[i * step] * y[i];
    return total;
}

// Short rows are summed in a register, an element at a time. Long ones are summed whole.
ALWAYS_INLINE void combine_rows(double *out, const double *weights, size_t step, const Matrix *y) {
    enum { SHORT_ROW = 4 };
    size_t columns = y->columns;
    if (columns <= SHORT_ROW) {
        for (size_t j = 0; j < columns; j++) {
            double total = 0;
            for (size_t k = 0; k < y->rows; k++)
                total += weights[k * step] * y->elements[k * columns + j];
            out[j] = total;
        }
        return;
    }
    memset(out, 0, columns * sizeof(double));
    for (size_t k = 0; k < y->rows; k++) {
        double weight = weights[k * step];
        const double *row = y->elements + k * columns;
#pragma omp simd
        for (size_t j = 0; j < columns; j++)
            out[j] += weight * row[j];
    }
}

VECTORISED static void multiply_by_hand(double *out, const Matrix *x, const Matrix *y) {
    size_t step = x->is_transposed ? x->rows : 1, inner = x->columns;
    for (size_t i = 0; i < x->rows; i++, out += y->columns) {
        const double *row = x->elements + (x->is_transposed ? i : i * inner);
        if (!y->is_transposed)
            combine_rows(out, row, step, y);
        for (size_t j = 0; y->is_transposed && j < y->columns; j++)
            out[j] = inner_product(row, step, y->elements + j * inner, inner);
    }
}

static bool multiply_by_cblas(double *out, const Matrix *x, const Matrix *y) {
#if HAS_CBLAS
    size_t results = x->rows * y->columns;
    if (results == 1 || (x->rows | x->columns | y->columns) > INT_MAX ||
        (double)results * (double)x->columns <= MOST_PRODUCTS_WITHOUT_CBLAS)
        return false;
    int rows = (int)x->rows, inner = (int)x->columns, columns = (int)y->columns;
    if (rows == 1) // dgemv is asked to add, since some versions scale what is there by 0
        memset(out, 0, results * sizeof(double));
    if (rows > 1)
        cblas_dgemm(CblasRowMajor, x->is_transposed ? CblasTrans : CblasNoTrans,
                    y->is_transposed ? CblasTrans : CblasNoTrans, rows, columns, inner, 1,
                    x->elements, x->is_transposed ? rows : inner, y->elements,
                    y->is_transposed ? inner : columns, 0, out, columns);
    else if (y->is_transposed)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, columns, inner, 1, y->elements, inner, x->elements,
                    1, 1, out, 1);
    else
        cblas_dgemv(CblasRowMajor, CblasTrans, inner, columns, 1, y->elements, columns, x->elements,
                    1, 1, out, 1);
    return true;
#else
    (void)out, (void)x, (void)y;
    return false;
#endif
}

static void multiply(double *out, Matrix x, Matrix y) {
    // A column is stored as a row is, and rows are what the loops are good at.
    if (y.columns == 1 && x.rows > 1) {
        Matrix row = flip(y);
        y = flip(x);
        x = row;
    }
    if (!multiply_by_cblas(out, &x, &y))
        multiply_by_hand(out, &x, &y);
}

// The size of the axis that the product sums over, or of the other one.
static int64_t side(const Shape *shape, bool is_last) {
    return shape->dims[is_last ? shape->rank - 1 : 0];
}

Value tensor_dot(Machine *m, Value x, Value y, int32_t flags) {
    if (!machine_check(m, x, TAG_TENSOR) || !machine_check(m, y, TAG_TENSOR))
        return VALUE_NONE;
    const Shape *first = &x.tensor->shape, *second = &y.tensor->shape;
    bool flips_x = flags & DOT_TRANSPOSE_LEFT, flips_y = flags & DOT_TRANSPOSE_RIGHT;
    if (first->rank > 2 || second->rank > 2 || side(first, !flips_x) != side(second, flips_y))
        return machine_bad_shapes(m, "dot", first, second);
    Matrix left = matrix_of(x.tensor, flips_x), right = matrix_of(y.tensor, flips_y);
    Shape shape = {0};
    if (first->rank == 2)
        shape.dims[shape.rank++] = side(first, flips_x);
    if (second->rank == 2)
        shape.dims[shape.rank++] = side(second, !flips_y);
    else
        right = flip(right);
    if (shape.rank == 0) {
        double product = 0;
        multiply_by_hand(&product, &left, &right);
        return value_float(product);
    }
    Tensor *out = tensor_new(m, &shape);
    if (out && out->count)
        multiply(out->elements, left, right);
    return value_tensor(out);
}

VECTORISED static void multiply_pairs(double *out, const Tensor *x, const Tensor *y) {
    size_t columns = y->count;
    for (size_t i = 0; i < x->count; i++, out += columns) {
        double factor = x->elements[i];
#pragma omp simd
        for (size_t j = 0; j < columns; j++)
            out[j] = factor * y->elements[j];
    }
}

Value tensor_outer(Machine *m, Value x, Value y) {
    if (!machine_check(m, x, TAG_TENSOR) || !machine_check(m, y, TAG_TENSOR))
        return VALUE_NONE;
    const Shape *first = &x.tensor->shape, *second = &y.tensor->shape;
    if (first->rank != 1 || second->rank != 1)
        return machine_bad_shapes(m, "outer", first, second);
    Tensor *out = tensor_new(m, &(Shape){2, {first->dims[0], second->dims[0]}});
    if (out)
        multiply_pairs(out->elements, x.tensor, y.tensor);
    return value_tensor(out);
}
