// Runs of pieces, such as `f v[0] (x)`: which brackets are subscripts, and what calls what.
#include "compiler/syntax/lexer.h"
#include "compiler/syntax/parser.h"
#include "compiler/types/show.h"

// The pieces of a run that are still to be read.
typedef struct {
    const Link *next, *end;
    const Link *decided; // the brackets before this one are settled
} Pieces;

static bool names_function(Checker *checker, Expr *expr) {
    if (expr->kind == EXPR_NAME)
        return type_is(check_expr(checker, expr), TYPE_FUNCTION);
    return check_is_builtin_name(expr);
}

// Settles touching brackets as a subscript or as a tensor literal.
static bool is_subscript(Checker *checker, Expr *brackets, Expr *before) {
    if (brackets->kind != EXPR_SUBSCRIPT || brackets->subscript.tensor)
        return false;
    if (parser_brackets_slice(brackets))
        return true;
    bool is_literal = names_function(checker, before);
    LIST_EACH (axis, brackets->subscript.axes)
        is_literal = is_literal || default_is_real(check_expr(checker, axis->start));
    if (is_literal)
        parser_brackets_to_literal(checker->arena, brackets);
    return !is_literal;
}

static bool is_loose_item(const Expr *piece) {
    return piece->kind == EXPR_ITEM && !piece->item.tuple;
}

// One piece for `function` applied to the pieces from `first` to just before `end`.
static Link join_call(Checker *checker, Link function, const Link *first, const Link *end) {
    if (first == end)
        return function;
    Expr *call = ARENA_NEW(checker->arena, Expr);
    *call = (Expr){.kind = EXPR_APPLY,
                   .span = span_join(function.span, end[-1].span),
                   .run.first = function.operand};
    for (const Link *link = first; link < end; link++)
        LIST_PUSH(checker->arena, &call->run.links, *link);
    function.operand = call;
    function.span = call->span;
    return function;
}

// Starts a run of touching pieces. Its last subscript or item takes in everything before it.
static Link read_touching(Checker *checker, Pieces *pieces, Link piece) {
    Expr *before = piece.operand;
    const Link *link = pieces->next;
    for (; link < pieces->end && link->touches && context_spend(checker->context, 1);
         before = link++->operand) {
        bool is_item = is_loose_item(link->operand);
        if (!is_item && !is_subscript(checker, link->operand, before))
            continue;
        piece = join_call(checker, piece, pieces->next, link);
        *(is_item ? &link->operand->item.tuple : &link->operand->subscript.tensor) = piece.operand;
        piece.operand = link->operand;
        piece.span = piece.operand->span = span_join(piece.span, link->span);
        pieces->next = link + 1;
    }
    pieces->decided = link;
    return piece;
}

static Link read_piece(Checker *checker, Pieces *pieces) {
    const Link *piece = pieces->next++;
    return piece < pieces->decided ? *piece : read_touching(checker, pieces, *piece);
}

// A builtin whose name is a keyword takes the parentheses after it, as in `f dot(a, b)`. The
// exception is `grad exp (-1.0)`, where they stand apart and a function is what is wanted.
static Link read_argument(Checker *checker, Pieces *pieces, bool wants_function) {
    Link piece = read_piece(checker, pieces);
    const Link *next = pieces->next;
    if (!check_is_builtin_name(piece.operand) || !builtin_is_reserved(piece.operand->builtin.id) ||
        piece.parenthesised || next == pieces->end || !next->parenthesised ||
        (wants_function && !next->touches))
        return piece;
    Link operands = read_piece(checker, pieces);
    return join_call(checker, piece, &operands, &operands + 1);
}

// Whether a tuple after a builtin is one operand, as in `sum((a, b))`, and not a list of them.
static bool is_one_operand(Builtin builtin, const Expr *tuple) {
    if (tuple->labels || builtin == BUILTIN_PRINT)
        return true;
    const Expr *last = tuple->items.items[tuple->items.count - 1];
    return tuple->is_grouped && builtin_usage(builtin).least == 1 && last->kind != EXPR_INT &&
           builtin != BUILTIN_TRANSPOSE;
}

