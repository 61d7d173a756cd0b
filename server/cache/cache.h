// The records of compiled programs (api/program.h) by their keys, for any thread. It is only a
// cache: trouble with its file costs speed, never an answer.
//
// A record is sought in the table of recent ones, then among those that wait to be written, and
// then in the file. A thread of the cache's own does all the writing, so no request waits for that.
#pragma once

#include "server/cache/disk.h"

typedef struct Cache Cache;

// A NULL path means the default place. If the file cannot be used, programs are kept in memory.
// NULL, with the cause logged, if there is no memory or no thread.
Cache *cache_open(const char *path, uint64_t size_limit);
// Finishes the writing first.
void cache_close(Cache *cache);

// Both fill an empty buffer on a hit. The first looks only among the recent records, and never
// waits. The second waits for up to `patience` nanoseconds while another thread has the file.
bool cache_find_recent(Cache *cache, const CacheKey *key, Buffer *record);
bool cache_find(Cache *cache, const CacheKey *key, int64_t patience, Buffer *record);

// Copies the record, and has it written soon. While the writing is far behind, it is not written.
void cache_add(Cache *cache, const CacheKey *key, Text record);
// Returns once all that was added has been written, or given up.
void cache_flush(Cache *cache);

// It never waits for the disk.
DiskCacheStatistics cache_statistics(Cache *cache);
