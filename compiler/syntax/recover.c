// How the parser carries on after an error.
//
//   let a = 1.0 + * in     the error is here, and the rest of the line is skipped
//   let b = [a, 2.0] in    reading goes on here, with `a` in scope
//
// Indentation means nothing in a correct program, but it is the best guess at which of several
// unfinished `let`s the next one follows.
#include "compiler/syntax/parse.h"

enum { COST_COLUMN = 16 }; // in steps of the context's budget

static uint32_t column_of(const Parser *parser, Span span) {
    context_spend(parser->context, COST_COLUMN);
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
            return column_of(parser, token.span) == column || !parser->open_let;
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
    if (!at->failed || parser->open_let ||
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

// The scopes that the error closed had run on to the end of the text.
static void end_scopes(Parser *parser, uint32_t first_binding) {
    const BindingList *bindings = &parser->tree->bindings;
    uint32_t end = parser->at.token.span.start;
    for (uint32_t i = first_binding; i < bindings->count; i++)
        if (bindings->items[i]->scope.end > end)
            bindings->items[i]->scope.end = end;
}

void parse_recover_let(Parser *parser, const Expr *let, uint32_t mark, uint32_t first_binding) {
    if (parser->context->diagnostics->count == DIAGNOSTIC_MAX_COUNT || !skip_to_end(parser, let))
        return;
    resume(parser);
    end_scopes(parser, first_binding);
    // The let's own names come into scope here, and not at the error.
    for (uint32_t i = mark; !let->let.recursive && i < parser->declarations.count; i++)
        parser->declarations.items[i].binding->scope.start = parser->at.token.span.start;
}

bool parse_recover_line(Parser *parser, Span start, uint32_t first_binding) {
    uint32_t column = column_of(parser, start);
    if (parser->context->diagnostics->count == DIAGNOSTIC_MAX_COUNT ||
        (parser->open_let && column <= column_of(parser, parser->open_let->span)))
        return false;
    // If there is no such `let`, a rule further out must still find the tokens in between.
    Lexer lexer = parser->at.lexer;
    for (Token token = parser->at.skipped;
         token.kind != TOKEN_END && context_spend(parser->context, 1); lexer_next(&lexer, &token)) {
        if (token.starts_line && column_of(parser, token.span) < column)
            break;
        if (token.starts_line && is_let(&token) && column_of(parser, token.span) == column) {
            parser->at.lexer = lexer;
            parser->at.skipped = token;
            resume(parser);
            end_scopes(parser, first_binding);
            return true;
        }
    }
    return false;
}
