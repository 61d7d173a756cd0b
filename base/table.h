// A hash table of pointers. The caller computes the hashes, and says which item matches a key.
#pragma once

#include "base/arena.h"

// A zeroed table is empty.
typedef struct {
    void **items;
    uint32_t *hashes;
    uint32_t count, capacity;
} Table;

typedef bool TableMatch(const void *item, const void *key);

// Returns the item that matches the key, or NULL. Each occupied slot that the search visits takes
// one from `*work`, unless `work` is NULL. So keys that were chosen to collide use up the caller's
// budget rather than its time.
void *table_find(const Table *table, int64_t *work, uint32_t hash, TableMatch *matches,
                 const void *key);

// Adds an item, and returns false if there is no memory for it. The table grows in `arena`. If
// that is NULL it grows with malloc, and the caller ends by calling table_free.
bool table_add(Table *table, Arena *arena, uint32_t hash, void *item);

// Removes an item that was added with this hash.
void table_remove(Table *table, uint32_t hash, const void *item);

void table_free(Table *table);

// Stirs one more word into a hash.
static inline uint32_t table_mix(uint32_t hash, uint64_t word) {
    word = (word ^ (uint64_t)hash << 32) * 0x9E3779B97F4A7C15;
    return (uint32_t)((word ^ word >> 32) * 0xD6E8FEB86659FD93 >> 32);
}
