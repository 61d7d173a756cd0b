// Inlining calls, and dropping the arguments that they ignore.
#include "uir/simplify/simplifier.h"

// A larger body stays a call, which stops nested calls from doubling a program without end.
enum { MAX_INLINED_NODES = 10000 };

// NULL unless the node is a param or a constant.
static Node *bind_leaf(const Node *call, Node *node) {
    return node->op == UOP_PARAM ? call->sources[node->arg + 1] : is_constant(node) ? node : NULL;
}

// A body of at most one operation is never larger than its call.
Node *uir_reduce_call(Simplifier *s, Node *node) {
    if (node->op != UOP_CALL)
        return NULL;
    Node *body = node->sources[0], *sources[UOP_MAX_ARITY] = {0};
    if (!body->count || body->count > UOP_MAX_ARITY)
        return bind_leaf(node, body);
    for (uint32_t i = 0; i < body->count; i++) {
        bool closed = body->op == UOP_CALL && i == 0;
        if (!(sources[i] = closed ? body->sources[0] : bind_leaf(node, body->sources[i])))
            return NULL;
    }
    return uir_rebuild(s, body, sources);
}

static bool list_body(Simplifier *s, const Node *call) {
    return uir_walk(s, call->sources[0], WALK_OUTSIDE_BODIES, MAX_INLINED_NODES, &s->body) !=
           UINT32_MAX;
}

Node *uir_inline(Simplifier *s, Node *call) {
    if (!list_body(s, call))
        return NULL;
    LIST_EACH (item, s->body) {
        Node *node = *item;
        s->operands.count = 0;
        for (uint32_t i = 0; i < node->count; i++) {
            bool closed = node->op == UOP_CALL && i == 0;
            LIST_PUSH(s->arena, &s->operands,
                      closed ? node->sources[0] : node->sources[i]->notes->copy);
        }
        if (must_stop(s))
            return NULL;
        node->notes->copy =
            node->count ? uir_rebuild(s, node, s->operands.items) : bind_leaf(call, node);
    }
    return s->arena->exhausted ? NULL : call->sources[0]->notes->copy;
}

// An ignored argument may have any type, so 0 stands in for each.
static Node *without_ignored_arguments(Simplifier *s, const Node *call) {
    Node *zero = uir_integer(s, 0);
    s->operands.count = 0;
    for (uint32_t i = 0; i < call->count; i++)
        if (!LIST_PUSH(s->arena, &s->operands, i ? zero : call->sources[0]))
            return NULL;
    if (!list_body(s, call))
        return NULL;
    s->operands.count = 1;
    LIST_EACH (item, s->body) {
        uint32_t position = (*item)->arg + 1;
        if ((*item)->op != UOP_PARAM)
            continue;
        s->operands.items[position] = call->sources[position];
        if (s->operands.count <= position)
            s->operands.count = position + 1;
    }
    return uir_build_list(s, UOP_CALL, &s->operands);
}

void uir_propose_calls(Simplifier *s, Node *node) {
    if (node->op != UOP_CALL)
        return;
    uir_propose(s, uir_inline(s, node));
    uir_propose(s, without_ignored_arguments(s, node));
}
