// Tokens, and the table that holds each distinct word of a source once.
#pragma once

#include "base/table.h"
#include "compiler/context.h"
#include "compiler/syntax/ast.h"

typedef enum {
    TOKEN_NAME,
    TOKEN_INT,
    TOKEN_FLOAT,
    TOKEN_STRING,
    TOKEN_VARIABLE, // 'a
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_LET,
    TOKEN_LETREC,
    TOKEN_IN,
    TOKEN_FN,
    TOKEN_IF,
    TOKEN_THEN,
    TOKEN_ELSE,
    TOKEN_OPERATOR,
    TOKEN_ASSIGN,
    TOKEN_ARROW,
    TOKEN_COLON,
    TOKEN_COMMA,
    TOKEN_SEMICOLON,
    TOKEN_DOT, // before the name of a tuple's item
    TOKEN_OPEN_PAREN,
    TOKEN_CLOSE_PAREN,
    TOKEN_OPEN_BRACKET,
    TOKEN_CLOSE_BRACKET,
    TOKEN_INVALID,
    TOKEN_END,
} TokenKind;

typedef struct {
    Text text;
    TokenKind token;
    Builtin builtin;
    bool is_builtin;
    bool reserved;       // a name that no program can bind
    Binding *binding;    // what it means where the parser is
    uint32_t pattern;    // the number of the last pattern that bound it
    Binding *in_pattern; // what that pattern bound it to
    uint32_t tuple;      // for finding a name that a tuple has twice
    // Of a word that starts with a quote: its latest first mention as a type and as a size.
    Annotation *as_type, *as_size;
} Symbol;

// In the context's arena. The words borrow their text.
typedef struct {
    Context *context;
    Table table;
} Symbols;

// Starts with the keywords and the builtins.
void symbols_init(Symbols *symbols, Context *context);
// Never NULL, but once the context is exhausted equal words may get different symbols.
Symbol *symbols_intern(Symbols *symbols, Text word);
