// The pool has a slot for each worker that may run, and as many again for spares, so that a worker
// is ready when a run ends. A slot goes round like this:
//
//     vacant   the pool's thread sends the fork server one end of a new channel
//     idle     a worker is forked and confined, and waits on that channel
//     busy     pool_submit has written a request to it; the pool's thread collects the replies
//     vacant   the run has ended, by its last reply, its deadline or its worker's death
//
// Between a submitter and its worker there is no other thread. Nothing waits for the fork server
// either: a channel can be written to before its worker exists. So the pool pings the fork server
// to learn that it is still at work, and does not blame a run for time in which nobody had read it.
#include "sandbox/pool.h"

#include <errno.h>
#include <linux/sockios.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "sandbox/launcher.h"

enum {
    MAX_SPARES = 8,   // workers beyond those that may run, so that one is ready when a run ends
    MAX_ATTEMPTS = 3, // for a run whose workers die unread, and a fork server that dies starting
    MAX_EVENTS = 64,
    SLICE_REPLY_BYTES = 1 << 20, // replies of this size end a stretch of cases, as its time does
    // A fork server that misses this many pings counts as stuck, and after more it is replaced.
    PINGS_BEFORE_UNHEALTHY = 2,
    PINGS_BEFORE_RESTART = 8,
    STACK_SIZE = 8 << 20, // `done` may walk a value of the greatest depth
};

// An event's tag is a slot, or one of these.
enum { TAG_WAKE = -1, TAG_CONTROL = -2 };

#define NEVER INT64_MAX
#define RETRY_DELAY (20 * CLOCK_MILLISECOND) // after trouble in starting a worker
#define RECOVERY_DELAY CLOCK_SECOND          // after a fork or a fork server failed outright
#define PING_INTERVAL (500 * CLOCK_MILLISECOND)
// A worker stops a case at its time limit, and says how much it had used. The pool's deadline lies
// this much later, for a worker that fails to.
#define GRACE (50 * CLOCK_MILLISECOND)
#define PATIENCE_FOR_READING (5 * CLOCK_SECOND) // before a worker that takes no request is lost

// A slot is vacant, idle (it has a channel, and is in the idle list) or busy (it has a run too).
typedef struct Worker {
    int channel;
    PoolRun *run;
    size_t sent, replied; // bytes of the request, and of the whole replies
    bool blocked;         // the channel is full, and watched for room
    bool is_late;         // the request was still unread at the last deadline
    bool is_tentative;    // its deadline is a tentative case's
    bool failed;          // the slot is vacant because its worker did
    int64_t deadline;
    TAILQ_ENTRY(Worker) link;
} Worker;

typedef TAILQ_HEAD(, PoolRun) Runs;

struct Pool {
    PoolOptions options;
    ProtocolSettings settings;
    int epoll, wake;
    pthread_t thread;
    Launcher launcher; // only the pool's thread uses this and the next two
    int64_t refill_at; // vacant slots stay so until then
    int64_t ping_at;
    atomic_bool healthy;

    pthread_mutex_t lock; // guards the rest
    Runs waiting, finished;
    TAILQ_HEAD(, Worker) idle; // oldest first, as the likeliest to be ready
    uint32_t busy;
    uint64_t worker_failures, restarts;
    int64_t wake_at; // the thread wakes by then, so a later deadline need not disturb it
    bool cancelling, stopping;
    Worker *workers_end;
    Worker workers[];
};

static void wake(Pool *pool) {
    eventfd_write(pool->wake, 1);
}

static bool watch(Pool *pool, int operation, int fd, uint32_t events, int tag) {
    struct epoll_event event = {.events = events, .data.fd = tag};
    return epoll_ctl(pool->epoll, operation, fd, &event) == 0;
}

static int slot_of(const Pool *pool, const Worker *worker) {
    return (int)(worker - pool->workers);
}

static void finish(Pool *pool, PoolRun *run, PoolOutcome outcome) {
    run->outcome = outcome;
    run->finished_at = clock_now();
    if (!run->started_at)
        run->started_at = run->case_started_at = run->finished_at;
    TAILQ_INSERT_TAIL(&pool->finished, run, link);
}

// Returns the worker's run, if it has one. Its process is killed when the slot is refilled.
static PoolRun *vacate(Pool *pool, Worker *worker) {
    PoolRun *run = worker->run;
    if (run)
        pool->busy--;
    else
        TAILQ_REMOVE(&pool->idle, worker, link);
    close(worker->channel);
    *worker = (Worker){.channel = -1};
    return run;
}

