// Expressions, by recursive descent. Chains of `let`, `else if`, operators and arguments are loops.
#include <math.h>
#include <string.h>

#include "compiler/syntax/parse.h"
#include "compiler/syntax/parser.h"

// Moves the top of one of the parser's stacks, from `mark` up, into a list of exactly that size.
#define TAKE(parser, stack, mark, list)                                                      \
    do {                                                                                     \
        uint32_t count_ = (stack).count - (mark);                                            \
        (list).items =                                                                       \
            count_ ? arena_array((parser)->arena, count_, sizeof(__typeof__(*(list).items))) \
                   : NULL;                                                                   \
        (list).count = (list).capacity = (list).items ? count_ : 0;                          \
        for (uint32_t i_ = 0; i_ < (list).count; i_++)                                       \
            (list).items[i_] = (stack).items[(mark) + i_];                                   \
        (stack).count = (mark);                                                              \
    } while (0)

Expr *parse_new_expr(Parser *parser, ExprKind kind) {
    Expr *expr = ARENA_NEW(parser->arena, Expr);
    expr->kind = kind;
    expr->span = parser->at.token.span;
    return expr;
}

static Expr *finish(Parser *parser, Expr *expr) {
    expr->span = parse_span_since(parser, expr->span.start);
    return expr;
}

Expr *parse_expr(Parser *parser) {
    parse_enter(parser);
    Expr *expr = parse_chain(parser);
    parse_leave(parser);
    return expr;
}

Expr *parse_name(Parser *parser, Binding *binding) {
    const Symbol *symbol = parser->at.token.symbol;
    Expr *expr = parse_new_expr(parser, EXPR_NAME);
    parse_advance(parser);
    binding = binding ? binding : symbol->binding;
    binding = binding ? binding : parse_find_global(parser, symbol->text);
    if (!binding && symbol->is_builtin) {
        parser->builtins[symbol->builtin] = true;
        expr->kind = EXPR_BUILTIN;
        expr->builtin.id = symbol->builtin;
        expr->builtin.axis = -1;
        if (builtin_form(symbol->builtin) == FORM_CONSTANT)
            *expr = (Expr){.kind = EXPR_FLOAT,
                           .span = expr->span,
                           .real = symbol->builtin == BUILTIN_PI ? M_PI : INFINITY};
        return expr;
    }
    expr->name.text = symbol->text;
    expr->name.binding = binding;
    if (binding && binding->mentions < 2)
        binding->mentions++;
    if (!binding) {
        memmove(parser->unbound + 1, parser->unbound, sizeof parser->unbound - sizeof(Span));
        parser->unbound[0] = expr->span;
    } else if (parser->context->options->list_names && parser->at.is_own) {
        LIST_PUSH(parser->arena, &parser->tree->references, (Reference){expr->span, binding});
    }
    return expr;
}

// atom ::= INT | FLOAT | STRING | 'true' | 'false' | IDENT | variable
static Expr *parse_atom(Parser *parser) {
    const Token *token = &parser->at.token;
    if (token->kind == TOKEN_NAME || token->kind == TOKEN_VARIABLE)
        return parse_name(parser, NULL);
    Expr *expr = parse_new_expr(parser, EXPR_FLOAT);
    if (token->kind == TOKEN_FLOAT) {
        expr->real = token->real;
    } else if (token->kind == TOKEN_STRING) {
        expr->kind = EXPR_STRING;
        expr->string = token->string;
    } else {
        expr->kind = token->kind == TOKEN_INT ? EXPR_INT : EXPR_BOOL;
        expr->integer = token->kind == TOKEN_INT ? token->integer : token->kind == TOKEN_TRUE;
    }
    parse_advance(parser);
    return expr;
}

