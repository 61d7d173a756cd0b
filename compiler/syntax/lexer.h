// Source text to tokens, one at a time. A lexer is a plain value: copy it to look ahead.
#pragma once

#include "compiler/syntax/symbols.h"

// Why some text is no token. The parser reports it when it gets there.
typedef struct {
    const char *code, *message;
    const char *hint; // or NULL
    bool incomplete;  // more text could mend it
} LexError;

typedef struct {
    TokenKind kind;
    Span span;
    bool starts_line;
    union {
        Symbol *symbol; // of a word, if the lexer has a table
        int64_t integer;
        double real;
        Text string; // with its escapes decoded
        Operator op;
        const LexError *error;
    };
} Token;

typedef struct {
    Arena *arena;
    Symbols *symbols; // or NULL, and then every word is a TOKEN_NAME
    Text text;
    uint32_t offset;
    uint32_t base; // added to the spans of tokens, for a text that was appended to a Source
} Lexer;

void lexer_next(Lexer *lexer, Token *token);

// Whether two stretches of a source differ in spacing and comments alone.
bool lexer_same_tokens(Arena *arena, Text a, Text b);

const char *lexer_operator_text(Operator op);

static inline Text lexer_text_at(Text source, Span span) {
    return (Text){source.data + span.start, span.end - span.start};
}
