// Reverse-mode differentiation at run time, for what the compiler could not do beforehand.
//
// Under GRAD, a step that depends on a parameter appends a node to the tape, and its result carries
// that node's index. A sweep then walks the nodes backwards. Nested uses of `grad` share the tape:
// each has a segment, which starts with a mark and a fresh leaf for each parameter.
#pragma once

#include "bytecode/derivative.h"
#include "vm/machine.h"

enum { NODE_INDEX_BITS = 27 };

// A node that no gradient has reached has no adjoint, and the sweep passes over it.
typedef enum { ADJOINT_NONE, ADJOINT_FLOAT, ADJOINT_TENSOR } AdjointKind;

// `left` and `right` are the nodes of a step's operands. The tape keeps a tensor only if a rule
// reads its elements. For any other it keeps an outline, so that the tensor can be freed or updated
// in place.
typedef enum {
// Each element-wise operation has a kind, for a step on the floats `x` and `y`.
#define ELEMENTWISE(name, ...) NODE_##name,
#include "bytecode/operations.def"
    NODE_INDEX_ADD, // adds `right` to `left` at `position`
    NODE_INDEX_SET, // overwrites `position` of `left` with `right`
    NODE_ORIGIN,    // says where the next node came from, if its rule can fail
    NODE_MARK,      // starts a segment of `position` leaves; `left` is the mark before it
    // The rest hold a reference to `object`, unless that is NULL.
    NODE_INDEX,  // reads `position` of `left`, whose outline is `object`
    NODE_LEAF,   // a parameter, and a copy of `left` to an outer `grad`; `object` is its outline
    NODE_RECORD, // any other step; `object` is a tuple of its operands and its result
} NodeKind;

enum { NODE_KIND_BITS = 7 };

struct TapeNode {
    uint64_t kind : NODE_KIND_BITS;
    uint64_t is_wanted : 1; // it depends on a parameter of the `grad` that is sweeping
    uint64_t adjoint_kind : 2;
    uint64_t left : NODE_INDEX_BITS, right : NODE_INDEX_BITS; // the operands' nodes, or 0
    union {
        double x;
        size_t position;
        const Op *origin_op;
        struct {
            Opcode op;
            int32_t number;
        };
    };
    union {
        double y; // or the result, of a step with one operand
        Object *object;
        const Location *origin_location;
    };
    union {
        double real;
        Tensor *tensor;
    } adjoint;
};

_Static_assert(NODE_RECORD < 1 << NODE_KIND_BITS, "every kind fits its field");

// Starts a segment, and makes each parameter a leaf of it.
bool tape_begin(Machine *m, Value *parameters, uint32_t count);
// Ends the segment. Returns a tuple of the result and its gradient for each parameter.
Value tape_finish(Machine *m, Value result);

// operate_untraced, with a node for the result.
Value tape_operate(Machine *m, Opcode op, int32_t number, const Value *operands, uint32_t count);

// What tape_rewind needs in order to undo everything that is recorded later.
typedef struct {
    size_t count;
    uint32_t mark;
    bool is_recording;
} TapeCheckpoint;

static inline TapeCheckpoint tape_checkpoint(const Tape *tape) {
    return (TapeCheckpoint){tape->count, tape->mark, tape->is_recording};
}

// Drops the nodes since a checkpoint, even from the middle of a sweep. No value may name them.
void tape_rewind(Machine *m, TapeCheckpoint checkpoint);
// At the end of a run. What the nodes refer to goes with the run's heap.
void tape_free(Machine *m);

bool tape_grow(Machine *m);

ALWAYS_INLINE bool elementwise_rule_can_fail(Opcode op) {
    return (derivative_elementwise_traits(op, 0) | derivative_elementwise_traits(op, 1)) &
           DERIVATIVE_MAY_FAIL;
}

// Comes just before a step whose rule can fail.
bool tape_add_origin(Machine *m, Origin origin);

ALWAYS_INLINE bool tape_make_room(Machine *m) {
    return LIKELY(m->tape.count < m->tape.capacity) || tape_grow(m);
}

ALWAYS_INLINE void tape_release_object(Heap *heap, TapeNode *node) {
    if (node->kind >= NODE_INDEX && node->object) {
        object_release(heap, node->object);
        node->object = NULL;
    }
}

// Records the reading of an element, and returns its node, or 0 if the run has failed.
uint32_t tape_add_index(Machine *m, const Value *tensor, size_t position);

// Each of the next two returns the node of a step's result. The tape has room for one more.

// `op` is INDEX_ADD or INDEX_SET.
ALWAYS_INLINE uint32_t tape_add_update(Tape *tape, Opcode op, const Value *tensor,
                                       const Value *element, size_t position) {
    if (op == OP_INDEX_ADD && !element->node)
        return tensor->node;
    tape->nodes[tape->count] =
        (TapeNode){.kind = op == OP_INDEX_ADD ? NODE_INDEX_ADD : NODE_INDEX_SET,
                   .is_wanted = true,
                   .left = tensor->node,
                   .right = element->node,
                   .position = position};
    return (uint32_t)tape->count++;
}

ALWAYS_INLINE uint32_t tape_add_scalar(Tape *tape, Opcode op, const Value *x, const Value *y,
                                       double result) {
    static const uint8_t kinds[OPCODE_COUNT] = {
#define ELEMENTWISE(name, ...) [OP_##name] = NODE_##name,
#include "bytecode/operations.def"
    };
    bool is_binary = scalar_has_two_operands(op);
    // Even an operand that gains nothing keeps its node, since a rule that reads it may be traced.
    uint32_t left = x->node, right = is_binary ? y->node : 0;
    // Adding a constant changes no derivative, so the result can share its operand's node.
    if (!(left | right) || (op == OP_TADD && !left) || ((op == OP_TADD || op == OP_TSUB) && !right))
        return left | right;
    tape->nodes[tape->count] = (TapeNode){.kind = kinds[op],
                                          .is_wanted = true,
                                          .left = left,
                                          .right = right,
                                          .x = x->real,
                                          .y = is_binary ? y->real : result};
    return (uint32_t)tape->count++;
}
