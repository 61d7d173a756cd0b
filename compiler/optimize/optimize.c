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

static void verify(const Optimizer *o, Function *program, const char *pass) {
    if (!is_stuck(o))
        context_verify(o->context, program, pass);
}

// Returns whether it joined any reduction, which leaves something for another rewrite to tidy.
static bool run_stage(Optimizer *o, unsigned jobs, bool joins_reductions) {
    if (is_stuck(o))
        return false;
    Function *program = optimize_rewrite(o->b, o->best, jobs);
    verify(o, program, "rewriting");
    if (!is_stuck(o))
        optimize_drop_dead(o->b->arena, program, false);
    verify(o, program, "dropping dead code");
    if (program->updates && !is_stuck(o))
        optimize_delay_updates(o->b, program);
    verify(o, program, "delaying updates");
    // What one entry of the REPL defines, a later one may put on the tape.
    bool has_joined = program->has_count && joins_reductions && !is_stuck(o) &&
                      optimize_join_reductions(o->b, program, o->context->options->interactive);
    verify(o, program, "joining reductions");
    if (program->has_loop && !is_stuck(o))
        optimize_hoist(o->b, program);
    verify(o, program, "hoisting");
    if (!is_stuck(o))
        o->best = program;
    return has_joined;
}

static bool has_grad(Nodes block) {
    IR_EACH (node, block)
        if ((*node)->op == OP_GRAD || (ir_has_block(*node) && has_grad(*ir_block(*node))))
            return true;
    return false;
}

Function *optimize_program(Context *context, Builder *builder, Function *entry,
                           OptimizeTarget target) {
    Optimizer o = {context, builder, entry};
    bool is_native = target == OPTIMIZE_FOR_NATIVE;
    unsigned jobs = is_native ? REWRITE_INLINE_ALL | REWRITE_ANY_ERROR : 0;
    bool has_joined = run_stage(&o, jobs, !entry->differentiates);
    unsigned deriving =
        jobs | REWRITE_DERIVE | (is_native && !o.best->attempts ? REWRITE_AVOID_TAPE : 0);
    if (entry->differentiates)
        has_joined = run_stage(&o, deriving, true);
    // The part that reverse mode has left to the tape may have few enough floats for forward mode.
    if (deriving & REWRITE_AVOID_TAPE && entry->differentiates && has_grad(o.best->region.body))
        has_joined = run_stage(&o, deriving, true);
    if (has_joined || (!is_native && o.best->has_count && optimize_can_vectorize(o.best)))
        run_stage(&o, is_native ? jobs : REWRITE_VECTORIZE, false);
    return o.best;
}
