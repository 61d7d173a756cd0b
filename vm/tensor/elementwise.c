// A vector loop for each element-wise row of bytecode/operations.def.
//
// A result may overwrite its operand, and yet an error must name the element at fault. So an
// operation that can fail first tests a stretch of elements, and only then computes it.
#include <string.h>

#include "vm/tensor/tensor.h"

// glibc's libmvec has vector forms of these, but its header offers them only under -ffast-math.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
#define HAS_VECTOR_FORM __attribute__((simd("notinbranch"), const))
HAS_VECTOR_FORM double exp(double), log(double), sin(double), cos(double), pow(double, double);
#if __GLIBC_PREREQ(2, 35)
HAS_VECTOR_FORM double tanh(double), erf(double), log1p(double), expm1(double), tan(double),
    asin(double), acos(double), atan(double), sinh(double), cosh(double), hypot(double, double),
    atan2(double, double);
#endif
#endif

enum { WIDEST_VECTOR = 8, TESTED_STRETCH = 512 };

// Runs a statement on the elements x and y at each position i.
#define EACH(pragma, first, second, statement)           \
    _Pragma(pragma) for (size_t i = 0; i < count; i++) { \
        __attribute__((unused)) double x = (first);      \
        __attribute__((unused)) double y = (second);     \
        statement;                                       \
    }

// Computes every element, or returns false and computes none.
#define LOOP(first, second, value, fails, fault)                                               \
    if (FAULT_##fault != FAULT_NONE) {                                                         \
        int64_t failures = 0;                                                                  \
        EACH("omp simd reduction(| : failures)", first, second, failures |= (fails) ? 1LL : 0) \
        if (UNLIKELY(failures))                                                                \
            return false;                                                                      \
    }                                                                                          \
    EACH("omp simd", first, second, out[i] = (value))                                          \
    return true;

ALWAYS_INLINE double lane_at(Lane lane, size_t position) {
    return lane.elements[lane.is_repeated ? 0 : position];
}

ALWAYS_INLINE Lane lane_from(Lane lane, size_t position) {
    return (Lane){lane.elements + (lane.is_repeated ? 0 : position), lane.is_repeated};
}

// The loop for a kernel that must not be vectorised. It stops at an element that fails.
ALWAYS_INLINE bool loop_singly(Opcode op, double *out, Lane x, Lane y, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (scalar_fault(op, lane_at(x, i), lane_at(y, i)))
            return false;
    for (size_t i = 0; i < count; i++) {
        out[i] = scalar_value(op, lane_at(x, i), lane_at(y, i));
        KEEP_SCALAR;
    }
    return true;
}

