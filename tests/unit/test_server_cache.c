// The cache's keys and its eviction. tests/http/test_cache.py covers its file.
#include <setjmp.h>

#include "base/clock.h"
#include "server/cache/cache.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

enum { SIZE_LIMIT = 1 << 20, SMALL = 8 << 10, LARGE = 100 << 10 };

static CacheKey key_of(int number, bool optimize) {
    return cache_key(digest_of((Text){(const char *)&number, sizeof number}),
                     &(Request){.optimize = optimize});
}

// A program is its number's low byte, repeated.
static void add(Cache *cache, int number, size_t size) {
    CacheKey key = key_of(number, true);
    Buffer bytecode = {0};
    buffer_repeat(&bytecode, (char)number, size);
    cache_add(cache, &key, buffer_text(&bytecode));
    cache_flush(cache);
    buffer_free(&bytecode);
}

static bool finds(Cache *cache, int number, bool optimize) {
    CacheKey key = key_of(number, optimize);
    Buffer bytecode = {0};
    bool found = cache_find(cache, &key, CLOCK_SECOND, &bytecode);
    for (size_t i = 0; i < bytecode.size; i++)
        assert_int_equal(bytecode.data[i], (char)number);
    assert_int_equal(found, bytecode.size > 0);
    buffer_free(&bytecode);
    return found;
}

TEST(the_key_holds_the_source_and_the_options) {
    Cache *cache = cache_open(":memory:", SIZE_LIMIT);
    add(cache, 1, SMALL);
    assert_true(finds(cache, 1, true));
    assert_false(finds(cache, 1, false));
    assert_false(finds(cache, 2, true));
    cache_close(cache);
}

TEST(more_programs_are_kept_than_the_table_in_front_holds) {
    Cache *cache = cache_open(":memory:", SIZE_LIMIT);
    for (int number = 0; number < 1000; number++)
        add(cache, number, 10);
    for (int number = 0; number < 1000; number++)
        assert_true(finds(cache, number, true));
    cache_close(cache);
}

static void check_eviction(size_t size) {
    Cache *cache = cache_open(":memory:", SIZE_LIMIT);
    int count = (int)(2 * SIZE_LIMIT / size);
    for (int number = 0; number < count; number++) {
        add(cache, number, size);
        assert_true(finds(cache, 0, true));
    }
    assert_false(finds(cache, 1, true));
    assert_true(finds(cache, count - 1, true));
    cache_close(cache);
}

TEST(the_least_recently_used_go_first) {
    check_eviction(SMALL);
    check_eviction(LARGE);
}

TEST(one_huge_program_does_not_empty_the_cache) {
    Cache *cache = cache_open(":memory:", SIZE_LIMIT);
    add(cache, 1, SMALL);
    add(cache, 2, SIZE_LIMIT);
    assert_true(finds(cache, 1, true));
    assert_false(finds(cache, 2, true));
    cache_close(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_key_holds_the_source_and_the_options),
        cmocka_unit_test(more_programs_are_kept_than_the_table_in_front_holds),
        cmocka_unit_test(the_least_recently_used_go_first),
        cmocka_unit_test(one_huge_program_does_not_empty_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
