// What Tab offers: commands, keywords, builtins and the session's bindings.
#pragma once

#include "cli/repl/session.h"

typedef struct {
    size_t typed;     // the bytes of the word before the cursor
    LIST(Text) words; // that start with it, sorted, each once
    size_t shared;    // the bytes that they all start with
} Completions;

// `line` ends at the cursor. The list is in `arena`.
Completions complete_word(const Session *session, Arena *arena, Text line);
