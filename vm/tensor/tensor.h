// The instructions on tensors. Each checks the kinds and shapes of its operands, borrows them, and
// returns a new reference or VALUE_NONE. The caller is about to release the operands, so one that
// has no other reference may be overwritten and returned. A float stands for a tensor of rank 0.
#pragma once

#include <inttypes.h>

#include "bytecode/fusion.h"
#include "vm/kernel/vector.h"
#include "vm/machine.h"

#define VECTORISED KERNEL_VECTORISED
#if defined(__x86_64__) && defined(__GLIBC__)
#define HAS_AVX512 __builtin_cpu_supports("avx512f")
#else
#define HAS_AVX512 false
#endif

// No compiler vectorises a loop that has this in it, or makes that loop into a call of memcpy.
#define KEEP_SCALAR __asm__ volatile("")

// ---- tensor.c

// A tensor whose shape is still to be set, or NULL if the run has failed. It holds `count` elements
// if `is_holder`, and is otherwise to be a view or an outline.
ALWAYS_INLINE Tensor *tensor_allocate(Machine *m, size_t count, bool is_holder) {
    Tensor *tensor = heap_allocate(&m->heap, tensor_bytes(is_holder ? count : 0));
    if (UNLIKELY(!tensor)) {
        machine_stop(m, VM_MEMORY_LIMIT);
        return NULL;
    }
    char *elements = (char *)(tensor + 1);
    if (is_holder && count >= TENSOR_ALIGNED_FROM)
        elements += -(uintptr_t)elements % TENSOR_ALIGNMENT;
    tensor->object = (Object){{1}, TAG_TENSOR, is_holder};
    tensor->elements = is_holder ? (double *)elements : NULL;
    tensor->count = count;
    tensor->owner = NULL;
    return tensor;
}

// Copies only the axes that exist. A shape has often just been written an axis at a time, and a
// processor stalls if it must read that back in wider pieces.
ALWAYS_INLINE void tensor_set_shape(Tensor *tensor, const Shape *shape) {
    tensor->shape.rank = shape->rank;
    tensor->shape.dims[0] = shape->dims[0];
    for (uint32_t axis = 1; axis < shape->rank; axis++) {
        tensor->shape.dims[axis] = shape->dims[axis];
        KEEP_SCALAR;
    }
}

ALWAYS_INLINE bool tensor_has_shape(const Tensor *tensor, const Shape *shape) {
    if (tensor->shape.rank != shape->rank || tensor->shape.dims[0] != shape->dims[0])
        return false;
    for (uint32_t axis = 1; axis < shape->rank; axis++)
        if (tensor->shape.dims[axis] != shape->dims[axis])
            return false;
    return true;
}

// The shape has been checked and has a rank. The elements are not set. NULL if the run has failed.
Tensor *tensor_new(Machine *m, const Shape *shape);
Tensor *tensor_new_vector(Machine *m, size_t count);
// A new reference to the tensor if it has no other owner, and otherwise a copy.
Tensor *tensor_unshare(Machine *m, Tensor *tensor);

ALWAYS_INLINE Tensor *tensor_new_like(Machine *m, const Tensor *like) {
    Tensor *tensor = tensor_allocate(m, like->count, true);
    if (LIKELY(tensor))
        tensor_set_shape(tensor, &like->shape);
    return tensor;
}

// This is tensor_unshare for a caller that will set every element, so nothing is copied.
ALWAYS_INLINE Tensor *tensor_reuse(Machine *m, Tensor *tensor) {
    return tensor_is_spare(tensor) ? value_retain(value_tensor(tensor)).tensor
                                   : tensor_new_like(m, tensor);
}

// A tensor of `count` adjacent elements of another, from `offset` on. It is a view unless it is so
// small that a copy is as cheap.
Tensor *tensor_share(Machine *m, Tensor *whole, size_t offset, size_t count, const Shape *shape);
Tensor *tensor_new_outline(Machine *m, const Tensor *like);
// Takes over the reference. A tensor of rank 0, which only a kernel may hold, becomes its float.
Value tensor_finish(Machine *m, Tensor *tensor);

// A float or a tensor as a tensor.
typedef struct {
    const Shape *shape;
    const double *elements;
    size_t count;
} View;

// It points into `value`.
bool tensor_view(Machine *m, const Value *value, View *view);

static inline bool tensor_check_length(Machine *m, int64_t length) {
    if (UNLIKELY(length < 0))
        machine_fail(m, "invalid-size", "Negative size %" PRId64, length);
    return length >= 0;
}

bool tensor_read_sizes(Machine *m, const Value *sizes, uint32_t rank, Shape *shape);

// A shape as blocks of `length` rows of `width` elements, where rows lie along one axis.
typedef struct {
    size_t blocks, length, width;
    Shape rest; // without that axis
} AxisSplit;

// AXIS_ALL makes one row of each element.
bool tensor_split(Machine *m, const Shape *shape, int32_t axis, AxisSplit *split);

// ---- arrange.c

Value tensor_create(Machine *m, const Value *elements, uint32_t count);
Value tensor_fill(Machine *m, Value element, const Value *sizes, uint32_t rank);
Value tensor_range(Machine *m, Value first, Value count);
Value tensor_eye(Machine *m, Value order);
Value tensor_size(Machine *m, Value x, int32_t axis);
Value tensor_reshape(Machine *m, Value x, const Value *sizes, uint32_t rank);
Value tensor_reshape_like(Machine *m, Value x, Value like);
Value tensor_broadcast(Machine *m, Value x, Value like, int32_t axis);
Value tensor_spread(Machine *m, Value x, Value length, int32_t axis);
Value tensor_transpose(Machine *m, Value x);
Value tensor_permute(Machine *m, Value x, int32_t order);
Value tensor_concat(Machine *m, Value x, Value y);

