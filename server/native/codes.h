// What the daemon knows of machine code, by key: the code itself, or that there is none to be had.
// Recent entries are in memory, and code also goes to the cache's file. Any thread may call this.
#pragma once

#include "server/cache/cache.h"

typedef enum {
    CODE_UNKNOWN, // it is not in memory, but may be in the file
    CODE_READY,
    CODE_FAILED, // it could not be made or it crashed, and is not to be tried again for a while
} CodeState;

typedef struct Codes Codes;

// Returns NULL if there is no memory. The cache must outlive it.
Codes *codes_create(Cache *cache);
void codes_destroy(Codes *codes);

// The key covers all that the bytecode's does, the arguments' forms, this build and this processor.
CacheKey codes_key(const CacheKey *program, Text forms);

// These two never wait for the disk. The second returns a sealed file with the code, or -1.
CodeState codes_state(Codes *codes, const CacheKey *key);
int codes_open(Codes *codes, const CacheKey *key);

// Looks in the file for code that is unknown. It may wait for the disk.
CodeState codes_search(Codes *codes, const CacheKey *key);

// Takes note of how a compilation ended. An empty block means that it failed.
void codes_add(Codes *codes, const CacheKey *key, Text block);

// Whether the code's last run was so brief that it did not repay a worker of its own.
void codes_set_brief(Codes *codes, const CacheKey *key, bool is_brief);
bool codes_is_brief(Codes *codes, const CacheKey *key);

typedef struct {
    uint64_t compilations, failures;
} CodesStatistics;

CodesStatistics codes_statistics(Codes *codes);
