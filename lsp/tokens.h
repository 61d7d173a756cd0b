// The tokens of a text, for the questions that must be answered even where it does not parse.
#pragma once

#include "compiler/compiler.h"

// Borrows the text. An index past either end of the list names an empty, invalid token.
typedef struct {
    Arena arena;
    Text text;
    CompilerTokens list;
} Tokens;

// A text that there is no memory for has no tokens. The caller ends with tokens_free.
void tokens_init(Tokens *tokens, Text text);
void tokens_free(Tokens *tokens);

CompilerToken tokens_at(const Tokens *tokens, uint32_t index);
Text tokens_text(const Tokens *tokens, uint32_t index);
bool tokens_spell(const Tokens *tokens, uint32_t index, const char *spelling);

// Returns how many tokens start before an offset.
uint32_t tokens_before(const Tokens *tokens, uint32_t offset);

// Returns true for a word that is not a keyword of an expression, such as `let` or `then`.
bool tokens_is_name(const Tokens *tokens, uint32_t index);

// Returns true if no space or comment parts a token from the one before it.
bool tokens_touch(const Tokens *tokens, uint32_t index);

// Finds the word that the cursor is in or at either end of.
bool tokens_find_word(const Tokens *tokens, uint32_t cursor, uint32_t *index);

// Returns true if a letter typed at the cursor would be part of a name. It would not in a comment,
// a string, a number or a type variable.
bool tokens_admit_name(Text text, uint32_t cursor);
