// The rules that a pattern can state. patterns.h explains the notation.
#include "uir/simplify/patterns.h"

enum { EXACT_IN_F32 = 1 << 24 }; // every integer up to this

static double low(const Match *match, char variable) {
    return facts_of(bound(match, variable))->low;
}

static double high(const Match *match, char variable) {
    return facts_of(bound(match, variable))->high;
}

static double value(const Match *match, char constant) {
    return scalar_value(scalar_of(bound(match, constant)));
}

static double magnitude(const Match *match, char variable) {
    return fmax(-low(match, variable), high(match, variable));
}

static bool sum_fits(const Match *match, char a, char b) {
    return fits_i32(low(match, a) + low(match, b), high(match, a) + high(match, b));
}

static bool product_fits(const Match *match, char a, char b) {
    return magnitude(match, a) * magnitude(match, b) <= INT32_MAX;
}

static bool is_power_of_two(double number) {
    int exponent;
    return fabs(frexp(number, &exponent)) == 0.5;
}

// ---- Guards on integers

static bool k_is_a_shift(const Match *match) {
    return value(match, 'k') >= 0 && value(match, 'k') < 32;
}

static bool k_is_positive(const Match *match) {
    return value(match, 'k') > 0;
}

static bool k_is_negative(const Match *match) {
    return value(match, 'k') < 0 && value(match, 'k') > INT32_MIN;
}

static bool k_is_odd(const Match *match) {
    return bound(match, 'k')->arg % 2;
}

static bool k_is_above_the_least(const Match *match) {
    return value(match, 'k') > INT32_MIN;
}

static bool k_is_below_the_greatest(const Match *match) {
    return value(match, 'k') < INT32_MAX;
}

static bool l_precedes_k(const Match *match) {
    return value(match, 'l') == value(match, 'k') - 1;
}

static bool l_follows_k(const Match *match) {
    return value(match, 'l') == value(match, 'k') + 1;
}

static bool l_divides_k(const Match *match) {
    return value(match, 'l') > 0 && value(match, 'k') > 0 &&
           fmod(value(match, 'k'), value(match, 'l')) == 0;
}

// Dividing by -1 can wrap, so that the second division sees the wrong sign.
static bool divisors_combine(const Match *match) {
    return magnitude(match, 'k') > 1 && magnitude(match, 'l') > 1 && product_fits(match, 'k', 'l');
}

static bool offset_moves_inside(const Match *match) {
    return divisors_combine(match) && value(match, 'k') > 0 && low(match, 'x') >= 0 &&
           value(match, 'm') >= 0 &&
           high(match, 'x') + value(match, 'm') * value(match, 'k') <= INT32_MAX;
}

static bool xy_fits(const Match *match) {
    return product_fits(match, 'x', 'y');
}

static bool x_and_y_negate(const Match *match) {
    return low(match, 'x') > INT32_MIN && (!bound(match, 'y') || low(match, 'y') > INT32_MIN);
}

static bool x_negates_into_k(const Match *match) {
    return x_and_y_negate(match) && k_is_above_the_least(match);
}

static bool adding_z_keeps_order(const Match *match) {
    return sum_fits(match, 'x', 'z') && sum_fits(match, 'y', 'z');
}

static bool scaling_by_z_keeps_order(const Match *match) {
    return low(match, 'z') > 0 && product_fits(match, 'x', 'z') && product_fits(match, 'y', 'z');
}

static bool shifts_add_up(const Match *match) {
    return high(match, 'y') + high(match, 'z') < 32;
}

static bool x_is_a_bit(const Match *match) {
    return low(match, 'x') >= 0 && high(match, 'x') <= 1;
}

static bool x_is_not_negative(const Match *match) {
    return low(match, 'x') >= 0;
}

static bool bits_are_disjoint(const Match *match) {
    return low(match, 'y') >= 0 &&
           high(match, 'y') < ldexp(1, facts_of(bound(match, 'x'))->trailing_zeros);
}

