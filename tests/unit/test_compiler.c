// What the optimiser makes of a program, and how the compiler fares at its limits.
#include <setjmp.h>
#include <string.h>

#include "tests/support/dumps.h"
#include "tests/support/outcome.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static void assert_gives(Text source, const char *expected) {
    for (int optimize = 0; optimize < 2; optimize++) {
        Outcome outcome = outcome_of_source(source, (Text){0}, optimize);
        assert_string_equal(buffer_text(&outcome.text).data, expected);
        outcome_free(&outcome);
    }
}

TEST(constants_fold_through_names_and_branches) {
    assert_ir_has(1, "break 14", "let a = 2 in let b = a in if b < 3 then a * (b + 5) else 0");
}

TEST(common_subexpressions_are_shared) {
    assert_ir_has(1, "tmul", "fn x: float -> fn y: float -> x * y + y * x");
}

TEST(dead_code_goes_unless_it_may_fail) {
    assert_ir_has(0, "mexp", "fn x: float -> let unused = exp(x) in x");
    assert_ir_has(1, "mlog", "fn x: float -> let unused = log(x) in x");
}

TEST(a_curried_tail_call_is_a_loop) {
    const char *source = "letrec f = fn n -> fn a -> if n == 0 then a else f (n - 1) (a + n) in f";
    assert_ir_has(1, "repeat", source);
    assert_code_has(0, "CALL_SELF", source);
}

TEST(tuple_state_is_never_allocated) {
    assert_ir_has(0, "make_tuple",
                  "let turn = fn (i, (a, b)) -> if i % 2 == 0 then (b, a + b) else (a, b) in\n"
                  "fn n -> let (a, _) = fold(n, (0, 1), turn) in a");
}

TEST(grad_of_plain_code_is_plain_code) {
    const char *source = "let square = fn x: float -> x * x in\n"
                         "fn y -> grad (grad (fn x -> if x > 0.0 then square x else sin(x))) y";
    assert_ir_has(0, "grad", source);
    assert_ir_has(0, "grad", "fn n -> grad (fn x -> fold(n, 1.0, fn (_, p) -> p * x)) 2.0");
}

TEST(chains_are_fused_and_transposes_absorbed) {
    const char *source = "fn m: tensor<float>[3, 3] -> exp(dot(transpose(m), m) * 2.0) + m";
    assert_code_has(1, "FUSED", source);
    assert_ir_has(0, "transpose", source);
}

// 200 elements are three whole strips and a rest, and the later step fails on an earlier element.
TEST(a_fused_chain_reports_its_earliest_failing_step) {
    for (int first = 5; first < 200; first += 64) {
        Buffer source = {0};
        buffer_printf(&source,
                      "let v = build([200], fn i -> float(i)) in sum(sqrt(%d.5 - v) + log(v))",
                      first);
        assert_code_has(1, "FUSED", buffer_text(&source).data);
        assert_gives(buffer_text(&source), "sqrt of a negative number: -0.5");
        buffer_free(&source);
    }
    assert_gives(text_of("let v = build([200], fn i -> float(i)) in sum(v * v * 2.0 - v + 1.0)"),
                 "5273700.0");
}

TEST(a_tensor_being_built_is_never_shared) {
    const char *source = "build([3, 4], fn (i, j) -> float(i * j % 3))";
    assert_code_has(1, "FILL", source);
    // Into and out of the inner loop, for INDEX_SET, into the outer loop, and as the result.
    assert_code_has(5, "TAKE_LOCAL", source);
}

TEST(an_empty_tensor_is_built_at_once) {
    assert_gives(text_of("size(build([4611686018427387904, 0], fn (i, j) -> 1.0), 1)"), "0");
}

TEST(a_power_varies_with_its_exponent_only_where_that_is_smooth) {
    const char *refusal =
        "pow has no derivative with respect to its exponent at a negative base, or at pow(0.0, 0.0)";
    assert_gives(text_of("grad (fn p -> pow(0.0, p)) 2.0"), "0.0");
    assert_gives(text_of("grad (fn x -> pow(x, x)) 0.0"), refusal);
    assert_gives(text_of("grad (fn p -> pow(-2.0, p)) 2.0"), refusal);
}

