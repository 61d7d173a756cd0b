// Cells are cut from slabs, and a slab holds cells of one class only. So a program that drops its
// tensors of one size leaves whole slabs empty, whatever it keeps of other sizes.
//
// A freed cell just goes on the list of its class, and its slab is not told. That keeps the common
// case to a few instructions, and leaves the counting to a sweep. A slab's address is a multiple of
// its size, so the sweep finds a cell's slab by rounding the cell's address down. For example, the
// cell at 0x3A0150 is in the 64 KB slab at 0x3A0000. If 200 cells have been cut from that slab and
// the sweep meets 200 of them on the list, the slab is empty and is freed.
#include "vm/heap/cells.h"

#include <string.h>

#include "vm/heap/slab.h"

// A slab for each class would cost a short run more page faults than all its other work. So the
// first cells share one small nursery, which is never swept.
enum { NURSERY_SIZE = 4 << 10 };

// The sizes from 2^k + 1 to 2^(k+1) are told apart by the three bits after the leading one.
static size_t class_of(size_t size) {
    if (size <= HEAP_LARGEST_SMALL_CELL)
        return (size + HEAP_GRAIN - 1) / HEAP_GRAIN;
    size_t doublings = 31 - (size_t)__builtin_clz((unsigned)(size - 1) / HEAP_LARGEST_SMALL_CELL);
    size_t eighth = HEAP_LARGEST_SMALL_CELL / 8;
    return LAST_SMALL_CLASS + 1 + 8 * doublings + ((size - 1) >> doublings) / eighth % 8;
}

static void *cut_from_nursery(Heap *heap, size_t cell_size) {
    if (!heap->nursery && !(heap->nursery = system_allocate(NURSERY_SIZE)))
        return NULL;
    heap->nursery_used += cell_size;
    return heap->nursery + heap->nursery_used - cell_size;
}

static void *cut_from_slab(Heap *heap, size_t size_class, size_t charged) {
    size_t cell_size = slab_cell_size(size_class), slab_size = slab_size_for(cell_size);
    size_t header_size = sizeof(HeapSlab) + slab_size / SYSTEM_PAGE * sizeof(SlabPage);
    HeapSlab *slab = heap->slabs[size_class];
    if (!slab || header_size + (slab->cut + 1) * cell_size > slab_size - SYSTEM_SLAB_OVERHEAD) {
        if (!(slab = system_allocate_slab(slab_size)))
            return NULL;
        memset(slab, 0, header_size);
        slab->next = heap->slabs[size_class];
        heap->slabs[size_class] = slab;
    }
    slab->held += (uint32_t)cell_size;
    slab->charged += (uint32_t)charged;
    return (char *)slab + header_size + slab->cut++ * cell_size;
}

// The meter counts the size that was asked for, so a program is not charged for our rounding.
void *cells_allocate(Heap *heap, size_t size) {
    size_t size_class = class_of(size);
    HeapCell *cell = heap->free_cells[size_class];
    if (cell) {
        heap->free_cells[size_class] = cell->next;
        return cell;
    }
    bool is_small = size_class <= LAST_SMALL_CLASS;
    size = is_small ? slab_cell_size(size_class) : size;
    if (!heap_charge(heap, size)) // this may sweep, so it comes before any look at the slabs
        return NULL;
    return is_small && heap->nursery_used + size <= NURSERY_SIZE
               ? cut_from_nursery(heap, size)
               : cut_from_slab(heap, size_class, size);
}

void cells_free(Heap *heap, HeapCell *cell, size_t size) {
    HeapCell **list = &heap->free_cells[class_of(size)];
    cell->next = *list;
    *list = cell;
}

static bool is_empty(const HeapSlab *slab) {
    return slab->free + slab->retired == slab->cut;
}

static void sweep_class(Heap *heap, size_t size_class) {
    size_t slab_size = slab_size_for(slab_cell_size(size_class)), empty_slabs = 0;
    for (HeapCell *cell = heap->free_cells[size_class]; cell; cell = cell->next) {
        HeapSlab *slab = slab_of(heap, cell, slab_size);
        if (slab) {
            slab->free++;
            empty_slabs += is_empty(slab);
        }
    }
    for (HeapCell **link = &heap->free_cells[size_class]; empty_slabs && *link;) {
        const HeapSlab *slab = slab_of(heap, *link, slab_size);
        if (slab && is_empty(slab))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    for (HeapSlab **link = &heap->slabs[size_class], *slab; (slab = *link);) {
        if (is_empty(slab)) {
            *link = slab->next;
            heap->used -= slab->charged;
            system_free(slab, slab_size);
        } else {
            slab->free = 0;
            link = &slab->next;
        }
    }
}

void cells_sweep(Heap *heap) {
    for (size_t size_class = 0; size_class < HEAP_CLASSES; size_class++)
        if (heap->free_cells[size_class])
            sweep_class(heap, size_class);
}

void cells_destroy(Heap *heap) {
    for (size_t size_class = 0; size_class < HEAP_CLASSES; size_class++) {
        for (HeapSlab *slab = heap->slabs[size_class], *next; slab; slab = next) {
            next = slab->next;
            system_free(slab, slab_size_for(slab_cell_size(size_class)));
        }
    }
    system_free(heap->nursery, heap->nursery_used);
}
