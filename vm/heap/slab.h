// A slab: a header, and then cells of one class. Its address is a multiple of its size.
#pragma once

#include "vm/heap.h"
#include "vm/heap/system.h"

enum { LAST_SMALL_CLASS = HEAP_LARGEST_SMALL_CELL / HEAP_GRAIN };

// How many bytes of one page are in cells of each kind. pages.c explains them.
typedef struct {
    uint16_t free, retired;
} SlabPage;

struct HeapSlab {
    HeapSlab *next;
    uint32_t cut;     // how many cells have been cut from it
    uint32_t retired; // how many of those will never be used again
    uint32_t free;    // how many the sweep has met; 0 between sweeps
    uint32_t held;    // the bytes of the cut cells, less the pages that were given back
    uint32_t charged; // what those bytes put on the meter
    _Alignas(HEAP_GRAIN) SlabPage pages[];
};

static inline size_t slab_cell_size(size_t size_class) {
    if (size_class <= LAST_SMALL_CLASS)
        return (size_class ? size_class : 1) * HEAP_GRAIN;
    size_t step = size_class - LAST_SMALL_CLASS - 1;
    return (HEAP_LARGEST_SMALL_CELL + (step % 8 + 1) * HEAP_LARGEST_SMALL_CELL / 8) << step / 8;
}

// A slab is about sixteen times as large as its cells or more, so little is left over at its end.
static inline size_t slab_size_for(size_t cell_size) {
    return cell_size <= 2 << 10 ? 64 << 10 : cell_size <= 8 << 10 ? 128 << 10 : 512 << 10;
}

// Returns NULL for a cell of the nursery.
static inline HeapSlab *slab_of(const Heap *heap, HeapCell *cell, size_t slab_size) {
    if ((uintptr_t)cell - (uintptr_t)heap->nursery < heap->nursery_used)
        return NULL;
    return (HeapSlab *)((char *)cell - ((uintptr_t)cell & (slab_size - 1)));
}
