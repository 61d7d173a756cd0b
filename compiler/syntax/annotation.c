// Types, as they are written.
#include "compiler/syntax/parse.h"

static Annotation *parse_dimension(Parser *parser);

static Annotation *new_annotation(Parser *parser, AnnotationKind kind) {
    Annotation *annotation = ARENA_NEW(parser->arena, Annotation);
    *annotation = (Annotation){.kind = kind, .span = parser->at.token.span, .first = annotation};
    return annotation;
}

static Annotation *finish(Parser *parser, Annotation *annotation) {
    annotation->span = parse_span_since(parser, annotation->span.start);
    return annotation;
}

// In `fn (n: size, v: tensor<float>[n])`, the type can name what its own pattern binds before it.
static Binding *find_sibling(const Parser *parser, const Symbol *symbol) {
    bool is_sibling =
        symbol->pattern == parser->pattern && symbol->in_pattern && symbol->in_pattern->annotated;
    return is_sibling ? symbol->in_pattern : NULL;
}

// A size that is written `'n` has a better right to that name than the one of `n: size` has.
static void claim_name(Parser *parser, Text name) {
    const Symbol *symbol = symbols_intern(&parser->symbols, name);
    const Binding *sibling = find_sibling(parser, symbol);
    const Binding *binding = sibling ? sibling : symbol->binding;
    if (binding && binding->measure)
        binding->measure->yields = true;
}

// variable ::= "'" IDENT
static Annotation *parse_variable(Parser *parser, Annotation **first) {
    Annotation *variable = new_annotation(parser, ANNOTATION_VARIABLE);
    Text word = parser->at.token.symbol->text;
    if (!*first || (*first)->pattern != parser->pattern)
        *first = variable;
    variable->first = *first;
    variable->name = (Text){word.data + 1, word.size - 1};
    variable->is_size = first == &parser->at.token.symbol->as_size;
    variable->pattern = parser->pattern;
    if (variable->is_size)
        claim_name(parser, variable->name);
    parse_advance(parser);
    return variable;
}

static Annotation *parse_size_name(Parser *parser) {
    Annotation *name = new_annotation(parser, ANNOTATION_NAME);
    name->bound = parse_name(parser, find_sibling(parser, parser->at.token.symbol));
    return name;
}

// factor ::= INT | variable | IDENT | '(' dimension ')'
static Annotation *parse_factor(Parser *parser) {
    Token token = parser->at.token;
    if (token.kind == TOKEN_VARIABLE)
        return parse_variable(parser, &token.symbol->as_size);
    if (token.kind == TOKEN_NAME)
        return parse_size_name(parser);
    if (parse_accept(parser, TOKEN_OPEN_PAREN)) {
        parse_enter(parser);
        Annotation *inner = parse_dimension(parser);
        parse_leave(parser);
        parse_close(parser, TOKEN_CLOSE_PAREN, token.span);
        return inner;
    }
    Annotation *size = new_annotation(parser, ANNOTATION_SIZE);
    if (parse_accept(parser, TOKEN_INT)) {
        size->size = token.integer;
        return size;
    }
    parse_hint(
        parser, parse_expected(parser, "a dimension"),
        "in a type, a dimension is made of int literals, variables and names of sizes, as in `[3, 'n + 1]`");
    return new_annotation(parser, ANNOTATION_VARIABLE);
}

static bool at_size_operator(const Parser *parser, bool is_sum) {
    return parse_at_operator(parser, is_sum ? OPERATOR_ADD : OPERATOR_MULTIPLY) ||
           parse_at_operator(parser, is_sum ? OPERATOR_SUBTRACT : OPERATOR_DIVIDE);
}

