#include "server/cache/key.h"

#include <stdio.h>
#include <sys/time.h>

#ifndef BAGL_BUILD_ID
#define BAGL_BUILD_ID __DATE__ " " __TIME__ // for a build that does not use the Makefile
#endif

// Digests have one length, so no two lists of texts can run together into the same bytes.
static Digest chain(Digest so_far, Text next) {
    Digest of_next = digest_of(next);
    return digest_of_all((Text[]){text_of(so_far.hex), text_of(of_next.hex)}, 2);
}

CacheKey cache_key(Digest source_hash, const Request *request) {
    CacheKey key = {.source_hash = source_hash};
    bool is_chained = request->expect_type.size || request->files.count;
    if (is_chained)
        key.source_hash = chain(key.source_hash, request->expect_type);
    LIST_EACH (library, request->files)
        key.source_hash = chain(chain(key.source_hash, library->name), library->text);
    snprintf(key.variant, sizeof key.variant, "%s optimize=%d chained=%d", BAGL_BUILD_ID,
             request->optimize, is_chained);
    return key;
}

CacheUse cache_use_now(const CacheKey *key) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return (CacheUse){*key, now.tv_sec * INT64_C(1000000) + now.tv_usec};
}
