// Reading part of a tensor, adding into one, and overwriting one. A part is an element, a slice, or
// the rows that a vector of indices names.
#include <string.h>

#include "vm/tensor/tensor.h"

static bool fail_subscripts(Machine *m, const Shape *shape) {
    machine_bad_shapes(m, "these subscripts", shape, NULL);
    return false;
}

bool tensor_fail_index(Machine *m, int64_t index, int64_t size) {
    machine_fail(m, "index-out-of-range", "Index %" PRId64 " is out of range for size %" PRId64,
                 index, size);
    return false;
}

bool tensor_fail_slice(Machine *m, int64_t start, int64_t length, int64_t size) {
    if (length < 0)
        machine_fail(m, "invalid-size", "Slice from %" PRId64 " has the negative length %" PRId64,
                     start, length);
    else
        machine_fail(m, "index-out-of-range",
                     "Slice of %" PRId64 " from %" PRId64 " is out of range for size %" PRId64,
                     length, start, size);
    return false;
}

// ---- Elements

bool tensor_locate(Machine *m, Value x, const Value *indices, uint32_t count, size_t *position) {
    if (!machine_check(m, x, TAG_TENSOR))
        return false;
    if (count != 1 && count != x.tensor->shape.rank)
        return fail_subscripts(m, &x.tensor->shape);
    *position = 0;
    for (uint32_t axis = 0; axis < count; axis++) {
        int64_t size = count == 1 ? (int64_t)x.tensor->count : x.tensor->shape.dims[axis];
        if (!machine_check(m, indices[axis], TAG_INT) ||
            !tensor_check_index(m, indices[axis].integer, size))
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

static Value update_element(Machine *m, Value x, Value element, const Value *indices,
                            uint32_t count, bool adds) {
    size_t position;
    if (!tensor_locate(m, x, indices, count, &position) || !machine_check(m, element, TAG_FLOAT))
        return VALUE_NONE;
    Tensor *tensor = tensor_unshare(m, x.tensor);
    if (tensor)
        tensor->elements[position] =
            adds ? tensor->elements[position] + element.real : element.real;
    return value_tensor(tensor);
}

Value tensor_index_add(Machine *m, Value x, Value addend, const Value *indices, uint32_t count) {
    return update_element(m, x, addend, indices, count, true);
}

Value tensor_index_set(Machine *m, Value x, Value element, const Value *indices, uint32_t count) {
    return update_element(m, x, element, indices, count, false);
}

// ---- Slices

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
        return tensor_check_index(m, *start, size);
    }
    return tensor_check_slice(m, *start, *length, size);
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

// Most slices are some indices and perhaps one range, such as t[i, j:k], and so are a single run.
// This finds those quickly, and returns false for any other, or if anything is wrong.
ALWAYS_INLINE bool find_single_run(Value x, const Value *bounds, uint32_t count, Window *window) {
    if (x.tag != TAG_TENSOR || count % 2 || count / 2 > x.tensor->shape.rank)
        return false;
    const Shape *whole = &x.tensor->shape;
    size_t offset = 0, run = 1;
    uint32_t axis = 0, rank = 0;
    for (; axis < count / 2; axis++, bounds += 2) {
        uint64_t start = (uint64_t)bounds[0].integer, length = (uint64_t)bounds[1].integer;
        uint64_t size = (uint64_t)whole->dims[axis];
        if (bounds[0].tag != TAG_INT || bounds[1].tag != TAG_INT || start >= size || rank)
            return false;
        if (bounds[1].integer != SLICE_DROP_AXIS) {
            if (length > size - start)
                return false;
            window->shape.dims[rank++] = (int64_t)length;
            run = (size_t)length;
        }
        offset = offset * (size_t)size + (size_t)start;
    }
    for (; axis < whole->rank; axis++) {
        offset *= (size_t)whole->dims[axis];
        run *= (size_t)(window->shape.dims[rank++] = whole->dims[axis]);
        KEEP_SCALAR;
    }
    window->shape.rank = rank;
    window->offset = offset;
    window->run = run;
    window->axis_count = 0;
    return rank > 0;
}

static bool find_any_window(Machine *m, Value x, const Value *bounds, uint32_t count,
                            Window *window) {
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

ALWAYS_INLINE bool find_window(Machine *m, Value x, const Value *bounds, uint32_t count,
                               Window *window) {
    return find_single_run(x, bounds, count, window) ||
           find_any_window(m, x, bounds, count, window);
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

VECTORISED static void add_run(double *restrict totals, const double *restrict addends,
                               size_t count) {
    for (size_t i = 0; i < count; i++)
        totals[i] += addends[i];
}

ALWAYS_INLINE void update_run(double *run, const double *part, size_t count, bool adds) {
    if (count == 1)
        *run = adds ? *run + *part : *part;
    else if (adds)
        add_run(run, part, count);
    else
        memcpy(run, part, count * sizeof(double));
}

static Value copy_window(Machine *m, const Tensor *whole, const Window *window) {
    Tensor *part = tensor_new(m, &window->shape);
    for (size_t i = 0; part && i * window->run < part->count; i++)
        update_run(&part->elements[i * window->run], &whole->elements[run_offset(window, i)],
                   window->run, false);
    return tensor_finish(m, part);
}

Value tensor_slice(Machine *m, Value x, const Value *bounds, uint32_t count) {
    Window window;
    return find_window(m, x, bounds, count, &window) ? copy_window(m, x.tensor, &window)
                                                     : VALUE_NONE;
}

// The tape could keep a view for long, and every later update of x would then have to copy x.
Value tensor_share_slice(Machine *m, Value x, const Value *bounds, uint32_t count) {
    Window window;
    if (!find_window(m, x, bounds, count, &window))
        return VALUE_NONE;
    if (window.axis_count || window.shape.rank == 0 || m->tape.is_recording)
        return copy_window(m, x.tensor, &window);
    return value_tensor(tensor_share(m, x.tensor, window.offset, window.run, &window.shape));
}

static Value update_slice(Machine *m, Value x, Value y, const Value *bounds, uint32_t count,
                          bool adds) {
    Window window;
    if (find_single_run(x, bounds, count, &window) && value_is_spare_tensor(x) &&
        y.tag == TAG_TENSOR && tensor_has_shape(y.tensor, &window.shape)) {
        update_run(x.tensor->elements + window.offset, y.tensor->elements, window.run, adds);
        return value_retain(value_tensor(x.tensor));
    }
    View part;
    if (!find_any_window(m, x, bounds, count, &window) || !tensor_view(m, &y, &part))
        return VALUE_NONE;
    if (!shape_equal(&window.shape, part.shape))
        return machine_bad_shapes(m, "a slice", &window.shape, part.shape);
    Tensor *tensor = tensor_unshare(m, x.tensor);
    for (size_t i = 0; tensor && i * window.run < part.count; i++)
        update_run(&tensor->elements[run_offset(&window, i)], &part.elements[i * window.run],
                   window.run, adds);
    return value_tensor(tensor);
}

Value tensor_slice_add(Machine *m, Value x, Value addend, const Value *bounds, uint32_t count) {
    return update_slice(m, x, addend, bounds, count, true);
}

Value tensor_slice_set(Machine *m, Value x, Value part, const Value *bounds, uint32_t count) {
    return update_slice(m, x, part, bounds, count, false);
}

// ---- Rows at a vector of indices

static bool check_real_index(Machine *m, double index, int64_t size) {
    int64_t whole;
    if (scalar_truncate(index, &whole) == FAULT_NONE && (double)whole == index)
        return tensor_check_index(m, whole, size);
    machine_fail_with_floats(m, "index-out-of-range",
                             isfinite(index) && index == floor(index)
                                 ? "Index %s is out of range"
                                 : "Index %s is not a whole number",
                             index, 0);
    return false;
}

// Checks the indices, and gives the shape of the rows that they name, stacked.
static bool find_rows(Machine *m, Value x, Value indices, Shape *shape) {
    if (!machine_check(m, x, TAG_TENSOR) || !machine_check(m, indices, TAG_TENSOR))
        return false;
    *shape = x.tensor->shape;
    if (indices.tensor->shape.rank != 1) {
        machine_bad_shapes(m, "take", shape, &indices.tensor->shape);
        return false;
    }
    for (size_t i = 0; i < indices.tensor->count; i++)
        if (!check_real_index(m, indices.tensor->elements[i], shape->dims[0]))
            return false;
    shape->dims[0] = (int64_t)indices.tensor->count;
    return true;
}

Value tensor_take(Machine *m, Value x, Value indices) {
    Shape shape;
    Tensor *rows = find_rows(m, x, indices, &shape) ? tensor_new(m, &shape) : NULL;
    if (!rows || rows->count == 0)
        return value_tensor(rows);
    size_t width = rows->count / indices.tensor->count;
    const double *at = indices.tensor->elements;
    for (size_t i = 0; i < indices.tensor->count; i++)
        update_run(rows->elements + i * width, x.tensor->elements + (size_t)at[i] * width, width,
                   false);
    return value_tensor(rows);
}

Value tensor_take_add(Machine *m, Value x, Value addend, Value indices) {
    Shape shape;
    if (!find_rows(m, x, indices, &shape) || !machine_check(m, addend, TAG_TENSOR))
        return VALUE_NONE;
    const Tensor *rows = addend.tensor;
    if (!shape_equal(&shape, &rows->shape))
        return machine_bad_shapes(m, "take", &shape, &rows->shape);
    Tensor *tensor = tensor_unshare(m, x.tensor);
    if (!tensor || rows->count == 0)
        return value_tensor(tensor);
    size_t width = rows->count / indices.tensor->count;
    const double *at = indices.tensor->elements;
    for (size_t i = 0; i < indices.tensor->count; i++)
        update_run(tensor->elements + (size_t)at[i] * width, rows->elements + i * width, width,
                   true);
    return value_tensor(tensor);
}
