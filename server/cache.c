#include "server/cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "server/database.h"
#include "server/log.h"

#ifndef BAGL_BUILD_ID
#define BAGL_BUILD_ID __DATE__ " " __TIME__ // for a build that does not use the Makefile
#endif

enum {
    // A key may sit in any of WAYS neighbouring entries.
    SETS = 128,
    WAYS = 4,
    ENTRIES = SETS * WAYS,
    LARGEST_RECENT = 16 << 10,
};

typedef struct {
    StoreUse use;
    bool unrecorded; // the file does not know of the latest use
    Buffer bytecode; // empty for a large program, of which only the use is remembered
} Recent;

struct Cache {
    uint64_t size_limit;
    pthread_mutex_t store_lock; // held across disk access; taken before the other
    Store *store;
    StoreUse batch[ENTRIES];
    pthread_mutex_t recent_lock; // held only briefly
    Recent recent[ENTRIES];
};

StoreKey cache_key(Digest source_hash, Language language, bool optimize) {
    StoreKey key = {.source_hash = source_hash};
    snprintf(key.variant, sizeof key.variant, "%s language=%d optimize=%d", BAGL_BUILD_ID,
             (int)language, optimize);
    return key;
}

static int64_t microseconds_now(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec * INT64_C(1000000) + now.tv_usec;
}

static bool holds(const Recent *entry, const StoreKey *key) {
    return memcmp(&entry->use.key, key, sizeof *key) == 0;
}

// The key's entry, or else the one that it would displace.
static Recent *entry_for(Cache *cache, const StoreKey *key) {
    Recent *set = cache->recent + text_hash(text_of(key->source_hash.hex)) % SETS * WAYS;
    Recent *oldest = set;
    for (Recent *entry = set; entry < set + WAYS; entry++) {
        if (holds(entry, key))
            return entry;
        if (entry->use.used_at < oldest->use.used_at)
            oldest = entry;
    }
    return oldest;
}

static void remember(Cache *cache, const StoreUse *use, Text bytecode, bool unrecorded) {
    pthread_mutex_lock(&cache->recent_lock);
    Recent *entry = entry_for(cache, &use->key);
    buffer_free(&entry->bytecode);
    *entry = (Recent){.use = *use, .unrecorded = unrecorded};
    if (bytecode.size <= LARGEST_RECENT)
        buffer_add(&entry->bytecode, bytecode);
    pthread_mutex_unlock(&cache->recent_lock);
}

static void forget(void *context, const StoreKey *key) {
    Cache *cache = context;
    pthread_mutex_lock(&cache->recent_lock);
    Recent *entry = entry_for(cache, key);
    if (holds(entry, key)) {
        buffer_free(&entry->bytecode);
        *entry = (Recent){0};
    }
    pthread_mutex_unlock(&cache->recent_lock);
}

bool cache_find_recent(Cache *cache, const StoreKey *key, Buffer *bytecode) {
    pthread_mutex_lock(&cache->recent_lock);
    Recent *entry = entry_for(cache, key);
    bool found = holds(entry, key) && entry->bytecode.size;
    if (found) {
        buffer_add(bytecode, buffer_text(&entry->bytecode));
        entry->use.used_at = microseconds_now();
        entry->unrecorded = true;
    }
    pthread_mutex_unlock(&cache->recent_lock);
    return found && !bytecode->failed;
}

bool cache_find(Cache *cache, const StoreKey *key, Buffer *bytecode) {
    if (cache_find_recent(cache, key, bytecode))
        return true;
    pthread_mutex_lock(&cache->store_lock);
    bool found = store_find(cache->store, key, bytecode);
    if (found)
        remember(cache, &(StoreUse){*key, microseconds_now()}, buffer_text(bytecode), true);
    pthread_mutex_unlock(&cache->store_lock);
    return found;
}

static size_t collect_uses(Cache *cache) {
    size_t count = 0;
    pthread_mutex_lock(&cache->recent_lock);
    for (Recent *entry = cache->recent; entry < cache->recent + ENTRIES; entry++) {
        if (entry->unrecorded)
            cache->batch[count++] = entry->use;
        entry->unrecorded = false;
    }
    pthread_mutex_unlock(&cache->recent_lock);
    return count;
}

static void update_store(Cache *cache, const StoreUse *added, Text bytecode) {
    pthread_mutex_lock(&cache->store_lock);
    StoreUpdate update = {cache->batch, collect_uses(cache), added, bytecode, forget, cache};
    if (added)
        remember(cache, added, bytecode, false);
    if (added || update.use_count)
        store_update(cache->store, &update);
    pthread_mutex_unlock(&cache->store_lock);
}

// One program may not push out more than half of the others.
void cache_add(Cache *cache, const StoreKey *key, Text bytecode) {
    if (bytecode.size <= cache->size_limit / 2)
        update_store(cache, &(StoreUse){*key, microseconds_now()}, bytecode);
}

StoreStatistics cache_statistics(Cache *cache) {
    return store_statistics(cache->store);
}

static void write_default_path(Buffer *path) {
    const char *folder = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (folder && folder[0] == '/') {
        buffer_printf(path, "%s/bagl/cache.db", folder);
    } else if (home && home[0]) {
        buffer_printf(path, "%s/.cache/bagl/cache.db", home);
    } else {
        log_message("neither XDG_CACHE_HOME nor HOME is set, so the cache is kept in memory");
        buffer_add_string(path, DATABASE_IN_MEMORY);
    }
}

// If this fails, so does opening the file, which is reported.
static void make_folders(Buffer *path) {
    for (size_t i = 1; i < path->size; i++) {
        if (path->data[i] != '/')
            continue;
        path->data[i] = '\0';
        mkdir(path->data, S_IRWXU);
        path->data[i] = '/';
    }
}

static Store *open_store(const char *given, uint64_t size_limit) {
    Buffer path = {0};
    if (given)
        buffer_add_string(&path, given);
    else
        write_default_path(&path);
    make_folders(&path);
    Store *store = path.failed ? NULL : store_open(buffer_text(&path).data, size_limit);
    buffer_free(&path);
    return store;
}

Cache *cache_open(const char *path, uint64_t size_limit) {
    Cache *cache = calloc(1, sizeof *cache);
    if (!cache || !(cache->store = open_store(path, size_limit))) {
        free(cache);
        return NULL;
    }
    cache->size_limit = size_limit;
    pthread_mutex_init(&cache->store_lock, NULL);
    pthread_mutex_init(&cache->recent_lock, NULL);
    return cache;
}

void cache_close(Cache *cache) {
    update_store(cache, NULL, text_of(""));
    store_close(cache->store);
    for (Recent *entry = cache->recent; entry < cache->recent + ENTRIES; entry++)
        buffer_free(&entry->bytecode);
    pthread_mutex_destroy(&cache->store_lock);
    pthread_mutex_destroy(&cache->recent_lock);
    free(cache);
}
