// What uir.h promises beyond what uirc shows: spans, bindings, counts and limits.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "uir/uir.h"

static const UirLimits roomy = {64 << 20, 0};

static void check_reports_each_error_once(void **state) {
    (void)state;
    UirResult result;
    Text source = text_of("%a = add 1 2.0\n%b = add %a 1\n%out = stack 1 2\n%c = add %d 1\n");
    assert_int_equal(uir_check(source, roomy, &result), UIR_INVALID);
    assert_int_equal(result.diagnostics.count, 2);
    assert_string_equal(result.diagnostics.items[0].code, "type-mismatch");
    assert_int_equal(result.diagnostics.items[0].location.start.column, 12);
    assert_string_equal(result.diagnostics.items[1].code, "undefined-name");
    assert_int_equal(result.diagnostics.items[1].location.start.line, 4);
    assert_int_equal(result.bindings.count, 1);
    assert_string_equal(result.bindings.items[0].type, "i32[2]");
    assert_string_equal(result.type, "i32[2]");
    uir_result_free(&result);
}

static void a_failed_assert_shows_its_values(void **state) {
    (void)state;
    UirResult result;
    Text source = text_of("%t = assert 1 1\n%a = stack 1 2\n%b = stack 1 3\n%u = assert %a %b");
    assert_int_equal(uir_run(source, roomy, &result), UIR_ASSERT_FAILED);
    assert_int_equal(result.asserts_passed, 1);
    assert_string_equal(result.diagnostics.items[0].message,
                        "Assert %u failed: 2 is not 3 at index 1");
    uir_result_free(&result);
}

static void simplify_counts_what_is_written(void **state) {
    (void)state;
    UirResult result;
    Text source = text_of("%x = param 0 dtype=i32\n%a = div %x 3\n%b = div %x 3 # not %dead\n"
                          "%dead = mul %x %x\n%out = max %a %b");
    assert_int_equal(uir_simplify(source, roomy, &result), UIR_OK);
    assert_int_equal(result.operations_before, 3);
    assert_int_equal(result.operations_after, 1);
    uir_result_free(&result);
    assert_int_equal(uir_simplify(source, (UirLimits){64 << 20, 10}, &result), UIR_OUTPUT_LIMIT);
    uir_result_free(&result);
}

// It makes 2^40 different calls.
static Buffer doubling_calls(void) {
    Buffer source = {0};
    buffer_add_string(&source, "%x = param 0 dtype=i32\n%s = mul %x 69069\n%f0 = add %s 1\n");
    for (int i = 0; i < 40; i++)
        buffer_printf(&source, "%%g%d = call %%f%d %%x\n%%f%d = call %%f%d %%g%d\n", i, i, i + 1, i,
                      i);
    buffer_add_string(&source, "%out = call %f40 1\n%t = assert %out 0\n");
    return source;
}

static void every_memory_limit_gives_an_answer(void **state) {
    (void)state;
    Buffer source = doubling_calls();
    for (size_t bytes = 1; bytes < 4 << 20; bytes += bytes / 4 + 1) {
        UirResult result;
        UirLimits limits = {bytes, 0};
        assert_int_equal(uir_run(buffer_text(&source), limits, &result), UIR_MEMORY_LIMIT);
        assert_string_equal(result.diagnostics.items[0].code, "memory-limit");
        uir_result_free(&result);
        UirStatus status = uir_simplify(buffer_text(&source), limits, &result);
        assert_true(status == UIR_OK || (status == UIR_MEMORY_LIMIT && bytes < 1 << 20));
        uir_result_free(&result);
    }
    buffer_free(&source);
}

// Each statement joins two large sets of params that share no structure.
static void checking_has_a_budget(void **state) {
    (void)state;
    Buffer source = {0};
    buffer_add_string(&source, "%a0 = const 0\n%b0 = const 1\n");
    for (int i = 1; i <= 20000; i++)
        buffer_printf(&source,
                      "%%p%d = param %d dtype=i32\n%%a%d = add %%a%d %%p%d\n"
                      "%%b%d = mul %%b%d %%p%d\n%%c%d = xor %%a%d %%b%d\n",
                      i, i, i, i - 1, i, i, i - 1, i, i, i, i);
    UirResult result;
    assert_int_equal(uir_check(buffer_text(&source), roomy, &result), UIR_INVALID);
    assert_string_equal(result.diagnostics.items[0].code, "too-complex");
    uir_result_free(&result);
    buffer_free(&source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(check_reports_each_error_once),
        cmocka_unit_test(a_failed_assert_shows_its_values),
        cmocka_unit_test(simplify_counts_what_is_written),
        cmocka_unit_test(every_memory_limit_gives_an_answer),
        cmocka_unit_test(checking_has_a_budget),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
