// The option `expect_type`.
//
// The program must work at the expected type for every value of that type's variables. So the two
// types are unified, the program takes its defaults, and each of those variables must then still be
// a variable, apart from the others, of which the program asks nothing.
#include "compiler/syntax/parser.h"
#include "compiler/types/show.h"

// Returns the first of the variables that the program has narrowed, or NULL.
static const Annotation *find_narrowed(Checker *checker, const Annotation *type) {
    if (type->kind == ANNOTATION_VARIABLE && type->first == type && type->variable) {
        Type *variable = type_resolve(type->variable);
        if (variable->kind != TYPE_VARIABLE || variable->visit == checker->visits ||
            (variable->marks & ~TYPE_MARK_WRITTEN))
            return type;
        variable->visit = checker->visits;
        variable->origin = type->is_size && type->name.size ? type->first : variable->origin;
    }
    LIST_EACH (item, type->items) {
        const Annotation *narrowed = find_narrowed(checker, *item);
        if (narrowed)
            return narrowed;
    }
    return NULL;
}

static Span span_of_value(const Expr *result) {
    while (result->kind == EXPR_LET && result->let.body)
        result = result->let.body;
    return result->span;
}

static Diagnostic *report_unexpected(Checker *checker, const Expr *result) {
    enum { MAX_QUOTED = 400 };
    Text text = report_text(checker, checker->tree->expected->span);
    names_forget(checker);
    return report(checker, "unexpected-type", span_of_value(result),
                  "The program does not work at the expected type, %.*s%s",
                  (int)(text.size < MAX_QUOTED ? text.size : 0), text.data,
                  text.size < MAX_QUOTED ? "" : "…");
}

// Returns NULL if the program has errors, or the expected type has.
static Type *read_expected(Checker *checker) {
    uint32_t errors = report_count(checker), lengths = checker->lengths.count;
    Type *type = check_annotation(checker, checker->tree->expected);
    checker->lengths.count = lengths;
    for (uint32_t i = errors; i < report_count(checker); i++)
        parser_blame_expected_type(checker->context->diagnostics,
                                   &checker->context->diagnostics->items[i]);
    return report_count(checker) ? NULL : type;
}

void check_expected_type(Checker *checker, const Expr *result) {
    Type *expected = read_expected(checker);
    const char *found = expected && !checker->is_plain ? report_type(checker, result->type) : "";
    checker->site = span_of_value(result);
    if (expected && !unify(checker, expected, result->type))
        REPORT_HINT(checker, report_unexpected(checker, result), "its type is %s", found);
    bool fits = report_count(checker) == 0;
    wait_propagate(checker, (Span){0});
    wait_end_level(checker);
    for (uint32_t i = 0; fits && i < report_count(checker); i++)
        REPORT_HINT(checker, &checker->context->diagnostics->items[i],
                    "the program was given the expected type");
    checker->visits++;
    const Annotation *narrowed =
        report_count(checker) ? NULL : find_narrowed(checker, checker->tree->expected);
    if (!narrowed)
        return;
    Diagnostic *error = report_unexpected(checker, result);
    Text name = report_text(checker, narrowed->span);
    REPORT_HINT(checker, error, "it must work whatever %.*s is, but its type is %s", TEXT_ARG(name),
                report_type(checker, result->type));
}
