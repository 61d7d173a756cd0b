// A run that is still going after a few milliseconds gets an *upgrade*, which goes like this:
//
//     SEARCHING   this file's thread looks for the code in the cache's file
//     WAITING     the upgrade waits for a worker's place, in turn with the clients
//     COMPILING   bagl-native makes the code in that place, unless it was found
//     RACING      a second worker starts the same cases again in that place, as machine code
//
// Programs are pure, so whichever worker finishes first gives the answer, and the other is killed.
// If the run ends before the race, the code is still made and kept for the next request.
//
// Nobody asked for this work, so it gives way when a run waits for a place: a compilation soon, and
// a race at once, by giving up one of its two workers.
#include "server/native/upgrade.h"

#include <stdlib.h>
#include <unistd.h>

#include "api/order.h"
#include "base/clock.h"
#include "server/schedule/task.h"

enum {
    MAX_UPGRADES = 16,
    // The thread goes on waking this long after the last run, so that a stream of short runs need
    // not wake it for each.
    TICKS_BEFORE_SLEEP = 50,
    // A race that began within this share of the time limit keeps its machine code when it must
    // give up a worker. A later one keeps its interpreter, which may be about to finish.
    EARLY_SHARE = 8,
};

#define TICK (2 * CLOCK_MILLISECOND)
#define DELAY (ORDER_DELAY_MS * CLOCK_MILLISECOND)
#define COMPILER_PATIENCE (150 * CLOCK_MILLISECOND) // most compilations are over by then

typedef enum { SEARCHING, WAITING, COMPILING, RACING } Stage;

struct Upgrade {
    Upgrader *upgrader;
    Stage stage;
    CacheKey key;
    Buffer order;
    Turn turn;
    PoolRun run;
    Holding held; // of the budget, for a second worker's request and replies
    int64_t stage_began;
    Task *task; // NULL once its run has ended, unless that was in a race
    bool is_worth_keeping;
    bool has_interpreter_ended, has_racer_ended;
    bool is_racer_chosen; // its outcome is to be the task's
    LIST_ENTRY(Upgrade) link;
};

struct Upgrader {
    UpgraderHost host;
    pthread_t thread;
    pthread_cond_t has_news;
    Share share;                // all upgrades together take their turns as one client
    TAILQ_HEAD(, Task) watched; // oldest first
    LIST_HEAD(, Upgrade) upgrades;
    uint32_t upgrade_count, idle_ticks;
    bool is_stopping;
};

#define UPGRADE_OF(pointer, member) ((Upgrade *)((char *)(pointer)-offsetof(Upgrade, member)))

#define EACH_UPGRADE(upgrade, upgrader)                                \
    for (Upgrade *upgrade = LIST_FIRST(&(upgrader)->upgrades), *next_; \
         upgrade && (next_ = LIST_NEXT(upgrade, link), true); upgrade = next_)

// ---- These are called with the lock held.

static void unwatch(Upgrader *upgrader, Task *task) {
    if (task->upgrade.watched_since)
        TAILQ_REMOVE(&upgrader->watched, task, upgrade.link);
    task->upgrade.watched_since = 0;
}

static void leave_place(Upgrade *upgrade) {
    if (upgrade->turn.share)
        lane_leave(upgrade->upgrader->host.lane, &upgrade->turn);
}

// The caller dispatches afterwards.
static void finish(Upgrade *upgrade) {
    Upgrader *upgrader = upgrade->upgrader;
    leave_place(upgrade);
    if (upgrade->task)
        upgrade->task->upgrade.upgrade = NULL;
    LIST_REMOVE(upgrade, link);
    upgrader->upgrade_count--;
    buffer_free(&upgrade->order);
    buffer_free(&upgrade->run.replies);
    budget_hold(upgrader->host.budget, &upgrade->held, 0);
    free(upgrade);
    if (upgrader->is_stopping)
        pthread_cond_broadcast(&upgrader->has_news);
}

