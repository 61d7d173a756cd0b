// The checker's errors, and the notes that lead from one to its cause.
#include <string.h>

#include "compiler/syntax/lexer.h"
#include "compiler/types/show.h"

enum { MAX_QUOTED = 40, COST_REPORT = 32 };

// The items of a tuple, or the copies of one operation, can all fail for one reason; and a name
// that nothing binds, or that no item has, is one mistake however often it is used.
static bool is_repeat(const Diagnostics *diagnostics, const char *code, Span span,
                      const char *message) {
    Location here = source_locate(diagnostics->source, span);
    bool is_of_name = strcmp(code, "unbound-variable") == 0 || strcmp(code, "no-such-item") == 0;
    for (const Diagnostic *error = diagnostics->items;
         error < diagnostics->items + diagnostics->count; error++) {
        bool is_here = memcmp(&error->location, &here, sizeof here) == 0;
        if (strcmp(error->code, code) == 0 &&
            (is_here || (is_of_name && strcmp(error->message, message) == 0)))
            return true;
    }
    return false;
}

Diagnostic *report_with(Checker *checker, const char *code, Span span, const char *format,
                        va_list arguments) {
    Diagnostics *diagnostics = checker->context->diagnostics;
    if (checker->is_plain && !context_exhausted(checker->context)) {
        checker->plain_failed = true;
        context_give_up(checker->context, span);
    }
    // Once the budget has run out, types are left unfinished and their errors mean nothing.
    checker->silent |=
        diagnostics->count == DIAGNOSTIC_MAX_COUNT || context_exhausted(checker->context);
    if (checker->silent)
        return NULL;
    const char *message = arena_vformat(checker->arena, format, arguments);
    if (!context_spend(checker->context, COST_REPORT) ||
        is_repeat(diagnostics, code, span, message))
        return NULL;
    return diagnostic_report(diagnostics, code, span, "%s", message);
}

Diagnostic *report(Checker *checker, const char *code, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *error = report_with(checker, code, span, format, arguments);
    va_end(arguments);
    return error;
}

Text report_text(const Checker *checker, Span span) {
    return source_text(&checker->compilation->source, span);
}

uint32_t report_count(const Checker *checker) {
    return checker->context->diagnostics->count;
}

Diagnostic *report_only_since(Checker *checker, uint32_t count) {
    return report_count(checker) == count + 1 ? &checker->context->diagnostics->items[count] : NULL;
}

const char *report_type(Checker *checker, Type *type) {
    return checker->silent
               ? ""
               : export_text(checker, type, (ExportStyle){EXPORT_MAX_SHOWN, UINT32_MAX, false});
}

const char *report_size(Checker *checker, Type *dimension) {
    return checker->silent
               ? ""
               : export_text(checker, dimension, (ExportStyle){EXPORT_MAX_SHOWN, UINT32_MAX, true});
}

static Diagnostic *report_equality(Checker *checker, Span span, TypeKind kind) {
    const char *things = kind == TYPE_TENSOR  ? "tensors"
                         : kind == TYPE_TUPLE ? "tuples"
                                              : "functions";
    Diagnostic *error =
        report(checker, "invalid-equality", span, "Equality is not defined for %s", things);
    if (kind == TYPE_TENSOR)
        REPORT_HINT(checker, error, "compare a float instead, as in `max(abs(a - b)) < 1e-9`");
    return error;
}

// A generic function may have ruled out an int before any of its operations saw one.
static void note_refusal(Checker *checker, Diagnostic *error) {
    const Mismatch *mismatch = &checker->mismatch;
    const Constraint *copy =
        error && mismatch->variable ? wait_find_copy(mismatch->variable) : NULL;
    if (copy)
        REPORT_NOTE(checker, error, copy->span,
                    "`%.*s` does not work on an int, because of this operation",
                    TEXT_ARG(copy->use->name));
    if ((mismatch->a->kind == TYPE_MEASURE) != (mismatch->b->kind == TYPE_MEASURE))
        REPORT_HINT(
            checker, error,
            "a function with a `size` parameter is called by name, on a size that is written in the call");
}

bool report_blames_again(Type *type) {
    if (type->kind != TYPE_FUNCTION && !(type->kind == TYPE_INT && type->literal))
        return false;
    bool was_blamed = type->marks & TYPE_MARK_BLAMED;
    type->marks |= TYPE_MARK_BLAMED;
    return was_blamed;
}

Diagnostic *report_mismatch(Checker *checker, Span span) {
    Type *a = checker->mismatch.a, *b = checker->mismatch.b;
    if (checker->mismatch.kind == MISMATCH_TYPE &&
        (report_blames_again(a) || report_blames_again(b)))
        return NULL;
    const char *(*show)(Checker *, Type *) =
        checker->mismatch.kind == MISMATCH_SIZE ? report_size : report_type;
    names_forget(checker);
    const char *first = show(checker, a), *second = show(checker, b);
    switch (checker->mismatch.kind) {
    case MISMATCH_TYPE: break;
    case MISMATCH_SIZE:
        return report(checker, "dimension-mismatch", span, "Dimension mismatch: %s vs %s", first,
                      second);
    case MISMATCH_RANK:
        return report(checker, "rank-mismatch", span, "Shape rank mismatch: %s vs %s", first,
                      second);
    case MISMATCH_CYCLE:
        return report(checker, "recursive-type", span,
                      "Cannot unify %s with %s: that would be a recursive type", first, second);
    case MISMATCH_EQUALITY: return report_equality(checker, span, a->kind);
    }
    Diagnostic *error =
        report(checker, "type-mismatch", span, "Cannot unify %s with %s", first, second);
    note_refusal(checker, error);
    return error;
}

