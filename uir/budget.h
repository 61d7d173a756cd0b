// The memory and the steps that work on a graph may take.
#pragma once

#include "base/table.h"

// Steps are counted rather than timed, so that an answer does not depend on the machine. A hash
// table's probes count too.
typedef struct {
    Arena *arena;
    int64_t steps_left;
} Budget;

static inline bool budget_is_spent(const Budget *budget) {
    return budget->steps_left < 0 || budget->arena->exhausted;
}
