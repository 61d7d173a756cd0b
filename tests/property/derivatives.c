// The first and second derivatives of every builtin and operator agree with finite differences, and
// forward mode agrees with reverse mode on both.
#include <stdio.h>
#include <string.h>

#include "tests/property/property.h"
#include "tests/support/builtins.h"

// A row's operands are the floats x and y, the vectors u and v of size 3, the matrices m and n of
// shape [2, 3], and t of shape [2, 3, 2]. All are positive, and no two elements are near a tie.
static const char point[] =
    "(0.7, 1.3, [0.4, 1.1, 0.8], [0.9, 0.6, 1.4], [[0.3, 1.2, 0.65], [0.85, 0.45, 1.35]],\n"
    " [[1.15, 0.55, 0.2], [0.35, 1.45, 0.75]],\n"
    " [[[0.5, 1.25], [0.15, 0.95], [1.4, 0.6]], [[1.05, 0.25], [0.8, 1.3], [0.35, 1.1]]])";
static const char operands[] =
    "(x: float, y: float, u: tensor<float>[3], v: tensor<float>[3], m: tensor<float>[2, 3],\n"
    " n: tensor<float>[2, 3], t: tensor<float>[2, 3, 2])";

enum { MAX_USES = 12 };

typedef struct {
    const char *name; // of a builtin, or of some other construct
    // Each gives a float or a tensor. What has no slope of its own is multiplied by what has.
    const char *uses[MAX_USES];
} Row;

// clang-format off
#define UNARY(name) {name, {name "(x)", name "(u)", name "(t)"}}
// Takes both sides of a kink or a jump at 0.
#define KINKED(name) {name, {"x * " name "(y)", "y + " name "(-x)", "n * " name "(m - 0.7)"}}
#define PAIRS(before, between, after)                                                         \
    before "x" between "y" after, before "y" between "x" after, before "u" between "v" after, \
    before "m" between "n" after, before "x" between "m" after, before "t" between "x" after
#define REDUCTION(name)                                                            \
    {name, {name "(u)", name "(t)", name "(u, 0)", name "(m, 0)", name "(m, 1)",   \
            name "(t, 0)", name "(t, 1)", name "(t, 2)"}}
// It is not symmetric, its symmetric part is positive definite, and no two eigenvalues are close.
#define SQUARE "(dot(transpose(m), n) + 2.0 * eye(3))"

