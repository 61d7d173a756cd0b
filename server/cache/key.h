// The name under which a compiled program is cached: a digest of all that the compiler read, and
// whatever else decides what it wrote.
#pragma once

#include "api/request.h"

typedef struct {
    Digest source_hash; // of the source alone, unless there are libraries or an expected type
    char variant[63];   // padded with NULs, so that keys compare as bytes
} CacheKey;

typedef struct {
    CacheKey key;
    int64_t used_at; // microseconds since 1970
} CacheUse;

// `source_hash` is the digest of the request's program.
CacheKey cache_key(Digest source_hash, const Request *request);

static inline bool cache_key_equal(const CacheKey *a, const CacheKey *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

// A use of the key at this moment.
CacheUse cache_use_now(const CacheKey *key);
