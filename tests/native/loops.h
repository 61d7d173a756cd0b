// Random programs of loops over tensors, at sizes on both sides of every limit that the generator
// of machine code has. tests/property makes programs of every other kind, but with small tensors.
#pragma once

#include "tests/property/generate.h"

// Its float literals are off by the fraction `deviation`.
Program loops_generate(uint64_t seed, double deviation);