// group ::= '(' [IDENT '='] expr {',' [IDENT '='] expr} ')'
static Expr *parse_group(Parser *parser) {
    Span opener = parser->at.token.span;
    uint32_t mark = parser->exprs.count, count = 0;
    LabelList labels = {0};
    Expr *group;
    parse_advance(parser);
    do {
        parse_label(parser, &labels, count++, TOKEN_ASSIGN);
        LIST_PUSH(parser->arena, &parser->exprs, group = parse_expr(parser));
    } while (parse_accept(parser, TOKEN_COMMA));
    if (count > 1 || labels.count) {
        group = parse_new_expr(parser, EXPR_TUPLE);
        group->labels = parse_end_labels(parser, &labels, count);
        group->span = span_join(opener, parser->at.token.span);
        TAKE(parser, parser->exprs, mark, group->items);
    } else {
        group->is_grouped = true;
        parser->exprs.count = mark;
    }
    parse_close(parser, TOKEN_CLOSE_PAREN, opener);
    return group;
}

// A colon after brackets may also belong to a slice around them.
static bool at_shape_annotation(const Parser *parser) {
    return parse_at(parser, TOKEN_COLON) && parse_peek(parser) == TOKEN_OPEN_BRACKET;
}

static Expr *finish_literal(Parser *parser, Expr *literal) {
    if (at_shape_annotation(parser)) {
        parse_advance(parser);
        literal->tensor.shape = parse_literal_shape(parser);
    }
    return finish(parser, literal);
}

// element ::= expr | variable
static Expr *parse_element(Parser *parser) {
    bool is_unknown_size = parse_at(parser, TOKEN_VARIABLE) && parse_peek(parser) != TOKEN_OPERATOR;
    return is_unknown_size ? parse_atom(parser) : parse_expr(parser);
}

// literal ::= '[' [element {',' element}] ']' [':' shape]
static Expr *parse_literal(Parser *parser, Expr *literal) {
    uint32_t mark = parser->exprs.count;
    if (!parse_at(parser, TOKEN_CLOSE_BRACKET)) {
        do
            LIST_PUSH(parser->arena, &parser->exprs, parse_element(parser));
        while (parse_accept(parser, TOKEN_COMMA));
    }
    TAKE(parser, parser->exprs, mark, literal->tensor.elements);
    parse_close(parser, TOKEN_CLOSE_BRACKET, literal->span);
    return finish_literal(parser, literal);
}

// axis ::= expr | [expr] ':' [expr]
static Subscript parse_axis(Parser *parser) {
    Subscript axis = {.kind = SUBSCRIPT_INDEX, .span = parser->at.token.span};
    if (!parse_at(parser, TOKEN_COLON))
        axis.start = parse_expr(parser);
    if (parse_accept(parser, TOKEN_COLON)) {
        if (!parse_at(parser, TOKEN_COMMA) && !parse_at(parser, TOKEN_CLOSE_BRACKET))
            axis.end = parse_expr(parser);
        axis.kind = axis.start || axis.end ? SUBSCRIPT_SLICE : SUBSCRIPT_WHOLE;
    }
    axis.span = parse_span_since(parser, axis.span.start);
    return axis;
}

bool parser_brackets_slice(const Expr *brackets) {
    LIST_EACH (axis, brackets->subscript.axes)
        if (axis->kind != SUBSCRIPT_INDEX)
            return true;
    return false;
}

void parser_brackets_to_literal(Arena *arena, Expr *brackets) {
    Expr literal = {.kind = EXPR_TENSOR, .span = brackets->span};
    LIST_EACH (axis, brackets->subscript.axes)
        LIST_PUSH(arena, &literal.tensor.elements, axis->start);
    *brackets = literal;
}

// brackets ::= literal | '[' axis {',' axis} ']'
static Expr *parse_brackets(Parser *parser, bool touches) {
    Expr *brackets = parse_new_expr(parser, EXPR_TENSOR);
    parse_advance(parser);
    if (!touches || parse_at(parser, TOKEN_CLOSE_BRACKET) || parse_at(parser, TOKEN_OPEN_BRACKET) ||
        parse_at(parser, TOKEN_FLOAT))
        return parse_literal(parser, brackets);
    uint32_t mark = parser->axes.count;
    do
        LIST_PUSH(parser->arena, &parser->axes, parse_axis(parser));
    while (parse_accept(parser, TOKEN_COMMA));
    brackets->kind = EXPR_SUBSCRIPT;
    TAKE(parser, parser->axes, mark, brackets->subscript.axes);
    parse_close(parser, TOKEN_CLOSE_BRACKET, brackets->span);
    if (at_shape_annotation(parser) && !parser_brackets_slice(brackets)) {
        parser_brackets_to_literal(parser->arena, brackets);
        return finish_literal(parser, brackets);
    }
    parse_wrap(parser);
    return finish(parser, brackets);
}