// sum ::= product {('+' | '-') product}
// product ::= factor {('*' | '/') factor}
static Annotation *parse_formula(Parser *parser, bool is_sum) {
    uint32_t depth = parser->depth, start = parser->at.token.span.start;
    Annotation *left = is_sum ? parse_formula(parser, false) : parse_factor(parser);
    while (at_size_operator(parser, is_sum)) {
        Annotation *formula = new_annotation(parser, ANNOTATION_FORMULA);
        formula->op = parser->at.token.op;
        formula->span.start = start;
        parse_advance(parser);
        parse_enter(parser);
        LIST_PUSH(parser->arena, &formula->items, left);
        LIST_PUSH(parser->arena, &formula->items,
                  is_sum ? parse_formula(parser, false) : parse_factor(parser));
        left = finish(parser, formula);
    }
    parser->depth = depth;
    return left;
}

// dimension ::= sum
static Annotation *parse_dimension(Parser *parser) {
    return parse_formula(parser, true);
}

// shape ::= '[' [dimension {',' dimension}] ']'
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
    parser->pattern++;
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

// group ::= '(' [IDENT ':'] type {',' [IDENT ':'] type} ')'
static Annotation *parse_type_group(Parser *parser) {
    Annotation *tuple = new_annotation(parser, ANNOTATION_TUPLE);
    LabelList labels = {0};
    parse_advance(parser);
    do {
        parse_label(parser, &labels, tuple->items.count, TOKEN_COLON);
        LIST_PUSH(parser->arena, &tuple->items, parse_inner_type(parser));
    } while (parse_accept(parser, TOKEN_COMMA));
    tuple->labels = parse_end_labels(parser, &labels, tuple->items.count);
    parse_close(parser, TOKEN_CLOSE_PAREN, tuple->span);
    return tuple->items.count == 1 && !tuple->labels ? tuple->items.items[0]
                                                     : finish(parser, tuple);
}

// measure ::= 'size' ['[' dimension ']']
static Annotation *parse_measure(Parser *parser) {
    Annotation *measure = new_annotation(parser, ANNOTATION_MEASURE);
    Annotation *dimension = new_annotation(parser, ANNOTATION_VARIABLE);
    dimension->is_size = true;
    dimension->pattern = parser->pattern;
    parse_advance(parser);
    Span opener = parser->at.token.span;
    if (parse_accept(parser, TOKEN_OPEN_BRACKET)) {
        dimension = parse_dimension(parser);
        parse_close(parser, TOKEN_CLOSE_BRACKET, opener);
    }
    LIST_PUSH(parser->arena, &measure->items, dimension);
    return finish(parser, measure);
}

// simple_type ::= 'bool' | 'int' | 'float' | 'string' | measure | tensor | variable | group
Annotation *parse_simple_type(Parser *parser) {
    static const char *const words[] = {
        [ANNOTATION_BOOL] = "bool",
        [ANNOTATION_INT] = "int",
        [ANNOTATION_FLOAT] = "float",
        [ANNOTATION_STRING] = "string",
    };
    for (size_t kind = 0; kind < COUNT_OF(words); kind++) {
        if (parse_at_word(parser, words[kind])) {
            Annotation *scalar = new_annotation(parser, (AnnotationKind)kind);
            parse_advance(parser);
            return scalar;
        }
    }
    if (parse_at_word(parser, "size"))
        return parse_measure(parser);
    if (parse_at_word(parser, "tensor"))
        return parse_tensor_type(parser);
    if (parse_at(parser, TOKEN_VARIABLE))
        return parse_variable(parser, &parser->at.token.symbol->as_type);
    if (parse_at(parser, TOKEN_OPEN_PAREN))
        return parse_type_group(parser);
    parse_hint(
        parser, parse_expected(parser, "a type"),
        "the types are int, float, bool, string, size, tensor<float>[…], (a, b), a -> b and 'a");
    return new_annotation(parser, ANNOTATION_VARIABLE);
}

// type ::= simple_type ['->' type]
Annotation *parse_type(Parser *parser) {
    uint32_t start = parser->at.token.span.start;
    Annotation *parameter = parse_simple_type(parser);
    if (!parse_accept(parser, TOKEN_ARROW))
        return parameter;
    Annotation *function = new_annotation(parser, ANNOTATION_FUNCTION);
    function->span.start = start;
    LIST_PUSH(parser->arena, &function->items, parameter);
    LIST_PUSH(parser->arena, &function->items, parse_inner_type(parser));
    return finish(parser, function);
}
