// Makes IR in program order. Lowering and every later pass write through it. It works out each new
// node's kind, sizes and bounds.
//
// Once the arena is exhausted, lists longer than IR_MAX_WIDTH come back empty and blocks lose
// nodes. What was built is then thrown away, so a caller need only stop soon, and never index past
// a count.
#pragma once

#include "compiler/ir/ir.h"

enum { BUILDER_CONSTANT_BITS = 6 };

// The builder's counts at some point of a block.
typedef struct {
    uint32_t id, pending, effects;
} Place;

// A block that is being built. It lives on its maker's stack.
typedef struct Scope Scope;
struct Scope {
    Scope *outer;
    Region *region;     // what BREAK and REPEAT refer to here
    Function *function; // the innermost
    bool has_arm;
    bool was_quiet; // of a function: the code that makes it was quiet
    uint32_t depth, placed_before;
    Place start, first_arm;
};

// What the builder stamps on each node that it makes. The fields are those of a Node.
typedef struct {
    const Calls *calls;
    bool is_safe, is_replay, is_quiet;
} Origin;

typedef struct {
    Arena *arena;
    Scope *scope;
    Origin origin;
    NodeList pending;  // the nodes of every open block, outermost first
    uint32_t first_id; // nodes below it are from an earlier pass
    uint32_t node_count, placed, effects;
    Node *constants[1 << BUILDER_CONSTANT_BITS]; // recent ones, by hash
} Builder;

// ---- Nodes (builder.c)

// A list whose items are NULL.
Nodes builder_nodes(Builder *b, uint32_t count);

// A list whose every item the caller will set.
static inline Nodes builder_unset_nodes(Builder *b, uint32_t count) {
    Node **items = count <= IR_MAX_WIDTH ? arena_take(b->arena, count * sizeof(Node *))
                                         : ARENA_ARRAY(b->arena, Node *, count);
    return (Nodes){items, items ? count : 0};
}

Nodes builder_copy(Builder *b, Node *const *items, uint32_t count);
Nodes builder_join(Builder *b, Nodes first, Nodes second);
#define BUILDER_NODES(b, ...) \
    builder_copy(b, (Node *[]){__VA_ARGS__}, COUNT_OF(((Node *[]){__VA_ARGS__})))

// A node that stands in no block yet.
Node *builder_node(Builder *b, int op, Nodes operands, Span span);
// Equal constants may be one node.
Node *builder_int(Builder *b, int64_t value);
Node *builder_float(Builder *b, double value);
Node *builder_bool(Builder *b, bool value);
Node *builder_unit(Builder *b);
// Moves the bytes into the arena, and frees the buffer.
void builder_set_payload(Builder *b, Node *node, Buffer *bytes);

// Appends a new node to the open block.
Node *builder_place(Builder *b, Node *node);
// Appends a node whose kind, sizes and bounds are settled already.
Node *builder_keep(Builder *b, Node *node);
Node *builder_apply(Builder *b, Opcode op, int32_t number, Nodes operands, Span span);
#define BUILDER_APPLY(b, op, number, span, ...) \
    builder_apply(b, op, number, BUILDER_NODES(b, __VA_ARGS__), span)
// The same, for an instruction that the caller knows cannot fail.
Node *builder_apply_safe(Builder *b, Opcode op, Nodes operands, Span span);
// A tuple's item, without an instruction if the tuple is known.
Node *builder_field(Builder *b, Node *tuple, uint32_t index);
// FILL or RESHAPE of a value, to sizes that are known to be good. With no sizes, FILL is the value.
Node *builder_with_sizes(Builder *b, Opcode op, Node *value, Nodes sizes, Span span);

// ---- Kinds and sizes (shapes.c)

void builder_infer(Builder *b, Node *node);
Node *builder_size(Builder *b, Node *tensor, uint32_t axis);
Nodes builder_sizes(Builder *b, Node *tensor);
// The product of sizes that some tensor has.
Node *builder_product(Builder *b, Nodes sizes);
// Tells a value what its type says. `known` has a constant size or -1 for each axis, or is NULL.
Node *builder_settle(Builder *b, Node *node, Kind kind, uint32_t rank, const int64_t *known);
// The same, from another value of that type.
Node *builder_refine(Builder *b, Node *node, const Node *like);
// Gives a parameter or a result the kind and the very sizes of a value from outside its region.
void builder_share_shape(Builder *b, Node *variable, Node *value);

// ---- Blocks (blocks.c)

// A parameter or a result of unknown kind, which the caller puts in the region's list.
Node *builder_variable(Builder *b, int op, Region *region);

// Tells a result what can be known of it from one of the values that it may have.
void builder_learn_result(Builder *b, Node *result, const Node *value);
void builder_break(Builder *b, Nodes results);
void builder_repeat(Builder *b, Nodes parameters);

void builder_open_arm(Builder *b, Scope *scope);
// Without a condition, it makes an IR_TRY.
void builder_close_arm(Builder *b, Node *condition);
// `when condition { break results }`
void builder_break_if(Builder *b, Node *condition, Nodes results);

// `initial` has each parameter's first value, and must be given again to close the region.
Region *builder_open_region(Builder *b, Scope *scope, Nodes initial, uint32_t results);
// Returns the values of the results. Unless it has parameters or repeats, what stands before its
// first arm is left in the block around it. So one without arms leaves only its nodes.
Nodes builder_close_region(Builder *b, Nodes initial);

// A counted loop that is being built. Between opening and closing it, the caller builds one turn.
typedef struct {
    Scope scope;
    Node *turns, *index;
    Node *rows; // of each GATHER_STACK: at first, the number of turns
    Nodes initial, carried;
    Span span;
} Loop;

// A result of a loop that is not carried. A GATHER_STACK may have NULL as its start.
typedef struct {
    Gather gather;
    bool is_rough; // it is a sum that needs no more accuracy than a plain loop gives
    Node *start, *value;
} Output;

void builder_open_loop(Builder *b, Loop *loop, Node *turns, Nodes initial, Span span);
// Returns the last carried values, and then the outputs. There are at most IR_MAX_WIDTH of those.
Nodes builder_close_loop(Builder *b, Loop *loop, Nodes next, const Output *outputs, uint32_t count);

Function *builder_open_function(Builder *b, Scope *scope, uint32_t parameters);
// Returns its IR_LAMBDA, which is not yet placed.
Node *builder_close_function(Builder *b);
Node *builder_self(Builder *b, Function *function);

// For a pass that changes a block where it stands: it keeps or replaces each node between these.
void builder_open_block(Builder *b, Scope *scope, Region *region, Function *function);
Nodes builder_close_block(Builder *b);
