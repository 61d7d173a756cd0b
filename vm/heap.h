// The memory of one run, under one limit. Freeing the heap frees every block still in it, so a run
// that fails has nothing to unwind.
#pragma once

#include "base/text.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// AddressSanitizer must see each block come and go.
#ifdef __SANITIZE_ADDRESS__
#define HEAP_RECYCLES 0
#else
#define HEAP_RECYCLES 1
#endif

enum { HEAP_GRAIN = 16, HEAP_LARGEST_CELL = 1024, HEAP_SPARE_BLOCKS = 32 };

typedef struct HeapBlock HeapBlock;
typedef struct HeapCell {
    struct HeapCell *next;
} HeapCell;

// Empty when zeroed, apart from its limit. It may be moved.
typedef struct {
    HeapCell *free_cells[HEAP_LARGEST_CELL / HEAP_GRAIN + 1];
    char *slab; // what is left of the block that cells are cut from
    size_t slab_size;
    HeapBlock *blocks;
    // Freed blocks, oldest first. A loop asks for the same sizes again, and fresh pages cost more
    // than most kernels do.
    HeapBlock *spares[HEAP_SPARE_BLOCKS];
    size_t spare_count, spare_bytes;
    size_t used, peak, limit;
} Heap;

void heap_destroy(Heap *heap);
void heap_drop_spares(Heap *heap);

// Counts memory that was allocated elsewhere. False if it does not fit.
bool heap_charge(Heap *heap, size_t size);
// What could still be allocated.
size_t heap_room(const Heap *heap);

void *heap_allocate_slowly(Heap *heap, size_t size);
void heap_free_block(Heap *heap, void *memory);

// Not zeroed. NULL if it does not fit.
ALWAYS_INLINE void *heap_allocate(Heap *heap, size_t size) {
    if (HEAP_RECYCLES && size <= HEAP_LARGEST_CELL) {
        HeapCell **list = &heap->free_cells[(size + HEAP_GRAIN - 1) / HEAP_GRAIN], *cell = *list;
        if (LIKELY(cell)) {
            *list = cell->next;
            return cell;
        }
    }
    return heap_allocate_slowly(heap, size);
}

// `size` is what was asked for, and not 0.
ALWAYS_INLINE void heap_free(Heap *heap, void *memory, size_t size) {
    if (HEAP_RECYCLES && size <= HEAP_LARGEST_CELL) {
        HeapCell **list = &heap->free_cells[(size + HEAP_GRAIN - 1) / HEAP_GRAIN], *cell = memory;
        cell->next = *list;
        *list = cell;
    } else {
        heap_free_block(heap, memory);
    }
}

// Grows a malloc'd array, which its owner frees, to at least `needed` items and counts the growth.
// Returns where it now is, or NULL with the array as it was.
void *heap_grow_array(Heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size);
void heap_free_array(Heap *heap, void *items, size_t capacity, size_t item_size);
