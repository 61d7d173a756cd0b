// What the front end tells people: types as they are shown, warnings, and advice that works.
#include <setjmp.h>
#include <string.h>

#include "compiler/compiler.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static Compilation *check(const char *source) {
    return compiler_compile(text_of(source),
                            &(CompilerOptions){.check_only = true, .list_names = true});
}

static void assert_shown(const char *source, const char *name, const char *type) {
    Compilation *compilation = check(source);
    const char *found = "no such name";
    LIST_EACH (binding, compilation->bindings)
        found = text_equal(binding->name, text_of(name)) ? binding->type : found;
    assert_string_equal(found, type);
    compiler_free(compilation);
}

TEST(a_size_keeps_its_name) {
    const char *source =
        "fn m: tensor<float>['rows, 'n] -> fn v -> let t = transpose(m) in let s = sum(m, 1) in "
        "let both = outer(v, s) in fn w: tensor<float>['n] -> t";
    assert_shown(source, "t", "tensor<float>['n, 'rows]");
    assert_shown(source, "s", "tensor<float>['rows]");
    assert_shown(source, "v", "tensor<float>['m]");
    assert_shown(source, "both", "tensor<float>['m, 'rows]");
    assert_shown(source, "w", "tensor<float>['n2]");
    assert_shown("let f = fn a: tensor<float>['n] -> a in fn b: tensor<float>['n] -> f b", "b",
                 "tensor<float>['n]");
    assert_shown("fn n: size -> fn v: tensor<float>['n + 1] -> v", "v", "tensor<float>['n + 1]");
    assert_shown("fn (n: size, v: tensor<float>['n]) -> v", "n", "size['n2]");
    assert_shown("fn m -> let t = transpose(m) in t", "t", "tensor<float>['m, 'n]");
}

TEST(a_generic_type_is_put_in_words) {
    const char *source = "let square = fn x -> x * x in let product = fn (a, b) -> dot(a, b) in\n"
                         "let loss = fn p -> let h = p.w * p.b in sum(h) in\n"
                         "(square 1, square 1.0, loss (w = [1.0, 2.0], b = 1.0))";
    assert_shown(source, "square", "'a -> 'a where 'a is an int, a float, a tensor or a tuple");
    assert_shown(source, "x", "'a");
    assert_shown(source, "product",
                 "('a, 'b) -> 'c where 'a and 'b are tensors; 'c follows from the arguments");
    assert_shown(source, "loss", "'a -> float where 'a is a tuple with .w .b");
    assert_shown(source, "h", "tensor<float>[2]");
}

TEST(parameters_and_items_are_listed) {
    Compilation *compilation =
        check("let f = fn (x: float, p: (w: int)) -> fn n: size -> p.w in f");
    assert_int_equal(compilation->parameters.count, 2);
    assert_true(text_equal(compilation->parameters.items[0].name, text_of("(x, p)")));
    assert_string_equal(compilation->parameters.items[1].type, "size['n]");
    assert_int_equal(compilation->items.count, 1);
    assert_string_equal(compilation->items.items[0].type, "int");
    compiler_free(compilation);
}

TEST(types_go_on_below_a_half_written_line) {
    static const char *const lines[] = {
        "let a = 1 + in", "let a = f(1, in", "let a = [1.0, 2.",
        "let a = \"open", "let = 3 in",      "let a = fn x ->\n  let y = x * in\n  y in",
        "let a x = x in", "fn (x: ) ->",     "let a = 1",
        "top + * 2",      "if top > then",   "a = 2",
        "lt a = 2 in",    "# a note",        "fn x ->\nsum(x, ?)"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        Buffer source = {0};
        buffer_printf(&source, "let top = [1.0] in\n%s\nlet below = top * 2.0 in\nbelow", lines[i]);
        assert_shown(buffer_text(&source).data, "below", "tensor<float>[1]");
        Compilation *compilation = check(buffer_text(&source).data);
        assert_int_equal(compilation->diagnostics.count, 1);
        compiler_free(compilation);
        buffer_free(&source);
    }
    Compilation *compilation = check("let a = * in\nlet b = ) in\na");
    assert_int_equal(compilation->diagnostics.count, 2);
    compiler_free(compilation);
    assert_shown("let f = fn x: float ->\n  b = 2\n  let y = [x] in\n  y in\nf", "y",
                 "tensor<float>[1]");
    assert_shown("import \"std/\nlet y = [1.0] in y", "y", "tensor<float>[1]");
}

