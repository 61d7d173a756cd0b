// The pool's interface, and the loop of its thread. state.h says how the parts fit together.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sandbox/pool/state.h"

enum {
    MAX_SPARES = 8, // workers beyond those that may run, so that one is ready when a run ends
    MAX_EVENTS = 64,
    STACK_SIZE = 8 << 20, // `done` may walk a value of the greatest depth
};

#define NEVER INT64_MAX

static void attend(Pool *pool, const struct epoll_event *event) {
    if (event->data.fd == TAG_WAKE)
        eventfd_read(pool->wake, &(eventfd_t){0});
    else if (event->data.fd == TAG_CONTROL)
        supply_attend(pool);
    else
        slot_attend(pool, &pool->workers[event->data.fd], event->events);
}

// It lets go of the lock for each call of `done`.
static void report_finished_runs(Pool *pool) {
    for (PoolRun *run; (run = TAILQ_FIRST(&pool->finished));) {
        TAILQ_REMOVE(&pool->finished, run, link);
        pthread_mutex_unlock(&pool->lock);
        run->done(run);
        pthread_mutex_lock(&pool->lock);
    }
}

// An earlier `wake_at` is kept even if its run has ended: waking once for nothing is cheaper than
// being woken for the deadline of every new run.
static int plan_sleep(Pool *pool) {
    int64_t now = clock_now();
    if (pool->wake_at <= now || pool->wake_at > pool->ping_at)
        pool->wake_at = pool->ping_at;
    for (Worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        int64_t due = worker->channel < 0 ? pool->refill_at
                      : worker->run       ? worker->deadline
                                          : NEVER;
        if (due < pool->wake_at)
            pool->wake_at = due;
    }
    return pool->wake_at <= now ? 0 : (int)((pool->wake_at - now) / CLOCK_MILLISECOND + 1);
}

static void await_events(Pool *pool) {
    struct epoll_event events[MAX_EVENTS];
    int timeout_ms = plan_sleep(pool);
    pthread_mutex_unlock(&pool->lock);
    int count = epoll_wait(pool->epoll, events, MAX_EVENTS, timeout_ms);
    pthread_mutex_lock(&pool->lock);
    for (int i = 0; i < count; i++)
        attend(pool, &events[i]);
}

static void settle_runs(Pool *pool) {
    slots_end_waiting_runs(pool);
    slots_start_runs(pool);
    report_finished_runs(pool);
}

// Replies go out before slots are refilled, since someone is waiting for them.
static void *work(void *context) {
    Pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        supply_ping(pool);
        slots_end_busy_runs(pool);
        settle_runs(pool);
        supply_refill(pool);
        settle_runs(pool);
        await_events(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void release(Pool *pool) {
    for (Worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->channel >= 0)
            close(worker->channel);
    }
    launcher_stop(&pool->launcher);
    close(pool->epoll);
    close(pool->wake);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static Pool *allocate(const PoolOptions *options) {
    uint32_t spares = options->workers < MAX_SPARES ? options->workers : MAX_SPARES;
    uint32_t slots = options->workers + spares;
    Pool *pool = calloc(1, sizeof *pool + slots * sizeof(Worker));
    if (!pool)
        return NULL;
    pool->options = *options;
    pool->settings = (ProtocolSettings){.version = PROTOCOL_VERSION,
                                        .slots = slots,
                                        .time_ms = options->time_ms,
                                        .memory_bytes = options->memory_bytes,
                                        .request_bytes = options->request_bytes,
                                        .output_bytes = options->output_bytes};
    pool->workers_end = pool->workers + slots;
    pool->launcher.control = -1;
    pool->epoll = epoll_create1(EPOLL_CLOEXEC);
    pool->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    pthread_mutex_init(&pool->lock, NULL);
    TAILQ_INIT(&pool->waiting);
    TAILQ_INIT(&pool->finished);
    TAILQ_INIT(&pool->idle);
    for (Worker *worker = pool->workers; worker < pool->workers_end; worker++)
        worker->channel = -1;
    return pool;
}

static bool start_thread(Pool *pool) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pool_watch(pool, EPOLL_CTL_ADD, pool->wake, EPOLLIN, TAG_WAKE)
                    ? pthread_create(&pool->thread, &attributes, work, pool)
                    : errno;
    pthread_attr_destroy(&attributes);
    if (error)
        pool->options.log("cannot start the worker pool: %s", strerror(error));
    return !error;
}

Pool *pool_create(const PoolOptions *options) {
    Pool *pool = allocate(options);
    if (!pool) {
        options->log("cannot start the worker pool: %s", strerror(ENOMEM));
        return NULL;
    }
    pthread_mutex_lock(&pool->lock);
    supply_refill(pool);
    pthread_mutex_unlock(&pool->lock);
    if (pool->healthy && start_thread(pool))
        return pool;
    release(pool);
    return NULL;
}

void pool_destroy(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pool_wake(pool);
    pthread_mutex_unlock(&pool->lock);
    pthread_join(pool->thread, NULL);
    release(pool);
}

void pool_submit(Pool *pool, PoolRun *run) {
    run->submitted_at = clock_now();
    run->started_at = run->reply_count = run->attempts = 0;
    buffer_free(&run->replies);
    // A reply has a value and an output. Earlier cases' replies, and one read, may lie beside it.
    run->replies.limit = 2 * (pool->options.output_bytes + SLICE_REPLY_BYTES);
    pthread_mutex_lock(&pool->lock);
    TAILQ_INSERT_TAIL(&pool->waiting, run, link);
    pool->cancelling |= run->cancelled;
    if (run->cancelled || !pool->healthy)
        pool_wake(pool);
    else
        slots_start_runs(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_cancel(Pool *pool, PoolRun *run) {
    pthread_mutex_lock(&pool->lock);
    run->cancelled = pool->cancelling = true;
    pool_wake(pool);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_is_healthy(Pool *pool) {
    return pool->healthy;
}

PoolStatistics pool_statistics(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    PoolStatistics statistics = {pool->busy, pool->worker_failures, pool->restarts};
    pthread_mutex_unlock(&pool->lock);
    return statistics;
}
