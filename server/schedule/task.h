// A job in the daemon: the steps that take it through the cache and the workers, and what each
// step costs. The scheduler decides when and on which thread a step runs.
#pragma once

#include "api/job.h"
#include "sandbox/pool/pool.h"
#include "server/access/address.h"
#include "server/cache/cache.h"
#include "server/config.h"
#include "server/native/upgrade.h"
#include "server/schedule/budget.h"
#include "server/schedule/lane.h"
#include "server/schedule/memory.h"

#define TASK_TRY_AGAIN "; try again shortly"
#define TASK_NO_MEMORY "The server holds as much data as it may"

// The kinds of work that wait in a lane.
typedef enum {
    WORK_DATA,    // reading a large request, or writing a large answer
    WORK_COMPILE, // compiling, with each of the three allowances of memory.h
    WORK_COMPILE_MEDIUM,
    WORK_COMPILE_LARGE,
    WORK_RUN,   // running in a worker
    WORK_QUICK, // takes microseconds and never waits, so it has no lane and runs at once
} Work;

enum { LANE_COUNT = WORK_QUICK };

typedef struct {
    Work work;
    size_t memory; // that the step may take; 0 if it is too little to plan for
} Step;

typedef struct Scheduler Scheduler;
typedef struct Client Client;

// It starts zeroed but for the first four fields. Its owner leaves it alone from scheduler_submit
// until `done`, and calls task_free at the end.
struct Task {
    Address address;
    Buffer body;
    RequestInput input;       // which borrows the body
    void (*done)(Task *task); // called once, on any thread, when the job has its answer

    Job job;
    CacheKey key;
    bool missed_cache;
    Allowance allowance;
    PoolRun run;
    TaskTier tier;
    TaskUpgrade upgrade;
    bool has_replies;     // the run has ended, and the job has yet to hear how
    atomic_bool stopping; // the task is to end as soon as it can
    Holding held;         // its share of the budget, which the owner gives back at the end

    // The scheduler's own.
    Scheduler *scheduler;
    Client *client;
    const char *stop_reason;
    Work work;     // of `turn`
    Turn turn;     // in the lane of its present step
    Turn borrowed; // in the workers' lane, for a compilation with the large allowance
    int64_t queued_at;
    TAILQ_ENTRY(Task) link;
};

Step task_next_step(const Task *task, const Config *config);

// Takes the next step, unless that is WORK_RUN.
void task_take_step(Task *task, const Config *config, Cache *cache);

// For WORK_RUN: fills in `run`, for the caller to submit. When it has ended, the caller sets
// `has_replies`.
void task_prepare_run(Task *task, const Config *config);

// Gives the job up, for lack of room or because it was cancelled.
void task_refuse_as_busy(Task *task, const char *reason);

// The bytes that it holds between steps.
size_t task_size(const Task *task);
void task_free(Task *task);
