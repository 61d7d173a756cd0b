// Whose turn it is in a lane.
#include <setjmp.h>
#include <stdarg.h>

#include "server/schedule/lane.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

TEST(a_newcomer_gets_the_next_place_that_comes_free) {
    Lane lane;
    Share flooder = {0}, newcomer = {0};
    Turn flood[10], single;
    lane_init(&lane, (LaneLimits){2, 2, SIZE_MAX});
    for (size_t i = 0; i < COUNT_OF(flood); i++)
        lane_join(&lane, &flooder, &flood[i], 0);
    assert_ptr_equal(lane_take(&lane), &flood[0]);
    assert_ptr_equal(lane_take(&lane), &flood[1]);
    lane_join(&lane, &newcomer, &single, 0);
    assert_null(lane_take(&lane));
    lane_leave(&lane, &flood[1]);
    assert_ptr_equal(lane_take(&lane), &single);
    lane_leave(&lane, &flood[2]); // which was still waiting
    lane_leave(&lane, &single);
    assert_ptr_equal(lane_take(&lane), &flood[3]);
}

TEST(a_stream_of_newcomers_overtakes_nobody) {
    Lane lane;
    Share steady = {0}, newcomers[2] = {0};
    Turn own[2], theirs[2];
    lane_init(&lane, (LaneLimits){1, 1, SIZE_MAX});
    lane_join(&lane, &steady, &own[0], 0);
    lane_join(&lane, &steady, &own[1], 0);
    assert_ptr_equal(lane_take(&lane), &own[0]);
    lane_join(&lane, &newcomers[0], &theirs[0], 0);
    lane_leave(&lane, &own[0]);
    assert_ptr_equal(lane_take(&lane), &theirs[0]);
    lane_join(&lane, &newcomers[1], &theirs[1], 0);
    lane_leave(&lane, &theirs[0]);
    assert_ptr_equal(lane_take(&lane), &own[1]);
}

TEST(one_client_may_have_to_leave_a_place_free) {
    Lane lane;
    Share flooder = {0}, newcomer = {0};
    Turn flood[2], single;
    lane_init(&lane, (LaneLimits){2, 1, SIZE_MAX});
    lane_join(&lane, &flooder, &flood[0], 0);
    lane_join(&lane, &flooder, &flood[1], 0);
    assert_ptr_equal(lane_take(&lane), &flood[0]);
    assert_null(lane_take(&lane));
    lane_join(&lane, &newcomer, &single, 0);
    assert_ptr_equal(lane_take(&lane), &single);
}

TEST(only_work_that_needs_no_memory_passes_work_that_waits_for_it) {
    Lane lane;
    Share shares[4] = {0};
    Turn first, huge, small, weightless;
    lane_init(&lane, (LaneLimits){4, 4, 100});
    lane_join(&lane, &shares[0], &first, 60);
    lane_join(&lane, &shares[1], &huge, 500);
    lane_join(&lane, &shares[2], &small, 10);
    lane_join(&lane, &shares[3], &weightless, 0);
    assert_ptr_equal(lane_take(&lane), &first);
    assert_ptr_equal(lane_take(&lane), &weightless);
    assert_null(lane_take(&lane));
    lane_leave(&lane, &first);
    assert_ptr_equal(lane_take(&lane), &huge);
    assert_null(lane_take(&lane));
    lane_leave(&lane, &huge);
    assert_ptr_equal(lane_take(&lane), &small);
}

TEST(work_that_takes_several_places_gathers_them) {
    Lane lane;
    Share shares[3] = {0};
    Turn first, wide, last;
    lane_init(&lane, (LaneLimits){2, 2, SIZE_MAX});
    lane_join(&lane, &shares[0], &first, 0);
    lane_join(&lane, &shares[1], &wide, 0);
    wide.places = 2;
    lane_join(&lane, &shares[2], &last, 0);
    assert_ptr_equal(lane_take(&lane), &first);
    assert_null(lane_take(&lane));
    lane_leave(&lane, &first);
    assert_ptr_equal(lane_take(&lane), &wide);
    assert_null(lane_take(&lane));
    lane_leave(&lane, &wide);
    assert_ptr_equal(lane_take(&lane), &last);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_newcomer_gets_the_next_place_that_comes_free),
        cmocka_unit_test(a_stream_of_newcomers_overtakes_nobody),
        cmocka_unit_test(one_client_may_have_to_leave_a_place_free),
        cmocka_unit_test(only_work_that_needs_no_memory_passes_work_that_waits_for_it),
        cmocka_unit_test(work_that_takes_several_places_gathers_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
