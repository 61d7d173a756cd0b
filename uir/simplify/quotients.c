// Dividing and comparing sums, as in the arithmetic of tensor indices. None of this holds modulo
// 2^32, so each rule first shows that its sums are exact.
#include "uir/simplify/sum.h"

// sum = step * whole + rest
typedef struct {
    Sum whole, rest;
    bool rest_is_small; // it is what dividing by `step` leaves, so `whole` is the quotient
} Split;

typedef enum { ROUND_DOWN = 1, ROUND_UP = -1 } Rounding;

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b ? greatest_common_divisor(b, a % b) : a < 0 ? -a : a;
}

// Leaves `rest` never negative when rounding down, and never positive when rounding up. A term goes
// to `whole` if `step` divides its coefficient; with `in_part`, the others give what they can.
static bool split_sum(const Sum *sum, int64_t step, Rounding rounding, bool in_part, Split *split) {
    *split = (Split){.rest.constant = sum->constant};
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        int64_t times = in_part || term->coefficient % step == 0 ? term->coefficient / step : 0;
        uir_sum_add(&split->whole, term->node, times);
        uir_sum_add(&split->rest, term->node, term->coefficient - times * step);
    }
    Bounds bounds = uir_sum_bounds(&split->rest);
    if (isinf(bounds.low))
        return false;
    int64_t near = (int64_t)(rounding == ROUND_DOWN ? bounds.low : -bounds.high);
    int64_t far = (int64_t)(rounding == ROUND_DOWN ? bounds.high : -bounds.low);
    int64_t moved = floor_divide(near, step), own = floor_divide(rounding * sum->constant, step);
    split->rest_is_small = moved == floor_divide(far, step);
    if (!split->rest_is_small && own < moved)
        moved = own;
    split->whole.constant = rounding * moved;
    split->rest.constant -= rounding * moved * step;
    return fits_i32(split->whole.constant, split->whole.constant) &&
           fits_i32(split->rest.constant, split->rest.constant) && sum_is_exact(&split->rest);
}

typedef struct {
    Uop op;
    int64_t divisor, sign; // `divisor` is positive, and `sign` is the one that it was written with
    Sum dividend;
    Rounding rounding;
    bool sign_is_known; // of the dividend; otherwise only a division that leaves nothing is safe
} Division;

static void propose_split(Simplifier *s, const Division *division, int64_t step, bool in_part) {
    Split split;
    if (!split_sum(&division->dividend, step, division->rounding, in_part, &split) ||
        (!division->sign_is_known && (split.rest.count || split.rest.constant)) ||
        (step < division->divisor && !split.rest_is_small))
        return;
    Node *whole = uir_sum_emit(s, &split.whole), *rest = uir_sum_emit(s, &split.rest), *result;
    if (split.rest_is_small) {
        result = uir_with_integer(s, division->op, whole, division->divisor / step);
        if (division->op == UOP_MOD)
            result = uir_binary(s, UOP_ADD, uir_with_integer(s, UOP_MUL, result, step), rest);
    } else {
        result = uir_with_integer(s, division->op, rest, step);
        if (division->op == UOP_DIV)
            result = uir_binary(s, UOP_ADD, whole, result);
    }
    uir_propose(s, uir_with_integer(s, UOP_MUL, result, division->sign));
}

// In (c * (x mod m) + y) mod d, the inner `mod` does nothing if d divides cm and no sign changes.
static void propose_without_inner_remainders(Simplifier *s, const Division *division) {
    const Sum *sum = &division->dividend;
    Sum opened = {.constant = sum->constant};
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        bool opens =
            has_constant(term->node, UOP_MOD) &&
            integer_of(term->node->sources[1]) * term->coefficient % division->divisor == 0;
        uir_sum_add(&opened, opens ? term->node->sources[0] : term->node, term->coefficient);
        // Merged coefficients could wrap.
        if (opened.count != (uint32_t)(term - sum->terms) + 1)
            return;
    }
    Bounds bounds = uir_sum_bounds(&opened);
    if (sum_is_exact(&opened) &&
        (division->rounding == ROUND_DOWN ? bounds.low >= 0 : bounds.high <= 0))
        uir_propose(s, uir_with_integer(s, UOP_MOD, uir_sum_emit(s, &opened), division->divisor));
}

