// The small programs that were used lately, in memory, so that the HTTP thread can find them
// without waiting. It also remembers each use until the file has heard of it, so that a hit writes
// nothing. Any thread may call these.
#pragma once

#include <pthread.h>

#include "server/cache/key.h"

enum {
    // A key may sit in any of RECENT_WAYS neighbouring entries.
    RECENT_WAYS = 4,
    RECENT_ENTRIES = 128 * RECENT_WAYS,
    RECENT_LARGEST = 32 << 10,
};

typedef struct {
    CacheUse use;
    bool unrecorded; // the file does not know of the latest use
    Buffer record;   // empty for a large program, of which only the use is remembered
} RecentEntry;

// It starts zeroed but for its lock. Its owner calls recent_free.
typedef struct {
    pthread_mutex_t lock;
    RecentEntry entries[RECENT_ENTRIES];
} Recent;

// Fills an empty buffer on a hit.
bool recent_find(Recent *recent, const CacheKey *key, Buffer *record);
// Counts as a use.
void recent_add(Recent *recent, const CacheKey *key, Text record);
void recent_forget(Recent *recent, const CacheKey *key);

// Hands over the uses that the file has not heard of, and returns their number.
size_t recent_take_uses(Recent *recent, CacheUse uses[static RECENT_ENTRIES]);

void recent_free(Recent *recent);