// If the worker has died, this fails in silence, and the thread learns of it by reading.
static void send_request(Pool *pool, Worker *worker) {
    const ProtocolRequest *request = &worker->run->request;
    Buffer head = {0};
    protocol_write_request_head(&head, request);
    Text parts[] = {buffer_text(&head), request->program, request->cases};
    struct iovec unsent[COUNT_OF(parts)];
    struct msghdr message = {.msg_iov = unsent};
    size_t end = 0;
    for (const Text *part = parts; part < parts + COUNT_OF(parts); part++) {
        end += part->size;
        size_t left = end > worker->sent ? end - worker->sent : 0;
        left = left < part->size ? left : part->size;
        if (left)
            unsent[message.msg_iovlen++] =
                (struct iovec){(char *)part->data + part->size - left, left};
    }
    ssize_t sent = head.failed ? 0 : sendmsg(worker->channel, &message, MSG_NOSIGNAL);
    buffer_free(&head);
    worker->sent += sent > 0 ? (size_t)sent : 0;
    bool blocked = worker->sent < end;
    if (blocked != worker->blocked)
        watch(pool, EPOLL_CTL_MOD, worker->channel, blocked ? EPOLLIN | EPOLLOUT : EPOLLIN,
              slot_of(pool, worker));
    worker->blocked = blocked;
}

// Sets the deadline for a case that begins now.
static void begin_case(Worker *worker, int64_t now) {
    PoolRun *run = worker->run;
    run->case_started_at = now;
    worker->deadline = now + run->request.time_ms * CLOCK_MILLISECOND + GRACE;
    if (run->end_by && run->end_by < worker->deadline)
        worker->deadline = run->end_by;
    int64_t slice_end = now + POOL_SLICE_MS * CLOCK_MILLISECOND;
    worker->is_tentative = run->first_tentative && run->reply_count >= run->first_tentative &&
                           slice_end < worker->deadline;
    if (worker->is_tentative)
        worker->deadline = slice_end;
}

// Machine code must be mapped before a worker is confined, so the idle worker makes way for a new
// one. If that cannot be had, the run is interpreted.
static void give_code(Pool *pool, Worker *worker, int code) {
    int slot = slot_of(pool, worker);
    int channel = launcher_replace(&pool->launcher, (ProtocolCommand){(uint32_t)slot, false}, code);
    if (channel >= 0 && watch(pool, EPOLL_CTL_ADD, channel, EPOLLIN, slot)) {
        close(worker->channel);
        worker->channel = channel;
    } else if (channel >= 0) {
        close(channel);
    }
}

static void start(Pool *pool, Worker *worker, PoolRun *run) {
    TAILQ_REMOVE(&pool->waiting, run, link);
    TAILQ_REMOVE(&pool->idle, worker, link);
    pool->busy++;
    run->attempts++;
    run->started_at = clock_now();
    worker->run = run;
    if (run->code)
        give_code(pool, worker, run->code);
    begin_case(worker, run->started_at);
    send_request(pool, worker);
    if (worker->deadline < pool->wake_at) {
        pool->wake_at = worker->deadline;
        wake(pool);
    }
}

static void start_waiting_runs(Pool *pool) {
    while (pool->busy < pool->options.workers && !TAILQ_EMPTY(&pool->waiting) &&
           !TAILQ_EMPTY(&pool->idle))
        start(pool, TAILQ_FIRST(&pool->idle), TAILQ_FIRST(&pool->waiting));
}

static void postpone_refill(Pool *pool, int64_t delay) {
    int64_t time = clock_now() + delay;
    if (time > pool->refill_at)
        pool->refill_at = time;
}

// A run that its worker never read is not at fault, and goes to another.
static void lose_worker(Pool *pool, Worker *worker, bool unread) {
    PoolRun *run = vacate(pool, worker);
    worker->failed = true;
    pool->worker_failures++;
    if (!run || unread)
        postpone_refill(pool, RETRY_DELAY);
    if (run && unread && run->reply_count == 0 && run->attempts < MAX_ATTEMPTS) {
        buffer_free(&run->replies);
        TAILQ_INSERT_HEAD(&pool->waiting, run, link);
    } else if (run) {
        finish(pool, run, POOL_WORKER_FAILED);
    }
}

