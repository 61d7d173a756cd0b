// A vector loop for each row of bytecode/elementwise.def.
#include <string.h>

#include "vm/tensor/tensor.h"

// glibc's libmvec has vector forms of these, but its header offers them only under -ffast-math.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define HAS_VECTOR_FORM __attribute__((simd("notinbranch"), const))
HAS_VECTOR_FORM double exp(double), log(double), sin(double), cos(double), pow(double, double);
#if __GLIBC_PREREQ(2, 35)
HAS_VECTOR_FORM double tanh(double), erf(double);
#endif
#endif

enum { WIDEST_VECTOR = 8 };

#define LOOP(first, second, value, fails)                                            \
    _Pragma("omp simd reduction(| : failures)") for (size_t i = 0; i < count; i++) { \
        double x = (first);                                                          \
        __attribute__((unused)) double y = (second);                                 \
        failures |= (fails) ? INT64_C(1) : 0;                                        \
        out[i] = (value);                                                            \
    }

#define ELEMENTWISE(name, value, fails, fault)                                              \
    VECTORISED static Fault loop_##name(double *out, Lane left, Lane right, size_t count) { \
        const double *xs = left.elements, *ys = right.elements;                             \
        int64_t failures = 0;                                                               \
        if (opcode_has_two_operands(OP_##name) && left.is_repeated) {                       \
            double repeated = *xs;                                                          \
            LOOP(repeated, ys[i], value, fails)                                             \
        } else if (opcode_has_two_operands(OP_##name) && right.is_repeated) {               \
            double repeated = *ys;                                                          \
            LOOP(xs[i], repeated, value, fails)                                             \
        } else {                                                                            \
            LOOP(xs[i], ys[i], value, fails)                                                \
        }                                                                                   \
        return failures ? FAULT_##fault : FAULT_NONE;                                       \
    }
#include "bytecode/elementwise.def"

ALWAYS_INLINE Fault run_loop(Opcode op, double *out, Lane x, Lane y, size_t count) {
    switch ((int)op) {
        // clang-format off
#define ELEMENTWISE(name, ...) case OP_##name: return loop_##name(out, x, y, count);
#include "bytecode/elementwise.def"
    // clang-format on
    default: return FAULT_NONE;
    }
}

static bool calls_library(Opcode op) {
    return op == OP_MEXP || op == OP_MLOG || (op >= OP_MTANH && op <= OP_MERF) || op == OP_MPOW ||
           op == OP_MPOW_BELOW || op == OP_MPOW_LOG;
}

// The last `count` elements of a lane, with the last of all repeated to fill a vector.
static Lane pad(double vector[WIDEST_VECTOR], Lane lane, size_t offset, size_t count) {
    if (lane.is_repeated)
        return lane;
    for (size_t i = 0; i < WIDEST_VECTOR; i++)
        vector[i] = lane.elements[offset + (i < count ? i : count - 1)];
    return (Lane){vector, false};
}

// The library's vector and scalar forms round differently, so every element goes through the
// vector form: equal inputs then give equal results wherever they stand.
static Fault run_padded(Opcode op, double *out, Lane x, Lane y, size_t count) {
    size_t tail = count % WIDEST_VECTOR, body = count - tail;
    Fault fault = body ? run_loop(op, out, x, y, body) : FAULT_NONE;
    if (fault || !tail)
        return fault;
    double xs[WIDEST_VECTOR], ys[WIDEST_VECTOR], results[WIDEST_VECTOR];
    fault = run_loop(op, results, pad(xs, x, body, tail), pad(ys, y, body, tail), WIDEST_VECTOR);
    memcpy(out + body, results, tail * sizeof(double));
    return fault;
}

Fault elementwise_run(Opcode op, double *out, Lane x, Lane y, size_t count) {
    if (!calls_library(op))
        return run_loop(op, out, x, y, count);
    if (y.is_repeated && elementwise_is_square(op, *y.elements))
        return loop_TMUL(out, x, op == OP_MPOW ? x : (Lane){&(double){1}, true}, count);
    return run_padded(op, out, x, y, count);
}

ALWAYS_INLINE double *strip_at(Track track, size_t position) {
    return track.start + (position & track.advances);
}

ALWAYS_INLINE Fault run_strip(const StripStep *step, size_t position) {
    const size_t count = STRIP;
    const double *xs = strip_at(step->x, position), *ys = strip_at(step->y, position);
    double *out = strip_at(step->out, position);
    int64_t failures = 0;
    switch ((int)step->op) {
        // clang-format off
#define ELEMENTWISE(name, value, fails, fault) \
    case OP_##name: LOOP(xs[i], ys[i], value, fails) return failures ? FAULT_##fault : FAULT_NONE;
#include "bytecode/elementwise.def"
    // clang-format on
    default: return FAULT_NONE;
    }
}

// Only AVX-512 has the registers to hold a strip. Elsewhere the attempt is slower than storing it.
bool elementwise_holds_strip(Opcode op) {
    return HAS_AVX512 && (op == OP_TADD || op == OP_TSUB || op == OP_TMUL);
}

typedef double Vector __attribute__((vector_size(WIDEST_VECTOR * sizeof(double)), aligned(8)));

#define EACH_VECTOR _Pragma("GCC unroll 8") for (size_t i = 0; i < STRIP / WIDEST_VECTOR; i++)

// Runs arithmetic steps for as long as each hands on to the next, and returns the last. Storing a
// strip costs more than adding two, so only that one stores.
ALWAYS_INLINE const StripStep *run_arithmetic(const StripStep *step, size_t position) {
    Vector held[STRIP / WIDEST_VECTOR];
    const Vector *xs = (Vector *)strip_at(step->x, position);
    EACH_VECTOR held[i] = xs[i];
    for (bool holds_x = true;; step++) {
        const Vector *other = (Vector *)strip_at(holds_x ? step->y : step->x, position);
        if (step->op == OP_TMUL)
            EACH_VECTOR held[i] *= other[i];
        else if (step->op == OP_TADD)
            EACH_VECTOR held[i] += other[i];
        else if (holds_x)
            EACH_VECTOR held[i] -= other[i];
        else
            EACH_VECTOR held[i] = other[i] - held[i];
        if (!step->hands_on)
            break;
        holds_x = step[1].x.start == step->out.start;
    }
    Vector *out = (Vector *)strip_at(step->out, position);
    EACH_VECTOR out[i] = held[i];
    return step;
}

VECTORISED static Fault run_strips(const StripStep *steps, uint32_t *step_count, size_t count) {
    Fault earliest = FAULT_NONE;
    const StripStep *end = steps + *step_count;
    for (size_t position = 0; position < count; position += STRIP) {
        for (const StripStep *step = steps; step < end; step++) {
            if (step->hands_on) {
                step = run_arithmetic(step, position);
                continue;
            }
            Fault fault = run_strip(step, position);
            if (UNLIKELY(fault)) {
                earliest = fault;
                end = step;
            }
        }
    }
    *step_count = (uint32_t)(end - steps);
    return earliest;
}

// Clang 14 gives a VECTORISED function no symbol that another file can call.
Fault elementwise_run_strips(const StripStep *steps, uint32_t *step_count, size_t count) {
    return run_strips(steps, step_count, count);
}

static Value on_floats(Machine *m, Opcode op, double x, double y) {
    Fault fault = scalar_fault(op, x, y);
    return fault ? machine_fault(m, fault) : value_float(scalar_value(op, x, y));
}

static Lane lane_of(const Value *value) {
    return value->tag == TAG_FLOAT ? (Lane){&value->real, true}
                                   : (Lane){value->tensor->elements, false};
}

static bool is_spare(Value value) {
    return value.tag == TAG_TENSOR && value.object->references == 1;
}

Value tensor_elementwise(Machine *m, Opcode op, Value x, Value y) {
    if (x.tag == TAG_FLOAT && y.tag == TAG_FLOAT)
        return on_floats(m, op, x.real, y.real);
    if (!value_is_number(x) || !value_is_number(y))
        return machine_expected(m, "float or tensor", value_is_number(x) ? y : x);
    if (x.tag == y.tag && !shape_equal(&x.tensor->shape, &y.tensor->shape))
        return machine_bad_shapes(m, "an element-wise operation", &x.tensor->shape,
                                  &y.tensor->shape);
    Tensor *out = is_spare(x)   ? value_retain(x).tensor
                  : is_spare(y) ? value_retain(y).tensor
                                : tensor_new_like(m, x.tag == TAG_TENSOR ? x.tensor : y.tensor);
    if (!out)
        return VALUE_NONE;
    Fault fault = elementwise_run(op, out->elements, lane_of(&x), lane_of(&y), out->count);
    return fault ? machine_fault(m, fault) : value_tensor(out);
}
