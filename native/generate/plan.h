// What the generator must know about each value of a function before it writes any code: where the
// value is used, and whether it is computed where it stands or by whoever reads it.
#pragma once

#include "compiler/ir/ir.h"
#include "native/llvm/writer.h"

// A tensor with a constant shape and at most this many elements is kept in registers.
enum { REGISTER_ELEMENTS = 32 };

typedef struct Item Item;

// How a value differs from one turn of a loop to the next: not at all, by a constant, or otherwise.
typedef enum { SPREAD_SAME, SPREAD_STEPS, SPREAD_ANY } Spread;

typedef struct {
    Node *node;
    uint32_t operand; // which of its operands the value is
} User;

typedef struct {
    // Nodes are numbered in program order. One that holds a block covers the numbers up to `end`.
    uint32_t position, end;
    const Nodes *block;
    Region *region;  // the innermost around it
    uint32_t fences; // how many nodes before it may print or never end
    LIST(User) users;
    // The position of each node that reads the value, whether itself or through a lazy user.
    LIST(uint32_t) reads;
    bool is_lazy; // it is a tensor that is never stored: its users compute the elements they read
    bool is_read_in_part; // if it were lazy, some of its elements might never be computed
    uint32_t depth;       // of the lazy users above it

    // The generator fills in the rest as it goes.
    const Item *item;
    const Item *destination; // the row of an outer loop's result that a stack is written into
    // These are for a loop whose turns may run side by side: see lanes_choose.c.
    Spread spread;
    const Node *accumulator; // the loop's parameter that this tensor is a version of
    bool is_link;            // it adds to a chain, and so is written lane by lane
} Fact;

// Gives a Fact to each value that the function defines or captures. Those of the last function that
// was planned are lost.
void plan_function(Arena *arena, Function *function, Nodes captures);

// A static value has none.
static inline Fact *fact_of(const Node *node) {
    return (Fact *)node->image;
}

// How many times the value is read at the positions from `first` to `last`.
uint32_t plan_count_reads(const Node *node, uint32_t first, uint32_t last);

bool plan_fits_registers(const Node *node);

// Whether the generator writes the loops of this product or reduction, and does not leave it to a
// kernel of the VM.
bool plan_is_inline(const Node *node);

// Whether the node adds a vector into part of a FILL, as the derivative of a slice does.
bool plan_is_padding(const Node *node);

// Whether the value goes on to be changed in place, as a tensor that a loop accumulates into does.
bool plan_is_updated(const Node *node);
