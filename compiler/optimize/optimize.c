// The order of the optimiser's passes. There are three stages, and each starts by copying the
// program. If memory runs out during one, the program from the stage before is still good.
//
// 1. Inline and simplify. This shows which function each derivative is of.
// 2. Make the derivatives, and then join each reduction to the loop that feeds it.
// 3. Vectorise the loops.
#include "compiler/optimize/optimize.h"

typedef struct {
    Context *context;
    Builder *b;
    Function *best;
} Optimizer;

static bool is_stuck(const Optimizer *o) {
    return o->b->arena->exhausted || context_exhausted(o->context);
}

static void tidy(const Optimizer *o, Function *program, const char *pass) {
    if (is_stuck(o))
        return;
    context_verify(o->context, program, pass);
    optimize_drop_dead(o->b->arena, program, false);
    if (!is_stuck(o))
        context_verify(o->context, program, "dropping dead code");
}

static void run_stage(Optimizer *o, unsigned jobs, bool joins_reductions) {
    if (is_stuck(o))
        return;
    Function *program = optimize_rewrite(o->b, o->best, jobs);
    tidy(o, program, "rewriting");
    if (program->has_loop && !is_stuck(o)) {
        optimize_hoist(o->b, program);
        tidy(o, program, "hoisting");
    }
    // What one entry of the REPL defines, a later one may put on the tape.
    if (program->has_count && joins_reductions && !is_stuck(o)) {
        optimize_join_reductions(o->b, program, o->context->options->interactive);
        tidy(o, program, "joining reductions");
    }
    if (!is_stuck(o))
        o->best = program;
}

Function *optimize_program(Context *context, Builder *builder, Function *entry,
                           OptimizeTarget target) {
    Optimizer o = {context, builder, entry};
    unsigned jobs = target == OPTIMIZE_FOR_NATIVE ? REWRITE_INLINE_ALL : 0;
    run_stage(&o, jobs, !entry->differentiates);
    if (entry->differentiates)
        run_stage(&o, jobs | REWRITE_DERIVE, true);
    if (o.best->has_count)
        run_stage(&o, target == OPTIMIZE_FOR_NATIVE ? jobs : REWRITE_VECTORIZE, false);
    return o.best;
}
