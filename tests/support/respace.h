// Writes a source again with the same tokens and other gaps between them, chosen at random.
#pragma once

#include "base/buffer.h"
#include "tests/property/random.h"

typedef enum {
    RESPACE_SPACES,   // the source's comments and blank lines stay, and other gaps change
    RESPACE_COMMENTS, // comments appear in any gap but that before a touching bracket
    RESPACE_BRACKETS, // brackets start and stop touching, which changes the meaning
} Respacing;

// The caller frees the result.
Buffer respace(Text source, Respacing how, Random *random);
