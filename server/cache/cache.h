// Bytecode by its source's hash, for any thread. It is only a cache: trouble with its file costs
// speed, never an answer.
//
// In front of the file, a table in memory holds small programs, so that the HTTP thread can find
// them without waiting. It also remembers hits until the next write, so that a hit writes nothing.
#pragma once

#include "sandbox/protocol.h"
#include "server/cache/disk.h"

typedef struct Cache Cache;

// A NULL path means the default place. If the file cannot be used, programs are kept in memory.
// NULL only if there is no memory.
Cache *cache_open(const char *path, uint64_t size_limit);
void cache_close(Cache *cache);

CacheKey cache_key(Digest source_hash, Language language, bool optimize);

// Both fill an empty buffer on a hit. The first looks only in memory, and never waits for the disk.
bool cache_find_recent(Cache *cache, const CacheKey *key, Buffer *bytecode);
bool cache_find(Cache *cache, const CacheKey *key, Buffer *bytecode);

void cache_add(Cache *cache, const CacheKey *key, Text bytecode);

// It never waits for the disk.
DiskCacheStatistics cache_statistics(Cache *cache);
