// Random numbers, from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). The seed is the key.
// The counter is the number of a pair of elements and a stream, one for each distribution.
//
// A seed must give the same bits on every processor, but the C library's log, sin and cos round
// differently from one to the next. So this file has its own, made of operations that IEEE 754
// defines exactly. They need only cover the arguments that the generator can produce.
#include <stdint.h>
#include <string.h>

#include "vm/kernel/kernel.h"
#include "vm/kernel/vector.h"

// Random123 refuses a processor that it has not been tried on. For RISC-V it uses plain C.
#ifdef __wasm__
#define __riscv 1 // NOLINT(bugprone-reserved-identifier)
#endif
#include <Random123/philox.h>

typedef enum { STREAM_UNIFORM, STREAM_NORMAL } Stream;
enum { PAIRS = 128, FRACTION_BITS = 52 };

KERNEL_INLINE double from_bits(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

KERNEL_INLINE uint64_t to_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

// The middle of one of 2^52 equal parts of (0, 1).
KERNEL_INLINE double to_unit_interval(uint32_t high, uint32_t low) {
    return from_bits(to_bits(1) | ((uint64_t)high << 32 | low) >> 12) - (1 - 0x1p-53);
}

KERNEL_VECTORISED static void draw(double *restrict firsts, double *restrict seconds, uint64_t seed,
                                   Stream stream, uint64_t first_pair, size_t count) {
    philox4x32_key_t key = {{(uint32_t)seed, (uint32_t)(seed >> 32)}};
    for (size_t i = 0; i < count; i++) {
        uint64_t pair = first_pair + i;
        philox4x32_ctr_t counter = {{(uint32_t)pair, (uint32_t)(pair >> 32), stream, 0}};
        philox4x32_ctr_t bits = philox4x32(counter, key);
        firsts[i] = to_unit_interval(bits.v[0], bits.v[1]);
        seconds[i] = to_unit_interval(bits.v[2], bits.v[3]);
    }
}

// Returns terms[0] + terms[1] x + terms[2] x² and so on. The even and the odd terms are summed
// apart, so that the processor can work on both at once. `count` is even.
KERNEL_INLINE double polynomial(const double *terms, int count, double x) {
    double even = terms[count - 2], odd = terms[count - 1], square = x * x;
#pragma GCC unroll 8
    for (int i = count - 4; i >= 0; i -= 2) {
        even = even * square + terms[i];
        odd = odd * square + terms[i + 1];
    }
    return even + odd * x;
}

// Writes x as 2^k (1 + f), where 1 + f is within a factor of √2 of 1. With s = f / (2 + f), the
// logarithm of 1 + f is 2 (s + s³/3 + s⁵/5 + ...), and its first term 2s equals f - sf.
KERNEL_INLINE double logarithm(double x) {
    static const double terms[] = {2.0 / 3,  2.0 / 5,  2.0 / 7,  2.0 / 9,  2.0 / 11,
                                   2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19, 2.0 / 21};
    uint64_t exponent = (to_bits(x) + to_bits(1) - to_bits(M_SQRT1_2)) >> FRACTION_BITS;
    double k = from_bits(to_bits(0x1p52) | exponent) - (0x1p52 + 1023);
    double f = from_bits(to_bits(x) + to_bits(1) - (exponent << FRACTION_BITS)) - 1;
    double s = f / (2 + f), square = s * s;
    return k * M_LN2 + (f - s * (f - square * polynomial(terms, 10, square)));
}

// Takes whole quarter turns off an angle between 0 and 2π, and sums Taylor's series for the rest.
KERNEL_INLINE void cosine_and_sine(double angle, double *cosine, double *sine) {
    static const double cosine_terms[] = {
        -1.0 / 2,       1.0 / 24,        -1.0 / 720,         1.0 / 40320,
        -1.0 / 3628800, 1.0 / 479001600, -1.0 / 87178291200, 1.0 / 20922789888000};
    static const double sine_terms[] = {
        -1.0 / 6,        1.0 / 120,        -1.0 / 5040,          1.0 / 362880,
        -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000};
    const double missing_from_pi_2 = 6.123233995736766e-17;
    double rounded = angle * M_2_PI + 0x1p52, quarters = rounded - 0x1p52;
    double x = angle - quarters * M_PI_2 - quarters * missing_from_pi_2, square = x * x;
    double c = 1 + square * polynomial(cosine_terms, 8, square);
    double s = x + x * square * polynomial(sine_terms, 8, square);
    // Each quarter turn takes (c, s) to (-s, c). The low bits of `rounded` count them.
    uint64_t turns = to_bits(rounded), swap = (to_bits(c) ^ to_bits(s)) & -(turns & 1);
    *cosine = from_bits(to_bits(c) ^ swap ^ (turns + 1) >> 1 << 63);
    *sine = from_bits(to_bits(s) ^ swap ^ turns >> 1 << 63);
}

// The Box-Muller transform.
KERNEL_VECTORISED static void make_normal(double *restrict firsts, double *restrict seconds,
                                          size_t count) {
    for (size_t i = 0; i < count; i++)
        firsts[i] = sqrt(-2 * logarithm(firsts[i]));
    for (size_t i = 0; i < count; i++) {
        double radius = firsts[i], cosine, sine;
        cosine_and_sine(seconds[i] * (2 * M_PI), &cosine, &sine);
        firsts[i] = radius * cosine;
        seconds[i] = radius * sine;
    }
}

// NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): it cannot see that the pairs cover `count`
KERNEL_VECTORISED static void interleave(double *restrict out, const double *firsts,
                                         const double *seconds, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        out[2 * i] = firsts[i];
        out[2 * i + 1] = seconds[i];
    }
    if (count % 2)
        out[count - 1] = firsts[count / 2];
}
// NOLINTEND(clang-analyzer-core.uninitialized.Assign)

static void fill(double *out, size_t count, int64_t seed, Stream stream) {
    for (size_t done = 0; done < count; done += 2 * PAIRS) {
        size_t size = smaller(count - done, 2 * PAIRS), pairs = (size + 1) / 2;
        double firsts[PAIRS], seconds[PAIRS];
        draw(firsts, seconds, (uint64_t)seed, stream, done / 2, pairs);
        if (stream == STREAM_NORMAL)
            make_normal(firsts, seconds, pairs);
        interleave(out + done, firsts, seconds, size);
    }
}

void kernel_uniform(double *out, size_t count, int64_t seed) {
    fill(out, count, seed, STREAM_UNIFORM);
}

void kernel_normal(double *out, size_t count, int64_t seed) {
    fill(out, count, seed, STREAM_NORMAL);
}
