#include "uir/simplify/simplifier.h"

#include <assert.h>

enum { MAX_DEPTH = 24, STEPS_FOR_A_NEW_NODE = 8 };

static void gather_facts(const Node *node, Facts *operands) {
    for (uint32_t i = 0; i < node->count && i < UOP_MAX_ARITY; i++)
        operands[i] = *facts_of(node->sources[i]);
}

void uir_annotate(Simplifier *s, Node *node) {
    Facts operands[UOP_MAX_ARITY] = {0};
    gather_facts(node, operands);
    node->notes = ARENA_NEW(s->arena, Notes);
    node->notes->facts = uir_derive_facts(node, operands);
}

static Node *intern(Simplifier *s, NodeKey key) {
    Node *node = uir_intern(s->graph, key);
    s->steps_left -= 1 + key.count;
    if (node && !node->notes) {
        s->steps_left -= STEPS_FOR_A_NEW_NODE;
        uir_annotate(s, node);
    }
    return node;
}

// Only a node with many sources can fail to fit.
static Node *certain(Node *small) {
    assert(small);
    return small;
}

Node *uir_constant(Simplifier *s, Dtype dtype, uint32_t bits) {
    return certain(intern(s, (NodeKey){.op = UOP_CONST, .type = {dtype, 0}, .arg = bits}));
}

Node *uir_integer(Simplifier *s, int64_t value) {
    return uir_constant(s, DTYPE_I32, (uint32_t)value);
}

// An operation that fails on its constants is left as it is.
static Node *fold(Simplifier *s, Node *node) {
    uint32_t operands[UOP_MAX_ARITY] = {0}, result;
    if (!uop_is_arithmetic(node->op))
        return NULL;
    for (uint32_t i = 0; i < node->count; i++) {
        if (!is_constant(node->sources[i]))
            return NULL;
        operands[i] = node->sources[i]->arg;
    }
    Dtype from = node->sources[0]->type.dtype, to = node->type.dtype;
    return uir_compute(node->op, from, to, operands, &result) ? uir_constant(s, to, result) : NULL;
}

static Node *settle(Simplifier *s, Node *node) {
    Facts operands[UOP_MAX_ARITY] = {0};
    gather_facts(node, operands);
    return uir_settle(s, node, facts_of(node), operands);
}

static Node *reduce(Simplifier *s, Node *node) {
    static Node *(*const reductions[])(Simplifier *, Node *) = {
        fold,           settle, uir_reduce_by_pattern, uir_reduce_threshold, uir_reduce_vector,
        uir_reduce_call};
    if (node->notes->reduced)
        return node->notes->reduced;
    if (s->depth == MAX_DEPTH || must_stop(s))
        return node;
    Node *reduced = NULL;
    s->depth++;
    for (size_t i = 0; i < COUNT_OF(reductions) && !reduced; i++)
        reduced = reductions[i](s, node);
    s->depth--;
    return node->notes->reduced = reduced ? reduced : node;
}

// Commutative operands go oldest first, but a constant goes last.
static bool out_of_order(const Node *a, const Node *b) {
    return is_constant(a) != is_constant(b) ? is_constant(a) : a->id > b->id;
}

static Node *build(Simplifier *s, NodeKey key) {
    Node *swapped[2];
    if (uir_ops[key.op].commutative && out_of_order(key.sources[0], key.sources[1])) {
        swapped[0] = key.sources[1];
        swapped[1] = key.sources[0];
        key.sources = swapped;
    }
    Node *node = intern(s, key);
    return node ? reduce(s, node) : NULL;
}

Node *uir_build(Simplifier *s, Uop op, Dtype dtype, Node *const *operands) {
    return certain(build(s, (NodeKey){op, {dtype, 0}, 0, uir_ops[op].arity, operands}));
}

Node *uir_build_list(Simplifier *s, Uop op, const Nodes *sources) {
    ValueType type = sources->items[0]->type;
    if (op == UOP_STACK)
        type.length = sources->count;
    return build(s, (NodeKey){op, type, 0, sources->count, sources->items});
}

Node *uir_binary(Simplifier *s, Uop op, Node *a, Node *b) {
    return uir_build(s, op, op == UOP_CMPLT ? DTYPE_BOOL : a->type.dtype, (Node *[]){a, b});
}

Node *uir_with_integer(Simplifier *s, Uop op, Node *a, int64_t b) {
    return uir_binary(s, op, a, uir_integer(s, b));
}

Node *uir_where(Simplifier *s, Node *condition, Node *a, Node *b) {
    return uir_build(s, UOP_WHERE, a->type.dtype, (Node *[]){condition, a, b});
}

Node *uir_rebuild(Simplifier *s, Node *node, Node *const *sources) {
    if (!node->count)
        return node;
    Node *built = build(s, (NodeKey){node->op, node->type, 0, node->count, sources});
    return built ? built : node;
}
