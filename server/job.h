// The steps from a request's bytes to its answer's. They know nothing of threads: the service
// decides where each one runs, and a job is with one thread at a time.
#pragma once

#include "api/request.h"
#include "sandbox/pool.h"
#include "server/cache/cache.h"

typedef enum { JOB_RUN, JOB_CHECK, JOB_COMPILE, JOB_SIMPLIFY } JobKind;

// What a job needs next.
typedef enum {
    JOB_PREPARE,  // job_prepare
    JOB_EXECUTE,  // a worker for its `run`
    JOB_CONCLUDE, // job_conclude
    JOB_ANSWER,   // job_answer
} JobStep;

typedef struct {
    unsigned http_status;
    bool is_bytecode; // else JSON
    Buffer body;      // failed if memory ran out
} JobAnswer;

// It starts zeroed but for the first three fields. Its owner calls job_free.
typedef struct {
    JobKind kind;
    Buffer body;        // with the server's limit
    RequestInput input; // which borrows the body

    JobStep step;
    bool missed_cache;
    Request request;
    PoolRun run;
    Response response;
    JobAnswer answer;
} Job;

// Whether preparing it may take far more memory than usual.
bool job_is_heavy(const Job *job);

// With `hurry`, a step does its work only if that takes microseconds and never waits. Otherwise it
// leaves `step` as it is, to be called again without.
void job_prepare(Job *job, Cache *cache, Limits most, bool hurry);
void job_conclude(Job *job, bool hurry);

// Gives the job up, for lack of room or because it was cancelled.
void job_refuse_as_busy(Job *job, const char *reason);
// The bytes that it holds between steps.
size_t job_size(const Job *job);
// Writes `answer`, and frees all the rest. It may be called again, after a refusal.
void job_answer(Job *job);
void job_free(Job *job);
