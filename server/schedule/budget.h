// The memory that requests hold while no thread works on them: bodies, programs that wait for a
// worker, replies and unsent answers. A worker's copy of its request counts too. Any thread may use
// it.
//
// Beyond the limit lies a reserve, so that a flood of large requests shuts nobody else out. Half of
// it is open to any small request, and all of it to a client that holds little.
#pragma once

#include <stdatomic.h>

#include "server/access/address.h"

enum {
    BUDGET_RESERVE = 16 << 20,
    BUDGET_SMALL_REQUEST = 64 << 10,
    BUDGET_MODEST_CLIENT = 8 << 20,
    BUDGET_ACCOUNTS = 1024, // clients share them by a hash of their addresses
};

typedef struct {
    size_t limit;
    uint64_t seed; // keeps a client from choosing another's account
    atomic_size_t used, accounts[BUDGET_ACCOUNTS];
} Budget;

// One request's part of the budget. It starts zeroed.
typedef struct {
    size_t bytes;
    uint32_t account;
} Holding;

// Says whose a holding is, while it is still empty.
void budget_assign(const Budget *budget, Holding *holding, Address client);
// Changes a holding to `size`. Returns false, with nothing changed, if there is no room. A holding
// can always shrink.
bool budget_hold(Budget *budget, Holding *holding, size_t size);
// True when so much is held that slow clients should make way.
bool budget_is_tight(const Budget *budget);
