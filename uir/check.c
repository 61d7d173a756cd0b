#include "uir/program.h"
#include "uir/scalar.h"

// The params that a node depends on: a trie on the bits of their slots, lowest first. Sets share
// their structure, so a chain that adds one param at a time stays cheap.
typedef struct Params Params;
struct Params {
    const Node *param; // of a leaf
    const Params *halves[2];
};

typedef struct {
    Program *program;
    Arena *arena;
    Expression *expression;
    const Operand *operands;
    uint32_t count;
    const char *op_name;
    const Node *clash[2]; // two params of one slot
} Checker;

// Reports an error, and is false.
#define FAIL(checker, ...) (diagnostic_report((checker)->program->diagnostics, __VA_ARGS__), false)

static const char *name_of(const Checker *checker, const Node *node) {
    return uir_type_name(checker->arena, node->type);
}

static const Params *half(const Params *set, unsigned bit, unsigned side) {
    if (!set->param)
        return set->halves[side];
    return (set->param->arg >> bit & 1) == side ? set : NULL;
}

static const Params *merge(Checker *checker, const Params *a, const Params *b, unsigned bit) {
    Budget *budget = &checker->program->graph.budget;
    if (!a || !b || a == b || budget_is_spent(budget))
        return a ? a : b;
    budget->steps_left--;
    if (a->param && b->param && a->param->arg == b->param->arg) {
        checker->clash[0] = a->param;
        checker->clash[1] = b->param;
        return a;
    }
    Params both = {0};
    for (unsigned side = 0; side < 2; side++)
        both.halves[side] = merge(checker, half(a, bit, side), half(b, bit, side), bit + 1);
    if (!memcmp(&both, a, sizeof both))
        return a;
    if (!memcmp(&both, b, sizeof both))
        return b;
    return memcpy(ARENA_NEW(checker->arena, Params), &both, sizeof both);
}

// A body is closed: its params are not the call's.
static bool collect_params(Checker *checker, const Params **params) {
    for (uint32_t i = checker->expression->op == UOP_CALL; i < checker->count; i++)
        *params = merge(checker, *params, checker->operands[i].node->params, 0);
    const Node *const *clash = checker->clash;
    return !clash[0] || FAIL(checker, "param-conflict", checker->expression->span,
                             "Param %u is used both as %s and as %s", clash[0]->arg,
                             name_of(checker, clash[0]), name_of(checker, clash[1]));
}

static bool check_binding(Checker *checker, const Params *set) {
    if (!set)
        return true;
    if (!set->param)
        return check_binding(checker, set->halves[0]) && check_binding(checker, set->halves[1]);
    uint32_t slot = set->param->arg;
    if (slot + 1 >= checker->count)
        return FAIL(checker, "missing-argument", checker->expression->span,
                    "The body uses param %u, for which the call has no argument", slot);
    const Operand *argument = &checker->operands[slot + 1];
    return type_equal(argument->node->type, set->param->type) ||
           FAIL(checker, "type-mismatch", argument->span, "Param %u is %s, but its argument is %s",
                slot, name_of(checker, set->param), name_of(checker, argument->node));
}

static bool mismatch(Checker *checker, uint32_t position, const char *wanted) {
    const Operand *operand = &checker->operands[position];
    return FAIL(checker, "type-mismatch", operand->span, "Operand %u of `%s` must be %s, not %s",
                position + 1, checker->op_name, wanted, name_of(checker, operand->node));
}

static bool expect(Checker *checker, uint32_t position, ValueType type) {
    return type_equal(checker->operands[position].node->type, type) ||
           mismatch(checker, position, uir_type_name(checker->arena, type));
}

// The operands from `first` on are scalars of one dtype.
static bool expect_scalars(Checker *checker, uint32_t first) {
    ValueType type = checker->operands[first].node->type;
    if (type.length)
        return mismatch(checker, first, "a scalar");
    for (uint32_t i = first + 1; i < checker->count; i++)
        if (!expect(checker, i, type))
            return false;
    return true;
}

static bool require_dtype(Checker *checker) {
    return checker->expression->attributes.dtype ||
           FAIL(checker, "invalid-attribute", checker->expression->span,
                "`%s` needs a dtype, such as dtype=i32", checker->op_name);
}