static void propose_divisions(Simplifier *s, Node *node, uint32_t limit) {
    int64_t divisor = integer_of(node->sources[1]), sign = divisor < 0 ? -1 : 1;
    Division division = {node->op, divisor * sign, node->op == UOP_DIV ? sign : 1,
                         .dividend = uir_sum_of(s, node->sources[0], limit)};
    const Sum *sum = &division.dividend;
    if (division.divisor < 2 || division.divisor > INT32_MAX || !sum_is_exact(sum))
        return;
    Bounds bounds = uir_sum_bounds(sum);
    bool never_negative = fmax(bounds.low, facts_of(node->sources[0])->low) >= 0;
    division.rounding = never_negative ? ROUND_DOWN : ROUND_UP;
    division.sign_is_known = never_negative || bounds.high <= 0;
    propose_split(s, &division, division.divisor, false);
    propose_split(s, &division, division.divisor, true);
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
        int64_t step = greatest_common_divisor(division.divisor, term->coefficient);
        if (step > 1 && step < division.divisor)
            propose_split(s, &division, step, false);
    }
    if (node->op == UOP_MOD && division.sign_is_known)
        propose_without_inner_remainders(s, &division);
}

void uir_propose_quotients(Simplifier *s, Node *node) {
    if (!has_constant(node, UOP_DIV) && !has_constant(node, UOP_MOD))
        return;
    propose_divisions(s, node, 1);
    propose_divisions(s, node, 2);
    propose_divisions(s, node, SUM_MAX_EXPANSIONS);
}

// Exact, with numbers small enough that the difference of two such sums does not wrap them.
static bool is_comparable(const Sum *sum) {
    const int64_t bound = 1 << 30;
    for (const Term *term = sum->terms; term < sum->terms + sum->count; term++)
        if (term->coefficient <= -bound || term->coefficient >= bound)
            return false;
    return sum->constant > -bound && sum->constant < bound && sum_is_exact(sum);
}

// In true integers. False if it cannot be had.
static bool subtract(Simplifier *s, Node *const *operands, Sum *difference) {
    *difference = (Sum){0};
    for (int side = 0; side < 2; side++) {
        Sum sum = uir_sum_of(s, operands[side], SUM_MAX_EXPANSIONS);
        if (!is_comparable(&sum))
            sum = uir_sum_of(s, operands[side], 0);
        if (!is_comparable(&sum))
            return false;
        uir_sum_add_all(difference, &sum, side ? -1 : 1);
    }
    return !difference->overflowed;
}

// Says `sum < 0` with the negative terms on the right, and the constant on either side.
static void propose_negative(Simplifier *s, const Sum *sum) {
    for (int side = 0; side < 2 && sum->constant > INT32_MIN; side++) {
        Sum sides[2] = {0};
        sides[side].constant = side ? -sum->constant : sum->constant;
        for (const Term *term = sum->terms; term < sum->terms + sum->count; term++) {
            bool right = term->coefficient < 0;
            uir_sum_add(&sides[right], term->node, right ? -term->coefficient : term->coefficient);
        }
        if (sum_is_exact(&sides[0]) && sum_is_exact(&sides[1]))
            uir_propose(s, uir_binary(s, UOP_CMPLT, uir_sum_emit(s, &sides[0]),
                                      uir_sum_emit(s, &sides[1])));
    }
}

void uir_propose_comparisons(Simplifier *s, Node *node) {
    Sum difference;
    if ((node->op != UOP_CMPLT && node->op != UOP_MAX) || !is_i32(node->sources[0]) ||
        !subtract(s, node->sources, &difference))
        return;
    Bounds bounds = uir_sum_bounds(&difference);
    if (node->op == UOP_MAX) {
        if (bounds.low >= 0 || bounds.high <= 0)
            uir_propose(s, node->sources[bounds.low < 0]);
        return;
    }
    if (bounds.low >= 0 || bounds.high < 0)
        uir_propose(s, uir_constant(s, DTYPE_BOOL, bounds.high < 0));
    propose_negative(s, &difference);
    // A sum is negative just when its quotient, rounded down, is.
    for (uint32_t i = 0; i < difference.count; i++) {
        int64_t coefficient = difference.terms[i].coefficient;
        int64_t other = difference.terms[(i + 1) % difference.count].coefficient;
        int64_t steps[] = {greatest_common_divisor(coefficient, 0),
                           greatest_common_divisor(coefficient, other)};
        Split split;
        for (size_t j = 0; j < COUNT_OF(steps); j++)
            if (steps[j] > 1 && split_sum(&difference, steps[j], ROUND_DOWN, false, &split) &&
                split.rest_is_small)
                propose_negative(s, &split.whole);
        s->steps_left -= difference.count;
    }
}