static const Span *default_of(Type *type) {
    type = type_resolve(type);
    return type->kind == TYPE_VARIABLE ? NULL : type->defaulted;
}

// The name to annotate: a parameter that has the default's type, or else any name that has it.
static const Binding *defaulted_name(const Checker *checker, const Span *origin) {
    const Binding *found = NULL;
    LIST_EACH (item, checker->tree->bindings) {
        const Binding *binding = *item;
        if (!binding->type || default_of(binding->type) != origin ||
            binding->name.size > MAX_QUOTED)
            continue;
        if (binding->kind == COMPILER_BINDING_PARAMETER)
            return binding;
        found = found ? found : binding;
    }
    return found;
}

// The annotation that would have made `found` the type `wanted`. NULL if that is not plain.
static const char *better_type(Checker *checker, const Type *parameter, const Type *found,
                               Type *wanted) {
    if (!wanted || parameter != found)
        return NULL;
    wanted = type_resolve(wanted);
    names_forget(checker);
    return report_type(checker,
                       wanted->kind == TYPE_TENSOR ? type_of_rank(checker, wanted->count) : wanted);
}

bool report_default(Checker *checker, Diagnostic *error, Type *type, Type *wanted) {
    const Span *origin = default_of(type);
    if (!error || !origin)
        return false;
    const Binding *parameter = defaulted_name(checker, origin);
    if (!parameter) {
        REPORT_NOTE(
            checker, error, *origin,
            "nothing said what this works on, so its type is a default; an annotation chooses another");
        return true;
    }
    Type *chosen = type_resolve(parameter->type);
    const char *better = better_type(checker, chosen, type_resolve(type), wanted);
    const char *advice =
        better ? arena_format(checker->arena, "write `%.*s: %s`", TEXT_ARG(parameter->name), better)
               : "annotate it with the type you mean";
    names_forget(checker);
    REPORT_NOTE(checker, error, *origin,
                "`%.*s` has no annotation, so here it took the default type %s; %s",
                TEXT_ARG(parameter->name), report_type(checker, chosen), advice);
    return true;
}

static bool is_int_literal(Text text) {
    size_t start = text_starts_with(text, "-"), end = start;
    while (end < text.size && text.data[end] >= '0' && text.data[end] <= '9')
        end++;
    return end > start && end == text.size && text.size <= MAX_QUOTED;
}

static bool explain_literal(Checker *checker, Diagnostic *error, Span span) {
    Text text = report_text(checker, span);
    if (!is_int_literal(text))
        return false;
    REPORT_NOTE(checker, error, span, "`%.*s` is an int; as a float it is written `%.*s.0`",
                TEXT_ARG(text), TEXT_ARG(text));
    return true;
}

// Leads back to the `2` of `fn x -> 2 * x`, if that is why `type` is an int and not made of floats.
static void explain_origin(Checker *checker, Diagnostic *error, const Type *type,
                           const Type *wanted) {
    if (type->kind != TYPE_INT || !type->literal ||
        (wanted->kind != TYPE_FLOAT && wanted->kind != TYPE_TENSOR))
        return;
    Text text = report_text(checker, *type->literal);
    if (is_int_literal(text))
        REPORT_NOTE(checker, error, *type->literal,
                    "the int comes from here; if this is meant as a float, write `%.*s.0`",
                    TEXT_ARG(text));
}

bool report_mixes_numbers(const Checker *checker) {
    const Type *a = checker->mismatch.a, *b = checker->mismatch.b;
    return a && ((a->kind == TYPE_INT && b->kind == TYPE_FLOAT) ||
                 (a->kind == TYPE_FLOAT && b->kind == TYPE_INT));
}

void report_cause(Checker *checker, Diagnostic *error, const Span *spans, size_t count) {
    Mismatch mismatch = checker->mismatch;
    if (!error || (mismatch.kind != MISMATCH_TYPE && mismatch.kind != MISMATCH_RANK))
        return;
    bool of_numbers = report_mixes_numbers(checker);
    bool has_function = (mismatch.a->kind == TYPE_FUNCTION) != (mismatch.b->kind == TYPE_FUNCTION);
    bool may_be_default =
        of_numbers || mismatch.a->kind == TYPE_TENSOR || mismatch.b->kind == TYPE_TENSOR;
    if (may_be_default && !has_function &&
        (report_default(checker, error, mismatch.a, mismatch.b) ||
         report_default(checker, error, mismatch.b, mismatch.a)))
        return;
    for (size_t i = 0; of_numbers && i < count; i++)
        if (explain_literal(checker, error, spans[i]))
            return;
    explain_origin(checker, error, mismatch.a, mismatch.b);
    explain_origin(checker, error, mismatch.b, mismatch.a);
    if (of_numbers)
        REPORT_HINT(
            checker, error,
            "ints and floats never mix: `2` is an int and `2.0` a float, and `float(n)` and `int(x)` convert");
    else if (has_function && count > 1 && spans[1].end)
        REPORT_HINT(
            checker, error,
            "a function here may lack an argument: `f(a, b)` passes one tuple where `f a b` passes two values, and `f -1` subtracts");
}

void report_usage(Checker *checker, Diagnostic *error, Builtin builtin) {
    REPORT_HINT(checker, error, "it is called as `%s%s`", builtin_name(builtin),
                builtin_usage(builtin).operands);
}
