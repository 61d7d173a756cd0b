// Patterns, the scopes of their names, and type annotations.
#include "compiler/syntax/parse.h"

static Annotation *parse_type(Parser *parser);

static Annotation *new_annotation(Parser *parser, AnnotationKind kind) {
    Annotation *annotation = ARENA_NEW(parser->arena, Annotation);
    *annotation = (Annotation){.kind = kind, .span = parser->token.span, .first = annotation};
    return annotation;
}

static Annotation *finish(Parser *parser, Annotation *annotation) {
    annotation->span = parse_span_since(parser, annotation->span.start);
    return annotation;
}

// variable ::= "'" IDENT
static Annotation *parse_variable(Parser *parser, Annotation **first) {
    Annotation *variable = new_annotation(parser, ANNOTATION_VARIABLE);
    if (!*first || (*first)->span.start < parser->annotation_start)
        *first = variable;
    variable->first = *first;
    parse_advance(parser);
    return variable;
}

// dim ::= INT | variable
static Annotation *parse_dimension(Parser *parser) {
    if (parse_at(parser, TOKEN_VARIABLE))
        return parse_variable(parser, &parser->token.symbol->as_size);
    Annotation *size = new_annotation(parser, ANNOTATION_SIZE);
    size->size = parse_at(parser, TOKEN_INT) ? parser->token.integer : 0;
    if (parse_accept(parser, TOKEN_INT))
        return size;
    parse_hint(
        parser, parse_expected(parser, "a dimension"),
        "in a type, a dimension is an int literal or a variable with a quote, as in `[3, 'n]`");
    return new_annotation(parser, ANNOTATION_VARIABLE);
}

// shape ::= '[' [dim {',' dim}] ']'
static Annotation *parse_shape(Parser *parser) {
    Annotation *shape = new_annotation(parser, ANNOTATION_SHAPE);
    parse_expect(parser, TOKEN_OPEN_BRACKET, "a shape such as `[3]` or `['n, 'm]`");
    if (!parse_at(parser, TOKEN_CLOSE_BRACKET)) {
        do
            LIST_PUSH(parser->arena, &shape->items, parse_dimension(parser));
        while (parse_accept(parser, TOKEN_COMMA));
    }
    parse_close(parser, TOKEN_CLOSE_BRACKET, shape->span);
    return finish(parser, shape);
}

Annotation *parse_literal_shape(Parser *parser) {
    parser->annotation_start = parser->token.span.start;
    return parse_shape(parser);
}

static Annotation *parse_inner_type(Parser *parser) {
    parse_enter(parser);
    Annotation *type = parse_type(parser);
    parse_leave(parser);
    return type;
}

static void expect_angle(Parser *parser, Operator angle, const char *what) {
    if (parse_at_operator(parser, angle))
        parse_advance(parser);
    else
        parse_hint(parser, parse_expected(parser, what),
                   "a tensor type is written `tensor<float>[2, 'n]`");
}

// tensor ::= 'tensor' '<' type '>' shape
static Annotation *parse_tensor_type(Parser *parser) {
    Annotation *tensor = new_annotation(parser, ANNOTATION_TENSOR);
    parse_advance(parser);
    expect_angle(parser, OPERATOR_LESS, "`<`");
    LIST_PUSH(parser->arena, &tensor->items, parse_inner_type(parser));
    expect_angle(parser, OPERATOR_GREATER, "`>`");
    LIST_PUSH(parser->arena, &tensor->items, parse_shape(parser));
    return finish(parser, tensor);
}

// group ::= '(' type {',' type} ')'
static Annotation *parse_type_group(Parser *parser) {
    Annotation *tuple = new_annotation(parser, ANNOTATION_TUPLE);
    parse_advance(parser);
    do
        LIST_PUSH(parser->arena, &tuple->items, parse_inner_type(parser));
    while (parse_accept(parser, TOKEN_COMMA));
    parse_close(parser, TOKEN_CLOSE_PAREN, tuple->span);
    return tuple->items.count == 1 ? tuple->items.items[0] : finish(parser, tuple);
}

static bool at_word(const Parser *parser, const char *word) {
    return parse_at(parser, TOKEN_NAME) && text_equal(parser->token.symbol->text, text_of(word));
}

// simple_type ::= 'bool' | 'int' | 'float' | 'string' | tensor | variable | group
static Annotation *parse_simple_type(Parser *parser) {
    static const char *const words[] = {
        [ANNOTATION_BOOL] = "bool",
        [ANNOTATION_INT] = "int",
        [ANNOTATION_FLOAT] = "float",
        [ANNOTATION_STRING] = "string",
    };
    for (size_t kind = 0; kind < COUNT_OF(words); kind++) {
        if (at_word(parser, words[kind])) {
            Annotation *scalar = new_annotation(parser, (AnnotationKind)kind);
            parse_advance(parser);
            return scalar;
        }
    }
    if (at_word(parser, "tensor"))
        return parse_tensor_type(parser);
    if (parse_at(parser, TOKEN_VARIABLE))
        return parse_variable(parser, &parser->token.symbol->as_type);
    if (parse_at(parser, TOKEN_OPEN_PAREN))
        return parse_type_group(parser);
    parse_hint(parser, parse_expected(parser, "a type"),
               "the types are int, float, bool, string, tensor<float>[…], (a, b), a -> b and 'a");
    return new_annotation(parser, ANNOTATION_VARIABLE);
}

