#include "server/http/watchdog.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "server/random.h"

enum {
    LEAST_BYTES_PER_SECOND = 32 << 10,
    TALLIES = 1024,    // of connections; clients share them by a hash of their addresses
    GREEDY_SHARE = 16, // a client is greedy if it has more than one in this many connections
};

#define PATROL_INTERVAL (50 * CLOCK_MILLISECOND)
#define TRANSFER_PATIENCE (10 * CLOCK_SECOND)
#define IDLE_PATIENCE (75 * CLOCK_SECOND) // longer than a proxy's, so that the proxy closes first
#define SHORT_PATIENCE CLOCK_SECOND
// A burst of connections can take every place before any of their requests has been read. So no
// connection is closed to make room until it is this old.
#define NEWCOMER_GRACE (100 * CLOCK_MILLISECOND)
// A client that only shuts its sending side looks like one that has gone. It still gets an answer
// that is ready within this time.
#define HALF_CLOSE_GRACE (250 * CLOCK_MILLISECOND)

struct Watch {
    Watchdog *watchdog;
    int socket;
    unsigned *tally; // of its client's connections
    WatchPhase phase;
    Task *task;
    int64_t opened_at;
    int64_t since; // when the phase began, moved on by credit but never into the future
    _Atomic WatchVerdict verdict;
    LIST_ENTRY(Watch) link;
};

struct Watchdog {
    Scheduler *scheduler;
    unsigned capacity;
    uint64_t seed; // for address_hash
    pthread_t thread;
    atomic_bool hurrying;
    atomic_uint connections;
    _Atomic uint64_t cut_offs;

    pthread_mutex_t lock; // guards the rest, and the watches
    pthread_cond_t stop_signal;
    bool stopping;
    LIST_HEAD(, Watch) watches;
    unsigned tallies[TALLIES];
    unsigned closing; // connections that have been cut off, and so are in no tally
};

static void check_presence(Watch *watch, int64_t now) {
    struct pollfd peer = {.fd = watch->socket, .events = POLLRDHUP};
    if (now - watch->since < HALF_CLOSE_GRACE || poll(&peer, 1, 0) <= 0)
        return;
    watch->verdict = WATCH_HUNG_UP;
    scheduler_cancel(watch->watchdog->scheduler, watch->task);
}

static unsigned count_staying(const Watchdog *watchdog) {
    return watchdog->connections - watchdog->closing;
}

// The library then finds the socket closed, and ends the connection as if the client had.
static void cut_off(Watch *watch) {
    watch->verdict = WATCH_CUT_OFF;
    --*watch->tally;
    watch->watchdog->closing++;
    watch->watchdog->cut_offs += watch->phase == WATCH_TRANSFER;
    shutdown(watch->socket, SHUT_RDWR);
}

// Of the greediest client's connections, the one on which it has done nothing for longest; or NULL.
static Watch *most_expendable(const Watchdog *watchdog) {
    Watch *chosen = NULL;
    int64_t now = clock_now();
    for (Watch *watch = LIST_FIRST(&watchdog->watches); watch; watch = LIST_NEXT(watch, link)) {
        if (watch->task || watch->verdict == WATCH_CUT_OFF ||
            now - watch->opened_at < NEWCOMER_GRACE ||
            *watch->tally <= 1 + watchdog->capacity / GREEDY_SHARE)
            continue;
        if (!chosen || *watch->tally > *chosen->tally ||
            (*watch->tally == *chosen->tally && watch->since < chosen->since))
            chosen = watch;
    }
    return chosen;
}

// With no connection to spare, the library accepts none, and one client could shut out the rest.
// Up to a quarter are freed at once, because a newcomer may be far back in the kernel's queue.
static void make_room(Watchdog *watchdog) {
    if (count_staying(watchdog) < watchdog->capacity)
        return;
    for (Watch *watch; count_staying(watchdog) > watchdog->capacity / 4 * 3 &&
                       (watch = most_expendable(watchdog));)
        cut_off(watch);
}

