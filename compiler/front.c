#include "compiler/front.h"

#include "compiler/syntax/dump.h"
#include "compiler/syntax/parser.h"
#include "compiler/types/checker.h"

// Those that the source itself binds, after the earlier globals.
#define EACH_OWN_BINDING(checker, i)                             \
    for (uint32_t i = (checker)->context->options->global_count; \
         i < (checker)->tree->bindings.count && !context_exhausted((checker)->context); i++)

enum { MAX_LISTED_NODES = 1 << 20, LEAST_SHOWN = 16 };

// The more names there are, the less is shown of each one's type.
static const char *show(Checker *checker, Type *type) {
    uint32_t share = LEAST_SHOWN + MAX_LISTED_NODES / (checker->tree->bindings.count + 1);
    export_forget_names(checker);
    return export_text(checker, type ? type : checker->error,
                       share < EXPORT_MAX_SHOWN ? share : EXPORT_MAX_SHOWN);
}

static void list_bindings(Checker *checker, Compilation *compilation) {
    EACH_OWN_BINDING(checker, i) {
        const Binding *binding = checker->tree->bindings.items[i];
        LIST_PUSH(&compilation->arena, &compilation->bindings,
                  (CompilerBinding){.name = binding->name,
                                    .kind = binding->kind,
                                    .type = show(checker, binding->type),
                                    .span = binding->span,
                                    .definition = binding->definition,
                                    .scope = binding->scope,
                                    .annotated = binding->annotated});
    }
}

static void dump_types(Checker *checker, Buffer *out, Type *result) {
    EACH_OWN_BINDING(checker, i) {
        const Binding *binding = checker->tree->bindings.items[i];
        if (out->failed)
            return;
        buffer_printf(out, "%.*s : %s\n", TEXT_ARG(binding->name), show(checker, binding->type));
    }
    buffer_printf(out, "- : %s\n", show(checker, result));
}

// Where no error explains a missing signature, its size does.
static const Signature *signature_of(Checker *checker, Type *type, Span span) {
    const Signature *signature = export_signature(checker, type);
    if (!signature && checker->context->diagnostics->count == 0)
        report(checker, "too-complex", span, "The type of this is too large to write down");
    return signature;
}

static void list_globals(Checker *checker, Compilation *compilation) {
    EACH_OWN_BINDING(checker, i) {
        const Binding *binding = checker->tree->bindings.items[i];
        if (!binding->is_global)
            continue;
        const Type *size = binding->size ? type_resolve(binding->size) : checker->error;
        const Signature *type = signature_of(checker, binding->type, binding->span);
        LIST_PUSH(&compilation->arena, &compilation->new_globals,
                  (CompilerGlobal){.name = binding->name,
                                   .type = type,
                                   .is_size = size->kind == TYPE_SIZE,
                                   .size = size->size});
    }
}

static void publish(Checker *checker, Compilation *compilation, bool parsed) {
    const CompilerOptions *options = checker->context->options;
    const Diagnostics *diagnostics = checker->context->diagnostics;
    ExprList expressions = checker->tree->expressions;
    const Expr *last = expressions.count ? expressions.items[expressions.count - 1] : NULL;
    Type *result = !parsed ? checker->error : last ? last->type : checker->unit;
    compilation->type = signature_of(checker, result, last ? last->span : (Span){0});
    if (options->interactive && diagnostics->count == 0)
        list_globals(checker, compilation);
    if (diagnostics->count)
        compilation->new_globals.count = 0;
    if (options->list_names)
        list_bindings(checker, compilation);
    compilation->own_binding_count = compilation->bindings.count;
    if (options->dump[COMPILER_DUMP_AST] && parsed)
        dump_tree(&compilation->dumps[COMPILER_DUMP_AST], checker->source, checker->tree);
    if (options->dump[COMPILER_DUMP_TYPES] && parsed)
        dump_types(checker, &compilation->dumps[COMPILER_DUMP_TYPES], result);
}

void front_check(Context *context, Compilation *compilation, SyntaxTree *tree) {
    *tree = (SyntaxTree){0};
    parser_read(context, compilation, tree);
    if (context->options->syntax_only)
        return;
    // After a syntax error the tree is still checked, for the types of its names, but in silence.
    bool parsed = context->diagnostics->count == 0;
    Checker checker = {.context = context,
                       .arena = context->arena,
                       .tree = tree,
                       .source = compilation->source.text,
                       .silent = !parsed};
    if (!context_exhausted(context)) {
        type_init(&checker);
        check_program(&checker);
    }
    if (!context_exhausted(context))
        publish(&checker, compilation, parsed);
    // A reference must never point past the bindings.
    if (context_exhausted(context))
        compilation->references.count = compilation->new_globals.count = 0;
    buffer_free(&checker.text);
}
