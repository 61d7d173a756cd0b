// At any moment a task is with one thread, or in a lane, or in the pool. Whoever has it calls
// `advance`, which takes its quick steps and then passes it on. A cached /run with large arguments
// goes like this:
//
//     HTTP thread       advance: reading is not quick, so the task joins the data lane
//     a lane's thread   reads it, and finds the program; advance: it joins that lane again
//     a lane's thread   binds the arguments; advance: it joins the workers' lane
//     whoever frees a place there hands it to the pool
//     pool's thread     advance: a small reply is written at once, and `done` is called
#include "server/schedule/scheduler.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "server/observe/log.h"
#include "server/random.h"
#include "server/schedule/clients.h"

enum {
    DATA_PLACES = 3,
    MIN_COMPILE_PLACES = 3,
    MAX_COMPILE_PLACES = 5,
    MAX_THREADS = DATA_PLACES + MAX_COMPILE_PLACES + 2, // with one for each larger allowance
    LONG_STEP_MS = 10,
};

#define TASK_OF(pointer, member) ((Task *)((char *)(pointer)-offsetof(Task, member)))

static const char queue_is_full[] = "The server's queue is full";
static const char shutting_down[] = "The server is shutting down";

struct Scheduler {
    const Config *config;
    Budget budget;
    Cache *cache;
    Pool *pool;
    Tiers tiers;
    Upgrader *upgrader;
    pthread_t threads[MAX_THREADS];
    uint32_t thread_count;
    uint32_t quotas[QUOTA_COUNT];

    pthread_mutex_t lock; // guards the rest, and the scheduler's own fields of each task
    pthread_cond_t has_work, is_idle;
    Clients clients;
    Lane lanes[LANE_COUNT];
    bool closed, stopping;
};

// ---- The functions from here to `advance` are called with the lock held.

static void join(Scheduler *scheduler, Task *task, Step step) {
    task->work = step.work;
    lane_join(&scheduler->lanes[step.work], &task->client->shares[step.work], &task->turn,
              step.memory);
}

static void leave_lanes(Scheduler *scheduler, Task *task) {
    if (task->turn.share)
        lane_leave(&scheduler->lanes[task->work], &task->turn);
    if (task->borrowed.share)
        lane_leave(&scheduler->lanes[WORK_RUN], &task->borrowed);
}

static Lane *lane_with_work(Scheduler *scheduler) {
    for (Work work = 0; work < WORK_RUN; work++)
        if (lane_peek(&scheduler->lanes[work]))
            return &scheduler->lanes[work];
    return NULL;
}

// A turn in the workers' lane is for a run, or is borrowed for a compilation. Only the second kind
// states its memory, since a run's is what a place stands for.
static void give_worker_place(Scheduler *scheduler, Turn *turn) {
    if (upgrader_take_place(scheduler->upgrader, turn))
        return;
    if (turn->memory) {
        join(scheduler, TASK_OF(turn, borrowed), (Step){WORK_COMPILE_LARGE, 0});
        return;
    }
    Task *task = TASK_OF(turn, turn);
    task->job.response.usage.queue_ns += clock_now() - task->queued_at;
    if (task->tier.need == TIER_NEEDS_COMPILER) {
        tier_compile(task, &scheduler->tiers);
        return;
    }
    task_prepare_run(task, scheduler->config);
    if (tier_equip_run(task, &scheduler->tiers))
        upgrader_watch(scheduler->upgrader, task);
    pool_submit(scheduler->pool, &task->run);
}

// Starts whatever can start. It is called after every change to a lane.
static void dispatch(Scheduler *scheduler) {
    for (Turn *turn; (turn = lane_take(&scheduler->lanes[WORK_RUN]));)
        give_worker_place(scheduler, turn);
    if (lane_with_work(scheduler))
        pthread_cond_signal(&scheduler->has_work);
}

static void enqueue(Scheduler *scheduler, Task *task, Step step) {
    task->queued_at = clock_now();
    if (step.work == WORK_COMPILE_LARGE) {
        lane_join(&scheduler->lanes[WORK_RUN], &task->client->shares[WORK_RUN], &task->borrowed,
                  memory_limit_for_compiler(scheduler->config, ALLOWANCE_LARGE));
        task->borrowed.places = memory_places_to_borrow(scheduler->config);
    } else {
        join(scheduler, task, step);
    }
    dispatch(scheduler);
}

