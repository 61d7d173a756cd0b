#include "compiler/ir/ir.h"

#include "bytecode/scalar.h"

static bool is_safe_by_constant(const Node *node) {
    const Node *last = ir_operand(node, node->operands.count - 1);
    switch (node->op) {
    case OP_IDIV:
    case OP_IMOD: return last->op == OP_PUSH_INT && last->integer > 0;
    case OP_TDIV:
    case OP_MSLOPE: return last->op == OP_PUSH_FLOAT && last->real != 0;
    case OP_MPOW:
    case OP_MPOW_BELOW:
        return last->op == OP_PUSH_FLOAT && last->real >= 0 && last->real == floor(last->real);
    default: return false;
    }
}

bool ir_has_effect(const Node *node) {
    if (node->op >= OPCODE_COUNT)
        return node->op == IR_REGION && node->region->has_effects;
    return opcode_table[node->op].traits & OPCODE_FAILS &&
           !(node->operands.count && is_safe_by_constant(node));
}

static int rank_of(const Node *node, uint32_t operand) {
    return operand < node->operands.count ? ir_operand(node, operand)->rank : 0;
}

static int slice_rank(const Node *node) {
    int rank = rank_of(node, 0);
    for (uint32_t length = 2; length < node->operands.count; length += 2)
        rank -= ir_is_int(ir_operand(node, length), SLICE_DROP_AXIS);
    return rank;
}

static int literal_rank(const Node *node) {
    Shape shape;
    Instruction instruction = {
        .op = node->op, .number = (int32_t)node->payload->size, .payload = node->payload->data};
    instruction_shape(&instruction, &shape);
    return (int)shape.rank;
}

static int result_rank(const Node *node) {
    int first = rank_of(node, 0), second = rank_of(node, 1);
    switch (node->op) {
    case OP_PUSH_TENSOR:
    case OP_TENSOR_CREATE: return literal_rank(node);
    case OP_SUM:
    case OP_MEAN:
    case OP_MAX:
    case OP_MIN:
    case OP_LOGSUMEXP: return node->number == AXIS_ALL ? 0 : first - 1;
    case OP_BROADCAST:
    case OP_RESHAPE_LIKE: return second;
    case OP_SPREAD: return first + 1;
    case OP_DOT_TIMES:
    case OP_DOT: return first + second - 2;
    case OP_OUTER_TIMES:
    case OP_OUTER: return 2;
    case OP_RESHAPE:
    case OP_FILL:
    case OP_UNIFORM:
    case OP_NORMAL: return (int)node->operands.count - 1;
    case OP_SLICE: return slice_rank(node);
    default: return first > second ? first : second;
    }
}

void ir_infer(Node *node) {
    switch (opcode_table[node->op].result) {
    case RESULT_INT: node->kind = KIND_INT; break;
    case RESULT_FLOAT: node->kind = KIND_FLOAT; break;
    case RESULT_BOOL: node->kind = KIND_BOOL; break;
    case RESULT_TENSOR:
    case RESULT_NUMBER: {
        int rank = result_rank(node);
        node->kind = rank > 0 ? KIND_TENSOR : KIND_FLOAT;
        node->rank = rank > 0 ? (uint8_t)rank : 0;
        break;
    }
    case RESULT_NOTHING:
    case RESULT_ANY:
    case RESULT_TWO: break;
    }
}
