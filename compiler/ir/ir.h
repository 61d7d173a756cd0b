// Typed SSA with structured control.
//
// A node is a value, and its operation is a bytecode instruction's or one of the few below. The
// element-wise family (TADD and so on) serves floats and tensors alike.
//
// A *region* is a block with parameters and results. BREAK leaves the innermost region with its
// results, and REPEAT starts it again with new parameters, so a region is an `if`, a loop or the
// body of a function. WHEN guards an arm that never falls through, which keeps a chain of
// `else if` flat. Every block ends in BREAK or REPEAT.
//
// A node may use what stands before it in its own block or in one around it, across functions
// too: captures are worked out only when code is emitted. Scalar constants stand in no block.
#pragma once

#include "base/source.h"
#include "bytecode/opcode.h"

enum {
    IR_PARAMETER = OPCODE_COUNT,
    IR_RESULT, // of a region; defined where the region ends
    IR_SELF,   // a recursive function, inside its own body
    IR_LAMBDA,
    IR_REGION, // operands: the first values of its parameters
    IR_WHEN,   // operand: the condition
    IR_BREAK,
    IR_REPEAT,
};

// Passes recurse on blocks, so their depth is limited. It allows for four to each level of source.
enum { IR_MAX_DEPTH = 4200 };

// KIND_ANY is a function, tuple, string or unit, or a value whose type is a variable.
typedef enum { KIND_ANY, KIND_INT, KIND_FLOAT, KIND_BOOL, KIND_TENSOR } Kind;

typedef struct Node Node;
typedef struct Region Region;
typedef struct Function Function;

typedef struct {
    Node **items;
    uint32_t count;
} Nodes;

#define IR_EACH LIST_EACH

struct Node {
    uint8_t op;   // an Opcode, or IR_…
    uint8_t kind; // a Kind
    uint8_t rank; // 0 unless it is a tensor
    bool varies;  // a parameter that some REPEAT changes
    uint32_t id;
    Span span;
    Nodes operands;
    union {
        int64_t integer; // PUSH_INT, of any size, and PUSH_BOOL
        double real;
        int32_t number;      // of FORMAT_NUMBER and FORMAT_GLOBAL
        const Text *payload; // of the formats that have one
        Nodes *arm;          // IR_WHEN
        Region *region;
        Function *function; // IR_LAMBDA and IR_SELF
    };
    // For the pass at work.
    uint32_t uses, mark;
    union {
        Node *image;
        Function *owner;
    };
};

struct Region {
    Nodes parameters, results, body;
    bool repeats;
    bool has_effects; // it may fail or never end
};

struct Function {
    Region region;  // with one result
    Node *self;     // NULL unless the function names itself
    uint32_t size;  // in nodes, those of inner functions included
    uint32_t depth; // of the blocks in it
    // For the pass at work.
    bool is_open, has_loop;
    uint32_t index;
};

static inline Node *ir_operand(const Node *node, uint32_t index) {
    return node->operands.items[index];
}

static inline bool ir_is_constant(const Node *node) {
    return node->op == OP_PUSH_INT || node->op == OP_PUSH_FLOAT || node->op == OP_PUSH_BOOL ||
           node->op == OP_PUSH_UNIT;
}

static inline bool ir_is_float(const Node *node, double value) {
    return node->op == OP_PUSH_FLOAT && node->real == value &&
           !__builtin_signbit(node->real) == !__builtin_signbit(value);
}

static inline bool ir_is_int(const Node *node, int64_t value) {
    return node->op == OP_PUSH_INT && node->integer == value;
}

// Equal constants are one value, whichever nodes hold them.
static inline bool ir_same(const Node *a, const Node *b) {
    return a == b || (a->op == b->op && ir_is_constant(a) && a->integer == b->integer);
}

// Spreads the bits of a constant or an id over a hash.
static inline uint64_t ir_mix(uint64_t bits) {
    bits = (bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15);
    return bits ^ bits >> 29;
}

static inline bool ir_is_terminator(const Node *node) {
    return node->op == IR_BREAK || node->op == IR_REPEAT;
}

// Whether it may fail, never end or store a global, so that it is neither dropped nor reordered.
// What an arm does is counted for the region around it.
bool ir_has_effect(const Node *node);

// Sets the kind and rank that an instruction's result has, given its operands.
void ir_infer(Node *node);

// Tells a node of unknown kind what another, which has the same value, knows.
static inline Node *ir_refine(Node *node, const Node *known) {
    if (node->kind == KIND_ANY) {
        node->kind = known->kind;
        node->rank = known->rank;
    }
    return node;
}

void ir_dump(Buffer *out, const Function *entry);

// NULL, or the first rule of this header that the program breaks. Uses each node's `mark`.
const char *ir_verify(Function *entry);
