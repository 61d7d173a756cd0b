#include "server/schedule/budget.h"

void budget_assign(const Budget *budget, Holding *holding, Address client) {
    holding->account = address_hash(address_of_client(client), budget->seed) % BUDGET_ACCOUNTS;
}

bool budget_hold(Budget *budget, Holding *holding, size_t size) {
    atomic_size_t *account = &budget->accounts[holding->account];
    size_t held = holding->bytes, used = budget->used;
    size_t reserve = *account - held + size <= BUDGET_MODEST_CLIENT ? BUDGET_RESERVE
                     : size <= BUDGET_SMALL_REQUEST                 ? BUDGET_RESERVE / 2
                                                                    : 0;
    do {
        if (size > held && used - held + size > budget->limit + reserve)
            return false;
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used - held + size));
    *account += size - held;
    holding->bytes = size;
    return true;
}

bool budget_is_tight(const Budget *budget) {
    return budget->used > budget->limit / 4 * 3;
}
