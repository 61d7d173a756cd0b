#include "vm/kernel/blas.h"

#if HAS_BLAS
#include <sys/mman.h>

enum {
    MOST_MULTIPLICATIONS_BY_HAND = 4096,
    BUFFER_SIZE = 129 << 20, // a little more than OpenBLAS maps on any processor
};

// OpenBLAS maps a buffer when it first needs one, and keeps it. If the mapping fails, as it may
// under `ulimit -v`, OpenBLAS tries again for ever. So we make sure that there is room, and have it
// take the room at once, by factoring the smallest matrix there is.
static bool map_buffer(void) {
    void *room =
        mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return false;
    munmap(room, BUFFER_SIZE);
    blas_switch_kernels();
    int order = 1, status;
    dpotrf_("U", &order, &(double){1}, &order, &status, 1);
    return true;
}

bool blas_is_worthwhile(double multiplications) {
    static bool has_buffer;
    if (multiplications <= MOST_MULTIPLICATIONS_BY_HAND)
        return false;
    if (!has_buffer)
        has_buffer = map_buffer();
    return has_buffer;
}
#endif