// Gives a builtin its operands. False if they are one value that the builtin must take apart.
static bool attach_operands(Checker *checker, Expr *builtin, const Link *argument) {
    BuiltinUsage usage = builtin_usage(builtin->builtin.id);
    Expr *operands = argument->operand;
    if (operands->kind == EXPR_TUPLE && !is_one_operand(builtin->builtin.id, operands))
        builtin->builtin.operands = operands->items;
    else if (usage.least > 1 && usage.is_value &&
             (operands->kind == EXPR_NAME || operands->kind == EXPR_APPLY ||
              operands->kind == EXPR_ITEM || operands->kind == EXPR_IF ||
              operands->kind == EXPR_LET))
        return false;
    else
        LIST_PUSH(checker->arena, &builtin->builtin.operands, operands);
    return true;
}

static bool is_spelt_as_builtin(Text name) {
    for (int i = 0; i < BUILTIN_COUNT; i++)
        if (text_equal(name, text_of(builtin_name((Builtin)i))))
            return true;
    return false;
}

static bool holds_brackets(const Expr *literal) {
    return literal->tensor.elements.count && literal->tensor.elements.items[0]->kind == EXPR_TENSOR;
}

static void explain_extra_argument(Checker *checker, Diagnostic *error, Type *callee,
                                   Span callee_span, const Link *argument) {
    Text written = report_text(checker, callee_span);
    bool is_literal = argument->operand->kind == EXPR_TENSOR;
    bool is_number = callee->kind == TYPE_INT || callee->kind == TYPE_FLOAT;
    if (argument->parenthesised && is_spelt_as_builtin(written))
        REPORT_HINT(checker, error, "the program's own `%.*s` hides the builtin here; rename it",
                    TEXT_ARG(written));
    else if (is_number && argument->span.start == callee_span.end && !argument->parenthesised &&
             argument->operand->kind == EXPR_NAME)
        REPORT_HINT(checker, error,
                    "a number is decimal, with no `_` or suffix, and a product needs its `*`");
    else if (is_literal && callee->kind == TYPE_TENSOR && argument->touches &&
             holds_brackets(argument->operand))
        REPORT_HINT(checker, error,
                    "`take(t, [0.0, 2.0])` gives the items of `t` at several indices");
    else if (is_literal && callee->kind == TYPE_TENSOR)
        REPORT_HINT(checker, error, "%s",
                    argument->touches ? "an index is an int; `int(x)` makes one from a float"
                                      : "a subscript has no space before its `[`");
    else if (argument->touches && callee->kind == TYPE_TENSOR)
        REPORT_HINT(checker, error, "a subscript is written `v[i]`");
    else if (argument->starts_line)
        REPORT_NOTE(
            checker, error, argument->span,
            "a new line does not end an expression, so this is an argument; is an `in`, a `;` or an operator missing?");
    else if (!report_default(checker, error, callee, NULL))
        REPORT_NOTE(checker, error, argument->span,
                    "this is read as an argument; is an operator or a comma missing?");
}

static Diagnostic *report_not_function(Checker *checker, Span span, Type *callee) {
    names_forget(checker);
    return report(checker, "not-a-function", span, "Cannot unify %s with a function",
                  report_type(checker, callee));
}

// Whether two pieces look like the call `g(x)`, which after a function is two arguments.
static bool looks_like_call(const Link *name, const Link *next) {
    Type *type = name->operand->type;
    return next->touches && next->parenthesised && !name->parenthesised && type &&
           (type_is(type, TYPE_FUNCTION) || type_is(type, TYPE_ERROR));
}

