#include "server/observe/metrics.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/version.h"
#include "server/observe/log.h"

static const double bounds[METRICS_BUCKETS - 1] = {
    0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10};

static const char *const route_labels[] = {
#define X(constant, label) "route=\"" label "\"",
    METRICS_ROUTES(X)
#undef X
};

static double seconds_of(int64_t nanoseconds) {
    return (double)nanoseconds / (double)CLOCK_SECOND;
}

static void observe(Histogram *histogram, int64_t nanoseconds) {
    size_t bucket = 0;
    while (bucket < COUNT_OF(bounds) && seconds_of(nanoseconds) > bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->total_ns += nanoseconds;
}

void metrics_count(Metrics *metrics, MetricsRoute route, ResponseStatus outcome,
                   int64_t duration_ns) {
    metrics->requests[route][outcome]++;
    observe(&metrics->durations[route], duration_ns);
}

void metrics_count_task(Metrics *metrics, const Task *task) {
    const Response *response = &task->job.response;
    metrics->cache_hits += response->cached;
    metrics->cache_misses += task->missed_cache;
    if (response->usage.compile_ns)
        observe(&metrics->compile, response->usage.compile_ns);
    if (response->usage.queue_ns)
        observe(&metrics->queue, response->usage.queue_ns);
    if (response->usage.run_ns)
        observe(&metrics->run, response->usage.run_ns);
}

static void introduce(Buffer *out, const char *name, const char *type, const char *help) {
    buffer_printf(out, "# HELP bagl_%s %s\n# TYPE bagl_%s %s\n", name, help, name, type);
}

static void write_histogram(Buffer *out, const char *name, const char *label,
                            const Histogram *histogram) {
    uint64_t count = 0;
    for (size_t i = 0; i < METRICS_BUCKETS; i++) {
        count += histogram->counts[i];
        buffer_printf(out, "bagl_%s_bucket{%s,le=\"", name, label);
        if (i < COUNT_OF(bounds))
            buffer_printf(out, "%g", bounds[i]);
        else
            buffer_add_string(out, "+Inf");
        buffer_printf(out, "\"} %" PRIu64 "\n", count);
    }
    buffer_printf(out, "bagl_%s_sum{%s} %.9f\n", name, label, seconds_of(histogram->total_ns));
    buffer_printf(out, "bagl_%s_count{%s} %" PRIu64 "\n", name, label, count);
}

// Every outcome of /run is there from the start, so that an alert sees its first increase.
static void write_requests(Buffer *out, const Metrics *metrics) {
    introduce(out, "requests_total", "counter", "Requests, by route and outcome.");
    for (MetricsRoute route = 0; route < METRICS_ROUTE_COUNT; route++)
        for (ResponseStatus status = 0; status < RESPONSE_STATUS_COUNT; status++)
            if (route == METRICS_RUN || metrics->requests[route][status])
                buffer_printf(out, "bagl_requests_total{%s,outcome=\"%s\"} %" PRIu64 "\n",
                              route_labels[route], response_status_name(status),
                              metrics->requests[route][status]);
}

static void write_durations(Buffer *out, const Metrics *metrics) {
    const char *request = "request_duration_seconds", *stage = "stage_duration_seconds";
    introduce(out, request, "histogram", "Time from a request's first line to its answer.");
    for (MetricsRoute route = 0; route < METRICS_ROUTE_COUNT; route++)
        write_histogram(out, request, route_labels[route], &metrics->durations[route]);
    introduce(out, stage, "histogram", "Time spent compiling, waiting and running.");
    write_histogram(out, stage, "stage=\"compile\"", &metrics->compile);
    write_histogram(out, stage, "stage=\"queue\"", &metrics->queue);
    write_histogram(out, stage, "stage=\"run\"", &metrics->run);
}

static void write_value(Buffer *out, const char *type, const char *name, uint64_t value,
                        const char *help) {
    introduce(out, name, type, help);
    buffer_printf(out, "bagl_%s %" PRIu64 "\n", name, value);
}

static void gauge(Buffer *out, const char *name, uint64_t value, const char *help) {
    write_value(out, "gauge", name, value, help);
}

static void counter(Buffer *out, const char *name, uint64_t value, const char *help) {
    write_value(out, "counter", name, value, help);
}

static void write_scheduler(Buffer *out, const SchedulerStatistics *scheduler) {
    const PoolStatistics *pool = &scheduler->pool;
    gauge(out, "queue_length", scheduler->waiting, "Requests waiting for a worker or a thread.");
    gauge(out, "queue_capacity", scheduler->queue_capacity, "Runs that may wait.");
    gauge(out, "workers", scheduler->workers, "Runs that there may be at once.");
    gauge(out, "workers_busy", pool->busy, "Runs in progress.");
    counter(out, "worker_failures_total", pool->worker_failures,
            "Workers that crashed, broke their filter or were killed by someone else.");
    counter(out, "fork_server_restarts_total", pool->restarts, "Fork servers that died.");
    counter(out, "native_compilations_total", scheduler->native.compilations,
            "Programs compiled to machine code.");
    counter(out, "native_failures_total", scheduler->native.failures,
            "Programs left to the interpreter, since machine code could not be made or crashed.");
    gauge(out, "held_bytes", scheduler->held_bytes, "Bodies, waiting programs and unsent answers.");
    gauge(out, "held_limit_bytes", scheduler->held_limit, "The most that may be held.");
    gauge(out, "cache_size_bytes", scheduler->cache.bytes, "The database, when last written to.");
    counter(out, "cache_evictions_total", scheduler->cache.evictions, "Programs evicted.");
    counter(out, "cache_faults_total", scheduler->cache.faults, "Cache faults worked around.");
}

void metrics_write(Buffer *out, const Metrics *metrics, const MetricsReadings *readings) {
    introduce(out, "build_info", "gauge", "The daemon's version.");
    buffer_add_string(out, "bagl_build_info{version=\"" BAGL_VERSION "\"} 1\n");
    write_requests(out, metrics);
    write_durations(out, metrics);
    write_scheduler(out, &readings->scheduler);
    counter(out, "cache_hits_total", metrics->cache_hits, "Programs found in the cache.");
    counter(out, "cache_misses_total", metrics->cache_misses, "Programs sought there in vain.");
    gauge(out, "connections", readings->connections, "Open connections.");
    counter(out, "connections_cut_off_total", readings->cut_offs, "Clients cut off as too slow.");
    counter(out, "log_dropped_lines_total", log_dropped_lines(), "Log lines that were lost.");
}
