// Takes jobs through their steps, on the right threads, and bounds how many may wait.
//
// A small cached program goes from the submitting thread straight to a worker, and is answered from
// the pool's thread. Every step that may be slow runs on one of the compile threads, none of which
// ever waits for a worker.
#pragma once

#include "server/config.h"
#include "server/job.h"
#include "server/schedule/budget.h"

#define SCHEDULER_NO_MEMORY "The server holds as much data as it may"

typedef struct Scheduler Scheduler;

// A job on its way. The caller owns it, but leaves it alone from scheduler_submit until `done`.
typedef struct Task Task;
struct Task {
    Job job;
    void (*done)(Task *task); // called once, on any thread, when the job has its answer
    size_t held;              // its share of the budget, which the caller gives back at the end

    // The service's own.
    Scheduler *scheduler;
    int64_t queued_at;
    TAILQ_ENTRY(Task) lane_link, active_link;
};

// NULL, with the cause logged, on failure. `worker_program` must outlive the service.
Scheduler *scheduler_create(const Config *config, const char *worker_program);
// Admits nothing more, cancels the tasks in hand, and returns when all have their answers.
void scheduler_close(Scheduler *scheduler);
// No task may be unfinished.
void scheduler_destroy(Scheduler *scheduler);

// False if there is no room: the job then has its answer, and `done` will not be called. After
// true, the caller must go on to scheduler_submit, which may call `done` before it returns.
bool scheduler_admit(Scheduler *scheduler, Task *task);
void scheduler_submit(Scheduler *scheduler, Task *task);
// Makes an admitted task finish soon. It may be called from any thread, even after `done`.
void scheduler_cancel(Scheduler *scheduler, Task *task);

Budget *scheduler_budget(Scheduler *scheduler);
// True while workers can be started.
bool scheduler_is_healthy(Scheduler *scheduler);

typedef struct {
    uint64_t workers, queue_capacity;
    uint64_t waiting; // for a compile thread
    uint64_t held_bytes, held_limit;
    PoolStatistics pool;
    DiskCacheStatistics cache;
} SchedulerStatistics;

SchedulerStatistics scheduler_statistics(Scheduler *scheduler);
