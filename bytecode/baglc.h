// Reading, verifying and listing .baglc files. docs/bytecode.md gives the format.
#pragma once

#include "base/source.h"
#include "value/signature.h"

#define BAGLC_MAGIC "BAGL"

enum {
    BAGLC_VERSION = 3,
    BAGLC_MAX_INSTRUCTIONS = 1 << 23, // in all chunks together
    BAGLC_MAX_SLOTS = 1 << 20,        // locals, captures, globals, or values on the stack
};

typedef struct Chunk Chunk;

// A verified file. It lives in an arena, and borrows the file's bytes.
typedef struct {
    uint32_t version, entry;
    Chunk *chunks;
    uint32_t chunk_count;
    const Signature *type; // NULL in version 1
} Baglc;

// True if the bytes start as a .baglc file does: the magic, then a NUL, which no source holds.
bool baglc_has_header(Text bytes);

// Decodes and verifies a file of any version. Returns NULL, or the fault in one line.
const char *baglc_read(Baglc *file, Arena *arena, Text bytes);

void baglc_list(Buffer *out, const Baglc *file);
