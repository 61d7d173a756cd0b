// A growable run of bytes, empty when zeroed. Its owner calls buffer_free.
//
// A write that passes `limit` or finds no memory sets `failed`, and later writes do nothing, so a
// writer tests once, at the end. Numbers are written big-endian, as Reader reads them.
#pragma once

#include "base/text.h"

typedef struct {
    char *data;
    size_t size, capacity;
    size_t limit; // 0 for none
    bool failed;
} Buffer;

void buffer_free(Buffer *buffer);

// The contents, followed by a NUL, until the next write.
Text buffer_text(const Buffer *buffer);

// Adds `size` bytes for the caller to fill. NULL once the buffer has failed.
char *buffer_extend(Buffer *buffer, size_t size);

void buffer_add(Buffer *buffer, Text text);
void buffer_add_string(Buffer *buffer, const char *string);
void buffer_add_char(Buffer *buffer, char c);
void buffer_repeat(Buffer *buffer, char c, size_t count);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

void buffer_add_u8(Buffer *buffer, uint8_t value);
void buffer_add_u32(Buffer *buffer, uint32_t value);
void buffer_add_u64(Buffer *buffer, uint64_t value);
void buffer_add_double(Buffer *buffer, double value);
// A 32-bit length, then the bytes.
void buffer_add_sized(Buffer *buffer, Text text);
// Overwrites four bytes that were written before.
void buffer_set_u32(Buffer *buffer, size_t offset, uint32_t value);
