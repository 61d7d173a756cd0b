// The compiler's intermediate form: typed SSA with structured control.
//
// A node is a value. Its operation is one of bytecode/operations.def, or one of the few below. The
// element-wise family (TADD and so on) serves floats and tensors alike. For example, the body of
// `fn v: tensor<float>[3] -> build([3], fn i -> 2.0 * v[i])` is:
//
//     %4: tensor[3] = fill 0.0, 3
//     %9: tensor[3] = for %5 below 3, stack %4 {
//       %6: float = index %1, %5
//       %7: float = tmul 2.0, %6
//       break %7
//     }
//     break %9
//
// A *block* is a list of nodes that ends in BREAK or REPEAT. A *region* is a block with parameters
// and results, and it comes in three forms:
//
// - IR_REGION runs its block once. BREAK leaves the innermost region with its results, and REPEAT
//   starts it again with new parameters. So it is an `if`, or a loop of unknown length.
// - IR_LOOP runs its block a counted number of times. The first parameter is the turn's index, and
//   the others are *carried* from turn to turn. BREAK ends a turn with one value for each result,
//   and the result's `gather` says what becomes of those values. Carried values come first.
// - IR_LAMBDA is a function, whose block runs like an IR_REGION's when it is called.
//
// WHEN and TRY each hold an *arm*, which is a block that never falls through. That keeps a chain of
// `else if` flat. No arm stands directly in the block of an IR_LOOP.
//
// A node may use what stands before it in its own block or in one around it, across functions too:
// captures are worked out only when code is emitted. Scalar constants stand in no block.
#pragma once

#include "base/source.h"
#include "bytecode/opcode.h"

enum {
    IR_PARAMETER = OPCODE_COUNT,
    IR_RESULT, // of a region; it is defined where the region ends
    IR_SELF,   // a recursive function, inside its own body
    IR_LAMBDA,
    IR_REGION, // operands: the first value of each parameter
    IR_LOOP,   // operands: the number of turns, which is not negative; then each result's start
    IR_WHEN,   // runs its arm if its operand is true
    IR_TRY,    // runs its arm, and carries on with the next node if that fails; it has no REPEAT
    IR_BREAK,
    IR_REPEAT,
    // Forward mode. Its operands are k points, k tangents, and a function of k parameters that
    // gives a tuple of m floats or tensors. It gives a tuple of those m values and then their m
    // tangents. The payload has one byte for the rank of each.
    IR_JVP,
    // Its first operand. The second is 0 where the tape would take that for a constant, and
    // otherwise 1. It lasts only while one derivative is made: see compiler/derive/gate.c.
    IR_GATE,
    // Its first operand, but its gradient goes to the second, which has the same value. It too
    // lasts only while one derivative is made: see compiler/derive/journal.c.
    IR_RECALL,
    // What a CALL in native code has the VM run. It stands in no block, and its payload is a .baglc
    // file: see compiler/emit/delegate.c.
    IR_BYTECODE,
};

enum {
    // Passes recurse on blocks, so their depth is limited. This allows four to a level of source.
    IR_MAX_DEPTH = 4200,
    // No region has more parameters or results. The builder can always give a list this long.
    IR_MAX_WIDTH = ARENA_MAX_OBJECT / sizeof(void *),
    IR_MAX_CALLS = 16, // how many inlined calls a node remembers
};

// KIND_ANY is a function, tuple, string or unit, or a value whose type is a variable.
typedef enum { KIND_ANY, KIND_INT, KIND_FLOAT, KIND_BOOL, KIND_TENSOR } Kind;

// How a result of IR_LOOP is made from its start and the value that each turn gives for it.
typedef enum {
    GATHER_LAST, // it is carried: the start goes to the first turn, and each value to the next
    // Each value is a row of the result. The start is a FILL of zeros that has the result's sizes,
    // or unit if the rows' sizes are not known beforehand. Only an empty result has fewer turns
    // than rows.
    GATHER_STACK,
    // The start and the values are combined element by element, in any order.
    GATHER_SUM,
    GATHER_MAX,
    GATHER_MIN,
} Gather;

// The element-wise instruction by which a sum or an extreme takes in each value.
static inline Opcode ir_gather_opcode(Gather gather) {
    return gather == GATHER_MAX ? OP_MMAXIMUM : gather == GATHER_MIN ? OP_MMINIMUM : OP_TADD;
}

typedef struct Node Node;
typedef struct Region Region;
typedef struct Function Function;

