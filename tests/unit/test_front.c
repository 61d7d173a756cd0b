// What the front end gives its callers: types, several errors, names, and the REPL's globals.
#include <setjmp.h>
#include <string.h>

#include "compiler/compiler.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static const CompilerOptions checking = {.check_only = true, .list_names = true};

static Compilation *check(const char *source) {
    return compiler_compile(text_of(source), &checking);
}

static void assert_signature(const Signature *signature, const char *expected) {
    assert_non_null(signature);
    Buffer text = {0};
    signature_print(&text, signature);
    assert_string_equal(buffer_text(&text).data, expected);
    buffer_free(&text);
}

static void assert_type(const char *source, const char *expected) {
    Compilation *compilation = check(source);
    if (compilation->diagnostics.count)
        fail_msg("%.80s: %s", source, compilation->diagnostics.items[0].message);
    assert_signature(compilation->type, expected);
    compiler_free(compilation);
}

static void assert_only_error(const char *source, const char *code) {
    Compilation *compilation = check(source);
    assert_int_equal(compilation->diagnostics.count, 1);
    assert_string_equal(compilation->diagnostics.items[0].code, code);
    compiler_free(compilation);
}

TEST(defaults_go_by_kind) {
    assert_type("fn a -> fn b -> dot(a, b)",
                "tensor<float>['n, 'm] -> tensor<float>['m, 'k] -> tensor<float>['n, 'k]");
    assert_type("fn a -> fn b -> fn c -> a * b + c * 2.0", "float -> float -> float -> float");
    assert_type("fn a -> fn b -> if a < b then exp(b) else b", "float -> float -> float");
    assert_type("fn s -> fn v -> s * v + sum(v)",
                "float -> tensor<float>['n] -> tensor<float>['n]");
    assert_type("fn (p, y) -> mean((p - y) * (p - y))",
                "(tensor<float>['n], tensor<float>['n]) -> float");
    assert_type("fn a -> -a", "int -> int");
    assert_type("fn a -> fn b -> a == b", "'a -> 'a -> bool");
}

TEST(the_least_rank_fits_every_use) {
    assert_type("fn t -> sum(t) + t[0, 1]", "tensor<float>['n, 'm] -> float");
    assert_type("fn t -> sum(t, 0)[1]", "tensor<float>['n, 'm] -> float");
    assert_type("fn t -> size(t, 2)", "tensor<float>['n, 'm, 'k] -> int");
    assert_type("fn t -> dot(t, t) > 0.5", "tensor<float>['n] -> bool");
}

TEST(sizes_wait_for_their_tensor) {
    assert_type("(fn v -> v[1:]) [1.0, 2.0, 3.0]", "tensor<float>[2]");
    assert_type("(fn v -> concat(v, v)) [1.0]", "tensor<float>[2]");
    assert_type("(fn v -> reshape(v, ['n, 2])) (ones([6]))", "tensor<float>[3, 2]");
    assert_type("fn v -> let (n, m) = (size(v, 0), 2) in zeros([n, m])",
                "tensor<float>['n] -> tensor<float>['n, 2]");
    assert_type("fn v -> fn i -> v[2 * i - 1:2*i + 2]",
                "tensor<float>['n] -> int -> tensor<float>[3]");
}

TEST(brackets_are_decided_by_what_is_known) {
    assert_type("fn f -> fn x -> f[x]", "tensor<float>['n] -> int -> float");
    assert_type("fn f -> fn x: float -> f[x]", "(tensor<float>[1] -> 'a) -> float -> 'a");
    assert_type("let f = fn v -> v in fn x -> f[x]", "float -> tensor<float>[1]");
    assert_type("fn f -> f sum(ones([2, 3]), 0)[1]", "(float -> 'a) -> 'a");
}

TEST(builtins_are_values) {
    assert_type("(abs, float, maximum)", "(float -> float, int -> float, (float, float) -> float)");
    assert_type("let p = ([1.0], [2.0]) in (dot p, concat p)", "(float, tensor<float>[2])");
    assert_type("grad exp (-1.0)", "float");
}

