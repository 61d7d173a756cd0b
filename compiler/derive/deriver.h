// What the files of this folder share while they make one derivative. derive.c gives the steps.
#pragma once

#include "bytecode/derivative.h"
#include "compiler/derive/derive.h"

// What activity.c finds out about a value.
enum {
    VALUE_MAY_VARY = 1,   // with the function's parameters
    VALUE_MAY_REST = 2,   // on some path it does not, and the tape would take it for a constant
    VALUE_IS_HIDDEN = 4,  // which of those two holds is decided in a call or a tuple
    VALUE_IS_TABLE = 8,   // it is a large tensor that a loop carries and updates in place
    VALUE_IS_WANTED = 16, // it may vary, and the function's value may vary with it
    // It rests if some stack that it comes from has no rows. That calls for a gate, but is too rare
    // to be a reason for leaving more to the tape.
    VALUE_MAY_IDLE = 32,
};

typedef struct {
    uint8_t traits;     // VALUE_…
    bool is_taped;      // it is a node that is left to the tape
    bool needs_journal; // it is a loop that journal.c is to rewrite
    bool is_followed;   // it is the result of a function that forward mode follows
    uint32_t stamp;
    Node *shadow;      // its gradient so far, its tangent, or its gate; or NULL
    Node *saved;       // the stack of what it was in each turn of its loop
    Region *first_run; // of a loop: its latest copy on the way forwards
} Fact;

typedef struct {
    Algebra algebra;
    Rewriter *r;
    Builder *b;
    Nodes points, tangents;
    bool is_forward;
    bool is_strict;   // forward mode fails at an infinite slope even where the tangent is zero
    bool is_replay;   // the whole derivative repeats one that has succeeded
    bool has_failed;  // it has met a limit
    bool is_prepared; // what prepare.c could rewrite has been
    bool may_journal;
    bool may_move_checks; // nothing could show which of the function's errors came first
    uint32_t placed_before;

    // The function as it now stands. Its block has no arm, and its BREAK may give several values.
    Function *function;
    Fact *facts, outside; // by id; and for any other node
    uint32_t fact_count, stamp;
    // What its wanted nodes call for.
    bool needs_journal, needs_preparing, needs_gates, needs_tape, has_loop;

    const Node *step; // whose rule is being applied
    uint32_t checks;  // how many instructions the rules have made that may fail
    NodeList trail;   // the wanted nodes on the path that reverse mode is following
} Deriver;

static inline Fact *deriver_fact(Deriver *d, const Node *node) {
    uint32_t index = node->id - d->function->region.first_id;
    if (index < d->fact_count && !ir_is_constant(node))
        return &d->facts[index];
    d->outside = (Fact){.traits = VALUE_MAY_REST};
    return &d->outside;
}

static inline bool deriver_wants(Deriver *d, const Node *value) {
    return deriver_fact(d, value)->traits & VALUE_IS_WANTED;
}

// Whether it is wanted, and yet a constant on some path.
static inline bool deriver_may_rest(Deriver *d, const Node *value) {
    return deriver_wants(d, value) && deriver_fact(d, value)->traits & VALUE_MAY_REST;
}

// The same, or a constant when a loop takes no turns.
static inline bool deriver_may_be_constant(Deriver *d, const Node *value) {
    return deriver_wants(d, value) &&
           deriver_fact(d, value)->traits & (VALUE_MAY_REST | VALUE_MAY_IDLE);
}

// Once this is true, what is being built will be thrown away. Blocks must still be closed.
static inline bool deriver_is_stuck(const Deriver *d) {
    return d->has_failed || d->b->arena->exhausted || d->b->placed - d->placed_before > d->r->fuel;
}

// Whether a gradient flows from an instruction to that operand.
static inline bool deriver_flows(const Node *node, uint32_t operand) {
    return node->op == IR_GATE     ? operand == 0
           : node->op == IR_RECALL ? operand == 1
                                   : derivative_flows(node->op, operand);
}

// Whether the node works on functions or tuples, which the rules cannot see into.
static inline bool deriver_is_opaque(const Node *node) {
    return node->op == IR_LAMBDA || ir_is_call(node) || node->op == OP_MAKE_TUPLE ||
           node->op == OP_FIELD;
}

// Whether the node reads only a part of its first operand.
static inline bool deriver_reads_part(const Node *node) {
    return node->op == OP_INDEX || node->op == OP_SLICE || node->op == OP_TAKE;
}

// Each of these builds the next form of the function, and returns its values. The parameters of the
// present form have their images.
Nodes deriver_add_journals(Deriver *d);         // journal.c
Nodes deriver_prepare(Deriver *d);              // prepare.c
Nodes deriver_add_gates(Deriver *d);            // gate.c
Nodes deriver_forward(Deriver *d);              // forward.c: the values, then their tangents
Nodes deriver_reverse(Deriver *d);              // reverse.c: the value, then the gradients
Nodes deriver_gradient_by_tangents(Deriver *d); // forward.c: the same, by a run for each float

// derive.c: builds the next form by copying, but for the nodes that the hook copies itself.
Nodes deriver_copy_with_hook(Deriver *d, bool (*hook)(void *deriver, Node *node));

// ---- journal.c

// Whether the node, or any inside it, reads a part of a table.
bool deriver_reads_table(Deriver *d, const Node *node);
// Whether a journal would leave no use of a table's elements in this loop.
bool deriver_can_journal(Deriver *d, const Node *node);

// ---- calls.c

void deriver_find_followed(Deriver *d, Nodes block);
// The region of the function that an IR_LAMBDA makes or a CALL runs, if that is followed; or NULL.
const Region *deriver_followed(Deriver *d, const Node *node);
// Whether the mode at hand can differentiate a node that holds no region.
bool deriver_has_rule(Deriver *d, const Node *node);

// ---- activity.c

// Fills in the traits of every value.
void deriver_find_activity(Deriver *d);
// Whether any value that a node of a block defines is wanted.
bool deriver_wants_node(Deriver *d, Node *node);
// The wanted values that these nodes use and do not define.
Nodes deriver_inputs(Deriver *d, Nodes nodes);

// ---- plan.c

// Sets `is_taped`, and what the wanted nodes call for. False if the whole is left to the tape.
bool deriver_plan(Deriver *d);
// Whether that operand's rule could fail where the tape would not apply it.
bool deriver_needs_gate(Deriver *d, const Node *node, uint32_t operand);

// ---- algebra.c

extern const Algebra deriver_algebra;
// Makes the algebra work for this instruction, which has been copied, and describes that copy.
DerivativeStep deriver_begin_step(Deriver *d, Node *node);
Node *deriver_zeros(Deriver *d, Node *like);
// Either may be NULL, for nothing.
Node *deriver_add(Deriver *d, Node *total, Node *gain, Span span);
// Adds the sum of the products of x's and y's elements to a float or NULL.
Node *deriver_add_products(Deriver *d, Node *total, Node *x, Node *y, Span span);

// ---- shadow.c: copies the function with a second value beside some of its values

typedef struct {
    bool (*has_shadow)(Deriver *d, const Node *value);
    // The shadow of a value that has none of its own. The value has been copied.
    Node *(*stand_in)(Deriver *d, Node *value);
    // Copies a wanted instruction, and sets its shadow if it has one.
    void (*copy)(Deriver *d, Node *node);
    // How a loop gathers the shadows of an output.
    Output (*gather)(Deriver *d, const Output *output, Node *start_shadow, Node *value_shadow);
} Shadows;

Node *deriver_shadow(Deriver *d, const Shadows *shadows, Node *value);
void deriver_copy_with_shadows(Deriver *d, const Shadows *shadows);
