// Instructions that place elements without computing any.
#include <string.h>

#include "vm/kernel/kernel.h"
#include "vm/tensor/tensor.h"

Value tensor_create(Machine *m, const Value *elements, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (elements[i].tag != TAG_INT && !machine_check(m, elements[i], TAG_FLOAT))
            return VALUE_NONE;
    Tensor *tensor = tensor_new_vector(m, count);
    for (uint32_t i = 0; tensor && i < count; i++)
        tensor->elements[i] =
            elements[i].tag == TAG_INT ? (double)elements[i].integer : elements[i].real;
    return value_tensor(tensor);
}

VECTORISED static void repeat_each(double *out, const double *elements, size_t count,
                                   size_t times) {
    for (size_t i = 0; i < count; i++, out += times) {
        double element = elements[i];
        for (size_t j = 0; j < times; j++)
            out[j] = element;
    }
}

Value tensor_fill(Machine *m, Value element, const Value *sizes, uint32_t rank) {
    Shape shape;
    if (!machine_check(m, element, TAG_FLOAT) || !tensor_read_sizes(m, sizes, rank, &shape))
        return VALUE_NONE;
    Tensor *tensor = tensor_new(m, &shape);
    if (tensor)
        repeat_each(tensor->elements, &element.real, 1, tensor->count);
    return tensor_finish(m, tensor);
}

Value tensor_range(Machine *m, Value first, Value count) {
    Shape shape;
    if (!machine_check(m, first, TAG_INT) || !tensor_read_sizes(m, &count, 1, &shape))
        return VALUE_NONE;
    Tensor *range = tensor_new(m, &shape);
    for (size_t i = 0; range && i < range->count; i++)
        range->elements[i] = (double)(int64_t)((uint64_t)first.integer + i);
    return value_tensor(range);
}

Value tensor_eye(Machine *m, Value order) {
    Value eye = tensor_fill(m, value_float(0), (Value[]){order, order}, 2);
    for (size_t i = 0; !value_failed(eye) && i < eye.tensor->count; i += (size_t)order.integer + 1)
        eye.tensor->elements[i] = 1;
    return eye;
}

Value tensor_size(Machine *m, Value x, int32_t axis) {
    View view;
    AxisSplit split;
    if (!tensor_view(m, &x, &view) || !tensor_split(m, view.shape, axis, &split))
        return VALUE_NONE;
    return value_int(axis == AXIS_ALL ? (int64_t)view.count : view.shape->dims[axis]);
}

static Value reshape(Machine *m, Value x, const Shape *shape) {
    View view;
    int64_t count;
    if (!tensor_view(m, &x, &view))
        return VALUE_NONE;
    if (!shape_count(shape, &count) || (uint64_t)count != view.count)
        return machine_bad_shapes(m, "reshape", view.shape, shape);
    if (shape->rank == 0)
        return value_float(view.elements[0]);
    if (shape_equal(view.shape, shape))
        return value_retain(value_tensor(x.tensor));
    if (x.tag == TAG_FLOAT) {
        Tensor *single = tensor_new(m, shape);
        if (single)
            single->elements[0] = x.real;
        return value_tensor(single);
    }
    if (x.object->references > 1)
        return value_tensor(tensor_share(m, x.tensor, 0, view.count, shape));
    tensor_set_shape(x.tensor, shape);
    return value_retain(value_tensor(x.tensor));
}

Value tensor_reshape(Machine *m, Value x, const Value *sizes, uint32_t rank) {
    Shape shape;
    return tensor_read_sizes(m, sizes, rank, &shape) ? reshape(m, x, &shape) : VALUE_NONE;
}

Value tensor_reshape_like(Machine *m, Value x, Value like) {
    View view;
    return tensor_view(m, &like, &view) ? reshape(m, x, view.shape) : VALUE_NONE;
}

static void repeat_rows(double *out, const double *rows, const AxisSplit *split) {
    if (split->width == 1) {
        repeat_each(out, rows, split->blocks, split->length);
        return;
    }
    for (size_t block = 0; block < split->blocks; block++, rows += split->width)
        for (size_t i = 0; i < split->length; i++, out += split->width)
            memcpy(out, rows, split->width * sizeof(double));
}

