// Keeps the slots filled: it asks the fork server for workers, watches its health, and replaces it
// when it dies or is stuck.
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sandbox/pool/state.h"

// A fork server that misses this many pings counts as stuck, and after more it is replaced.
enum { PINGS_BEFORE_UNHEALTHY = 2, PINGS_BEFORE_RESTART = 8 };

#define RECOVERY_DELAY CLOCK_SECOND // after a fork or a fork server failed outright
#define PING_INTERVAL (500 * CLOCK_MILLISECOND)

void supply_postpone(Pool *pool, int64_t delay) {
    int64_t time = clock_now() + delay;
    if (time > pool->refill_at)
        pool->refill_at = time;
}

bool supply_is_stuck(const Pool *pool) {
    return pool->launcher.control >= 0 && pool->launcher.unanswered_pings > PINGS_BEFORE_UNHEALTHY;
}

static void log_worker_failure(const Pool *pool, int status) {
    if (WIFEXITED(status) && WEXITSTATUS(status) == PROTOCOL_EXIT_ABORTED)
        pool->options.log("a worker aborted, which is a bug in bagl-worker");
    else if (!WIFSIGNALED(status))
        pool->options.log("a worker exited with status %d", WEXITSTATUS(status));
    else if (WTERMSIG(status) == SIGSYS)
        pool->options.log("a worker was killed for a forbidden system call");
    else
        pool->options.log("a worker was killed by signal %d", WTERMSIG(status));
}

// Logs only the change, so that lasting trouble makes one line.
static void fall_ill(Pool *pool, const char *problem, const char *cause) {
    if (pool->healthy)
        pool->options.log("%s: %s; runs %s until that passes", problem, cause,
                          pool->options.is_optional ? "go on without it" : "are refused");
    pool->healthy = false;
}

static void heed_notice(Pool *pool, ProtocolNotice notice) {
    switch (notice.kind) {
    case PROTOCOL_ALIVE:
    case PROTOCOL_READY:
    case PROTOCOL_NO_SANDBOX: break; // these concern the launcher alone
    case PROTOCOL_WORKER_FAILED: log_worker_failure(pool, notice.detail); break;
    case PROTOCOL_FORK_FAILED:
        fall_ill(pool, "cannot fork a worker", strerror(notice.detail));
        supply_postpone(pool, RECOVERY_DELAY);
        break;
    }
}

// Busy workers die with the fork server too, and their channels will say so.
static void drop_fork_server(Pool *pool, const char *cause) {
    pool->restarts++;
    pool->options.log("the fork server %s; starting another", cause);
    launcher_stop(&pool->launcher);
    while (!TAILQ_EMPTY(&pool->idle))
        slot_vacate(pool, TAILQ_FIRST(&pool->idle));
    supply_postpone(pool, RETRY_DELAY);
}

void supply_attend(Pool *pool) {
    ProtocolNotice notice;
    LauncherNews news;
    while ((news = launcher_listen(&pool->launcher, &notice)) == LAUNCHER_NOTICE)
        heed_notice(pool, notice);
    if (news == LAUNCHER_GONE)
        drop_fork_server(pool, "has died");
}

// Pings are counted and not timed, so a pause of the whole machine does not count against anyone.
void supply_ping(Pool *pool) {
    int64_t now = clock_now();
    if (now < pool->ping_at)
        return;
    pool->ping_at = now + PING_INTERVAL;
    if (pool->launcher.control < 0)
        return;
    launcher_ping(&pool->launcher);
    if (supply_is_stuck(pool))
        fall_ill(pool, "cannot start workers", "the fork server does not answer");
    if (pool->launcher.unanswered_pings > PINGS_BEFORE_RESTART)
        drop_fork_server(pool, "is stuck");
}

// ---- These let go of the lock while they wait on others.

static bool start_fork_server(Pool *pool) {
    pthread_mutex_unlock(&pool->lock);
    int error, attempts = 0;
    do
        error = launcher_start(&pool->launcher, pool->options.program, &pool->settings);
    while (error && error != ETIMEDOUT && ++attempts < MAX_ATTEMPTS);
    if (!error && !pool_watch(pool, EPOLL_CTL_ADD, pool->launcher.control, EPOLLIN, TAG_CONTROL)) {
        error = errno;
        launcher_stop(&pool->launcher);
    }
    if (error)
        pool->options.log("cannot start sandboxed workers with %s: %s", pool->options.program,
                          strerror(error));
    pthread_mutex_lock(&pool->lock);
    return !error;
}

// Returns 0 or an errno.
static int refill_slot(Pool *pool, Worker *worker) {
    pthread_mutex_unlock(&pool->lock);
    int slot = slot_number(pool, worker);
    int channel =
        launcher_replace(&pool->launcher, (ProtocolCommand){(uint32_t)slot, worker->failed}, 0);
    worker->failed = false;
    bool watched = channel >= 0 && pool_watch(pool, EPOLL_CTL_ADD, channel, EPOLLIN, slot);
    int error = watched ? 0 : errno;
    if (channel >= 0 && !watched)
        close(channel);
    pthread_mutex_lock(&pool->lock);
    if (watched) {
        worker->channel = channel;
        TAILQ_INSERT_TAIL(&pool->idle, worker, link);
    }
    return error;
}

void supply_refill(Pool *pool) {
    if (clock_now() < pool->refill_at)
        return;
    if (supply_is_stuck(pool)) {
        supply_postpone(pool, RETRY_DELAY);
        return;
    }
    if (pool->launcher.control < 0 && !start_fork_server(pool)) {
        pool->healthy = false;
        supply_postpone(pool, RECOVERY_DELAY);
        return;
    }
    for (Worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        int error = worker->channel < 0 ? refill_slot(pool, worker) : 0;
        // These three mean that the fork server is behind or gone, which is found out elsewhere.
        if (error && error != EAGAIN && error != EPIPE && error != ECONNRESET)
            fall_ill(pool, "cannot open a channel to a worker", strerror(error));
        if (error) {
            supply_postpone(pool, RETRY_DELAY);
            return;
        }
    }
    if (!pool->healthy && pool->ping_at) // which is still 0 while the pool is being created
        pool->options.log("workers can be started again");
    pool->healthy = true;
}