static bool at_piece(const Parser *parser) {
    TokenKind kind = parser->at.token.kind;
    return kind == TOKEN_NAME || kind == TOKEN_INT || kind == TOKEN_FLOAT || kind == TOKEN_STRING ||
           kind == TOKEN_TRUE || kind == TOKEN_FALSE || kind == TOKEN_OPEN_PAREN ||
           kind == TOKEN_OPEN_BRACKET;
}

static Expr *missing_expr(Parser *parser) {
    TokenKind found = parser->at.token.kind;
    Text before = parse_text(parser, parser->at.previous);
    Expr *missing = parse_new_expr(parser, EXPR_ERROR);
    Diagnostic *error = parse_expected(parser, "an expression");
    if (found == TOKEN_VARIABLE)
        parse_hint(
            parser, error,
            "a string takes double quotes; `'n` belongs in a type, and a size is `size(t, axis)`");
    else if (found == TOKEN_DOT)
        parse_hint(parser, error, "an item's `.` touches what it follows, as in `p.w`");
    else if (found == TOKEN_ASSIGN)
        parse_hint(parser, error, "a name is bound by `let x = value in …`, and equality is `==`");
    else if (found == TOKEN_COMMA)
        parse_hint(parser, error, "a tuple needs parentheses: `(a, b)`");
    else if (text_equal(before, text_of(",")))
        parse_hint(parser, error, "the last item has no comma after it");
    else if (text_equal(before, text_of("in")))
        parse_hint(parser, error, "after the last `in` comes the result");
    return missing;
}

// item ::= '.' IDENT
static Expr *parse_item(Parser *parser) {
    Expr *item = parse_new_expr(parser, EXPR_ITEM);
    parse_advance(parser);
    Span name = parser->at.token.span;
    item->item.label = ARENA_NEW(parser->arena, Label);
    *item->item.label = (Label){parse_text(parser, name), name};
    parser->tree->has_labels = true;
    parse_expect(parser, TOKEN_NAME, "an item's name");
    if (parse_at(parser, TOKEN_OPEN_PAREN) && parse_peek(parser) == TOKEN_CLOSE_PAREN)
        parse_hint(parser,
                   parse_fail(parser, "unexpected-token", item->span, "There are no methods"),
                   "write `sum(t)`, not `t.sum()`");
    parse_wrap(parser);
    return finish(parser, item);
}

static bool at_item(const Parser *parser) {
    return parse_at(parser, TOKEN_DOT) && parser->at.token.span.start == parser->at.previous.end;
}

// piece ::= atom | group | brackets | item
static Expr *parse_piece(Parser *parser, bool touches) {
    if (touches && at_item(parser))
        return parse_item(parser);
    if (parse_at(parser, TOKEN_OPEN_PAREN))
        return parse_group(parser);
    if (parse_at(parser, TOKEN_OPEN_BRACKET))
        return parse_brackets(parser, touches);
    return at_piece(parser) ? parse_atom(parser) : missing_expr(parser);
}

