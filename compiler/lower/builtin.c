#include "compiler/types/builtin.h"
#include "compiler/lower/lowering.h"

static const Opcode opcodes[] = {
#define BUILTIN(id, name, form, opcode, ...) [BUILTIN_##id] = OP_##opcode,
#include "compiler/types/builtins.def"
};

// With room for `extra` more at the front.
static Nodes lower_operands(Lowering *l, const Expr *call, uint32_t extra) {
    Nodes operands = builder_nodes(l->b, extra + call->builtin.operands.count);
    for (uint32_t i = extra; i < operands.count; i++)
        operands.items[i] = lower_value(l, call->builtin.operands.items[i - extra]);
    return operands;
}

static Node *lower_fill(Lowering *l, const Expr *call) {
    Nodes operands = lower_operands(l, call, 1);
    operands.items[0] = builder_float(l->b, call->builtin.id == BUILTIN_ONES);
    return builder_apply(l->b, OP_FILL, 0, operands, call->span);
}

Node *lower_int_extreme(Lowering *l, Opcode order, Nodes pair, Span span) {
    Scope scope, arm;
    Region *region = builder_open_region(l->b, &scope, 0, 1);
    Node *condition = builder_apply(l->b, order, 0, pair, span);
    builder_open_arm(l->b, &arm);
    builder_break(l->b, BUILDER_NODES(l->b, pair.items[0]));
    builder_close_arm(l->b, condition);
    builder_break(l->b, BUILDER_NODES(l->b, pair.items[1]));
    builder_close_region(l->b, (Nodes){0});
    return region->results.items[0];
}

static Node *lower_instruction(Lowering *l, const Expr *call) {
    Opcode op = opcodes[call->builtin.id];
    Nodes operands = lower_operands(l, call, 0);
    const Node *first = operands.items[0];
    int32_t number = opcode_table[op].format == FORMAT_NUMBER ? call->builtin.axis : 0;
    if (first->kind == KIND_INT && (op == OP_MMAXIMUM || op == OP_MMINIMUM))
        return lower_int_extreme(l, op == OP_MMAXIMUM ? OP_IGT : OP_ILT, operands, call->span);
    if (first->kind == KIND_INT && op == OP_MABS)
        op = OP_IABS;
    else if (op == OP_TENSOR_DOT)
        op = OP_DOT;
    else if (op == OP_SOFTMAX)
        number = first->rank - 1;
    return builder_apply(l->b, op, number, operands, call->span);
}

Node *lower_builtin(Lowering *l, const Expr *call) {
    switch ((int)builtin_form(call->builtin.id)) {
    case FORM_FILL: return lower_fill(l, call);
    case FORM_BUILD: return lower_build(l, call);
    case FORM_MAP: return lower_map(l, call);
    case FORM_FOLD: return lower_fold(l, call);
    case FORM_SCAN: return lower_scan(l, call);
    case FORM_GRAD: return lower_grad(l, call);
    default: return lower_instruction(l, call);
    }
}