static void finish_race(Upgrade *upgrade) {
    PoolRun *run = &upgrade->task->run, *racer = &upgrade->run;
    if (upgrade->is_racer_chosen) {
        Buffer replies = run->replies;
        run->replies = racer->replies;
        racer->replies = replies;
        run->reply_count = racer->reply_count;
        // The racer's deadline was the first case's, so a later one has not had all its time.
        bool starts_again = racer->outcome == POOL_WORKER_FAILED ||
                            (racer->outcome == POOL_TIMED_OUT && racer->reply_count);
        run->outcome = starts_again ? POOL_REPLIED : racer->outcome;
        run->finished_at = racer->finished_at;
    }
    run->cancelled = upgrade->task->stopping; // the next stretch of a batch uses this run again
    finish(upgrade);
}

static void choose_racer(Upgrade *upgrade) {
    upgrade->is_racer_chosen = true;
    pool_cancel(upgrade->upgrader->host.workers, &upgrade->task->run);
}

static void on_race_finished(PoolRun *run) {
    Upgrade *upgrade = UPGRADE_OF(run, run);
    const UpgraderHost *host = &upgrade->upgrader->host;
    close(run->code);
    tiers_note_run(host->tiers, run, &upgrade->key);
    if (run->outcome == POOL_WORKER_FAILED)
        codes_add(host->tiers->codes, &upgrade->key, text_of(""));
    pthread_mutex_lock(host->lock);
    Task *task = upgrade->task;
    bool is_over = upgrade->has_interpreter_ended;
    upgrade->has_racer_ended = true;
    leave_place(upgrade);
    if (is_over)
        finish_race(upgrade);
    else if (run->outcome == POOL_REPLIED)
        choose_racer(upgrade);
    host->dispatch(host->scheduler);
    pthread_mutex_unlock(host->lock);
    if (is_over)
        host->resume(task);
}

static bool has_room_to_race(Upgrade *upgrade, size_t replies) {
    size_t request =
        upgrade->task->run.request.program.size + upgrade->task->run.request.cases.size;
    return budget_hold(upgrade->upgrader->host.budget, &upgrade->held,
                       replies > request ? replies : request);
}

static bool has_room_for_replies(PoolRun *run) {
    return has_room_to_race(UPGRADE_OF(run, run), run->replies.size);
}

// The time limit runs from the first worker's start. The run's own fields are the pool's by now, so
// that start is taken to be when it was submitted.
static void start_race(Upgrade *upgrade) {
    const UpgraderHost *host = &upgrade->upgrader->host;
    Task *task = upgrade->task;
    bool can_race = task && !task->stopping && has_room_to_race(upgrade, 0);
    int file = can_race ? codes_open(host->tiers->codes, &upgrade->key) : -1;
    if (file <= 0) {
        finish(upgrade);
        return;
    }
    const PoolRun *first = &task->run;
    int64_t end_by = first->submitted_at + first->request.time_ms * CLOCK_MILLISECOND;
    buffer_free(&upgrade->run.replies);
    upgrade->run =
        (PoolRun){.request = first->request,
                  .case_count = first->case_count,
                  .first_tentative = first->first_tentative,
                  .code = file,
                  .end_by = first->end_by && first->end_by < end_by ? first->end_by : end_by,
                  .done = on_race_finished,
                  .has_room = has_room_for_replies};
    upgrade->stage = RACING;
    upgrade->stage_began = clock_now();
    pool_submit(host->workers, &upgrade->run);
}

static void on_compiled(PoolRun *run) {
    Upgrade *upgrade = UPGRADE_OF(run, run);
    const UpgraderHost *host = &upgrade->upgrader->host;
    tiers_take_code(host->tiers, run, &upgrade->key);
    pthread_mutex_lock(host->lock);
    start_race(upgrade);
    host->dispatch(host->scheduler);
    pthread_mutex_unlock(host->lock);
}

bool upgrader_take_place(Upgrader *upgrader, Turn *turn) {
    if (turn->share != &upgrader->share)
        return false;
    Upgrade *upgrade = UPGRADE_OF(turn, turn);
    Tiers *tiers = upgrader->host.tiers;
    if (codes_state(tiers->codes, &upgrade->key) != CODE_UNKNOWN) {
        start_race(upgrade);
    } else if (upgrade->task || upgrade->is_worth_keeping) {
        upgrade->stage = COMPILING;
        upgrade->stage_began = clock_now();
        upgrade->run.done = on_compiled;
        tiers_submit(tiers, &upgrade->run, buffer_text(&upgrade->order));
    } else {
        finish(upgrade);
    }
    return true;
}

