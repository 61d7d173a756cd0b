// The optimiser. What each pass leaves gives the same value, or the same error, as what it was
// given.
#pragma once

#include "compiler/context.h"
#include "compiler/ir/builder.h"

typedef enum { OPTIMIZE_FOR_VM, OPTIMIZE_FOR_NATIVE } OptimizeTarget;

// Runs the passes below, and returns the best program that the builder's arena had room for. That
// may be `entry` itself. Any other has its counts of uses, which may be too high.
Function *optimize_program(Context *context, Builder *builder, Function *entry,
                           OptimizeTarget target);

// What a rewrite does besides folding, sharing and inlining.
enum {
    REWRITE_INLINE_ALL = 1, // inline every call that can be, as far as the budget goes
    REWRITE_DERIVE = 2,     // turn GRAD and IR_JVP into ordinary code
    REWRITE_VECTORIZE = 4,  // turn loops over single floats into instructions on whole tensors
    // A gradient may fail where the tape would not, if that spares the tape. It is for native code,
    // whose failures the interpreter runs again, and only where no `try` could catch them.
    REWRITE_AVOID_TAPE = 8,
    REWRITE_ANY_ERROR = 16,      // it does not matter which error comes first, as in native code
    REWRITE_KEEP_RECALLS = 32,   // otherwise an IR_RECALL becomes its value
    REWRITE_CALL_STAND_INS = 64, // a call of a function that a branch chose goes to its stand-in
};

// Builds a better copy of the program. Growth is limited to a constant plus a multiple of the
// program's size. The copy is worthless if the builder's arena is exhausted; `entry` is still good.
Function *optimize_rewrite(Builder *builder, Function *entry, unsigned jobs);

// Whether REWRITE_VECTORIZE would find anything to do. It needs the counts of uses.
bool optimize_can_vectorize(const Function *function);

// The passes below change a function where it stands. If the arena runs out, it is worthless.

// Drops what has no use and no effect, and leaves each node's count of `uses`. With `keeps_source`,
// it drops only what the compiler added by itself.
void optimize_drop_dead(Arena *arena, Function *function, bool keeps_source);

// Moves what is the same in every turn of a loop to just before that loop.
void optimize_hoist(Builder *builder, Function *function);

// Moves each update past the reads of the old tensor that soon follow it. It keeps the counts of
// uses.
void optimize_delay_updates(Builder *builder, Function *function);

// Makes a loop reduce its values as it goes, where it only stacked them to have them reduced. It
// needs the counts of uses. `may_be_taped` says that some other program may differentiate this one.
// Returns whether it changed anything.
bool optimize_join_reductions(Builder *builder, Function *function, bool may_be_taped);
