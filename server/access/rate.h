// Limits how often each client may ask, in a table of fixed size. One thread uses it.
//
// A client may spend a second's worth at once. An IPv6 client is its /64, since one host commonly
// has all of that. When the table is crowded, the clients that owe least are forgotten first.
#pragma once

#include "server/access/address.h"

enum { RATE_SETS = 2048, RATE_WAYS = 8 };

typedef struct {
    Address client;
    int64_t paid_at; // when the requests so far would have been made, at the steady rate
} RateEntry;

// It starts zeroed but for `per_second`, and a `seed` that clients cannot know.
typedef struct {
    uint32_t per_second;
    uint64_t seed;
    RateEntry entries[RATE_SETS][RATE_WAYS];
} RateLimit;

// Counts a request, unless it is one too many. `now` is by clock_now.
bool rate_allows(RateLimit *limit, Address client, int64_t now);
