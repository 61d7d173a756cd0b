// Runs requests in sandboxed workers: one fresh process each, forked ahead of need, and killed when
// its time is up. One thread of the pool's own watches them all. Any thread may call it.
#pragma once

#include <stdatomic.h>
#include <sys/queue.h>

#include "sandbox/protocol.h"

enum { POOL_SLICE_MS = 20 };

typedef struct {
    const char *program; // the path of bagl-worker, which must outlive the pool
    uint32_t workers;    // how many runs there may be at once
    uint64_t time_ms, memory_bytes, request_bytes, output_bytes; // the most for any run
    bool is_optional; // requests are still served while this pool cannot work
    void (*log)(const char *format, ...) PRINTF_LIKE(1, 2);
} PoolOptions;

// How a run ended. Any outcome but the first befell the case after those that have replies.
typedef enum {
    POOL_REPLIED, // every case that began has its reply, but for a tentative one
    POOL_TIMED_OUT,
    POOL_CANCELLED,
    POOL_WORKER_FAILED, // it crashed, was killed, broke its filter or overran its reply's size
    POOL_UNAVAILABLE,   // no worker can be started
    POOL_NO_ROOM,       // `has_room` refused the reply
} PoolOutcome;

// One worker's stretch of cases. The pool ends the stretch early, between two cases, once it has
// gone on for POOL_SLICE_MS, so that a batch never holds a worker much longer than one case would.
//
// A run starts zeroed. The caller owns it and its buffers, but leaves it alone from pool_submit
// until `done`, which is called once, on the pool's thread, and must be quick.
typedef struct PoolRun PoolRun;
struct PoolRun {
    ProtocolRequest request;
    uint32_t case_count;
    // A case from this index on gets only POOL_SLICE_MS. The stretch then ends as if the case had
    // not begun, and the caller can start another with it. 0 stands for no such case.
    uint32_t first_tentative;
    int code;       // a sealed file of machine code for the worker to try first, or 0 for none
    int64_t end_by; // by clock_now: the run times out then, whatever its own limit; or 0
    void (*done)(PoolRun *run);
    // Asked on the pool's thread whether `replies` may keep the size that it has grown to; or NULL.
    bool (*has_room)(PoolRun *run);

    PoolOutcome outcome;
    Buffer replies; // starts with `reply_count` whole frames, which are yet to be checked
    uint32_t reply_count;
    int64_t submitted_at, started_at, finished_at; // by clock_now
    int64_t case_started_at;                       // of the case that the outcome befell

    // The pool's own.
    TAILQ_ENTRY(PoolRun) link;
    unsigned attempts;
    atomic_bool cancelled;
};

typedef struct Pool Pool;

// NULL, with the cause logged, if workers cannot be started or cannot be confined.
Pool *pool_create(const PoolOptions *options);
// No run may be unfinished.
void pool_destroy(Pool *pool);

// Never waits. Runs start in the order given; bounding their number is up to the caller. A run may
// be submitted again after `done`, which drops its replies.
void pool_submit(Pool *pool, PoolRun *run);
// Makes a run finish soon. It may also be called before pool_submit, or after `done`.
void pool_cancel(Pool *pool, PoolRun *run);

// True while workers can be started, however busy they are.
bool pool_is_healthy(Pool *pool);

typedef struct {
    uint64_t busy;                      // runs
    uint64_t worker_failures, restarts; // so far; the second of the fork server
} PoolStatistics;

PoolStatistics pool_statistics(Pool *pool);