TEST(text_is_read_as_people_save_it) {
    assert_type("\xEF\xBB\xBFlet x\xC2\xA0= 1 in // one\r\nx\r\n", "int");
    assert_type("// nothing", "unit");
    assert_only_error("1 // \xFF", "invalid-utf8");
}

TEST(independent_errors_come_together) {
    Compilation *compilation =
        check("let a = 1 + true in\nlet b = gone in\nlet c = a * b in\ndot(c, b) + [1]");
    const Diagnostics *errors = &compilation->diagnostics;
    assert_int_equal(errors->count, 3);
    assert_string_equal(errors->items[1].code, "unbound-variable");
    assert_int_equal(errors->items[0].location.start.column, 9);
    assert_int_equal(errors->items[0].location.end.column, 17);
    assert_int_equal(errors->items[2].location.start.line, 4);
    assert_null(compilation->type);
    compiler_free(compilation);
    assert_only_error("let (a, b) = gone in a[1:] + concat(a, b)", "unbound-variable");
}

TEST(names_are_listed_beside_errors) {
    Compilation *compilation = check("let v = [1.0] in let bad = v + 1 in fn n: int -> (v, bad, n");
    assert_int_equal(compilation->diagnostics.count, 1);
    assert_int_equal(compilation->bindings.count, 3);
    const CompilerBinding *bindings = compilation->bindings.items;
    assert_string_equal(bindings[0].type, "tensor<float>[1]");
    assert_int_equal(bindings[0].definition.end, strlen("let v = [1.0]"));
    assert_string_equal(bindings[1].type, "…");
    assert_true(bindings[2].annotated && bindings[2].kind == COMPILER_BINDING_PARAMETER);
    const uint32_t used[] = {0, 0, 1, 2};
    assert_int_equal(compilation->references.count, COUNT_OF(used));
    for (size_t i = 0; i < COUNT_OF(used); i++)
        assert_int_equal(compilation->references.items[i].binding, used[i]);
    compiler_free(compilation);
}

static bool is_incomplete(const char *source) {
    Compilation *compilation = compiler_compile(
        text_of(source), &(CompilerOptions){.check_only = true, .interactive = true});
    bool incomplete = compilation->incomplete;
    compiler_free(compilation);
    return incomplete;
}

TEST(unfinished_input_is_told_from_wrong_input) {
    const char *unfinished[] = {"1 +",   "let x =", "let x = 1 in", "if a then 1",
                                "[1.0,", "fn x ->", "/* a"};
    const char *finished[] = {"1 + )", "let x = 1", "\"open", "1 + true", "4."};
    for (size_t i = 0; i < COUNT_OF(unfinished); i++)
        assert_true(is_incomplete(unfinished[i]));
    for (size_t i = 0; i < COUNT_OF(finished); i++)
        assert_false(is_incomplete(finished[i]));
}

TEST(globals_keep_their_schemes_and_sizes) {
    CompilerOptions options = {.check_only = true, .interactive = true};
    Compilation *first = compiler_compile(
        text_of("let (n, same, total) = (1 + 2, fn a -> a == a, fn v -> sum(v))"), &options);
    assert_int_equal(first->new_globals.count, 3);
    options.globals = first->new_globals.items;
    options.global_count = first->new_globals.count;
    Compilation *use = compiler_compile(
        text_of("(same 1, same 1.0, total [1.0] + total [], zeros([n]))"), &options);
    assert_signature(use->type, "(bool, bool, float, tensor<float>[3])");
    Compilation *misuse = compiler_compile(text_of("let bad = same [1.0]"), &options);
    assert_string_equal(misuse->diagnostics.items[0].code, "invalid-equality");
    assert_int_equal(misuse->new_globals.count, 0);
    compiler_free(misuse);
    compiler_free(use);
    compiler_free(first);
}

// ---- Size. The budget of work is linear in the source, so to check at all is to be linear.

enum { CHAIN = 100000 };

static Buffer repeated(const char *start, const char *piece, int count, const char *end) {
    Buffer source = {0};
    buffer_add_string(&source, start);
    for (int i = 0; i < count; i++)
        buffer_add_string(&source, piece);
    buffer_add_string(&source, end);
    return source;
}

