// A program is grown from templates, in which a capital letter stands for a part to be grown next:
//
//     F a float    V a vector of n    W a vector of m    M an n by m matrix    B a bool
//     I an index below n    J an index below m    K a literal
//
// `$` before a letter brings a new variable of that kind into scope, until the template ends or a
// `;` closes the scope. `@` names the latest such variable again. `#n` and `#m` are those sizes
// as numbers.
#include "tests/native/loops.h"

#include <ctype.h>
#include <string.h>

#include "tests/property/random.h"
#include "value/datum.h"

enum { DEPTH = 4, MAX_VARIABLES = 64, LEAVES = 2 };

// The first LEAVES templates of each kind hold no part but literals, and end the growth.
// clang-format off
static const char *const floats[] = {
    "K", "s", "V[I]", "V[I]", "W[J]", "M[I, J]", "M[I][J]", "float(I)", "(F + F)", "(F - F)", "(F * F)",
    "(F / (2.0 + abs(F)))", "tanh(F)", "sin(F)", "sigmoid(F)", "sqrt(1.0 + abs(F))", "log(2.5 + F)",
    "maximum(F, F)", "(if B then F else F)", "(if B then F else if B then F else F)", "mean(V)",
    "mean(M)", "max(V)", "min(W)", "(dot(V, V) / 9.0)", "logsumexp(W)", "norm(V)", "V[argmax(floor(3.0 * x))]", "W[argmin(y)]", "mean(build([n], fn $I -> F))",
    "min(build([m], fn $J -> F))", "fold(n, K, fn ($I, total) -> total + 0.1 * F)",
    "fold(m, K, fn ($J, $F) -> 0.5 * @F + F)", "fold(I, K, fn ($I, total) -> total - 0.1 * tanh(F))",
    "(letrec go = fn (k, v: tensor<float>['q]) -> if k >= 2 then mean(v * tanh(v)) + max(build([size(v, 0)], fn j -> if j % 2 == 0 then v[j] else F)) else 0.5 * go(k + 1, v * F) in go(0, V) + go(1, W))", "((fn $V: tensor<float>[#n] -> F + F); (V))", "try(log(F), F)",
    "(letrec go = fn (k, $F) -> if k >= 3 then @F else 0.5 * go(k + 1, F); in go(0, F))",
    "(grad (fn $F: float -> F * @F); (F))"};
static const char *const vectors[] = {
    "x", "(x * K)", "(V + V)", "(V * V)", "(V - F)", "(F * V)", "tanh(V)", "(V / (2.0 + abs(V)))", "relu(V)",
    "build([n], fn $I -> F)", "build([n], fn $I -> F)", "(dot(M, W) / 9.0)", "mean(M, 1)", "max(M, 1)",
    "M[:, J]", "transpose(M)[J]", "concat([F], V[0:n - 1])", "concat(V[1:n], [F])", "softmax(V)",
    "build([n], fn $I -> if @I == 0 then F else V[@I - 1])", "build([n], fn $I -> V[n - 1 - @I])",
    "(let v = V in build([n], fn $I -> if @I < 1 || n - 2 < @I + 1 || B then F else v[@I - 1] * v[@I + 2]))",
    "update(V, I, F)", "(if B then V else V)", "((fn $V: tensor<float>[#n] -> V * V); (V))", "cumsum(V * 0.1)",
    "(grad (fn $V: tensor<float>[#n] -> sum(tanh(@V[1:n] * V[0:n - 1])) + sum(@V[0:n - 1] * V[1:n])); (V))",
    "fold(3, V, fn (_, $V) -> 0.5 * @V + V)", "fold(n, V, fn ($I, $V) -> update(@V, I, F))",
    "(let (_, out) = scan(n, F, fn ($I, $F) -> (0.5 * F, F)) in out)", "try(sqrt(V), V)",
    "mean(build([m], fn $J -> V), 0)", "(grad (fn $V: tensor<float>[#n] -> F + mean(V * @V)); (V))",
    "(letrec go = fn (k, $V: tensor<float>[#n]) -> if k >= 2 then @V else 0.5 * go(k + 1, V); in go(0, V))",
    "(let pick = if B then (fn $V: tensor<float>[#n] -> V + @V); else (fn $V -> @V * x); in pick (V))"};
static const char *const others[] = {
    "y", "(y + K)", "(W * W)", "(W - F)", "sigmoid(W)", "build([m], fn $J -> F)", "M[I]", "mean(M, 0)",
    "(dot(V, M) / 9.0)", "(dot(transpose(M), V) / 9.0)", "min(M, 0)", "update(W, J, F)",
    "fold(n, W, fn ($I, $W) -> 0.5 * @W + W)", "(grad (fn $W: tensor<float>[#m] -> F + mean(W * @W)); (W))"};
static const char *const matrices[] = {
    "a", "(a * K)", "(M + M)", "(M * F)", "cos(M)", "outer(V, W)", "build([n, m], fn ($I, $J) -> F)",
    "build([n], fn $I -> W)", "transpose(build([m], fn $J -> V))", "(M - broadcast(W, a, 0))",
    "(M * broadcast(V, a, 1))", "reshape(transpose(M), [n, m])", "update(M, I, W)", "update(M, (I, J), F)",
    "(dot(M, dot(transpose(M), M)) / 99.0)", "(dot(dot(M, transpose(M)), M) / 99.0)",
    "concat(M[1:n], M[0:1])", "fold(2, M, fn (_, $M) -> 0.5 * @M + M)",
    "(grad (fn $M: tensor<float>[#n, #m] -> F + mean(M * @M)); (M))"};