static void explain_bare_call(Checker *checker, Diagnostic *error, Span name, Span operands) {
    REPORT_NOTE(
        checker, error, span_join(name, operands),
        "this is two arguments; a call that is an argument needs parentheses, as in `f (sum(v))`");
}

static void explain_argument(Checker *checker, Diagnostic *error, const Type *callee,
                             const Link *argument, const Pieces *pieces) {
    Type *parameter = type_item(callee, 0), *type = argument->operand->type;
    bool more = pieces->next < pieces->end;
    bool wants_tuple = parameter->kind == TYPE_TUPLE && parameter != type_resolve(type);
    if (type_is(type, TYPE_TUPLE) && !wants_tuple && type_is(callee->items[1], TYPE_FUNCTION))
        REPORT_HINT(
            checker, error,
            "this function takes its arguments one at a time: write `f a b`, not `f(a, b)`");
    else if (wants_tuple && !type_is(type, TYPE_TUPLE) && more)
        REPORT_HINT(checker, error, "this function takes one tuple: write `f(a, b)`, not `f a b`");
}

// Returns the type of the call.
static Type *check_argument(Checker *checker, Type *callee, Span callee_span, const Link *argument,
                            const Pieces *pieces) {
    if (type_is(callee, TYPE_VARIABLE)) {
        Type *result = type_variable(checker);
        Type *function = type_function(checker, check_expr(checker, argument->operand), result);
        return check_agree(checker, span_join(callee_span, argument->span), callee, function)
                   ? checker->error
                   : result;
    }
    callee = type_resolve(callee);
    if (callee->kind != TYPE_FUNCTION) {
        if (callee->kind != TYPE_ERROR)
            explain_extra_argument(checker, report_not_function(checker, callee_span, callee),
                                   callee, callee_span, argument);
        // Brackets may have been meant as a subscript or a shape, and then hold ints.
        if (argument->operand->kind != EXPR_TENSOR)
            check_expr(checker, argument->operand);
        return checker->error;
    }
    uint32_t failed_uses = checker->failed_uses, errors = report_count(checker);
    Diagnostic *error = check_against(checker, argument->operand, callee->items[0]);
    if (!error && checker->failed_uses == failed_uses)
        return callee->items[1];
    explain_argument(checker, error ? error : report_only_since(checker, errors), callee, argument,
                     pieces);
    return checker->error;
}

// The same, with an eye on the next piece. If the two were meant as a call, the error comes from
// passing the first, or from there being no function left to take the second.
static Type *check_leading_argument(Checker *checker, Type *callee, Span callee_span,
                                    const Link *argument, const Pieces *pieces) {
    uint32_t errors = report_count(checker);
    Type *type = check_argument(checker, callee, callee_span, argument, pieces);
    if (pieces->next == pieces->end || !looks_like_call(argument, pieces->next))
        return type;
    if (type_is(argument->operand->type, TYPE_ERROR))
        return checker->error;
    Diagnostic *error = report_only_since(checker, errors);
    TypeKind kind = type_resolve(type)->kind;
    if (!error && kind != TYPE_FUNCTION && kind != TYPE_VARIABLE && kind != TYPE_ERROR)
        error = report_not_function(checker, span_join(callee_span, argument->span), type);
    explain_bare_call(checker, error, argument->span, pieces->next->span);
    return error ? checker->error : type;
}

static bool wants_function(Type *callee) {
    callee = type_resolve(callee);
    return callee->kind == TYPE_FUNCTION && type_is(callee->items[0], TYPE_FUNCTION);
}

