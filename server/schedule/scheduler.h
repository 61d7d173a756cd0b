// Takes tasks through their steps, fairly among clients, and bounds how many there may be.
//
// A quick step runs on whichever thread has the task. So a small cached program goes from the HTTP
// thread straight to a worker, and is answered from the pool's thread. Every other step waits in
// the lane for its kind of work, and then runs in a worker or on one of the scheduler's threads.
// There is a thread for every place in a lane, so one kind of work never holds up another.
#pragma once

#include "server/schedule/budget.h"
#include "server/schedule/task.h"

// NULL, with the cause logged, on failure. The arguments must outlive the scheduler.
// `native_program` is NULL if there is no bagl-native.
Scheduler *scheduler_create(const Config *config, const char *worker_program,
                            const char *native_program);
// Admits nothing more, cancels the tasks in hand, and returns when all have their answers.
void scheduler_close(Scheduler *scheduler);
// No task may be unfinished.
void scheduler_destroy(Scheduler *scheduler);

// Returns why there is no room for the task, or else NULL. After NULL the caller must go on to
// scheduler_submit, which may call `done` before it returns. To make room, another client's task
// may be refused.
const char *scheduler_admit(Scheduler *scheduler, Task *task);
void scheduler_submit(Scheduler *scheduler, Task *task);
// Makes an admitted task finish soon. It may be called from any thread, even after `done`.
void scheduler_cancel(Scheduler *scheduler, Task *task);

Budget *scheduler_budget(Scheduler *scheduler);
// True while workers can be started.
bool scheduler_is_healthy(Scheduler *scheduler);

typedef struct {
    uint64_t workers, queue_capacity;
    uint64_t waiting; // in all lanes
    uint64_t held_bytes, held_limit;
    PoolStatistics pool;
    CodesStatistics native;
    DiskCacheStatistics cache;
} SchedulerStatistics;

SchedulerStatistics scheduler_statistics(Scheduler *scheduler);
