// Compiled programs in an SQLite file, with the schema in schema/. One thread uses it at a time.
//
// A fault is logged, and otherwise shows only as a program that is not found. A damaged file is
// emptied, and while the file cannot be used, a database in memory stands in for it.
#pragma once

#include "base/buffer.h"
#include "server/digest.h"

typedef struct {
    Digest source_hash;
    char variant[63]; // padded with NULs, so that keys compare as bytes
} StoreKey;

typedef struct {
    StoreKey key;
    int64_t used_at; // microseconds since 1970
} StoreUse;

typedef struct Store Store;

// The limit counts the files that SQLite keeps beside it too. NULL only if there is no memory.
Store *store_open(const char *path, uint64_t size_limit);
void store_close(Store *store);

// Fills an empty buffer if the program is there and its checksum holds. It writes nothing.
bool store_find(Store *store, const StoreKey *key, Buffer *bytecode);

// One transaction. It records the uses; then, given a program, adds it and evicts the least
// recently used until the file fits. `evicted` hears of each of those.
typedef struct {
    const StoreUse *uses;
    size_t use_count;
    const StoreUse *added; // or NULL
    Text bytecode;
    void (*evicted)(void *context, const StoreKey *key);
    void *context;
} StoreUpdate;

void store_update(Store *store, const StoreUpdate *update);

typedef struct {
    uint64_t bytes, evictions, faults;
} StoreStatistics;

// This alone may be called from any thread.
StoreStatistics store_statistics(const Store *store);
