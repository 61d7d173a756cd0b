#include "vm/heap/system.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#ifndef __wasi__
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

// malloc keeps the pages of what is freed, which makes their reuse cheap. But a hole that is too
// small for what comes later is never reused, and malloc does not say how much it keeps. So we
// count all that was freed since malloc last returned its pages. The count outlasts a heap, as they
// do.
static size_t freed_bytes;

enum { LEAST_BYTES_TO_RETURN = 4 << 20 };

void *system_allocate(size_t size) {
    return malloc(size);
}

void *system_allocate_slab(size_t size) {
    void *slab;
    return posix_memalign(&slab, size, size - SYSTEM_SLAB_OVERHEAD) == 0 ? slab : NULL;
}

void system_free(void *memory, size_t size) {
    free(memory);
    freed_bytes += size;
}

void system_limit_freed(size_t allowance) {
    if (freed_bytes <= allowance || freed_bytes <= LEAST_BYTES_TO_RETURN)
        return;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    freed_bytes = 0;
}

#ifdef __wasi__
// WebAssembly has no mappings. Its realloc shrinks a block by splitting it where it lies.

bool system_release_pages(__attribute__((unused)) void *start,
                          __attribute__((unused)) size_t size) {
    return false;
}

void *system_grow_array(void *array, __attribute__((unused)) size_t size, size_t new_size) {
    return realloc(array, new_size);
}

bool system_shrink_array(void *array, __attribute__((unused)) size_t size, size_t new_size) {
    void *shrunk = realloc(array, new_size);
    assert(shrunk == array);
    return shrunk == array;
}

void system_free_array(void *array, size_t size) {
    system_free(array, size);
}

#else
// With larger pages than ours, madvise would round the size up and wipe cells that are in use.
bool system_release_pages(void *start, size_t size) {
    return getpagesize() == SYSTEM_PAGE && madvise(start, size, MADV_DONTNEED) == 0;
}

// A large array is a mapping of its own. realloc might copy it, and so hold it twice for a moment.

void *system_grow_array(void *array, size_t size, size_t new_size) {
    if (new_size <= SYSTEM_LARGE_ARRAY)
        return realloc(array, new_size);
    bool is_mapped = size > SYSTEM_LARGE_ARRAY;
    void *grown = is_mapped ? mremap(array, size, new_size, MREMAP_MAYMOVE)
                            : mmap(NULL, new_size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED)
        return NULL;
    if (!is_mapped && array) {
        memcpy(grown, array, size);
        system_free(array, size);
    }
    return grown;
}

bool system_shrink_array(void *array, size_t size, size_t new_size) {
    return mremap(array, size, new_size, 0) != MAP_FAILED;
}

void system_free_array(void *array, size_t size) {
    if (size > SYSTEM_LARGE_ARRAY)
        munmap(array, size);
    else
        system_free(array, size);
}
#endif