Value tensor_broadcast(Machine *m, Value x, Value like, int32_t axis) {
    View view, target;
    AxisSplit split;
    if (!tensor_view(m, &x, &view) || !tensor_view(m, &like, &target) ||
        !tensor_split(m, target.shape, axis, &split))
        return VALUE_NONE;
    if (!shape_equal(view.shape, &split.rest))
        return machine_bad_shapes(m, "broadcast", view.shape, target.shape);
    if (like.tag == TAG_FLOAT)
        return value_float(x.real);
    Tensor *tensor = tensor_reuse(m, like.tensor);
    if (tensor && tensor->count)
        repeat_rows(tensor->elements, view.elements, &split);
    return value_tensor(tensor);
}

Value tensor_spread(Machine *m, Value x, Value length, int32_t axis) {
    View view;
    if (!tensor_view(m, &x, &view) || !machine_check(m, length, TAG_INT) ||
        !tensor_check_length(m, length.integer))
        return VALUE_NONE;
    if (view.shape->rank == SHAPE_MAX_RANK || (uint32_t)axis > view.shape->rank)
        return machine_bad_shapes(m, "a new axis", view.shape, NULL);
    Shape shape = {.rank = view.shape->rank + 1};
    for (int32_t i = 0; i < (int32_t)shape.rank; i++)
        shape.dims[i] = i == axis ? length.integer : view.shape->dims[i - (i > axis)];
    Tensor *tensor = tensor_new(m, &shape);
    AxisSplit split;
    if (tensor && tensor->count && tensor_split(m, &shape, axis, &split))
        repeat_rows(tensor->elements, view.elements, &split);
    return value_tensor(tensor);
}

Value tensor_transpose(Machine *m, Value x) {
    if (!machine_check(m, x, TAG_TENSOR))
        return VALUE_NONE;
    const Shape *shape = &x.tensor->shape;
    if (shape->rank != 2)
        return machine_bad_shapes(m, "transpose", shape, NULL);
    Tensor *tensor = tensor_new(m, &(Shape){2, {shape->dims[1], shape->dims[0]}});
    if (tensor && tensor->count)
        kernel_transpose(tensor->elements, x.tensor->elements, (size_t)shape->dims[0],
                         (size_t)shape->dims[1]);
    return value_tensor(tensor);
}

Value tensor_permute(Machine *m, Value x, int32_t order) {
    if (!machine_check(m, x, TAG_TENSOR))
        return VALUE_NONE;
    const Shape *before = &x.tensor->shape;
    Shape shape = {.rank = before->rank};
    size_t dims[SHAPE_MAX_RANK], sources[SHAPE_MAX_RANK];
    unsigned used = 0;
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        sources[axis] = permute_source_axis(order, axis);
        if (sources[axis] >= shape.rank || used >> sources[axis] & 1)
            return machine_bad_shapes(m, "this order of axes", before, NULL);
        used |= 1U << sources[axis];
        dims[axis] = (size_t)before->dims[axis];
        shape.dims[axis] = before->dims[sources[axis]];
    }
    Tensor *tensor = tensor_new(m, &shape);
    if (tensor && tensor->count)
        kernel_permute(tensor->elements, x.tensor->elements, shape.rank, dims, sources);
    return value_tensor(tensor);
}

Value tensor_concat(Machine *m, Value x, Value y) {
    if (!machine_check(m, x, TAG_TENSOR) || !machine_check(m, y, TAG_TENSOR))
        return VALUE_NONE;
    const Tensor *first = x.tensor, *second = y.tensor;
    Shape shape = first->shape;
    shape.dims[0] = second->shape.dims[0];
    if (!shape_equal(&shape, &second->shape) ||
        __builtin_add_overflow(shape.dims[0], first->shape.dims[0], &shape.dims[0]))
        return machine_bad_shapes(m, "concat", &first->shape, &second->shape);
    Tensor *tensor = tensor_new(m, &shape);
    if (tensor) {
        memcpy(tensor->elements, first->elements, first->count * sizeof(double));
        memcpy(tensor->elements + first->count, second->elements, second->count * sizeof(double));
    }
    return value_tensor(tensor);
}
