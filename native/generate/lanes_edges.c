// A loop over a grid often treats its edges apart, as in `if j == 0 || j == 127 then … else …`.
// Between the first strip of lanes and the last, such a test has the same answer in every turn, so
// those strips need no mask.
#include "bytecode/scalar.h"
#include "native/generate/lanes.h"

enum { MAX_STEPS = 4, MAX_REPEATED_NODES = 200 };

// Finds an int's value in one turn, if it is made by adding the index and constants.
static bool value_in_turn(const Node *node, const Node *index, int64_t turn, int steps,
                          int64_t *value) {
    if (node == index || node->op == OP_PUSH_INT) {
        *value = node == index ? turn : node->integer;
        return true;
    }
    int64_t x, y;
    return steps > 0 && (node->op == OP_IADD || node->op == OP_ISUB) &&
           value_in_turn(ir_operand(node, 0), index, turn, steps - 1, &x) &&
           value_in_turn(ir_operand(node, 1), index, turn, steps - 1, &y) &&
           !scalar_integer(node->op, x, y, value);
}

// Both sides change evenly from turn to turn, so the first turn and the last speak for all.
bool lanes_settle_test(const Node *test, Turns turns, bool *answer) {
    Opcode op = test->op;
    bool is_order = op == OP_ILT || op == OP_ILE || op == OP_IGT || op == OP_IGE;
    if (!turns.index || (!is_order && op != OP_IEQ && op != OP_INEQ))
        return false;
    int64_t x[2], y[2];
    for (int end = 0; end < 2; end++) {
        int64_t turn = end ? turns.last : turns.first;
        if (!value_in_turn(ir_operand(test, 0), turns.index, turn, MAX_STEPS, &x[end]) ||
            !value_in_turn(ir_operand(test, 1), turns.index, turn, MAX_STEPS, &y[end]))
            return false;
    }
    *answer = SCALAR_COMPARE(op, x[0], y[0]);
    return *answer == SCALAR_COMPARE(op, x[1], y[1]) &&
           (is_order || (x[0] < y[0]) == (x[1] < y[1]));
}

static bool has_settled_test(Nodes block, Turns turns) {
    bool answer;
    IR_EACH (node, block)
        if (ir_has_block(*node) ? has_settled_test(*ir_block(*node), turns)
                                : lanes_settle_test(*node, turns, &answer))
            return true;
    return false;
}

bool lanes_has_edges(const Node *loop, Turns middle) {
    return fact_of(loop)->end - fact_of(loop)->position <= MAX_REPEATED_NODES &&
           has_settled_test(loop->region->body, middle);
}