static bool k_shifts_left(const Match *match) {
    return k_is_positive(match) && is_power_of_two(value(match, 'k'));
}

static bool k_has_a_bit_below_x(const Match *match) {
    return facts_of(bound(match, 'k'))->trailing_zeros <
           facts_of(bound(match, 'x'))->trailing_zeros;
}

// Wrapping does not change whether a power of two divides a sum.
static bool k_is_a_factor_of_x(const Match *match) {
    return k_shifts_left(match) && facts_of(bound(match, 'k'))->trailing_zeros <=
                                       facts_of(bound(match, 'x'))->trailing_zeros;
}

// ---- Guards on floats

static bool x_and_y_are_exact(const Match *match) {
    return magnitude(match, 'x') <= EXACT_IN_F32 &&
           (!bound(match, 'y') || magnitude(match, 'y') <= EXACT_IN_F32);
}

static bool f_is_never_negative_zero(const Match *match) {
    return !facts_of(bound(match, 'f'))->negative_zero;
}

static bool g_is_never_negative_zero(const Match *match) {
    return !facts_of(bound(match, 'g'))->negative_zero;
}

static bool k_is_finite(const Match *match) {
    return isfinite(value(match, 'k'));
}

static bool k_is_finite_and_positive(const Match *match) {
    return k_is_finite(match) && k_is_positive(match);
}

static bool k_is_finite_and_large(const Match *match) {
    return k_is_finite(match) && fabs(value(match, 'k')) >= 1;
}

// Scaling up by a power of two is exact until it overflows, and then the whole product does too.
// Coming second, it needs the first product not to have lost bits as a subnormal.
static bool scales_combine(const Match *match) {
    double k = fabs(value(match, 'k')), l = fabs(value(match, 'l'));
    if (k == 1 || l == 1)
        return true;
    return k >= 1 && l >= 1 && isfinite((float)(k * l)) &&
           (is_power_of_two(k) || (is_power_of_two(l) && k == trunc(k)));
}

// `where` and `max` differ if g is NaN, or if f is -0.0 and g is 0.0.
static bool choice_is_max(const Match *match) {
    const Node *g = bound(match, 'g');
    return !facts_of(g)->nan &&
           (f_is_never_negative_zero(match) || low(match, 'g') > 0 || high(match, 'g') < 0 ||
            (is_constant(g) && facts_of(g)->negative_zero));
}

