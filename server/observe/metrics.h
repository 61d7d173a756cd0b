// What /metrics reports, in Prometheus's text format. One thread uses it. Every label's values are
// fixed here, so no client can make the page grow.
#pragma once

#include "server/schedule/scheduler.h"

#define METRICS_ROUTES(X)       \
    X(OTHER, "other")           \
    X(RUN, "/run")              \
    X(CHECK, "/check")          \
    X(COMPILE, "/compile")      \
    X(SIMPLIFY, "/simplify")    \
    X(FORMAT, "/format")        \
    X(HEALTH, "/healthz")       \
    X(METRICS, "/metrics")      \
    X(OPENAPI, "/openapi.json") \
    X(PLAYGROUND, "/")

typedef enum {
#define X(constant, label) METRICS_##constant,
    METRICS_ROUTES(X)
#undef X
        METRICS_ROUTE_COUNT
} MetricsRoute;

enum { METRICS_BUCKETS = 16 };

typedef struct {
    uint64_t counts[METRICS_BUCKETS]; // not cumulative; the last has no bound
    int64_t total_ns;
} Histogram;

// It starts zeroed.
typedef struct {
    uint64_t requests[METRICS_ROUTE_COUNT][RESPONSE_STATUS_COUNT];
    Histogram durations[METRICS_ROUTE_COUNT], compile, queue, run;
    uint64_t cache_hits, cache_misses;
} Metrics;

// What others keep count of.
typedef struct {
    SchedulerStatistics scheduler;
    uint64_t connections, cut_offs;
} MetricsReadings;

void metrics_count(Metrics *metrics, MetricsRoute route, ResponseStatus outcome,
                   int64_t duration_ns);
// Adds what a request did in the cache, the compiler and the workers.
void metrics_count_task(Metrics *metrics, const Task *task);
void metrics_write(Buffer *out, const Metrics *metrics, const MetricsReadings *readings);