static const Row rows[] = {
    {"+", {PAIRS("", "+", ""), "u + u"}},
    {"-", {PAIRS("", "-", ""), "-x", "-m"}},
    {"*", {PAIRS("", "*", ""), "u * u"}},
    {"/", {PAIRS("", "/", ""), "1.0 / u"}},
    {"literals", {"[x, 2.0, x * y]", "[[x, y], [u[0], x]]", "[u, v * x]"}},
    {"subscripts", {"u[1]", "m[1, 2]", "m[1]", "m[:, 1]", "u[1:]", "m[0:1, 1:3]", "t[:, 1]",
                    "t[1, :2, 0]", "build([2], fn i -> sum(u[i:i + 2] * m[i, :2]))"}},
    {"if", {"if x < y then u * x else v", "if x > y then u else v * y"}},
    {"letrec", {"letrec f = fn k -> if k == 0 then u else v * f (k - 1) in f 3"}},

    UNARY("exp"), UNARY("log"), UNARY("sqrt"), UNARY("tanh"), UNARY("sigmoid"),
    UNARY("sin"), UNARY("cos"), UNARY("erf"),
    UNARY("log1p"), UNARY("expm1"), UNARY("softplus"), UNARY("tan"), UNARY("atan"),
    UNARY("sinh"), UNARY("cosh"), UNARY("lgamma"),
    {"asin", {"asin(x)", "asin(t - 0.7)"}},
    {"acos", {"acos(x)", "acos(t - 0.7)"}},
    {"atan2", {PAIRS("atan2(", ", ", ")"), "atan2(-u, -v)"}},
    {"isnan", {"if isnan(x) then y else x * y"}},
    {"pi", {"pi * x"}},
    {"inf", {"minimum(inf, u)"}},
    KINKED("relu"), KINKED("step"), KINKED("floor"), KINKED("abs"),
    {"pow", {"pow(x, y)", "pow(m, y)", "pow(2.0, y)", "pow(u, 0.5)", "pow(-x, 3.0)",
             "pow(m - 0.7, 2.0)", "pow(u, 1.0)", "u * pow(u, 0.0)", "pow(-u, -2.0)"}},
    {"maximum", {PAIRS("maximum(", ", ", ")"), "maximum(u, u)"}},
    {"minimum", {PAIRS("minimum(", ", ", ")"), "minimum(u, u)"}},
    {"float", {"x * float(3)"}},
    {"int", {"x * float(int(2.0 * y))"}},

    REDUCTION("sum"), REDUCTION("mean"), REDUCTION("max"), REDUCTION("min"), REDUCTION("logsumexp"),
    {"argmax", {"v[argmax(u)] * u", "argmax(m, 0) * u"}},
    {"argmin", {"v[argmin(u)] * u", "argmin(m, 0) * u"}},
    {"softmax", {"softmax(u)", "softmax(m)", "softmax(t)"}},
    {"norm", {"norm(u)", "norm(t)", "norm((x, m))"}},
    {"cumsum", {"cumsum(u)", "cumsum(m, 0)", "cumsum(t, 1)"}},
    {"sort", {"sort(u)"}},
    {"argsort", {"argsort(v) * u"}},

    {"dot", {"dot(u, v)", "dot(u, u)", "dot(m, u)", "dot(u, transpose(m))", "dot(m[:, 0], n)",
             "dot(m, t[0])", "dot(m, transpose(n))", "dot(transpose(m), n)",
             "dot(transpose(t[1]), transpose(n))", "dot(t, m)", "dot(m[:, 0], t)"}},
    {"outer", {"outer(u, v[1:])", "outer(u, u)"}},
    {"transpose", {"transpose(m)", "transpose(t, [1, 2, 0])"}},
    {"reshape", {"reshape(m, [3, 2])", "reshape(t, ['n])", "reshape(u, [1, 3, 1])"}},
    {"concat", {"concat(u, v[1:])", "concat(m, n[:1])", "concat(t, t)", "concat(m, n[:, 1:], 1)"}},
    {"broadcast", {"broadcast(x, u, 0)", "broadcast(u, m, 0)", "broadcast(u[1:], m, 1)",
                   "broadcast(t[0], t, 0)", "broadcast(m[:, 1:], t, 1)", "broadcast(m, t, 2)"}},
    {"size", {"m / float(size(m, 1))"}},

    {"update", {"update(u, 1, x * u[1])", "update(m, (1, 2), x)", "update(m, 0, v) * m",
                "update(t, (1, 0), u[1:])",
                "fold(3, u, fn (i, w) -> update(w, i, w[2 - i] * w[i]))"}},
    {"take", {"take(u, [2.0, 0.0, 2.0])", "take(t, [1.0, 1.0])"}},

    {"eye", {"x * eye(2)"}},
    {"diagonal", {"diagonal(outer(u, v))"}},
    {"solve", {"solve(" SQUARE ", v)", "solve(" SQUARE ", t[0])"}},
    {"inverse", {"inverse(" SQUARE ")"}},
    {"logdet", {"logdet(" SQUARE ")", "logdet(-" SQUARE ")"}},
    {"cholesky", {"cholesky(" SQUARE ")"}},
    {"eigh", {"let (w, _) = eigh(" SQUARE ") in w", "let (_, q) = eigh(" SQUARE ") in q"}},

    {"zeros", {"u + zeros([size(u, 0)])"}},
    {"ones", {"x * ones([2, 2])"}},
    {"uniform", {"m * uniform(1, [2, 3])"}},
    {"normal", {"m * normal(1, [2, 3])"}},
    {"build", {"build([3], fn i -> x * u[i] * u[2 - i])",
               "build([3, 2], fn (i, j) -> m[j, i] * v[i])"}},
    {"map", {"map(sin, u)", "map(fn e -> if e > x then e * y else e * e, t)"}},
    {"fold", {"fold(3, x, fn (i, s) -> s * u[i] + y)",
              "let (a, b) = fold(3, (u, x), fn (_, (a, b)) -> (a * b, mean(a * v))) in a + b"}},
    {"scan", {"let (s, ys) = scan(3, x, fn (i, s) -> (s * u[i], s + y)) in s * ys",
              "let (_, ys) = scan(2, u, fn (i, s) -> (s * m[i], s * v)) in ys"}},
    {"grad", {"grad (fn a -> sin(a * y)) x",
              "grad (fn w: tensor<float>[3] -> logsumexp(w * v)) u"}},
    {"value_and_grad", {"let (z, (da, dw)) = value_and_grad "
                        "(fn (a: float, w: tensor<float>[3]) -> a * dot(w, w * v)) (x, u) in "
                        "z * dw + da"}},
    {"jvp", {"let (r, slope) = jvp (fn w: tensor<float>[3] -> softmax(w * v) * x) u v in r * slope"}},
    {"jacobian", {"jacobian (fn w: tensor<float>[3] -> tanh(dot(m, w))) u",
                  "jacobian (fn a: float -> sin(a * v)) x"}},
    {"hessian", {"hessian (fn w: tensor<float>[3] -> logsumexp(w * v)) u"}},
    {"stop_gradient", {"u * stop_gradient(floor(v) + 1.0)"}},
    {"try", {"try(log(u), v)", "try(log(u - v), u * v)"}},
    {"assert", {"if assert(x < y, \"in order\") then u * x else v"}},
    {"print", {"print(u * x) * v"}},
};
// clang-format on

