// The rate limit and the memory budget, with the clock and the sizes chosen by the test.
#include <setjmp.h>
#include <stdarg.h>

#include "base/clock.h"
#include "server/access/rate.h"
#include "server/schedule/budget.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static unsigned count_allowed(RateLimit *limit, const char *client, int64_t milliseconds) {
    Address address;
    assert_true(address_parse(text_of(client), &address));
    unsigned count = 0;
    while (count < 1000 && rate_allows(limit, address, milliseconds * CLOCK_MILLISECOND))
        count++;
    return count;
}

TEST(a_client_earns_its_rate_and_saves_one_second_at_most) {
    static RateLimit limit = {.per_second = 10};
    assert_int_equal(count_allowed(&limit, "192.0.2.1", 1000), 10);
    assert_int_equal(count_allowed(&limit, "192.0.2.1", 1099), 0);
    assert_int_equal(count_allowed(&limit, "192.0.2.1", 1300), 3);
    assert_int_equal(count_allowed(&limit, "192.0.2.2", 1300), 10);
    assert_int_equal(count_allowed(&limit, "192.0.2.1", 90000), 10);
}

TEST(an_ipv6_client_is_its_network) {
    static RateLimit limit = {.per_second = 3};
    assert_int_equal(count_allowed(&limit, "2001:db8:0:1::1", 1000), 3);
    assert_int_equal(count_allowed(&limit, "2001:db8:0:1:ffff::2", 1000), 0);
    assert_int_equal(count_allowed(&limit, "2001:db8:0:2::1", 1000), 3);
}

TEST(a_crowd_does_not_clear_a_debt) {
    static RateLimit limit = {.per_second = 5};
    assert_int_equal(count_allowed(&limit, "192.0.2.1", 1000), 5);
    for (uint32_t i = 0; i < 4 * RATE_SETS * RATE_WAYS; i++)
        assert_true(rate_allows(&limit, (Address){.s6_addr32 = {1, i}}, CLOCK_SECOND));
    assert_int_equal(count_allowed(&limit, "192.0.2.1", 1000), 0);
}

TEST(a_full_budget_still_takes_small_requests_and_other_clients) {
    enum { LIMIT = 64 << 20 };
    static Budget budget = {.limit = LIMIT};
    Holding large = {0}, small[BUDGET_RESERVE / BUDGET_SMALL_REQUEST] = {0}, other = {.account = 1};
    assert_true(budget_hold(&budget, &large, LIMIT));
    assert_true(budget_is_tight(&budget));
    assert_false(budget_hold(&budget, &small[0], BUDGET_SMALL_REQUEST + 1));
    for (size_t i = 0; i < COUNT_OF(small); i++)
        assert_int_equal(budget_hold(&budget, &small[i], BUDGET_SMALL_REQUEST),
                         i < COUNT_OF(small) / 2);
    assert_true(budget_hold(&budget, &other, BUDGET_MODEST_CLIENT));
    assert_false(budget_hold(&budget, &other, BUDGET_MODEST_CLIENT + 1));
    assert_true(budget_hold(&budget, &large, LIMIT - 1));
    assert_true(budget_hold(&budget, &large, 0));
    assert_int_equal(budget.used, BUDGET_RESERVE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_earns_its_rate_and_saves_one_second_at_most),
        cmocka_unit_test(an_ipv6_client_is_its_network),
        cmocka_unit_test(a_crowd_does_not_clear_a_debt),
        cmocka_unit_test(a_full_budget_still_takes_small_requests_and_other_clients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
