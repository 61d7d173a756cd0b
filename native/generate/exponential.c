// A call of the math library would spill every vector register, and would keep the processor from
// working on two independent values at once. These two functions are common enough to do without.
//
// With k the whole number nearest to x / ln 2, and r = x - k ln 2, which is at most 0.35,
//
//     exp(x) = 2^k * (1 + p)        where p = r + r^2/2! + … + r^13/13!
#include "native/generate/exponential.h"

#include <math.h>

enum { TERMS = 12, FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

// Adding this leaves a small whole number in the lowest bits of a float.
#define ROUNDER 0x1.8p52

// Neighbouring terms are combined in pairs, and then those pairs, so that few steps wait for
// others.
static Term series(Writer *w, Term r) {
    Term terms[TERMS], square = write_binary(w, LLVMFMul, r, r), power = r;
    double factorial = 1;
    for (int i = 0; i < TERMS; i++)
        terms[i] = term_real(w, 1 / (factorial *= i + 2));
    for (int count = TERMS; count > 1; count = (count + 1) / 2) {
        for (int i = 0; i < count; i += 2)
            terms[i / 2] =
                i + 1 < count ? write_multiply_add(w, terms[i + 1], power, terms[i]) : terms[i];
        power = write_binary(w, LLVMFMul, power, power);
    }
    return write_multiply_add(w, terms[0], square, r);
}

typedef struct {
    Term k; // as an int
    Term p;
} Reduced;

static Reduced reduce(Writer *w, Term x) {
    Term rounder = term_real(w, ROUNDER);
    Term shifted = write_multiply_add(w, x, term_real(w, M_LOG2E), rounder);
    Term k = write_binary(w, LLVMFSub, shifted, rounder);
    // The first part of ln 2 ends in enough zeros that its product with k is exact.
    Term r = write_multiply_add(w, k, term_real(w, -0x1.62e42feep-1), x);
    r = write_multiply_add(w, k, term_real(w, -0x1.a39ef35793c76p-33), r);
    return (Reduced){write_binary(w, LLVMSub, write_cast(w, LLVMBitCast, shifted, w->integer),
                                  write_cast(w, LLVMBitCast, rounder, w->integer)),
                     series(w, r)};
}

static Term power_of_two(Writer *w, Term k) {
    Term exponent = write_plus(w, k, term_int(w, EXPONENT_BIAS));
    return write_cast(w, LLVMBitCast,
                      write_binary(w, LLVMShl, exponent, term_int(w, FRACTION_BITS)), w->real);
}

// A NaN stays as it is.
static Term at_most(Writer *w, Term x, double limit) {
    Term bound = term_real(w, limit);
    return write_select(w, write_compare_reals(w, LLVMRealOLT, bound, x), bound, x);
}

// 2^k is applied in two halves, each of which is an ordinary float even if the result is not. A
// result of 0 is chosen and not computed, since a processor is slow to underflow.
Term exponential_exp(Writer *w, Term x) {
    Term zero = term_real(w, 0),
         vanishes = write_compare_reals(w, LLVMRealOLT, x, term_real(w, -746));
    Reduced e = reduce(w, write_select(w, vanishes, zero, at_most(w, x, 710)));
    Term half = write_binary(w, LLVMAShr, e.k, term_int(w, 1));
    Term first = power_of_two(w, half),
         second = power_of_two(w, write_binary(w, LLVMSub, e.k, half));
    return write_select(
        w, vanishes, zero,
        write_binary(w, LLVMFMul, write_multiply_add(w, e.p, first, first), second));
}

// tanh |x| = t / (t + 2), where t = exp(2 |x|) - 1. From 20 on, that rounds to 1.
Term exponential_tanh(Writer *w, Term x) {
    Term size = at_most(w, write_intrinsic(w, "llvm.fabs", x, NULL), 20);
    Reduced e = reduce(w, write_binary(w, LLVMFAdd, size, size));
    Term scale = power_of_two(w, e.k);
    Term t = write_multiply_add(w, e.p, scale, write_binary(w, LLVMFSub, scale, term_real(w, 1)));
    Term value = write_binary(w, LLVMFDiv, t, write_binary(w, LLVMFAdd, t, term_real(w, 2)));
    return write_intrinsic(w, "llvm.copysign", value, x);
}
