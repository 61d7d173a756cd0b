#include "uir/table.h"

enum { FIRST_CAPACITY = 64 };

void *uir_table_find(const Table *table, Budget *budget, uint32_t hash, TableMatch *matches,
                     const void *key) {
    if (!table->count)
        return NULL;
    uint32_t mask = table->capacity - 1;
    for (uint32_t at = hash & mask; table->items[at]; at = (at + 1) & mask) {
        budget->steps_left--;
        if (table->hashes[at] == hash && matches(table->items[at], key))
            return table->items[at];
    }
    return NULL;
}

static void place(Table *table, uint32_t hash, void *item) {
    uint32_t mask = table->capacity - 1, at = hash & mask;
    while (table->items[at])
        at = (at + 1) & mask;
    table->items[at] = item;
    table->hashes[at] = hash;
    table->count++;
}

static bool grow(Table *table, Arena *arena) {
    Table larger = {.capacity = table->capacity ? table->capacity * 2 : FIRST_CAPACITY};
    arena->exhausted |= larger.capacity < table->capacity;
    larger.items = ARENA_ARRAY(arena, void *, larger.capacity);
    larger.hashes = ARENA_ARRAY(arena, uint32_t, larger.capacity);
    if (!larger.items || !larger.hashes)
        return false;
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->items[i])
            place(&larger, table->hashes[i], table->items[i]);
    *table = larger;
    return true;
}

void uir_table_add(Table *table, Budget *budget, uint32_t hash, void *item) {
    if (table->count < table->capacity / 8 * 5 || grow(table, budget->arena))
        place(table, hash, item);
}