// Makes a float of the use. The weights differ from one element to the next, so a misplaced element
// shows. The curve makes what flows back into the use depend on the operands, so even the rule of a
// linear builtin is differentiated in turn.
static void write_function(Buffer *out, const char *use) {
    buffer_printf(out, "fn %s ->\nlet r = reshape(%s, ['n]) in\n", operands, use);
    buffer_add_string(out, "dot(r + 0.25 * r * r, uniform(0, [size(r, 0)]))");
}

// The function's slope in one direction, whose own gradient is made of second derivatives.
static void write_slope(Buffer *out, const char *use) {
    buffer_add_string(out, "fn p -> let (x, y, u, v, m, n, t) = grad (");
    write_function(out, use);
    buffer_add_string(out, ") p in\n0.6 * x + 0.9 * y + dot(u, uniform(1, [3])) + "
                           "dot(v, uniform(2, [3])) +\nsum(m * uniform(3, [2, 3])) + "
                           "sum(n * uniform(4, [2, 3])) + sum(t * uniform(5, [2, 3, 2]))");
}

// The same slope in forward mode.
static void write_forward_slope(Buffer *out, const char *use) {
    buffer_add_string(out, "fn p -> let (_, slope) = jvp (");
    write_function(out, use);
    buffer_add_string(out, ") p\n(0.6, 0.9, uniform(1, [3]), uniform(2, [3]), uniform(3, [2, 3]), "
                           "uniform(4, [2, 3]), uniform(5, [2, 3, 2])) in slope");
}

// Gives the slope and its own gradient, and so both orders.
static Outcome slope_by(void (*write)(Buffer *, const char *), const char *use, Buffer argument,
                        bool optimize) {
    Program slope = {.arguments = argument};
    buffer_add_string(&slope.source, "value_and_grad (");
    write(&slope.source, use);
    buffer_add_char(&slope.source, ')');
    property_title("derivatives");
    property_begin(&slope);
    Outcome outcome =
        outcome_of_source(buffer_text(&slope.source), buffer_text(&argument), optimize);
    buffer_free(&slope.source);
    return outcome;
}

static bool modes_agree(const char *use, Buffer argument) {
    static const Tolerance rounding = {.relative = 1e-10, .absolute = 1e-12};
    Outcome reverse = slope_by(write_slope, use, argument, false);
    bool agree = true;
    for (int level = 0; level < 2 && agree; level++) {
        Outcome forward = slope_by(write_forward_slope, use, argument, level);
        agree = forward.kind == OUTCOME_VALUE &&
                outcome_texts_are_close(buffer_text(&reverse.text).data,
                                        buffer_text(&forward.text).data, rounding);
        if (!agree) {
            property_fail("the modes differ");
            outcome_print("grad", &reverse);
            outcome_print(level ? "optimised jvp" : "jvp at -O0", &forward);
        }
        outcome_free(&forward);
    }
    outcome_free(&reverse);
    return agree;
}

static bool holds(const char *use, void (*write)(Buffer *, const char *), Buffer argument) {
    Program function = {.arguments = argument};
    write(&function.source, use);
    property_title("derivatives");
    Verdict verdict = property_compare_slopes(&function, COORDINATES_ALL);
    if (verdict == VERDICT_TRIVIAL || verdict == VERDICT_UNCLEAR)
        property_fail("it has no clear slope to compare");
    buffer_free(&function.source);
    return verdict == VERDICT_VALUE;
}

static bool has_row(const char *builtin) {
    for (const Row *row = rows; row < rows + COUNT_OF(rows); row++)
        if (strcmp(row->name, builtin) == 0 && builtins_mention(text_of(row->uses[0]), builtin))
            return true;
    fprintf(stderr, "FAILED: the table of derivatives lacks `%s`\n", builtin);
    return false;
}

bool property_derivatives_hold(void) {
    unsigned tried = 0, failed = 0;
    for (const char *const *name = builtins_names; *name; name++)
        failed += !has_row(*name);
    Outcome argument = outcome_of_source(text_of(point), text_of(""), false);
    for (const Row *row = rows; row < rows + COUNT_OF(rows); row++)
        for (size_t i = 0; i < MAX_USES && row->uses[i]; i++, tried++)
            failed += !holds(row->uses[i], write_function, argument.datum) ||
                      !holds(row->uses[i], write_slope, argument.datum) ||
                      !modes_agree(row->uses[i], argument.datum);
    outcome_free(&argument);
    printf("property derivatives: %u uses, %u failed\n", tried, failed);
    return !failed;
}
