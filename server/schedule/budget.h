// The memory that requests hold while no thread works on them: bodies, programs that wait for a
// worker, replies and unsent answers. A worker's copy of its request counts too. Any thread may use
// it.
#pragma once

#include <stdatomic.h>

#include "base/text.h"

// Small requests may go this far beyond the limit, so that large ones cannot shut them out.
enum { BUDGET_RESERVE = 16 << 20, BUDGET_SMALL = 64 << 10 };

typedef struct {
    size_t limit;
    atomic_size_t used;
} Budget;

// Changes one request's share, `*held`, to `size`. False, with nothing changed, if there is no
// room. A share can always shrink.
bool budget_hold(Budget *budget, size_t *held, size_t size);
// True when so much is held that slow clients should make way.
bool budget_is_tight(const Budget *budget);