// Counts the replies that have just become whole, and ends the run if it is time to.
static void count_replies(Pool *pool, Worker *worker) {
    PoolRun *run = worker->run;
    Text rest = {run->replies.data + worker->replied, run->replies.size - worker->replied};
    uint32_t earlier = run->reply_count;
    bool is_over = false;
    for (Text frame; !is_over && protocol_take_frame(&rest, &frame);) {
        worker->replied += frame.size;
        is_over = ++run->reply_count == run->case_count || protocol_is_interruption(frame);
    }
    if (run->reply_count == earlier)
        return;
    int64_t now = clock_now();
    if (is_over || worker->replied > SLICE_REPLY_BYTES ||
        now - run->started_at > POOL_SLICE_MS * CLOCK_MILLISECOND)
        finish(pool, vacate(pool, worker), POOL_REPLIED);
    else
        begin_case(worker, now);
}

static void receive_replies(Pool *pool, Worker *worker) {
    PoolRun *run = worker->run;
    switch (protocol_receive(worker->channel, &run->replies, worker->replied)) {
    case PROTOCOL_OPEN:
        if (run->has_room && !run->has_room(run))
            finish(pool, vacate(pool, worker), POOL_NO_ROOM);
        else
            count_replies(pool, worker);
        break;
    case PROTOCOL_UNREAD: lose_worker(pool, worker, true); break;
    case PROTOCOL_CLOSED: lose_worker(pool, worker, worker->blocked); break;
    case PROTOCOL_TOO_LARGE: lose_worker(pool, worker, false); break;
    }
}

static void attend_worker(Pool *pool, Worker *worker, uint32_t events) {
    if (worker->channel < 0)
        return;
    if (!worker->run) {
        lose_worker(pool, worker, false); // an idle worker has nothing to say
        return;
    }
    if (worker->blocked && (events & EPOLLOUT))
        send_request(pool, worker);
    if (events & ~(uint32_t)EPOLLOUT)
        receive_replies(pool, worker);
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
        postpone_refill(pool, RECOVERY_DELAY);
        break;
    }
}

// Busy workers die with the fork server too, and their channels will say so.
static void drop_fork_server(Pool *pool, const char *cause) {
    pool->restarts++;
    pool->options.log("the fork server %s; starting another", cause);
    launcher_stop(&pool->launcher);
    while (!TAILQ_EMPTY(&pool->idle))
        vacate(pool, TAILQ_FIRST(&pool->idle));
    postpone_refill(pool, RETRY_DELAY);
}

static void attend_fork_server(Pool *pool) {
    ProtocolNotice notice;
    LauncherNews news;
    while ((news = launcher_listen(&pool->launcher, &notice)) == LAUNCHER_NOTICE)
        heed_notice(pool, notice);
    if (news == LAUNCHER_GONE)
        drop_fork_server(pool, "has died");
}

static bool is_stuck(const Pool *pool) {
    return pool->launcher.control >= 0 && pool->launcher.unanswered_pings > PINGS_BEFORE_UNHEALTHY;
}

// Pings are counted and not timed, so a pause of the whole machine does not count against anyone.
static void ping_fork_server(Pool *pool) {
    int64_t now = clock_now();
    if (now < pool->ping_at)
        return;
    pool->ping_at = now + PING_INTERVAL;
    if (pool->launcher.control < 0)
        return;
    launcher_ping(&pool->launcher);
    if (is_stuck(pool))
        fall_ill(pool, "cannot start workers", "the fork server does not answer");
    if (pool->launcher.unanswered_pings > PINGS_BEFORE_RESTART)
        drop_fork_server(pool, "is stuck");
}

static void attend(Pool *pool, const struct epoll_event *event) {
    if (event->data.fd == TAG_WAKE)
        eventfd_read(pool->wake, &(eventfd_t){0});
    else if (event->data.fd == TAG_CONTROL)
        attend_fork_server(pool);
    else
        attend_worker(pool, &pool->workers[event->data.fd], event->events);
}

// A channel can be written to before its worker is forked, so a request may lie there unread.
static bool is_unread(const Worker *worker) {
    int queued = 0;
    return ioctl(worker->channel, SIOCOUTQ, &queued) == 0 && queued > 0;
}

// A run is not at fault for the time that passed before its worker took it.
static void pass_deadline(Pool *pool, Worker *worker, int64_t now) {
    PoolRun *run = worker->run;
    bool was_late = worker->is_late;
    worker->is_late = is_unread(worker);
    if (worker->is_tentative)
        finish(pool, vacate(pool, worker), POOL_REPLIED);
    else if ((run->end_by && run->end_by <= now) || !(was_late || worker->is_late))
        finish(pool, vacate(pool, worker), POOL_TIMED_OUT);
    else if (worker->is_late && now - run->started_at > PATIENCE_FOR_READING)
        lose_worker(pool, worker, true);
    else
        begin_case(worker, now);
}

