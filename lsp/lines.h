// Between byte offsets and the protocol's positions. These differ from the compiler's: they count
// from 0 and in UTF-16 units, a byte order mark is a character, and a lone CR ends a line.
#pragma once

#include <jansson.h>

#include "base/source.h"

typedef struct {
    uint32_t offset, line, character;
} LinesMark;

// Borrows the text, which is valid UTF-8. No lookup takes longer for a long line.
typedef struct {
    Text text;
    LinesMark *marks;
    size_t count;
} Lines;

// False if there is no memory.
bool lines_init(Lines *lines, Text text);
void lines_free(Lines *lines);

json_t *lines_position(const Lines *lines, uint32_t offset);
json_t *lines_range(const Lines *lines, Span span);

// False if the JSON is malformed. A position past the end of its line, or of the text, is that end.
bool lines_read_position(const Lines *lines, json_t *position, uint32_t *offset);
bool lines_read_range(const Lines *lines, json_t *range, Span *span);
