// Zeroed memory in huge pages, which the kernel hands out many times faster than ordinary ones.
#pragma once

#include <stddef.h>

enum { PAGES_HUGE = 2 << 20 };

// NULL if the memory cannot be had, or if the system cannot map any.
void *pages_map_huge(size_t size);
void pages_unmap(void *pages, size_t size);
