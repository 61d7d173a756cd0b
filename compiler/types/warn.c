// Warnings about size variables that do not mean what they seem to.
#include "compiler/types/polynomial.h"

// A pattern's further variables, and a function's further parameters, are not looked at.
enum { MAX_SIZES = 32, MAX_PARAMETERS = 16 };

struct WrittenSizes {
    const Annotation *items[MAX_SIZES];
    uint32_t count;
};

static void list_in_type(WrittenSizes *sizes, const Annotation *type) {
    if (type->kind == ANNOTATION_VARIABLE && type->first == type && type->is_size &&
        type->name.size && type->variable && sizes->count < MAX_SIZES)
        sizes->items[sizes->count++] = type;
    LIST_EACH (item, type->items)
        list_in_type(sizes, *item);
}

static void list_in_pattern(WrittenSizes *sizes, const Pattern *pattern) {
    LIST_EACH (item, pattern->items)
        list_in_pattern(sizes, *item);
    if (pattern->annotation)
        list_in_type(sizes, pattern->annotation);
}

// The earlier one of the list that is the same variable as `size`, or NULL.
static const Annotation *find_equal(const WrittenSizes *sizes, uint32_t before,
                                    const Annotation *size) {
    for (uint32_t i = 0; i < before; i++)
        if (type_resolve(sizes->items[i]->variable) == type_resolve(size->variable))
            return sizes->items[i];
    return NULL;
}

// An earlier entry of the REPL, which is read again, has had its warnings.
static bool is_in_a_file(const Checker *checker, Span span) {
    const Source *source = &checker->compilation->source;
    return span.start < source->text.size || source_locate(source, span).file;
}

const WrittenSizes *warn_list_free(Checker *checker, const Pattern *pattern) {
    if (checker->silent || !is_in_a_file(checker, pattern->span))
        return NULL;
    WrittenSizes all = {0}, *free = NULL;
    list_in_pattern(&all, pattern);
    for (uint32_t i = 0; i < all.count; i++) {
        if (!type_is(all.items[i]->variable, TYPE_VARIABLE) || find_equal(&all, i, all.items[i]))
            continue;
        free = free ? free : ARENA_NEW(checker->arena, WrittenSizes);
        free->items[free->count++] = all.items[i];
    }
    return free;
}

static Diagnostic *warn(Checker *checker, const char *code, const Annotation *size,
                        const char *message) {
    Diagnostic *warning =
        diagnostic_report(&checker->compilation->warnings, code, size->span, "%s", message);
    if (warning)
        warning->is_warning = true;
    return warning;
}

void warn_narrowed(Checker *checker, const WrittenSizes *sizes) {
    Diagnostics *warnings = &checker->compilation->warnings;
    for (uint32_t i = 0; sizes && i < sizes->count && warnings->count < DIAGNOSTIC_MAX_COUNT; i++) {
        const Annotation *size = sizes->items[i], *other = find_equal(sizes, i, size);
        Type *value = polynomial_resolve(checker, size->variable);
        if (value->kind == TYPE_ERROR || (value->kind != TYPE_SIZE && !other))
            continue;
        // In `fn (n: size, v: tensor<float>['n])`, the two were meant to be one.
        if (value->kind != TYPE_SIZE && text_equal(size->name, other->name))
            continue;
        const char *forced = value->kind == TYPE_SIZE
                                 ? report_size(checker, value)
                                 : arena_format(checker->arena, "'%.*s", TEXT_ARG(other->name));
        Diagnostic *warning =
            warn(checker, "size-narrowed", size,
                 arena_format(checker->arena, "The code works only if '%.*s is %s",
                              TEXT_ARG(size->name), forced));
        Span site = size->settled_at.end || !other ? size->settled_at : other->settled_at;
        if (site.end)
            diagnostic_note(warnings, warning, site, "this is what requires it");
        diagnostic_hint(warnings, warning,
                        "if that is meant, write %s here; if not, look for a wrong axis", forced);
    }
}

// The function that a function gives, if that is written in place.
static const Expr *next_function(const Expr *fn) {
    const Expr *body = fn->fn.body;
    while (body && body->kind == EXPR_LET)
        body = body->let.body;
    return body && body->kind == EXPR_FN ? body : NULL;
}

void warn_after_function(Checker *checker, const Expr *fn, const WrittenSizes *sizes) {
    if (!sizes)
        return;
    warn_narrowed(checker, sizes);
    bool is_paired[MAX_SIZES] = {0};
    for (unsigned depth = 0; depth < MAX_PARAMETERS && (fn = next_function(fn)); depth++) {
        WrittenSizes later = {0};
        list_in_pattern(&later, fn->fn.parameter);
        for (uint32_t i = 0; i < sizes->count; i++)
            for (uint32_t j = 0; j < later.count && !is_paired[i]; j++)
                if (text_equal(sizes->items[i]->name, later.items[j]->name) &&
                    !later.items[j]->is_implied)
                    is_paired[i] = LIST_PUSH(checker->arena, &checker->namesakes,
                                             (Namesakes){sizes->items[i], later.items[j]});
    }
}

void warn_not_shared(Checker *checker) {
    Diagnostics *warnings = &checker->compilation->warnings;
    LIST_EACH (pair, checker->namesakes) {
        Polynomial difference;
        if (report_count(checker) ||
            !polynomial_of(checker, pair->first->variable, pair->second->variable, &difference) ||
            difference.count == 0)
            continue;
        Text name = pair->second->name;
        Diagnostic *warning =
            warn(checker, "size-not-shared", pair->second,
                 arena_format(checker->arena,
                              "This '%.*s is not tied to the '%.*s of an earlier parameter",
                              TEXT_ARG(name), TEXT_ARG(name)));
        diagnostic_note(warnings, warning, pair->first->span,
                        "each parameter's variables are its own");
        if (pair->first->is_implied)
            diagnostic_hint(warnings, warning, "to tie them, write `%.*s` here, without the quote",
                            TEXT_ARG(name));
        else
            diagnostic_hint(
                warnings, warning,
                "to tie them, take both in one tuple, as in `fn (x: …, y: …) -> …`; or give one another name");
    }
}
