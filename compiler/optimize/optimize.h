// The optimiser. What it returns gives the same value, or the same error, as what it was given.
#pragma once

#include "compiler/ir/builder.h"

// Builds a better program with `builder`, folding, sharing, inlining and differentiating as it
// copies. Growth is limited to a constant plus a multiple of the program's size. The result is
// worthless if the builder's arena is exhausted; `entry` is then still good.
Function *optimize_rewrite(Builder *builder, Function *entry);

// Drops what has no use and no effect, and leaves each node's count of `uses`.
void optimize_drop_dead(Function *entry);

// Joins chains of element-wise tensor instructions into FUSED. Needs the counts of uses.
void optimize_fuse(Builder *builder, const Source *source, Function *entry);