const RuleText uir_reduction_rules[] = {
    // Integer arithmetic
    {"(add x 0) -> x", NULL},
    {"(mul x 1) -> x", NULL},
    {"(add x x) -> (mul x 2)", NULL},
    {"(shl x k) -> (mul x (shl 1 k))", k_is_a_shift},
    {"(add (add x k) l) -> (add x (add k l))", NULL},
    {"(mul (mul x k) l) -> (mul x (mul k l))", NULL},
    {"(add (mul x k) x) -> (mul x (add k 1))", NULL},
    {"(add (mul x k) (mul x l)) -> (mul x (add k l))", NULL},
    {"(add (mul x -1) -1) -> (xor x -1)", NULL},
    {"(mul x (shl 1 y)) -> (shl x y)", NULL},
    {"(mul (shl k y) l) -> (shl (mul k l) y)", NULL},
    {"(mul x x) -> x", x_is_a_bit},

    // Division, where a divisor of 0 need not be considered
    {"(div x -1) -> (mul x -1)", NULL},
    {"(div x x) -> 1", NULL},
    {"(mod x x) -> 0", NULL},
    {"(mod x k) -> (mod x (mul k -1))", k_is_negative},
    {"(mod (mod x y) y) -> (mod x y)", NULL},
    {"(div (mod x y) y) -> 0", NULL},
    {"(mod (mod x k) l) -> (mod x l)", l_divides_k},
    {"(div (div x k) l) -> (div x (mul k l))", divisors_combine},
    {"(div (mul x y) y) -> x", xy_fits},
    {"(mod (mul x y) y) -> 0", xy_fits},
    {"(div (mul (div x y) y) y) -> (div x y)", NULL},
    {"(mod (mul (div x y) y) y) -> 0", NULL},
    {"(mod x (mul y -1)) -> (mod x y)", NULL},
    {"(add (mul (div x y) y) (mod x y)) -> x", NULL},
    {"(add x (mul (mul (div x y) y) -1)) -> (mod x y)", NULL},
    {"(add x (mul (div x y) (mul y -1))) -> (mod x y)", NULL},
    {"(add x (mul (mul (div x y) -1) y)) -> (mod x y)", NULL},

    // xor and max
    {"(xor x 0) -> x", NULL},
    {"(xor p false) -> p", NULL},
    {"(xor x x) -> 0", NULL},
    {"(xor p p) -> false", NULL},
    {"(xor (xor a b) b) -> a", NULL},
    {"(xor (xor a k) l) -> (xor a (xor k l))", NULL},
    {"(max a a) -> a", NULL},
    {"(max (max a b) b) -> (max a b)", NULL},
    {"(max (max a k) l) -> (max a (max k l))", NULL},

    // Comparisons
    {"(cmplt a a) -> false", NULL},
    {"(cmplt (max a b) a) -> false", NULL},
    {"(cmplt a (max a b)) -> (cmplt a b)", NULL},
    {"(xor (cmplt x k) true) -> (cmplt (add k -1) x)", k_is_above_the_least},
    {"(xor (cmplt k x) true) -> (cmplt x (add k 1))", k_is_below_the_greatest},
    {"(cmplt (xor x -1) (xor y -1)) -> (cmplt y x)", NULL},
    {"(cmplt (mul x -1) (mul y -1)) -> (cmplt y x)", x_and_y_negate},
    {"(cmplt (add x z) (add y z)) -> (cmplt x y)", adding_z_keeps_order},
    {"(cmplt (mul x z) (mul y z)) -> (cmplt x y)", scaling_by_z_keeps_order},
    {"(cmplt (mul f -1.0) (mul g -1.0)) -> (cmplt g f)", NULL},
    {"(cmplt (f32 x) (f32 y)) -> (cmplt x y)", x_and_y_are_exact},

    // where
    {"(where p a a) -> a", NULL},
    {"(where (xor p true) a b) -> (where p b a)", NULL},
    {"(where p true false) -> p", NULL},
    {"(where p false true) -> (xor p true)", NULL},
    {"(where p 1 0) -> (i32 p)", NULL},
    {"(where p 1.0 0.0) -> (f32 p)", NULL},
    {"(where p p q) -> (where p true q)", NULL},
    {"(where p q p) -> (where p q false)", NULL},
    {"(where p (xor q true) q) -> (xor p q)", NULL},
    {"(where p (where p a b) c) -> (where p a c)", NULL},
    {"(where p a (where p b c)) -> (where p a c)", NULL},
    {"(where (cmplt x y) y x) -> (max x y)", NULL},
    {"(where (cmplt x k) l x) -> (max x l)", l_precedes_k},
    {"(where (cmplt k x) x l) -> (max x l)", l_follows_k},
    {"(where (cmplt f g) g f) -> (max f g)", choice_is_max},
    {"(where (bool (xor x y)) x y) -> x", NULL},

    // Casts
    {"(bool (i32 p)) -> p", NULL},
    {"(bool (f32 a)) -> (bool a)", NULL},
    {"(f32 (i32 p)) -> (f32 p)", NULL},
    {"(i32 (f32 p)) -> (i32 p)", NULL},
    {"(i32 (f32 x)) -> x", x_and_y_are_exact},
    {"(i32 (f32 (i32 f))) -> (i32 f)", NULL},
    {"(i32 (bool x)) -> x", x_is_a_bit},
    {"(bool (add x k)) -> true", k_has_a_bit_below_x},
    {"(bool (xor x k)) -> true", k_has_a_bit_below_x},
    {"(bool (mul x k)) -> (bool x)", k_is_odd},
    {"(bool (mul f k)) -> (bool f)", k_is_finite_and_large},

    // Floats
    {"(add f -0.0) -> f", NULL},
    {"(add f 0.0) -> f", f_is_never_negative_zero},
    {"(mul f 1.0) -> f", NULL},
    {"(add f nan) -> nan", NULL},
    {"(mul f nan) -> nan", NULL},
    {"(max f nan) -> nan", NULL},
    {"(cmplt f nan) -> false", NULL},
    {"(cmplt nan f) -> false", NULL},
    {"(add f f) -> (mul f 2.0)", NULL},
    {"(add (mul f 2.0) f) -> (mul f 3.0)", NULL},
    {"(mul (mul f k) l) -> (mul f (mul k l))", scales_combine},
    {"(mul (mul f 0.0) k) -> (mul f (mul 0.0 k))", k_is_finite},
    {"(mul (mul f -1.0) (mul g -1.0)) -> (mul f g)", NULL},
    // These cannot tell one zero from the other.
    {"(add (add f 0.0) g) -> (add f g)", g_is_never_negative_zero},
    {"(cmplt (add f 0.0) g) -> (cmplt f g)", NULL},
    {"(cmplt f (add g 0.0)) -> (cmplt f g)", NULL},
    {"(bool (add f 0.0)) -> (bool f)", NULL},
    {"(i32 (add f 0.0)) -> (i32 f)", NULL},
    {NULL, NULL},
};

