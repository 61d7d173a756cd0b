// Constant folding, by the VM's own arithmetic. An instruction that would fail is left to do so.
#include "bytecode/scalar.h"
#include "compiler/optimize/rewriter.h"

static Node *fold_floats(Builder *b, Opcode op, double x, double y) {
    int64_t truncated;
    if (scalar_is_elementwise(op))
        return scalar_fault(op, x, y) ? NULL : builder_float(b, scalar_value(op, x, y));
    if (op == OP_TO_INT)
        return scalar_truncate(x, &truncated) ? NULL : builder_int(b, truncated);
    return opcode_table[op].result == RESULT_BOOL ? builder_bool(b, SCALAR_COMPARE(op, x, y))
                                                  : NULL;
}

static Node *fold_ints(Builder *b, Opcode op, int64_t x, int64_t y) {
    int64_t result;
    switch ((int)op) {
    case OP_IADD:
    case OP_ISUB:
    case OP_IMUL:
    case OP_IDIV:
    case OP_IMOD:
    case OP_INEG:
    case OP_IABS: return scalar_integer(op, x, y, &result) ? NULL : builder_int(b, result);
    case OP_TO_FLOAT: return builder_float(b, (double)x);
    case OP_REQUIRE_STEPS: return x > 0 ? builder_int(b, x) : NULL;
    case OP_AND: return builder_bool(b, x && y);
    case OP_OR: return builder_bool(b, x || y);
    case OP_NOT: return builder_bool(b, !x);
    default:
        return opcode_table[op].result == RESULT_BOOL ? builder_bool(b, SCALAR_COMPARE(op, x, y))
                                                      : NULL;
    }
}

Node *rewriter_fold(Builder *b, const Node *node) {
    if (node->operands.count < 1 || node->operands.count > 2)
        return NULL;
    const Node *x = ir_operand(node, 0), *y = ir_operand(node, node->operands.count - 1);
    if (x->op != y->op)
        return NULL;
    if (x->op == OP_PUSH_FLOAT)
        return fold_floats(b, node->op, x->real, y->real);
    if (x->op == OP_PUSH_INT || x->op == OP_PUSH_BOOL)
        return fold_ints(b, node->op, x->integer, y->integer);
    return NULL;
}
