// What stands at the cursor, by the compiler's lexer.
#pragma once

#include "base/source.h"

// The word that the cursor is in or at either end of. False in a comment or a string.
bool words_at(Text source, uint32_t cursor, Span *word);

// The part of a name that is typed before the cursor, which may be empty. False where no name can
// stand: in a comment, a string, a number or a type variable.
bool words_before(Text source, uint32_t cursor, Text *prefix);
