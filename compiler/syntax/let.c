// The head of a `let`.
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
    const Expr *outer = parser->open_let;
    parser->open_let = let;
    let->let.value = parse_expr(parser);
    parser->open_let = outer;
    Span keyword = let->span;
    let->span = parse_span_since(parser, keyword.start);
    for (uint32_t i = mark; i < parser->declarations.count; i++)
        parser->declarations.items[i].binding->definition = let->span;
    bool has_in = parse_accept(parser, TOKEN_IN);
    Span next = parser->at.token.span;
    bool suits_library = !has_in && !outer && !parser->at.failed &&
                         (parse_at_let(parser) || parse_at(parser, TOKEN_END));
    uint32_t errors = parser->context->diagnostics->count;
    if (!has_in && !(may_lack_in && at_next_definition(parser)))
        parse_missing_in(parser, keyword);
    if (recursive)
        check_recursive(parser, let);
    else
        parse_open_scope(parser, mark);
    if (parser->at.failed)
        parse_recover_let(parser, let, mark, first_inner);
    if (suits_library && parser->at.token.span.start == next.start)
        parser->missing_ins += parser->context->diagnostics->count - errors;
    parser->line_end = (Span){0};
    return has_in;
}
