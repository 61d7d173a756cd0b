// Makes IR in program order. Lowering and the optimiser both write through it.
//
// Once the arena is exhausted, long lists come back empty and blocks lose nodes. What was built is
// then thrown away, so a caller need only stop soon, and never index past a count.
#pragma once

#include "compiler/ir/ir.h"

// Lists of up to this many nodes are always given in full.
enum { BUILDER_SURE_NODES = ARENA_MAX_OBJECT / sizeof(Node *) };

enum { BUILDER_CONSTANT_BITS = 6 };

// A block that is being built. It lives on its maker's stack.
typedef struct Scope Scope;
struct Scope {
    Scope *outer;
    Region *region;     // what BREAK and REPEAT refer to here
    Function *function; // the innermost
    bool has_arm;
    uint32_t depth;
    uint32_t first;                  // of its nodes, among the pending ones
    uint32_t effects, placed_before; // the builder's counts when it was opened
};

typedef struct {
    Arena *arena;
    Scope *scope;
    LIST(Node *) pending; // the nodes of every open block, outermost first
    uint32_t node_count, placed, effects;
    Node *constants[1 << BUILDER_CONSTANT_BITS]; // recent ones, by hash
} Builder;

Nodes builder_nodes(Builder *b, uint32_t count);
Nodes builder_copy(Builder *b, Node *const *items, uint32_t count);
#define BUILDER_NODES(b, ...) \
    builder_copy(b, (Node *[]){__VA_ARGS__}, COUNT_OF(((Node *[]){__VA_ARGS__})))

// A node that stands in no block yet.
Node *builder_node(Builder *b, int op, Nodes operands, Span span);
// Equal constants may be one node.
Node *builder_int(Builder *b, int64_t value);
Node *builder_float(Builder *b, double value);
Node *builder_bool(Builder *b, bool value);
Node *builder_unit(Builder *b);
// Fresh IR_PARAMETER or IR_RESULT nodes, of unknown kind.
Nodes builder_variables(Builder *b, int op, uint32_t count);
// Moves the bytes into the arena, and frees the buffer.
void builder_set_payload(Builder *b, Node *node, Buffer *bytes);

// Appends a node to the open block, and infers its kind.
Node *builder_place(Builder *b, Node *node);
Node *builder_apply(Builder *b, Opcode op, int32_t number, Nodes operands, Span span);
// A tuple's item, without an instruction if the tuple is known.
Node *builder_field(Builder *b, Node *tuple, uint32_t index);

void builder_break(Builder *b, Nodes results);
void builder_repeat(Builder *b, Nodes parameters);

void builder_open_arm(Builder *b, Scope *scope);
void builder_close_arm(Builder *b, Node *condition);

Region *builder_open_region(Builder *b, Scope *scope, uint32_t parameters, uint32_t results);
void builder_close_region(Builder *b, Nodes initial);
// Ends a region that has no parameters and no arm by leaving its nodes in the block around it.
// Returns the operands of its BREAK.
Nodes builder_dissolve_region(Builder *b);
// Forgets the open region, and all that was placed in it.
void builder_abandon_region(Builder *b);

Function *builder_open_function(Builder *b, Scope *scope, uint32_t parameters);
// Returns its IR_LAMBDA, which is not yet placed.
Node *builder_close_function(Builder *b);
Node *builder_self(Builder *b, Function *function);
