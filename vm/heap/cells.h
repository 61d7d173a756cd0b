// The heap's allocations of up to HEAP_LARGEST_CELL bytes.
#pragma once

#include "vm/heap.h"

// Returns NULL if the cell does not fit.
void *cells_allocate(Heap *heap, size_t size);
void cells_free(Heap *heap, HeapCell *cell, size_t size);

// Frees every slab whose cells are all free.
void cells_sweep(Heap *heap);
// Gives back the pages of other slabs that hold only free cells.
void cells_release_pages(Heap *heap);
void cells_destroy(Heap *heap);
