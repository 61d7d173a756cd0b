// baglc's cache of machine code: a file for each program, in bagl/code under the user's cache
// folder. It is only a cache, so trouble with it is never reported.
#pragma once

#include "api/digest.h"
#include "base/buffer.h"

// Fills an empty buffer if the entry is there and sound. An entry may be empty.
bool code_cache_find(Digest key, Buffer *block);
// Adds an entry, and removes the least recently used while there are too many.
void code_cache_add(Digest key, Text block);
