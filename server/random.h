// A number that clients cannot guess, and that differs from one daemon to the next.
#pragma once

#include <sys/random.h>

#include "base/clock.h"

static inline uint64_t random_seed(void) {
    uint64_t seed;
    return getrandom(&seed, sizeof seed, 0) == sizeof seed ? seed : (uint64_t)clock_now();
}
