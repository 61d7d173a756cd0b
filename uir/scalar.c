#include "uir/scalar.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"

static bool cast(Scalar from, Dtype to, uint32_t *result) {
    double value = scalar_value(from);
    if (to == DTYPE_I32 && !(value >= INT32_MIN && value <= INT32_MAX))
        return false;
    *result = to == DTYPE_F32   ? f32_bits((float)value)
              : to == DTYPE_I32 ? (uint32_t)(int32_t)value
                                : value != 0;
    return true;
}

static float float_max(float a, float b) {
    if (isnan(a) || isnan(b))
        return NAN;
    return a < b || (a == b && signbit(a)) ? b : a;
}

bool uir_compute(Uop op, Dtype from, Dtype to, const uint32_t *operands, uint32_t *result) {
    uint32_t a = operands[0], b = uir_ops[op].arity > 1 ? operands[1] : 0;
    // In 64 bits, INT32_MIN / -1 does not trap.
    int64_t i = (int32_t)a, j = (int32_t)b;
    float x = f32_of(a), y = f32_of(b);
    bool real = from == DTYPE_F32;
    switch (op) {
    case UOP_CAST: return cast((Scalar){from, a}, to, result);
    case UOP_RECIP: *result = f32_bits(1 / x); return true;
    case UOP_ADD: *result = real ? f32_bits(x + y) : a + b; return true;
    case UOP_MUL: *result = real ? f32_bits(x * y) : a * b; return true;
    case UOP_MAX: *result = real ? f32_bits(float_max(x, y)) : i < j ? b : a; return true;
    case UOP_XOR: *result = a ^ b; return true;
    case UOP_CMPLT: *result = real ? x < y : i < j; return true;
    case UOP_SHL: *result = a << b % 32; return b < 32;
    case UOP_DIV: *result = j ? (uint32_t)(i / j) : 0; return j != 0;
    case UOP_MOD: *result = j ? (uint32_t)(i % j) : 0; return j != 0;
    case UOP_WHERE: *result = a ? b : operands[2]; return true;
    case UOP_CONST:
    case UOP_PARAM:
    case UOP_CALL:
    case UOP_STACK:
    case UOP_INDEX:
    case UOP_ASSERT: break;
    }
    return false;
}

static bool skip_one_of(Text word, size_t *at, const char *choices) {
    bool found = *at < word.size && word.data[*at] && strchr(choices, word.data[*at]);
    *at += found;
    return found;
}

static size_t skip_digits(Text word, size_t *at) {
    size_t start = *at;
    while (*at < word.size && word.data[*at] >= '0' && word.data[*at] <= '9')
        ++*at;
    return *at - start;
}

static Scalar integer_of(Text word) {
    bool negative = word.data[0] == '-';
    int64_t magnitude = 0;
    for (size_t i = negative; i < word.size; i++) {
        magnitude = magnitude * 10 + (word.data[i] - '0');
        if (magnitude > (int64_t)INT32_MAX + negative)
            return (Scalar){DTYPE_VOID, 0};
    }
    return (Scalar){DTYPE_I32, (uint32_t)(negative ? -magnitude : magnitude)};
}

// The format asks for two roundings, to a double and then to f32, so strtof would be wrong.
static Scalar float_of(const char *digits) {
    return (Scalar){DTYPE_F32, f32_bits((float)strtod(digits, NULL))};
}

// number = "-"? (digits | digits "." digits? | "." digits) (("e" | "E") ("-" | "+")? digits)?
static bool read_number(Arena *arena, Text word, Scalar *literal) {
    size_t at = 0;
    skip_one_of(word, &at, "-");
    size_t digits = skip_digits(word, &at);
    bool point = skip_one_of(word, &at, ".");
    digits += skip_digits(word, &at);
    bool exponent = skip_one_of(word, &at, "eE");
    if (exponent)
        skip_one_of(word, &at, "-+");
    if (!digits || (exponent && !skip_digits(word, &at)) || at != word.size)
        return false;
    *literal = point || exponent ? float_of(arena_text(arena, word).data) : integer_of(word);
    return true;
}

bool uir_read_literal(Arena *arena, Text word, Scalar *literal) {
    static const struct {
        const char *spelling;
        Scalar value;
    } named[] = {
        {"true", {DTYPE_BOOL, 1}},        {"false", {DTYPE_BOOL, 0}},
        {"inf", {DTYPE_F32, 0x7F800000}}, {"-inf", {DTYPE_F32, 0xFF800000}},
        {"nan", {DTYPE_F32, 0x7FC00000}},
    };
    if (read_number(arena, word, literal))
        return true;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (text_equal(word, text_of(named[i].spelling))) {
            *literal = named[i].value;
            return true;
        }
    return false;
}

// The double with the fewest digits that rounds to this f32.
static double tidy_float(uint32_t bits) {
    char digits[32];
    for (int precision = FLT_DIG; precision <= FLT_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, f32_of(bits));
        if (float_of(digits).bits == bits)
            break;
    }
    return strtod(digits, NULL);
}

void uir_write_literal(Buffer *out, Scalar scalar) {
    if (scalar.dtype == DTYPE_F32)
        number_write(out, tidy_float(scalar.bits));
    else if (scalar.dtype == DTYPE_BOOL)
        buffer_add_string(out, scalar.bits ? "true" : "false");
    else
        buffer_printf(out, "%d", (int32_t)scalar.bits);
}
