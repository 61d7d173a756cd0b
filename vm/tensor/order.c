// Instructions whose results depend on the order of elements: sorting, and running totals.
#include "vm/kernel/kernel.h"
#include "vm/tensor/tensor.h"

Value tensor_sort(Machine *m, Opcode op, Value x) {
    if (!machine_check(m, x, TAG_TENSOR))
        return VALUE_NONE;
    if (x.tensor->shape.rank != 1)
        return machine_bad_shapes(m, "sort", &x.tensor->shape, NULL);
    size_t count = x.tensor->count;
    Tensor *out = tensor_new_like(m, x.tensor);
    Tensor *scratch =
        tensor_new_vector(m, (op == OP_SORT ? kernel_sort_scratch : kernel_argsort_scratch)(count));
    if (!out || !scratch)
        return VALUE_NONE;
    (op == OP_SORT ? kernel_sort : kernel_argsort)(out->elements, x.tensor->elements, count,
                                                   scratch->elements);
    object_release(&m->heap, &scratch->object);
    return value_tensor(out);
}

Value tensor_cumsum(Machine *m, Opcode op, Value x, int32_t axis) {
    AxisSplit split;
    if (!machine_check(m, x, TAG_TENSOR) || !tensor_split(m, &x.tensor->shape, axis, &split))
        return VALUE_NONE;
    Tensor *out = tensor_reuse(m, x.tensor);
    if (out && out->count)
        kernel_cumsum(out->elements, x.tensor->elements, split.blocks, split.length, split.width,
                      op == OP_CUMSUM_BACK);
    return value_tensor(out);
}
