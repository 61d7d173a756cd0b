// Constant folding, by the VM's own arithmetic and by what is proved of ints.
// An instruction that would fail is left to do so.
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
    case OP_AND: return builder_bool(b, x && y);
    case OP_OR: return builder_bool(b, x || y);
    case OP_NOT: return builder_bool(b, !x);
    default:
        return opcode_table[op].result == RESULT_BOOL ? builder_bool(b, SCALAR_COMPARE(op, x, y))
                                                      : NULL;
    }
}

// Whether it is proved that x < y, or with `or_equal` that x <= y.
static bool is_below(const Node *x, const Node *y, bool or_equal) {
    return ir_least_difference(y, x) >= !or_equal;
}

static Node *fold_order(Builder *b, const Node *x, const Node *y, bool or_equal) {
    return is_below(x, y, or_equal)    ? builder_bool(b, true)
           : is_below(y, x, !or_equal) ? builder_bool(b, false)
                                       : NULL;
}

static Node *fold_by_bounds(Builder *b, Opcode op, Node *x, Node *y) {
    switch ((int)op) {
    case OP_ILT:
    case OP_ILE: return fold_order(b, x, y, op == OP_ILE);
    case OP_IGT:
    case OP_IGE: return fold_order(b, y, x, op == OP_IGE);
    case OP_IEQ:
    case OP_INEQ:
        if (x != y && !is_below(x, y, false) && !is_below(y, x, false))
            return NULL;
        return builder_bool(b, (x == y) == (op == OP_IEQ));
    case OP_IMAX: return is_below(y, x, true) ? x : is_below(x, y, true) ? y : NULL;
    case OP_IMIN: return is_below(x, y, true) ? x : is_below(y, x, true) ? y : NULL;
    case OP_REQUIRE_STEPS: return ir_bounds(x).low > 0 ? x : NULL;
    default: return NULL;
    }
}

Node *rewriter_fold(Builder *b, const Node *node) {
    if (node->operands.count < 1 || node->operands.count > 2)
        return NULL;
    Node *x = ir_operand(node, 0), *y = ir_last(node->operands), *known = NULL;
    if (x->op == OP_PUSH_FLOAT && y->op == OP_PUSH_FLOAT)
        return fold_floats(b, node->op, x->real, y->real);
    if (x->op == y->op && (x->op == OP_PUSH_INT || x->op == OP_PUSH_BOOL))
        known = fold_ints(b, node->op, x->integer, y->integer);
    if (known || x->kind != KIND_INT || y->kind != KIND_INT)
        return known;
    return fold_by_bounds(b, node->op, x, y);
}
