// A hash table of pointers in an arena, and the budget of work that its probes are charged to.
#pragma once

#include "base/arena.h"

// Steps are counted rather than timed, so that an answer does not depend on the machine.
typedef struct {
    Arena *arena;
    int64_t steps_left;
} Budget;

static inline bool budget_is_spent(const Budget *budget) {
    return budget->steps_left < 0 || budget->arena->exhausted;
}

// Empty when zeroed.
typedef struct {
    void **items;
    uint32_t *hashes;
    uint32_t count, capacity;
} Table;

typedef bool TableMatch(const void *item, const void *key);

// NULL if no item matches.
void *uir_table_find(const Table *table, Budget *budget, uint32_t hash, TableMatch *matches,
                     const void *key);
// Does nothing if the arena is exhausted.
void uir_table_add(Table *table, Budget *budget, uint32_t hash, void *item);

static inline uint32_t hash_mix(uint32_t hash, uint64_t word) {
    word = (word ^ (uint64_t)hash << 32) * 0x9E3779B97F4A7C15;
    return (uint32_t)((word ^ word >> 32) * 0xD6E8FEB86659FD93 >> 32);
}
