// `dot` and `outer`.
#include "vm/kernel/kernel.h"
#include "vm/tensor/tensor.h"

// Adds to `shape` all of an operand's axes but the one that the product sums over, and returns how
// many elements those axes have. That count can only wrap around if the result is empty or is
// refused as too large.
static size_t keep_axes(Shape *shape, const Shape *operand, uint32_t summed) {
    size_t count = 1;
    for (uint32_t axis = 0; axis < operand->rank; axis++) {
        if (axis != summed) {
            shape->dims[shape->rank++] = operand->dims[axis];
            count *= (size_t)operand->dims[axis];
        }
    }
    return count;
}

// The product sums over the last axis of x and the first of y. A flag makes that the first axis of
// x, or the last of y, so for a matrix it stands for a transpose.
static Value dot(Machine *m, Value x, Value y, int32_t flags, unsigned kernel_flags) {
    if (!machine_check(m, x, TAG_TENSOR) || !machine_check(m, y, TAG_TENSOR))
        return VALUE_NONE;
    const Shape *first = &x.tensor->shape, *second = &y.tensor->shape;
    bool flips_x = flags & DOT_TRANSPOSE_LEFT, flips_y = flags & DOT_TRANSPOSE_RIGHT;
    uint32_t x_axis = flips_x ? 0 : first->rank - 1, y_axis = flips_y ? second->rank - 1 : 0;
    if (first->rank + second->rank > SHAPE_MAX_RANK + 2 ||
        first->dims[x_axis] != second->dims[y_axis])
        return machine_bad_shapes(m, "dot", first, second);

    Shape shape = {0};
    size_t rows = keep_axes(&shape, first, x_axis), columns = keep_axes(&shape, second, y_axis);
    Tensor *out = NULL;
    if (shape.rank && !(out = tensor_new(m, &shape)))
        return VALUE_NONE;
    kernel_flags |= (flips_x ? KERNEL_TRANSPOSE_LEFT : 0) | (flips_y ? KERNEL_TRANSPOSE_RIGHT : 0);
    double scalar;
    kernel_product(out ? out->elements : &scalar, x.tensor->elements, y.tensor->elements, rows,
                   (size_t)first->dims[x_axis], columns, kernel_flags);
    return out ? value_tensor(out) : value_float(scalar);
}

Value tensor_dot(Machine *m, Value x, Value y, int32_t flags) {
    return dot(m, x, y, flags, 0);
}

Value tensor_dot_times(Machine *m, Value x, Value y, int32_t flags) {
    return dot(m, x, y, flags, KERNEL_ZERO_WINS);
}

static Value outer(Machine *m, Value x, Value y, unsigned kernel_flags) {
    if (!machine_check(m, x, TAG_TENSOR) || !machine_check(m, y, TAG_TENSOR))
        return VALUE_NONE;
    const Shape *first = &x.tensor->shape, *second = &y.tensor->shape;
    if (first->rank != 1 || second->rank != 1)
        return machine_bad_shapes(m, "outer", first, second);
    Tensor *out = tensor_new(m, &(Shape){2, {first->dims[0], second->dims[0]}});
    if (out)
        kernel_product(out->elements, x.tensor->elements, y.tensor->elements, x.tensor->count, 1,
                       y.tensor->count, kernel_flags);
    return value_tensor(out);
}

Value tensor_outer(Machine *m, Value x, Value y) {
    return outer(m, x, y, 0);
}

Value tensor_outer_times(Machine *m, Value x, Value y) {
    return outer(m, x, y, KERNEL_ZERO_WINS);
}
