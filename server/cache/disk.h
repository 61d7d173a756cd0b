// Compiled programs in an SQLite file, with the schema in schema/. One thread uses it at a time.
// The column `bytecode` holds a program's whole record, which starts with its .baglc file.
//
// A fault is logged, and otherwise shows only as a program that is not found. A damaged file is
// emptied, and while the file cannot be used, a database in memory stands in for it.
#pragma once

#include "server/cache/key.h"

typedef struct DiskCache DiskCache;

// The limit counts the files that SQLite keeps beside it too. NULL only if there is no memory.
DiskCache *disk_cache_open(const char *path, uint64_t size_limit);
void disk_cache_close(DiskCache *disk);

// Fills an empty buffer if the program is there and its checksum holds. It writes nothing.
bool disk_cache_find(DiskCache *disk, const CacheKey *key, Buffer *record);

// One transaction. It records the uses; then, given a program, adds it and evicts the least
// recently used until the file fits. `evicted` hears of each of those.
typedef struct {
    const CacheUse *uses;
    size_t use_count;
    const CacheUse *added; // or NULL
    Text record;
    void (*evicted)(void *context, const CacheKey *key);
    void *context;
} DiskCacheUpdate;

void disk_cache_update(DiskCache *disk, const DiskCacheUpdate *update);

typedef struct {
    uint64_t bytes, evictions, faults;
} DiskCacheStatistics;

// This alone may be called from any thread.
DiskCacheStatistics disk_cache_statistics(const DiskCache *disk);
