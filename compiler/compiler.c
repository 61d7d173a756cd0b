// The pipeline: check, lower, optimise, emit.
#include "compiler/compiler.h"

#include <stdlib.h>

#include "bytecode/baglc.h"
#include "compiler/emit/emit.h"
#include "compiler/front.h"
#include "compiler/lower/lower.h"
#include "compiler/optimize/optimize.h"

enum { BASE_WORK = 20000000, WORK_PER_BYTE = 64 };

static void list_bytecode(Context *context, Compilation *compilation) {
    Baglc file;
    const char *fault = baglc_read(&file, context->arena, buffer_text(&compilation->bytecode));
    context_report_fault(context, "emitting", fault);
    if (!fault && context->options->dump[COMPILER_DUMP_BYTECODE])
        baglc_list(&compilation->dumps[COMPILER_DUMP_BYTECODE], &file);
}

static void dump_ir(const Context *context, Compilation *compilation, const Function *entry) {
    if (context->options->dump[COMPILER_DUMP_IR] && !context_exhausted(context))
        ir_dump(&compilation->dumps[COMPILER_DUMP_IR], entry);
}

static void drop_dead(Context *context, Function *entry) {
    if (!context_exhausted(context))
        optimize_drop_dead(context->arena, entry, !context->options->optimize);
}

static void emit(Context *context, Compilation *compilation, Builder *builder, Function *entry) {
    const CompilerOptions *options = context->options;
    dump_ir(context, compilation, entry);
    emit_adapt(context, builder, entry);
    // The names and the bytecode share their room.
    if (compilation->arena.used < compilation->bytecode.limit)
        compilation->bytecode.limit -= compilation->arena.used;
    if (!context_exhausted(context))
        emit_program(context, entry, compilation->type, &compilation->bytecode);
    if (!context_exhausted(context) &&
        (options->verify_ir || options->dump[COMPILER_DUMP_BYTECODE]))
        list_bytecode(context, compilation);
}

// What compiler_specialize was given.
typedef struct {
    const ArgumentForm *forms;
    uint32_t form_count;
    SpecializedUse *use;
    void *user;
} Specialization;

static void hand_over(Context *context, Compilation *compilation, const Specialization *job,
                      Builder *builder, Function *entry) {
    drop_dead(context, entry);
    dump_ir(context, compilation, entry);
    if (entry->differentiates && !context_exhausted(context)) {
        emit_delegate(context, builder, entry);
        drop_dead(context, entry);
    }
    emit_find_captures(context, entry);
    if (!context_exhausted(context) && !compilation->diagnostics.count)
        job->use(job->user, entry, &compilation->source);
}

// The stages' memory. What the tree gives back serves the stages after lowering.
typedef struct {
    size_t limit; // of all together
    Arena tree, lowered, optimized;
} Arenas;

// The optimiser has an arena of its own, so that running out there costs speed and not the program.
// Two thirds of what is left are kept for the emitter.
static Function *optimize(Context *context, Builder *builder, Function *lowered, Arenas *arenas,
                          OptimizeTarget target) {
    if (!arena_init(&arenas->optimized, (arenas->limit - arenas->lowered.used) / 3))
        return lowered;
    Builder own = {.arena = &arenas->optimized, .node_count = builder->node_count};
    Function *best = optimize_program(context, &own, lowered, target);
    builder->node_count = own.node_count;
    if (best == lowered)
        arena_free(&arenas->optimized);
    context->arena->limit = arenas->limit - arenas->optimized.used;
    return best;
}

static void generate(Context *context, Compilation *compilation, const SyntaxTree *program,
                     Arenas *arenas, const Specialization *job) {
    context->arena = &arenas->lowered;
    if (!arena_init(context->arena, arenas->limit - arenas->tree.used))
        return;
    Builder builder = {.arena = context->arena};
    Function *entry = lower_program(context, &builder, program);
    arena_free(&arenas->tree);
    context_verify(context, entry, "lowering");
    if (context_exhausted(context))
        return;
    if (!job) {
        const Function *lowered = entry;
        if (context->options->optimize)
            entry = optimize(context, &builder, entry, arenas, OPTIMIZE_FOR_VM);
        if (entry == lowered)
            drop_dead(context, entry);
        emit(context, compilation, &builder, entry);
        return;
    }
    Function *applied = lower_application(&builder, entry, job->forms, job->form_count);
    if (!context_exhausted(context))
        entry = optimize(context, &builder, applied, arenas, OPTIMIZE_FOR_NATIVE);
    context->arena->exhausted |= entry == applied;
    hand_over(context, compilation, job, &builder, entry);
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
                    Arenas *arenas, const Specialization *job) {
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
    } else {
        context.arena->exhausted = true;
    }
    if (!context_exhausted(&context) && !compilation->diagnostics.count && !options->check_only)
        generate(&context, compilation, &program, arenas, job);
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

static Compilation *run(Text source, const CompilerOptions *options, const Specialization *job) {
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
    compile(compilation, source, options, &arenas, job);
    for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        clip(&compilation->dumps[dump]);
    arena_free(&arenas.tree);
    arena_free(&arenas.lowered);
    arena_free(&arenas.optimized);
    if (compilation->diagnostics.count)
        buffer_free(&compilation->bytecode);
    return compilation;
}

Compilation *compiler_compile(Text source, const CompilerOptions *options) {
    return run(source, options, NULL);
}

Compilation *compiler_specialize(Text source, const CompilerOptions *options,
                                 const ArgumentForm *forms, uint32_t form_count,
                                 SpecializedUse *use, void *user) {
    CompilerOptions own = *options;
    own.optimize = true;
    own.check_only |= form_count > IR_MAX_WIDTH;
    return run(source, &own, &(Specialization){forms, form_count, use, user});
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
