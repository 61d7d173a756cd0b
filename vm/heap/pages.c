// The heap's last resort: it gives back the free pages of slabs that are still partly in use.
//
// A page can go once every byte of it is in a free cell. A free cell holds a link of its list, so
// each cell that touches such a page is first retired: it leaves the list, and is never used again.
// For example, take three cells of 6 KB from the start of a page, of which only the first is in
// use. The pages from 8 KB to 16 KB are given back, and the other two cells are retired. The slab
// itself is freed as usual, when the first cell is.
#include "vm/heap/cells.h"
#include "vm/heap/slab.h"

// The value of `retired` for a page that has been given back.
enum { RELEASED = UINT16_MAX };

// The bytes that a cell takes in its slab.
typedef struct {
    HeapSlab *slab;
    size_t start, end;
} Extent;

// A cell of the nursery has an empty extent.
static Extent extent_of(const Heap *heap, HeapCell *cell, size_t cell_size) {
    HeapSlab *slab = slab_of(heap, cell, slab_size_for(cell_size));
    size_t start = slab ? (size_t)((char *)cell - (char *)slab) : 0;
    return (Extent){slab, start, slab ? start + cell_size : 0};
}

// Takes from an extent the part that lies in its first page. Returns NULL if nothing is left.
static SlabPage *next_page(Extent *rest, uint16_t *bytes) {
    if (rest->start == rest->end)
        return NULL;
    size_t page = rest->start / SYSTEM_PAGE, page_end = (page + 1) * SYSTEM_PAGE;
    *bytes = (uint16_t)((rest->end < page_end ? rest->end : page_end) - rest->start);
    rest->start += *bytes;
    return &rest->slab->pages[page];
}

static void count_as_free(Extent cell) {
    uint16_t bytes;
    for (SlabPage *page; (page = next_page(&cell, &bytes));)
        page->free += bytes;
}

static bool touches_unused_page(Extent cell) {
    uint16_t bytes;
    for (SlabPage *page; (page = next_page(&cell, &bytes));)
        if (page->free + page->retired == SYSTEM_PAGE)
            return true;
    return false;
}

static void retire(Extent cell) {
    uint16_t bytes;
    for (SlabPage *page; (page = next_page(&cell, &bytes));) {
        page->free -= bytes;
        page->retired += bytes;
    }
    cell.slab->retired++;
}

// Gives back each run of retired pages, and takes its share of the slab's charge off the meter.
static void release_retired(Heap *heap, HeapSlab *slab, size_t page_count) {
    size_t run = 0;
    for (size_t i = 0; i < page_count; i++) { // the last page is never all cells, so it ends a run
        slab->pages[i].free = 0;
        if (slab->pages[i].retired == SYSTEM_PAGE) {
            slab->pages[i].retired = RELEASED;
            run += SYSTEM_PAGE;
            continue;
        }
        if (run && system_release_pages((char *)slab + i * SYSTEM_PAGE - run, run)) {
            uint32_t share = (uint32_t)((uint64_t)slab->charged * run / slab->held);
            slab->held -= (uint32_t)run;
            slab->charged -= share;
            heap->used -= share;
        }
        run = 0;
    }
}

static void release_class(Heap *heap, size_t size_class) {
    size_t cell_size = slab_cell_size(size_class);
    for (HeapCell *cell = heap->free_cells[size_class]; cell; cell = cell->next)
        count_as_free(extent_of(heap, cell, cell_size));
    for (HeapCell **link = &heap->free_cells[size_class]; *link;) {
        Extent cell = extent_of(heap, *link, cell_size);
        if (touches_unused_page(cell)) {
            retire(cell);
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
    for (HeapSlab *slab = heap->slabs[size_class]; slab; slab = slab->next)
        release_retired(heap, slab, slab_size_for(cell_size) / SYSTEM_PAGE);
}

void cells_release_pages(Heap *heap) {
    for (size_t size_class = 0; size_class < HEAP_CLASSES; size_class++)
        if (heap->free_cells[size_class])
            release_class(heap, size_class);
}
