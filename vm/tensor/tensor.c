// Making tensors, and reading the shapes that every kernel starts from.
#include "vm/tensor/tensor.h"

#include <string.h>

static Value fail_too_large(Machine *m) {
    return machine_fail(m, "invalid-size", "Tensor size overflows");
}

Tensor *tensor_new(Machine *m, const Shape *shape) {
    int64_t count = shape->dims[0];
    if ((shape->rank != 1 || count < 0) && !shape_count(shape, &count)) {
        fail_too_large(m);
        return NULL;
    }
    if ((uint64_t)count > m->heap.limit / sizeof(double)) {
        machine_stop(m, VM_MEMORY_LIMIT);
        return NULL;
    }
    Tensor *tensor = tensor_allocate(m, (size_t)count, true);
    if (tensor)
        tensor_set_shape(tensor, shape);
    return tensor;
}

Tensor *tensor_new_vector(Machine *m, size_t count) {
    return tensor_new(m, &(Shape){1, {(int64_t)count}});
}

Tensor *tensor_unshare(Machine *m, Tensor *tensor) {
    if (tensor_is_spare(tensor))
        return value_retain(value_tensor(tensor)).tensor;
    Tensor *copy = tensor_new_like(m, tensor);
    if (copy)
        memcpy(copy->elements, tensor->elements, tensor->count * sizeof(double));
    return copy;
}

Tensor *tensor_share(Machine *m, Tensor *whole, size_t offset, size_t count, const Shape *shape) {
    enum { MOST_COPIED = 4 };
    Tensor *part = tensor_allocate(m, count, count <= MOST_COPIED);
    if (!part)
        return NULL;
    tensor_set_shape(part, shape);
    if (count <= MOST_COPIED) {
        for (size_t i = 0; i < count; i++) {
            part->elements[i] = whole->elements[offset + i];
            KEEP_SCALAR;
        }
        return part;
    }
    part->elements = whole->elements + offset;
    part->owner = whole->owner ? whole->owner : whole;
    part->owner->object.references++;
    return part;
}

Tensor *tensor_new_outline(Machine *m, const Tensor *like) {
    Tensor *outline = tensor_allocate(m, like->count, false);
    if (outline)
        tensor_set_shape(outline, &like->shape);
    return outline;
}

Value tensor_finish(Machine *m, Tensor *tensor) {
    if (!tensor || tensor->shape.rank > 0)
        return value_tensor(tensor);
    double element = tensor->elements[0];
    object_release(&m->heap, &tensor->object);
    return value_float(element);
}

bool tensor_view(Machine *m, const Value *value, View *view) {
    static const Shape scalar = {0};
    if (value->tag == TAG_TENSOR)
        *view = (View){&value->tensor->shape, value->tensor->elements, value->tensor->count};
    else
        *view = (View){&scalar, &value->real, 1};
    if (!value_is_number(*value))
        machine_expected(m, "float or tensor", *value);
    return value_is_number(*value);
}

bool tensor_read_sizes(Machine *m, const Value *sizes, uint32_t rank, Shape *shape) {
    *shape = (Shape){.rank = rank};
    if (rank > SHAPE_MAX_RANK)
        machine_fail(m, "invalid-shape", "A tensor has at most %d axes", SHAPE_MAX_RANK);
    for (uint32_t axis = 0; axis < rank && !machine_has_failed(m); axis++)
        if (machine_check(m, sizes[axis], TAG_INT))
            tensor_check_length(m, shape->dims[axis] = sizes[axis].integer);
    int64_t count;
    if (!machine_has_failed(m) && !shape_count(shape, &count))
        fail_too_large(m);
    return !machine_has_failed(m);
}

bool tensor_split(Machine *m, const Shape *shape, int32_t axis, AxisSplit *split) {
    *split = (AxisSplit){.blocks = 1, .length = 1, .width = 1};
    if (axis != AXIS_ALL && (uint32_t)axis >= shape->rank) {
        machine_fail(m, "invalid-shape", "A tensor of rank %u has no axis %d", shape->rank, axis);
        return false;
    }
    for (int32_t i = 0; i < (int32_t)shape->rank; i++) {
        if (axis == AXIS_ALL || i == axis) {
            split->length *= (size_t)shape->dims[i];
        } else {
            *(i < axis ? &split->blocks : &split->width) *= (size_t)shape->dims[i];
            split->rest.dims[split->rest.rank++] = shape->dims[i];
        }
    }
    // An empty tensor may have a vast number of blocks, and nothing to do in any.
    if (split->width == 0)
        split->blocks = 0;
    return true;
}
