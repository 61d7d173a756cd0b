// What the parts of the simplifier share.
//
// A node may be replaced by any other that, for all params on which the first has no error, has no
// error either and has the same bits. That does not depend on where the node is used, so bodies
// and their callers are simplified alike. Errors may thus vanish, but must never appear: every
// operand is evaluated, so a rule may not build an operation that fails where the old ones did not.
//
// There are two kinds of rule. A *reduction* can never add an operation, and is applied whenever a
// node is built. An *alternative* may be better or worse, depending on what else is shared; rules
// only propose those, and passes.c and search.c choose by counting.
#pragma once

#include "uir/scalar.h"

// What holds of a value, or of each element, whenever it is computed without error.
typedef struct {
    double low, high;       // of the values that are not NaN
    bool nan;               // may be
    bool negative_zero;     // may be
    uint8_t trailing_zeros; // of an i32, at least
} Facts;

typedef struct Notes {
    Facts facts;
    Node *reduced; // NULL until the reductions have been tried
    Node **alternatives;
    uint8_t alternative_count;
    bool proposed;   // whether `alternatives` has been filled in
    bool queued;     // by the search, as a whole program
    uint32_t mark;   // of the last walk to reach it
    Node *copy;      // while a body is being inlined
    Node *image;     // while a pass rebuilds the graph
    uint32_t fanout; // references to it in the graph that a pass started from
    uint32_t uses;   // references to it in the graph that uir_improve is making
    uint32_t number; // in the printed program
} Notes;

enum { MAX_ALTERNATIVES = 32 };

typedef struct {
    Node *node;
    uint32_t next_source;
} Visit;

typedef struct {
    Graph *graph;
    Arena *arena;
    struct Rule *reductions[UOP_COUNT], *alternatives[UOP_COUNT]; // patterns, by their root
    int64_t steps_left;
    uint32_t depth; // of reductions within reductions
    uint32_t mark;
    LIST(Visit) visits;
    Nodes order, body, operands, pending, proposals;
} Simplifier;

// Once this is true, no rule is tried, and what has been found is the answer.
static inline bool must_stop(const Simplifier *s) {
    return s->steps_left < 0 || s->arena->used > s->arena->limit / 2 ||
           budget_is_spent(&s->graph->budget);
}

static inline const Facts *facts_of(const Node *node) {
    return &node->notes->facts;
}

static inline bool is_constant(const Node *node) {
    return node->op == UOP_CONST;
}

static inline bool is_i32(const Node *node) {
    return node->type.dtype == DTYPE_I32;
}

static inline int64_t integer_of(const Node *constant) {
    return (int32_t)constant->arg;
}

static inline bool fits_i32(double low, double high) {
    return low >= INT32_MIN && high <= INT32_MAX;
}

// Whether it is `op x k` for a constant k.
static inline bool has_constant(const Node *node, Uop op) {
    return node->op == op && is_constant(node->sources[1]);
}

// Moves the last of `count` nodes down to its place among the others, which are in order of id.
static inline void sort_last(Node **nodes, uint32_t count) {
    Node *last = nodes[--count];
    for (; count && nodes[count - 1]->id > last->id; count--)
        nodes[count] = nodes[count - 1];
    nodes[count] = last;
}

// ---- build.c: nodes with their facts, reduced

void uir_annotate(Simplifier *s, Node *node);
Node *uir_constant(Simplifier *s, Dtype dtype, uint32_t bits);
Node *uir_integer(Simplifier *s, int64_t value); // wraps
Node *uir_build(Simplifier *s, Uop op, Dtype dtype, Node *const *operands);
// A stack or a call. NULL if memory runs out.
Node *uir_build_list(Simplifier *s, Uop op, const Nodes *sources);
Node *uir_binary(Simplifier *s, Uop op, Node *a, Node *b);
Node *uir_with_integer(Simplifier *s, Uop op, Node *a, int64_t b);
Node *uir_where(Simplifier *s, Node *condition, Node *a, Node *b);
// The same operation on other sources. If memory runs out, it may give the node back.
Node *uir_rebuild(Simplifier *s, Node *node, Node *const *sources);

// ---- facts.c

// `operands` are the facts of the first UOP_MAX_ARITY sources, or narrower ones.
Facts uir_derive_facts(const Node *node, const Facts *operands);
// The constant or the operand that the facts show the node to equal, or NULL.
Node *uir_settle(Simplifier *s, const Node *node, const Facts *facts, const Facts *operands);
// Narrows the facts of `node`, given the value of a condition that may compare it.
void uir_narrow(const Node *condition, bool truth, const Node *node, Facts *facts);
// Whether the node's operation could fail on these sources.
bool uir_may_fail(const Node *node, Node *const *sources);

// ---- Reductions, which give NULL where they do not apply

Node *uir_reduce_by_pattern(Simplifier *s, Node *node);
Node *uir_reduce_threshold(Simplifier *s, Node *node);
Node *uir_reduce_vector(Simplifier *s, Node *node);
Node *uir_reduce_call(Simplifier *s, Node *node);

// ---- Alternatives, which go to uir_propose

void uir_propose(Simplifier *s, Node *alternative); // ignores NULL
void uir_propose_patterns(Simplifier *s, Node *node);
void uir_propose_sums(Simplifier *s, Node *node);
void uir_propose_quotients(Simplifier *s, Node *node);
void uir_propose_comparisons(Simplifier *s, Node *node);
void uir_propose_chains(Simplifier *s, Node *node);
void uir_propose_cases(Simplifier *s, Node *node);
void uir_propose_hoisting(Simplifier *s, Node *node);
void uir_propose_tables(Simplifier *s, Node *node);
void uir_propose_vectors(Simplifier *s, Node *node);
void uir_propose_calls(Simplifier *s, Node *node);

void uir_load_patterns(Simplifier *s);
// The node as a sum of a few terms, however much of it is shared; or the node itself.
Node *uir_collect(Simplifier *s, Node *node);
// A call's body with the arguments in place. NULL if that is over the budget.
Node *uir_inline(Simplifier *s, Node *call);

// ---- passes.c

typedef enum { WALK_EVERYTHING, WALK_OUTSIDE_BODIES } WalkScope;

// Lists the nodes under `root`, each after its sources, and returns how many are operations. It
// gives up with UINT32_MAX on finding more than `limit` nodes, or if memory runs out.
uint32_t uir_walk(Simplifier *s, Node *root, WalkScope scope, uint32_t limit, Nodes *order);
uint32_t uir_count(Simplifier *s, Node *root);
const Notes *uir_find_alternatives(Simplifier *s, Node *node);

// Each of these gives an equivalent root.
Node *uir_replace(Simplifier *s, const Nodes *order, const Node *old, Node *replacement);
Node *uir_reduce_all(Simplifier *s, Node *root);
Node *uir_collect_all(Simplifier *s, Node *root);
Node *uir_inline_all(Simplifier *s, Node *root, const Node *body); // NULL for every body
Node *uir_improve(Simplifier *s, Node *root);

// ---- print.c

void uir_print(Buffer *out, const Nodes *order);