TEST(one_cause_gets_one_error) {
    static const char *const sources[] = {
        "fn n -> zeros([n]) + ones([n]) + build([n + 1], fn i -> 0.0)",
        "let square = fn x -> x * x + x - x / x in square true + 1.0",
        "let layer = fn (w, x) -> tanh(dot(w, x)) in sum(layer([[1.0]], layer([[1.0]], [1.0, 2.0])))",
        "fn p -> p.a + p.b * sum(p.c)",
        "(1, 2, 3) + (4, 5, 6)",
        "let run = fn (f, v) -> sum(f v) + v[0] in run(fn p -> p.a * p.b, (a = 1.0, b = 2.0))",
        "weight + weight * weight",
        "let f = fn p -> p.wrong in let p = (w = 1.0) in f p + f p",
        "let rate = 3 in (rate * 1.5, [1.0] / rate, sqrt(rate))",
        "fn (y, h) -> let k = y h * 2.0 in (y + k, y - k, 2.0 * y)",
        "let a = 1\nlet b = 2\nlet c = 3\n",
        "import std/optimize\nadam",
        "let at = fn k -> (k, k) in update(eye(2), at 1, 5.0)",
    };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Compilation *compilation = check(sources[i]);
        if (compilation->diagnostics.count != 1)
            fail_msg("%u errors in %s", compilation->diagnostics.count, sources[i]);
        compiler_free(compilation);
    }
}

static bool advises(const Diagnostic *error, const char *advice) {
    for (uint32_t i = 0; i < error->note_count; i++)
        if (strstr(error->notes[i].message, advice))
            return true;
    return false;
}

TEST(only_a_library_is_called_one) {
    static const char *const sources[] = {"let a = 1 let b = 2 in b", "let a = 1\nlet b = 2\n"};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Compilation *compilation = check(sources[i]);
        assert_int_equal(advises(compilation->diagnostics.items, "library"), i);
        compiler_free(compilation);
    }
}

// Each case is a source in three parts, and the text that a note offers for the middle one.
TEST(advice_works_when_it_is_followed) {
    static const char *const cases[][4] = {
        {"fn ", "n", " -> zeros([n + 1])", "n: size"},
        {"fn (v, ", "k", ") -> v[:k]", "k: size"},
        {"fn (v, ", "k", ") -> v[k:]", "k: size"},
        {"let (t, v) = ([1.0], [0.0]) in ", "t[v]", "", "take(t, v)"},
        {"let t = ones([3]) in ", "t[[0.0, 2.0]]", "", "take(t, [0.0, 2.0])"},
        {"let half = fn x -> x * 0.5 in half ", "3", "", "3.0"},
        {"let rate = ", "3", " in rate * 1.5", "3.0"},
        {"let twice = fn x -> ", "2", " * x in twice [1.0]", "2.0"},
        {"let ramp = fn x -> if x > ", "0", " then x else -x in ramp 1.5", "0.0"},
        {"fn ", "v: tensor<float>['n]", " -> zeros([size(v, 0) / 2])", "v: tensor<float>[2 * 'n]"},
        {"fn v: tensor<float>[", "n", "] -> v", "'n"},
        {"fn ", "p", " -> p.w", "p: (w: float, rest: tensor<float>['n])"},
        {"let t = ones([6]) in ", "reshape(t, [2, -1])", "", "reshape(t, [2, 'n])"},
        {"let t = ones([2, 2]) in ", "cumsum(t)", "", "cumsum(t, 0)"},
        {"let t = ones([1, 2, 3]) in ", "transpose(t)", "", "transpose(t, [1, 0, 2])"},
        {"let m = eye(2) in ", "m.T", "", "transpose(m)"},
        {"let t = [1.0] in ", "t.sum()", "", "sum(t)"},
        {"let a = eye(2) in ", "inv(a)", "", "inverse(a)"},
        {"2.0 * ", "π", "", "pi"},
        {"let ", "θ", " = 1 in 2", "theta"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int mended = 0; mended < 2; mended++) {
            Buffer source = {0};
            buffer_printf(&source, "%s%s%s", cases[i][0], cases[i][mended ? 3 : 1], cases[i][2]);
            Compilation *compilation = check(buffer_text(&source).data);
            const Diagnostics *errors = &compilation->diagnostics;
            if (mended ? errors->count != 0
                       : errors->count != 1 || !advises(errors->items, cases[i][3]))
                fail_msg("%s", buffer_text(&source).data);
            compiler_free(compilation);
            buffer_free(&source);
        }
    }
}

