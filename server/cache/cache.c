#include "server/cache/cache.h"

#include <stdlib.h>
#include <sys/queue.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "server/cache/open.h"
#include "server/cache/recent.h"
#include "server/observe/log.h"

// While this much waits to be written, no more is taken. So the backlog holds at most one record
// beyond it.
enum { MAX_BACKLOG_BYTES = 4 << 20, MAX_BACKLOG_COUNT = 256, LARGEST_RECORD = 16 << 20 };

typedef struct Unwritten {
    CacheUse use;
    STAILQ_ENTRY(Unwritten) link;
    size_t size;
    char record[];
} Unwritten;

struct Cache {
    uint64_t size_limit;
    Recent recent;

    pthread_mutex_t disk_lock; // is held while the file is used, and guards `uses` too
    DiskCache *disk;
    CacheUse uses[RECENT_ENTRIES];

    pthread_t writer;
    pthread_mutex_t backlog_lock; // guards the rest
    pthread_cond_t backlog_changed;
    STAILQ_HEAD(, Unwritten) backlog; // the first stays in it while it is written
    size_t backlog_bytes, backlog_count;
    bool closing;
};

bool cache_find_recent(Cache *cache, const CacheKey *key, Buffer *record) {
    return recent_find(&cache->recent, key, record);
}

static bool find_unwritten(Cache *cache, const CacheKey *key, Buffer *record) {
    pthread_mutex_lock(&cache->backlog_lock);
    Unwritten *item = STAILQ_FIRST(&cache->backlog);
    while (item && !cache_key_equal(&item->use.key, key))
        item = STAILQ_NEXT(item, link);
    bool found = item != NULL;
    if (found)
        buffer_add(record, (Text){item->record, item->size});
    pthread_mutex_unlock(&cache->backlog_lock);
    return found;
}

// The deadline is by the wall clock, since ThreadSanitizer knows no other way to wait for a lock.
static bool find_on_disk(Cache *cache, const CacheKey *key, int64_t patience, Buffer *record) {
    struct timespec deadline = clock_timespec(cache_use_now(key).used_at * 1000 + patience);
    if (pthread_mutex_timedlock(&cache->disk_lock, &deadline) != 0)
        return false;
    bool found = disk_cache_find(cache->disk, key, record);
    pthread_mutex_unlock(&cache->disk_lock);
    return found;
}

bool cache_find(Cache *cache, const CacheKey *key, int64_t patience, Buffer *record) {
    if (cache_find_recent(cache, key, record))
        return true;
    bool found =
        (find_unwritten(cache, key, record) || find_on_disk(cache, key, patience, record)) &&
        !record->failed;
    if (found)
        recent_add(&cache->recent, key, buffer_text(record));
    return found;
}

// One program may not push out more than half of the others.
void cache_add(Cache *cache, const CacheKey *key, Text record) {
    if (record.size > cache->size_limit / 2 || record.size > LARGEST_RECORD)
        return;
    recent_add(&cache->recent, key, record);
    pthread_mutex_lock(&cache->backlog_lock);
    bool has_room =
        cache->backlog_bytes < MAX_BACKLOG_BYTES && cache->backlog_count < MAX_BACKLOG_COUNT;
    Unwritten *item = has_room ? malloc(sizeof *item + record.size) : NULL;
    if (item) {
        *item = (Unwritten){.use = cache_use_now(key), .size = record.size};
        memcpy(item->record, record.data, record.size);
        STAILQ_INSERT_TAIL(&cache->backlog, item, link);
        cache->backlog_bytes += record.size;
        cache->backlog_count++;
        pthread_cond_broadcast(&cache->backlog_changed);
    }
    pthread_mutex_unlock(&cache->backlog_lock);
}

static void forget(void *recent, const CacheKey *key) {
    recent_forget(recent, key);
}

// Records the recent uses, and adds the item unless it is NULL.
static void update_disk(Cache *cache, const Unwritten *item) {
    pthread_mutex_lock(&cache->disk_lock);
    DiskCacheUpdate update = {.uses = cache->uses,
                              .use_count = recent_take_uses(&cache->recent, cache->uses),
                              .evicted = forget,
                              .context = &cache->recent};
    if (item) {
        update.added = &item->use;
        update.record = (Text){item->record, item->size};
    }
    if (item || update.use_count)
        disk_cache_update(cache->disk, &update);
    pthread_mutex_unlock(&cache->disk_lock);
}

static void *write_backlog(void *context) {
    Cache *cache = context;
    pthread_mutex_lock(&cache->backlog_lock);
    for (Unwritten *item; (item = STAILQ_FIRST(&cache->backlog)) || !cache->closing;) {
        if (!item) {
            pthread_cond_wait(&cache->backlog_changed, &cache->backlog_lock);
            continue;
        }
        pthread_mutex_unlock(&cache->backlog_lock);
        update_disk(cache, item);
        pthread_mutex_lock(&cache->backlog_lock);
        STAILQ_REMOVE_HEAD(&cache->backlog, link);
        cache->backlog_bytes -= item->size;
        cache->backlog_count--;
        free(item);
        pthread_cond_broadcast(&cache->backlog_changed);
    }
    pthread_mutex_unlock(&cache->backlog_lock);
    return NULL;
}

void cache_flush(Cache *cache) {
    pthread_mutex_lock(&cache->backlog_lock);
    while (cache->backlog_count)
        pthread_cond_wait(&cache->backlog_changed, &cache->backlog_lock);
    pthread_mutex_unlock(&cache->backlog_lock);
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

static void release(Cache *cache) {
    if (cache->disk)
        disk_cache_close(cache->disk);
    recent_free(&cache->recent);
    pthread_cond_destroy(&cache->backlog_changed);
    pthread_mutex_destroy(&cache->backlog_lock);
    pthread_mutex_destroy(&cache->disk_lock);
    free(cache);
}

Cache *cache_open(const char *path, uint64_t size_limit) {
    Cache *cache = calloc(1, sizeof *cache);
    if (cache) {
        cache->size_limit = size_limit;
        pthread_mutex_init(&cache->recent.lock, NULL);
        pthread_mutex_init(&cache->disk_lock, NULL);
        pthread_mutex_init(&cache->backlog_lock, NULL);
        pthread_cond_init(&cache->backlog_changed, NULL);
        STAILQ_INIT(&cache->backlog);
        cache->disk = open_disk(path, size_limit);
        if (cache->disk && pthread_create(&cache->writer, NULL, write_backlog, cache) == 0)
            return cache;
        release(cache);
    }
    log_message("cannot start the cache: there is no memory or no thread for it");
    return NULL;
}

void cache_close(Cache *cache) {
    pthread_mutex_lock(&cache->backlog_lock);
    cache->closing = true;
    pthread_cond_broadcast(&cache->backlog_changed);
    pthread_mutex_unlock(&cache->backlog_lock);
    pthread_join(cache->writer, NULL);
    update_disk(cache, NULL);
    release(cache);
}
