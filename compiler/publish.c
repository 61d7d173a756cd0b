#include "compiler/publish.h"

#include <stdlib.h>

#include "compiler/syntax/dump.h"
#include "compiler/types/polynomial.h"
#include "compiler/types/show.h"

enum {
    MAX_LISTED_NODES = 1 << 20,
    LEAST_SHOWN = 16,
    MAX_PARAMETERS = 256,
    MAX_PATTERN_SHOWN = 200
};

// The more names there are, the less is shown of each one's type.
static ExportStyle style_until(const Checker *checker, uint32_t until) {
    const SyntaxTree *tree = checker->tree;
    uint32_t share = LEAST_SHOWN + MAX_LISTED_NODES / (tree->bindings.count + tree->imported.count +
                                                       checker->items.count + 1);
    return (ExportStyle){.nodes = share < EXPORT_MAX_SHOWN ? share : EXPORT_MAX_SHOWN,
                         .until = until};
}

// Inside a generic function that has just one use, the shapes at that use say more than variables
// do. That is, unless the function names sizes of its own.
static void assume_only_use(const Scheme *scheme) {
    LIST_EACH (variable, scheme->variables)
        if ((*variable)->marks & TYPE_MARK_WRITTEN)
            return;
    for (uint32_t i = 0; i < scheme->variables.count; i++)
        scheme->variables.items[i]->instance = scheme->last_use->arguments[i];
}

static void forget_uses(const Checker *checker) {
    LIST_EACH (binding, checker->tree->bindings)
        if ((*binding)->scheme && (*binding)->value)
            LIST_EACH (variable, (*binding)->scheme->variables)
                (*variable)->instance = NULL;
}

// Bindings must be shown in source order. A variable keeps its name through the scope of the
// binding that it first appears in or, if that is a function, through the function's own text.
static const char *show_own(Checker *checker, const Binding *binding) {
    bool is_function = binding->kind != COMPILER_BINDING_PARAMETER && binding->type &&
                       type_is(binding->type, TYPE_FUNCTION);
    names_advance(checker, binding->span.start);
    const char *type = describe_binding(
        checker, binding,
        style_until(checker, is_function ? binding->definition.end : binding->scope.end));
    if (binding->value && binding->scheme && binding->scheme->use_count == 1)
        assume_only_use(binding->scheme);
    return type;
}

static const char *show_alone(Checker *checker, const Binding *binding) {
    names_forget(checker);
    return describe_binding(checker, binding, style_until(checker, UINT32_MAX));
}

static bool is_default(Type *type) {
    type = type_resolve(type);
    return type->kind != TYPE_VARIABLE && type->defaulted;
}

// A program that passes the plain check has no schemes, and its functions show their defaults.
static bool shows_default(const Binding *binding) {
    if (binding->scheme || !binding->value || binding->value->kind != EXPR_FN)
        return false;
    for (const Expr *fn = binding->value; fn->kind == EXPR_FN; fn = fn->fn.body) {
        const Pattern *parameter = fn->fn.parameter;
        if (parameter->type && is_default(parameter->type))
            return true;
        LIST_EACH (item, parameter->items)
            if ((*item)->type && is_default((*item)->type))
                return true;
    }
    return false;
}

static void list_binding(Compilation *compilation, const Binding *binding, const char *type) {
    LIST_PUSH(&compilation->arena, &compilation->bindings,
              (CompilerBinding){.name = binding->name,
                                .kind = binding->kind,
                                .type = type,
                                .span = binding->span,
                                .definition = binding->definition,
                                .scope = binding->scope,
                                .annotated = binding->annotated,
                                .is_default = shows_default(binding)});
}

// Lists the items from `*next` on that start before `end`, while the names around them are held.
static void list_items(Checker *checker, uint32_t *next, uint32_t end) {
    Compilation *compilation = checker->compilation;
    for (; *next < checker->items.count && !context_exhausted(checker->context); ++*next) {
        const Expr *item = checker->items.items[*next];
        Span span = item->item.label->span;
        if (span.start >= end)
            return;
        names_advance(checker, span.start);
        LIST_PUSH(
            &compilation->arena, &compilation->items,
            (CompilerItem){span, export_text(checker, item->type ? item->type : checker->error,
                                             style_until(checker, span.end))});
    }
}

static int compare_items(const void *a, const void *b) {
    uint32_t first = (*(Expr *const *)a)->item.label->span.start,
             second = (*(Expr *const *)b)->item.label->span.start;
    return (first > second) - (first < second);
}

static void list_names(Checker *checker) {
    Compilation *compilation = checker->compilation;
    const SyntaxTree *tree = checker->tree;
    uint32_t next_item = 0;
    if (checker->items.count)
        qsort(checker->items.items, checker->items.count, sizeof(Expr *), compare_items);
    names_forget(checker);
    LIST_EACH (binding, tree->bindings) {
        list_items(checker, &next_item, (*binding)->span.start);
        if (!context_exhausted(checker->context))
            list_binding(compilation, *binding, show_own(checker, *binding));
    }
    list_items(checker, &next_item, UINT32_MAX);
    forget_uses(checker);
    compilation->own_binding_count = compilation->bindings.count;
    LIST_EACH (binding, tree->imported)
        if (!context_exhausted(checker->context))
            list_binding(compilation, *binding, show_alone(checker, *binding));
    LIST_EACH (reference, tree->references)
        if (reference->binding->place && reference->binding->place <= compilation->bindings.count)
            LIST_PUSH(&compilation->arena, &compilation->references,
                      (CompilerReference){reference->span, reference->binding->place - 1});
}

