// What to tell people who write another language's words and signs. Each answer is a static
// string, or NULL if there is nothing to say.
#pragma once

#include "base/text.h"

// For a name that nothing binds.
const char *habits_name_hint(Text name);
// For a `.name` after something that is not a tuple.
const char *habits_item_hint(Text name);
// For the source from a place where the syntax went wrong.
const char *habits_sign_hint(Text rest);

const char *habits_character_name(uint32_t code_point);
const char *habits_character_hint(uint32_t code_point);
