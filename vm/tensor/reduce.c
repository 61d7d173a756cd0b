// Reductions along an axis or over everything, and softmax. A NaN wins every maximum and minimum.
#include <string.h>

#include "vm/tensor/tensor.h"

// A long row is folded in this many interleaved parts. The order of a sum then does not depend on
// the processor, and the parts fill its vectors.
enum { PARTS = 16 };

ALWAYS_INLINE double fold_row(Opcode op, const double *row, size_t length) {
    double total = row[0];
    size_t i = 1;
    if (length >= 2 * PARTS) {
        double parts[PARTS];
        memcpy(parts, row, sizeof parts);
        for (i = PARTS; i + PARTS <= length; i += PARTS) {
#pragma omp simd
            for (size_t j = 0; j < PARTS; j++)
                parts[j] = scalar_value(op, parts[j], row[i + j]);
        }
        total = parts[0];
        for (size_t j = 1; j < PARTS; j++)
            total = scalar_value(op, total, parts[j]);
    }
    for (; i < length; i++)
        total = scalar_value(op, total, row[i]);
    return total;
}

ALWAYS_INLINE void fold_with(Opcode op, double *out, const double *in, const AxisSplit *split) {
    size_t length = split->length, width = split->width;
    for (size_t block = 0; block < split->blocks; block++, out += width, in += length * width) {
        if (width == 1) {
            *out = fold_row(op, in, length);
            continue;
        }
        memcpy(out, in, width * sizeof(double));
        for (size_t i = 1; i < length; i++) {
#pragma omp simd
            for (size_t j = 0; j < width; j++)
                out[j] = scalar_value(op, out[j], in[i * width + j]);
        }
    }
}

// The axis is not empty.
VECTORISED static void fold(Opcode op, double *out, const double *in, const AxisSplit *split) {
    if (op == OP_MAX)
        fold_with(OP_MMAXIMUM, out, in, split);
    else if (op == OP_MIN)
        fold_with(OP_MMINIMUM, out, in, split);
    else
        fold_with(OP_TADD, out, in, split);
}

ALWAYS_INLINE void spread_with(Opcode op, double *out, const double *in, const double *totals,
                               const AxisSplit *split) {
    size_t length = split->length, width = split->width, size = length * width;
    for (size_t block = 0; block < split->blocks; block++, in += size, out += size) {
        const double *row = totals + block * width;
        if (width == 1) {
            double total = *row;
#pragma omp simd
            for (size_t i = 0; i < length; i++)
                out[i] = scalar_value(op, in[i], total);
            continue;
        }
        for (size_t i = 0; i < size; i += width) {
#pragma omp simd
            for (size_t j = 0; j < width; j++)
                out[i + j] = scalar_value(op, in[i + j], row[j]);
        }
    }
}

// Subtracts from each element, or divides it by, what its row reduced to.
VECTORISED static void spread(Opcode op, double *out, const double *in, const double *totals,
                              const AxisSplit *split) {
    if (op == OP_TSUB)
        spread_with(OP_TSUB, out, in, totals, split);
    else
        spread_with(OP_TDIV, out, in, totals, split);
}

static Lane lane_of(const Tensor *tensor) {
    return (Lane){tensor->elements, false};
}

// exp(x - shift), where the shift is each row's maximum, or 0 if that is infinite.
static Tensor *shifted_exponentials(Machine *m, Value x, const View *view, const AxisSplit *split,
                                    Tensor *shifts) {
    bool is_spare = x.tag == TAG_TENSOR && x.object->references == 1;
    Tensor *powers = is_spare ? value_retain(x).tensor : tensor_new(m, view->shape);
    if (!powers)
        return NULL;
    fold(OP_MAX, shifts->elements, view->elements, split);
    for (size_t i = 0; i < shifts->count; i++)
        shifts->elements[i] = isinf(shifts->elements[i]) ? 0 : shifts->elements[i];
    spread(OP_TSUB, powers->elements, view->elements, shifts->elements, split);
    elementwise_run(OP_MEXP, powers->elements, lane_of(powers), lane_of(powers), powers->count);
    return powers;
}

static bool logsumexp(Machine *m, Tensor *out, Value x, const View *view, const AxisSplit *split) {
    Tensor *sums = tensor_new_like(m, out);
    Tensor *powers = sums ? shifted_exponentials(m, x, view, split, out) : NULL;
    if (!powers)
        return false;
    fold(OP_SUM, sums->elements, powers->elements, split);
    for (size_t i = 0; i < out->count; i++)
        out->elements[i] += log(sums->elements[i]);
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
    if (split.length == 0 && op != OP_SUM)
        return fail_empty(m, op);
    Tensor *out = tensor_new(m, &split.rest);
    if (!out)
        return VALUE_NONE;
    if (view.count == 0)
        memset(out->elements, 0, out->count * sizeof(double));
    else if (op != OP_LOGSUMEXP)
        fold(op, out->elements, view.elements, &split);
    else if (!logsumexp(m, out, x, &view, &split))
        return VALUE_NONE;
    for (size_t i = 0; op == OP_MEAN && i < out->count; i++)
        out->elements[i] /= (double)split.length;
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
    Tensor *powers = totals ? shifted_exponentials(m, x, &view, &split, totals) : NULL;
    if (!powers)
        return VALUE_NONE;
    fold(OP_SUM, totals->elements, powers->elements, &split);
    spread(OP_TDIV, powers->elements, powers->elements, totals->elements, &split);
    object_release(&m->heap, &totals->object);
    return tensor_finish(m, powers);
}

// A vector loop finds the first stretch that holds the extreme, and only that one is searched.
Value tensor_find_extreme(Machine *m, Opcode op, Value x) {
    enum { STRETCH = 1024 };
    if (!machine_check(m, x, TAG_TENSOR))
        return VALUE_NONE;
    if (x.tensor->count == 0)
        return fail_empty(m, op);
    const double *elements = x.tensor->elements;
    size_t count = x.tensor->count, best = 0;
    double extreme = elements[0];
    for (size_t start = 0; start < count && !isnan(extreme); start += STRETCH) {
        size_t length = count - start < STRETCH ? count - start : STRETCH;
        double found;
        fold(op == OP_ARGMAX ? OP_MAX : OP_MIN, &found, elements + start,
             &(AxisSplit){.blocks = 1, .length = length, .width = 1});
        if (!(op == OP_ARGMAX ? found <= extreme : found >= extreme)) {
            extreme = found;
            best = start;
        }
    }
    while (elements[best] != extreme && !isnan(elements[best]))
        best++;
    return value_int((int64_t)best);
}