static bool check_arithmetic(Checker *checker, NodeKey *key) {
    bool chooses = key->op == UOP_WHERE;
    if ((chooses && !expect(checker, 0, (ValueType){DTYPE_BOOL, 0})) ||
        !expect_scalars(checker, chooses))
        return false;
    Dtype dtype = checker->operands[chooses].node->type.dtype;
    if (!(uir_ops[key->op].dtypes >> dtype & 1))
        return FAIL(checker, "type-mismatch", checker->expression->span,
                    "`%s` does not apply to %s", checker->op_name, uir_dtype_names[dtype]);
    if (key->op == UOP_CAST)
        return require_dtype(checker);
    key->type.dtype = key->op == UOP_CMPLT ? DTYPE_BOOL : dtype;
    return true;
}

static bool check_const(Checker *checker, NodeKey *key) {
    const Operand *operand = checker->operands;
    if (!operand->is_literal)
        return FAIL(checker, "syntax-error", operand->span, "`const` takes a literal, not a name");
    Dtype from = operand->node->type.dtype, to = key->type.dtype ? key->type.dtype : from;
    if (from == DTYPE_F32 && to != DTYPE_F32)
        return FAIL(checker, "type-mismatch", operand->span,
                    "A float literal cannot be a const of dtype %s; use `cast`",
                    uir_dtype_names[to]);
    *key = (NodeKey){.op = UOP_CONST, .type = {to, 0}};
    return uir_compute(UOP_CAST, from, to, &operand->node->arg, &key->arg);
}

static bool check_param(Checker *checker, NodeKey *key) {
    const Operand *slot = checker->operands;
    if (!slot->is_literal || slot->node->type.dtype != DTYPE_I32 || (int32_t)slot->node->arg < 0)
        return FAIL(checker, "syntax-error", slot->span,
                    "A param's slot is an integer literal, 0 or more");
    key->arg = slot->node->arg;
    key->count = 0;
    return require_dtype(checker);
}

// Completes the key, whose type starts as the attributes.
static bool check_types(Checker *checker, NodeKey *key) {
    const Node *first = checker->operands[0].node;
    if (uop_is_arithmetic(key->op))
        return check_arithmetic(checker, key);
    if (key->op == UOP_CONST)
        return check_const(checker, key);
    if (key->op == UOP_PARAM)
        return check_param(checker, key);
    if (key->op == UOP_ASSERT)
        return expect(checker, 1, first->type);
    if (key->op == UOP_CALL) {
        key->type = first->type;
        return check_binding(checker, first->params);
    }
    key->type = (ValueType){first->type.dtype, key->op == UOP_STACK ? key->count : 0};
    if (key->op == UOP_STACK)
        return expect_scalars(checker, 0);
    return (first->type.length || mismatch(checker, 0, "a vector")) &&
           expect(checker, 1, (ValueType){DTYPE_I32, 0});
}

static bool check_arity(Checker *checker) {
    uint32_t arity = uir_ops[checker->expression->op].arity;
    if (arity ? checker->count == arity : checker->count > 0)
        return true;
    return FAIL(checker, "operand-count", checker->expression->span,
                "`%s` takes %s%u operand%s, not %u", checker->op_name, arity ? "" : "at least ",
                arity ? arity : 1, arity > 1 ? "s" : "", checker->count);
}

Node *uir_check_expression(Program *program, Expression *expression) {
    Checker checker = {program,
                       program->graph.budget.arena,
                       expression,
                       expression->operands.items,
                       expression->operands.count,
                       .op_name = uir_ops[expression->op].name};
    expression->sources.count = 0;
    LIST_EACH (operand, expression->operands)
        if (!LIST_PUSH(checker.arena, &expression->sources, operand->node))
            return NULL;
    NodeKey key = {expression->op, expression->attributes, 0, checker.count,
                   expression->sources.items};
    const Params *params = NULL;
    if (!check_arity(&checker) || !check_types(&checker, &key) ||
        !collect_params(&checker, &params))
        return NULL;
    Node *node = uir_intern(&program->graph, key);
    if (!node || node->params)
        return node;
    if (node->op == UOP_PARAM) {
        Params *leaf = ARENA_NEW(checker.arena, Params);
        leaf->param = node;
        params = leaf;
    }
    node->params = params;
    return node;
}
