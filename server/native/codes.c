#include "server/native/codes.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "base/table.h"
#include "native/runtime/abi.h"
#include "native/runtime/run.h"
#include "server/random.h"

enum { MEMORY_LIMIT = 8 << 20 };

#define DISK_PATIENCE (20 * CLOCK_MILLISECOND)
#define RETRY_DELAY (600 * CLOCK_SECOND) // before a program that failed is compiled again

typedef struct Entry {
    CacheKey key;
    int64_t added_at;
    bool is_brief;
    TAILQ_ENTRY(Entry) link;
    size_t size; // 0 for a failure
    char block[];
} Entry;

struct Codes {
    Cache *cache;
    uint64_t seed;
    pthread_mutex_t lock; // guards the rest
    Table table;
    TAILQ_HEAD(, Entry) entries; // the least recently used comes first
    size_t used;
    CodesStatistics statistics;
};

CacheKey codes_key(const CacheKey *program, Text forms) {
    Text parts[] = {{(const char *)program, sizeof *program}, forms};
    CacheKey key = {.source_hash = digest_of_all(parts, COUNT_OF(parts))};
    snprintf(key.variant, sizeof key.variant, "native %016" PRIx64, native_stamp());
    return key;
}

// ---- These are called with the lock held.

static uint32_t hash_of(const Codes *codes, const CacheKey *key) {
    return table_mix((uint32_t)codes->seed, text_hash(text_of(key->source_hash.hex)));
}

static bool has_key(const void *entry, const void *key) {
    return cache_key_equal(&((const Entry *)entry)->key, key);
}

static void drop(Codes *codes, Entry *entry) {
    table_remove(&codes->table, hash_of(codes, &entry->key), entry);
    TAILQ_REMOVE(&codes->entries, entry, link);
    codes->used -= sizeof *entry + entry->size;
    free(entry);
}

static Entry *find(Codes *codes, const CacheKey *key) {
    Entry *entry = table_find(&codes->table, NULL, hash_of(codes, key), has_key, key);
    if (entry && !entry->size && clock_now() - entry->added_at > RETRY_DELAY) {
        drop(codes, entry);
        return NULL;
    }
    if (entry) {
        TAILQ_REMOVE(&codes->entries, entry, link);
        TAILQ_INSERT_TAIL(&codes->entries, entry, link);
    }
    return entry;
}

static void remember(Codes *codes, const CacheKey *key, Text block) {
    Entry *entry = find(codes, key);
    if (entry)
        drop(codes, entry);
    if (!(entry = malloc(sizeof *entry + block.size)))
        return;
    *entry = (Entry){.key = *key, .added_at = clock_now(), .size = block.size};
    memcpy(entry->block, block.data, block.size);
    if (!table_add(&codes->table, NULL, hash_of(codes, key), entry)) {
        free(entry);
        return;
    }
    TAILQ_INSERT_TAIL(&codes->entries, entry, link);
    codes->used += sizeof *entry + block.size;
    while (codes->used > MEMORY_LIMIT && TAILQ_FIRST(&codes->entries) != entry)
        drop(codes, TAILQ_FIRST(&codes->entries));
}

// ---- The rest takes the lock.

CodeState codes_state(Codes *codes, const CacheKey *key) {
    pthread_mutex_lock(&codes->lock);
    const Entry *entry = find(codes, key);
    CodeState state = !entry ? CODE_UNKNOWN : entry->size ? CODE_READY : CODE_FAILED;
    pthread_mutex_unlock(&codes->lock);
    return state;
}

int codes_open(Codes *codes, const CacheKey *key) {
    pthread_mutex_lock(&codes->lock);
    const Entry *entry = find(codes, key);
    int file = entry && entry->size ? native_seal((Text){entry->block, entry->size}) : -1;
    pthread_mutex_unlock(&codes->lock);
    return file;
}

// The cache has checked the row against its checksum.
CodeState codes_search(Codes *codes, const CacheKey *key) {
    CodeState state = codes_state(codes, key);
    Buffer block = {0};
    if (state == CODE_UNKNOWN && cache_find(codes->cache, key, DISK_PATIENCE, &block)) {
        pthread_mutex_lock(&codes->lock);
        remember(codes, key, buffer_text(&block));
        pthread_mutex_unlock(&codes->lock);
        state = CODE_READY;
    }
    buffer_free(&block);
    return state;
}

void codes_add(Codes *codes, const CacheKey *key, Text block) {
    pthread_mutex_lock(&codes->lock);
    remember(codes, key, block);
    *(block.size ? &codes->statistics.compilations : &codes->statistics.failures) += 1;
    pthread_mutex_unlock(&codes->lock);
    if (block.size)
        cache_add(codes->cache, key, block);
}

void codes_set_brief(Codes *codes, const CacheKey *key, bool is_brief) {
    pthread_mutex_lock(&codes->lock);
    Entry *entry = find(codes, key);
    if (entry)
        entry->is_brief = is_brief;
    pthread_mutex_unlock(&codes->lock);
}

bool codes_is_brief(Codes *codes, const CacheKey *key) {
    pthread_mutex_lock(&codes->lock);
    const Entry *entry = find(codes, key);
    bool is_brief = entry && entry->is_brief;
    pthread_mutex_unlock(&codes->lock);
    return is_brief;
}

CodesStatistics codes_statistics(Codes *codes) {
    pthread_mutex_lock(&codes->lock);
    CodesStatistics statistics = codes->statistics;
    pthread_mutex_unlock(&codes->lock);
    return statistics;
}

Codes *codes_create(Cache *cache) {
    Codes *codes = malloc(sizeof *codes);
    if (!codes)
        return NULL;
    *codes = (Codes){.cache = cache, .seed = random_seed(), .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&codes->entries);
    return codes;
}

void codes_destroy(Codes *codes) {
    while (!TAILQ_EMPTY(&codes->entries))
        drop(codes, TAILQ_FIRST(&codes->entries));
    table_free(&codes->table);
    pthread_mutex_destroy(&codes->lock);
    free(codes);
}
