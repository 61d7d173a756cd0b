// A tree of `xor` or of `max` is a set of operands: a repeated one cancels in the first, and counts
// once in the second. Both are associative and commutative bit for bit, on f32 too.
#include "uir/simplify/simplifier.h"

enum { MAX_OPERANDS = 64, MAX_EXPANSIONS = 128 };

typedef struct {
    Uop op;
    Node *nodes[MAX_OPERANDS]; // in order of id
    uint32_t count;
} Chain;

static void remove_at(Chain *chain, uint32_t at) {
    chain->count--;
    memmove(&chain->nodes[at], &chain->nodes[at + 1], (chain->count - at) * sizeof(Node *));
}

static void add_operand(Chain *chain, Node *node) {
    for (uint32_t i = 0; i < chain->count; i++)
        if (chain->nodes[i] == node) {
            if (chain->op == UOP_XOR)
                remove_at(chain, i);
            return;
        }
    chain->nodes[chain->count++] = node;
    sort_last(chain->nodes, chain->count);
}

// An operand's sources are older than it, so one sweep from the newest opens them all.
static void expand(Simplifier *s, Chain *chain) {
    uint32_t left = MAX_EXPANSIONS;
    for (uint32_t at = chain->count; at && left && chain->count < MAX_OPERANDS;) {
        Node *node = chain->nodes[--at];
        s->steps_left--;
        if (node->op != chain->op)
            continue;
        remove_at(chain, at);
        add_operand(chain, node->sources[0]);
        add_operand(chain, node->sources[1]);
        at = chain->count;
        left--;
    }
}

// Constants go last, where they fold into one.
void uir_propose_chains(Simplifier *s, Node *node) {
    if (node->op != UOP_XOR && node->op != UOP_MAX)
        return;
    Chain chain = {node->op, {node}, 1};
    expand(s, &chain);
    Node *result = NULL;
    for (int constants = 0; constants < 2; constants++)
        for (uint32_t i = 0; i < chain.count; i++)
            if (is_constant(chain.nodes[i]) == constants)
                result = result ? uir_binary(s, node->op, result, chain.nodes[i]) : chain.nodes[i];
    uir_propose(s, result ? result : uir_constant(s, node->type.dtype, 0));
}
