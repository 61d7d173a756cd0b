// Takes apart a bracketed list in a type or a pattern, as the compiler writes them.
#pragma once

#include "base/text.h"

// Returns the size of the start of `text` that comes before the first `stop` outside all brackets,
// or before a closing bracket that has no opener. With neither, that is the whole text.
size_t brackets_until(Text text, const char *stop);

// Returns what is inside the parentheses if the text is one list such as `(a, (b, c))`, and
// otherwise an empty text.
Text brackets_inside(Text text);

// Takes the next item, without its comma or spaces, from the inside of a list.
Text brackets_next_item(Text *rest);
