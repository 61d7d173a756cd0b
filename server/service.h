// Takes jobs through their steps, on the right threads, and bounds how many may wait.
//
// A small cached program goes from the submitting thread straight to a worker, and is answered from
// the pool's thread. Every step that may be slow runs on one of the compile threads, none of which
// ever waits for a worker.
#pragma once

#include "server/config.h"
#include "server/job.h"

typedef struct Service Service;

// A job on its way. The caller owns it, but leaves it alone from service_submit until `done`.
typedef struct Task Task;
struct Task {
    Job job;
    void (*done)(Task *task); // called once, on any thread, when the job has its answer

    // The service's own.
    Service *service;
    int64_t queued_at;
    TAILQ_ENTRY(Task) lane_link, active_link;
};

// NULL, with the cause logged, on failure. `worker_program` must outlive the service.
Service *service_create(const Config *config, const char *worker_program);
// Admits nothing more, lets the tasks in hand finish for as long as one run may take, cancels those
// that are left, and returns when all have their answers.
void service_drain(Service *service);
// After service_drain.
void service_destroy(Service *service);

// False if there is no room: the job then has its answer, and `done` will not be called. After
// true, the caller must go on to service_submit, which may call `done` before it returns.
bool service_admit(Service *service, Task *task);
void service_submit(Service *service, Task *task);

// True while it is not draining and workers can be started.
bool service_is_healthy(Service *service);
