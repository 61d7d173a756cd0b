// The protocol's framing: header lines, an empty line, and Content-Length bytes of JSON.
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "base/buffer.h"

enum { FRAME_MAX_SIZE = 32 << 20 };

typedef enum {
    FRAME_READ,
    FRAME_MALFORMED, // the next read looks for the next Content-Length
    FRAME_TOO_LARGE, // the caller refuses it, and then passes over it with frame_skip
    FRAME_END,
} FrameStatus;

// `body` starts empty. `size` is what the header stated.
FrameStatus frame_read(FILE *in, Buffer *body, uint64_t *size);
void frame_skip(FILE *in, uint64_t size);

// An editor may hold half of a surrogate pair, which is no character, and which jansson refuses.
// This replaces each such half with U+FFFD. Both are one UTF-16 unit, so no position moves.
void frame_replace_surrogates(Buffer *body);

// A failure shows in ferror(out).
void frame_write(FILE *out, const json_t *message);
