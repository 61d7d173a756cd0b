// The pipeline: check, lower, optimise, emit.
#include "compiler/compiler.h"

#include <stdlib.h>

#include "bytecode/baglc.h"
#include "compiler/emit/emit.h"
#include "compiler/front.h"
#include "compiler/lower/lower.h"
#include "compiler/optimize/optimize.h"

enum { BASE_WORK = 20000000, WORK_PER_BYTE = 64 };

static void report_fault(Context *context, const char *stage, const char *fault) {
    if (fault && !context_exhausted(context))
        diagnostic_report(context->diagnostics, "internal-error", context->focus,
                          "Internal error after %s: %s", stage, fault);
}

static void verify(Context *context, Function *entry, const char *stage) {
    if (context->options->verify_ir)
        report_fault(context, stage, ir_verify(entry));
}

// It has an arena of its own, so that running out there costs speed and not the program.
static Function *optimize(Context *context, Builder *builder, Function *entry) {
    Function *better = optimize_rewrite(builder, entry);
    if (builder->arena->exhausted)
        return entry;
    verify(context, better, "rewriting");
    optimize_drop_dead(better);
    verify(context, better, "dropping dead code");
    optimize_fuse(builder, context->diagnostics->source, better);
    if (builder->arena->exhausted)
        return entry;
    verify(context, better, "fusing");
    return better;
}

static void list_bytecode(Context *context, Compilation *compilation) {
    Baglc file;
    const char *fault = baglc_read(&file, context->arena, buffer_text(&compilation->bytecode));
    report_fault(context, "emitting", fault);
    if (!fault && context->options->dump[COMPILER_DUMP_BYTECODE])
        baglc_list(&compilation->dumps[COMPILER_DUMP_BYTECODE], &file);
}

static void emit(Context *context, Compilation *compilation, Function *entry) {
    const CompilerOptions *options = context->options;
    if (options->dump[COMPILER_DUMP_IR])
        ir_dump(&compilation->dumps[COMPILER_DUMP_IR], entry);
    emit_program(context, entry, compilation->type, &compilation->bytecode);
    if (!context_exhausted(context) &&
        (options->verify_ir || options->dump[COMPILER_DUMP_BYTECODE]))
        list_bytecode(context, compilation);
}

// The stages' memory. What the tree gives back serves the stages after lowering.
typedef struct {
    size_t limit; // of all together
    Arena tree, lowered, optimized;
} Arenas;

static void generate(Context *context, Compilation *compilation, const SyntaxTree *program,
                     Arenas *arenas) {
    context->arena = &arenas->lowered;
    if (!arena_init(context->arena, arenas->limit - arenas->tree.used))
        return;
    Builder builder = {.arena = context->arena};
    Function *lowered = lower_program(context, &builder, program), *entry = lowered;
    arena_free(&arenas->tree);
    if (context_exhausted(context))
        return;
    verify(context, entry, "lowering");
    // Half of what is left is for the emitter.
    if (context->options->optimize &&
        arena_init(&arenas->optimized, (arenas->limit - arenas->lowered.used) / 2)) {
        builder = (Builder){.arena = &arenas->optimized, .node_count = builder.node_count};
        entry = optimize(context, &builder, lowered);
    }
    if (entry == lowered)
        arena_free(&arenas->optimized);
    context->arena->limit = arenas->limit - arenas->optimized.used;
    emit(context, compilation, entry);
}

static void report_too_complex(Context *context, Compilation *compilation) {
    // The message is a literal, because the arena may have no room for it.
    Diagnostics *diagnostics = &compilation->diagnostics;
    if (diagnostics->count == DIAGNOSTIC_MAX_COUNT)
        diagnostics->count--;
    diagnostics->items[diagnostics->count++] = (Diagnostic){
        .code = "too-complex",
        .message = context->work < 0
                       ? "The program is too complex to compile: it needs too much work"
                       : "The program is too complex to compile: it needs too much memory",
        .location = source_locate(&compilation->source, context->focus),
    };
}

static void compile(Compilation *compilation, Text source, const CompilerOptions *options,
                    Arenas *arenas) {
    Context context = {.arena = &arenas->tree,
                       .results = &compilation->arena,
                       .diagnostics = &compilation->diagnostics,
                       .options = options,
                       .work = BASE_WORK + WORK_PER_BYTE * (int64_t)source.size};
    SyntaxTree program = {0};
    if (arena_init(context.arena, arenas->limit) &&
        source_init(&compilation->source, context.results, source)) {
        compilation->source.lines_before = options->lines_before;
        front_check(&context, compilation, &program);
        compilation->is_empty = !program.expressions.count && !compilation->diagnostics.count;
    } else {
        context.arena->exhausted = true;
    }
    if (!context_exhausted(&context) && !compilation->diagnostics.count && !options->check_only)
        generate(&context, compilation, &program, arenas);
    if (context_exhausted(&context))
        report_too_complex(&context, compilation);
}

// Ends a dump that did not fit after its last whole line.
static void clip(Buffer *dump) {
    if (!dump->failed)
        return;
    while (dump->size && dump->data[dump->size - 1] != '\n')
        dump->size--;
    dump->failed = false;
    dump->limit = 0;
    buffer_add_string(dump, "…\n");
}

Compilation *compiler_compile(Text source, const CompilerOptions *options) {
    Arenas arenas = {.limit =
                         options->memory_limit ? options->memory_limit : COMPILER_DEFAULT_MEMORY};
    size_t quarter = arenas.limit / 4 + 1;
    Compilation *compilation = calloc(1, sizeof *compilation);
    if (!compilation || !arena_init(&compilation->arena, quarter)) {
        free(compilation);
        return NULL;
    }
    compilation->diagnostics.arena = &compilation->arena;
    compilation->diagnostics.source = &compilation->source;
    compilation->bytecode.limit = quarter;
    for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        compilation->dumps[dump].limit = COMPILER_MAX_DUMP;
    compile(compilation, source, options, &arenas);
    for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        clip(&compilation->dumps[dump]);
    arena_free(&arenas.tree);
    arena_free(&arenas.lowered);
    arena_free(&arenas.optimized);
    if (compilation->diagnostics.count)
        buffer_free(&compilation->bytecode);
    return compilation;
}

void compiler_free(Compilation *compilation) {
    if (!compilation)
        return;
    buffer_free(&compilation->bytecode);
    for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        buffer_free(&compilation->dumps[dump]);
    arena_free(&compilation->arena);
    free(compilation);
}