void upgrader_watch(Upgrader *upgrader, Task *task) {
    task->upgrade.watched_since = clock_now();
    TAILQ_INSERT_TAIL(&upgrader->watched, task, upgrade.link);
    if (upgrader->idle_ticks >= TICKS_BEFORE_SLEEP)
        pthread_cond_signal(&upgrader->has_news);
    upgrader->idle_ticks = 0;
}

void upgrader_cancel(Upgrader *upgrader, Task *task) {
    Upgrade *upgrade = task->upgrade.upgrade;
    if (upgrade && upgrade->stage == RACING)
        pool_cancel(upgrader->host.workers, &upgrade->run);
}

// On a busy machine, a run may have seemed long only because it waited for a processor.
static bool was_long(const PoolRun *run) {
    Text rest = buffer_text(&run->replies), frame;
    int64_t cpu_ns = 0;
    for (ProtocolReply reply; cpu_ns < DELAY && protocol_take_frame(&rest, &frame);)
        cpu_ns += protocol_read_reply(frame, &reply) ? reply.cpu_ns : 0;
    return cpu_ns >= DELAY || run->outcome == POOL_TIMED_OUT;
}

bool upgrader_end_run(Upgrader *upgrader, Task *task) {
    Upgrade *upgrade = task->upgrade.upgrade;
    unwatch(upgrader, task);
    if (!upgrade)
        return true;
    if (upgrade->stage != RACING) {
        upgrade->is_worth_keeping = was_long(&task->run);
        if (upgrade->is_worth_keeping) // there was no place for a race, and may be none next time
            codes_set_brief(upgrader->host.tiers->codes, &upgrade->key, false);
        if (upgrade->stage == COMPILING && !upgrade->is_worth_keeping)
            pool_cancel(upgrader->host.tiers->compilers, &upgrade->run);
        upgrade->task = NULL;
        task->upgrade.upgrade = NULL;
        return true;
    }
    upgrade->has_interpreter_ended = true;
    if (!upgrade->has_racer_ended && task->run.outcome != POOL_CANCELLED)
        upgrade->is_racer_chosen =
            task->run.outcome == POOL_WORKER_FAILED && !upgrade->run.cancelled;
    if (upgrade->has_racer_ended) {
        finish_race(upgrade);
        return true;
    }
    if (!upgrade->is_racer_chosen)
        pool_cancel(upgrader->host.workers, &upgrade->run);
    return false;
}

static bool is_being_made(const Upgrader *upgrader, const CacheKey *key) {
    EACH_UPGRADE(upgrade, upgrader) {
        if (upgrade->stage != RACING && cache_key_equal(&upgrade->key, key))
            return true;
    }
    return false;
}

// A run whose code another upgrade is making stays watched until that is done.
static void begin_upgrades(Upgrader *upgrader, int64_t now) {
    for (Task *task = TAILQ_FIRST(&upgrader->watched), *next;
         task && now - task->upgrade.watched_since >= DELAY &&
         upgrader->upgrade_count < MAX_UPGRADES;
         task = next) {
        next = TAILQ_NEXT(task, upgrade.link);
        if (is_being_made(upgrader, &task->tier.key))
            continue;
        unwatch(upgrader, task);
        Upgrade *upgrade = calloc(1, sizeof *upgrade);
        if (!upgrade)
            continue;
        upgrade->upgrader = upgrader;
        upgrade->key = task->tier.key;
        upgrade->task = task;
        upgrade->held.account = task->held.account;
        tier_write_order(&upgrade->order, task, false);
        task->upgrade.upgrade = upgrade;
        LIST_INSERT_HEAD(&upgrader->upgrades, upgrade, link);
        upgrader->upgrade_count++;
    }
}

