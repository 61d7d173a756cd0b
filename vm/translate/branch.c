// Tests and jumps. A test that feeds a conditional jump becomes one op with it, and a loop gets a
// copy of its test at the bottom.
//
// Until the code is linked, a branch's `a` is the instruction it goes to, or ~index of an op.
#include "vm/translate/translator.h"

// Tests are numbered as handlers.def lists them. A comparison has four.
enum { WITH_CONSTANT = 1, OF_FLOATS = 2, FORMS = 4 };

typedef enum {
#define COMPARISON(name, is) COMPARE_##name,
    COMPARISONS(COMPARISON)
} Comparison;

static bool is_conditional(const Op *op) {
    return op->handler <= DO_UNLESS_TRUE;
}

static bool is_test(const Op *op) {
    return op->handler >= DO_IS_INT_EQ && op->handler <= DO_IS_TRUE;
}

static Comparison comparison_of(Opcode op) {
    if (op == OP_IEQ || op == OP_INEQ)
        return COMPARE_EQ;
    return (Comparison)(COMPARE_LT + op - (op >= OP_FLT ? OP_FLT : OP_ILT));
}

static Comparison mirror(Comparison comparison) {
    static const Comparison mirrors[] = {COMPARE_EQ, COMPARE_GT, COMPARE_LT, COMPARE_GE,
                                         COMPARE_LE};
    return mirrors[comparison];
}

static void translate_comparison(Translator *t, Opcode op, SlotKind kind) {
    Operand y = operand_pop(t), x = operand_pop_as(t, kind);
    operand_require(t, &y, kind);
    Comparison comparison = x.is_constant ? mirror(comparison_of(op)) : comparison_of(op);
    Operand *left = x.is_constant ? &y : &x, *right = x.is_constant ? &x : &y;
    Handler handler = DO_IS_INT_EQ + comparison * FORMS + (kind == SLOT_FLOAT ? OF_FLOATS : 0) +
                      (right->is_constant ? WITH_CONSTANT : 0);
    Op *test = emit_result(t, SLOT_BOOL, handler, operand_register(t, left), right->at);
    test->integer = right->constant.integer;
    test->flag = op == OP_INEQ;
}

// A constant on one side does not prove the other's kind: values of two kinds are just unequal.
static void translate_equality(Translator *t, Opcode op) {
    SlotKind kind = operand_at(t, 0)->kind;
    if (kind != SLOT_ANY && kind == operand_at(t, 1)->kind)
        translate_comparison(t, op, kind);
    else
        translate_operation(t, op, 0, 2);
}

// The test that has just put the operand in its temporary, or NULL.
static Op *test_behind(Translator *t, const Operand *operand) {
    Op *last = last_op(t);
    bool is_fresh = last && !operand->is_constant && operand->at == operand->home;
    return is_fresh && is_test(last) && last->a == operand->at ? last : NULL;
}

static void translate_logic(Translator *t, Opcode op) {
    Operand y = operand_pop_as(t, SLOT_BOOL);
    Op *test = op == OP_NOT ? test_behind(t, &y) : NULL;
    if (test) {
        test->flag ^= 1;
        operand_push(t, y);
    } else if (op == OP_NOT) {
        emit_result(t, SLOT_BOOL, DO_IS_TRUE, operand_register(t, &y), 0)->flag = true;
    } else {
        Operand x = operand_pop_as(t, SLOT_BOOL);
        int32_t b = operand_register(t, &x), c = operand_register(t, &y);
        emit_result(t, SLOT_BOOL, op == OP_AND ? DO_IS_BOTH : DO_IS_EITHER, b, c)->flag = false;
    }
}

void translate_test(Translator *t, Opcode op) {
    if (op == OP_IEQ || op == OP_INEQ)
        translate_equality(t, op);
    else if (op == OP_AND || op == OP_OR || op == OP_NOT)
        translate_logic(t, op);
    else
        translate_comparison(t, op, op >= OP_FLT ? SLOT_FLOAT : SLOT_INT);
}

// Adding 1 to a counter and then testing it against a bound is one op.
static void merge_with_increment(Translator *t) {
    if (t->count < t->barrier + 2)
        return;
    Op *increment = &t->ops[t->count - 2], *branch = increment + 1;
    Handler handler = branch->handler;
    bool has_register = handler == DO_IF_INT_LT || handler == DO_UNLESS_INT_GE;
    bool has_constant = handler == DO_IF_INT_LT_K || handler == DO_UNLESS_INT_GE_K;
    if (increment->handler != DO_IADD_K || increment->integer != 1 ||
        increment->a != increment->b || increment->a != branch->b ||
        !(has_register || has_constant))
        return;
    branch->handler = has_register ? DO_LOOP : DO_LOOP_K;
    branch->source = increment->source;
    *increment = *branch;
    t->count--;
}

static void emit_branch(Translator *t, Op branch) {
    *emit(t, branch.handler, 0, 0, 0) = branch;
    merge_with_increment(t);
}

// Whether only instructions that never run lie between here and the target.
static bool falls_into(const Translator *t, uint32_t from, uint32_t target) {
    while (from < target && !t->chunk->flow[from].is_reachable)
        from++;
    return from == target;
}

void translate_branch(Translator *t, uint32_t target) {
    Operand condition = operand_pop_as(t, SLOT_BOOL);
    Op branch = {.handler = DO_IS_TRUE, .b = operand_register(t, &condition)};
    // Settling the rest of the stack after the test would change nothing that the test reads.
    Op *test = test_behind(t, &condition);
    if (test) {
        branch = *test;
        t->count--;
    }
    operands_flush(t);
    bool jumps_if = branch.flag;
    const Instruction *jump = peek_next(t, OP_JUMP);
    if (jump && t->fates[t->next].what == FATE_OTHER && falls_into(t, t->next + 1, target)) {
        target = (uint32_t)jump->number;
        jumps_if = !jumps_if;
        t->next++;
    }
    branch.handler = DO_IF_INT_EQ + 2 * (branch.handler - DO_IS_INT_EQ) + !jumps_if;
    branch.a = (int32_t)target;
    emit_branch(t, branch);
}

void translate_jump(Translator *t, uint32_t target) {
    operands_flush(t);
    t->is_live = false;
    size_t head = target <= t->source ? t->labels[target] : t->count;
    if (head < t->count && is_conditional(&t->ops[head])) {
        Op branch = t->ops[head];
        int32_t exit = branch.a;
        branch.handler ^= 1;
        branch.a = ~(int32_t)(head + 1);
        emit_branch(t, branch);
        if (exit < 0 || !falls_into(t, t->next, (uint32_t)exit))
            emit(t, DO_JUMP, exit, 0, 0);
    } else if (!falls_into(t, t->next, target)) {
        emit(t, DO_JUMP, (int32_t)target, 0, 0);
    }
}

void link_branches(Translator *t) {
    for (size_t i = 0; i < t->count; i++) {
        Op *op = &t->ops[i];
        if (op->handler <= DO_JUMP) {
            int32_t target = op->a < 0 ? ~op->a : (int32_t)t->labels[op->a];
            op->a = (target - (int32_t)i) * (int32_t)sizeof(Op);
        }
    }
}