static void assert_chain(const char *start, const char *piece, const char *end, const char *type) {
    Buffer source = repeated(start, piece, CHAIN, end);
    assert_type(buffer_text(&source).data, type);
    buffer_free(&source);
}

static void assert_refused(const char *start, const char *piece, int count, const char *end,
                           const char *code) {
    Buffer source = repeated(start, piece, count, end);
    assert_only_error(buffer_text(&source).data, code);
    buffer_free(&source);
}

TEST(long_chains_are_linear) {
    assert_chain("fn a -> fn k -> ", "let a = a * k in ", "a + 0.5", "float -> float -> float");
    assert_chain("fn n -> ", "if n < n then n else ", "n", "int -> int");
    assert_chain("fn x -> fn y -> x", "*y", "", "int -> int -> int");
    assert_chain("let id = fn x -> x in ", "id ", "1", "int");
    assert_chain("let g = fn f -> fn x -> f", " x", " in let h = g in 1", "int");
    assert_chain("let id = fn x -> x in fn a -> ", "let a = id (a, a) in ", "1", "'a -> int");
}

TEST(shared_types_are_walked_once) {
    assert_chain("let (a, b) = (1.0, 1.0) in ", "let (a, b) = ((a, a), (b, b)) in ",
                 "let g = grad (fn p -> 1.0) (if true then a else b) in 1", "int");
}

TEST(excess_is_a_diagnostic) {
    assert_refused("", "(", CHAIN, "", "too-deep");
    assert_refused("fn v -> v", "[:]", CHAIN, "", "too-deep");
    assert_refused("let f = fn x -> (x, x) in ", "let f = fn x -> f (f x) in ", 40, "1",
                   "too-complex");
    assert_refused("let a = 1 in ", "let a = (a, a) in ", 40, "a", "too-complex");
    assert_refused("let a = 1 in ", "let a = (a, a) in ", 40, "a + 1", "type-mismatch");
}

TEST(errors_stop_at_a_limit) {
    Buffer source = repeated("", "!1; ", 2 * DIAGNOSTIC_MAX_COUNT, "");
    Compilation *compilation = check(buffer_text(&source).data);
    assert_int_equal(compilation->diagnostics.count, DIAGNOSTIC_MAX_COUNT);
    compiler_free(compilation);
    buffer_free(&source);
}

TEST(running_out_of_memory_is_a_diagnostic) {
    Buffer source =
        repeated("fn v -> ", "let (v, n) = (map(sin, [[v[0]]])[0, :], size(v, 0)) in ", 100, "v");
    bool fitted = false;
    for (size_t limit = 1 << 10; !fitted; limit += limit / 32) {
        CompilerOptions options = {.check_only = true, .list_names = true, .memory_limit = limit};
        Compilation *compilation = compiler_compile(buffer_text(&source), &options);
        fitted = compilation->diagnostics.count == 0;
        if (fitted)
            assert_signature(compilation->type, "tensor<float>['n] -> tensor<float>[1]");
        else
            assert_string_equal(compilation->diagnostics.items[0].code, "too-complex");
        compiler_free(compilation);
    }
    buffer_free(&source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_go_by_kind),
        cmocka_unit_test(the_least_rank_fits_every_use),
        cmocka_unit_test(sizes_wait_for_their_tensor),
        cmocka_unit_test(brackets_are_decided_by_what_is_known),
        cmocka_unit_test(builtins_are_values),
        cmocka_unit_test(text_is_read_as_people_save_it),
        cmocka_unit_test(independent_errors_come_together),
        cmocka_unit_test(names_are_listed_beside_errors),
        cmocka_unit_test(unfinished_input_is_told_from_wrong_input),
        cmocka_unit_test(globals_keep_their_schemes_and_sizes),
        cmocka_unit_test(long_chains_are_linear),
        cmocka_unit_test(shared_types_are_walked_once),
        cmocka_unit_test(excess_is_a_diagnostic),
        cmocka_unit_test(errors_stop_at_a_limit),
        cmocka_unit_test(running_out_of_memory_is_a_diagnostic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
