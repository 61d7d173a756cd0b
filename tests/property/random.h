// A seeded stream of numbers that is the same on every machine.
#pragma once

#include <Random123/philox.h>
#include <assert.h>

#include "base/text.h"

typedef struct {
    uint64_t seed, position;
} Random;

static inline uint32_t random_below(Random *random, size_t bound) {
    assert(bound > 0);
    philox2x64_ctr_t counter = {{random->position++, 0}};
    return (uint32_t)(philox2x64(counter, (philox2x64_key_t){{random->seed}}).v[0] % bound);
}

static inline bool random_percent(Random *random, uint32_t percent) {
    return random_below(random, 100) < percent;
}

// In [-1, 1), and almost never a round number.
static inline double random_real(Random *random) {
    enum { STEPS = 1000000 };
    return ((double)random_below(random, 2 * STEPS) - STEPS) / STEPS;
}

#define RANDOM_PICK(random, array) (array)[random_below(random, COUNT_OF(array))]
