// Reverse-mode differentiation at run time, for what the compiler could not do beforehand.
//
// Under GRAD, a step that depends on a parameter appends a node to the tape, and its result carries
// that node's index. A sweep then walks the nodes backwards. Nested uses of `grad` share the tape:
// each has a segment, which starts with a mark and a fresh leaf for each parameter.
#pragma once

#include "bytecode/derivative.h"
#include "vm/machine.h"

enum { NODE_INDEX_BITS = 27 };

// A node that no gradient has reached has no adjoint, rather than one of 0, which an infinite
// factor would turn into NaN.
typedef enum { ADJOINT_NONE, ADJOINT_FLOAT, ADJOINT_TENSOR } AdjointKind;

// Opcodes that have no rule, and so are free to name other nodes.
enum { NODE_MARK = OP_GRAD, NODE_LEAF = OP_DUP, NODE_RECORD = OP_MAKE_TUPLE, NODE_ORIGIN = OP_NOP };

// Its kind is an element-wise opcode, for a step on floats, or else:
//
//   OP_INDEX       reads `position` of `object`, whose node is `left`
//   OP_INDEX_ADD   adds `right` to `left` at `position`
//   NODE_RECORD    any other step; `object` is a tuple of its operands and its result, with a unit
//                  for each tensor that the rule does not read
//   NODE_LEAF      a parameter, and a copy of `left` to an outer `grad`; `object` if a tensor
//   NODE_ORIGIN    says where the next node came from, if its rule can fail
//   NODE_MARK      starts a segment of `position` leaves; `left` is the mark before it
struct TapeNode {
    uint64_t kind : 7;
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

_Static_assert(OPCODE_COUNT <= 1 << 7, "a node has seven bits for its kind");

// Starts a segment, and makes each parameter a leaf of it.
bool tape_begin(Machine *m, Value *parameters, uint32_t count);
// Ends the segment. Returns a tuple of the result and its gradient for each parameter.
Value tape_finish(Machine *m, Value result);

// operate_untraced, with a node for the result.
Value tape_operate(Machine *m, Opcode op, int32_t number, const Value *operands, uint32_t count);

bool tape_grow(Machine *m);

ALWAYS_INLINE bool rule_can_fail(Opcode op) {
    return op == OP_MSQRT || op == OP_MPOW || op == OP_MPOW_BELOW || op == OP_MPOW_LOG ||
           op == OP_MAX || op == OP_MIN;
}

// Comes just before a step whose rule can fail.
bool tape_add_origin(Machine *m, Origin origin);

ALWAYS_INLINE bool tape_make_room(Machine *m) {
    return LIKELY(m->tape.count < m->tape.capacity) || tape_grow(m);
}

// Each of these returns the node of a step's result. The tape has room for one more.

ALWAYS_INLINE uint32_t tape_add_index(Tape *tape, const Value *tensor, size_t position) {
    tensor->object->references++;
    tape->nodes[tape->count] = (TapeNode){.kind = OP_INDEX,
                                          .is_wanted = true,
                                          .left = tensor->node,
                                          .position = position,
                                          .object = tensor->object};
    return (uint32_t)tape->count++;
}

ALWAYS_INLINE uint32_t tape_add_index_add(Tape *tape, const Value *tensor, const Value *addend,
                                          size_t position) {
    if (!addend->node)
        return tensor->node;
    tape->nodes[tape->count] = (TapeNode){.kind = OP_INDEX_ADD,
                                          .is_wanted = true,
                                          .left = tensor->node,
                                          .right = addend->node,
                                          .position = position};
    return (uint32_t)tape->count++;
}

ALWAYS_INLINE uint32_t tape_add_scalar(Tape *tape, Opcode op, const Value *x, const Value *y,
                                       double result) {
    bool is_binary = opcode_has_two_operands(op);
    uint32_t left = x->node, right = is_binary ? y->node : 0;
    // Adding a constant changes no derivative, so the result can share its operand's node.
    if (!(left | right) || (op == OP_TADD && !left) || ((op == OP_TADD || op == OP_TSUB) && !right))
        return left | right;
    tape->nodes[tape->count] = (TapeNode){.kind = op,
                                          .is_wanted = true,
                                          .left = left,
                                          .right = right,
                                          .x = x->real,
                                          .y = is_binary ? y->real : result};
    return (uint32_t)tape->count++;
}
