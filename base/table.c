// An item lies in the first free slot at or after the one that its hash names.
#include "base/table.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64, MAX_CAPACITY = 1 << 30 };

void *table_find(const Table *table, int64_t *work, uint32_t hash, TableMatch *matches,
                 const void *key) {
    if (!table->count)
        return NULL;
    uint32_t mask = table->capacity - 1;
    for (uint32_t at = hash & mask; table->items[at]; at = (at + 1) & mask) {
        if (work)
            --*work;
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
    if (table->capacity == MAX_CAPACITY)
        return false;
    Table larger = {.capacity = table->capacity ? table->capacity * 2 : FIRST_CAPACITY};
    // One block holds the items and then the hashes.
    size_t slot_size = sizeof(void *) + sizeof(uint32_t);
    larger.items =
        arena ? arena_array(arena, larger.capacity, slot_size) : calloc(larger.capacity, slot_size);
    if (!larger.items)
        return false;
    larger.hashes = (uint32_t *)(larger.items + larger.capacity);
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->items[i])
            place(&larger, table->hashes[i], table->items[i]);
    if (!arena)
        table_free(table);
    *table = larger;
    return true;
}

bool table_add(Table *table, Arena *arena, uint32_t hash, void *item) {
    if (table->count >= table->capacity / 8 * 5 && !grow(table, arena))
        return false;
    place(table, hash, item);
    return true;
}

void table_remove(Table *table, uint32_t hash, const void *item) {
    uint32_t mask = table->capacity - 1, hole = hash & mask;
    while (table->items[hole] != item)
        hole = (hole + 1) & mask;
    // A search stops at a free slot, so each later item whose search passes the hole moves into it.
    for (uint32_t at = (hole + 1) & mask; table->items[at]; at = (at + 1) & mask) {
        if (((at - table->hashes[at]) & mask) < ((at - hole) & mask))
            continue;
        table->items[hole] = table->items[at];
        table->hashes[hole] = table->hashes[at];
        hole = at;
    }
    table->items[hole] = NULL;
    table->count--;
}

void table_free(Table *table) {
    free(table->items);
    *table = (Table){0};
}
