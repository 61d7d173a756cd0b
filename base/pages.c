#include "base/pages.h"

#ifdef __linux__
#include <stdint.h>
#include <sys/mman.h>

static size_t round_up(size_t size) {
    return (size + PAGES_HUGE - 1) / PAGES_HUGE * PAGES_HUGE;
}

// A huge page must be aligned to its size, so this maps one more than it needs and trims both ends.
void *pages_map_huge(size_t size) {
    size = round_up(size);
    char *mapped =
        mmap(NULL, size + PAGES_HUGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    size_t skipped = round_up((uintptr_t)mapped) - (uintptr_t)mapped;
    if (skipped)
        munmap(mapped, skipped);
    munmap(mapped + skipped + size, PAGES_HUGE - skipped);
    madvise(mapped + skipped, size, MADV_HUGEPAGE);
    return mapped + skipped;
}

void pages_unmap(void *pages, size_t size) {
    munmap(pages, round_up(size));
}
#else
void *pages_map_huge(size_t size) {
    (void)size;
    return NULL;
}

void pages_unmap(void *pages, size_t size) {
    (void)pages;
    (void)size;
}
#endif
