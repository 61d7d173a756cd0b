// Places in source text. Compilers carry the cheap Span, and turn it into a Location, with lines
// and columns, when it leaves them.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/reader.h"

enum { SOURCE_MAX_SIZE = 1 << 30, SOURCE_MAX_LIBRARY_SIZE = 1 << 23, SOURCE_MAX_LIBRARIES = 255 };

// Byte offsets from 0. `end` is exclusive. Offsets past the source's own text are in the texts
// that were appended to it, such as its libraries.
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
    uint32_t file; // 0 for the program's own source; library `file - 1` of a SourceFiles otherwise
} Location;

typedef struct {
    Text name, text;
} SourceFile;

typedef struct {
    SourceFile *items;
    uint32_t count, capacity;
} SourceFiles;

enum { LOCATION_ENCODED_SIZE = 24 };

// Borrows the text, and finds a position in it in constant time, however long its lines are.
typedef struct Source Source;
struct Source {
    Text text;
    Position *landmarks;
    uint32_t lines_before;   // added to every line number
    uint32_t file;           // as in a Location
    uint32_t first_offset;   // the offset that a Span gives its first byte
    LIST(Source *) appended; // in order of `first_offset`
};

static inline Span span_join(Span first, Span last) {
    return (Span){first.start, last.end};
}

static inline bool location_is_known(Location location) {
    return location.start.line != 0;
}

// False if the text is longer than SOURCE_MAX_SIZE or the arena is exhausted.
bool source_init(Source *source, Arena *arena, Text text);
// Borrows another text, and gives it the next unused offsets. NULL if they or the arena run out.
Source *source_append(Source *source, Arena *arena, Text text);
// The location's offsets count from the start of the text that holds the span.
Location source_locate(const Source *source, Span span);
Text source_text(const Source *source, Span span);

void location_write(Buffer *out, Location location);
Location location_read(Reader *reader);
