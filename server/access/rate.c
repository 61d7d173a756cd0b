#include "server/access/rate.h"

#include "base/clock.h"

static RateEntry *entry_for(RateLimit *limit, Address client) {
    RateEntry *set = limit->entries[address_hash(client, limit->seed) % RATE_SETS], *least = set;
    for (RateEntry *entry = set; entry < set + RATE_WAYS; entry++) {
        if (IN6_ARE_ADDR_EQUAL(&entry->client, &client))
            return entry;
        if (entry->paid_at < least->paid_at)
            least = entry;
    }
    *least = (RateEntry){.client = client};
    return least;
}

bool rate_allows(RateLimit *limit, Address client, int64_t now) {
    RateEntry *entry = entry_for(limit, address_of_client(client));
    int64_t paid_at =
        (entry->paid_at > now ? entry->paid_at : now) + CLOCK_SECOND / limit->per_second;
    if (paid_at > now + CLOCK_SECOND)
        return false;
    entry->paid_at = paid_at;
    return true;
}
