#include "server/schedule/scheduler.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "server/observe/log.h"

// Heavy jobs wait in a lane of their own, which may take only some of the threads. Small requests
// so keep LIGHT_THREADS to themselves, and the largest memory needs are few at a time.
// docs/security.md derives the bound on memory from these.
enum {
    LIGHT_THREADS = 4,
    MIN_HEAVY_THREADS = 2,
    MAX_HEAVY_THREADS = 4,
    BASE_BUDGET_MB = 64,
    LARGEST_REQUESTS_IN_BUDGET = 12,
    ARGUMENT_BYTES_PER_BODY_BYTE = 5, // `0,` becomes a kind and eight bytes
};

typedef TAILQ_HEAD(, Task) Tasks;

// Runs have a quota apart from other jobs, so that a full queue of them turns no check away.
typedef struct {
    uint32_t used, most;
} Quota;

struct Scheduler {
    Limits limits;
    uint32_t workers;
    Budget budget;
    Cache *cache;
    Pool *pool;
    pthread_t threads[LIGHT_THREADS + MAX_HEAVY_THREADS];
    uint32_t thread_count;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t has_work, is_idle;
    Tasks active, light_lane, heavy_lane;
    Quota runs, others, heavy_threads;
    uint32_t waiting; // in the lanes
    bool closed, stopping;
};

static Quota *quota_of(Scheduler *scheduler, const Task *task) {
    return task->job.kind == JOB_RUN ? &scheduler->runs : &scheduler->others;
}

static bool is_heavy(const Task *task) {
    return task->job.step == JOB_PREPARE && job_is_heavy(&task->job);
}

// A run that has only to be written out goes first, since it frees more than it takes.
static void enqueue(Scheduler *scheduler, Task *task) {
    task->queued_at = clock_now();
    pthread_mutex_lock(&scheduler->lock);
    if (is_heavy(task))
        TAILQ_INSERT_TAIL(&scheduler->heavy_lane, task, lane_link);
    else if (task->job.step == JOB_PREPARE)
        TAILQ_INSERT_TAIL(&scheduler->light_lane, task, lane_link);
    else
        TAILQ_INSERT_HEAD(&scheduler->light_lane, task, lane_link);
    scheduler->waiting++;
    pthread_mutex_unlock(&scheduler->lock);
    pthread_cond_signal(&scheduler->has_work);
}

// A job is given up if there is no room for what its last step made.
static bool hold(Scheduler *scheduler, Task *task) {
    if (budget_hold(&scheduler->budget, &task->held, job_size(&task->job)))
        return true;
    job_refuse_as_busy(&task->job, SCHEDULER_NO_MEMORY);
    return false;
}

// Its place is given up before the client can hear, and so before the client can ask again.
static void complete(Scheduler *scheduler, Task *task) {
    job_answer(&task->job);
    if (!hold(scheduler, task))
        job_answer(&task->job);
    pthread_mutex_lock(&scheduler->lock);
    quota_of(scheduler, task)->used--;
    TAILQ_REMOVE(&scheduler->active, task, active_link);
    if (scheduler->closed)
        pthread_cond_signal(&scheduler->is_idle);
    pthread_mutex_unlock(&scheduler->lock);
    task->done(task);
}

// Does the job's next step here, if it can, and passes the task on. It is not ours afterwards.
static void advance(Scheduler *scheduler, Task *task, bool hurry) {
    Job *job = &task->job;
    if (job->step == JOB_CONCLUDE)
        job_conclude(job, hurry);
    else if (job->run.cancelled)
        job_refuse_as_busy(job, "The request was cancelled");
    else
        job_prepare(job, scheduler->cache, scheduler->limits, hurry);
    if (job->step != JOB_ANSWER)
        hold(scheduler, task);
    switch (job->step) {
    case JOB_PREPARE:
    case JOB_CONCLUDE: enqueue(scheduler, task); break;
    case JOB_EXECUTE: pool_submit(scheduler->pool, &job->run); break;
    case JOB_ANSWER: complete(scheduler, task); break;
    }
}

static void on_run_finished(PoolRun *run) {
    Task *task = (Task *)((char *)run - offsetof(Task, job.run));
    task->job.step = JOB_CONCLUDE;
    advance(task->scheduler, task, true);
}

static Task *take_task(Scheduler *scheduler) {
    bool heavy = !TAILQ_EMPTY(&scheduler->heavy_lane) &&
                 scheduler->heavy_threads.used < scheduler->heavy_threads.most;
    Tasks *lane = heavy ? &scheduler->heavy_lane : &scheduler->light_lane;
    Task *task = TAILQ_FIRST(lane);
    if (task)
        TAILQ_REMOVE(lane, task, lane_link);
    scheduler->waiting -= task != NULL;
    scheduler->heavy_threads.used += heavy;
    return task;
}

static void perform(Scheduler *scheduler, Task *task) {
    bool heavy = is_heavy(task);
    pthread_mutex_unlock(&scheduler->lock);
    task->job.response.queue_ns += clock_now() - task->queued_at;
    advance(scheduler, task, false);
    if (heavy)
        malloc_trim(0); // a large tree of JSON leaves many small free blocks behind
    pthread_mutex_lock(&scheduler->lock);
    scheduler->heavy_threads.used -= heavy;
}

