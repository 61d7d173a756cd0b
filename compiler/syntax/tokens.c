// The parser's view of the tokens, and its errors.
#include <string.h>

#include "compiler/syntax/habits.h"
#include "compiler/syntax/parse.h"

enum { MAX_QUOTED = 40 };

static void stop(Parser *parser) {
    uint32_t end = (uint32_t)parser->lexer.text.size;
    parser->failed = true;
    parser->token = (Token){.kind = TOKEN_END, .span = {end, end}};
}

void parse_advance(Parser *parser) {
    if (parser->failed)
        return;
    parser->previous = parser->token.span;
    lexer_next(&parser->lexer, &parser->token);
    if (context_exhausted(parser->context)) {
        parser->context->focus = parser->previous;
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
    if (parser->failed)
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
    Text source = parser->lexer.text;
    Span token = parser->token.span;
    const char *hint = NULL;
    if (parser->previous.end == token.start)
        hint = habits_sign_hint(
            lexer_text_at(source, (Span){parser->previous.start, (uint32_t)source.size}));
    return hint ? hint
                : habits_sign_hint(
                      lexer_text_at(source, (Span){token.start, (uint32_t)source.size}));
}

// Another language's keyword reads as a name, and the syntax fails a little later on its line.
static void note_foreign_word(Parser *parser, Diagnostic *error) {
    Text source = parser->lexer.text;
    for (size_t i = COUNT_OF(parser->unbound); error && i-- > 0;) {
        Span word = parser->unbound[i];
        const char *hint = habits_name_hint(lexer_text_at(source, word));
        Text since = lexer_text_at(source, (Span){word.start, parser->previous.end});
        if (hint && !memchr(since.data, '\n', since.size)) {
            diagnostic_note(parser->context->diagnostics, error, word, "%s", hint);
            return;
        }
    }
}

static const char *describe_token(Parser *parser) {
    Text text = lexer_text_at(parser->lexer.text, parser->token.span);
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
        return *parser->token.error;
    bool ended = parse_at(parser, TOKEN_END);
    const char *message =
        arena_format(parser->arena, "Expected %s, found %s", what, describe_token(parser));
    return (LexError){ended ? "unexpected-end" : "unexpected-token", message, NULL, ended};
}

Diagnostic *parse_expected(Parser *parser, const char *what) {
    if (parser->failed)
        return NULL;
    LexError failure = describe_failure(parser, what);
    bool invalid = parse_at(parser, TOKEN_INVALID);
    bool bad_number = strcmp(failure.code, "invalid-number") == 0;
    const char *hint = bad_number ? NULL : sign_hint(parser);
    Span span = parse_at(parser, TOKEN_END) ? (Span){parser->previous.end, parser->previous.end}
                                            : parser->token.span;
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
    TokenKind found = parser->token.kind;
    Diagnostic *error = parse_expected(parser, square ? "`,` or `]`" : "`,` or `)`");
    if (found == TOKEN_SEMICOLON)
        parse_hint(parser, error, "commas separate the items");
    else if (found == TOKEN_COLON && square)
        parse_hint(parser, error, "a slice is `v[start:end]`, with no space before the `[`");
    else if (found == TOKEN_FN || found == TOKEN_IF || found == TOKEN_LET)
        parse_hint(parser, error, "as an argument it needs parentheses of its own");
    else if (found == TOKEN_ASSIGN)
        parse_hint(parser, error, "equality is `==`, and arguments have no names");
    diagnostic_note(parser->context->diagnostics, error, opener, "the `%c` is here",
                    square ? '[' : '(');
}

static void check_depth(Parser *parser) {
    if (parser->deepest <= CONTEXT_MAX_NESTING || parser->failed)
        return;
    const char *message =
        arena_format(parser->arena, "Nested more than %d levels deep", CONTEXT_MAX_NESTING);
    Diagnostic *error = parse_fail(parser, "too-deep", parser->previous, message);
    parse_hint(parser, error, "name the inner parts with `let`");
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