const RuleText uir_alternative_rules[] = {
    // Regrouping, which may find a part that is there already
    {"(add (add x y) z) -> (add (add x z) y)", NULL},
    {"(mul (mul x y) z) -> (mul (mul x z) y)", NULL},
    {"(xor (xor a b) c) -> (xor (xor a c) b)", NULL},
    {"(max (max a b) c) -> (max (max a c) b)", NULL},

    // Integer arithmetic
    {"(add (mul x y) (mul x z)) -> (mul x (add y z))", NULL},
    {"(add (mul y y) (mul x (add x (mul y 2)))) -> (mul (add x y) (add x y))", NULL},
    {"(mul (add x k) l) -> (add (mul x l) (mul k l))", NULL},
    {"(add (shl x z) (shl y z)) -> (shl (add x y) z)", NULL},
    {"(xor (shl x z) (shl y z)) -> (shl (xor x y) z)", NULL},
    {"(xor (mul x k) (mul y k)) -> (mul (xor x y) k)", k_shifts_left},
    {"(mul (shl x z) y) -> (shl (mul x y) z)", NULL},
    {"(shl (mul x y) z) -> (mul (shl x z) y)", NULL},
    {"(shl (shl x y) z) -> (shl x (add y z))", shifts_add_up},
    {"(xor x y) -> (add x y)", bits_are_disjoint},
    {"(xor x -2147483648) -> (add x -2147483648)", NULL},
    {"(add x -2147483648) -> (xor x -2147483648)", NULL},

    // Division
    {"(div (mod x k) l) -> (mod (div x l) (div k l))", l_divides_k},
    {"(mod (div x k) l) -> (div (mod x (mul k l)) k)", divisors_combine},
    {"(div (add (div x k) m) l) -> (div (add x (mul m k)) (mul k l))", offset_moves_inside},
    {"(mul (div x k) -1) -> (div x (mul k -1))", k_is_above_the_least},
    {"(div x k) -> (mul (div x (mul k -1)) -1)", k_is_negative},
    {"(div (mul x -1) k) -> (div x (mul k -1))", x_negates_into_k},

    // max, and the ways to spell a minimum
    {"(max (add x z) (add y z)) -> (add (max x y) z)", adding_z_keeps_order},
    {"(max (mul x z) (mul y z)) -> (mul (max x y) z)", scaling_by_z_keeps_order},
    {"(max (div x k) (div y k)) -> (div (max x y) k)", k_is_positive},
    {"(max (f32 x) (f32 y)) -> (f32 (max x y))", NULL},
    {"(max (add f k) (add g k)) -> (add (max f g) k)", k_is_finite},
    {"(max (mul f k) (mul g k)) -> (mul (max f g) k)", k_is_finite_and_positive},
    {"(xor (max (xor x -1) y) -1) -> (where (cmplt x (xor y -1)) x (xor y -1))", NULL},
    {"(mul (max (mul x -1) y) -1) -> (where (cmplt x (mul y -1)) x (mul y -1))", x_and_y_negate},
    {"(where (cmplt x y) x y) -> (where (cmplt y x) y x)", NULL},

    // Comparisons
    {"(where (cmplt x k) a b) -> (where (cmplt (add k -1) x) b a)", k_is_above_the_least},
    {"(where (cmplt k x) a b) -> (where (cmplt x (add k 1)) b a)", k_is_below_the_greatest},
    {"(cmplt 0 x) -> (bool x)", x_is_not_negative},
    {"(bool x) -> (cmplt 0 x)", x_is_not_negative},
    {"(xor (cmplt x y) (cmplt y x)) -> (bool (xor x y))", NULL},
    {"(where (cmplt x y) true (cmplt y x)) -> (bool (xor x y))", NULL},
    {"(bool (add x (mul y -1))) -> (bool (xor x y))", NULL},
    {"(bool (xor (add x z) (add y z))) -> (bool (xor x y))", NULL},
    {"(bool (mod (add x y) k)) -> (bool (mod y k))", k_is_a_factor_of_x},
    {"(bool (xor (add x y) x)) -> (bool y)", NULL},
    {"(bool (xor (add x k) l)) -> (bool (xor x (add l (mul k -1))))", NULL},
    {"(where (cmplt x y) (cmplt z y) false) -> (cmplt (max x z) y)", NULL},
    {"(where (cmplt f g) (cmplt h g) false) -> (cmplt (max f h) g)", NULL},
    {"(where (cmplt x y) true (cmplt x z)) -> (cmplt x (max y z))", NULL},

    // Logic
    {"(where p (where q a b) b) -> (where (where p q false) a b)", NULL},
    {"(where p (where q b a) b) -> (where (where q false p) a b)", NULL},
    {"(where p a (where q a b)) -> (where (where p true q) a b)", NULL},
    {"(where p a (where q b a)) -> (where (where p false q) b a)", NULL},
    {"(where p (where q a b) (where q b a)) -> (where (xor p q) b a)", NULL},
    {"(where p q (xor q true)) -> (xor p (xor q true))", NULL},
    {"(where p (xor q r) q) -> (xor q (where p r false))", NULL},
    {"(where p q (xor q r)) -> (xor q (where p false r))", NULL},
    {"(where p 0 1) -> (i32 (xor p true))", NULL},
    {"(xor (i32 p) (i32 q)) -> (i32 (xor p q))", NULL},

    // Floats
    {"(mul (mul f -1.0) g) -> (mul (mul f g) -1.0)", NULL},
    {"(mul (mul f g) -1.0) -> (mul (mul f -1.0) g)", NULL},
    {"(recip (mul f -1.0)) -> (mul (recip f) -1.0)", NULL},
    {"(mul (recip f) -1.0) -> (recip (mul f -1.0))", NULL},
    {"(add (add f 0.0) g) -> (add (add f g) 0.0)", NULL},
    {"(add (f32 x) (f32 y)) -> (f32 (add x y))", x_and_y_are_exact},
    {NULL, NULL},
};
