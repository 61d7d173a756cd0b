// Copies the tree, and each generic function in it as often as it is needed.
//
// A use of a generic name asks its scheme for a copy with the use's types, and gets the binding
// that the copy will have. The copies themselves are made once the whole scope of the `let` has
// been copied, from the last `let` of a chain to the first, since a copy may ask for earlier
// functions.
#include "compiler/expand/expander.h"
#include "compiler/types/rules.h"

// A function with this many copies gets further ones only for new kinds and ranks, not new sizes.
enum { MAX_SIZED_COPIES = 8 };

static Expr *copy_expr(Expander *x, const Expr *expr);

static bool must_stop(const Expander *x) {
    return context_exhausted(x->checker->context);
}

Expr *expand_new(Expander *x, ExprKind kind, Span span, Type *type) {
    Expr *expr = ARENA_NEW(x->arena, Expr);
    *expr = (Expr){.kind = kind, .span = span, .type = type};
    context_spend(x->checker->context, COST_EXPAND);
    return expr;
}

static Binding renumbered(Expander *x, const Binding *model) {
    return (Binding){.name = model->name,
                     .span = model->span,
                     .id = x->binding_count++,
                     .is_global = model->is_global,
                     .global_slot = model->global_slot,
                     .kind = model->kind};
}

Binding *expand_new_binding(Expander *x, const Binding *model) {
    Binding *binding = ARENA_NEW(x->arena, Binding);
    *binding = renumbered(x, model);
    return binding;
}

// `bindings`, unless it is NULL, holds the new bindings, as in a SchemeCopy.
static Pattern *copy_pattern(Expander *x, const Pattern *pattern, Binding *bindings) {
    Pattern *copy = ARENA_NEW(x->arena, Pattern);
    *copy = (Pattern){
        .kind = pattern->kind, .span = pattern->span, .type = expand_type(x, pattern->type)};
    context_spend(x->checker->context, COST_EXPAND);
    LIST_EACH (item, pattern->items)
        if (!must_stop(x))
            LIST_PUSH(x->arena, &copy->items, copy_pattern(x, *item, bindings));
    Binding *binding = pattern->binding;
    if (pattern->kind == PATTERN_NAME) {
        copy->binding = binding->copy = bindings
                                            ? &bindings[binding->id - binding->scheme->first_id]
                                            : ARENA_NEW(x->arena, Binding);
        *copy->binding = renumbered(x, binding);
        copy->binding->type = copy->type;
    }
    return copy;
}

// ---- Generic functions

static SchemeCopy *find_copy(Expander *x, const Scheme *scheme, Type *const *arguments) {
    size_t size = scheme->variables.count * sizeof(Type *);
    LIST_EACH (copy, scheme->copies)
        if (context_spend(x->checker->context, 1 + scheme->variables.count / 8) &&
            memcmp(copy->arguments, arguments, size) == 0)
            return copy;
    return NULL;
}

// Returns NULL if the context is exhausted.
static const SchemeCopy *ask_for_copy(Expander *x, Scheme *scheme, const Use *use) {
    uint32_t count = scheme->variables.count;
    Type **arguments = ARENA_ARRAY(x->arena, Type *, count);
    for (uint32_t i = 0; arguments && i < count; i++)
        arguments[i] = expand_type(x, use->arguments[i]);
    const SchemeCopy *copy = must_stop(x) ? NULL : find_copy(x, scheme, arguments);
    if (!copy && !must_stop(x) &&
        (scheme->takes_work || scheme->copies.count >= MAX_SIZED_COPIES)) {
        for (uint32_t i = 0; i < count; i++)
            arguments[i] = expand_without_sizes(x, arguments[i]);
        copy = find_copy(x, scheme, arguments);
    }
    if (!copy &&
        LIST_PUSH(x->arena, &scheme->copies,
                  (SchemeCopy){arguments, ARENA_ARRAY(x->arena, Binding, scheme->id_count)}))
        copy = &scheme->copies.items[scheme->copies.count - 1];
    return must_stop(x) ? NULL : copy;
}

static Binding *copy_of_name(Expander *x, const Expr *name) {
    Binding *binding = name->name.binding->alias ? name->name.binding->alias : name->name.binding;
    if (name->name.use) {
        const SchemeCopy *copy = ask_for_copy(x, binding->scheme, name->name.use);
        return copy ? &copy->bindings[binding->id - binding->scheme->first_id] : binding;
    }
    // Only an earlier global has no pattern in this tree.
    return binding->copy = binding->copy ? binding->copy : expand_new_binding(x, binding);
}

static void set_instances(Expander *x, const Scheme *scheme, Type *const *arguments) {
    for (uint32_t i = 0; i < scheme->variables.count; i++)
        scheme->variables.items[i]->instance = arguments ? arguments[i] : NULL;
    expand_forget_types(x);
}

// A `let` without its body.
static Expr *copy_definition(Expander *x, const Expr *let, Binding *bindings) {
    Expr *copy = expand_new(x, EXPR_LET, let->span, NULL);
    copy->let.recursive = let->let.recursive;
    copy->let.pattern = copy_pattern(x, let->let.pattern, bindings);
    copy->let.value = copy_expr(x, let->let.value);
    copy->type = copy->let.pattern->type;
    return copy;
}

