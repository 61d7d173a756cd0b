// Names that nothing binds, and what may have been meant.
#include "compiler/syntax/habits.h"
#include "compiler/types/checker.h"

enum { MAX_NAME = 32, MAX_SHOWN = 200, MAX_CANDIDATES = 2000 };

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

// The insertions, deletions, replacements and swaps of neighbours that make one name the other.
static unsigned edit_distance(Text a, Text b) {
    uint8_t table[MAX_NAME + 1][MAX_NAME + 1];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            unsigned edits = (unsigned)(i + j);
            if (i && j)
                edits = least(table[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]),
                              least(table[i - 1][j], table[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                edits = least(edits, table[i - 2][j - 2] + 1U);
            table[i][j] = (uint8_t)edits;
        }
    }
    return table[a.size][b.size];
}

typedef struct {
    Text name, best;
    unsigned limit; // a candidate must take fewer edits than this
} Search;

static void consider(Search *search, Text candidate) {
    if (candidate.size > MAX_NAME || search->name.size > MAX_NAME)
        return;
    unsigned edits = edit_distance(search->name, candidate);
    if (edits < search->limit) {
        search->best = candidate;
        search->limit = edits;
    }
}

static bool covers(Span outer, Span inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

// Empty if nothing in scope is close.
static Text closest_name(const Checker *checker, const Expr *expr) {
    Text name = expr->name.text;
    Search search = {.name = name, .limit = name.size < 2 ? 0 : name.size < 6 ? 2 : 3};
    unsigned candidates = 0;
    for (uint32_t i = checker->tree->bindings.count; i-- > 0 && candidates < MAX_CANDIDATES;) {
        const Binding *binding = checker->tree->bindings.items[i];
        if (covers(binding->scope, expr->span)) {
            consider(&search, binding->name);
            candidates++;
        }
    }
    const CompilerOptions *options = checker->context->options;
    for (uint32_t i = checker->tree->imported.count; i-- > 0 && candidates++ < MAX_CANDIDATES;)
        consider(&search, checker->tree->imported.items[i]->name);
    for (uint32_t i = options->global_count; i-- > 0 && candidates++ < MAX_CANDIDATES;)
        consider(&search, options->globals[i].name);
    for (int i = 0; i < BUILTIN_COUNT; i++)
        consider(&search, text_of(builtin_name((Builtin)i)));
    return search.best;
}

// Explains a name that is bound, but somewhere else.
static bool explain_scope(Checker *checker, Diagnostic *error, const Expr *expr) {
    const Binding *nearest = NULL;
    LIST_EACH (binding, checker->tree->bindings)
        if (text_equal((*binding)->name, expr->name.text) &&
            (!nearest || (*binding)->span.start < expr->span.start))
            nearest = *binding;
    if (!nearest)
        return false;
    const char *why =
        covers(nearest->definition, expr->span)
            ? "a `let` cannot see itself; a function that calls itself is bound by `letrec`"
        : nearest->span.start > expr->span.start
            ? "it is bound here, but a name must be bound before it is used"
            : "it is bound here, but its scope has ended";
    REPORT_NOTE(checker, error, nearest->span, "%s", why);
    return true;
}

// Whether a library's text has a line that starts with a `let` or `letrec` of this name.
static bool defines(Checker *checker, Text library, Text name) {
    static const char *const keywords[] = {"let", "letrec"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        Text line =
            text_of(arena_format(checker->arena, "\n%s %.*s =", keywords[i], TEXT_ARG(name)));
        if (line.size && memmem(library.data, library.size, line.data, line.size))
            return true;
    }
    return false;
}

// Explains a name that the standard library has.
static bool explain_import(Checker *checker, Diagnostic *error, Text name) {
    SourceFiles standard = compiler_standard_library();
    LIST_EACH (file, standard) {
        if (name.size <= MAX_NAME && defines(checker, file->text, name)) {
            REPORT_HINT(checker, error,
                        "it is in the standard library: start the file with `import \"%.*s\"`",
                        TEXT_ARG(file->name));
            return true;
        }
    }
    return false;
}

void report_unbound(Checker *checker, const Expr *expr) {
    if (size_is_unknown(expr)) {
        Diagnostic *error = report(checker, "unknown-size", expr->span,
                                   "Only the shape of a reshape may hold a variable");
        REPORT_HINT(checker, error, "`size(t, axis)` gives the size of a tensor's axis");
        return;
    }
    Text name = expr->name.text, shown = {name.data, name.size < MAX_SHOWN ? name.size : MAX_SHOWN};
    Diagnostic *error = report(checker, "unbound-variable", expr->span, "Unbound variable: %.*s%s",
                               TEXT_ARG(shown), shown.size < name.size ? "…" : "");
    if (!error || explain_scope(checker, error, expr) || explain_import(checker, error, name))
        return;
    const char *habit = habits_name_hint(name);
    Text meant = habit ? (Text){0} : closest_name(checker, expr);
    if (habit)
        REPORT_HINT(checker, error, "%s", habit);
    else if (meant.size)
        REPORT_HINT(checker, error, "did you mean `%.*s`?", TEXT_ARG(meant));
}
