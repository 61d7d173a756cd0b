// Expressions, and the program as a whole. Each value is told what its type says of it.
#include <assert.h>

#include "compiler/lower/lowering.h"

Node *lower_typed(Lowering *l, Node *node, Type *type) {
    static const Kind kinds[TYPE_ERROR + 1] = {[TYPE_BOOL] = KIND_BOOL,
                                               [TYPE_INT] = KIND_INT,
                                               [TYPE_FLOAT] = KIND_FLOAT,
                                               [TYPE_TENSOR] = KIND_TENSOR};
    if (ir_is_scalar(node))
        return node;
    type = type_resolve(type);
    uint32_t rank = lower_rank(type);
    int64_t known[SHAPE_MAX_RANK];
    for (uint32_t axis = 0; axis < rank; axis++)
        known[axis] = lower_known_size(type, axis);
    return builder_settle(l->b, node, kinds[type->kind], rank, known);
}

void lower_bind(Lowering *l, const Pattern *pattern, Node *value) {
    if (pattern->kind == PATTERN_NAME) {
        l->locals[pattern->binding->id] = (Local){.value = lower_typed(l, value, pattern->type)};
        return;
    }
    for (uint32_t i = 0; i < pattern->items.count && !context_exhausted(l->context); i++)
        lower_bind(l, pattern->items.items[i], builder_field(l->b, value, i));
}

static Node *lower_defined_value(Lowering *l, const Expr *let) {
    bool was_quiet = l->b->origin.is_quiet;
    l->b->origin.is_quiet |= let->let.is_repeat;
    Node *value = lower_value(l, let->let.value);
    l->b->origin.is_quiet = was_quiet;
    return value;
}

static void lower_definition(Lowering *l, const Expr *let) {
    const Pattern *pattern = let->let.pattern;
    if (pattern->kind == PATTERN_NAME && let->let.value->kind == EXPR_FN)
        lower_define_function(l, pattern->binding, let->let.value);
    else
        lower_bind(l, pattern, lower_defined_value(l, let));
}

// Binds a chain of `let`s, and returns what follows them.
static const Expr *lower_lets(Lowering *l, const Expr *expr) {
    for (; expr->kind == EXPR_LET && !context_exhausted(l->context); expr = expr->let.body)
        lower_definition(l, expr);
    return expr;
}

void lower_tail(Lowering *l, const Expr *expr) {
    for (expr = lower_lets(l, expr); expr->kind == EXPR_IF && !context_exhausted(l->context);
         expr = lower_lets(l, expr->branch.otherwise)) {
        Node *condition = lower_value(l, expr->branch.condition);
        Scope arm;
        builder_open_arm(l->b, &arm);
        lower_tail(l, expr->branch.then);
        builder_close_arm(l->b, condition);
    }
    if (expr->kind != EXPR_APPLY || !lower_self_tail_call(l, expr))
        builder_break(l->b, BUILDER_NODES(l->b, lower_value(l, expr)));
}

static Node *lower_if(Lowering *l, const Expr *expr) {
    Scope scope;
    builder_open_region(l->b, &scope, (Nodes){0}, 1);
    lower_tail(l, expr);
    return builder_close_region(l->b, (Nodes){0}).items[0];
}

// The instruction for an operator, by whether its operands are ints.
static Opcode opcode_of(Operator op, const Node *operand) {
    static const Opcode opcodes[][2] = {
        [OPERATOR_OR] = {OP_OR, OP_OR},           [OPERATOR_AND] = {OP_AND, OP_AND},
        [OPERATOR_EQUAL] = {OP_IEQ, OP_IEQ},      [OPERATOR_NOT_EQUAL] = {OP_INEQ, OP_INEQ},
        [OPERATOR_LESS] = {OP_FLT, OP_ILT},       [OPERATOR_GREATER] = {OP_FGT, OP_IGT},
        [OPERATOR_LESS_EQUAL] = {OP_FLE, OP_ILE}, [OPERATOR_GREATER_EQUAL] = {OP_FGE, OP_IGE},
        [OPERATOR_ADD] = {OP_TADD, OP_IADD},      [OPERATOR_SUBTRACT] = {OP_TSUB, OP_ISUB},
        [OPERATOR_MULTIPLY] = {OP_TMUL, OP_IMUL}, [OPERATOR_DIVIDE] = {OP_TDIV, OP_IDIV},
        [OPERATOR_MODULO] = {OP_IMOD, OP_IMOD},   [OPERATOR_NEGATE] = {OP_TNEG, OP_INEG},
        [OPERATOR_NOT] = {OP_NOT, OP_NOT},
    };
    return opcodes[op][operand->kind == KIND_INT];
}

