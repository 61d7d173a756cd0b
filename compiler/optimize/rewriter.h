// The rewriter copies IR, and improves each node as it is made. Inlining, differentiating and
// vectorising are all ways of copying, so all of them build through it.
//
// Copying a node sets its `image`, and later nodes read their operands through that, which is all
// there is to copy propagation. Inlining copies a function that was itself just built; the values
// around that function have no image, and stand for themselves.
#pragma once

#include "compiler/optimize/optimize.h"
#include "compiler/optimize/values.h"

enum { REWRITER_MAX_DEPTH = 256 }; // no deeper than this is anything inlined

// The parameters of a region that is being copied, and what becomes of them. One that never changes
// is replaced by its first value, and one that starts as a known tuple is passed as its items.
typedef struct {
    Nodes parameters, first; // the region's own, and the images of their first values
    Nodes leaves;            // the first values of the copy's parameters
    bool keeps_all, splits;
} Carries;

typedef struct {
    Builder *b;
    Values values;
    unsigned jobs;          // REWRITE_…
    Origin ambient;         // what every copy is given, beside what its source has
    const Carries *carries; // of the innermost region that rewriter_copy has entered
    bool is_hot;            // in a loop
    // If set, the hook is offered each node of a block. It returns true if it has made the copy.
    bool (*hook)(void *user, Node *node);
    void *hook_user;
    // A recursive function whose id is below this is copied to where it is called. That brings it
    // inside the function that forward mode is differentiating.
    uint32_t copies_recursion_below;
    // Nodes that may still be made: for calls that run once, for other calls, and for the rest.
    int64_t cold_fuel, hot_fuel, fuel;
} Rewriter;

static inline Node *rewriter_image(Node *node) {
    return node->image && !ir_is_constant(node) ? node->image : node;
}

// ---- Copying (rewrite.c)

Nodes rewriter_images(Rewriter *r, Nodes nodes);
void rewriter_set_images(Rewriter *r, Nodes nodes, Nodes images);
// Gives the nodes that are built next the inlined calls of `source`, and its flags such as
// `is_safe`.
void rewriter_adopt(Rewriter *r, const Node *source);

// Copies anything but an arm or a terminator, and sets its image or its results'.
void rewriter_copy(Rewriter *r, Node *node);
// Copies an instruction, and gives it these operands.
Node *rewriter_copy_with(Rewriter *r, const Node *node, Nodes operands);
// Copies a region as an IR_REGION, and returns the values of its results.
Nodes rewriter_copy_region(Rewriter *r, const Region *region, Nodes arguments);
// Returns the IR_LAMBDA of the copy, which is not placed.
Node *rewriter_copy_function(Rewriter *r, Function *function);

// Copies an IR_WHEN or an IR_TRY, with `copy_block` for what it holds. True if the arm is always
// taken, so that nothing may follow it.
typedef void BlockCopier(void *user, Nodes block);
bool rewriter_copy_arm(Rewriter *r, const Node *arm, BlockCopier *copy_block, void *user);

// These stand in for the builder's own, because what a block computed is gone once it is closed.
void rewriter_close_arm(Rewriter *r, Node *condition);
Nodes rewriter_close_region(Rewriter *r, Nodes initial);
Nodes rewriter_close_loop(Rewriter *r, Loop *loop, Nodes next, const Output *outputs,
                          uint32_t count);
// A function shares no values with what is around it, since it would have to capture them.
typedef struct {
    Scope scope;
    uint32_t floor;
} FunctionScope;
Function *rewriter_open_function(Rewriter *r, FunctionScope *scope, uint32_t parameters);
Node *rewriter_close_function(Rewriter *r, const FunctionScope *scope);

// An output like that result of a loop that is being copied.
Output rewriter_output(const Node *result, Node *start, Node *value);

// ---- Calls (inline.c)

// Whether the function can be copied into the open block.
bool rewriter_can_enter(const Rewriter *r, const Node *callee, uint32_t arguments);
// The ambient origin for what a call, GRAD or IR_JVP runs. The call must have been adopted.
Origin rewriter_origin_inside(Rewriter *r, const Node *call);
// The value of a call, or NULL if it is better left as a call. It may replace the callee.
Node *rewriter_inline(Rewriter *r, const Node *call, Nodes operands);

// ---- Tuples (split.c)

Carries rewriter_plan_carries(Rewriter *r, Nodes parameters, Nodes first);
// From a value for each of the region's parameters, to one for each of the copy's, and back.
Nodes rewriter_spread_carries(Rewriter *r, const Carries *carries, Nodes values);
Nodes rewriter_gather_carries(Rewriter *r, const Carries *carries, Nodes leaves);
// Where each BREAK of a closed region gives a fresh tuple, this passes its items instead.
// `first_id` is the lowest of any node inside the region.
Nodes rewriter_split_results(Rewriter *r, Region *region, uint32_t first_id);

// ---- Functions that a branch chooses (choice.c)

// Gives a result of a closed region a stand-in, if each BREAK gives a known function for it.
void rewriter_offer_stand_in(Rewriter *r, Region *region, uint32_t result, uint32_t first_id);
// The IR_LAMBDA that does what this function does, or else the function itself.
Node *rewriter_stand_in(Node *function);
// Adds to the open function's `choices` those of the functions among a call's operands.
void rewriter_count_choices(Rewriter *r, Nodes operands);

// ---- Instructions

// simplify.c: the value of an instruction, as a constant or an earlier node if it can be.
Node *rewriter_apply(Rewriter *r, Opcode op, int32_t number, Nodes operands, Span span);
#define REWRITER_APPLY(r, op, number, span, ...) \
    rewriter_apply(r, op, number, BUILDER_NODES((r)->b, __VA_ARGS__), span)
// The same, for an instruction that the caller knows cannot fail.
Node *rewriter_apply_safe(Rewriter *r, Opcode op, Nodes operands, Span span);
#define REWRITER_SAFE(r, op, span, ...) \
    rewriter_apply_safe(r, op, BUILDER_NODES((r)->b, __VA_ARGS__), span)
// A float or a tensor that holds `element` everywhere.
Node *rewriter_fill(Rewriter *r, Node *element, Nodes sizes, Span span);

// fold.c: NULL unless the value follows from constants or bounds, and the instruction succeeds.
Node *rewriter_fold(Builder *b, const Node *node);

// subscript.c: a better way to do an INDEX or a SLICE that is not yet placed, or NULL.
Node *rewriter_read(Rewriter *r, const Node *read);

// vectorize.c: copies an IR_LOOP as instructions on tensors. False, having done nothing, if it
// cannot.
bool rewriter_vectorize(Rewriter *r, Node *loop);