TEST(warnings_are_for_sizes_that_mislead) {
    static const char *const cases[][2] = {
        {"fn x: tensor<float>['n, 'd] -> x - broadcast(mean(x, 1), x, 0)", "size-narrowed"},
        {"fn (a: tensor<float>['n], b: tensor<float>['m]) -> a + b", "size-narrowed"},
        {"let add = fn (a, b) -> a + b in fn x: tensor<float>['n] -> add(x, [1.0, 2.0])",
         "size-narrowed"},
        {"fn n: size -> zeros([n]) + [1.0]", "size-narrowed"},
        {"fn x: tensor<float>['n] -> let s = sum(x) in fn y: tensor<float>['n] -> s + y[0]",
         "size-not-shared"},
        {"fn x: tensor<float>['n, 'd] -> x - broadcast(mean(x, 0), x, 0)", NULL},
        {"fn x: tensor<float>['n] -> fn n: size -> x", NULL},
        {"fn (n: size, x: tensor<float>['n]) -> x + zeros([n])", NULL},
        {"fn x: tensor<float>['n] -> fn y: tensor<float>['n] -> x + y", NULL},
        {"fn x: tensor<float>['n] -> fn y: tensor<float>['m] -> x + y", NULL},
        {"(fn x: tensor<float>['n] -> sum(x)) [1.0]", NULL},
        {"fold(2, [1.0], fn (i, x: tensor<float>['n]) -> x)", NULL},
        {"grad (fn x: tensor<float>['n, 'm] -> sum(x)) (eye(2))", NULL},
        {"fn x: tensor<float>['n] -> x[2] + sum(x[0:3])", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Compilation *compilation = check(cases[i][0]);
        const Diagnostics *warnings = &compilation->warnings;
        if (compilation->diagnostics.count || warnings->count != (cases[i][1] != NULL) ||
            (warnings->count && strcmp(warnings->items[0].code, cases[i][1]) != 0))
            fail_msg("%s", cases[i][0]);
        compiler_free(compilation);
    }
}

// A chain of functions, each of which calls the one before it twice.
static Compilation *check_doubling(const char *first, const char *parameter, const char *call,
                                   const char *end) {
    enum { LENGTH = 60 };
    static Buffer source;
    buffer_free(&source);
    buffer_printf(&source, "let f = %s in\n", first);
    for (int i = 0; i < LENGTH; i++)
        buffer_printf(&source, "let f = fn %s -> %s in\n", parameter, call);
    buffer_add_string(&source, end);
    return compiler_compile(buffer_text(&source), &(CompilerOptions){0});
}

TEST(generic_functions_stay_within_the_budget) {
    Compilation *same = check_doubling("fn x -> x * x", "x", "f (f x)", "(f 1, f [1.0])");
    assert_int_equal(same->diagnostics.count, 0);
    compiler_free(same);
    Compilation *plain = check_doubling("fn (x, y) -> x * y", "(x, y)", "f(f(x, y), y)", "f(1, 1)");
    assert_int_equal(plain->diagnostics.count, 0);
    compiler_free(plain);
    Compilation *growing =
        check_doubling("fn (x, y) -> x * y", "(x, y)", "f(f(x, y), y)", "f(1.0, 1.0)");
    assert_string_equal(growing->diagnostics.items[0].code, "too-complex");
    compiler_free(growing);
}

TEST(a_generic_function_compiles_as_its_annotated_twin) {
    CompilerOptions options = {.dump[COMPILER_DUMP_BYTECODE] = true};
    for (int level = 0; level < 2; level++) {
        options.optimize = level;
        Compilation *generic =
            compiler_compile(text_of("let f = fn (m, v) -> tanh(dot(m, v)) / sum(v * v) in\n"
                                     "fn (m: tensor<float>[2, 3], v: tensor<float>[3]) -> f(m, v)"),
                             &options);
        Compilation *twin = compiler_compile(
            text_of(
                "let f = fn (m: tensor<float>[2, 3], v: tensor<float>[3]) -> tanh(dot(m, v)) / sum(v * v) in\n"
                "fn (m: tensor<float>[2, 3], v: tensor<float>[3]) -> f(m, v)"),
            &options);
        assert_int_not_equal(twin->dumps[COMPILER_DUMP_BYTECODE].size, 0);
        assert_string_equal(buffer_text(&generic->dumps[COMPILER_DUMP_BYTECODE]).data,
                            buffer_text(&twin->dumps[COMPILER_DUMP_BYTECODE]).data);
        compiler_free(generic);
        compiler_free(twin);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_size_keeps_its_name),
        cmocka_unit_test(a_generic_type_is_put_in_words),
        cmocka_unit_test(parameters_and_items_are_listed),
        cmocka_unit_test(types_go_on_below_a_half_written_line),
        cmocka_unit_test(one_cause_gets_one_error),
        cmocka_unit_test(only_a_library_is_called_one),
        cmocka_unit_test(advice_works_when_it_is_followed),
        cmocka_unit_test(warnings_are_for_sizes_that_mislead),
        cmocka_unit_test(generic_functions_stay_within_the_budget),
        cmocka_unit_test(a_generic_function_compiles_as_its_annotated_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