static void *work(void *context) {
    Scheduler *scheduler = context;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        Task *task = take_task(scheduler);
        if (task)
            perform(scheduler, task);
        else
            pthread_cond_wait(&scheduler->has_work, &scheduler->lock);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

bool scheduler_admit(Scheduler *scheduler, Task *task) {
    Quota *quota = quota_of(scheduler, task);
    task->scheduler = scheduler;
    task->job.run.done = on_run_finished;
    pthread_mutex_lock(&scheduler->lock);
    const char *refusal = scheduler->closed            ? "The server is shutting down"
                          : quota->used == quota->most ? "The server's queue is full"
                                                       : NULL;
    if (!refusal) {
        quota->used++;
        TAILQ_INSERT_TAIL(&scheduler->active, task, active_link);
    }
    pthread_mutex_unlock(&scheduler->lock);
    if (refusal) {
        job_refuse_as_busy(&task->job, refusal);
        job_answer(&task->job);
    }
    return !refusal;
}

void scheduler_submit(Scheduler *scheduler, Task *task) {
    advance(scheduler, task, true);
}

void scheduler_cancel(Scheduler *scheduler, Task *task) {
    pool_cancel(scheduler->pool, &task->job.run);
}

Budget *scheduler_budget(Scheduler *scheduler) {
    return &scheduler->budget;
}

bool scheduler_is_healthy(Scheduler *scheduler) {
    return pool_is_healthy(scheduler->pool);
}

SchedulerStatistics scheduler_statistics(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    uint32_t waiting = scheduler->waiting;
    pthread_mutex_unlock(&scheduler->lock);
    return (SchedulerStatistics){.workers = scheduler->workers,
                                 .queue_capacity = scheduler->runs.most - scheduler->workers,
                                 .waiting = waiting,
                                 .held_bytes = scheduler->budget.used,
                                 .held_limit = scheduler->budget.limit,
                                 .pool = pool_statistics(scheduler->pool),
                                 .cache = cache_statistics(scheduler->cache)};
}

void scheduler_close(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->closed = true;
    for (Task *task = TAILQ_FIRST(&scheduler->active); task; task = TAILQ_NEXT(task, active_link))
        scheduler_cancel(scheduler, task);
    while (!TAILQ_EMPTY(&scheduler->active))
        pthread_cond_wait(&scheduler->is_idle, &scheduler->lock);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_destroy(Scheduler *scheduler) {
    pthread_mutex_lock(&scheduler->lock);
    scheduler->stopping = true;
    pthread_cond_broadcast(&scheduler->has_work);
    pthread_mutex_unlock(&scheduler->lock);
    for (uint32_t i = 0; i < scheduler->thread_count; i++)
        pthread_join(scheduler->threads[i], NULL);
    if (scheduler->pool)
        pool_destroy(scheduler->pool);
    if (scheduler->cache)
        cache_close(scheduler->cache);
    pthread_cond_destroy(&scheduler->has_work);
    pthread_cond_destroy(&scheduler->is_idle);
    pthread_mutex_destroy(&scheduler->lock);
    free(scheduler);
}

static bool start_threads(Scheduler *scheduler) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = pthread_attr_setstacksize(&attributes, COMPILER_STACK_SIZE);
    while (!error && scheduler->thread_count < LIGHT_THREADS + scheduler->heavy_threads.most) {
        error = pthread_create(&scheduler->threads[scheduler->thread_count], &attributes, work,
                               scheduler);
        scheduler->thread_count += !error;
    }
    pthread_attr_destroy(&attributes);
    if (error)
        log_message("cannot start a compile thread: %s", strerror(error));
    return !error;
}

static Pool *create_pool(const Config *config, const char *worker_program) {
    return pool_create(&(PoolOptions){
        .program = worker_program,
        .workers = config->workers,
        .time_ms = config->time_ms,
        .memory_bytes = (uint64_t)config->memory_mb << 20,
        .request_bytes = ((uint64_t)config->body_mb << 20) * ARGUMENT_BYTES_PER_BODY_BYTE,
        .output_bytes = response_binary_limit(config->output_mb),
        .log = log_message,
    });
}

static uint32_t count_heavy_threads(const Config *config) {
    uint32_t cpus = config_cpu_count();
    uint32_t count = cpus < MIN_HEAVY_THREADS   ? MIN_HEAVY_THREADS
                     : cpus > MAX_HEAVY_THREADS ? MAX_HEAVY_THREADS
                                                : cpus;
    return count < config->workers ? count : config->workers;
}

static void initialize(Scheduler *scheduler, const Config *config) {
    size_t largest_mb = config->body_mb + config->output_mb;
    scheduler->limits = (Limits){config->time_ms, config->memory_mb, config->output_mb};
    scheduler->workers = config->workers;
    scheduler->budget.limit = (BASE_BUDGET_MB + LARGEST_REQUESTS_IN_BUDGET * largest_mb) << 20;
    scheduler->heavy_threads.most = count_heavy_threads(config);
    scheduler->runs.most = config->workers + config->queue;
    scheduler->others.most = LIGHT_THREADS + scheduler->heavy_threads.most + config->queue;
    pthread_mutex_init(&scheduler->lock, NULL);
    pthread_cond_init(&scheduler->has_work, NULL);
    pthread_cond_init(&scheduler->is_idle, NULL);
    TAILQ_INIT(&scheduler->active);
    TAILQ_INIT(&scheduler->light_lane);
    TAILQ_INIT(&scheduler->heavy_lane);
}

Scheduler *scheduler_create(const Config *config, const char *worker_program) {
    Scheduler *scheduler = calloc(1, sizeof *scheduler);
    if (!scheduler) {
        log_message("out of memory");
        return NULL;
    }
    initialize(scheduler, config);
    if ((scheduler->pool = create_pool(config, worker_program)) &&
        (scheduler->cache = cache_open(config->cache, (uint64_t)config->cache_mb << 20)) &&
        start_threads(scheduler))
        return scheduler;
    scheduler_destroy(scheduler);
    return NULL;
}