typedef struct {
    Node **items;
    uint32_t count;
} Nodes;

typedef LIST(Node *) NodeList;

#define IR_EACH LIST_EACH

// The inlined calls that led to a node, for the notes of a run-time error. It is either one call,
// or the calls of `inner` followed by those of `outer`.
typedef struct Calls Calls;
struct Calls {
    uint32_t count;
    Span span;
    const Calls *inner, *outer;
};

// What is proved of an int: low <= value <= high, and value < limit + offset if there is a limit.
typedef struct {
    int64_t low, high, offset;
    const Node *limit;
} Bounds;

struct Node {
    uint8_t op;         // an Opcode, or IR_…
    uint8_t kind;       // a Kind
    uint8_t rank : 4;   // 0 unless it is a tensor
    uint8_t gather : 3; // a Gather, for a result of IR_LOOP
    bool varies : 1;    // it is a parameter that some turn changes
    bool is_safe : 1;   // it is proved unable to fail on these operands
    // It is part of a derivative, and repeats checks that have already passed. On a result of
    // IR_LOOP it marks a rough sum instead, which keeps no account of its rounding.
    bool is_replay : 1;
    bool is_quiet : 1; // it is a call or a derivative that must not print
    bool is_rerun : 1; // it is a derivative at a point where its function has already run
    bool is_spent : 1; // it is a tensor that an earlier node may have overwritten
    uint32_t id;       // a node has a higher one than any that was made before it
    Span span;
    const Calls *calls;
    Nodes operands;
    union {
        int64_t integer; // PUSH_INT, of any size, and PUSH_BOOL
        double real;
        int32_t number;      // of FORMAT_NUMBER and FORMAT_GLOBAL
        const Text *payload; // of the formats that have one, and IR_JVP
        Nodes *arm;          // IR_WHEN and IR_TRY
        Region *region;      // IR_REGION and IR_LOOP, and the parameters and results of any region
        Function *function;  // IR_LAMBDA and IR_SELF
    };
    union {
        // A tensor's size along each axis, or NULL. Once a program is built, a size that is not a
        // constant may have been dropped or moved, so read them only through ir_known_size or
        // builder_size.
        Node *const *sizes;
        const Bounds *bounds; // of an int, or NULL
        Node *stand_in;       // of an IR_RESULT that is a function, or NULL: see optimize/choice.c
    };
    // These are for the pass at work.
    uint32_t uses, mark;
    union {
        Node *image;
        Function *owner;
    };
};

struct Region {
    Nodes parameters, results, body;
    Node *node;        // that holds it, or NULL for a function's
    uint32_t first_id; // no node in it has a lower one
    bool repeats;
    bool has_effects;      // it may fail, print or never end
    bool is_checked_later; // a later loop fails whenever this one would, so it need not be kept
    NodeList exits;        // its BREAKs and REPEATs, for the pass at work
};

struct Function {
    Region region;       // with one result
    Node *self;          // NULL unless the function names itself
    uint32_t size;       // in nodes, those of inner functions included
    uint32_t depth;      // of the blocks in it
    bool differentiates; // there is a GRAD or an IR_JVP in it, or a call that one made quiet
    bool has_count;      // there is an IR_LOOP in it
    bool has_loop;       // there is that, or a REPEAT
    bool updates;        // there is an update in it
    bool attempts;       // there is an IR_TRY in it
    // These are for the pass at work.
    bool is_open;
    uint16_t choices; // how many chosen functions a derivative of it would take in: see choice.c
    uint32_t index;
};

static inline Node *ir_operand(const Node *node, uint32_t index) {
    return node->operands.items[index];
}

static inline Node *ir_last(Nodes nodes) {
    return nodes.items[nodes.count - 1];
}

// The nodes from `start` on, up to but not including `end`.
static inline Nodes ir_range(Nodes nodes, uint32_t start, uint32_t end) {
    return (Nodes){nodes.items + start, end - start};
}

static inline bool ir_is_constant(const Node *node) {
    return node->op == OP_PUSH_INT || node->op == OP_PUSH_FLOAT || node->op == OP_PUSH_BOOL ||
           node->op == OP_PUSH_UNIT;
}

// Whether the value is named wherever it is needed, and never stored. That holds for a function
// that captures nothing, which is known only once captures have been found.
static inline bool ir_is_static(const Node *node) {
    return ir_is_constant(node) || node->op == IR_BYTECODE ||
           (node->op == IR_LAMBDA && node->operands.count == 0);
}