// Tells a task to end. Returns true if it was waiting in a lane: the caller then has it, and must
// advance it after letting go of the lock.
static bool stop(Scheduler *scheduler, Task *task, const char *reason) {
    if (task->stopping || !task->client)
        return false;
    task->stop_reason = reason;
    task->stopping = true;
    if (task->turn.is_active && task->work == WORK_RUN)
        pool_cancel(task->tier.need == TIER_NEEDS_COMPILER ? scheduler->tiers.compilers
                                                           : scheduler->pool,
                    &task->run);
    upgrader_cancel(scheduler->upgrader, task);
    if (task->turn.is_active || !(task->turn.share || task->borrowed.share))
        return false;
    leave_lanes(scheduler, task);
    dispatch(scheduler);
    return true;
}

// ---- The rest is called without the lock.

// A job is given up if there is no room for what its last step made.
static bool hold(Scheduler *scheduler, Task *task) {
    if (budget_hold(&scheduler->budget, &task->held, task_size(task)))
        return true;
    task_refuse_as_busy(task, TASK_NO_MEMORY);
    return false;
}

// Returns false, having refused the job, if the task may not wait.
static bool pass_on(Scheduler *scheduler, Task *task, Step step) {
    if (!hold(scheduler, task))
        return false;
    pthread_mutex_lock(&scheduler->lock);
    bool may_wait = !task->stopping;
    if (may_wait)
        enqueue(scheduler, task, step);
    pthread_mutex_unlock(&scheduler->lock);
    return may_wait;
}

// Its place is given up before the client can hear, and so before the client can ask again.
static void complete(Scheduler *scheduler, Task *task) {
    if (!hold(scheduler, task))
        task_take_step(task, scheduler->config, scheduler->cache);
    pthread_mutex_lock(&scheduler->lock);
    if (task->client)
        clients_remove(&scheduler->clients, task);
    if (scheduler->closed)
        pthread_cond_signal(&scheduler->is_idle);
    pthread_mutex_unlock(&scheduler->lock);
    task->done(task);
}

static Step next_step(Scheduler *scheduler, Task *task) {
    switch (tier_need(task, &scheduler->tiers)) {
    case TIER_NEEDS_SEARCH: return (Step){WORK_COMPILE, 0};
    case TIER_NEEDS_COMPILER: return (Step){WORK_RUN, 0};
    case TIER_NEEDS_NOTHING: break;
    }
    return task_next_step(task, scheduler->config);
}

// Takes the task's quick steps, and passes it on. The caller does not have it afterwards.
static void advance(Scheduler *scheduler, Task *task) {
    while (task->job.stage != STAGE_DONE) {
        if (task->stopping)
            task_refuse_as_busy(task, task->stop_reason);
        Step step = next_step(scheduler, task);
        if (step.work == WORK_QUICK)
            task_take_step(task, scheduler->config, scheduler->cache);
        else if (pass_on(scheduler, task, step))
            return;
    }
    complete(scheduler, task);
}

