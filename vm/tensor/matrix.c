// Linear algebra on square matrices. vm/kernel/ does the arithmetic.
#include "vm/kernel/kernel.h"
#include "vm/tensor/tensor.h"

static bool read_order(Machine *m, const char *operation, Value a, size_t *order) {
    if (!machine_check(m, a, TAG_TENSOR))
        return false;
    const Shape *shape = &a.tensor->shape;
    *order = (size_t)shape->dims[0];
    if (shape->rank == 2 && shape->dims[0] == shape->dims[1])
        return true;
    machine_bad_shapes(m, operation, shape, NULL);
    return false;
}

static Value fail_singular(Machine *m, size_t order) {
    return machine_fail(m, "singular-matrix", "The %zux%zu matrix is singular", order, order);
}

Value tensor_solve(Machine *m, Value a, Value b) {
    size_t order;
    if (!read_order(m, "solve", a, &order) || !machine_check(m, b, TAG_TENSOR))
        return VALUE_NONE;
    if (b.tensor->shape.dims[0] != (int64_t)order)
        return machine_bad_shapes(m, "solve", &a.tensor->shape, &b.tensor->shape);
    Tensor *out = tensor_reuse(m, b.tensor);
    Tensor *scratch = tensor_new_vector(m, kernel_solve_scratch(order));
    if (!out || !scratch)
        return VALUE_NONE;
    bool is_solved =
        order == 0 || kernel_solve(out->elements, a.tensor->elements, b.tensor->elements, order,
                                   out->count / order, scratch->elements);
    object_release(&m->heap, &scratch->object);
    if (is_solved)
        return value_tensor(out);
    object_release(&m->heap, &out->object);
    return fail_singular(m, order);
}

Value tensor_logdet(Machine *m, Value a) {
    size_t order;
    if (!read_order(m, "logdet", a, &order))
        return VALUE_NONE;
    Tensor *scratch = tensor_new_vector(m, kernel_solve_scratch(order));
    if (!scratch)
        return VALUE_NONE;
    double logarithm;
    bool is_regular = kernel_logdet(&logarithm, a.tensor->elements, order, scratch->elements);
    object_release(&m->heap, &scratch->object);
    return is_regular ? value_float(logarithm) : fail_singular(m, order);
}

Value tensor_cholesky(Machine *m, Value a) {
    size_t order;
    Tensor *out = read_order(m, "cholesky", a, &order) ? tensor_new_like(m, a.tensor) : NULL;
    if (!out || kernel_cholesky(out->elements, a.tensor->elements, order))
        return value_tensor(out);
    object_release(&m->heap, &out->object);
    return machine_fail(m, "not-positive-definite",
                        "cholesky of a %zux%zu matrix that is not positive definite", order, order);
}

Value tensor_eigh(Machine *m, Value a) {
    size_t order;
    if (!read_order(m, "eigh", a, &order))
        return VALUE_NONE;
    Tensor *out = tensor_new(m, &(Shape){2, {(int64_t)order + 1, (int64_t)order}});
    Tensor *scratch = tensor_new_vector(m, kernel_eigh_scratch(order));
    if (!out || !scratch)
        return VALUE_NONE;
    bool is_finite = kernel_eigh(out->elements, out->elements + order, a.tensor->elements, order,
                                 scratch->elements);
    object_release(&m->heap, &scratch->object);
    if (is_finite)
        return value_tensor(out);
    object_release(&m->heap, &out->object);
    return machine_fail(m, "domain-error", "eigh of a matrix that holds an infinity or a NaN");
}
