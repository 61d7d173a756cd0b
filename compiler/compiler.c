// The pipeline: check, lower, optimise, emit.
#include "compiler/compiler.h"

#include <stdlib.h>

#include "bytecode/baglc.h"
#include "compiler/emit/emit.h"
#include "compiler/front.h"
#include "compiler/lower/lower.h"
#include "compiler/optimize/optimize.h"

enum { BASE_WORK = 20000000, WORK_PER_BYTE = 64, MAX_DUMP_SIZE = 64 << 20 };

static void report_fault(Context *context, const char *stage, const char *fault) {
    if (fault && !context_exhausted(context))
        diagnostic_report(context->diagnostics, "internal-error", context->focus,
                          "Internal error after %s: %s", stage, fault);
}

static void verify(Context *context, Function *entry, const char *stage) {
    if (context->options->verify_ir)
        report_fault(context, stage, ir_verify(entry));
}

// It works in an arena of its own, so that running out there costs speed and not the program.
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
    compilation->bytecode.limit = context->arena->limit / 2;
    emit_program(context, entry, compilation->type, &compilation->bytecode);
    if (!context_exhausted(context) &&
        (options->verify_ir || options->dump[COMPILER_DUMP_BYTECODE]))
        list_bytecode(context, compilation);
}

static void generate(Context *context, Compilation *compilation, const Program *program) {
    Arena *arena = context->arena, spare = {.exhausted = true};
    Builder builder = {.arena = arena};
    Function *entry = lower_program(context, &builder, program);
    if (context_exhausted(context))
        return;
    verify(context, entry, "lowering");
    if (context->options->optimize && arena_init(&spare, (arena->limit - arena->used) / 2)) {
        Function *lowered = entry;
        entry =
            optimize(context, &(Builder){.arena = &spare, .node_count = builder.node_count}, entry);
        if (entry == lowered)
            arena_free(&spare);
        arena->used += spare.used;
    }
    emit(context, compilation, entry);
    arena->used -= spare.used;
    arena_free(&spare);
}

static void report_too_complex(Context *context, Compilation *compilation) {
    // The message is a literal, because the arena may have no room for it.
    Diagnostics *diagnostics = &compilation->diagnostics;
    if (diagnostics->count == DIAGNOSTIC_MAX_COUNT)
        diagnostics->count--;
    diagnostics->items[diagnostics->count++] = (Diagnostic){
        .code = "too-complex",
        .message = context->arena->exhausted
                       ? "The program is too complex to compile: it needs too much memory"
                       : "The program is too complex to compile: it needs too much work",
        .location = source_locate(&compilation->source, context->focus),
    };
}

static void compile(Context *context, Compilation *compilation) {
    Program program = {0};
    front_check(context, compilation, &program);
    if (!context_exhausted(context) && !compilation->diagnostics.count &&
        !context->options->check_only)
        generate(context, compilation, &program);
}

Compilation *compiler_compile(Text source, const CompilerOptions *options) {
    Compilation *compilation = calloc(1, sizeof *compilation);
    size_t limit = options->memory_limit ? options->memory_limit : COMPILER_DEFAULT_MEMORY;
    if (!compilation || !arena_init(&compilation->arena, limit)) {
        free(compilation);
        return NULL;
    }
    compilation->diagnostics.arena = &compilation->arena;
    compilation->diagnostics.source = &compilation->source;
    for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        compilation->dumps[dump].limit = MAX_DUMP_SIZE;
    Context context = {.arena = &compilation->arena,
                       .diagnostics = &compilation->diagnostics,
                       .options = options,
                       .work = BASE_WORK + WORK_PER_BYTE * (int64_t)source.size};
    if (source_init(&compilation->source, &compilation->arena, source))
        compile(&context, compilation);
    else
        compilation->arena.exhausted = true;
    if (context_exhausted(&context))
        report_too_complex(&context, compilation);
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