static void end_turn(Scheduler *scheduler, Task *task) {
    pthread_mutex_lock(&scheduler->lock);
    leave_lanes(scheduler, task);
    dispatch(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
}

static bool has_room_for_replies(PoolRun *run) {
    Task *task = TASK_OF(run, run);
    return budget_hold(&task->scheduler->budget, &task->held, task_size(task));
}

static void resume(Task *task) {
    advance(task->scheduler, task);
}

static void on_run_finished(PoolRun *run) {
    Task *task = TASK_OF(run, run);
    Scheduler *scheduler = task->scheduler;
    task->has_replies = task->tier.need != TIER_NEEDS_COMPILER;
    if (task->has_replies)
        tier_end_run(task, &scheduler->tiers);
    else
        tier_compiled(task, &scheduler->tiers);
    pthread_mutex_lock(&scheduler->lock);
    bool is_over = upgrader_end_run(scheduler->upgrader, task);
    leave_lanes(scheduler, task);
    dispatch(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    if (is_over)
        resume(task);
}

static void perform(Scheduler *scheduler, Task *task) {
    int64_t began = clock_now();
    task->job.response.usage.queue_ns += began - task->queued_at;
    if (task->tier.need == TIER_NEEDS_SEARCH)
        tier_search(task, &scheduler->tiers);
    else
        task_take_step(task, scheduler->config, scheduler->cache);
    if (clock_now() - began > LONG_STEP_MS * CLOCK_MILLISECOND)
        malloc_trim(0); // or each thread would keep as much memory as its largest step took
    hold(scheduler, task);
    end_turn(scheduler, task);
    advance(scheduler, task);
}

static void *work(void *context) {
    Scheduler *scheduler = context;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        Lane *lane = lane_with_work(scheduler);
        if (!lane) {
            pthread_cond_wait(&scheduler->has_work, &scheduler->lock);
            continue;
        }
        Task *task = TASK_OF(lane_take(lane), turn);
        dispatch(scheduler);
        pthread_mutex_unlock(&scheduler->lock);
        perform(scheduler, task);
        pthread_mutex_lock(&scheduler->lock);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

const char *scheduler_admit(Scheduler *scheduler, Task *task) {
    Clients *clients = &scheduler->clients;
    Quota quota = clients_quota_of(task);
    task->scheduler = scheduler;
    task->run.done = on_run_finished;
    task->run.has_room = has_room_for_replies;
    pthread_mutex_lock(&scheduler->lock);
    const char *refusal = scheduler->closed             ? shutting_down
                          : !clients_add(clients, task) ? TASK_NO_MEMORY
                                                        : NULL;
    Task *displaced = NULL;
    if (!refusal && clients->counts[quota] > scheduler->quotas[quota]) {
        Task *chosen = clients_choose_refusal(clients, task);
        displaced = chosen != task && stop(scheduler, chosen, queue_is_full) ? chosen : NULL;
        refusal = displaced ? NULL : queue_is_full;
        clients_remove(clients, displaced ? displaced : task);
    }
    pthread_mutex_unlock(&scheduler->lock);
    if (displaced)
        advance(scheduler, displaced);
    return refusal;
}

void scheduler_submit(Scheduler *scheduler, Task *task) {
    advance(scheduler, task);
}

void scheduler_cancel(Scheduler *scheduler, Task *task) {
    pthread_mutex_lock(&scheduler->lock);
    bool is_ours = stop(scheduler, task, "The request was cancelled");
    pthread_mutex_unlock(&scheduler->lock);
    if (is_ours)
        advance(scheduler, task);
}

// Stops tasks until one turns out to have been waiting, and returns that one or NULL.
static Task *stop_more(Scheduler *scheduler) {
    for (Client *client = LIST_FIRST(&scheduler->clients.all); client;
         client = LIST_NEXT(client, link))
        for (Task *task = TAILQ_FIRST(&client->tasks); task; task = TAILQ_NEXT(task, link))
            if (stop(scheduler, task, shutting_down))
                return task;
    return NULL;
}

void scheduler_close(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->closed = true;
    for (Task *task; (task = stop_more(scheduler));) {
        pthread_mutex_unlock(&scheduler->lock);
        advance(scheduler, task);
        pthread_mutex_lock(&scheduler->lock);
    }
    while (!LIST_EMPTY(&scheduler->clients.all))
        pthread_cond_wait(&scheduler->is_idle, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
}

Budget *scheduler_budget(Scheduler *scheduler) {
    return &scheduler->budget;
}

bool scheduler_is_healthy(Scheduler *scheduler) {
    return pool_is_healthy(scheduler->pool);
}

SchedulerStatistics scheduler_statistics(Scheduler *scheduler) {
    uint64_t waiting = 0;
    pthread_mutex_lock(&scheduler->lock);
    for (size_t i = 0; i < LANE_COUNT; i++)
        waiting += scheduler->lanes[i].waiting_count;
    pthread_mutex_unlock(&scheduler->lock);
    return (SchedulerStatistics){.workers = scheduler->config->workers,
                                 .queue_capacity = scheduler->config->queue,
                                 .waiting = waiting,
                                 .held_bytes = scheduler->budget.used,
                                 .held_limit = scheduler->budget.limit,
                                 .pool = pool_statistics(scheduler->pool),
                                 .native = codes_statistics(scheduler->tiers.codes),
                                 .cache = cache_statistics(scheduler->cache)};
}

void scheduler_destroy(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    pthread_cond_broadcast(&scheduler->has_work);
    pthread_mutex_unlock(&scheduler->lock);
    for (uint32_t i = 0; i < scheduler->thread_count; i++)
        pthread_join(scheduler->threads[i], NULL);
    if (scheduler->upgrader)
        upgrader_destroy(scheduler->upgrader);
    tiers_close(&scheduler->tiers);
    if (scheduler->pool)
        pool_destroy(scheduler->pool);
    if (scheduler->cache)
        cache_close(scheduler->cache);
    table_free(&scheduler->clients.table);
    pthread_cond_destroy(&scheduler->has_work);
    pthread_cond_destroy(&scheduler->is_idle);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler);
}

static uint32_t count_thread_places(const Scheduler *scheduler) {
    uint32_t places = 0;
    for (Work work = 0; work < WORK_RUN; work++)
        places += scheduler->lanes[work].limits.places;
    return places;
}

static bool start_threads(Scheduler *scheduler) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = pthread_attr_setstacksize(&attributes, COMPILER_STACK_SIZE);
    while (!error && scheduler->thread_count < count_thread_places(scheduler)) {
        error = pthread_create(&scheduler->threads[scheduler->thread_count], &attributes, work,
                               scheduler);
        scheduler->thread_count += !error;
    }
    pthread_attr_destroy(&attributes);
    if (error)
        log_message("cannot start a thread: %s", strerror(error));
    return !error;
}

static Pool *create_pool(const Config *config, const char *worker_program) {
    VmLimits most =
        outcome_vm_limits((Limits){.memory_mb = config->memory_mb, .output_mb = config->output_mb});
    return pool_create(&(PoolOptions){
        .program = worker_program,
        .workers = config->workers,
        .time_ms = config->time_ms,
        .memory_bytes = most.memory_bytes,
        .request_bytes = memory_of_arguments(config),
        .output_bytes = most.output_bytes,
        .log = log_message,
    });
}

// One client may use every worker, but it leaves a place free for data and for small compilations.
// So a newcomer's check starts at once, however long the work ahead of it takes.
static void open_lanes(Lane *lanes, const Config *config) {
    uint32_t compilers = config->workers + 1;
    compilers = compilers < MIN_COMPILE_PLACES   ? MIN_COMPILE_PLACES
                : compilers > MAX_COMPILE_PLACES ? MAX_COMPILE_PLACES
                                                 : compilers;
    lane_init(&lanes[WORK_DATA],
              (LaneLimits){DATA_PLACES, DATA_PLACES - 1, memory_for_data(config)});
    lane_init(&lanes[WORK_COMPILE], (LaneLimits){compilers, compilers - 1, SIZE_MAX});
    lane_init(&lanes[WORK_COMPILE_MEDIUM], (LaneLimits){1, 1, SIZE_MAX});
    lane_init(&lanes[WORK_COMPILE_LARGE], (LaneLimits){1, 1, SIZE_MAX});
    lane_init(&lanes[WORK_RUN], (LaneLimits){config->workers, config->workers, SIZE_MAX});
}

static void dispatch_for_upgrader(void *scheduler) {
    dispatch(scheduler);
}

static bool open_tiers(Scheduler *scheduler, const char *native_program) {
    const Config *config = scheduler->config;
    UpgraderHost host = {
        &scheduler->tiers,           scheduler->pool, &scheduler->budget,    &scheduler->lock,
        &scheduler->lanes[WORK_RUN], scheduler,       dispatch_for_upgrader, resume};
    if (tiers_open(&scheduler->tiers, scheduler->cache, native_program, config->workers,
                   config->time_ms))
        scheduler->upgrader = upgrader_create(&host);
    if (!scheduler->upgrader)
        log_message("cannot start the native tier: there is no memory or no thread");
    return scheduler->upgrader;
}

Scheduler *scheduler_create(const Config *config, const char *worker_program,
                            const char *native_program) {
    Scheduler *scheduler = malloc(sizeof *scheduler);
    if (!scheduler) {
        log_message("out of memory");
        return NULL;
    }
    *scheduler = (Scheduler){.config = config,
                             .budget = {.limit = memory_for_holding(config), .seed = random_seed()},
                             .clients.seed = random_seed(),
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .has_work = PTHREAD_COND_INITIALIZER,
                             .is_idle = PTHREAD_COND_INITIALIZER};
    open_lanes(scheduler->lanes, config);
    scheduler->quotas[QUOTA_RUNS] = config->workers + config->queue;
    scheduler->quotas[QUOTA_OTHERS] = count_thread_places(scheduler) + config->queue;
    if ((scheduler->pool = create_pool(config, worker_program)) &&
        (scheduler->cache = cache_open(config->cache, (uint64_t)config->cache_mb << 20)) &&
        open_tiers(scheduler, native_program) && start_threads(scheduler))
        return scheduler;
    scheduler_destroy(scheduler);
    return NULL;
}
