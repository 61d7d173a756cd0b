#include "server/cache/cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/time.h>

#include "server/cache/open.h"
#include "server/observe/log.h"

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
    CacheUse use;
    bool unrecorded; // the file does not know of the latest use
    Buffer bytecode; // empty for a large program, of which only the use is remembered
} Recent;

struct Cache {
    uint64_t size_limit;
    pthread_mutex_t disk_lock; // held across disk access; taken before the other
    DiskCache *disk;
    CacheUse batch[ENTRIES];
    pthread_mutex_t recent_lock; // held only briefly
    Recent recent[ENTRIES];
};

CacheKey cache_key(Digest source_hash, Language language, bool optimize) {
    CacheKey key = {.source_hash = source_hash};
    snprintf(key.variant, sizeof key.variant, "%s language=%d optimize=%d", BAGL_BUILD_ID,
             (int)language, optimize);
    return key;
}

static int64_t microseconds_now(void) {
    struct timeval now;
    gettimeofday(&now, NULL);
    return now.tv_sec * INT64_C(1000000) + now.tv_usec;
}

static bool holds(const Recent *entry, const CacheKey *key) {
    return memcmp(&entry->use.key, key, sizeof *key) == 0;
}

// The key's entry, or else the one that it would displace.
static Recent *entry_for(Cache *cache, const CacheKey *key) {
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

static void remember(Cache *cache, const CacheUse *use, Text bytecode, bool unrecorded) {
    pthread_mutex_lock(&cache->recent_lock);
    Recent *entry = entry_for(cache, &use->key);
    buffer_free(&entry->bytecode);
    *entry = (Recent){.use = *use, .unrecorded = unrecorded};
    if (bytecode.size <= LARGEST_RECENT)
        buffer_add(&entry->bytecode, bytecode);
    pthread_mutex_unlock(&cache->recent_lock);
}

static void forget(void *context, const CacheKey *key) {
    Cache *cache = context;
    pthread_mutex_lock(&cache->recent_lock);
    Recent *entry = entry_for(cache, key);
    if (holds(entry, key)) {
        buffer_free(&entry->bytecode);
        *entry = (Recent){0};
    }
    pthread_mutex_unlock(&cache->recent_lock);
}

bool cache_find_recent(Cache *cache, const CacheKey *key, Buffer *bytecode) {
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

bool cache_find(Cache *cache, const CacheKey *key, Buffer *bytecode) {
    if (cache_find_recent(cache, key, bytecode))
        return true;
    pthread_mutex_lock(&cache->disk_lock);
    bool found = disk_cache_find(cache->disk, key, bytecode);
    if (found)
        remember(cache, &(CacheUse){*key, microseconds_now()}, buffer_text(bytecode), true);
    pthread_mutex_unlock(&cache->disk_lock);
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

static void update_disk(Cache *cache, const CacheUse *added, Text bytecode) {
    pthread_mutex_lock(&cache->disk_lock);
    DiskCacheUpdate update = {cache->batch, collect_uses(cache), added, bytecode, forget, cache};
    if (added)
        remember(cache, added, bytecode, false);
    if (added || update.use_count)
        disk_cache_update(cache->disk, &update);
    pthread_mutex_unlock(&cache->disk_lock);
}

// One program may not push out more than half of the others.
void cache_add(Cache *cache, const CacheKey *key, Text bytecode) {
    if (bytecode.size <= cache->size_limit / 2)
        update_disk(cache, &(CacheUse){*key, microseconds_now()}, bytecode);
}

DiskCacheStatistics cache_statistics(Cache *cache) {
    return disk_cache_statistics(cache->disk);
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

static DiskCache *open_disk(const char *given, uint64_t size_limit) {
    Buffer path = {0};
    if (given)
        buffer_add_string(&path, given);
    else
        write_default_path(&path);
    make_folders(&path);
    DiskCache *disk = path.failed ? NULL : disk_cache_open(buffer_text(&path).data, size_limit);
    buffer_free(&path);
    return disk;
}

Cache *cache_open(const char *path, uint64_t size_limit) {
    Cache *cache = calloc(1, sizeof *cache);
    if (!cache || !(cache->disk = open_disk(path, size_limit))) {
        free(cache);
        return NULL;
    }
    cache->size_limit = size_limit;
    pthread_mutex_init(&cache->disk_lock, NULL);
    pthread_mutex_init(&cache->recent_lock, NULL);
    return cache;
}

void cache_close(Cache *cache) {
    update_disk(cache, NULL, text_of(""));
    disk_cache_close(cache->disk);
    for (Recent *entry = cache->recent; entry < cache->recent + ENTRIES; entry++)
        buffer_free(&entry->bytecode);
    pthread_mutex_destroy(&cache->disk_lock);
    pthread_mutex_destroy(&cache->recent_lock);
    free(cache);
}
