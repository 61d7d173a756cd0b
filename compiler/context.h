// What every stage of one compilation shares: memory, errors, and a budget of work.
#pragma once

#include "compiler/compiler.h"

enum { CONTEXT_MAX_NESTING = 1000 };

typedef struct {
    Arena *arena;   // the current stage's, which is freed as soon as no later stage reads it
    Arena *results; // for what the Compilation points to
    Diagnostics *diagnostics;
    const CompilerOptions *options;
    // Steps left, each worth a few nanoseconds. It starts at a constant plus a multiple of the
    // source's length, so the same source always fares the same.
    int64_t work;
    Span focus; // what is being compiled: where `too-complex` points if the budget runs out
} Context;

// True once work or memory has run out. A stage then returns as soon as it can, and need not
// report anything: the driver adds the diagnostic.
static inline bool context_exhausted(const Context *context) {
    const atomic_bool *cancel = context->options->cancel;
    return context->work < 0 || context->arena->exhausted || context->results->exhausted ||
           (cancel && atomic_load_explicit(cancel, memory_order_relaxed));
}

// Charges for work. False if the stage must stop.
static inline bool context_spend(Context *context, int64_t steps) {
    context->work -= steps;
    return !context_exhausted(context);
}

// Ends the compilation as too complex, for a limit other than work or memory.
static inline void context_give_up(Context *context, Span span) {
    context->work = -1;
    context->focus = span;
}

// Reports a fault of the compiler's own, unless `fault` is NULL.
void context_report_fault(Context *context, const char *stage, const char *fault);

// Checks the IR after a stage, if the options ask for that.
typedef struct Function Function;
void context_verify(Context *context, Function *entry, const char *stage);
