// Borrowed runs of bytes, and UTF-8. A Text owns nothing and need not end in NUL.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

typedef struct {
    const char *data;
    size_t size;
} Text;

// The two arguments that "%.*s" takes.
#define TEXT_ARG(text) (int)(text).size, (text).data

Text text_of(const char *string);
bool text_equal(Text a, Text b);
bool text_starts_with(Text text, const char *prefix);
uint64_t text_hash(Text text);

// The bytes of a leading byte order mark: 3 or 0.
size_t text_bom_size(Text text);

// Decodes the code point at `offset` and returns its bytes, or 0 if it is not valid UTF-8.
size_t text_decode(Text text, size_t offset, uint32_t *code_point);

static inline bool text_is_continuation(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}
