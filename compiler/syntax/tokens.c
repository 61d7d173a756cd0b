// The parser's view of the tokens, and its errors.
#include <string.h>

#include "compiler/syntax/habits.h"
#include "compiler/syntax/parse.h"

enum { MAX_QUOTED = 40 };

static uint32_t end_of_text(const Parser *parser) {
    return parser->at.lexer.base + (uint32_t)parser->at.lexer.text.size;
}

static void stop(Parser *parser) {
    uint32_t end = end_of_text(parser);
    parser->at.failed = true;
    parser->at.skipped = parser->at.token;
    parser->at.token = (Token){.kind = TOKEN_END, .span = {end, end}};
}

void parse_start(Parser *parser, const Source *text) {
    uint32_t base = text->first_offset;
    parser->at = (Cursor){
        .lexer = {parser->arena, &parser->symbols, text->text, (uint32_t)text_bom_size(text->text),
                  base},
        .token.span = {base, base},
    };
    parse_advance(parser);
}

Text parse_text(const Parser *parser, Span span) {
    return source_text(&parser->compilation->source, span);
}

TokenKind parse_peek(const Parser *parser) {
    Lexer ahead = parser->at.lexer;
    Token next;
    lexer_next(&ahead, &next);
    return next.kind;
}

bool parse_at_word(const Parser *parser, const char *word) {
    return parse_at(parser, TOKEN_NAME) && text_equal(parser->at.token.symbol->text, text_of(word));
}

void parse_advance(Parser *parser) {
    if (parser->at.failed)
        return;
    parser->at.previous = parser->at.token.span;
    lexer_next(&parser->at.lexer, &parser->at.token);
    if (context_exhausted(parser->context)) {
        parser->context->focus = parser->at.previous;
        stop(parser);
    }
}

bool parse_accept(Parser *parser, TokenKind kind) {
    if (!parse_at(parser, kind))
        return false;
    parse_advance(parser);
    return true;
}

bool parse_expect(Parser *parser, TokenKind kind, const char *what) {
    if (parse_accept(parser, kind))
        return true;
    parse_expected(parser, what);
    return false;
}

Diagnostic *parse_fail(Parser *parser, const char *code, Span span, const char *message) {
    if (parser->at.failed)
        return NULL;
    stop(parser);
    return diagnostic_report(parser->context->diagnostics, code, span, "%s", message);
}

void parse_hint(Parser *parser, Diagnostic *error, const char *hint) {
    if (error && hint && error->note_count == 0)
        diagnostic_hint(parser->context->diagnostics, error, "%s", hint);
}

// Another language's sign, such as `**`, is two of our tokens, and either may be the one that
// fails.
static const char *sign_hint(const Parser *parser) {
    Span token = parser->at.token.span, previous = parser->at.previous;
    const char *hint = NULL;
    if (previous.end == token.start)
        hint = habits_sign_hint(parse_text(parser, (Span){previous.start, end_of_text(parser)}));
    return hint ? hint
                : habits_sign_hint(parse_text(parser, (Span){token.start, end_of_text(parser)}));
}

// Another language's keyword reads as a name, and the syntax fails a little later on its line.
static void note_foreign_word(Parser *parser, Diagnostic *error) {
    for (size_t i = COUNT_OF(parser->unbound); error && i-- > 0;) {
        Span word = parser->unbound[i];
        if (word.start < parser->at.lexer.base || word.end > parser->at.previous.end)
            continue;
        const char *hint = habits_name_hint(parse_text(parser, word));
        Text since = parse_text(parser, (Span){word.start, parser->at.previous.end});
        if (hint && !memchr(since.data, '\n', since.size)) {
            diagnostic_note(parser->context->diagnostics, error, word, "%s", hint);
            return;
        }
    }
}

static const char *describe_token(Parser *parser) {
    Text text = parse_text(parser, parser->at.token.span);
    if (parse_at(parser, TOKEN_END))
        return "the end of the program";
    if (parse_at(parser, TOKEN_STRING))
        return "a string";
    bool clipped = text.size > MAX_QUOTED;
    text.size = clipped ? MAX_QUOTED : text.size;
    return arena_format(parser->arena, "`%.*s%s`", TEXT_ARG(text), clipped ? "…" : "");
}

static LexError describe_failure(Parser *parser, const char *what) {
    if (parse_at(parser, TOKEN_INVALID))
        return *parser->at.token.error;
    bool ended = parse_at(parser, TOKEN_END);
    const char *message =
        arena_format(parser->arena, "Expected %s, found %s", what, describe_token(parser));
    return (LexError){ended ? "unexpected-end" : "unexpected-token", message, NULL, ended};
}

Diagnostic *parse_expected(Parser *parser, const char *what) {
    if (parser->at.failed)
        return NULL;
    // What was skipped after an earlier error may have held the missing `in` or bracket.
    if (parser->at.has_recovered && parse_at(parser, TOKEN_END)) {
        stop(parser);
        return NULL;
    }
    LexError failure = describe_failure(parser, what);
    bool invalid = parse_at(parser, TOKEN_INVALID);
    bool bad_number = strcmp(failure.code, "invalid-number") == 0;
    const char *hint = bad_number ? NULL : sign_hint(parser);
    Span span = parse_at(parser, TOKEN_END)
                    ? (Span){parser->at.previous.end, parser->at.previous.end}
                    : parser->at.token.span;
    if (parser->at.is_own && parser->context->diagnostics->count == 0)
        parser->compilation->incomplete = failure.incomplete;
    Diagnostic *error = parse_fail(parser, failure.code, span, failure.message);
    parse_hint(parser, error, hint);
    if (!hint && !bad_number)
        note_foreign_word(parser, error);
    parse_hint(parser, error, failure.hint);
    // What the rule wanted has no bearing on a bad token, so the rule adds no notes.
    return invalid ? NULL : error;
}

void parse_close(Parser *parser, TokenKind kind, Span opener) {
    if (parse_accept(parser, kind))
        return;
    bool square = kind == TOKEN_CLOSE_BRACKET;
    TokenKind found = parser->at.token.kind;
    Diagnostic *error = parse_expected(parser, square ? "`,` or `]`" : "`,` or `)`");
    if (found == TOKEN_SEMICOLON)
        parse_hint(parser, error, "commas separate the items");
    else if (found == TOKEN_COLON && square)
        parse_hint(parser, error, "a slice is `v[start:end]`, with no space before the `[`");
    else if (found == TOKEN_FN || found == TOKEN_IF || found == TOKEN_LET)
        parse_hint(parser, error, "as an argument it needs parentheses of its own");
    else if (found == TOKEN_ASSIGN)
        parse_hint(parser, error,
                   "equality is `==`, and only a name can stand before an item's `=`");
    diagnostic_note(parser->context->diagnostics, error, opener, "the `%c` is here",
                    square ? '[' : '(');
}

static void check_depth(Parser *parser) {
    if (parser->deepest <= CONTEXT_MAX_NESTING || parser->at.failed)
        return;
    const char *message =
        arena_format(parser->arena, "Nested more than %d levels deep", CONTEXT_MAX_NESTING);
    Diagnostic *error = parse_fail(parser, "too-deep", parser->at.previous, message);
    parse_hint(parser, error, "name the inner parts with `let`");
    parser->at.skipped.kind = TOKEN_END; // whatever follows is as deep
}

void parse_enter(Parser *parser) {
    if (++parser->depth > parser->deepest)
        parser->deepest = parser->depth;
    check_depth(parser);
}

void parse_leave(Parser *parser) {
    parser->depth--;
}

void parse_wrap(Parser *parser) {
    parser->deepest++;
    check_depth(parser);
}