// type ::= simple_type ['->' type]
static Annotation *parse_type(Parser *parser) {
    uint32_t start = parser->token.span.start;
    Annotation *parameter = parse_simple_type(parser);
    if (!parse_accept(parser, TOKEN_ARROW))
        return parameter;
    Annotation *function = new_annotation(parser, ANNOTATION_FUNCTION);
    function->span.start = start;
    LIST_PUSH(parser->arena, &function->items, parameter);
    LIST_PUSH(parser->arena, &function->items, parse_inner_type(parser));
    return finish(parser, function);
}

Binding *parse_declare(Parser *parser, Symbol *symbol, Span span) {
    Binding *binding = ARENA_NEW(parser->arena, Binding);
    *binding = (Binding){.name = symbol->text, .span = span, .id = parser->tree->binding_count++};
    LIST_PUSH(parser->arena, &parser->tree->bindings, binding);
    LIST_PUSH(parser->arena, &parser->declarations, (Declaration){symbol, binding, NULL});
    return binding;
}

void parse_open_scope(Parser *parser, uint32_t mark) {
    for (uint32_t i = mark; i < parser->declarations.count; i++) {
        Declaration *declaration = &parser->declarations.items[i];
        declaration->shadowed = declaration->symbol->binding;
        declaration->symbol->binding = declaration->binding;
        declaration->binding->scope.start = parser->previous.end;
    }
}

void parse_close_scope(Parser *parser, uint32_t mark) {
    // A scope runs on to the token that ends it, so that it covers what is being typed.
    while (parser->declarations.count > mark) {
        Declaration *declaration = &parser->declarations.items[--parser->declarations.count];
        declaration->symbol->binding = declaration->shadowed;
        declaration->binding->scope.end = parser->token.span.start;
    }
}

static void check_name(Parser *parser, Symbol *symbol) {
    Span span = parser->token.span;
    if (symbol->reserved) {
        const char *message = arena_format(
            parser->arena, "`%.*s` is a keyword, and cannot be a name", TEXT_ARG(symbol->text));
        parse_fail(parser, "reserved-name", span, message);
    } else if (symbol->pattern == parser->annotation_start && !at_word(parser, "_")) {
        Diagnostic *error =
            parse_fail(parser, "duplicate-name", span, "This pattern binds the same name twice");
        parse_hint(parser, error, "write `_` for a part that is not needed");
    }
    symbol->pattern = parser->annotation_start;
}

static Binding *parse_name(Parser *parser, CompilerBindingKind kind) {
    Token token = parser->token;
    if (token.kind == TOKEN_NAME)
        check_name(parser, token.symbol);
    // A stand-in keeps the tree whole. It is not listed.
    if (!parse_expect(parser, TOKEN_NAME, "a name"))
        return ARENA_NEW(parser->arena, Binding);
    Binding *binding = parse_declare(parser, token.symbol, token.span);
    binding->kind = kind;
    binding->definition = token.span;
    return binding;
}

static Pattern *parse_annotated(Parser *parser, CompilerBindingKind kind, bool allow_arrow);

// bare_pattern ::= IDENT | '(' pattern {',' pattern} ')'
static Pattern *parse_bare(Parser *parser, CompilerBindingKind kind) {
    Pattern *pattern = ARENA_NEW(parser->arena, Pattern);
    pattern->span = parser->token.span;
    if (!parse_accept(parser, TOKEN_OPEN_PAREN)) {
        pattern->kind = PATTERN_NAME;
        pattern->binding = parse_name(parser, kind);
        return pattern;
    }
    pattern->kind = PATTERN_TUPLE;
    parse_enter(parser);
    do
        LIST_PUSH(parser->arena, &pattern->items, parse_annotated(parser, kind, true));
    while (parse_accept(parser, TOKEN_COMMA));
    parse_leave(parser);
    parse_close(parser, TOKEN_CLOSE_PAREN, pattern->span);
    pattern->span = parse_span_since(parser, pattern->span.start);
    return pattern->items.count == 1 ? pattern->items.items[0] : pattern;
}

// pattern ::= bare_pattern [':' type]
static Pattern *parse_annotated(Parser *parser, CompilerBindingKind kind, bool allow_arrow) {
    uint32_t start = parser->token.span.start, mark = parser->declarations.count;
    Pattern *pattern = parse_bare(parser, kind);
    if (pattern->annotation || !parse_accept(parser, TOKEN_COLON))
        return pattern;
    pattern->annotation = allow_arrow ? parse_type(parser) : parse_simple_type(parser);
    pattern->span = parse_span_since(parser, start);
    if (pattern->kind == PATTERN_NAME)
        pattern->binding->definition = pattern->span;
    context_spend(parser->context, parser->declarations.count - mark);
    for (uint32_t i = mark; i < parser->declarations.count; i++)
        parser->declarations.items[i].binding->annotated = true;
    return pattern;
}

Pattern *parse_pattern(Parser *parser, CompilerBindingKind kind) {
    parser->annotation_start = parser->token.span.start;
    // The arrow after a parameter's type is the function's own.
    return parse_annotated(parser, kind, kind != COMPILER_BINDING_PARAMETER);
}