// ---- subscript.c

// Each of these two records its failure and returns false.
MACHINE_COLD bool tensor_fail_index(Machine *m, int64_t index, int64_t size);
MACHINE_COLD bool tensor_fail_slice(Machine *m, int64_t start, int64_t length, int64_t size);

ALWAYS_INLINE bool tensor_check_index(Machine *m, int64_t index, int64_t size) {
    return LIKELY(index >= 0 && index < size) || tensor_fail_index(m, index, size);
}

ALWAYS_INLINE bool tensor_check_slice(Machine *m, int64_t start, int64_t length, int64_t size) {
    return LIKELY(start >= 0 && length >= 0 && start <= size && length <= size - start) ||
           tensor_fail_slice(m, start, length, size);
}

// One index counts through all the elements. Otherwise there is one for each axis.
bool tensor_locate(Machine *m, Value x, const Value *indices, uint32_t count, size_t *position);
Value tensor_index(Machine *m, Value x, const Value *indices, uint32_t count);
Value tensor_index_add(Machine *m, Value x, Value addend, const Value *indices, uint32_t count);
Value tensor_index_set(Machine *m, Value x, Value element, const Value *indices, uint32_t count);
// `bounds` has a start and a length for each of some leading axes.
Value tensor_slice(Machine *m, Value x, const Value *bounds, uint32_t count);
Value tensor_share_slice(Machine *m, Value x, const Value *bounds, uint32_t count);
Value tensor_slice_add(Machine *m, Value x, Value addend, const Value *bounds, uint32_t count);
Value tensor_slice_set(Machine *m, Value x, Value part, const Value *bounds, uint32_t count);
Value tensor_take(Machine *m, Value x, Value indices);
Value tensor_take_add(Machine *m, Value x, Value addend, Value indices);

// ---- order.c

Value tensor_sort(Machine *m, Opcode op, Value x);
Value tensor_cumsum(Machine *m, Opcode op, Value x, int32_t axis);

// ---- matrix.c

Value tensor_solve(Machine *m, Value a, Value b);
Value tensor_logdet(Machine *m, Value a);
Value tensor_cholesky(Machine *m, Value a);
Value tensor_eigh(Machine *m, Value a);

// ---- elementwise.c

// An operand of an element-wise loop.
typedef struct {
    const double *elements;
    bool is_repeated; // it is one float, for every position
} Lane;

// The fault of an element-wise step, and the elements that caused it.
typedef struct {
    Fault fault;
    double x, y;
} Failure;

// Squares are most of all powers, and the library is slow on a negative base. So with a float for
// the exponent, a square and its slope are multiplied out.
static inline bool elementwise_is_square(Opcode op, double exponent) {
    return (op == OP_MPOW || op == OP_MPOW_BELOW) && exponent == 2;
}

// At most one lane is repeated, and an instruction of one operand is given it twice. `out` may be
// either operand. If an element fails, it returns false and describes the first such in `failure`.
bool elementwise_run(Opcode op, double *out, Lane x, Lane y, size_t count, Failure *failure);
Value tensor_elementwise(Machine *m, Opcode op, Value x, Value y);

// A chain runs all its steps on one strip of elements, then on the next. A strip is so short that
// its loops unroll, and that reading memory overlaps with computing.
enum { STRIP = 64 };

// Where a step finds each strip: further along a tensor, or always in the same buffer.
typedef struct {
    double *start;
    size_t advances; // SIZE_MAX or 0, as a mask for the strip's position
} Track;

typedef struct {
    Track x, y, out;
    Opcode op;
    bool hands_on; // only the next step reads `out`, and both can hold a strip
} StripStep;

// Whether such a step can take its strip from the last one in registers, and leave it there.
bool elementwise_holds_strip(Opcode op);

// Runs over `count` elements, a multiple of STRIP. A step that fails is cut off, with those after
// it, by lowering `step_count`; the rest go on, in case one of them fails too.
void elementwise_run_strips(const StripStep *steps, uint32_t *step_count, size_t count,
                            Failure *failure);

// A tensor this small is not worth a call for each step. Its chain runs on one vector of elements
// at a time instead, with every step inline.
enum { SHORT_CHAIN_ELEMENTS = 24 };

// Runs a chain over at most that many elements. If a step fails it returns false, and then has
// written nothing.
bool elementwise_run_short(const FusionStep *steps, uint32_t step_count, const Value *inputs,
                           uint32_t input_count, double *out, size_t count);

// ---- fused.c

typedef struct FusionPlan FusionPlan;

// The plan for a verified payload of FUSED, which lasts as long as the program.
const FusionPlan *fusion_plan(Machine *m, Program *program, Text payload);
// Unlike the rest it uses up its inputs, as `operate` does.
Value fusion_run(Machine *m, const FusionPlan *plan, Value *inputs);

// ---- reduce.c

Value tensor_reduce(Machine *m, Opcode op, Value x, int32_t axis);
Value tensor_softmax(Machine *m, Value x, int32_t axis);
Value tensor_find_extreme(Machine *m, Opcode op, Value x);
// The positions of the extremes along an axis, as floats.
Value tensor_find_along(Machine *m, bool is_maximum, Value x, int32_t axis);
Value tensor_norm(Machine *m, Value x);

// ---- product.c

Value tensor_dot(Machine *m, Value x, Value y, int32_t flags);
Value tensor_outer(Machine *m, Value x, Value y);
// In these two, zero times an infinity or a NaN is zero.
Value tensor_dot_times(Machine *m, Value x, Value y, int32_t flags);
Value tensor_outer_times(Machine *m, Value x, Value y);

// ---- random.c

Value tensor_random(Machine *m, Opcode op, Value seed, const Value *sizes, uint32_t rank);