static const char *const bools[] = {"(s > K)", "(i > 0)", "(I < I)", "(I % 3 == 1)", "(J == 0)", "(B && B)", "(B || B)"};
static const char *const rows[] = {"0", "(i % n)", "(n - 1 - I)", "(I / 2)", "((I + J) % n)", "((3 * I + 1) % n)", "(if B then I else I)"};
static const char *const columns[] = {"(m - 1)", "(i % m)", "(m - 1 - J)", "(I % m)", "(if B then J else 0)"};

#define KIND(letter, templates) {letter, templates, COUNT_OF(templates)}
static const struct {
    char letter;
    const char *const *templates;
    size_t count;
} kinds[] = {KIND('F', floats), KIND('V', vectors), KIND('W', others), KIND('M', matrices),
             KIND('B', bools), KIND('I', rows), KIND('J', columns)};
// clang-format on

typedef struct {
    Random random;
    double deviation;
    Buffer *out;
    int64_t sizes[2];              // n and m
    char variables[MAX_VARIABLES]; // the kind of each that is in scope
    size_t variable_count;
} Grower;

static size_t pick(Grower *g, size_t count) {
    return random_below(&g->random, count);
}

static void name(Grower *g, size_t variable) {
    buffer_printf(g->out, "%c%zu", tolower(g->variables[variable]), variable);
}

// Names the latest variable of a kind, or if `is_any`, one of the latest few.
static bool name_variable(Grower *g, char kind, bool is_any) {
    for (size_t i = g->variable_count; i-- > 0;)
        if (g->variables[i] == kind && (!is_any || pick(g, 4))) {
            name(g, i);
            return true;
        }
    return false;
}

static void grow(Grower *g, char kind, int depth);

static void follow(Grower *g, const char *template, int depth) {
    size_t outer_count = g->variable_count;
    for (const char *c = template; *c; c++) {
        if (*c == '$') {
            g->variables[g->variable_count] = *++c;
            name(g, g->variable_count++);
        } else if (*c == '@') {
            name_variable(g, *++c, false);
        } else if (*c == ';') {
            g->variable_count = outer_count;
        } else if (*c == '#') {
            buffer_printf(g->out, "%d", (int)g->sizes[*++c == 'm']);
        } else if (*c == 'K') {
            buffer_printf(g->out, "(%.17e)", random_real(&g->random) * (1 + g->deviation));
        } else if (isupper((unsigned char)*c)) {
            grow(g, *c, depth - 1);
        } else {
            buffer_add_char(g->out, *c);
        }
    }
    g->variable_count = outer_count;
}

static void grow(Grower *g, char kind, int depth) {
    size_t k = 0;
    while (kinds[k].letter != kind)
        k++;
    bool is_index = kind == 'I' || kind == 'J';
    bool is_leaf = depth <= 0 || (depth < DEPTH && pick(g, is_index ? 2 : 5) == 0);
    if (is_leaf && name_variable(g, kind, true))
        return;
    if (is_leaf && kind == 'F' && depth > -1)
        follow(g, pick(g, 2) ? "V[I]" : "M[I, J]", 0);
    else
        follow(g, kinds[k].templates[pick(g, is_leaf ? LEAVES : kinds[k].count)], depth);
}

static void add_tensor(Grower *g, Buffer *out, Shape shape) {
    datum_write(out, &(Datum){DATUM_TENSOR, .shape = shape});
    for (int64_t left = shape.dims[0] * (shape.rank > 1 ? shape.dims[1] : 1); left > 0; left--)
        datum_add_element(out, random_real(&g->random) * (1 + g->deviation));
}

Program loops_generate(uint64_t seed, double deviation) {
    static const int64_t sizes[] = {2, 3, 5, 8, 9, 16, 21, 32, 33, 49, 70};
    Program program = {0};
    Grower g = {.random = {seed}, .deviation = deviation, .out = &program.source};
    int64_t n = sizes[pick(&g, COUNT_OF(sizes))], m = sizes[pick(&g, COUNT_OF(sizes) - 1)];
    g.sizes[0] = n;
    g.sizes[1] = m;
    follow(&g,
           "let (n, m) = (#n, #m) in\nfn x: tensor<float>[#n] -> fn y: tensor<float>[#m] -> "
           "fn a: tensor<float>[#n, #m] -> fn s: float -> fn i: int ->\n",
           0);
    grow(&g, "FVVWM"[pick(&g, 5)], DEPTH);
    buffer_add_char(g.out, '\n');
    add_tensor(&g, &program.arguments, (Shape){1, {n}});
    add_tensor(&g, &program.arguments, (Shape){1, {m}});
    add_tensor(&g, &program.arguments, (Shape){2, {n, m}});
    datum_write(&program.arguments, &(Datum){DATUM_FLOAT, .real = random_real(&g.random)});
    datum_write(&program.arguments, &(Datum){DATUM_INT, .integer = (int64_t)pick(&g, 100)});
    return program;
}
