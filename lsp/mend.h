// Names for a source that does not parse.
//
// The parser stops at its first error. So we put a token in there, or blank one out, and keep what
// lets it read furthest. The compiler is the judge, so there is no second grammar to keep true, and
// the result depends on the text alone, not on the edits that led to it.
#pragma once

#include "compiler/compiler.h"

// Whether a syntax error kept the parser from some of the source.
bool mend_is_needed(const Compilation *compilation);

// Compiles a mended copy with these options, or returns NULL if no repair helps. Only its lists of
// names and its libraries are of use. Their spans are those of the original source, which the names
// borrow from. A name that a repair made up is empty.
Compilation *mend_source(const Compilation *broken, const CompilerOptions *options);
