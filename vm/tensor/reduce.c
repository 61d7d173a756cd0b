// Reductions along an axis or over everything, and softmax.
#include "vm/kernel/kernel.h"
#include "vm/tensor/tensor.h"

// A tensor of x's shape that a kernel may write to: x itself, if nothing else refers to it.
static Tensor *writable_like(Machine *m, Value x, const View *view) {
    return value_is_spare_tensor(x) ? value_retain(x).tensor : tensor_new(m, view->shape);
}

static bool logsumexp(Machine *m, Tensor *out, Value x, const View *view, const AxisSplit *split) {
    Tensor *sums = tensor_new_like(m, out);
    Tensor *powers = sums ? writable_like(m, x, view) : NULL;
    if (!powers)
        return false;
    kernel_logsumexp(out->elements, view->elements, split->blocks, split->length, split->width,
                     powers->elements, sums->elements);
    object_release(&m->heap, &powers->object);
    object_release(&m->heap, &sums->object);
    return true;
}

static Value fail_empty(Machine *m, Opcode op) {
    const char *name = op == OP_MEAN     ? "mean"
                       : op == OP_MAX    ? "max"
                       : op == OP_MIN    ? "min"
                       : op == OP_ARGMAX ? "argmax"
                       : op == OP_ARGMIN ? "argmin"
                                         : "logsumexp";
    return machine_fail(m, "empty-tensor", "%s of an empty tensor", name);
}

Value tensor_reduce(Machine *m, Opcode op, Value x, int32_t axis) {
    View view;
    AxisSplit split;
    if (!tensor_view(m, &x, &view) || !tensor_split(m, view.shape, axis, &split))
        return VALUE_NONE;
    size_t blocks = split.blocks, length = split.length, width = split.width;
    if (length == 0 && op != OP_SUM)
        return fail_empty(m, op);
    Tensor *out = tensor_new(m, &split.rest);
    if (!out || out->count == 0)
        return value_tensor(out);
    if (op == OP_SUM || op == OP_MEAN)
        kernel_sum_along(out->elements, view.elements, blocks, length, width);
    else if (op == OP_MAX || op == OP_MIN)
        kernel_extreme_along(out->elements, view.elements, blocks, length, width, op == OP_MAX);
    else if (op == OP_ARGMAX || op == OP_ARGMIN)
        kernel_find_along(out->elements, view.elements, blocks, length, width, op == OP_ARGMAX);
    else if (!logsumexp(m, out, x, &view, &split))
        return VALUE_NONE;
    for (size_t i = 0; op == OP_MEAN && i < out->count; i++)
        out->elements[i] /= (double)length;
    return tensor_finish(m, out);
}

Value tensor_softmax(Machine *m, Value x, int32_t axis) {
    View view;
    AxisSplit split;
    if (!tensor_view(m, &x, &view) || !tensor_split(m, view.shape, axis, &split))
        return VALUE_NONE;
    if (view.count == 0)
        return value_retain(value_tensor(x.tensor));
    Tensor *totals = tensor_new(m, &split.rest);
    Tensor *out = totals ? writable_like(m, x, &view) : NULL;
    if (!out)
        return VALUE_NONE;
    kernel_softmax(out->elements, view.elements, split.blocks, split.length, split.width,
                   totals->elements);
    object_release(&m->heap, &totals->object);
    return tensor_finish(m, out);
}

Value tensor_find_extreme(Machine *m, Opcode op, Value x) {
    if (!machine_check(m, x, TAG_TENSOR))
        return VALUE_NONE;
    if (x.tensor->count == 0)
        return fail_empty(m, op);
    return value_int(
        (int64_t)kernel_find_extreme(x.tensor->elements, x.tensor->count, op == OP_ARGMAX));
}

Value tensor_find_along(Machine *m, bool is_maximum, Value x, int32_t axis) {
    return tensor_reduce(m, is_maximum ? OP_ARGMAX : OP_ARGMIN, x, axis);
}

Value tensor_norm(Machine *m, Value x) {
    View view;
    if (!tensor_view(m, &x, &view))
        return VALUE_NONE;
    return value_float(kernel_norm(view.elements, view.count));
}
