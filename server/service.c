#include "server/service.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "server/log.h"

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

struct Service {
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

static Quota *quota_of(Service *service, const Task *task) {
    return task->job.kind == JOB_RUN ? &service->runs : &service->others;
}

static bool is_heavy(const Task *task) {
    return task->job.step == JOB_PREPARE && job_is_heavy(&task->job);
}

// A run that has only to be written out goes first, since it frees more than it takes.
static void enqueue(Service *service, Task *task) {
    task->queued_at = clock_now();
    pthread_mutex_lock(&service->lock);
    if (is_heavy(task))
        TAILQ_INSERT_TAIL(&service->heavy_lane, task, lane_link);
    else if (task->job.step == JOB_PREPARE)
        TAILQ_INSERT_TAIL(&service->light_lane, task, lane_link);
    else
        TAILQ_INSERT_HEAD(&service->light_lane, task, lane_link);
    service->waiting++;
    pthread_mutex_unlock(&service->lock);
    pthread_cond_signal(&service->has_work);
}

// A job is given up if there is no room for what its last step made.
static bool hold(Service *service, Task *task) {
    if (budget_hold(&service->budget, &task->held, job_size(&task->job)))
        return true;
    job_refuse_as_busy(&task->job, SERVICE_NO_MEMORY);
    return false;
}

// Its place is given up before the client can hear, and so before the client can ask again.
static void complete(Service *service, Task *task) {
    job_answer(&task->job);
    if (!hold(service, task))
        job_answer(&task->job);
    pthread_mutex_lock(&service->lock);
    quota_of(service, task)->used--;
    TAILQ_REMOVE(&service->active, task, active_link);
    if (service->closed)
        pthread_cond_signal(&service->is_idle);
    pthread_mutex_unlock(&service->lock);
    task->done(task);
}

// Does the job's next step here, if it can, and passes the task on. It is not ours afterwards.
static void advance(Service *service, Task *task, bool hurry) {
    Job *job = &task->job;
    if (job->step == JOB_CONCLUDE)
        job_conclude(job, hurry);
    else if (job->run.cancelled)
        job_refuse_as_busy(job, "The request was cancelled");
    else
        job_prepare(job, service->cache, service->limits, hurry);
    if (job->step != JOB_ANSWER)
        hold(service, task);
    switch (job->step) {
    case JOB_PREPARE:
    case JOB_CONCLUDE: enqueue(service, task); break;
    case JOB_EXECUTE: pool_submit(service->pool, &job->run); break;
    case JOB_ANSWER: complete(service, task); break;
    }
}

static void on_run_finished(PoolRun *run) {
    Task *task = (Task *)((char *)run - offsetof(Task, job.run));
    task->job.step = JOB_CONCLUDE;
    advance(task->service, task, true);
}

static Task *take_task(Service *service) {
    bool heavy = !TAILQ_EMPTY(&service->heavy_lane) &&
                 service->heavy_threads.used < service->heavy_threads.most;
    Tasks *lane = heavy ? &service->heavy_lane : &service->light_lane;
    Task *task = TAILQ_FIRST(lane);
    if (task)
        TAILQ_REMOVE(lane, task, lane_link);
    service->waiting -= task != NULL;
    service->heavy_threads.used += heavy;
    return task;
}

static void perform(Service *service, Task *task) {
    bool heavy = is_heavy(task);
    pthread_mutex_unlock(&service->lock);
    task->job.response.queue_ns += clock_now() - task->queued_at;
    advance(service, task, false);
    if (heavy)
        malloc_trim(0); // a large tree of JSON leaves many small free blocks behind
    pthread_mutex_lock(&service->lock);
    service->heavy_threads.used -= heavy;
}

static void *work(void *context) {
    Service *service = context;
    pthread_mutex_lock(&service->lock);
    while (!service->stopping) {
        Task *task = take_task(service);
        if (task)
            perform(service, task);
        else
            pthread_cond_wait(&service->has_work, &service->lock);
    }
    pthread_mutex_unlock(&service->lock);
    return NULL;
}

bool service_admit(Service *service, Task *task) {
    Quota *quota = quota_of(service, task);
    task->service = service;
    task->job.run.done = on_run_finished;
    pthread_mutex_lock(&service->lock);
    const char *refusal = service->closed              ? "The server is shutting down"
                          : quota->used == quota->most ? "The server's queue is full"
                                                       : NULL;
    if (!refusal) {
        quota->used++;
        TAILQ_INSERT_TAIL(&service->active, task, active_link);
    }
    pthread_mutex_unlock(&service->lock);
    if (refusal) {
        job_refuse_as_busy(&task->job, refusal);
        job_answer(&task->job);
    }
    return !refusal;
}

void service_submit(Service *service, Task *task) {
    advance(service, task, true);
}

void service_cancel(Service *service, Task *task) {
    pool_cancel(service->pool, &task->job.run);
}

Budget *service_budget(Service *service) {
    return &service->budget;
}

bool service_is_healthy(Service *service) {
    return pool_is_healthy(service->pool);
}

ServiceStatistics service_statistics(Service *service) {
    pthread_mutex_lock(&service->lock);
    uint32_t waiting = service->waiting;
    pthread_mutex_unlock(&service->lock);
    return (ServiceStatistics){.workers = service->workers,
                               .queue_capacity = service->runs.most - service->workers,
                               .waiting = waiting,
                               .held_bytes = service->budget.used,
                               .held_limit = service->budget.limit,
                               .pool = pool_statistics(service->pool),
                               .cache = cache_statistics(service->cache)};
}

void service_close(Service *service) {
    pthread_mutex_lock(&service->lock);
    service->closed = true;
    for (Task *task = TAILQ_FIRST(&service->active); task; task = TAILQ_NEXT(task, active_link))
        service_cancel(service, task);
    while (!TAILQ_EMPTY(&service->active))
        pthread_cond_wait(&service->is_idle, &service->lock);
    pthread_mutex_unlock(&service->lock);
}

void service_destroy(Service *service) {
    pthread_mutex_lock(&service->lock);
    service->stopping = true;
    pthread_cond_broadcast(&service->has_work);
    pthread_mutex_unlock(&service->lock);
    for (uint32_t i = 0; i < service->thread_count; i++)
        pthread_join(service->threads[i], NULL);
    if (service->pool)
        pool_destroy(service->pool);
    if (service->cache)
        cache_close(service->cache);
    pthread_cond_destroy(&service->has_work);
    pthread_cond_destroy(&service->is_idle);
    pthread_mutex_destroy(&service->lock);
    free(service);
}

static bool start_threads(Service *service) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = pthread_attr_setstacksize(&attributes, COMPILER_STACK_SIZE);
    while (!error && service->thread_count < LIGHT_THREADS + service->heavy_threads.most) {
        error =
            pthread_create(&service->threads[service->thread_count], &attributes, work, service);
        service->thread_count += !error;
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

static void initialize(Service *service, const Config *config) {
    size_t largest_mb = config->body_mb + config->output_mb;
    service->limits = (Limits){config->time_ms, config->memory_mb, config->output_mb};
    service->workers = config->workers;
    service->budget.limit = (BASE_BUDGET_MB + LARGEST_REQUESTS_IN_BUDGET * largest_mb) << 20;
    service->heavy_threads.most = count_heavy_threads(config);
    service->runs.most = config->workers + config->queue;
    service->others.most = LIGHT_THREADS + service->heavy_threads.most + config->queue;
    pthread_mutex_init(&service->lock, NULL);
    pthread_cond_init(&service->has_work, NULL);
    pthread_cond_init(&service->is_idle, NULL);
    TAILQ_INIT(&service->active);
    TAILQ_INIT(&service->light_lane);
    TAILQ_INIT(&service->heavy_lane);
}

Service *service_create(const Config *config, const char *worker_program) {
    Service *service = calloc(1, sizeof *service);
    if (!service) {
        log_message("out of memory");
        return NULL;
    }
    initialize(service, config);
    if ((service->pool = create_pool(config, worker_program)) &&
        (service->cache = cache_open(config->cache, (uint64_t)config->cache_mb << 20)) &&
        start_threads(service))
        return service;
    service_destroy(service);
    return NULL;
}
