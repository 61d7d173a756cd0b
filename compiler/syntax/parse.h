// What the parser's files share.
//
// After an error the current token is TOKEN_END for good, so every rule unwinds by itself and
// returns a well-formed node.
#pragma once

#include "compiler/syntax/lexer.h"

typedef struct {
    Symbol *symbol;
    Binding *binding, *shadowed;
} Declaration;

typedef struct {
    Context *context;
    Arena *arena;
    Compilation *compilation;
    SyntaxTree *tree;
    Symbols symbols;
    Lexer lexer;
    Token token;
    Span previous; // the last token taken
    bool failed;

    uint32_t depth;
    uint32_t deepest; // the most depth reached in the current run of touching pieces
    // Where the current pattern or shape starts. Its variables are its own.
    uint32_t annotation_start;

    // Stacks. A rule pushes its parts, then moves them to an array of the right size.
    ExprList exprs;
    LIST(Link) links;
    LIST(Subscript) axes;
    LIST(Declaration) declarations;

    // For hints.
    Span unbound[4]; // the latest names that nothing binds, newest first
    Span line_end;   // the token before the first argument on a new line, in this `let` value
} Parser;

// tokens.c

void parse_advance(Parser *parser);
bool parse_accept(Parser *parser, TokenKind kind);
// Takes the token, or fails with "Expected WHAT".
bool parse_expect(Parser *parser, TokenKind kind, const char *what);
// These stop the parser. They return NULL unless this is its first error.
Diagnostic *parse_expected(Parser *parser, const char *what);
Diagnostic *parse_fail(Parser *parser, const char *code, Span span, const char *message);
// Adds a hint, unless the error already has a better one.
void parse_hint(Parser *parser, Diagnostic *error, const char *hint);
// Takes the `)` or `]` that closes `opener`.
void parse_close(Parser *parser, TokenKind kind, Span opener);
// Goes one level deeper, or fails. Either way parse_leave undoes it.
void parse_enter(Parser *parser);
void parse_leave(Parser *parser);
// Counts a level that is wrapped around what was just read.
void parse_wrap(Parser *parser);

static inline bool parse_at(const Parser *parser, TokenKind kind) {
    return parser->token.kind == kind;
}

static inline bool parse_at_operator(const Parser *parser, Operator op) {
    return parse_at(parser, TOKEN_OPERATOR) && parser->token.op == op;
}

static inline Span parse_span_since(const Parser *parser, uint32_t start) {
    return (Span){start, parser->previous.end > start ? parser->previous.end : start};
}

// pattern.c

// Pushes a declaration for each of its names, which are not yet in scope.
Pattern *parse_pattern(Parser *parser, CompilerBindingKind kind);
// A tensor literal's shape annotation.
Annotation *parse_literal_shape(Parser *parser);
// Lists a new binding and pushes its declaration.
Binding *parse_declare(Parser *parser, Symbol *symbol, Span span);
// These act on the declarations from `mark` up. Closing pops them.
void parse_open_scope(Parser *parser, uint32_t mark);
void parse_close_scope(Parser *parser, uint32_t mark);
