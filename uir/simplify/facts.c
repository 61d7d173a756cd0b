// Range analysis. An i32 range that might wrap becomes the whole of i32.
#include "uir/simplify/simplifier.h"

static Facts anything(Dtype dtype) {
    if (dtype == DTYPE_F32)
        return (Facts){-INFINITY, INFINITY, true, true, 0};
    return dtype == DTYPE_I32 ? (Facts){.low = INT32_MIN, .high = INT32_MAX} : (Facts){.high = 1};
}

static Facts exactly(Scalar scalar) {
    double value = scalar_value(scalar);
    if (isnan(value))
        return anything(DTYPE_F32);
    if (scalar.dtype == DTYPE_F32)
        return (Facts){value, value, .negative_zero = value == 0 && signbit(value)};
    return (Facts){value, value, .trailing_zeros = scalar.bits ? __builtin_ctz(scalar.bits) : 32};
}

static int fewest_zeros(Facts a, Facts b) {
    return a.trailing_zeros < b.trailing_zeros ? a.trailing_zeros : b.trailing_zeros;
}

static Facts hull(Facts a, Facts b) {
    return (Facts){fmin(a.low, b.low), fmax(a.high, b.high), a.nan || b.nan,
                   a.negative_zero || b.negative_zero, fewest_zeros(a, b)};
}

static bool may_be_zero(Facts a) {
    return a.low <= 0 && a.high >= 0;
}

static bool may_be_infinite(Facts a) {
    return isinf(a.low) || isinf(a.high);
}

static double magnitude(Facts a) {
    return fmax(-a.low, a.high);
}

// An empty range belongs to an operation that always fails.
static Facts integers(double low, double high, int trailing_zeros) {
    if (trailing_zeros >= 32)
        return exactly((Scalar){DTYPE_I32, 0});
    if (!fits_i32(low, high) || low > high) {
        low = INT32_MIN;
        high = INT32_MAX;
    }
    double step = 1u << trailing_zeros;
    Facts facts = {ceil(low / step) * step, floor(high / step) * step,
                   .trailing_zeros = trailing_zeros};
    return facts.low <= facts.high ? facts : anything(DTYPE_I32);
}

static Facts between(double a, double b, double c, double d) {
    return (Facts){.low = fmin(fmin(a, b), fmin(c, d)), .high = fmax(fmax(a, b), fmax(c, d))};
}

