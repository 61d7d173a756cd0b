// Reading an element or a slice, and adding into one.
#include <inttypes.h>
#include <string.h>

#include "vm/tensor/tensor.h"

static bool fail_subscripts(Machine *m, const Shape *shape) {
    machine_bad_shapes(m, "these subscripts", shape, NULL);
    return false;
}

static bool check_index(Machine *m, int64_t index, int64_t size) {
    if (index >= 0 && index < size)
        return true;
    machine_fail(m, "index-out-of-range", "Index %" PRId64 " is out of range for size %" PRId64,
                 index, size);
    return false;
}

bool tensor_locate(Machine *m, Value x, const Value *indices, uint32_t count, size_t *position) {
    if (!machine_check(m, x, TAG_TENSOR))
        return false;
    if (count != 1 && count != x.tensor->shape.rank)
        return fail_subscripts(m, &x.tensor->shape);
    *position = 0;
    for (uint32_t axis = 0; axis < count; axis++) {
        int64_t size = count == 1 ? (int64_t)x.tensor->count : x.tensor->shape.dims[axis];
        if (!machine_check(m, indices[axis], TAG_INT) ||
            !check_index(m, indices[axis].integer, size))
            return false;
        *position = *position * (size_t)size + (size_t)indices[axis].integer;
    }
    return true;
}

Value tensor_index(Machine *m, Value x, const Value *indices, uint32_t count) {
    size_t position;
    if (!tensor_locate(m, x, indices, count, &position))
        return VALUE_NONE;
    return value_float(x.tensor->elements[position]);
}

Value tensor_index_add(Machine *m, Value x, Value addend, const Value *indices, uint32_t count) {
    size_t position;
    if (!tensor_locate(m, x, indices, count, &position) || !machine_check(m, addend, TAG_FLOAT))
        return VALUE_NONE;
    Tensor *tensor = tensor_unshare(m, x.tensor);
    if (tensor)
        tensor->elements[position] += addend.real;
    return value_tensor(tensor);
}

// The part of a tensor that a slice names: runs of adjacent elements, along some outer axes.
typedef struct {
    Shape shape;
    size_t offset, run;
    uint32_t axis_count;
    struct {
        size_t length, stride;
    } axes[SHAPE_MAX_RANK]; // innermost first
} Window;

// One axis's bounds, with the special lengths spelt out.
static bool read_bounds(Machine *m, const Value bounds[2], int64_t size, int64_t *start,
                        int64_t *length) {
    if (!machine_check(m, bounds[0], TAG_INT) || !machine_check(m, bounds[1], TAG_INT))
        return false;
    bool is_whole = bounds[1].integer == SLICE_WHOLE_AXIS;
    *start = is_whole ? 0 : bounds[0].integer;
    *length = is_whole ? size : bounds[1].integer;
    if (*length == SLICE_DROP_AXIS) {
        *length = 1;
        return check_index(m, *start, size);
    }
    if (*start >= 0 && *length >= 0 && *length <= size - *start)
        return true;
    machine_fail(m, "index-out-of-range",
                 "Slice of %" PRId64 " from %" PRId64 " is out of range for size %" PRId64, *length,
                 *start, size);
    return false;
}

static void lay_out(Window *window, const Shape *whole, const int64_t *starts,
                    const int64_t *lengths) {
    window->offset = window->axis_count = 0;
    window->run = 1;
    size_t stride = 1;
    for (uint32_t axis = whole->rank; axis-- > 0; stride *= (size_t)whole->dims[axis]) {
        window->offset += (size_t)starts[axis] * stride;
        if (window->run == stride && window->axis_count == 0) {
            window->run *= (size_t)lengths[axis];
        } else if (lengths[axis] != 1) {
            window->axes[window->axis_count].length = (size_t)lengths[axis];
            window->axes[window->axis_count++].stride = stride;
        }
    }
}

static bool find_window(Machine *m, Value x, const Value *bounds, uint32_t count, Window *window) {
    if (!machine_check(m, x, TAG_TENSOR))
        return false;
    const Shape *whole = &x.tensor->shape;
    if (count % 2 || count / 2 > whole->rank)
        return fail_subscripts(m, whole);
    int64_t starts[SHAPE_MAX_RANK], lengths[SHAPE_MAX_RANK];
    window->shape = (Shape){0};
    for (uint32_t axis = 0; axis < whole->rank; axis++) {
        bool is_named = axis < count / 2;
        starts[axis] = 0;
        lengths[axis] = whole->dims[axis];
        if (is_named &&
            !read_bounds(m, &bounds[2 * axis], whole->dims[axis], &starts[axis], &lengths[axis]))
            return false;
        if (!is_named || bounds[2 * axis + 1].integer != SLICE_DROP_AXIS)
            window->shape.dims[window->shape.rank++] = lengths[axis];
    }
    lay_out(window, whole, starts, lengths);
    return true;
}

// Where the window's `index`th run starts.
static size_t run_offset(const Window *window, size_t index) {
    size_t offset = window->offset;
    for (uint32_t axis = 0; axis < window->axis_count; axis++) {
        if (axis + 1 == window->axis_count)
            return offset + index * window->axes[axis].stride;
        offset += index % window->axes[axis].length * window->axes[axis].stride;
        index /= window->axes[axis].length;
    }
    return offset;
}

Value tensor_slice(Machine *m, Value x, const Value *bounds, uint32_t count) {
    Window window;
    Tensor *part = find_window(m, x, bounds, count, &window) ? tensor_new(m, &window.shape) : NULL;
    for (size_t i = 0; part && i * window.run < part->count; i++)
        memcpy(&part->elements[i * window.run], &x.tensor->elements[run_offset(&window, i)],
               window.run * sizeof(double));
    return tensor_finish(m, part);
}

Value tensor_slice_add(Machine *m, Value x, Value addend, const Value *bounds, uint32_t count) {
    Window window;
    View part;
    if (!find_window(m, x, bounds, count, &window) || !tensor_view(m, &addend, &part))
        return VALUE_NONE;
    if (!shape_equal(&window.shape, part.shape))
        return machine_bad_shapes(m, "a slice", &window.shape, part.shape);
    Tensor *tensor = tensor_unshare(m, x.tensor);
    for (size_t i = 0; tensor && i * window.run < part.count; i++) {
        double *run = &tensor->elements[run_offset(&window, i)];
        for (size_t j = 0; j < window.run; j++)
            run[j] += part.elements[i * window.run + j];
    }
    return value_tensor(tensor);
}
