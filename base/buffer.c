#include "base/buffer.h"

#include <endian.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

// While its memory is freed or moved, a buffer points to none. So a signal's handler that finds
// `data` set may read it.
static char *detach(Buffer *buffer) {
    char *data = buffer->data;
    buffer->data = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    return data;
}

void buffer_free(Buffer *buffer) {
    free(detach(buffer));
    *buffer = (Buffer){.limit = buffer->limit};
}

Text buffer_text(const Buffer *buffer) {
    if (!buffer->data)
        return text_of("");
    buffer->data[buffer->size] = '\0';
    return (Text){buffer->data, buffer->size};
}

// The allocation is always a byte longer than `capacity`, for the NUL.
static __attribute__((noinline)) bool grow(Buffer *buffer, size_t extra) {
    size_t limit = buffer->limit ? buffer->limit : SIZE_MAX / 4;
    if (buffer->size > limit || extra > limit - buffer->size)
        return false;
    size_t capacity = buffer->capacity ? buffer->capacity * 2 : FIRST_CAPACITY;
    if (capacity < buffer->size + extra)
        capacity = buffer->size + extra;
    if (capacity > limit)
        capacity = limit;
    char *old = detach(buffer), *data = realloc(old, capacity + 1);
    buffer->data = data ? data : old;
    buffer->capacity = data ? capacity : buffer->capacity;
    return data != NULL;
}

static inline char *extend(Buffer *buffer, size_t size) {
    bool fits = buffer->data && size <= buffer->capacity - buffer->size;
    if (buffer->failed || !(fits || grow(buffer, size))) {
        buffer->failed = true;
        return NULL;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

char *buffer_extend(Buffer *buffer, size_t size) {
    return extend(buffer, size);
}

// Inline, so that a copy of a constant size is one store.
static inline void add(Buffer *buffer, const void *bytes, size_t size) {
    char *space = extend(buffer, size);
    if (space && size)
        memcpy(space, bytes, size);
}

void buffer_add(Buffer *buffer, Text text) {
    add(buffer, text.data, text.size);
}

void buffer_add_string(Buffer *buffer, const char *string) {
    buffer_add(buffer, text_of(string));
}

void buffer_add_char(Buffer *buffer, char c) {
    add(buffer, &c, 1);
}

void buffer_repeat(Buffer *buffer, char c, size_t count) {
    char *space = buffer_extend(buffer, count);
    if (space)
        memset(space, c, count);
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *space = buffer_extend(buffer, size);
    if (!space)
        return;
    va_start(arguments, format);
    vsnprintf(space, size + 1, format, arguments);
    va_end(arguments);
}

void buffer_add_u8(Buffer *buffer, uint8_t value) {
    buffer_add_char(buffer, (char)value);
}

void buffer_add_u32(Buffer *buffer, uint32_t value) {
    value = htobe32(value);
    add(buffer, &value, sizeof value);
}

void buffer_add_u64(Buffer *buffer, uint64_t value) {
    value = htobe64(value);
    add(buffer, &value, sizeof value);
}

void buffer_add_double(Buffer *buffer, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    buffer_add_u64(buffer, bits);
}

void buffer_add_sized(Buffer *buffer, Text text) {
    buffer->failed |= text.size > UINT32_MAX;
    buffer_add_u32(buffer, (uint32_t)text.size);
    buffer_add(buffer, text);
}

void buffer_set_u32(Buffer *buffer, size_t offset, uint32_t value) {
    value = htobe32(value);
    if (!buffer->failed)
        memcpy(buffer->data + offset, &value, sizeof value);
}
