#include "server/cache/recent.h"

// The key's entry, or else the one that it would displace.
static RecentEntry *entry_for(Recent *recent, const CacheKey *key) {
    size_t first = text_hash(text_of(key->source_hash.hex)) % RECENT_ENTRIES;
    RecentEntry *set = recent->entries + first / RECENT_WAYS * RECENT_WAYS, *oldest = set;
    for (RecentEntry *entry = set; entry < set + RECENT_WAYS; entry++) {
        if (cache_key_equal(&entry->use.key, key))
            return entry;
        if (entry->use.used_at < oldest->use.used_at)
            oldest = entry;
    }
    return oldest;
}

bool recent_find(Recent *recent, const CacheKey *key, Buffer *record) {
    pthread_mutex_lock(&recent->lock);
    RecentEntry *entry = entry_for(recent, key);
    bool found = cache_key_equal(&entry->use.key, key) && entry->record.size;
    if (found) {
        buffer_add(record, buffer_text(&entry->record));
        entry->use = cache_use_now(key);
        entry->unrecorded = true;
    }
    pthread_mutex_unlock(&recent->lock);
    return found && !record->failed;
}

void recent_add(Recent *recent, const CacheKey *key, Text record) {
    pthread_mutex_lock(&recent->lock);
    RecentEntry *entry = entry_for(recent, key);
    buffer_free(&entry->record);
    *entry = (RecentEntry){.use = cache_use_now(key), .unrecorded = true};
    if (record.size <= RECENT_LARGEST)
        buffer_add(&entry->record, record);
    pthread_mutex_unlock(&recent->lock);
}

void recent_forget(Recent *recent, const CacheKey *key) {
    pthread_mutex_lock(&recent->lock);
    RecentEntry *entry = entry_for(recent, key);
    if (cache_key_equal(&entry->use.key, key)) {
        buffer_free(&entry->record);
        *entry = (RecentEntry){0};
    }
    pthread_mutex_unlock(&recent->lock);
}

size_t recent_take_uses(Recent *recent, CacheUse uses[static RECENT_ENTRIES]) {
    size_t count = 0;
    pthread_mutex_lock(&recent->lock);
    for (RecentEntry *entry = recent->entries; entry < recent->entries + RECENT_ENTRIES; entry++) {
        if (entry->unrecorded)
            uses[count++] = entry->use;
        entry->unrecorded = false;
    }
    pthread_mutex_unlock(&recent->lock);
    return count;
}

void recent_free(Recent *recent) {
    for (RecentEntry *entry = recent->entries; entry < recent->entries + RECENT_ENTRIES; entry++)
        buffer_free(&entry->record);
    pthread_mutex_destroy(&recent->lock);
}
