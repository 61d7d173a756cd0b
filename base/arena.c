#include "base/arena.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

// The fuzzers lower it: ASan spends longer on a large block than they do on most inputs.
#ifndef ARENA_RESERVE
#define ARENA_RESERVE (2 << 20)
#endif

enum {
    FIRST_BLOCK = 8 << 10,
    LARGEST_BLOCK = 1 << 20,
    HUGE_PAGES_ABOVE = 8 << 20, // most of what a larger arena costs is the kernel's giving it pages
    OWN_BLOCK_ABOVE = 4 << 10,
    // Covers what the deepest recursion allocates on its way out. Untouched, it costs no memory.
    RESERVE = ARENA_RESERVE,
};

struct ArenaBlock {
    ArenaBlock *previous;
    size_t mapped; // its size if it is from pages_map_huge, and otherwise 0
    _Alignas(ARENA_ALIGNMENT) char bytes[];
};

bool arena_init(Arena *arena, size_t limit) {
    *arena = (Arena){.limit = limit, .reserve_size = RESERVE};
    arena->reserve = malloc(sizeof(ArenaBlock) + RESERVE);
    arena->exhausted = !arena->reserve;
    return !arena->exhausted;
}

void arena_free(Arena *arena) {
    while (arena->blocks) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->previous;
        if (block->mapped)
            pages_unmap(block, block->mapped);
        else
            free(block);
    }
    free(arena->reserve);
    *arena = (Arena){.exhausted = true};
}

void arena_shrink_reserve(Arena *arena) {
    ArenaBlock *small = arena->reserve ? malloc(sizeof(ArenaBlock) + OWN_BLOCK_ABOVE) : NULL;
    if (!small)
        return;
    free(arena->reserve);
    arena->reserve = small;
    arena->reserve_size = OWN_BLOCK_ABOVE;
}

static char *adopt(Arena *arena, ArenaBlock *block, size_t size, bool is_mapped) {
    block->mapped = is_mapped ? sizeof(ArenaBlock) + size : 0;
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->used += size;
    arena->exhausted |= arena->used > arena->limit;
    return block->bytes;
}

void arena_refill(Arena *arena) {
    ArenaBlock *huge = arena->used > HUGE_PAGES_ABOVE ? pages_map_huge(PAGES_HUGE) : NULL;
    if (huge) {
        arena->left = PAGES_HUGE - sizeof(ArenaBlock);
        arena->next = adopt(arena, huge, arena->left, true);
        return;
    }
    size_t size = arena->used < FIRST_BLOCK     ? FIRST_BLOCK
                  : arena->used > LARGEST_BLOCK ? LARGEST_BLOCK
                                                : arena->used / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    ArenaBlock *block = malloc(sizeof(ArenaBlock) + size);
    if (!block) {
        assert(arena->reserve && "a loop went on allocating from an exhausted arena");
        block = arena->reserve;
        size = arena->reserve_size;
        arena->reserve = NULL;
        arena->exhausted = true;
    }
    arena->next = adopt(arena, block, size, false);
    arena->left = size;
}

void *arena_array(Arena *arena, size_t count, size_t item_size) {
    size_t size;
    arena->exhausted |= __builtin_mul_overflow(count, item_size, &size);
    if (arena->exhausted)
        return NULL;
    if (size <= OWN_BLOCK_ABOVE)
        return arena_object(arena, size);
    bool fits = size <= arena->limit - arena->used && size <= SIZE_MAX / 2;
    bool is_huge = size >= PAGES_HUGE && arena->used + size > HUGE_PAGES_ABOVE;
    ArenaBlock *block = fits && is_huge ? pages_map_huge(sizeof(ArenaBlock) + size) : NULL;
    if (block)
        return adopt(arena, block, size, true);
    block = fits ? calloc(1, sizeof(ArenaBlock) + size) : NULL;
    arena->exhausted = !block;
    return block ? adopt(arena, block, size, false) : NULL;
}

bool arena_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size) {
    arena->exhausted |= *capacity > UINT32_MAX / 2;
    uint32_t larger = *capacity ? *capacity * 2 : 4;
    void *old, *grown = arena_array(arena, larger, item_size);
    if (!grown)
        return false;
    memcpy(&old, items, sizeof old);
    if (*capacity)
        memcpy(grown, old, *capacity * item_size);
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}

Text arena_text(Arena *arena, Text text) {
    char *copy = arena_array(arena, text.size + 1, 1);
    if (!copy || text.size == 0)
        return text_of("");
    return (Text){memcpy(copy, text.data, text.size), text.size};
}

const char *arena_vformat(Arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured) + 1;
    va_end(measured);
    char *string = arena_array(arena, size, 1);
    if (!string)
        return "";
    vsnprintf(string, size, format, arguments);
    return string;
}

const char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *string = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return string;
}
