// Cells are cut from slabs, and a slab holds cells of one class only. So a program that drops its
// tensors of one size leaves whole slabs empty, whatever it keeps of other sizes.
//
// A freed cell just goes on the list of its class, and its slab is not told. That keeps the common
// case to a few instructions, and leaves the counting to a sweep. A slab's address is a multiple of
// its size, so the sweep finds a cell's slab by rounding the cell's address down. For example, the
// cell at 0x3A0150 is in the 64 KB slab at 0x3A0000. If 200 cells have been cut from that slab and
// the sweep meets 200 of them on the list, the slab is empty and is freed.
#include "vm/heap/cells.h"

#include "vm/heap/system.h"

enum {
    LAST_SMALL_CLASS = HEAP_LARGEST_SMALL_CELL / HEAP_GRAIN,
    // A slab for each class would cost a short run more page faults than all its other work. So the
    // first cells share one small nursery, which is never swept.
    NURSERY_SIZE = 4 << 10,
};

struct HeapSlab {
    _Alignas(HEAP_GRAIN) HeapSlab *next;
    uint32_t cut;     // how many cells have been cut from it
    uint32_t charged; // the bytes that those cells put on the meter
    uint32_t free;    // how many of them the sweep has met; 0 between sweeps
};

// The sizes from 2^k + 1 to 2^(k+1) are told apart by the three bits after the leading one.
static size_t class_of(size_t size) {
    if (size <= HEAP_LARGEST_SMALL_CELL)
        return (size + HEAP_GRAIN - 1) / HEAP_GRAIN;
    size_t doublings = 31 - (size_t)__builtin_clz((unsigned)(size - 1) / HEAP_LARGEST_SMALL_CELL);
    size_t eighth = HEAP_LARGEST_SMALL_CELL / 8;
    return LAST_SMALL_CLASS + 1 + 8 * doublings + ((size - 1) >> doublings) / eighth % 8;
}

static size_t cell_size_of(size_t size_class) {
    if (size_class <= LAST_SMALL_CLASS)
        return (size_class ? size_class : 1) * HEAP_GRAIN;
    size_t step = size_class - LAST_SMALL_CLASS - 1;
    return (HEAP_LARGEST_SMALL_CELL + (step % 8 + 1) * HEAP_LARGEST_SMALL_CELL / 8) << step / 8;
}

// A slab is at least sixteen times as large as its cells, so that little is left over at its end.
static size_t slab_size_of(size_t size_class) {
    size_t cell_size = cell_size_of(size_class);
    return cell_size <= 2 << 10 ? 64 << 10 : cell_size <= 8 << 10 ? 128 << 10 : 512 << 10;
}

static void *cut_from_nursery(Heap *heap, size_t cell_size) {
    if (!heap->nursery && !(heap->nursery = system_allocate(NURSERY_SIZE)))
        return NULL;
    heap->nursery_used += cell_size;
    return heap->nursery + heap->nursery_used - cell_size;
}

static void *cut_from_slab(Heap *heap, size_t size_class, size_t charged) {
    size_t cell_size = cell_size_of(size_class), slab_size = slab_size_of(size_class);
    HeapSlab *slab = heap->slabs[size_class];
    if (!slab || sizeof *slab + (slab->cut + 1) * cell_size > slab_size - SYSTEM_SLAB_OVERHEAD) {
        if (!(slab = system_allocate_slab(slab_size)))
            return NULL;
        *slab = (HeapSlab){.next = heap->slabs[size_class]};
        heap->slabs[size_class] = slab;
    }
    slab->charged += (uint32_t)charged;
    return (char *)(slab + 1) + slab->cut++ * cell_size;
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
    size = is_small ? cell_size_of(size_class) : size;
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

// Returns NULL for a cell of the nursery.
static HeapSlab *slab_of(const Heap *heap, HeapCell *cell, size_t slab_size) {
    if ((uintptr_t)cell - (uintptr_t)heap->nursery < heap->nursery_used)
        return NULL;
    return (HeapSlab *)((char *)cell - ((uintptr_t)cell & (slab_size - 1)));
}

static void sweep_class(Heap *heap, size_t size_class) {
    size_t slab_size = slab_size_of(size_class), empty_slabs = 0;
    for (HeapCell *cell = heap->free_cells[size_class]; cell; cell = cell->next) {
        HeapSlab *slab = slab_of(heap, cell, slab_size);
        empty_slabs += slab && ++slab->free == slab->cut;
    }
    for (HeapCell **link = &heap->free_cells[size_class]; empty_slabs && *link;) {
        const HeapSlab *slab = slab_of(heap, *link, slab_size);
        if (slab && slab->free == slab->cut)
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    for (HeapSlab **link = &heap->slabs[size_class], *slab; (slab = *link);) {
        if (slab->free == slab->cut) {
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
            system_free(slab, slab_size_of(size_class));
        }
    }
    system_free(heap->nursery, heap->nursery_used);
}
