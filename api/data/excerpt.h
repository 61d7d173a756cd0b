// A piece of a user's file, made fit to stand in a one-line message.
#pragma once

#include "base/buffer.h"

// Writes the start of `text`. Control characters and bytes that are not UTF-8 become U+FFFD.
void excerpt_write(Buffer *out, Text text);
// Writes the same between double quotes.
void excerpt_quote(Buffer *out, Text text);
