// Comparing a monotonic function of x with a constant is comparing x with another constant, which
// bisection finds with the evaluator's own arithmetic. That is exact however the function rounds.
#include "uir/simplify/simplifier.h"

enum { STEPS_FOR_A_BISECTION = 32 };

// Numbers every value of a dtype but NaN, in order.
static int64_t rank_of(Dtype dtype, double value) {
    if (dtype != DTYPE_F32)
        return (int64_t)value;
    int64_t magnitude = f32_bits(fabsf((float)value));
    return value < 0 ? -magnitude : magnitude;
}

static uint32_t bits_at(Dtype dtype, int64_t rank) {
    return dtype == DTYPE_F32 && rank < 0 ? (uint32_t)-rank | 1u << 31 : (uint32_t)rank;
}

// It must also give NaN only for NaN, and treat the two zeros alike as far as `cmplt` can tell.
static bool is_monotonic(const Node *node) {
    if (node->op == UOP_CAST)
        return is_i32(node->sources[0]);
    if (!uop_is_arithmetic(node->op) || node->count != 2 || !is_constant(node->sources[1]))
        return false;
    double k = scalar_value(scalar_of(node->sources[1]));
    const Facts *x = facts_of(node->sources[0]);
    if (!is_i32(node))
        return isfinite(k) && (node->op != UOP_MUL || k != 0);
    if (node->op == UOP_ADD)
        return fits_i32(x->low + k, x->high + k);
    if (node->op == UOP_MUL)
        return fits_i32(fmin(x->low * k, x->high * k), fmax(x->low * k, x->high * k));
    return node->op == UOP_MAX || (node->op == UOP_XOR && k == -1) ||
           (node->op == UOP_DIV && k != 0 && k != -1);
}

static bool holds_at(const Node *comparison, int side, int64_t rank) {
    const Node *function = comparison->sources[side];
    Dtype from = function->sources[0]->type.dtype, to = function->type.dtype;
    uint32_t inner[UOP_MAX_ARITY] = {bits_at(from, rank),
                                     function->sources[function->count - 1]->arg};
    uint32_t outer[UOP_MAX_ARITY] = {comparison->sources[0]->arg, comparison->sources[1]->arg};
    uint32_t truth = 0;
    uir_compute(function->op, from, to, inner, &outer[side]);
    uir_compute(UOP_CMPLT, to, DTYPE_BOOL, outer, &truth);
    return truth;
}

Node *uir_reduce_threshold(Simplifier *s, Node *node) {
    if (node->op != UOP_CMPLT)
        return NULL;
    int side = is_constant(node->sources[0]);
    if (!is_constant(node->sources[!side]) || !is_monotonic(node->sources[side]))
        return NULL;
    Node *x = node->sources[side]->sources[0];
    Dtype dtype = x->type.dtype;
    int64_t low = rank_of(dtype, facts_of(x)->low), high = rank_of(dtype, facts_of(x)->high);
    bool holds_below = holds_at(node, side, low);
    if (holds_below == holds_at(node, side, high))
        return holds_below && facts_of(x)->nan ? NULL : uir_constant(s, DTYPE_BOOL, holds_below);
    s->steps_left -= STEPS_FOR_A_BISECTION;
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(holds_at(node, side, middle) == holds_below ? &low : &high) = middle;
    }
    return holds_below ? uir_binary(s, UOP_CMPLT, x, uir_constant(s, dtype, bits_at(dtype, high)))
                       : uir_binary(s, UOP_CMPLT, uir_constant(s, dtype, bits_at(dtype, low)), x);
}
