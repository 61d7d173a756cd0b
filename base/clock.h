// The clock that deadlines and durations are measured by.
#pragma once

#include <stdint.h>
#include <time.h>

#define CLOCK_MILLISECOND INT64_C(1000000)
#define CLOCK_SECOND INT64_C(1000000000)

// Nanoseconds on CLOCK_MONOTONIC.
static inline int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * CLOCK_SECOND + now.tv_nsec;
}

static inline struct timespec clock_timespec(int64_t time) {
    return (struct timespec){time / CLOCK_SECOND, time % CLOCK_SECOND};
}