static Node *lower_binary(Lowering *l, const Expr *expr) {
    Node *left = lower_value(l, expr->run.first);
    LIST_EACH (link, expr->run.links) {
        if (context_exhausted(l->context))
            break;
        Node *right = lower_value(l, link->operand);
        left = EMIT(l, opcode_of(link->op, left), 0, link->span, left, right);
    }
    return left;
}

static Node *lower_unary(Lowering *l, const Expr *expr) {
    Node *operand = lower_value(l, expr->unary.operand);
    return EMIT(l, opcode_of(expr->unary.op, operand), 0, expr->span, operand);
}

static Node *lower_tuple(Lowering *l, const Expr *expr) {
    Nodes items = builder_nodes(l->b, expr->items.count);
    for (uint32_t i = 0; i < items.count; i++)
        items.items[i] = lower_value(l, expr->items.items[i]);
    return builder_apply(l->b, OP_MAKE_TUPLE, 0, items, expr->span);
}

static Node *lower_string(Lowering *l, const Expr *expr) {
    Node *node = builder_node(l->b, OP_PUSH_STRING, (Nodes){0}, expr->span);
    Buffer bytes = {0};
    buffer_add(&bytes, expr->string);
    builder_set_payload(l->b, node, &bytes);
    return builder_place(l->b, node);
}

static Node *lower_untyped(Lowering *l, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_INT: return builder_int(l->b, expr->integer);
    case EXPR_FLOAT: return builder_float(l->b, expr->real);
    case EXPR_BOOL: return builder_bool(l->b, expr->integer);
    case EXPR_STRING: return lower_string(l, expr);
    case EXPR_NAME: return lower_name(l, expr->name.binding);
    case EXPR_LET: return lower_value(l, lower_lets(l, expr));
    case EXPR_FN: return lower_lambda(l, expr);
    case EXPR_IF: return lower_if(l, expr);
    case EXPR_APPLY: return lower_apply(l, expr);
    case EXPR_UNARY: return lower_unary(l, expr);
    case EXPR_BINARY: return lower_binary(l, expr);
    case EXPR_TUPLE: return lower_tuple(l, expr);
    case EXPR_ITEM: return builder_field(l->b, lower_value(l, expr->item.tuple), expr->item.index);
    case EXPR_TENSOR: return lower_tensor(l, expr);
    case EXPR_SUBSCRIPT: return lower_subscript(l, expr);
    case EXPR_BUILTIN: return lower_builtin(l, expr);
    case EXPR_ERROR: break;
    }
    assert(!"a tree with errors was lowered");
    return l->nothing;
}

Node *lower_value(Lowering *l, const Expr *expr) {
    arena_read_ahead(expr, ARENA_FORWARD);
    if (l->b->scope->depth > IR_MAX_DEPTH)
        context_give_up(l->context, expr->span);
    if (context_exhausted(l->context))
        return l->nothing;
    return lower_typed(l, lower_untyped(l, expr), expr->type);
}

static void store_globals(Lowering *l, const Pattern *pattern) {
    if (pattern->kind == PATTERN_TUPLE) {
        LIST_EACH (item, pattern->items)
            store_globals(l, *item);
    } else if (pattern->binding->is_global && !context_exhausted(l->context)) {
        EMIT(l, OP_STORE_GLOBAL, (int32_t)pattern->binding->global_slot, pattern->span,
             lower_name(l, pattern->binding));
    }
}

// A `let` without `in`, whose value is what it binds.
static Node *lower_global_definition(Lowering *l, const Expr *let) {
    const Pattern *pattern = let->let.pattern;
    if (let->let.recursive)
        lower_definition(l, let);
    Node *value =
        let->let.recursive ? lower_name(l, pattern->binding) : lower_defined_value(l, let);
    lower_bind(l, pattern, value);
    store_globals(l, pattern);
    return value;
}

Function *lower_program(Context *context, Builder *builder, const SyntaxTree *program) {
    Lowering l = {.context = context,
                  .b = builder,
                  .locals = ARENA_ARRAY(context->arena, Local, program->binding_count),
                  .nothing = builder_unit(builder)};
    Scope scope;
    builder_open_function(builder, &scope, 0);
    Node *value = builder_unit(builder);
    LIST_EACH (item, program->expressions) {
        const Expr *expr = *item;
        if (context_exhausted(context))
            break;
        bool defines = expr->kind == EXPR_LET && !expr->let.body;
        value = defines ? lower_global_definition(&l, expr) : lower_value(&l, expr);
    }
    builder_break(builder, BUILDER_NODES(builder, value));
    return builder_close_function(builder)->function;
}