static Expr *finish_run(Parser *parser, ExprKind kind, Expr *first, uint32_t start, uint32_t mark) {
    if (parser->links.count == mark)
        return first;
    Expr *run = parse_new_expr(parser, kind);
    run->span = parse_span_since(parser, start);
    run->run.first = first;
    TAKE(parser, parser->links, mark, run->run.links);
    return run;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

// application ::= piece {piece}
static Expr *parse_application(Parser *parser) {
    uint32_t start = parser->at.token.span.start, mark = parser->links.count;
    uint32_t deepest = parser->deepest;
    parser->deepest = parser->depth;
    Expr *first = parse_piece(parser, false);
    while (at_piece(parser) || at_item(parser)) {
        Link link = {.span = parser->at.token.span,
                     .parenthesised = parse_at(parser, TOKEN_OPEN_PAREN)};
        link.touches =
            (link.parenthesised || parse_at(parser, TOKEN_OPEN_BRACKET) || at_item(parser)) &&
            link.span.start == parser->at.previous.end;
        if (!link.touches) {
            deepest = larger(deepest, parser->deepest);
            parser->deepest = parser->depth;
        }
        link.starts_line = parser->at.token.starts_line;
        if (link.starts_line && parser->line_end.end == 0)
            parser->line_end = parser->at.previous;
        link.operand = parse_piece(parser, link.touches);
        link.span = parse_span_since(parser, link.span.start);
        LIST_PUSH(parser->arena, &parser->links, link);
    }
    parser->deepest = larger(deepest, parser->deepest);
    return finish_run(parser, EXPR_APPLY, first, start, mark);
}

static bool at_keyword_form(const Parser *parser) {
    return parse_at_let(parser) || parse_at(parser, TOKEN_IF) || parse_at(parser, TOKEN_FN);
}

// operand ::= ('-' | '!') operand | application | let | if | fn
static Expr *parse_operand(Parser *parser) {
    if (at_keyword_form(parser))
        return parse_expr(parser);
    bool negates = parse_at_operator(parser, OPERATOR_SUBTRACT);
    if (!negates && !parse_at_operator(parser, OPERATOR_NOT))
        return parse_application(parser);
    Expr *unary = parse_new_expr(parser, EXPR_UNARY);
    unary->unary.op = negates ? OPERATOR_NEGATE : OPERATOR_NOT;
    parse_advance(parser);
    parse_enter(parser);
    unary->unary.operand = parse_operand(parser);
    parse_leave(parser);
    return finish(parser, unary);
}

// 0 if the token is not a binary operator.
static int precedence(const Token *token) {
    static const uint8_t levels[OPERATOR_NOT + 1] = {
        [OPERATOR_OR] = 1,         [OPERATOR_AND] = 2,           [OPERATOR_EQUAL] = 3,
        [OPERATOR_NOT_EQUAL] = 3,  [OPERATOR_LESS] = 4,          [OPERATOR_GREATER] = 4,
        [OPERATOR_LESS_EQUAL] = 4, [OPERATOR_GREATER_EQUAL] = 4, [OPERATOR_ADD] = 5,
        [OPERATOR_SUBTRACT] = 5,   [OPERATOR_MULTIPLY] = 6,      [OPERATOR_DIVIDE] = 6,
        [OPERATOR_MODULO] = 6,
    };
    return token->kind == TOKEN_OPERATOR ? levels[token->op] : 0;
}

// binary ::= operand {OPERATOR operand}, with the operators that bind tighter than `above`
static Expr *parse_binary(Parser *parser, int above) {
    uint32_t start = parser->at.token.span.start, mark = parser->links.count;
    Expr *first = parse_operand(parser);
    for (int level; (level = precedence(&parser->at.token)) > above;) {
        Link link = {.op = parser->at.token.op};
        parse_advance(parser);
        link.operand = parse_binary(parser, level);
        link.span = parse_span_since(parser, start);
        LIST_PUSH(parser->arena, &parser->links, link);
    }
    return finish_run(parser, EXPR_BINARY, first, start, mark);
}

static void missing_arrow(Parser *parser) {
    bool more = parse_at(parser, TOKEN_NAME) || parse_at(parser, TOKEN_COMMA) ||
                parse_at(parser, TOKEN_OPEN_PAREN);
    parse_hint(parser, parse_expected(parser, "`->`"),
               more ? "a function has one parameter: write `fn x -> fn y -> …` or `fn (x, y) -> …`"
                    : "a function is written `fn x -> body`");
}

// fn ::= 'fn' pattern '->' expr
static Expr *parse_fn(Parser *parser) {
    uint32_t mark = parser->declarations.count;
    Expr *fn = parse_new_expr(parser, EXPR_FN);
    parse_advance(parser);
    fn->fn.parameter = parse_pattern(parser, COMPILER_BINDING_PARAMETER);
    if (!parse_accept(parser, TOKEN_ARROW))
        missing_arrow(parser);
    parse_recover_body(parser);
    parse_open_scope(parser, mark);
    fn->fn.body = parse_expr(parser);
    parse_close_scope(parser, mark);
    return finish(parser, fn);
}

// if ::= 'if' expr 'then' expr 'else' expr, up to its last expression
static void parse_if_head(Parser *parser, Expr *branch) {
    parse_advance(parser);
    branch->branch.condition = parse_expr(parser);
    if (!parse_accept(parser, TOKEN_THEN)) {
        const char *hint =
            parse_at(parser, TOKEN_ASSIGN) ? "equality is `==`" : "write `if a then x else y`";
        parse_hint(parser, parse_expected(parser, "`then`"), hint);
    }
    branch->branch.then = parse_expr(parser);
    if (!parse_accept(parser, TOKEN_ELSE))
        diagnostic_note(parser->context->diagnostics, parse_expected(parser, "`else`"),
                        branch->span, "an `if` gives a value, so it needs both branches");
}

// Where the text after a chain's last `in` starts.
typedef struct {
    Span span;
    bool starts_line;
    uint32_t first_binding;
} Tail;

static Tail start_tail(const Parser *parser) {
    return (Tail){parser->at.token.span,
                  parser->at.token.starts_line || parser->at.previous.end == 0,
                  parser->tree->bindings.count};
}

// If a tail starts a line and is broken, a `let` below may carry the chain on. This then returns a
// `let` that stands in for the broken lines, and otherwise NULL.
static Expr *recover_tail(Parser *parser, Tail tail, Expr *last) {
    if (!tail.starts_line)
        return NULL;
    // In `x = 1` and `x # note`, the line is wrong whatever is around it.
    if (parse_at(parser, TOKEN_INVALID) || parse_at(parser, TOKEN_ASSIGN))
        missing_expr(parser);
    if (!parser->at.failed || !parse_recover_line(parser, tail.span, tail.first_binding))
        return NULL;
    Expr *let = parse_new_expr(parser, EXPR_LET);
    let->span = last->span;
    let->let.pattern = ARENA_NEW(parser->arena, Pattern);
    let->let.pattern->binding = ARENA_NEW(parser->arena, Binding);
    let->let.value = last;
    return let;
}

// expr ::= let | if | fn | binary
Expr *parse_chain(Parser *parser) {
    uint32_t mark = parser->declarations.count, heads = parser->exprs.count;
    Expr *first = NULL, **last = &first;
    for (Tail tail = start_tail(parser);;) {
        if (parse_at(parser, TOKEN_IF)) {
            LIST_PUSH(parser->arena, &parser->exprs, *last = parse_new_expr(parser, EXPR_IF));
            parse_if_head(parser, *last);
            last = &(*last)->branch.otherwise;
            continue;
        }
        if (parse_at_let(parser)) {
            LIST_PUSH(parser->arena, &parser->exprs, *last = parse_new_expr(parser, EXPR_LET));
            // What follows a broken line may be the rest of a library.
            parse_let_head(parser, *last,
                           parser->at.has_recovered && parser->depth == 0 &&
                               parse_allows_library(parser));
        } else {
            *last = parse_at(parser, TOKEN_FN) ? parse_fn(parser) : parse_binary(parser, 0);
            Expr *stand_in = recover_tail(parser, tail, *last);
            if (!stand_in)
                break;
            *last = stand_in;
        }
        last = &(*last)->let.body;
        tail = start_tail(parser);
    }
    // To follow a long chain again would be to wait for memory at every link.
    while (parser->exprs.count > heads)
        finish(parser, parser->exprs.items[--parser->exprs.count]);
    parse_close_scope(parser, mark);
    return first;
}
