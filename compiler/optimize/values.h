// The instructions whose results are at hand, for common subexpression elimination. Entries come
// and go as a stack does, with the blocks that they stand in.
#pragma once

#include "compiler/ir/ir.h"

typedef struct {
    Node *node;
    uint32_t hash, older; // `older` is the bucket's next entry, counting from 1
} ValueEntry;

typedef struct {
    Arena *arena;
    LIST(ValueEntry) entries;
    uint32_t *buckets;
    uint32_t floor; // entries below it belong to other functions, and using one would capture it
    uint32_t tensor_floor;
} Values;

// False if the arena is exhausted.
bool values_init(Values *values, Arena *arena);

// An earlier instruction that does the same as `node`. Failing that, adds and returns `node`.
Node *values_find_or_add(Values *values, Node *node);

// Sharing a tensor keeps it in memory, so that is done only close by, and never across a call.
static inline void values_forget_tensors(Values *values) {
    values->tensor_floor = values->entries.count;
}

// Forgets the instructions of a block that is closed. They are the ones from that id on.
void values_forget(Values *values, uint32_t first_id);