// Puts a `let` for each copy that was asked for in front of `*place`.
static void make_copies(Expander *x, const Expr *let, Expr **place) {
    Scheme *scheme = let->let.pattern->scheme;
    for (uint32_t i = scheme->copies.count; i-- > 0 && !must_stop(x);) {
        set_instances(x, scheme, scheme->copies.items[i].arguments);
        Expr *copy = copy_definition(x, let, scheme->copies.items[i].bindings);
        copy->let.is_repeat = scheme->takes_work && i > 0;
        copy->let.body = *place;
        copy->type = (*place)->type;
        *place = copy;
    }
    if (scheme->copies.count)
        set_instances(x, scheme, NULL);
    scheme->copies.count = 0;
}

// ---- Chains of `let` and `if`

// A generic `let`, and the place in the new chain where its copies go.
typedef struct {
    const Expr *let;
    Expr **place;
} Postponed;

typedef struct {
    Expr *first, **last;
    Type *type;
    LIST(Postponed) postponed;
} Chain;

static void add_let(Expander *x, Chain *chain, const Expr *let) {
    if (let->let.pattern->scheme) {
        LIST_PUSH(x->arena, &chain->postponed, (Postponed){let, chain->last});
        return;
    }
    *chain->last = copy_definition(x, let, NULL);
    (*chain->last)->type = chain->type;
    chain->last = &(*chain->last)->let.body;
}

static Expr *end_chain(Expander *x, Chain *chain, Expr *end) {
    *chain->last = end;
    for (uint32_t i = chain->postponed.count; i-- > 0;)
        make_copies(x, chain->postponed.items[i].let, chain->postponed.items[i].place);
    return chain->first;
}

static Expr *copy_chain(Expander *x, const Expr *expr) {
    Chain chain = {.last = &chain.first, .type = expand_type(x, expr->type)};
    while ((expr->kind == EXPR_LET || expr->kind == EXPR_IF) && !must_stop(x)) {
        if (expr->kind == EXPR_LET) {
            add_let(x, &chain, expr);
            expr = expr->let.body;
            continue;
        }
        Expr *branch = *chain.last = expand_new(x, EXPR_IF, expr->span, chain.type);
        branch->branch.condition = copy_expr(x, expr->branch.condition);
        branch->branch.then = copy_expr(x, expr->branch.then);
        chain.last = &branch->branch.otherwise;
        expr = expr->branch.otherwise;
    }
    return end_chain(x, &chain, copy_expr(x, expr));
}

// ---- Everything else

// Gives a list an array of its own, with the same items.
#define UNSHARE(x, list)                                                                         \
    do {                                                                                         \
        void *items_ = arena_array((x)->arena, (list).count, sizeof(__typeof__(*(list).items))); \
        if (items_ && (list).count)                                                              \
            memcpy(items_, (list).items, (list).count * sizeof(__typeof__(*(list).items)));      \
        (list).capacity = (list).count = items_ ? (list).count : 0;                              \
        (list).items = items_;                                                                   \
    } while (0)

static void copy_list(Expander *x, ExprList *list) {
    UNSHARE(x, *list);
    LIST_EACH (item, *list)
        *item = copy_expr(x, *item);
}

static void copy_run(Expander *x, Expr *run) {
    run->run.first = copy_expr(x, run->run.first);
    UNSHARE(x, run->run.links);
    LIST_EACH (link, run->run.links) {
        link->operand = copy_expr(x, link->operand);
        link->type = expand_type(x, link->type);
    }
}

static void copy_subscript(Expander *x, Expr *expr) {
    expr->subscript.tensor = copy_expr(x, expr->subscript.tensor);
    UNSHARE(x, expr->subscript.axes);
    LIST_EACH (axis, expr->subscript.axes) {
        axis->start = axis->start ? copy_expr(x, axis->start) : NULL;
        axis->end = axis->end ? copy_expr(x, axis->end) : NULL;
    }
}

static void copy_fn(Expander *x, Expr *fn) {
    fn->fn.parameter = copy_pattern(x, fn->fn.parameter, NULL);
    fn->fn.body = copy_expr(x, fn->fn.body);
}

static void copy_item(Expander *x, Expr *expr) {
    const Expr *tuple = expr->item.tuple = copy_expr(x, expr->item.tuple);
    if (expr->item.label && !must_stop(x))
        expr->item.index =
            (uint32_t)tuples_find_label(x->checker, tuple->type, expr->item.label->name);
}

