// Floats as text.
#pragma once

#include "base/buffer.h"

// Writes the fewest digits that read back exactly, always with a point or an exponent: `12.0`,
// `0.65`, `1e+16`. The others are `inf`, `-inf` and `nan`.
void number_write(Buffer *out, double value);