static inline bool ir_is_float(const Node *node, double value) {
    return node->op == OP_PUSH_FLOAT && node->real == value &&
           !__builtin_signbit(node->real) == !__builtin_signbit(value);
}

static inline bool ir_is_int(const Node *node, int64_t value) {
    return node->op == OP_PUSH_INT && node->integer == value;
}

static inline bool ir_is_number(const Node *node) {
    return node->kind == KIND_FLOAT || node->kind == KIND_TENSOR;
}

// Whether the value is known to be an int, a float or a bool. Its type can then say no more of it.
static inline bool ir_is_scalar(const Node *node) {
    return node->kind != KIND_ANY && node->kind != KIND_TENSOR;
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

static inline bool ir_has_arm(const Node *node) {
    return node->op == IR_WHEN || node->op == IR_TRY;
}

static inline bool ir_has_region(const Node *node) {
    return node->op == IR_REGION || node->op == IR_LOOP;
}

// Whether the node runs a function that is one of its operands.
static inline bool ir_is_call(const Node *node) {
    return node->op == OP_CALL || node->op == OP_GRAD || node->op == IR_JVP ||
           node->op == OP_ATTEMPT;
}

// Whether the node gives its first operand with a part changed. The VM does that in place.
static inline bool ir_is_update(const Node *node) {
    return node->op == OP_INDEX_SET || node->op == OP_INDEX_ADD || node->op == OP_SLICE_SET ||
           node->op == OP_SLICE_ADD || node->op == OP_TAKE_ADD;
}

static inline bool ir_has_block(const Node *node) {
    return ir_has_arm(node) || ir_has_region(node) || node->op == IR_LAMBDA;
}

// The block that a node holds, or NULL.
static inline Nodes *ir_block(const Node *node) {
    return ir_has_arm(node)        ? node->arm
           : ir_has_region(node)   ? &node->region->body
           : node->op == IR_LAMBDA ? &node->function->region.body
                                   : NULL;
}

// The values that a node of a block defines: a region's results, or else the node itself.
static inline Nodes ir_definitions(Node **place) {
    return ir_has_region(*place) ? (*place)->region->results : (Nodes){place, 1};
}

// The parameters of an IR_LOOP after its index.
static inline Nodes ir_carried(const Region *loop) {
    return ir_range(loop->parameters, 1, loop->parameters.count);
}

// Whether the node may fail, print, never end or store a global, so that it is neither dropped nor
// reordered. What an arm does is counted for the region around it.
static inline bool ir_has_effect(const Node *node) {
    if (node->is_safe || node->is_replay)
        return false;
    if (node->op < OPCODE_COUNT)
        return opcode_table[node->op].traits & OPCODE_FAILS;
    return node->op == IR_JVP ||
           (ir_has_region(node) && node->region->has_effects && !node->region->is_checked_later);
}

// A tensor's size along an axis, or -1 if that is not a constant.
int64_t ir_known_size(const Node *tensor, uint32_t axis);
// The number of elements in a float or a tensor, or -1 if that is not a constant.
int64_t ir_known_count(const Node *node);

// Where a parameter or a result stands among those of its region.
uint32_t ir_position(const Node *variable);
// Whether the node stands directly in the block.
bool ir_holds(Nodes block, const Node *node);

// Writes the spans of the calls, innermost first, and returns how many there are.
uint32_t ir_list_calls(const Calls *calls, Span spans[IR_MAX_CALLS]);
// Either may be NULL.
const Calls *ir_join_calls(Arena *arena, const Calls *inner, const Calls *outer);

// The shape in the payload of a PUSH_TENSOR or a TENSOR_CREATE. Returns a constant's elements.
Text ir_literal_shape(const Node *literal, Shape *shape);

// bounds.c
// Sets the bounds of a new instruction, and `is_safe` if its operands prove that.
void ir_prove(Arena *arena, Node *node);
void ir_bound_index(Arena *arena, Node *index, const Node *turns);
Bounds ir_bounds(const Node *node);
// A lower bound of x - y.
int64_t ir_least_difference(const Node *x, const Node *y);
// Whether it is proved that 0 <= start, 0 <= length and start + length <= size.
bool ir_fits(const Node *start, const Node *length, const Node *size);
// Whether it is proved that 0 <= index < size.
bool ir_is_in_range(const Node *index, const Node *size);

void ir_dump(Buffer *out, const Function *entry);

// Returns NULL, or the first rule of this header that the program breaks. It uses every `mark`.
const char *ir_verify(Function *entry);
