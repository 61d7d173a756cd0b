// What the parts of optimize_rewrite share.
//
// Copying a node sets its `image`, and later nodes read their operands through that, which is all
// there is to copy propagation. Inlining copies a function that was itself just built; the values
// around that function have no image, and stand for themselves.
#pragma once

#include "compiler/optimize/optimize.h"
#include "compiler/optimize/values.h"

enum { REWRITER_MAX_DEPTH = 256 }; // no deeper than this is anything inlined

typedef struct {
    Builder *b;
    Values values;
    const Region *source; // the region being copied
    bool is_hot;          // in a loop
    bool is_under_grad;   // every call is inlined, if it can be
    // Nodes that may still be made: for calls that run once, for other calls, and for `grad`.
    int64_t cold_fuel, hot_fuel, grad_fuel;
} Rewriter;

static inline Node *rewriter_image(Node *node) {
    return node->image && !ir_is_constant(node) ? node->image : node;
}

// rewrite.c
Nodes rewriter_images(Rewriter *r, Nodes nodes);
// Copies anything but an arm or a terminator, and sets its image or its results'.
void rewriter_copy(Rewriter *r, Node *node);
// The IR_LAMBDA of the copy, not placed.
Node *rewriter_copy_function(Rewriter *r, Function *function);
// Ends the open region, and returns the values of its results. `mark` is values_mark's from when
// it was opened.
Nodes rewriter_close_region(Rewriter *r, Nodes initial, uint32_t mark);

// simplify.c: the value of an instruction, as a constant or an earlier node if it can be.
Node *rewriter_apply(Rewriter *r, Opcode op, int32_t number, Nodes operands, Span span);

// fold.c: NULL unless the operands are constants, and the instruction succeeds on them.
Node *rewriter_fold(Builder *b, const Node *node);

// split.c: where each BREAK of a closed region gives a fresh tuple, passes its items instead.
Nodes rewriter_split_results(Rewriter *r, Region *region);

// differentiate.c: GRAD as ordinary code, or NULL if it has to be left to the VM.
Node *rewriter_differentiate(Rewriter *r, Nodes operands, Span span);
