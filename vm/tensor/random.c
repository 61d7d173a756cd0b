// Random tensors, from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The seed is the key.
// The counter is the number of a pair of elements and a stream, one for each distribution.
#include <string.h>

#include "vm/tensor/tensor.h"

// Random123 refuses a processor that it has not been tried on. For RISC-V it uses plain C.
#ifdef __wasm__
#define __riscv 1 // NOLINT(bugprone-reserved-identifier)
#endif
#include <Random123/philox.h>

enum { STREAM_UNIFORM, STREAM_NORMAL };
enum { PAIRS = 128 };

// The middle of one of 2^52 equal parts of (0, 1).
ALWAYS_INLINE double to_unit_interval(uint32_t high, uint32_t low) {
    uint64_t bits = UINT64_C(0x3FF) << 52 | ((uint64_t)high << 32 | low) >> 12;
    double from_one_to_two;
    memcpy(&from_one_to_two, &bits, sizeof bits);
    return from_one_to_two - (1 - 0x1p-53);
}

VECTORISED static void draw(double *restrict firsts, double *restrict seconds, uint64_t seed,
                            uint32_t stream, uint64_t first_pair, size_t count) {
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    for (size_t i = 0; i < count; i++) {
        uint64_t pair = first_pair + i;
        philox4x32_ctr_t counter = {{(uint32_t)pair, (uint32_t)(pair >> 32), stream, 0}};
        philox4x32_ctr_t bits = philox4x32(counter, key);
        firsts[i] = to_unit_interval(bits.v[0], bits.v[1]);
        seconds[i] = to_unit_interval(bits.v[2], bits.v[3]);
    }
}

static void apply(Opcode op, double *out, const double *in, size_t count) {
    elementwise_run(op, out, (Lane){in, false}, (Lane){in, false}, count);
}

// The Box-Muller transform.
static void make_normal(double *firsts, double *seconds, size_t count) {
    double radii[PAIRS];
    apply(OP_MLOG, radii, firsts, count);
    for (size_t i = 0; i < count; i++) {
        radii[i] *= -2;
        seconds[i] *= 2 * M_PI;
    }
    apply(OP_MSQRT, radii, radii, count);
    apply(OP_MCOS, firsts, seconds, count);
    apply(OP_MSIN, seconds, seconds, count);
    for (size_t i = 0; i < count; i++) {
        firsts[i] *= radii[i];
        seconds[i] *= radii[i];
    }
}

VECTORISED static void interleave(double *restrict out, const double *firsts, const double *seconds,
                                  size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        out[2 * i] = firsts[i];
        out[2 * i + 1] = seconds[i];
    }
    if (count % 2)
        out[count - 1] = firsts[count / 2];
}

Value tensor_random(Machine *m, Opcode op, Value seed, const Value *sizes, uint32_t rank) {
    Shape shape;
    if (!machine_check(m, seed, TAG_INT) || !tensor_read_sizes(m, sizes, rank, &shape))
        return VALUE_NONE;
    Tensor *tensor = tensor_new(m, &shape);
    for (size_t done = 0; tensor && done < tensor->count; done += 2 * PAIRS) {
        size_t count = tensor->count - done < 2 * PAIRS ? tensor->count - done : 2 * PAIRS;
        double halves[2][PAIRS];
        draw(halves[0], halves[1], (uint64_t)seed.integer,
             op == OP_NORMAL ? STREAM_NORMAL : STREAM_UNIFORM, done / 2, (count + 1) / 2);
        if (op == OP_NORMAL)
            make_normal(halves[0], halves[1], (count + 1) / 2);
        interleave(tensor->elements + done, halves[0], halves[1], count);
    }
    return tensor_finish(m, tensor);
}
