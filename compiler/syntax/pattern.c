// Patterns, and the scopes of their names.
#include "compiler/syntax/parse.h"

Binding *parse_new_binding(Parser *parser, Text name, Span span) {
    Binding *binding = ARENA_NEW(parser->arena, Binding);
    *binding = (Binding){.name = name, .span = span, .id = parser->tree->binding_count++};
    return binding;
}

void parse_open_scope(Parser *parser, uint32_t mark) {
    for (uint32_t i = mark; i < parser->declarations.count; i++) {
        Declaration *declaration = &parser->declarations.items[i];
        declaration->shadowed = declaration->symbol->binding;
        declaration->symbol->binding = declaration->binding;
        if (parser->at.is_own)
            declaration->binding->scope.start = parser->at.previous.end;
    }
}

void parse_close_scope(Parser *parser, uint32_t mark) {
    // A scope runs on to the token that ends it, so that it covers what is being typed.
    while (parser->declarations.count > mark) {
        Declaration *declaration = &parser->declarations.items[--parser->declarations.count];
        declaration->symbol->binding = declaration->shadowed;
        if (parser->at.is_own)
            declaration->binding->scope.end = parser->at.token.span.start;
    }
}

static void check_name(Parser *parser, Symbol *symbol) {
    Span span = parser->at.token.span;
    if (symbol->reserved) {
        const char *message = arena_format(
            parser->arena, "`%.*s` is a keyword, and cannot be a name", TEXT_ARG(symbol->text));
        parse_fail(parser, "reserved-name", span, message);
    } else if (symbol->pattern == parser->pattern && !parse_at_word(parser, "_")) {
        Diagnostic *error =
            parse_fail(parser, "duplicate-name", span, "This pattern binds the same name twice");
        parse_hint(parser, error, "write `_` for a part that is not needed");
    }
    symbol->pattern = parser->pattern;
}

static Binding *parse_bound_name(Parser *parser, CompilerBindingKind kind) {
    Token token = parser->at.token;
    if (token.kind == TOKEN_NAME)
        check_name(parser, token.symbol);
    // A stand-in keeps the tree whole. It is not listed.
    if (!parse_expect(parser, TOKEN_NAME, "a name"))
        return ARENA_NEW(parser->arena, Binding);
    Binding *binding = parse_new_binding(parser, token.symbol->text, token.span);
    token.symbol->in_pattern = binding;
    LIST_PUSH(parser->arena, &parser->declarations, (Declaration){token.symbol, binding, NULL});
    if (parser->at.is_own && LIST_PUSH(parser->arena, &parser->tree->bindings, binding))
        binding->place = parser->tree->bindings.count;
    binding->kind = kind;
    binding->definition = token.span;
    return binding;
}

static Pattern *parse_annotated(Parser *parser, CompilerBindingKind kind, bool allow_arrow);

// bare_pattern ::= IDENT | '(' pattern {',' pattern} ')'
static Pattern *parse_bare(Parser *parser, CompilerBindingKind kind) {
    Pattern *pattern = ARENA_NEW(parser->arena, Pattern);
    pattern->span = parser->at.token.span;
    if (!parse_accept(parser, TOKEN_OPEN_PAREN)) {
        pattern->kind = PATTERN_NAME;
        pattern->binding = parse_bound_name(parser, kind);
        return pattern;
    }
    pattern->kind = PATTERN_TUPLE;
    parse_enter(parser);
    do
        LIST_PUSH(parser->arena, &pattern->items, parse_annotated(parser, kind, true));
    while (parse_accept(parser, TOKEN_COMMA));
    parse_leave(parser);
    if (parse_at(parser, TOKEN_ASSIGN))
        parse_hint(
            parser, parse_expected(parser, "`,` or `)`"),
            "a pattern has no item names or default values: `(a, b)` takes any pair apart in order");
    parse_close(parser, TOKEN_CLOSE_PAREN, pattern->span);
    pattern->span = parse_span_since(parser, pattern->span.start);
    return pattern->items.count == 1 ? pattern->items.items[0] : pattern;
}

// In `n: size`, the size is shown as `'n`.
static void name_measure(const Annotation *type, Binding *binding) {
    if (type->kind != ANNOTATION_MEASURE || type->items.count == 0)
        return;
    Annotation *dimension = type->items.items[0];
    if (dimension->kind != ANNOTATION_VARIABLE || dimension->name.size)
        return;
    dimension->name = binding->name;
    dimension->is_implied = true;
    binding->measure = dimension;
}

// pattern ::= bare_pattern [':' type]
static Pattern *parse_annotated(Parser *parser, CompilerBindingKind kind, bool allow_arrow) {
    uint32_t start = parser->at.token.span.start, mark = parser->declarations.count;
    Pattern *pattern = parse_bare(parser, kind);
    if (pattern->annotation || !parse_accept(parser, TOKEN_COLON))
        return pattern;
    pattern->annotation = allow_arrow ? parse_type(parser) : parse_simple_type(parser);
    pattern->span = parse_span_since(parser, start);
    if (pattern->kind == PATTERN_NAME) {
        pattern->binding->definition = pattern->span;
        name_measure(pattern->annotation, pattern->binding);
    }
    context_spend(parser->context, parser->declarations.count - mark);
    for (uint32_t i = mark; i < parser->declarations.count; i++)
        parser->declarations.items[i].binding->annotated = true;
    return pattern;
}

Pattern *parse_pattern(Parser *parser, CompilerBindingKind kind) {
    parser->pattern++;
    // The arrow after a parameter's type is the function's own.
    return parse_annotated(parser, kind, kind != COMPILER_BINDING_PARAMETER);
}
