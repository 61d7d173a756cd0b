// Where the heap gets its memory from. Each function that allocates returns NULL if it cannot.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    // The end of a slab is left to malloc, whose header for the next slab then fits there.
    SYSTEM_SLAB_OVERHEAD = 16,
    SYSTEM_LARGE_ARRAY = 256 << 10,
    SYSTEM_PAGE = 4 << 10,
};

void *system_allocate(size_t size);
// `size` is a power of two, and the slab's address is a multiple of it.
void *system_allocate_slab(size_t size);
void system_free(void *memory, size_t size);

// Makes sure that the process holds at most `allowance` bytes of what was freed, plus a constant.
void system_limit_freed(size_t allowance);

// Gives back some whole pages of a slab, whose contents are then lost. Returns false if it cannot.
bool system_release_pages(void *start, size_t size);

void *system_grow_array(void *array, size_t size, size_t new_size);
// Both sizes are above SYSTEM_LARGE_ARRAY. The array does not move.
bool system_shrink_array(void *array, size_t size, size_t new_size);
void system_free_array(void *array, size_t size);
