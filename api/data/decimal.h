// The C++ library's conversion from decimal digits, which is several times as fast as strtod.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// The exact decimal form of any double is shorter than this, and no longer text may be passed.
enum { DECIMAL_MAX_SIZE = 1100 };

typedef enum { DECIMAL_READ, DECIMAL_MALFORMED, DECIMAL_OUT_OF_RANGE } DecimalOutcome;

// Reads all of the text as one number, such as `-1.5e3`, `inf` or `nan`. It takes no plus sign
// before the number, and no white space.
DecimalOutcome decimal_read(const char *text, size_t size, double *value);

#ifdef __cplusplus
}
#endif
