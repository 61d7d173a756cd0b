// The one way that binary data from outside is read. It borrows the bytes.
//
// Reading past the end sets `failed` and gives zeros from then on, so a caller tests once after a
// group of reads, and in any loop whose length came from the data. Numbers are big-endian.
#pragma once

#include "base/text.h"

typedef struct {
    Text rest;
    bool failed;
} Reader;

static inline Reader reader_of(Text bytes) {
    return (Reader){.rest = bytes};
}

// Marks the data as malformed. Returns false, for the caller to pass on.
bool reader_fail(Reader *reader);

// True if everything was read and nothing failed.
bool reader_finished(const Reader *reader);

Text reader_bytes(Reader *reader, uint64_t size);
uint8_t reader_u8(Reader *reader);
uint32_t reader_u32(Reader *reader);
uint64_t reader_u64(Reader *reader);
double reader_double(Reader *reader);
// A 32-bit length, then the bytes.
Text reader_sized(Reader *reader);

// A 32-bit count of items that take at least `item_size` bytes each. It fails if they cannot all
// be there, which makes the count safe to allocate by.
uint32_t reader_count(Reader *reader, size_t item_size);
