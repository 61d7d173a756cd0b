// What the parser's files share.
//
// After an error the current token is TOKEN_END, so every rule unwinds by itself and returns a
// well-formed node. A rule that is unwinding may take up the text again at a later `let`.
#pragma once

#include "base/table.h"
#include "compiler/syntax/lexer.h"
#include "compiler/types/builtin.h"

typedef struct {
    Symbol *symbol;
    Binding *binding, *shadowed;
} Declaration;

typedef struct Library Library;

// Where the parser is in one text. Reading a library puts this aside.
typedef struct {
    Lexer lexer;
    Token token;
    Span previous; // the last token taken
    bool failed;
    bool has_recovered;
    bool is_own;      // the text is the source itself
    Library *library; // that the text is, or NULL
    Text origin;      // as in a CompilerGlobal, if the text is an earlier entry
    uint32_t globals; // how many of the earlier globals it can see

    Token skipped; // after an error, how far the search for a place to go on from has come
} Cursor;

typedef struct {
    Context *context;
    Arena *arena;
    Compilation *compilation;
    SyntaxTree *tree;
    Symbols symbols;
    Cursor at;

    uint32_t depth;
    uint32_t deepest;     // the most depth reached in the current run of touching pieces
    const Expr *open_let; // the innermost one whose value is being read, or NULL
    uint32_t missing_ins; // the errors so far that a library would not have had
    // Patterns are numbered from 1, and so is a literal's shape. The variables of each are its own.
    uint32_t pattern;
    uint32_t tuples; // counts those with names

    LIST(Library *) libraries;
    Table globals;                // the Binding of each earlier global that has been named
    BindingList redefined;        // those of them that have definitions
    bool builtins[BUILTIN_COUNT]; // whether each has been named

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

// Starts on a text of the compilation's Source.
void parse_start(Parser *parser, const Source *text);
void parse_advance(Parser *parser);
TokenKind parse_peek(const Parser *parser);
Text parse_text(const Parser *parser, Span span);
bool parse_at_word(const Parser *parser, const char *word);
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
    return parser->at.token.kind == kind;
}

static inline bool parse_at_let(const Parser *parser) {
    return parse_at(parser, TOKEN_LET) || parse_at(parser, TOKEN_LETREC);
}

static inline bool parse_at_operator(const Parser *parser, Operator op) {
    return parse_at(parser, TOKEN_OPERATOR) && parser->at.token.op == op;
}

static inline bool parse_allows_library(const Parser *parser) {
    return parser->context->options->allow_library || parser->context->options->syntax_only;
}

static inline Span parse_span_since(const Parser *parser, uint32_t start) {
    return (Span){start, parser->at.previous.end > start ? parser->at.previous.end : start};
}

// expression.c

Expr *parse_new_expr(Parser *parser, ExprKind kind);
// An expression inside another.
Expr *parse_expr(Parser *parser);
Expr *parse_chain(Parser *parser);
// Makes an expression of the current token, which is a name that means `binding` if that is given.
Expr *parse_name(Parser *parser, Binding *binding);

// let.c

// Reads a `let` or `letrec` up to its `in`, and leaves its names in scope. The `in` may be missing
// if `may_lack_in` is set and another `let` or the end follows. Returns whether it was there.
bool parse_let_head(Parser *parser, Expr *let, bool may_lack_in);
// Reports that the `let` at `keyword` needs an `in` before the current token.
void parse_missing_in(Parser *parser, Span keyword);

// recover.c. These act after an error. `first_binding` is the first of the tree's bindings that the
// broken code made.

// Goes on after a `let`, whose own declarations start at `mark`.
void parse_recover_let(Parser *parser, const Expr *let, uint32_t mark, uint32_t first_binding);
// Goes on at a `let` in the column of `start`, which starts a line. Returns false if there is none.
bool parse_recover_line(Parser *parser, Span start, uint32_t first_binding);
// Goes on at the first `let` below an import or the head of a `fn`, unless it is in a `let` value.
void parse_recover_body(Parser *parser);

// pattern.c

// Pushes a declaration for each of its names, which are not yet in scope.
Pattern *parse_pattern(Parser *parser, CompilerBindingKind kind);
Binding *parse_new_binding(Parser *parser, Text name, Span span);
// These act on the declarations from `mark` up. Closing pops them.
void parse_open_scope(Parser *parser, uint32_t mark);
void parse_close_scope(Parser *parser, uint32_t mark);

// annotation.c

Annotation *parse_type(Parser *parser);
// A type that has no arrow outside parentheses.
Annotation *parse_simple_type(Parser *parser);
// A tensor literal's shape annotation.
Annotation *parse_literal_shape(Parser *parser);

// label.c

typedef LIST(Label) LabelList;

// Reads the `name =` or `name :` before a tuple's item, if it is there. `index` counts the items.
void parse_label(Parser *parser, LabelList *labels, uint32_t index, TokenKind sign);
// Returns a tuple's labels, or NULL if it has none.
Label *parse_end_labels(Parser *parser, const LabelList *labels, uint32_t count);

// import.c

// Reads the `import` lines that start a text, and brings what they name into scope.
void parse_imports(Parser *parser);
// Reads the rest of a text as a row of `let`s, adds them to `lets`, and leaves them in scope.
void parse_library_row(Parser *parser, ExprList *lets);

// globals.c

// The earlier global of this name, or NULL.
Binding *parse_find_global(Parser *parser, Text name);
// Adds the definitions of the globals that were named to the tree's prelude.
void parse_redefine_globals(Parser *parser);