// Replaces the children of a new node, which are still those of the old one.
static void copy_children(Expander *x, Expr *expr) {
    switch (expr->kind) {
    case EXPR_NAME:
        // A size that `reshape` works out has no binding.
        expr->name.binding = expr->name.binding ? copy_of_name(x, expr) : NULL;
        expr->name.use = NULL;
        break;
    case EXPR_FN: copy_fn(x, expr); break;
    case EXPR_APPLY:
    case EXPR_BINARY: copy_run(x, expr); break;
    case EXPR_UNARY: expr->unary.operand = copy_expr(x, expr->unary.operand); break;
    case EXPR_TUPLE: copy_list(x, &expr->items); break;
    case EXPR_ITEM: copy_item(x, expr); break;
    case EXPR_TENSOR: copy_list(x, &expr->tensor.elements); break;
    case EXPR_SUBSCRIPT: copy_subscript(x, expr); break;
    case EXPR_BUILTIN: copy_list(x, &expr->builtin.operands); break;
    case EXPR_INT:
    case EXPR_FLOAT:
    case EXPR_BOOL:
    case EXPR_STRING:
    case EXPR_LET:
    case EXPR_IF:
    case EXPR_ERROR: break;
    }
}

static Expr *copy_expr(Expander *x, const Expr *expr) {
    if (must_stop(x))
        return x->nothing;
    if (expr->kind == EXPR_LET || expr->kind == EXPR_IF)
        return copy_chain(x, expr);
    x->checker->context->focus = expr->span;
    Expr *copy = expand_new(x, expr->kind, expr->span, NULL);
    *copy = *expr;
    copy->type = expand_type(x, expr->type);
    copy_children(x, copy);
    if (must_stop(x))
        return x->nothing;
    if (copy->kind == EXPR_TENSOR && copy->tensor.elements.count)
        check_flatten_literal(x->checker, copy);
    return copy->kind == EXPR_UNARY     ? expand_unary(x, copy)
           : copy->kind == EXPR_BINARY  ? expand_binary(x, copy)
           : copy->kind == EXPR_BUILTIN ? expand_builtin(x, copy)
                                        : copy;
}

// ---- The whole tree

static Pattern *new_pattern(Expander *x, const Binding *model, Type *type) {
    Pattern *pattern = ARENA_NEW(x->arena, Pattern);
    *pattern = (Pattern){.kind = PATTERN_NAME,
                         .span = model->span,
                         .type = type,
                         .binding = expand_new_binding(x, model)};
    return pattern;
}

// A generic global has no one value. This function stands in for it, and is never called.
static Expr *define_placeholder(Expander *x, const Expr *let) {
    Expr *fn = expand_new(x, EXPR_FN, let->span, expand_type(x, let->type));
    fn->fn.parameter = new_pattern(x, &(Binding){.span = let->span}, x->unknown);
    fn->fn.body = expand_new(x, EXPR_BOOL, let->span, x->checker->boolean);
    Expr *copy = expand_new(x, EXPR_LET, let->span, fn->type);
    copy->let.pattern = new_pattern(x, let->let.pattern->binding, fn->type);
    copy->let.value = fn;
    return copy;
}

// Appends an expression whose value is not used.
static void add_statement(Expander *x, Chain *chain, const Expr *expr) {
    Expr *let = *chain->last = expand_new(x, EXPR_LET, expr->span, chain->type);
    let->let.value = copy_expr(x, expr);
    let->let.pattern = new_pattern(x, &(Binding){.span = expr->span}, let->let.value->type);
    chain->last = &let->let.body;
}

static bool is_definition(const Expr *expr) {
    return expr->kind == EXPR_LET && !expr->let.body;
}

// Lowering wants an interactive entry as a row of definitions, so the chain is cut into its `let`s.
static ExprList copy_entry(Expander *x, Chain *chain, ExprList lets) {
    LIST_EACH (let, lets) {
        add_let(x, chain, *let);
        if ((*let)->let.pattern->scheme) {
            *chain->last = define_placeholder(x, *let);
            chain->last = &(*chain->last)->let.body;
        }
    }
    ExprList row = {0};
    for (Expr *let = end_chain(x, chain, x->nothing), *next; let->kind == EXPR_LET && let->let.body;
         let = next) {
        next = let->let.body;
        let->let.body = NULL;
        LIST_PUSH(x->arena, &row, let);
    }
    return row;
}

void expand_tree(Checker *checker) {
    SyntaxTree *tree = checker->tree;
    ExprList own = tree->expressions;
    if (own.count == 0)
        return;
    Expander x = {
        .checker = checker, .arena = checker->arena, .unknown = type_new(checker, TYPE_VARIABLE)};
    x.nothing = expand_new(&x, EXPR_ERROR, (Span){0}, checker->error);
    expand_forget_types(&x);
    const Expr *result = own.items[own.count - 1];
    Chain chain = {.last = &chain.first, .type = expand_type(&x, result->type)};
    LIST_EACH (let, tree->prelude)
        add_let(&x, &chain, *let);
    tree->expressions = (ExprList){0};
    if (is_definition(result) && checker->context->options->interactive) {
        tree->expressions = copy_entry(&x, &chain, own);
    } else if (!is_definition(result)) {
        for (uint32_t i = 0; i + 1 < own.count; i++)
            add_statement(&x, &chain, own.items[i]);
        LIST_PUSH(x.arena, &tree->expressions, end_chain(&x, &chain, copy_expr(&x, result)));
    }
    tree->binding_count = x.binding_count;
}
