// Stands in for what Debian does not build for WebAssembly: the C++ library's conversions of
// floats, and nettle's base64. The C library or the host does the work instead.
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/data/base64.h"
#include "api/data/decimal.h"
#include "base/shortest.h"
#include "playground/wasm/module.h"

// Each returns the number of bytes that it wrote. The last returns -1 for malformed text.
IMPORT(shortest_digits) size_t host_shortest_digits(char *out, double value, bool scientific);
IMPORT(base64_encode) size_t host_base64_encode(char *out, const char *bytes, size_t size);
IMPORT(base64_decode) long host_base64_decode(char *out, const char *text, size_t size);

size_t shortest_digits(char *out, size_t capacity, double value, bool scientific) {
    (void)capacity; // no double takes more than 24 bytes
    return host_shortest_digits(out, value, scientific);
}

// strtod reads more forms than decimal_read may, so those are refused first.
DecimalOutcome decimal_read(const char *text, size_t size, double *value) {
    char copy[DECIMAL_MAX_SIZE + 1] = "", *end;
    memcpy(copy, text, size);
    if (size == 0 || copy[0] == '+' || strpbrk(copy, "xX \t\n\v\f\r"))
        return DECIMAL_MALFORMED;
    errno = 0;
    *value = strtod(copy, &end);
    if (end != copy + size)
        return DECIMAL_MALFORMED;
    return errno == ERANGE && (*value == 0 || isinf(*value)) ? DECIMAL_OUT_OF_RANGE : DECIMAL_READ;
}

bool base64_read(Buffer *out, Text text) {
    size_t start = out->size;
    char *space = buffer_extend(out, text.size);
    long size = space ? host_base64_decode(space, text.data, text.size) : -1;
    out->size = start + (size > 0 ? (size_t)size : 0);
    return size >= 0;
}

void base64_write(Buffer *out, Text bytes) {
    char *space = buffer_extend(out, (bytes.size + 2) / 3 * 4);
    if (space)
        host_base64_encode(space, bytes.data, bytes.size);
}
