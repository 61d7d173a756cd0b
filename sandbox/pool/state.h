// The pool has a slot for each worker that may run, and some more for spares, so that a worker is
// ready when a run ends. A slot goes round like this:
//
//     vacant   the pool's thread sends the fork server one end of a new channel
//     idle     a worker is forked and confined, and waits on that channel
//     busy     pool_submit has written a request to it; the pool's thread collects the replies
//     vacant   the run has ended, by its last reply, its deadline or its worker's death
//
// Between a submitter and its worker there is no other thread. Nothing waits for the fork server
// either: a channel can be written to before its worker exists. So the pool pings the fork server
// to learn that it is still at work, and does not blame a run for time in which nobody had read it.
#pragma once

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "sandbox/launcher.h"
#include "sandbox/pool/pool.h"

enum {
    MAX_ATTEMPTS = 3, // for a run whose workers die unread, and a fork server that dies starting
    SLICE_REPLY_BYTES = 1 << 20, // replies of this size end a stretch of cases, as its time does
};

// An event's tag is a slot, or one of these.
enum { TAG_WAKE = -1, TAG_CONTROL = -2 };

#define RETRY_DELAY (20 * CLOCK_MILLISECOND) // after trouble in starting a worker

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

static inline void pool_wake(Pool *pool) {
    eventfd_write(pool->wake, 1);
}

static inline bool pool_watch(Pool *pool, int operation, int fd, uint32_t events, int tag) {
    struct epoll_event event = {.events = events, .data.fd = tag};
    return epoll_ctl(pool->epoll, operation, fd, &event) == 0;
}

static inline int slot_number(const Pool *pool, const Worker *worker) {
    return (int)(worker - pool->workers);
}

// The functions below are called with the lock held.

// ---- Runs in their slots (slots.c)

// Gives waiting runs to idle workers, as long as there are both and a run may start.
void slots_start_runs(Pool *pool);
// Sends more of a request, or reads replies, as the channel's epoll events allow.
void slot_attend(Pool *pool, Worker *worker, uint32_t events);
// These two end the runs that are cancelled, are out of time or can get no worker.
void slots_end_busy_runs(Pool *pool);
void slots_end_waiting_runs(Pool *pool);
// Returns the worker's run, if it has one. Its process is killed when the slot is refilled.
PoolRun *slot_vacate(Pool *pool, Worker *worker);

// ---- The supply of workers (supply.c)

// Asks for a worker for each vacant slot, and starts a fork server first if there is none. It lets
// go of the lock while it waits.
void supply_refill(Pool *pool);
// Leaves vacant slots as they are for at least this long.
void supply_postpone(Pool *pool, int64_t delay);
// Reads the fork server's notices.
void supply_attend(Pool *pool);
// Sends a ping if one is due, and replaces a fork server that has missed too many.
void supply_ping(Pool *pool);
bool supply_is_stuck(const Pool *pool);