TEST(many_branches_under_grad_are_compiled) {
    Buffer source = {0};
    buffer_add_string(&source, "let f = fn x: float ->\n");
    for (int i = 0; i < 60; i++)
        buffer_add_string(&source, "let x = if x > 0.0 then x + 1.0 else x * 2.0 in\n");
    buffer_add_string(&source, "x in fold(2, 1.0, fn (_, y) -> grad f y)");
    assert_ir_has(0, "grad", buffer_text(&source).data);
    assert_gives(buffer_text(&source), "1.0");
    buffer_free(&source);
}

TEST(inlining_that_would_explode_stops) {
    Buffer source = {0};
    buffer_add_string(&source, "let f = fn x: float -> x + 1.0 in\n");
    for (int i = 0; i < 200; i++)
        buffer_add_string(&source, "let f = fn x -> if x < 0.0 then f (f x) else f x in\n");
    buffer_add_string(&source, "grad f 1.0");
    assert_gives(buffer_text(&source), "1.0");
    buffer_free(&source);
}

// At each limit it compiles a right program or says `too-complex`, and more memory never hurts.
static void assert_compiles_at_any_limit(Text source, const char *value) {
    int refused = 0, compiled = 0;
    for (size_t limit = 1 << 10; limit < 2 << 20; limit += limit / 64) {
        CompilerOptions options = {.optimize = true, .verify_ir = true, .memory_limit = limit};
        Compilation *compilation = compiler_compile(source, &options);
        uint32_t errors = compilation->diagnostics.count;
        if (errors) {
            assert_string_equal(compilation->diagnostics.items[errors - 1].code, "too-complex");
            assert_int_equal(compiled, 0);
        } else {
            Outcome outcome = outcome_of_bytecode(buffer_text(&compilation->bytecode), (Text){0});
            assert_string_equal(buffer_text(&outcome.text).data, value);
            outcome_free(&outcome);
        }
        ++*(errors ? &refused : &compiled);
        compiler_free(compilation);
    }
    assert_true(refused > 0 && compiled > 0);
}

TEST(memory_may_run_out_anywhere) {
    Buffer source = {0};
    buffer_add_string(&source, "let w = ([1.0, 2.0], 0.5) in\n");
    for (int i = 0; i < 12; i++)
        buffer_add_string(&source,
                          "let f = fn (v: tensor<float>[2], b: float) ->\n"
                          "  if b > 0.0 then sum(v * v + b) else max(map(fn x -> x * b, v)) in\n"
                          "let (w, _) = scan(2, w, fn (i, (v, b)) ->\n"
                          "  let (dv, db) = grad f (v, b) in ((dv - v, b * db / 2.0), v)) in\n");
    buffer_add_string(&source, "w");
    assert_compiles_at_any_limit(buffer_text(&source), "([1.0, 2.0], 0.5)");
    buffer_free(&source);
}

TEST(memory_may_run_out_in_the_derivative_of_a_table) {
    const char *source =
        "let f = fn x -> let t = fold(3, x * ones([9, 9]), fn (i, t) ->\n"
        "  letrec go = fn (j, t) -> if j == 2 then update(update(t, i, t[8]), 8, t[i])\n"
        "    else go(j + 1, if t[j, i] > 0.0 then update(t, (i, j), t[8, 8]) else t) in\n"
        "  go(0, t)) in sum(2.0 * build([9], fn i -> min(build([9], fn j -> t[i, j] + float(j))))) in\n"
        "(grad f 1.0, grad (grad f) 1.0)";
    assert_compiles_at_any_limit(text_of(source), "(18.0, 0.0)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_fold_through_names_and_branches),
        cmocka_unit_test(common_subexpressions_are_shared),
        cmocka_unit_test(dead_code_goes_unless_it_may_fail),
        cmocka_unit_test(a_curried_tail_call_is_a_loop),
        cmocka_unit_test(tuple_state_is_never_allocated),
        cmocka_unit_test(grad_of_plain_code_is_plain_code),
        cmocka_unit_test(chains_are_fused_and_transposes_absorbed),
        cmocka_unit_test(a_fused_chain_reports_its_earliest_failing_step),
        cmocka_unit_test(a_tensor_being_built_is_never_shared),
        cmocka_unit_test(an_empty_tensor_is_built_at_once),
        cmocka_unit_test(a_power_varies_with_its_exponent_only_where_that_is_smooth),
        cmocka_unit_test(many_branches_under_grad_are_compiled),
        cmocka_unit_test(inlining_that_would_explode_stops),
        cmocka_unit_test(memory_may_run_out_anywhere),
        cmocka_unit_test(memory_may_run_out_in_the_derivative_of_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