static void dump_types(Checker *checker, Buffer *out, Type *result) {
    names_forget(checker);
    LIST_EACH (binding, checker->tree->bindings)
        if (!out->failed && !context_exhausted(checker->context))
            buffer_printf(out, "%.*s : %s\n", TEXT_ARG((*binding)->name),
                          show_own(checker, *binding));
    forget_uses(checker);
    names_forget(checker);
    buffer_printf(out, "- : %s\n", export_text(checker, result, style_until(checker, UINT32_MAX)));
}

// Where no error explains a missing signature, its size does.
static const Signature *signature_of(Checker *checker, Type *type, Span span) {
    const Signature *signature = export_signature(checker, type);
    if (!signature && report_count(checker) == 0)
        report(checker, "too-complex", span, "The type of this is too large to write down");
    return signature;
}

// A generic function's type may hold a quotient, which no Signature can.
static Type *type_to_keep(Checker *checker, const Binding *binding) {
    if (!binding->scheme || export_signature(checker, binding->type))
        return binding->type;
    return type_function(checker, type_variable(checker), type_variable(checker));
}

static void list_global(Checker *checker, const Binding *binding, bool is_imported) {
    Compilation *compilation = checker->compilation;
    const Type *size = binding->size ? polynomial_resolve(checker, binding->size) : checker->error;
    CompilerGlobal global = {
        .name = binding->name,
        .type = signature_of(checker, type_to_keep(checker, binding), binding->span),
        .shown_type = show_alone(checker, binding),
        .is_size = size->kind == TYPE_SIZE,
        .size = size->kind == TYPE_SIZE ? size->size : 0};
    if (is_imported || binding->scheme) {
        global.definition = compilation->source.text;
        global.lines_before = checker->context->options->lines_before;
    }
    LIST_PUSH(&compilation->arena, &compilation->new_globals, global);
}

static void list_globals(Checker *checker) {
    LIST_EACH (binding, checker->tree->imported)
        if (checker->tree->is_definition && !context_exhausted(checker->context))
            list_global(checker, *binding, true);
    LIST_EACH (binding, checker->tree->bindings)
        if ((*binding)->is_global && !context_exhausted(checker->context))
            list_global(checker, *binding, false);
}

// Writes a pattern without its types.
static void write_pattern(Buffer *out, const Pattern *pattern) {
    if (pattern->kind == PATTERN_NAME)
        buffer_add(out, pattern->binding->name);
    for (uint32_t i = 0; i < pattern->items.count && out->size <= MAX_PATTERN_SHOWN; i++) {
        buffer_add_string(out, i ? ", " : "(");
        write_pattern(out, pattern->items.items[i]);
        buffer_add_string(out, i + 1 < pattern->items.count ? "" : ")");
    }
}

// The `fn` that an expression gives, if the source shows it, or NULL.
static const Expr *function_behind(const Expr *expr) {
    while (expr && expr->kind == EXPR_LET)
        expr = expr->let.body;
    if (expr && expr->kind == EXPR_NAME && expr->name.binding)
        expr = expr->name.binding->value;
    return expr && expr->kind == EXPR_FN ? expr : NULL;
}

static void list_parameters(Checker *checker, const Expr *result) {
    Compilation *compilation = checker->compilation;
    const Expr *fn = function_behind(result);
    for (const Signature *type = compilation->type;
         type && type->kind == SIGNATURE_FUNCTION && compilation->parameters.count < MAX_PARAMETERS;
         type = &type->items[1]) {
        Buffer name = {0}, text = {0};
        if (fn)
            write_pattern(&name, fn->fn.parameter);
        signature_print(&text, &type->items[0]);
        bool is_listed = LIST_PUSH(
            &compilation->arena, &compilation->parameters,
            (CompilerParameter){arena_text(&compilation->arena, name.size <= MAX_PATTERN_SHOWN
                                                                    ? buffer_text(&name)
                                                                    : text_of("")),
                                arena_text(&compilation->arena, buffer_text(&text)).data});
        buffer_free(&name);
        buffer_free(&text);
        if (!is_listed)
            return;
        fn = fn ? function_behind(fn->fn.body) : NULL;
    }
}

// An entry that defines a generic function has the type that is kept for it.
static Type *type_of_source(Checker *checker, const Expr *last) {
    bool has_value =
        last && (!checker->tree->is_definition || checker->context->options->interactive);
    if (!has_value)
        return checker->unit;
    const Pattern *pattern = checker->tree->is_definition ? last->let.pattern : NULL;
    return pattern && pattern->scheme ? type_to_keep(checker, pattern->binding) : last->type;
}

void publish_results(Checker *checker, bool parsed) {
    Compilation *compilation = checker->compilation;
    const CompilerOptions *options = checker->context->options;
    ExprList expressions = checker->tree->expressions;
    const Expr *last = expressions.count ? expressions.items[expressions.count - 1] : NULL;
    Type *result = parsed ? type_of_source(checker, last) : checker->error;
    compilation->type = signature_of(checker, result, last ? last->span : (Span){0});
    if (options->interactive && report_count(checker) == 0)
        list_globals(checker);
    if (report_count(checker))
        compilation->new_globals.count = 0;
    if (options->list_names) {
        list_parameters(checker, last);
        list_names(checker);
    }
    if (options->dump[COMPILER_DUMP_AST] && parsed)
        dump_tree(&compilation->dumps[COMPILER_DUMP_AST], compilation->source.text, checker->tree);
    if (options->dump[COMPILER_DUMP_TYPES] && parsed)
        dump_types(checker, &compilation->dumps[COMPILER_DUMP_TYPES], result);
}
