#include "vm/heap.h"

#include <stdlib.h>
#include <string.h>

enum {
    // With the header of a block and of a tensor before them, elements start a cache line.
    BLOCK_ALIGNMENT = HEAP_RECYCLES ? 64 : 1,
    SMALLEST_SLAB = 2 << 10,
    LARGEST_SLAB = 256 << 10,
    SPARE_BYTES_AFTER_MISS = 8 << 20,
    SMALLEST_ARRAY_GROWTH = 2 << 10,
};

struct HeapBlock {
    HeapBlock *previous, *next;
    void *allocation;
    size_t size;
};

enum { BLOCK_OVERHEAD = sizeof(HeapBlock) + BLOCK_ALIGNMENT - 1 };

static void destroy_block(Heap *heap, HeapBlock *block) {
    *(block->previous ? &block->previous->next : &heap->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    heap->used -= block->size + BLOCK_OVERHEAD;
    free(block->allocation);
}

static HeapBlock *take_spare(Heap *heap, size_t index) {
    HeapBlock *block = heap->spares[index];
    heap->spare_bytes -= block->size;
    for (heap->spare_count--; index < heap->spare_count; index++)
        heap->spares[index] = heap->spares[index + 1];
    return block;
}

static void trim_spares(Heap *heap, size_t bytes) {
    while (heap->spare_bytes > bytes)
        destroy_block(heap, take_spare(heap, 0));
}

void heap_drop_spares(Heap *heap) {
    trim_spares(heap, 0);
}

void heap_destroy(Heap *heap) {
    for (HeapBlock *block = heap->blocks, *next; block; block = next) {
        next = block->next;
        free(block->allocation);
    }
    *heap = (Heap){0};
}

size_t heap_room(const Heap *heap) {
    return heap->limit - heap->used + heap->spare_bytes;
}

bool heap_charge(Heap *heap, size_t size) {
    if (size > heap->limit - heap->used)
        heap_drop_spares(heap);
    if (size > heap->limit - heap->used)
        return false;
    heap->used += size;
    if (heap->used > heap->peak)
        heap->peak = heap->used;
    return true;
}

static void *new_block(Heap *heap, size_t size) {
    if (size > SIZE_MAX / 2 || !heap_charge(heap, size + BLOCK_OVERHEAD))
        return NULL;
    char *allocation = malloc(size + BLOCK_OVERHEAD);
    if (!allocation)
        return NULL;
    HeapBlock *block = (HeapBlock *)(allocation + -(uintptr_t)allocation % BLOCK_ALIGNMENT);
    *block = (HeapBlock){.next = heap->blocks, .allocation = allocation, .size = size};
    if (heap->blocks)
        heap->blocks->previous = block;
    heap->blocks = block;
    return block + 1;
}

static void *new_cell(Heap *heap, size_t size) {
    size = (size + HEAP_GRAIN - 1) / HEAP_GRAIN * HEAP_GRAIN;
    if (size > heap->slab_size) {
        size_t slab_size = SMALLEST_SLAB + heap->used / 16;
        slab_size = slab_size < LARGEST_SLAB ? slab_size : LARGEST_SLAB;
        char *slab = new_block(heap, slab_size);
        if (!slab)
            return NULL;
        heap->slab = slab;
        heap->slab_size = slab_size;
    }
    heap->slab += size;
    heap->slab_size -= size;
    return heap->slab - size;
}

void *heap_allocate_slowly(Heap *heap, size_t size) {
    if (HEAP_RECYCLES && size <= HEAP_LARGEST_CELL)
        return new_cell(heap, size);
    for (size_t i = heap->spare_count; i-- > 0;)
        if (heap->spares[i]->size == size)
            return take_spare(heap, i) + 1;
    trim_spares(heap, SPARE_BYTES_AFTER_MISS);
    return new_block(heap, size);
}

void heap_free_block(Heap *heap, void *memory) {
    HeapBlock *block = (HeapBlock *)memory - 1;
    if (!HEAP_RECYCLES) {
        destroy_block(heap, block);
        return;
    }
    if (heap->spare_count == HEAP_SPARE_BLOCKS)
        destroy_block(heap, take_spare(heap, 0));
    heap->spares[heap->spare_count++] = block;
    heap->spare_bytes += block->size;
}

// It grows by a quarter, since all of the capacity counts, and by less when the limit is near.
void *heap_grow_array(Heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t room = heap_room(heap) / item_size;
    size_t extra = *capacity / 4 + SMALLEST_ARRAY_GROWTH / item_size;
    if (extra > room / 4)
        extra = room / 4;
    if (extra < needed - *capacity)
        extra = needed - *capacity;
    if (extra > room || !heap_charge(heap, extra * item_size))
        return NULL;
    void *grown = realloc(items, (*capacity + extra) * item_size);
    if (grown)
        *capacity += extra;
    return grown;
}

void heap_free_array(Heap *heap, void *items, size_t capacity, size_t item_size) {
    heap->used -= capacity * item_size;
    free(items);
}
