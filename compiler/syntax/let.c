// The head of a `let`, and how the parser carries on after an error inside one.
//
//   let a = 1.0 + * in     the error is here, and the rest of the line is skipped
//   let b = [a, 2.0] in    reading goes on here, with `a` in scope
//
// Indentation means nothing in a correct program, but it is the best guess at which of several
// unfinished `let`s the next one follows.
#include "compiler/syntax/parse.h"

enum { MAX_QUOTED = 40 };

static void missing_equals(Parser *parser, const Pattern *pattern) {
    Text name = pattern->kind == PATTERN_NAME ? pattern->binding->name : text_of("f");
    name = name.size > MAX_QUOTED ? text_of("f") : name;
    TokenKind found = parser->at.token.kind;
    Diagnostic *error = parse_expected(parser, "`=`");
    if (!error)
        return;
    if (found == TOKEN_NAME && text_equal(name, text_of("rec")))
        parse_hint(parser, error, "`letrec` is one word: write `letrec f = fn x -> … in …`");
    else if (found == TOKEN_COMMA)
        parse_hint(parser, error, "a tuple pattern needs parentheses: `let (a, b) = …`");
    else if (found == TOKEN_NAME || found == TOKEN_OPEN_PAREN)
        parse_hint(parser, error,
                   arena_format(parser->arena, "parameters follow `fn`: write `%.*s = fn x -> …`",
                                TEXT_ARG(name)));
}

void parse_missing_in(Parser *parser, Span keyword) {
    Diagnostics *diagnostics = parser->context->diagnostics;
    TokenKind found = parser->at.token.kind;
    Diagnostic *error = parse_expected(parser, "`in`");
    if (found == TOKEN_FN || found == TOKEN_IF)
        parse_hint(parser, error, "if it is an argument, it needs parentheses");
    else if (found == TOKEN_COMMA)
        parse_hint(parser, error, "a tuple needs parentheses: `(a, b)`");
    diagnostic_note(diagnostics, error, keyword, "this binding needs `in` after its value");
    if (parser->line_end.end)
        diagnostic_note(diagnostics, error, parser->line_end,
                        "a new line does not end the value; perhaps `in` belongs after this");
}

static void check_recursive(Parser *parser, const Expr *let) {
    const char *hint = "use `let` for anything else";
    if (let->let.pattern->kind != PATTERN_NAME)
        parse_hint(parser,
                   parse_fail(parser, "invalid-letrec", let->let.pattern->span,
                              "letrec binds a single name"),
                   hint);
    else if (let->let.value->kind != EXPR_FN)
        parse_hint(parser,
                   parse_fail(parser, "invalid-letrec", let->let.value->span,
                              "The value of a letrec must be a function, written with `fn`"),
                   hint);
}

static uint32_t column_of(const Parser *parser, Span span) {
    return source_locate(&parser->compilation->source, span).start.column;
}

static bool is_let(const Token *token) {
    return token->kind == TOKEN_LET || token->kind == TOKEN_LETREC;
}

// Skips to where this `let` seems to end: past its `in`, or to a `let` that starts a line in the
// same column. Returns false if there is no such place, or if a `let` further out ends first.
static bool skip_to_end(Parser *parser, const Expr *let) {
    Cursor *at = &parser->at;
    uint32_t column = column_of(parser, let->span), inner_lets = 0;
    for (bool is_first = true; at->skipped.kind != TOKEN_END && context_spend(parser->context, 1);
         is_first = false) {
        Token token = at->skipped;
        if (is_let(&token) && token.starts_line && column_of(parser, token.span) <= column)
            return column_of(parser, token.span) == column || parser->open_lets == 0;
        lexer_next(&at->lexer, &at->skipped);
        // An `in` in the middle of a line may be another language's, as in `for x in v`.
        if (token.kind == TOKEN_IN && inner_lets == 0 &&
            (is_first || is_let(&at->skipped) || at->skipped.starts_line))
            return true;
        inner_lets += is_let(&token) - (token.kind == TOKEN_IN && inner_lets > 0);
    }
    return false;
}

static void resume(Parser *parser) {
    uint32_t start = parser->at.skipped.span.start;
    parser->at.token = parser->at.skipped;
    parser->at.previous = (Span){start, start};
    parser->at.failed = false;
    parser->at.has_recovered = true;
}

void parse_recover_body(Parser *parser) {
    Cursor *at = &parser->at;
    if (!at->failed || parser->open_lets ||
        parser->context->diagnostics->count == DIAGNOSTIC_MAX_COUNT)
        return;
    bool follows_arrow = false;
    while (at->skipped.kind != TOKEN_END && context_spend(parser->context, 1)) {
        if (is_let(&at->skipped) && (follows_arrow || at->skipped.starts_line)) {
            resume(parser);
            return;
        }
        follows_arrow = at->skipped.kind == TOKEN_ARROW;
        lexer_next(&at->lexer, &at->skipped);
    }
}

// `first_binding` is the first of the tree's bindings that is inside the let's value.
static void recover(Parser *parser, const Expr *let, uint32_t mark, uint32_t first_binding) {
    if (parser->context->diagnostics->count == DIAGNOSTIC_MAX_COUNT || !skip_to_end(parser, let))
        return;
    uint32_t start = parser->at.skipped.span.start;
    resume(parser);
    // The scopes that the error closed had run on to the end of the text.
    for (uint32_t i = first_binding; i < parser->tree->bindings.count; i++) {
        Span *scope = &parser->tree->bindings.items[i]->scope;
        scope->end = scope->end > start ? start : scope->end;
    }
    // The let's own names come into scope here, and not at the error.
    for (uint32_t i = mark; !let->let.recursive && i < parser->declarations.count; i++)
        parser->declarations.items[i].binding->scope.start = start;
}

static bool at_next_definition(Parser *parser) {
    if (parse_at(parser, TOKEN_SEMICOLON) && parse_peek(parser) == TOKEN_END)
        parse_advance(parser);
    return parse_at_let(parser) || parse_at(parser, TOKEN_END);
}

// let ::= ('let' | 'letrec') pattern '=' expr 'in' expr
bool parse_let_head(Parser *parser, Expr *let, bool may_lack_in) {
    uint32_t mark = parser->declarations.count;
    bool recursive = let->let.recursive = parse_at(parser, TOKEN_LETREC);
    parse_advance(parser);
    let->let.pattern =
        parse_pattern(parser, recursive ? COMPILER_BINDING_LETREC : COMPILER_BINDING_LET);
    if (!parse_accept(parser, TOKEN_ASSIGN))
        missing_equals(parser, let->let.pattern);
    if (recursive)
        parse_open_scope(parser, mark);
    uint32_t first_inner = parser->tree->bindings.count;
    parser->line_end = (Span){0};
    parser->open_lets++;
    let->let.value = parse_expr(parser);
    parser->open_lets--;
    Span keyword = let->span;
    let->span = parse_span_since(parser, keyword.start);
    for (uint32_t i = mark; i < parser->declarations.count; i++)
        parser->declarations.items[i].binding->definition = let->span;
    bool has_in = parse_accept(parser, TOKEN_IN);
    if (!has_in && !(may_lack_in && at_next_definition(parser)))
        parse_missing_in(parser, keyword);
    if (recursive)
        check_recursive(parser, let);
    else
        parse_open_scope(parser, mark);
    if (parser->at.failed)
        recover(parser, let, mark, first_inner);
    parser->line_end = (Span){0};
    return has_in;
}