static void patrol(Watchdog *watchdog) {
    bool crowded = count_staying(watchdog) > watchdog->capacity / 8 * 7;
    bool pressed =
        crowded || watchdog->hurrying || budget_is_tight(scheduler_budget(watchdog->scheduler));
    int64_t patience[] = {[WATCH_IDLE] = crowded ? SHORT_PATIENCE : IDLE_PATIENCE,
                          [WATCH_TRANSFER] = pressed ? SHORT_PATIENCE : TRANSFER_PATIENCE};
    int64_t now = clock_now();
    for (Watch *watch = LIST_FIRST(&watchdog->watches); watch; watch = LIST_NEXT(watch, link)) {
        if (watch->task && watch->verdict == WATCH_SOUND)
            check_presence(watch, now);
        else if (watch->task && watch->verdict == WATCH_CUT_OFF) // its request had already arrived
            scheduler_cancel(watchdog->scheduler, watch->task);
        else if (!watch->task && watch->verdict != WATCH_CUT_OFF &&
                 now - watch->since >= patience[watch->phase])
            cut_off(watch);
    }
    make_room(watchdog);
}

static void *work(void *context) {
    Watchdog *watchdog = context;
    pthread_mutex_lock(&watchdog->lock);
    while (!watchdog->stopping) {
        patrol(watchdog);
        struct timespec next = clock_timespec(clock_now() + PATROL_INTERVAL);
        pthread_cond_clockwait(&watchdog->stop_signal, &watchdog->lock, CLOCK_MONOTONIC, &next);
    }
    pthread_mutex_unlock(&watchdog->lock);
    return NULL;
}

Watchdog *watchdog_start(Scheduler *scheduler, unsigned capacity) {
    Watchdog *watchdog = malloc(sizeof *watchdog);
    if (!watchdog)
        return NULL;
    *watchdog = (Watchdog){.scheduler = scheduler,
                           .capacity = capacity,
                           .seed = random_seed(),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .stop_signal = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&watchdog->thread, NULL, work, watchdog) == 0)
        return watchdog;
    free(watchdog);
    return NULL;
}

void watchdog_stop(Watchdog *watchdog) {
    pthread_mutex_lock(&watchdog->lock);
    watchdog->stopping = true;
    pthread_cond_signal(&watchdog->stop_signal);
    pthread_mutex_unlock(&watchdog->lock);
    pthread_join(watchdog->thread, NULL);
    free(watchdog);
}

void watchdog_hurry(Watchdog *watchdog) {
    watchdog->hurrying = true;
}

unsigned watchdog_connections(const Watchdog *watchdog) {
    return watchdog->connections;
}

uint64_t watchdog_cut_offs(const Watchdog *watchdog) {
    return watchdog->cut_offs;
}

Watch *watch_begin(Watchdog *watchdog, int socket, Address peer) {
    Watch *watch = malloc(sizeof *watch);
    if (!watch)
        return NULL;
    uint32_t hash = address_hash(address_of_client(peer), watchdog->seed);
    int64_t now = clock_now();
    *watch = (Watch){.watchdog = watchdog,
                     .socket = socket,
                     .tally = &watchdog->tallies[hash % TALLIES],
                     .phase = WATCH_TRANSFER,
                     .opened_at = now,
                     .since = now};
    pthread_mutex_lock(&watchdog->lock);
    ++*watch->tally;
    watchdog->connections++;
    make_room(watchdog);
    LIST_INSERT_HEAD(&watchdog->watches, watch, link);
    pthread_mutex_unlock(&watchdog->lock);
    return watch;
}

void watch_end(Watch *watch) {
    pthread_mutex_lock(&watch->watchdog->lock);
    LIST_REMOVE(watch, link);
    if (watch->verdict == WATCH_CUT_OFF)
        watch->watchdog->closing--;
    else
        --*watch->tally;
    watch->watchdog->connections--;
    pthread_mutex_unlock(&watch->watchdog->lock);
    free(watch);
}

static void change(Watch *watch, WatchPhase phase, Task *task) {
    pthread_mutex_lock(&watch->watchdog->lock);
    watch->phase = phase;
    watch->task = task;
    watch->since = clock_now();
    pthread_mutex_unlock(&watch->watchdog->lock);
}

void watch_enter(Watch *watch, WatchPhase phase) {
    change(watch, phase, NULL);
}

void watch_await(Watch *watch, Task *task) {
    change(watch, WATCH_IDLE, task);
}

void watch_credit(Watch *watch, size_t bytes) {
    int64_t now = clock_now();
    pthread_mutex_lock(&watch->watchdog->lock);
    int64_t since = watch->since + (int64_t)bytes * CLOCK_SECOND / LEAST_BYTES_PER_SECOND;
    watch->since = since < now ? since : now;
    pthread_mutex_unlock(&watch->watchdog->lock);
}

WatchVerdict watch_verdict(const Watch *watch) {
    return watch->verdict;
}
