// Places in source text. Compilers carry the cheap Span, and turn it into a Location, with lines
// and columns, when it leaves them.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/reader.h"

enum { SOURCE_MAX_SIZE = 1 << 30 };

// Byte offsets from 0. `end` is exclusive.
typedef struct {
    uint32_t start, end;
} Span;

// Lines and columns count from 1, columns in code points. A byte order mark takes no column.
typedef struct {
    uint32_t line, column, offset;
} Position;

// All zero when there is no source to point at.
typedef struct {
    Position start, end;
} Location;

enum { LOCATION_ENCODED_SIZE = 24 };

// Borrows the text, and finds a position in it in constant time, however long its lines are.
typedef struct {
    Text text;
    Position *landmarks;
    uint32_t lines_before; // added to every line number
} Source;

static inline Span span_join(Span first, Span last) {
    return (Span){first.start, last.end};
}

static inline bool location_is_known(Location location) {
    return location.start.line != 0;
}

// False if the text is longer than SOURCE_MAX_SIZE or the arena is exhausted.
bool source_init(Source *source, Arena *arena, Text text);
Location source_locate(const Source *source, Span span);

void location_write(Buffer *out, Location location);
Location location_read(Reader *reader);
