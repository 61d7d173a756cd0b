// The memory of one run, under one limit. Destroying the heap frees everything still in it, so a
// run that ends in an error has nothing to unwind. heap/heap.c explains how the limit is kept.
#pragma once

#include "base/text.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// AddressSanitizer must see each allocation come and go.
#ifdef __SANITIZE_ADDRESS__
#define HEAP_RECYCLES 0
#else
#define HEAP_RECYCLES 1
#endif

// An allocation is a cell of a slab, or above HEAP_LARGEST_CELL a block of its own. Cells come in
// classes of one size each. The small classes are HEAP_GRAIN apart, and above them there are eight
// classes to each doubling of the size.
enum {
    HEAP_GRAIN = 16,
    HEAP_LARGEST_SMALL_CELL = 1 << 10,
    HEAP_LARGEST_CELL = 32 << 10,
    HEAP_CLASSES = 1 + HEAP_LARGEST_SMALL_CELL / HEAP_GRAIN + 5 * 8,
    HEAP_SPARE_BLOCKS = 32,
};

typedef struct HeapBlock HeapBlock;
typedef struct HeapSlab HeapSlab;
typedef struct HeapCell {
    struct HeapCell *next;
} HeapCell;

// A heap is empty when zeroed, apart from its limit. It may be moved.
typedef struct Heap {
    HeapCell *free_cells[HEAP_CLASSES];
    HeapSlab *slabs[HEAP_CLASSES]; // new cells are cut from the first of each list
    char *nursery;                 // holds the first few small cells, of any class
    size_t nursery_used;
    HeapBlock *blocks;
    // Freed blocks, oldest first. A loop asks for the same sizes again, and fresh pages cost more
    // than most kernels do.
    HeapBlock *spares[HEAP_SPARE_BLOCKS];
    size_t spare_count, spare_bytes;
    size_t used, peak, limit; // `used` includes free cells and spare blocks
    size_t next_sweep;        // empty slabs are looked for when `used` passes this
    // If it is set, this is called when memory is short, and may shrink arrays.
    void (*relieve)(struct Heap *heap);
} Heap;

void heap_destroy(Heap *heap);
// Gives back the spare blocks and the empty slabs.
void heap_drop_spares(Heap *heap);

// Counts memory that was allocated elsewhere. Returns false if it does not fit.
bool heap_charge(Heap *heap, size_t size);

void *heap_allocate_slowly(Heap *heap, size_t size);
void heap_free_slowly(Heap *heap, void *memory, size_t size);

// The memory is aligned to HEAP_GRAIN, and is not zeroed. Returns NULL if it does not fit.
ALWAYS_INLINE void *heap_allocate(Heap *heap, size_t size) {
    if (HEAP_RECYCLES && size <= HEAP_LARGEST_SMALL_CELL) {
        HeapCell **list = &heap->free_cells[(size + HEAP_GRAIN - 1) / HEAP_GRAIN], *cell = *list;
        if (LIKELY(cell)) {
            *list = cell->next;
            return cell;
        }
    }
    return heap_allocate_slowly(heap, size);
}

// `size` is what was asked for.
ALWAYS_INLINE void heap_free(Heap *heap, void *memory, size_t size) {
    if (HEAP_RECYCLES && size <= HEAP_LARGEST_SMALL_CELL) {
        HeapCell **list = &heap->free_cells[(size + HEAP_GRAIN - 1) / HEAP_GRAIN], *cell = memory;
        cell->next = *list;
        *list = cell;
    } else {
        heap_free_slowly(heap, memory, size);
    }
}

// An array counts against the heap that grew it, but belongs to its owner, who must free it with
// one of the functions below and never with `free`. It starts as NULL with a capacity of 0.

// Grows an array to at least `needed` items. Returns where it now is, or NULL with the array as it
// was.
void *heap_grow_array(Heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size);
// Gives back what a large array holds beyond `needed` items. The array does not move.
void heap_shrink_array(Heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size);
// `heap` is NULL if the array has outlived it.
void heap_free_array(Heap *heap, void *items, size_t capacity, size_t item_size);
