// A run's life in a slot: sending its request, collecting its replies, and keeping its deadline.
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/pool/state.h"

// A worker stops a case at its time limit, and says how much it had used. The pool's deadline lies
// this much later, for a worker that fails to.
#define GRACE (50 * CLOCK_MILLISECOND)
#define PATIENCE_FOR_READING (5 * CLOCK_SECOND) // before a worker that takes no request is lost

static void finish(Pool *pool, PoolRun *run, PoolOutcome outcome) {
    run->outcome = outcome;
    run->finished_at = clock_now();
    if (!run->started_at)
        run->started_at = run->case_started_at = run->finished_at;
    TAILQ_INSERT_TAIL(&pool->finished, run, link);
}

PoolRun *slot_vacate(Pool *pool, Worker *worker) {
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
        pool_watch(pool, EPOLL_CTL_MOD, worker->channel, blocked ? EPOLLIN | EPOLLOUT : EPOLLIN,
                   slot_number(pool, worker));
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
    int slot = slot_number(pool, worker);
    int channel = launcher_replace(&pool->launcher, (ProtocolCommand){(uint32_t)slot, false}, code);
    if (channel >= 0 && pool_watch(pool, EPOLL_CTL_ADD, channel, EPOLLIN, slot)) {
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
        pool_wake(pool);
    }
}

void slots_start_runs(Pool *pool) {
    while (pool->busy < pool->options.workers && !TAILQ_EMPTY(&pool->waiting) &&
           !TAILQ_EMPTY(&pool->idle))
        start(pool, TAILQ_FIRST(&pool->idle), TAILQ_FIRST(&pool->waiting));
}

// A run that its worker never read is not at fault, and goes to another.
static void lose_worker(Pool *pool, Worker *worker, bool unread) {
    PoolRun *run = slot_vacate(pool, worker);
    worker->failed = true;
    pool->worker_failures++;
    if (!run || unread)
        supply_postpone(pool, RETRY_DELAY);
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
        finish(pool, slot_vacate(pool, worker), POOL_REPLIED);
    else
        begin_case(worker, now);
}

static void receive_replies(Pool *pool, Worker *worker) {
    PoolRun *run = worker->run;
    switch (protocol_receive(worker->channel, &run->replies, worker->replied)) {
    case PROTOCOL_OPEN:
        if (run->has_room && !run->has_room(run))
            finish(pool, slot_vacate(pool, worker), POOL_NO_ROOM);
        else
            count_replies(pool, worker);
        break;
    case PROTOCOL_UNREAD: lose_worker(pool, worker, true); break;
    case PROTOCOL_CLOSED: lose_worker(pool, worker, worker->blocked); break;
    case PROTOCOL_TOO_LARGE: lose_worker(pool, worker, false); break;
    }
}

void slot_attend(Pool *pool, Worker *worker, uint32_t events) {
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
        finish(pool, slot_vacate(pool, worker), POOL_REPLIED);
    else if ((run->end_by && run->end_by <= now) || !(was_late || worker->is_late))
        finish(pool, slot_vacate(pool, worker), POOL_TIMED_OUT);
    else if (worker->is_late && now - run->started_at > PATIENCE_FOR_READING)
        lose_worker(pool, worker, true);
    else
        begin_case(worker, now);
}

void slots_end_busy_runs(Pool *pool) {
    int64_t now = clock_now();
    for (Worker *worker = pool->workers; worker < pool->workers_end; worker++) {
        if (worker->run && worker->run->cancelled)
            finish(pool, slot_vacate(pool, worker), POOL_CANCELLED);
        else if (worker->run && supply_is_stuck(pool) && is_unread(worker))
            finish(pool, slot_vacate(pool, worker), POOL_UNAVAILABLE);
        else if (worker->run && worker->deadline <= now)
            pass_deadline(pool, worker, now);
    }
}

void slots_end_waiting_runs(Pool *pool) {
    bool hopeless = supply_is_stuck(pool) || (!pool->healthy && TAILQ_EMPTY(&pool->idle));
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