#define ELEMENTWISE(name, pops, cost, value, fails, fault, ...)                            \
    VECTORISED static bool loop_##name(double *out, Lane left, Lane right, size_t count) { \
        const double *xs = left.elements, *ys = right.elements;                            \
        if (COST_##cost == COST_BRANCHES)                                                  \
            return loop_singly(OP_##name, out, left, right, count);                        \
        if ((pops) == 2 && left.is_repeated) {                                             \
            double repeated = *xs;                                                         \
            LOOP(repeated, ys[i], value, fails, fault)                                     \
        }                                                                                  \
        if ((pops) == 2 && right.is_repeated) {                                            \
            double repeated = *ys;                                                         \
            LOOP(xs[i], repeated, value, fails, fault)                                     \
        }                                                                                  \
        LOOP(xs[i], ys[i], value, fails, fault)                                            \
    }
#include "bytecode/operations.def"

ALWAYS_INLINE bool run_loop(Opcode op, double *out, Lane x, Lane y, size_t count) {
    switch ((int)op) {
        // clang-format off
#define ELEMENTWISE(name, ...) case OP_##name: return loop_##name(out, x, y, count);
#include "bytecode/operations.def"
    // clang-format on
    default: return true;
    }
}

// Describes the first of some elements that fails, and returns false.
MACHINE_COLD static bool find_failure(Opcode op, Lane x, Lane y, size_t count, Failure *failure) {
    for (size_t i = 0; i < count; i++) {
        Fault fault = scalar_fault(op, lane_at(x, i), lane_at(y, i));
        if (fault) {
            *failure = (Failure){fault, lane_at(x, i), lane_at(y, i)};
            break;
        }
    }
    return false;
}

ALWAYS_INLINE bool run_stretch(Opcode op, double *out, Lane x, Lane y, size_t count,
                               Failure *failure) {
    return run_loop(op, out, x, y, count) || find_failure(op, x, y, count, failure);
}

static bool run_stretches(Opcode op, double *out, Lane x, Lane y, size_t count, Failure *failure) {
    size_t stretch = opcode_table[op].traits & OPCODE_FAILS ? TESTED_STRETCH : count;
    for (size_t done = 0; done < count; done += stretch)
        if (!run_stretch(op, out + done, lane_from(x, done), lane_from(y, done),
                         smaller(stretch, count - done), failure))
            return false;
    return true;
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
static bool run_padded(Opcode op, double *out, Lane x, Lane y, size_t count, Failure *failure) {
    size_t tail = count % WIDEST_VECTOR, body = count - tail;
    if (body && !run_stretches(op, out, x, y, body, failure))
        return false;
    if (!tail)
        return true;
    double xs[WIDEST_VECTOR], ys[WIDEST_VECTOR], results[WIDEST_VECTOR];
    if (!run_stretches(op, results, pad(xs, x, body, tail), pad(ys, y, body, tail), WIDEST_VECTOR,
                       failure))
        return false;
    memcpy(out + body, results, tail * sizeof(double));
    return true;
}

bool elementwise_run(Opcode op, double *out, Lane x, Lane y, size_t count, Failure *failure) {
    if (scalar_cost(op) != COST_LIBRARY)
        return count <= TESTED_STRETCH ? run_stretch(op, out, x, y, count, failure)
                                       : run_stretches(op, out, x, y, count, failure);
    if (y.is_repeated && elementwise_is_square(op, *y.elements))
        return loop_TMUL(out, x, op == OP_MPOW ? x : (Lane){&(double){1}, true}, count);
    return run_padded(op, out, x, y, count, failure);
}

ALWAYS_INLINE double *strip_at(Track track, size_t position) {
    return track.start + (position & track.advances);
}

// One step of a chain. `count` is a constant multiple of WIDEST_VECTOR.
ALWAYS_INLINE bool run_step(Opcode op, double *out, const double *xs, const double *ys,
                            size_t count) {
    switch ((int)op) {
#define ELEMENTWISE(name, pops, cost, value, fails, fault, ...)                   \
    case OP_##name:                                                               \
        if (COST_##cost != COST_CHEAP)                                            \
            return loop_##name(out, (Lane){xs, false}, (Lane){ys, false}, count); \
        LOOP(xs[i], ys[i], value, fails, fault)
#include "bytecode/operations.def"
    default: return true;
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

VECTORISED static void run_strips(const StripStep *steps, uint32_t *step_count, size_t count,
                                  Failure *failure) {
    const StripStep *end = steps + *step_count;
    for (size_t position = 0; position < count; position += STRIP) {
        for (const StripStep *step = steps; step < end; step++) {
            if (step->hands_on) {
                step = run_arithmetic(step, position);
                continue;
            }
            const double *xs = strip_at(step->x, position), *ys = strip_at(step->y, position);
            if (UNLIKELY(!run_step(step->op, strip_at(step->out, position), xs, ys, STRIP))) {
                find_failure(step->op, (Lane){xs, false}, (Lane){ys, false}, STRIP, failure);
                end = step;
            }
        }
    }
    *step_count = (uint32_t)(end - steps);
}

// Clang 14 gives a VECTORISED function no symbol that another file can call.
void elementwise_run_strips(const StripStep *steps, uint32_t *step_count, size_t count,
                            Failure *failure) {
    run_strips(steps, step_count, count, failure);
}

// Fills a vector from an input. Lanes past the end repeat an element, so that they fail only if it
// does.
ALWAYS_INLINE void load_vector(double *restrict vector, const Value *input, size_t start,
                               size_t count) {
    if (input->tag == TAG_FLOAT) {
        double repeated = input->real;
#pragma omp simd
        for (size_t i = 0; i < WIDEST_VECTOR; i++)
            vector[i] = repeated;
        return;
    }
    const double *elements = input->tensor->elements + start, first = *elements;
#pragma omp simd
    for (size_t i = 0; i < WIDEST_VECTOR; i++)
        vector[i] = i < count ? elements[i] : first;
}

VECTORISED static bool run_short(const FusionStep *steps, uint32_t step_count, const Value *inputs,
                                 uint32_t input_count, double *out, size_t count) {
    _Alignas(64) double values[FUSION_MAX_INPUTS + FUSION_MAX_STEPS][WIDEST_VECTOR];
    _Alignas(64) double results[SHORT_CHAIN_ELEMENTS] = {0};
    for (size_t start = 0; start < count; start += WIDEST_VECTOR) {
        for (uint32_t i = 0; i < input_count; i++)
            load_vector(values[i], &inputs[i], start, count - start);
        for (uint32_t i = 0; i < step_count; i++) {
            const FusionStep *step = &steps[i];
            double *result = i + 1 == step_count ? results + start : values[input_count + i];
            if (UNLIKELY(!run_step(step->op, result, values[step->operands[0]],
                                   values[step->operands[1]], WIDEST_VECTOR)))
                return false;
        }
    }
    for (size_t start = 0; start < count; start += WIDEST_VECTOR) {
#pragma omp simd
        for (size_t i = 0; i < WIDEST_VECTOR; i++)
            if (i < count - start)
                out[start + i] = results[start + i];
    }
    return true;
}

bool elementwise_run_short(const FusionStep *steps, uint32_t step_count, const Value *inputs,
                           uint32_t input_count, double *out, size_t count) {
    return run_short(steps, step_count, inputs, input_count, out, count);
}

static Value on_floats(Machine *m, Opcode op, double x, double y) {
    Fault fault = scalar_fault(op, x, y);
    return fault ? machine_fault(m, fault, x, y) : value_float(scalar_value(op, x, y));
}

static Lane lane_of(const Value *value) {
    return value->tag == TAG_FLOAT ? (Lane){&value->real, true}
                                   : (Lane){value->tensor->elements, false};
}

Value tensor_elementwise(Machine *m, Opcode op, Value x, Value y) {
    if (x.tag == TAG_FLOAT && y.tag == TAG_FLOAT)
        return on_floats(m, op, x.real, y.real);
    if (!value_is_number(x) || !value_is_number(y))
        return machine_expected(m, "float or tensor", value_is_number(x) ? y : x);
    if (x.tag == y.tag && !tensor_has_shape(x.tensor, &y.tensor->shape))
        return machine_bad_shapes(m, "an element-wise operation", &x.tensor->shape,
                                  &y.tensor->shape);
    if (op == OP_MCONSTANT)
        return value_retain(value_tensor(x.tensor));
    Tensor *out = value_is_spare_tensor(x) ? value_retain(x).tensor
                                           : tensor_reuse(m, (y.tag == TAG_TENSOR ? y : x).tensor);
    if (!out)
        return VALUE_NONE;
    Failure failure = {0};
    if (elementwise_run(op, out->elements, lane_of(&x), lane_of(&y), out->count, &failure))
        return value_tensor(out);
    object_release(&m->heap, &out->object);
    return machine_fault(m, failure.fault, failure.x, failure.y);
}
