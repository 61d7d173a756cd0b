// The C++ library's shortest round-trip conversion, which the C library lacks.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// Writes a finite value, without a NUL, and returns its length.
size_t shortest_digits(char *out, size_t capacity, double value, bool scientific);

#ifdef __cplusplus
}
#endif
