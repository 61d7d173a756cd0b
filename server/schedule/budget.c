#include "server/schedule/budget.h"

bool budget_hold(Budget *budget, size_t *held, size_t size) {
    size_t limit = budget->limit + (size <= BUDGET_SMALL ? BUDGET_RESERVE : 0);
    size_t used = budget->used;
    do {
        if (size > *held && used - *held + size > limit)
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used - *held + size));
    *held = size;
    return true;
}

bool budget_is_tight(const Budget *budget) {
    return budget->used > budget->limit / 4 * 3;
}