// fmin and fmax pass over the NaN of 0 * inf.
static Facts product(Facts a, Facts b, bool square) {
    Facts range = between(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
    if (may_be_zero(a) || may_be_zero(b))
        range = hull(range, (Facts){0});
    if (square)
        range.low = fmax(range.low, 0);
    return range;
}

// What a divisor can be, given that the division does not fail.
static Facts without_zero(Facts b) {
    if (b.low == 0 && b.high > 0)
        b.low = 1;
    if (b.high == 0 && b.low < 0)
        b.high = -1;
    return b;
}

static Facts quotient(Facts a, Facts b) {
    if (may_be_zero(b))
        return integers(-magnitude(a), magnitude(a), 0);
    Facts range = between(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
    return integers(trunc(range.low), trunc(range.high), 0);
}

static Facts remainder_of(Facts a, Facts b) {
    double most = magnitude(b) - 1;
    if (most < 0)
        return anything(DTYPE_I32);
    if (b.low == b.high && trunc(a.low / b.low) == trunc(a.high / b.low))
        return integers(fmod(a.low, b.low), fmod(a.high, b.low), fewest_zeros(a, b));
    return integers(fmax(fmin(a.low, 0), -most), fmin(fmax(a.high, 0), most), fewest_zeros(a, b));
}

static Facts shifted(Facts a, Facts b) {
    double least = fmax(b.low, 0), most = fmin(b.high, 31);
    if (least > most)
        return anything(DTYPE_I32);
    Facts range = product(a, (Facts){.low = 1u << (int)least, .high = 1u << (int)most}, false);
    return integers(range.low, range.high, a.trailing_zeros + (int)least);
}

static Facts exclusive_or(Facts a, Facts b) {
    if (b.low == -1 && b.high == -1)
        return integers(-1 - a.high, -1 - a.low, 0);
    Facts both = hull(a, b);
    int64_t bound = 1;
    while (both.low < -bound || both.high >= bound)
        bound *= 2;
    bool same_sign = both.low >= 0 || both.high < 0;
    bool opposite = (a.low >= 0 && b.high < 0) || (b.low >= 0 && a.high < 0);
    return integers(same_sign ? 0 : -bound, opposite ? -1 : bound - 1, both.trailing_zeros);
}

static Facts integer_facts(const Node *node, Facts a, Facts b) {
    if (node->op == UOP_ADD)
        return integers(a.low + b.low, a.high + b.high, fewest_zeros(a, b));
    if (node->op == UOP_MUL) {
        Facts range = product(a, b, node->sources[0] == node->sources[1]);
        return integers(range.low, range.high, a.trailing_zeros + b.trailing_zeros);
    }
    if (node->op == UOP_MAX)
        return integers(fmax(a.low, b.low), fmax(a.high, b.high), fewest_zeros(a, b));
    if (node->op == UOP_XOR)
        return exclusive_or(a, b);
    if (node->op == UOP_SHL)
        return shifted(a, b);
    if (node->op == UOP_DIV)
        return quotient(a, without_zero(b));
    if (node->op == UOP_MOD)
        return remainder_of(a, b);
    return integers(fmax(trunc(a.low), INT32_MIN), fmin(trunc(a.high), INT32_MAX), 0);
}

// Rounding is monotonic, so the rounded bounds are bounds. Rounding first to a double changes no
// sum, product or quotient of two f32s.
static Facts reals(double low, double high, bool nan, bool negative_zero) {
    if (isnan(low) || isnan(high))
        return anything(DTYPE_F32);
    Facts facts = {(float)low, (float)high, .nan = nan};
    facts.negative_zero = negative_zero && may_be_zero(facts);
    return facts;
}

static bool sign_is_clear(Facts a) {
    return a.low >= 0 && !a.negative_zero;
}

static Facts real_product(Facts a, Facts b, bool square) {
    Facts range = product(a, b, square);
    bool invalid = (may_be_zero(a) && may_be_infinite(b)) || (may_be_zero(b) && may_be_infinite(a));
    return reals(range.low, range.high, a.nan || b.nan || (invalid && !square),
                 !square && !(sign_is_clear(a) && sign_is_clear(b)));
}

static Facts real_facts(const Node *node, Facts a, Facts b) {
    bool nan = a.nan || b.nan;
    if (node->op == UOP_ADD)
        return reals(a.low + b.low, a.high + b.high,
                     nan || isnan(a.low + b.high) || isnan(a.high + b.low),
                     a.negative_zero && b.negative_zero);
    if (node->op == UOP_MUL)
        return real_product(a, b, node->sources[0] == node->sources[1]);
    if (node->op == UOP_MAX)
        return reals(fmax(a.low, b.low), fmax(a.high, b.high), nan,
                     (a.negative_zero || b.negative_zero) && !sign_is_clear(a) &&
                         !sign_is_clear(b));
    if (node->op == UOP_CAST)
        return reals(a.low, a.high, a.nan, a.negative_zero);
    if (sign_is_clear(a))
        return reals(1 / fabs(a.high), 1 / fabs(a.low), a.nan, false);
    return a.high < 0 ? reals(1 / a.high, 1 / a.low, a.nan, true)
                      : reals(-INFINITY, INFINITY, a.nan, true);
}

static Facts boolean_facts(const Node *node, Facts a, Facts b) {
    if (node->op == UOP_CMPLT)
        return (Facts){.low = !a.nan && !b.nan && a.high < b.low, .high = a.low < b.high};
    if (node->op == UOP_CAST)
        return (Facts){.low = !may_be_zero(a), .high = a.nan || a.low != 0 || a.high != 0};
    return anything(DTYPE_BOOL);
}

static void restrict_to(Facts *facts, double low, double high) {
    if (low > facts->high || high < facts->low)
        return; // in a case that never arises
    facts->low = fmax(facts->low, low);
    facts->high = fmin(facts->high, high);
    facts->negative_zero &= may_be_zero(*facts);
}

static double next_value(const Node *node, double value, float direction) {
    return is_i32(node) ? value + direction : nextafterf((float)value, direction * INFINITY);
}

void uir_narrow(const Node *condition, bool truth, const Node *node, Facts *facts) {
    if (condition->op == UOP_CAST && condition->sources[0] == node) {
        if (!truth)
            restrict_to(facts, 0, 0);
        else if (is_i32(node))
            *facts = without_zero(*facts);
        facts->nan &= truth;
    }
    if (condition->op != UOP_CMPLT ||
        (condition->sources[0] != node && condition->sources[1] != node))
        return;
    bool is_left = condition->sources[0] == node;
    const Facts *other = facts_of(condition->sources[is_left]);
    facts->nan &= !truth;
    if (truth && is_left)
        restrict_to(facts, -INFINITY, next_value(node, other->high, -1));
    else if (truth)
        restrict_to(facts, next_value(node, other->low, 1), INFINITY);
    else if (!other->nan)
        restrict_to(facts, is_left ? other->low : -INFINITY, is_left ? INFINITY : other->high);
}

// An arm matters only when it is chosen, as `add x 4` is in `where (cmplt x 0) (add x 4) x`.
static Facts arm_facts(const Node *condition, bool truth, const Node *arm, Facts facts) {
    if (uop_is_arithmetic(arm->op) && arm->count == 2) {
        Facts operands[UOP_MAX_ARITY] = {*facts_of(arm->sources[0]), *facts_of(arm->sources[1])};
        for (int i = 0; i < 2; i++)
            uir_narrow(condition, truth, arm->sources[i], &operands[i]);
        Facts narrower = uir_derive_facts(arm, operands);
        restrict_to(&facts, narrower.low, narrower.high);
    }
    uir_narrow(condition, truth, arm, &facts);
    return facts;
}

static Facts choice_facts(const Node *node, const Facts *operands) {
    Facts chosen = arm_facts(node->sources[0], true, node->sources[1], operands[1]);
    Facts other = arm_facts(node->sources[0], false, node->sources[2], operands[2]);
    return operands[0].low == 1 ? chosen : operands[0].high == 0 ? other : hull(chosen, other);
}

Facts uir_derive_facts(const Node *node, const Facts *operands) {
    if (node->op == UOP_CONST)
        return exactly(scalar_of(node));
    if (node->op == UOP_PARAM || node->op == UOP_ASSERT)
        return anything(node->type.dtype);
    if (node->op == UOP_WHERE)
        return choice_facts(node, operands);
    if (uop_is_arithmetic(node->op))
        return (is_i32(node)                    ? integer_facts
                : node->type.dtype == DTYPE_F32 ? real_facts
                                                : boolean_facts)(node, operands[0], operands[1]);
    Facts facts = operands[0]; // of a call's body, an indexed vector or a first element
    for (uint32_t i = 1; node->op == UOP_STACK && i < node->count; i++)
        facts = hull(facts, *facts_of(node->sources[i]));
    return facts;
}

// Whether `max a b` is a.
static bool dominates(Facts a, Facts b) {
    return !b.nan && (a.low > b.high || (a.low == b.high && (a.low != 0 || !a.negative_zero)));
}

static bool is_below_divisor(Facts a, Facts b) {
    return !may_be_zero(b) && magnitude(a) < fmin(fabs(b.low), fabs(b.high));
}

Node *uir_settle(Simplifier *s, const Node *node, const Facts *facts, const Facts *operands) {
    Dtype dtype = node->type.dtype;
    if (!node->type.length && facts->low == facts->high && !facts->nan && !facts->negative_zero)
        return uir_constant(s, dtype,
                            dtype == DTYPE_F32 ? f32_bits((float)(facts->low + 0.0))
                                               : (uint32_t)(int32_t)facts->low);
    Facts a = operands[0], b = operands[1];
    if (node->op == UOP_WHERE && a.low == a.high)
        return node->sources[a.low == 1 ? 1 : 2];
    if (node->op == UOP_MAX && dominates(b, a))
        return node->sources[1];
    bool is_first = (node->op == UOP_MAX && dominates(a, b)) ||
                    (node->op == UOP_CAST && node->sources[0]->type.dtype == dtype) ||
                    (node->op == UOP_SHL && b.high == 0) ||
                    (node->op == UOP_DIV && b.low >= 0 && b.high == 1) ||
                    (node->op == UOP_MOD && is_below_divisor(a, without_zero(b)));
    return is_first ? node->sources[0] : NULL;
}

bool uir_may_fail(const Node *node, Node *const *sources) {
    const Facts *last = facts_of(sources[node->count - 1]);
    if (node->op == UOP_CAST)
        return is_i32(node) && (last->nan || !fits_i32(last->low, last->high));
    if (node->op == UOP_DIV || node->op == UOP_MOD)
        return may_be_zero(*last);
    if (node->op == UOP_SHL || node->op == UOP_INDEX)
        return last->low < 0 || last->high >= (node->op == UOP_SHL ? 32 : sources[0]->type.length);
    return node->op == UOP_CALL;
}