// It lets go of the lock while it waits for the disk. Only this thread ends a search.
static bool end_a_search(Upgrader *upgrader) {
    const UpgraderHost *host = &upgrader->host;
    EACH_UPGRADE(upgrade, upgrader) {
        if (upgrade->stage != SEARCHING)
            continue;
        pthread_mutex_unlock(host->lock);
        CodeState state = codes_search(host->tiers->codes, &upgrade->key);
        if (state == CODE_UNKNOWN && !host->tiers->compilers) {
            codes_add(host->tiers->codes, &upgrade->key, text_of(""));
            state = CODE_FAILED;
        }
        pthread_mutex_lock(host->lock);
        upgrade->stage = WAITING;
        if (state == CODE_FAILED)
            finish(upgrade);
        else
            lane_join(host->lane, &upgrader->share, &upgrade->turn, 0);
        host->dispatch(host->scheduler);
        return true;
    }
    return false;
}

static void give_way(Upgrade *upgrade, int64_t now) {
    const UpgraderHost *host = &upgrade->upgrader->host;
    if (upgrade->stage == COMPILING && now - upgrade->stage_began > COMPILER_PATIENCE)
        pool_cancel(host->tiers->compilers, &upgrade->run);
    if (upgrade->stage != RACING || upgrade->has_interpreter_ended || upgrade->has_racer_ended)
        return;
    const PoolRun *first = &upgrade->task->run;
    if (upgrade->stage_began - first->submitted_at <
        first->request.time_ms * CLOCK_MILLISECOND / EARLY_SHARE)
        choose_racer(upgrade);
    else
        pool_cancel(host->workers, &upgrade->run);
}

static void tick(Upgrader *upgrader) {
    int64_t now = clock_now();
    begin_upgrades(upgrader, now);
    while (end_a_search(upgrader))
        continue;
    if (upgrader->host.lane->waiting_count > upgrader->share.waiting_count) {
        EACH_UPGRADE(upgrade, upgrader) {
            give_way(upgrade, now);
        }
    }
    bool is_idle = TAILQ_EMPTY(&upgrader->watched) && LIST_EMPTY(&upgrader->upgrades);
    upgrader->idle_ticks = is_idle ? upgrader->idle_ticks + 1 : 0;
}

// ---- The rest is called without the lock.

static void *work(void *context) {
    Upgrader *upgrader = context;
    pthread_mutex_t *lock = upgrader->host.lock;
    pthread_mutex_lock(lock);
    while (!upgrader->is_stopping) {
        tick(upgrader);
        struct timespec until = clock_timespec(clock_now() + TICK);
        if (upgrader->idle_ticks < TICKS_BEFORE_SLEEP)
            pthread_cond_clockwait(&upgrader->has_news, lock, CLOCK_MONOTONIC, &until);
        else if (!upgrader->is_stopping)
            pthread_cond_wait(&upgrader->has_news, lock);
    }
    // No task is left, so nothing races.
    EACH_UPGRADE(upgrade, upgrader) {
        if (upgrade->stage == COMPILING)
            pool_cancel(upgrader->host.tiers->compilers, &upgrade->run);
        else
            finish(upgrade);
    }
    while (upgrader->upgrade_count)
        pthread_cond_wait(&upgrader->has_news, lock);
    pthread_mutex_unlock(lock);
    return NULL;
}

Upgrader *upgrader_create(const UpgraderHost *host) {
    Upgrader *upgrader = malloc(sizeof *upgrader);
    if (!upgrader)
        return NULL;
    *upgrader = (Upgrader){.host = *host, .has_news = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&upgrader->watched);
    if (pthread_create(&upgrader->thread, NULL, work, upgrader) == 0)
        return upgrader;
    free(upgrader);
    return NULL;
}

void upgrader_destroy(Upgrader *upgrader) {
    pthread_mutex_lock(upgrader->host.lock);
    upgrader->is_stopping = true;
    pthread_cond_broadcast(&upgrader->has_news);
    pthread_mutex_unlock(upgrader->host.lock);
    pthread_join(upgrader->thread, NULL);
    pthread_cond_destroy(&upgrader->has_news);
    free(upgrader);
}
