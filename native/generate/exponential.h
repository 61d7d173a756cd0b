// exp and tanh of a vector, written out in place. Each is within three units of the last digit.
#pragma once

#include "native/llvm/writer.h"

Term exponential_exp(Writer *w, Term x);
Term exponential_tanh(Writer *w, Term x);
