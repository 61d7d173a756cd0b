// `uniform` and `normal`.
#include "vm/kernel/kernel.h"
#include "vm/tensor/tensor.h"

Value tensor_random(Machine *m, Opcode op, Value seed, const Value *sizes, uint32_t rank) {
    Shape shape;
    if (!machine_check(m, seed, TAG_INT) || !tensor_read_sizes(m, sizes, rank, &shape))
        return VALUE_NONE;
    Tensor *out = tensor_new(m, &shape);
    if (out)
        (op == OP_NORMAL ? kernel_normal : kernel_uniform)(out->elements, out->count, seed.integer);
    return tensor_finish(m, out);
}
