// The checker's errors, and the notes that lead from one to its cause.
#include <inttypes.h>
#include <string.h>

#include "compiler/syntax/lexer.h"
#include "compiler/types/checker.h"

enum { MAX_QUOTED = 40 };

Diagnostic *report(Checker *checker, const char *code, Span span, const char *format, ...) {
    Diagnostics *diagnostics = checker->context->diagnostics;
    // Once the budget has run out, types are left unfinished and their errors mean nothing.
    checker->silent |=
        diagnostics->count == DIAGNOSTIC_MAX_COUNT || context_exhausted(checker->context);
    if (checker->silent)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(checker->arena, format, arguments);
    va_end(arguments);
    return diagnostic_report(diagnostics, code, span, "%s", message);
}

const char *report_type(Checker *checker, Type *type) {
    return checker->silent ? "" : export_text(checker, type);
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

Diagnostic *report_mismatch(Checker *checker, Span span) {
    Type *a = checker->mismatch.a, *b = checker->mismatch.b;
    export_forget_names(checker);
    const char *first = report_type(checker, a), *second = report_type(checker, b);
    switch (checker->mismatch.kind) {
    case MISMATCH_TYPE: break;
    case MISMATCH_SIZE:
        return report(checker, "dimension-mismatch", span,
                      "Dimension mismatch: %" PRId64 " vs %" PRId64, a->size, b->size);
    case MISMATCH_RANK:
        return report(checker, "rank-mismatch", span, "Shape rank mismatch: %s vs %s", first,
                      second);
    case MISMATCH_CYCLE:
        return report(checker, "recursive-type", span,
                      "Cannot unify %s with %s: that would be a recursive type", first, second);
    case MISMATCH_EQUALITY: return report_equality(checker, span, a->kind);
    }
    return report(checker, "type-mismatch", span, "Cannot unify %s with %s", first, second);
}

static const Span *default_of(Type *type) {
    type = type_resolve(type);
    return type->kind == TYPE_VARIABLE ? NULL : type->defaulted;
}

static const Binding *defaulted_parameter(const Checker *checker, const Span *origin) {
    LIST_EACH (item, checker->program->bindings) {
        const Binding *binding = *item;
        if (binding->kind == COMPILER_BINDING_PARAMETER && binding->type &&
            default_of(binding->type) == origin && binding->name.size <= MAX_QUOTED)
            return binding;
    }
    return NULL;
}

// The type to suggest for a parameter that a default made `found`, where `wanted` was needed.
static const char *better_type(Checker *checker, const Type *parameter, const Type *found,
                               Type *wanted) {
    bool is_same = wanted && parameter->kind == found->kind && parameter->count == found->count;
    if (is_same && (type_is(wanted, TYPE_FLOAT) || type_is(wanted, TYPE_INT)))
        return report_type(checker, wanted);
    if (is_same && type_is(wanted, TYPE_TENSOR)) {
        export_forget_names(checker);
        return report_type(checker, type_of_rank(checker, type_resolve(wanted)->count));
    }
    return parameter->kind == TYPE_INT ? "float"
           : parameter->count == 1     ? "tensor<float>['n, 'm]"
                                       : "tensor<float>['n]";
}

bool report_default(Checker *checker, Diagnostic *error, Type *type, Type *wanted) {
    const Span *origin = default_of(type);
    if (!error || !origin)
        return false;
    const Binding *parameter = defaulted_parameter(checker, origin);
    if (!parameter) {
        REPORT_NOTE(
            checker, error, *origin,
            "nothing said what this works on, so its type is a default; an annotation chooses another");
        return true;
    }
    Type *chosen = type_resolve(parameter->type);
    const char *was = report_type(checker, chosen);
    REPORT_NOTE(checker, error, *origin,
                "`%.*s` has no annotation, so here it took the default type %s; write `%.*s: %s`",
                TEXT_ARG(parameter->name), was, TEXT_ARG(parameter->name),
                better_type(checker, chosen, type_resolve(type), wanted));
    return true;
}

static bool is_int_literal(Text text) {
    size_t start = text_starts_with(text, "-"), end = start;
    while (end < text.size && text.data[end] >= '0' && text.data[end] <= '9')
        end++;
    return end > start && end == text.size && text.size <= MAX_QUOTED;
}

static void explain_conversion(Checker *checker, Diagnostic *error, const Span *spans,
                               size_t count) {
    for (size_t i = 0; i < count; i++) {
        Text text = lexer_text_at(checker->source, spans[i]);
        if (is_int_literal(text)) {
            REPORT_NOTE(checker, error, spans[i],
                        "`%.*s` is an int; as a float it is written `%.*s.0`", TEXT_ARG(text),
                        TEXT_ARG(text));
            return;
        }
    }
    REPORT_HINT(
        checker, error,
        "ints and floats never mix: `2` is an int and `2.0` a float, and `float(n)` and `int(x)` convert");
}

static bool is_pair(Mismatch mismatch, TypeKind a, TypeKind b) {
    return (mismatch.a->kind == a && mismatch.b->kind == b) ||
           (mismatch.a->kind == b && mismatch.b->kind == a);
}

void report_cause(Checker *checker, Diagnostic *error, const Span *spans, size_t count) {
    Mismatch mismatch = checker->mismatch;
    if (!error || (mismatch.kind != MISMATCH_TYPE && mismatch.kind != MISMATCH_RANK))
        return;
    bool of_numbers = is_pair(mismatch, TYPE_INT, TYPE_FLOAT);
    bool has_function = (mismatch.a->kind == TYPE_FUNCTION) != (mismatch.b->kind == TYPE_FUNCTION);
    bool may_be_default =
        of_numbers || mismatch.a->kind == TYPE_TENSOR || mismatch.b->kind == TYPE_TENSOR;
    if (may_be_default && !has_function &&
        (report_default(checker, error, mismatch.a, mismatch.b) ||
         report_default(checker, error, mismatch.b, mismatch.a)))
        return;
    if (of_numbers)
        explain_conversion(checker, error, spans, count);
    else if (has_function && count > 1)
        REPORT_HINT(
            checker, error,
            "a function here may lack an argument: `f(a, b)` passes one tuple where `f a b` passes two values, and `f -1` subtracts");
}

void report_usage(Checker *checker, Diagnostic *error, Builtin builtin) {
    REPORT_HINT(checker, error, "it is called as `%s%s`", builtin_name(builtin),
                builtin_usage(builtin).operands);
}