// Reads the function that a run starts with. A builtin takes its first argument as its operands;
// if it cannot, that argument is left in `unread`.
static Link read_callee(Checker *checker, const Expr *run, Pieces *pieces, Link *unread) {
    Expr *first = run->run.first;
    Link callee = read_touching(
        checker, pieces, (Link){.operand = first, .span = {run->span.start, first->span.end}});
    if (!check_is_builtin_name(callee.operand) || pieces->next == pieces->end)
        return callee;
    Link argument = read_argument(checker, pieces, builtin_is_derivative(first->builtin.id));
    if (!attach_operands(checker, first, &argument)) {
        *unread = argument;
        return callee;
    }
    first->span = callee.span = span_join(callee.span, argument.span);
    uint32_t errors = report_count(checker);
    check_expr(checker, first);
    if (pieces->next < pieces->end && looks_like_call(&argument, pieces->next))
        explain_bare_call(checker, report_only_since(checker, errors), argument.span,
                          pieces->next->span);
    return callee;
}

// Adds what a function takes, by the names of its parameters, to a mismatch that has no other note.
static void note_parameters(Checker *checker, Diagnostic *error, const Expr *callee) {
    enum { MAX_PARAMETERS = 16 };
    const Binding *binding = callee->kind == EXPR_NAME ? callee->name.binding : NULL;
    binding = binding && binding->alias ? binding->alias : binding;
    if (!error || error->note_count || !strstr(error->code, "-mismatch") || !binding ||
        !binding->value || binding->value->kind != EXPR_FN || !type_is(callee->type, TYPE_FUNCTION))
        return;
    const Pattern *pattern = binding->value->fn.parameter;
    const Type *tuple = type_item(type_resolve(callee->type), 0);
    if (pattern->kind != PATTERN_TUPLE || tuple->count != pattern->items.count ||
        tuple->count > MAX_PARAMETERS)
        return;
    Label labels[MAX_PARAMETERS];
    for (uint32_t i = 0; i < tuple->count; i++) {
        const Pattern *item = pattern->items.items[i];
        labels[i] =
            (Label){item->kind == PATTERN_NAME ? item->binding->name : text_of("_"), item->span};
    }
    Type *shown =
        type_tuple(checker, tuple->items, tuple->count, type_labels(checker, labels, tuple->count));
    REPORT_NOTE(checker, error, pattern->span, "here `%.*s` takes %s", TEXT_ARG(binding->name),
                report_type(checker, shown));
}

static void note_recursion(Checker *checker, Diagnostic *error, const Expr *callee) {
    const Binding *binding = callee->kind == EXPR_NAME ? callee->name.binding : NULL;
    if (error && binding && binding->kind == COMPILER_BINDING_LETREC &&
        callee->span.start > binding->definition.start &&
        callee->span.end <= binding->definition.end &&
        strcmp(error->code, "dimension-mismatch") == 0)
        REPORT_HINT(
            checker, error,
            "inside its own body a `letrec` keeps its sizes; pass the whole tensor, and an int for the part that counts");
}

// The run's links are rewritten in place: there are never more arguments than pieces read.
Type *check_apply(Checker *checker, Expr *run) {
    Link *links = run->run.links.items, argument = {0};
    if (context_exhausted(checker->context))
        return checker->error;
    Pieces pieces = {links, links + run->run.links.count, links};
    Link callee = read_callee(checker, run, &pieces, &argument);
    Type *type = check_expr(checker, callee.operand);
    uint32_t count = 0;
    while ((argument.operand || pieces.next < pieces.end) && !context_exhausted(checker->context)) {
        if (!argument.operand)
            argument = read_argument(checker, &pieces, wants_function(type));
        uint32_t errors = report_count(checker);
        type = argument.type =
            check_leading_argument(checker, type, callee.span, &argument, &pieces);
        Diagnostic *error = type->kind == TYPE_ERROR ? report_only_since(checker, errors) : NULL;
        note_parameters(checker, count == 0 ? error : NULL, callee.operand);
        note_recursion(checker, error, callee.operand);
        argument.span = callee.span = span_join(callee.span, argument.span);
        links[count++] = argument;
        argument.operand = NULL;
    }
    run->run.first = callee.operand;
    run->run.links.count = count;
    if (count == 0)
        *run = *callee.operand;
    return type;
}
