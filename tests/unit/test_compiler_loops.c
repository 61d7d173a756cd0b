// What the optimiser makes of loops and their derivatives. tests/lang checks the values.
#include <setjmp.h>
#include <stdarg.h>

#include "tests/support/dumps.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define VECTOR "fn v: tensor<float>[1000] -> "
#define MATRIX "fn m: tensor<float>[20, 50] -> "

TEST(a_known_size_is_a_constant) {
    assert_ir_has(1, "break 50", MATRIX "size(transpose(m) * 2.0, 0)");
}

TEST(a_reduced_build_stores_nothing) {
    assert_ir_has(0, "fill", MATRIX "sum(build([20, 20], fn (i, j) -> m[i, (i * j) % 50]))");
    assert_ir_has(0, "fill", VECTOR "max(map(fn x -> if x > 0.0 then x else -x, v))");
    assert_ir_has(0, "[1000000]", "sum(build([1000000], fn i -> sin(float(i))))");
    assert_ir_has(0, "[20, 20]",
                  MATRIX "mean(pow(2.0 * build([20, 20], fn (i, j) -> m[i, j]), 2.0))");
}

TEST(plain_arithmetic_needs_no_loop) {
    assert_ir_has(0, "for ", VECTOR "map(fn x -> x * x + 1.0, v)");
    assert_ir_has(0, "for ", VECTOR "build([999], fn i -> log(v[i + 1]) * float(i))");
}

TEST(a_subscript_reads_through_what_made_its_tensor) {
    const char *source = MATRIX "fn (i, j) -> let row = transpose(m)[i] in row[2:9][j + 1]";
    assert_ir_has(0, "transpose", source);
    assert_ir_has(0, " slice", source);
    assert_code_has(1, "VIEW", MATRIX "fn i -> sum(m[i])");
}

TEST(an_update_waits_for_reads_of_the_old_tensor) {
    assert_ir_has(1, "check_index", VECTOR "fn (i, j) -> (update(v, i, 0.0), v[j])");
}

TEST(invariant_work_leaves_its_loop) {
    // Once the sum has left, what remains can be vectorised.
    assert_ir_has(0, "for ", VECTOR "build([1000], fn i -> v[i] * sum(v * v))");
    assert_ir_has(1, "for ", VECTOR "build([1000], fn i -> v[i] * sum(v * float(i)))");
    // What may fail leaves a loop of unknown count under a test of that count.
    assert_ir_has(1, " ile ", VECTOR "fn n -> fold(n, 0.0, fn (_, s) -> s * s + sum(log(v)))");
}

TEST(derivatives_of_loops_need_no_tape) {
    assert_ir_has(0, "grad", "fn n -> grad (grad (fn x -> fold(n, 1.0, fn (_, p) -> sin(p) * x)))");
    assert_ir_has(0, "grad",
                  "grad (fn a -> letrec go = fn x -> if x > 9.0 then x else go (x * a) in go a)");
    assert_ir_has(0, "grad",
                  "grad (" VECTOR
                  "let (s, ys) = scan(9, 0.0, fn (i, s) -> (s * v[i], s)) in max(ys))");
}

TEST(a_function_that_a_branch_chooses_needs_no_tape) {
    assert_ir_has(0, "grad", "fn c -> grad (if c then fn x -> x * x else fn x -> sin(x)) 2.0");
    assert_ir_has(0, "grad",
                  "fn (c, s) -> let f = if c then (let k = exp(s) in fn a -> fn b -> k * a * b)\n"
                  "else fn a -> fn b -> a + b in grad (fn x -> fold(9, x, fn (_, y) -> f x y))");
}

TEST(a_chain_of_choices_leaves_room_for_other_derivatives) {
    Buffer source = {0};
    buffer_add_string(&source, "fn n: int -> fn s: float -> let f = fn x: float -> sin(x) in\n");
    for (int link = 0; link < 12; link++)
        buffer_printf(&source, "let f = if n == %d then fn x -> sin(f x) else f in\n", link);
    buffer_add_string(&source, "grad f s + grad (fn y -> fold(n, y, fn (_, t) -> sin(t) + y)) s");
    assert_ir_has(1, "grad", buffer_text(&source).data);
    buffer_free(&source);
}

TEST(a_table_that_inner_loops_read_is_not_saved) {
    const char *source = "grad (" VECTOR "fold(2000, v, fn (i, t) -> fold(3, t, fn (j, t) ->\n"
                         "update(t, j, t[i / 2] * t[j])))[0])";
    assert_ir_has(0, "grad", source);
    assert_ir_has(0, ", 1000]", source);
}

TEST(a_gradient_saves_only_the_state_that_it_reads) {
    assert_ir_has(0, "stack",
                  "grad (" VECTOR "fold(400, 0.0, fn (i, s) -> s + sum(v + float(i))))");
    assert_ir_has(0, "stack", "grad (" MATRIX "sum(build([20], fn i -> logsumexp(m[i]))))");
    assert_ir_has(1, "stack", "grad (fn x -> fold(400, 1.0, fn (_, s) -> sin(s * x) * exp(s)))");
}

TEST(only_the_recursive_call_is_taped) {
    const char *source =
        "letrec p = fn (x: float, n: int) -> if n == 0 then 1.0 else x * p(x, n - 1) in\n"
        "grad (" VECTOR "sum(build([1000], fn i -> sin(p(v[i], 3)))))";
    assert_ir_has(1, "grad", source);
    assert_ir_has(1, "mcos", source);
}

TEST(forward_mode_follows_recursion) {
    assert_ir_has(0, "jvp",
                  "letrec p = fn (x: float, n: int) -> if n == 0 then 1.0 else x * p(x, n - 1) in\n"
                  "jvp (fn x -> let (_, slope) = jvp (fn y -> p(y, 4)) x 1.0 in slope)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_size_is_a_constant),
        cmocka_unit_test(a_reduced_build_stores_nothing),
        cmocka_unit_test(plain_arithmetic_needs_no_loop),
        cmocka_unit_test(a_subscript_reads_through_what_made_its_tensor),
        cmocka_unit_test(an_update_waits_for_reads_of_the_old_tensor),
        cmocka_unit_test(invariant_work_leaves_its_loop),
        cmocka_unit_test(derivatives_of_loops_need_no_tape),
        cmocka_unit_test(a_function_that_a_branch_chooses_needs_no_tape),
        cmocka_unit_test(a_chain_of_choices_leaves_room_for_other_derivatives),
        cmocka_unit_test(a_table_that_inner_loops_read_is_not_saved),
        cmocka_unit_test(a_gradient_saves_only_the_state_that_it_reads),
        cmocka_unit_test(only_the_recursive_call_is_taped),
        cmocka_unit_test(forward_mode_follows_recursion),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
