// A source is checked up to twice. The first check is *plain*: each function has one type, which
// takes its defaults where the function ends. If the source passes, that is the answer, so a
// program that needs no generic function has the types it always had, and no copies to pay for. If
// not, the source is read again and checked in full, and any errors come from that second check.
#include "compiler/front.h"

#include "compiler/expand/expand.h"
#include "compiler/publish.h"
#include "compiler/syntax/parser.h"

// Returns false if a plain check found an error. It has then reported nothing.
static bool check(Context *context, Compilation *compilation, SyntaxTree *tree, bool is_plain) {
    // After a syntax error the tree is still checked, for the types of its names, but in silence.
    bool parsed = context->diagnostics->count == 0;
    Checker checker = {.context = context,
                       .arena = context->arena,
                       .tree = tree,
                       .compilation = compilation,
                       .silent = !parsed,
                       .is_plain = is_plain,
                       .needs_expansion = !is_plain};
    if (!context_exhausted(context)) {
        type_init(&checker);
        check_program(&checker);
    }
    checker.is_plain = false;
    if (!context_exhausted(context))
        publish_results(&checker, parsed);
    if (!context_exhausted(context) && !context->diagnostics->count && checker.needs_expansion &&
        !context->options->check_only)
        expand_tree(&checker);
    // A reference must never point past the bindings.
    if (context_exhausted(context))
        compilation->references.count = compilation->new_globals.count = 0;
    buffer_free(&checker.text);
    return !checker.plain_failed;
}

// Whether nothing has shown yet that the source needs the full check.
static bool may_be_plain(const Context *context, const SyntaxTree *tree) {
    return !context->diagnostics->count && !context->options->interactive && !tree->is_definition &&
           !tree->import_lines.end && !tree->has_labels;
}

void front_check(Context *context, Compilation *compilation, SyntaxTree *tree) {
    int64_t work = context->work;
    compilation->warnings =
        (Diagnostics){.arena = &compilation->arena, .source = &compilation->source};
    LIST_EACH (file, context->options->earlier_files)
        LIST_PUSH(&compilation->arena, &compilation->files, *file);
    parser_read(context, compilation, tree);
    compilation->is_empty =
        !tree->expressions.count && !tree->import_lines.end && !context->diagnostics->count;
    if (context->options->syntax_only ||
        check(context, compilation, tree, may_be_plain(context, tree)))
        return;
    size_t limit = context->arena->limit;
    arena_free(context->arena);
    context->work = work;
    compilation->warnings.count = 0;
    if (!arena_init(context->arena, limit)) {
        context->arena->exhausted = true;
        return;
    }
    parser_read(context, compilation, tree);
    check(context, compilation, tree, false);
}
