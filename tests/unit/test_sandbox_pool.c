// The pool, with real processes. tests/http/rogue_worker.c explains the deeds.
#include <limits.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "sandbox/pool/pool.h"
#include "value/datum.h"

#include <cmocka.h>

#define TEST(name) static void name(void **state)
#define POOL_TEST(name) cmocka_unit_test_setup_teardown(name, create_pool, destroy_pool)

enum { WORKERS = 2, PATIENT_MS = 60000, MOST_BYTES = 4 << 20 };

typedef struct {
    PoolRun run; // first, so that a PoolRun is its Attempt
    const char *deed;
    Buffer cases;
    sem_t finished;
} Attempt;

static void ignore_message(__attribute__((unused)) const char *format, ...) {
}

static Pool *pool_of(const char *program) {
    return pool_create(&(PoolOptions){.program = program,
                                      .workers = WORKERS,
                                      .time_ms = PATIENT_MS,
                                      .memory_bytes = MOST_BYTES,
                                      .request_bytes = MOST_BYTES,
                                      .output_bytes = MOST_BYTES,
                                      .log = ignore_message});
}

static int create_pool(void **state) {
    static char program[PATH_MAX];
    const char *build = getenv("BAGL_BUILD");
    snprintf(program, sizeof program, "%s/tests/rogue-worker", build ? build : "build");
    setenv("BAGL_TEST_SECRET", "hidden from workers", 1);
    *state = pool_of(program);
    return *state ? 0 : -1;
}

static int destroy_pool(void **state) {
    pool_destroy(*state);
    return 0;
}

static void on_done(PoolRun *run) {
    sem_post(&((Attempt *)run)->finished);
}

static void begin(Pool *pool, Attempt *attempt, const char *deed, uint32_t time_ms) {
    *attempt = (Attempt){.run = {.case_count = 1, .done = on_done}, .deed = deed};
    sem_init(&attempt->finished, 0, 0);
    datum_write(&attempt->cases, &(Datum){.kind = DATUM_TUPLE, .count = 1});
    datum_write(&attempt->cases, &(Datum){.kind = DATUM_STRING, .bytes = text_of(deed)});
    attempt->run.request =
        (ProtocolRequest){.time_ms = time_ms, .cases = buffer_text(&attempt->cases)};
    pool_submit(pool, &attempt->run);
}

static void assert_echoed(const Attempt *attempt) {
    ProtocolReply reply;
    Datum echo;
    assert_true(protocol_read_reply(buffer_text(&attempt->run.replies), &reply));
    assert_true(datum_read(&(Reader){.rest = reply.value}, &echo));
    assert_true(text_equal(echo.bytes, text_of(attempt->deed)));
}

static void expect(Attempt *attempt, PoolOutcome outcome) {
    assert_int_equal(sem_wait(&attempt->finished), 0);
    assert_int_equal(attempt->run.outcome, outcome);
    if (outcome == POOL_REPLIED)
        assert_echoed(attempt);
    buffer_free(&attempt->cases);
    buffer_free(&attempt->run.replies);
    sem_destroy(&attempt->finished);
}

static void run(Pool *pool, const char *deed, PoolOutcome outcome) {
    Attempt attempt;
    begin(pool, &attempt, deed, PATIENT_MS);
    expect(&attempt, outcome);
}

TEST(each_run_has_a_process_of_its_own) {
    Attempt attempts[50];
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        begin(*state, &attempts[i], "be-first", PATIENT_MS);
    for (size_t i = 0; i < COUNT_OF(attempts); i++)
        expect(&attempts[i], POOL_REPLIED);
}

TEST(workers_do_not_inherit_the_environment) {
    run(*state, "see-no-secrets", POOL_REPLIED);
}

TEST(frames_may_be_larger_than_a_channel_holds) {
    Buffer text = {0};
    for (int i = 0; text.size < MOST_BYTES / 2; i++)
        buffer_printf(&text, "%d,", i);
    run(*state, buffer_text(&text).data, POOL_REPLIED);
    buffer_free(&text);
}

TEST(a_run_is_stopped_no_sooner_than_its_deadline) {
    Attempt attempt;
    begin(*state, &attempt, "spin", 30);
    expect(&attempt, POOL_TIMED_OUT);
    assert_true(attempt.run.finished_at - attempt.run.started_at >= 30 * CLOCK_MILLISECOND);
    begin(*state, &attempt, "reply-half", 30);
    expect(&attempt, POOL_TIMED_OUT);
}

TEST(a_slow_run_holds_up_no_other) {
    Attempt slow, hasty;
    begin(*state, &slow, "spin", PATIENT_MS);
    run(*state, "nothing", POOL_REPLIED);
    begin(*state, &hasty, "spin", 10);
    expect(&hasty, POOL_TIMED_OUT);
    pool_cancel(*state, &slow.run);
    expect(&slow, POOL_CANCELLED);
}

TEST(runs_beyond_the_workers_wait_their_turn) {
    Attempt busy[WORKERS], withdrawn, next;
    for (size_t i = 0; i < WORKERS; i++)
        begin(*state, &busy[i], "spin", PATIENT_MS);
    begin(*state, &withdrawn, "nothing", PATIENT_MS);
    begin(*state, &next, "nothing", PATIENT_MS);
    pool_cancel(*state, &withdrawn.run);
    expect(&withdrawn, POOL_CANCELLED);
    assert_true(pool_is_healthy(*state));

    int64_t freed_at = clock_now();
    for (size_t i = 0; i < WORKERS; i++) {
        pool_cancel(*state, &busy[i].run);
        expect(&busy[i], POOL_CANCELLED);
    }
    expect(&next, POOL_REPLIED);
    assert_true(next.run.started_at >= freed_at);
}

TEST(a_failed_worker_fails_only_its_own_run) {
    static const char *const deeds[] = {"exit", "open", "reply-endlessly"};
    for (size_t i = 0; i < COUNT_OF(deeds); i++) {
        run(*state, deeds[i], POOL_WORKER_FAILED);
        run(*state, "nothing", POOL_REPLIED);
    }
}

TEST(there_is_no_pool_without_a_fork_server) {
    (void)state;
    assert_null(pool_of("/nonexistent/bagl-worker"));
    assert_null(pool_of("/bin/true"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        POOL_TEST(each_run_has_a_process_of_its_own),
        POOL_TEST(workers_do_not_inherit_the_environment),
        POOL_TEST(frames_may_be_larger_than_a_channel_holds),
        POOL_TEST(a_run_is_stopped_no_sooner_than_its_deadline),
        POOL_TEST(a_slow_run_holds_up_no_other),
        POOL_TEST(runs_beyond_the_workers_wait_their_turn),
        POOL_TEST(a_failed_worker_fails_only_its_own_run),
        cmocka_unit_test(there_is_no_pool_without_a_fork_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
