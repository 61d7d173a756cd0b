// The meter of a run's memory, and the allocations that are too large for a slab.
//
// The limit has two promises to keep. The first is that the process holds at most a quarter more
// than the limit, plus a constant. So memory stays on the meter for as long as the heap keeps it,
// even if the program has dropped it, and the quarter covers what rounding to classes and to pages
// can waste. What the heap has freed, the C library is made to hand back before the limit is
// passed.
//
// The second promise is that dropped memory does not stop a run. So before it refuses anything, the
// heap gives back all that it can. For example, under a limit of 64 MB a program drops a chain of
// closures that took 40 MB, and then asks for a tensor of 38 MB. The closures' cells are still on
// the meter, so the tensor does not fit. The heap sweeps, finds that their slabs are empty, frees
// them, has the C library return their pages to the system, and then allocates the tensor.
#include "vm/heap.h"

#include "vm/heap/cells.h"
#include "vm/heap/system.h"

enum {
    SPARE_BYTES_AFTER_MISS = 8 << 20,
    LEAST_GROWTH_BETWEEN_SWEEPS = 4 << 20,
    SMALLEST_ARRAY_GROWTH = 2 << 10,
};

struct HeapBlock {
    _Alignas(HEAP_GRAIN) HeapBlock *previous;
    HeapBlock *next;
    size_t size; // of what follows
};

static void destroy_block(Heap *heap, HeapBlock *block) {
    *(block->previous ? &block->previous->next : &heap->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    heap->used -= sizeof *block + block->size;
    system_free(block, sizeof *block + block->size);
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
    cells_sweep(heap);
}

void heap_destroy(Heap *heap) {
    while (heap->blocks)
        destroy_block(heap, heap->blocks);
    cells_destroy(heap);
    *heap = (Heap){0};
}

static size_t room_in(const Heap *heap) {
    return heap->limit - heap->used;
}

// Gives back what is not in use, the cheapest first, until there is room for `size` bytes.
static bool make_room(Heap *heap, size_t size) {
    trim_spares(heap, 0);
    if (size > room_in(heap) && heap->relieve)
        heap->relieve(heap);
    if (size > room_in(heap))
        cells_sweep(heap);
    if (size > room_in(heap))
        cells_release_pages(heap);
    return size <= room_in(heap);
}

bool heap_charge(Heap *heap, size_t size) {
    if (size > room_in(heap) && !make_room(heap, size))
        return false;
    // A sweep takes time in proportion to the heap, so the heap must grow by half between two.
    if (heap->used + size > heap->next_sweep + LEAST_GROWTH_BETWEEN_SWEEPS) {
        cells_sweep(heap);
        heap->next_sweep = (heap->used + size) / 2 * 3;
    }
    heap->used += size;
    if (heap->used > heap->peak)
        heap->peak = heap->used;
    system_limit_freed(room_in(heap));
    return true;
}

static void *allocate_block(Heap *heap, size_t size) {
    for (size_t i = heap->spare_count; i-- > 0;)
        if (heap->spares[i]->size == size)
            return take_spare(heap, i) + 1;
    trim_spares(heap, SPARE_BYTES_AFTER_MISS);
    if (size > heap->limit || !heap_charge(heap, sizeof(HeapBlock) + size))
        return NULL;
    HeapBlock *block = system_allocate(sizeof *block + size);
    if (!block)
        return NULL;
    *block = (HeapBlock){.next = heap->blocks, .size = size};
    if (heap->blocks)
        heap->blocks->previous = block;
    heap->blocks = block;
    return block + 1;
}

static void free_block(Heap *heap, HeapBlock *block) {
    if (!HEAP_RECYCLES) {
        destroy_block(heap, block);
        return;
    }
    if (heap->spare_count == HEAP_SPARE_BLOCKS)
        destroy_block(heap, take_spare(heap, 0));
    heap->spares[heap->spare_count++] = block;
    heap->spare_bytes += block->size;
}

static bool is_cell(size_t size) {
    return HEAP_RECYCLES && size <= HEAP_LARGEST_CELL;
}

void *heap_allocate_slowly(Heap *heap, size_t size) {
    return is_cell(size) ? cells_allocate(heap, size) : allocate_block(heap, size);
}

void heap_free_slowly(Heap *heap, void *memory, size_t size) {
    if (is_cell(size))
        cells_free(heap, memory, size);
    else
        free_block(heap, (HeapBlock *)memory - 1);
}

// An array grows by a quarter, since all of its capacity counts, and by less near the limit.
void *heap_grow_array(Heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size) {
    size_t extra = *capacity / 4 + SMALLEST_ARRAY_GROWTH / item_size;
    size_t share_of_room = (room_in(heap) + heap->spare_bytes) / item_size / 4;
    if (extra > share_of_room)
        extra = share_of_room;
    if (extra < needed - *capacity)
        extra = needed - *capacity;
    if (extra > heap->limit / item_size || !heap_charge(heap, extra * item_size))
        return NULL;
    void *grown = system_grow_array(items, *capacity * item_size, (*capacity + extra) * item_size);
    if (grown)
        *capacity += extra;
    return grown;
}

void heap_shrink_array(Heap *heap, void *items, size_t *capacity, size_t needed, size_t item_size) {
    if (needed <= SYSTEM_LARGE_ARRAY / item_size)
        needed = SYSTEM_LARGE_ARRAY / item_size + 1;
    if (needed < *capacity &&
        system_shrink_array(items, *capacity * item_size, needed * item_size)) {
        heap->used -= (*capacity - needed) * item_size;
        *capacity = needed;
    }
}

void heap_free_array(Heap *heap, void *items, size_t capacity, size_t item_size) {
    if (heap)
        heap->used -= capacity * item_size;
    system_free_array(items, capacity * item_size);
}