static void end_busy_runs(Pool *pool) {
    int64_t now = clock_now();
    for (Worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->run && worker->run->cancelled)
            finish(pool, vacate(pool, worker), POOL_CANCELLED);
        else if (worker->run && is_stuck(pool) && is_unread(worker))
            finish(pool, vacate(pool, worker), POOL_UNAVAILABLE);
        else if (worker->run && worker->deadline <= now)
            pass_deadline(pool, worker, now);
    }
}

static void end_waiting_runs(Pool *pool) {
    bool hopeless = is_stuck(pool) || (!pool->healthy && TAILQ_EMPTY(&pool->idle));
    if (!hopeless && !pool->cancelling)
        return;
    pool->cancelling = false;
    for (PoolRun *run = TAILQ_FIRST(&pool->waiting), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (hopeless || run->cancelled) {
            TAILQ_REMOVE(&pool->waiting, run, link);
            finish(pool, run, hopeless ? POOL_UNAVAILABLE : POOL_CANCELLED);
        }
    }
}

// The functions from here to `work` let go of the lock while they wait on others.

static void report_finished_runs(Pool *pool) {
    for (PoolRun *run; (run = TAILQ_FIRST(&pool->finished));) {
        TAILQ_REMOVE(&pool->finished, run, link);
        pthread_mutex_unlock(&pool->lock);
        run->done(run);
        pthread_mutex_lock(&pool->lock);
    }
}

static bool start_fork_server(Pool *pool) {
    pthread_mutex_unlock(&pool->lock);
    int error, attempts = 0;
    do
        error = launcher_start(&pool->launcher, pool->options.program, &pool->settings);
    while (error && error != ETIMEDOUT && ++attempts < MAX_ATTEMPTS);
    if (!error && !watch(pool, EPOLL_CTL_ADD, pool->launcher.control, EPOLLIN, TAG_CONTROL)) {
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
    int slot = slot_of(pool, worker);
    int channel =
        launcher_replace(&pool->launcher, (ProtocolCommand){(uint32_t)slot, worker->failed}, 0);
    worker->failed = false;
    bool watched = channel >= 0 && watch(pool, EPOLL_CTL_ADD, channel, EPOLLIN, slot);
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

static void refill(Pool *pool) {
    if (clock_now() < pool->refill_at)
        return;
    if (is_stuck(pool)) {
        postpone_refill(pool, RETRY_DELAY);
        return;
    }
    if (pool->launcher.control < 0 && !start_fork_server(pool)) {
        pool->healthy = false;
        postpone_refill(pool, RECOVERY_DELAY);
        return;
    }
    for (Worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        int error = worker->channel < 0 ? refill_slot(pool, worker) : 0;
        // These three mean that the fork server is behind or gone, which is found out elsewhere.
        if (error && error != EAGAIN && error != EPIPE && error != ECONNRESET)
            fall_ill(pool, "cannot open a channel to a worker", strerror(error));
        if (error) {
            postpone_refill(pool, RETRY_DELAY);
            return;
        }
    }
    if (!pool->healthy && pool->ping_at) // which is still 0 while the pool is being created
        pool->options.log("workers can be started again");
    pool->healthy = true;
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
    end_waiting_runs(pool);
    start_waiting_runs(pool);
    report_finished_runs(pool);
}

// Replies go out before slots are refilled, since someone is waiting for them.
static void *work(void *context) {
    Pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        ping_fork_server(pool);
        end_busy_runs(pool);
        settle_runs(pool);
        refill(pool);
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
    int error = watch(pool, EPOLL_CTL_ADD, pool->wake, EPOLLIN, TAG_WAKE)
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
    refill(pool);
    pthread_mutex_unlock(&pool->lock);
    if (pool->healthy && start_thread(pool))
        return pool;
    release(pool);
    return NULL;
}

void pool_destroy(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    wake(pool);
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
        wake(pool);
    else
        start_waiting_runs(pool);
    pthread_mutex_unlock(&pool->lock);
}

void pool_cancel(Pool *pool, PoolRun *run) {
    pthread_mutex_lock(&pool->lock);
    run->cancelled = pool->cancelling = true;
    wake(pool);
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
