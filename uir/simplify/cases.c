// Splitting on a condition: n is `where c n1 n2`, with each copy simplified in the knowledge of c.
// This one rule does boolean algebra, flattens nested choices and moves constants into them.
#include "uir/simplify/simplifier.h"

enum { MAX_CONDITIONS = 6, SEARCH_DEPTH = 4, ASSUME_DEPTH = 5 };

typedef struct {
    Simplifier *s;
    Node *condition;
    bool truth;
} Assumption;

// Both are only right while the assumption holds.
typedef struct {
    Node *node;
    Facts facts;
} Assumed;

static bool is_transparent(const Node *node) {
    return uop_is_arithmetic(node->op) || node->op == UOP_INDEX;
}

// What `a < b` says of `b < a` and `max a b`, which ranges cannot see.
static Node *decide_by_order(const Assumption *given, const Node *node) {
    if (node == given->condition)
        return uir_constant(given->s, DTYPE_BOOL, given->truth);
    if (given->condition->op != UOP_CMPLT || node->count != 2)
        return NULL;
    Node *a = given->condition->sources[0], *b = given->condition->sources[1];
    bool same = node->sources[0] == a && node->sources[1] == b;
    bool reversed = node->sources[0] == b && node->sources[1] == a;
    if (node->op == UOP_CMPLT && reversed && given->truth)
        return uir_constant(given->s, DTYPE_BOOL, false);
    if (node->op == UOP_MAX && (same || reversed))
        return given->truth ? b : is_i32(a) ? a : NULL;
    return NULL;
}

static Assumed assume(const Assumption *given, Node *node, int depth);

static Assumed assume_operation(const Assumption *given, Node *node, int depth) {
    Node *sources[UOP_MAX_ARITY] = {0};
    Facts operands[UOP_MAX_ARITY] = {0};
    for (uint32_t i = 0; i < node->count; i++) {
        Assumed source = assume(given, node->sources[i], depth - 1);
        sources[i] = source.node;
        operands[i] = source.facts;
    }
    Facts facts = uir_derive_facts(node, operands);
    Node *settled = uir_settle(given->s, node, &facts, operands);
    for (uint32_t i = 0; i < node->count; i++)
        if (settled == node->sources[i])
            return (Assumed){sources[i], operands[i]};
    if (settled)
        return (Assumed){settled, facts};
    // The copy is evaluated in the other case too, where the original's operands may have been
    // what kept it from failing.
    bool changed = memcmp(sources, node->sources, node->count * sizeof(Node *)) != 0;
    if (changed && !uir_may_fail(node, sources))
        node = uir_rebuild(given->s, node, sources);
    return (Assumed){node, is_constant(node) ? *facts_of(node) : facts};
}

static Assumed assume(const Assumption *given, Node *node, int depth) {
    given->s->steps_left -= 2;
    Node *decided = decide_by_order(given, node);
    Assumed assumed = {decided ? decided : node, *facts_of(decided ? decided : node)};
    if (!decided && depth && is_transparent(node))
        assumed = assume_operation(given, node, depth);
    uir_narrow(given->condition, given->truth, decided ? decided : node, &assumed.facts);
    if (is_i32(node) && !node->type.length && assumed.facts.low == assumed.facts.high)
        assumed.node = uir_integer(given->s, (int64_t)assumed.facts.low);
    return assumed;
}

static Node *assuming(Simplifier *s, Node *condition, bool truth, Node *node) {
    return assume(&(Assumption){s, condition, truth}, node, ASSUME_DEPTH).node;
}

typedef struct {
    Node *nodes[MAX_CONDITIONS];
    uint32_t count;
} Conditions;

static void add_condition(Conditions *found, Node *condition) {
    for (uint32_t i = 0; i < found->count; i++)
        if (found->nodes[i] == condition)
            return;
    if (found->count < MAX_CONDITIONS && !is_constant(condition))
        found->nodes[found->count++] = condition;
}

// Finds the conditions that are exactly `depth` operations below the node.
static void find_conditions(Simplifier *s, Node *node, int depth, Conditions *found) {
    s->steps_left--;
    if (!depth && node->type.dtype == DTYPE_BOOL && !node->type.length)
        add_condition(found, node);
    if (!depth && node->op == UOP_MAX && is_i32(node))
        add_condition(found, uir_binary(s, UOP_CMPLT, node->sources[0], node->sources[1]));
    for (uint32_t i = 0; depth && is_transparent(node) && i < node->count; i++)
        find_conditions(s, node->sources[i], depth - 1, found);
}

void uir_propose_cases(Simplifier *s, Node *node) {
    Conditions found = {0};
    for (int depth = 1; depth <= SEARCH_DEPTH; depth++)
        find_conditions(s, node, depth, &found);
    for (uint32_t i = 0; i < found.count; i++) {
        Node *condition = found.nodes[i];
        Node *if_true = assuming(s, condition, true, node);
        Node *if_false = assuming(s, condition, false, node);
        uir_propose(s, uir_where(s, condition, if_true, if_false));
        // One case may serve for both.
        if (assuming(s, condition, true, if_false) == if_true)
            uir_propose(s, if_false);
        if (assuming(s, condition, false, if_true) == if_false)
            uir_propose(s, if_true);
    }
}

// Arms that differ in one operand become one operation on a choice. Both arms were evaluated, so
// that operation cannot fail.
static void hoist(Simplifier *s, Node *condition, Node *a, const Node *b, bool swapped) {
    Node *sources[UOP_MAX_ARITY] = {0};
    uint32_t differences = 0, at = 0;
    for (uint32_t i = 0; i < a->count; i++)
        if ((sources[i] = a->sources[i]) != b->sources[i ^ swapped]) {
            differences++;
            at = i;
        }
    if (differences != 1)
        return;
    Node *other = b->sources[at ^ swapped];
    if (!type_equal(a->sources[at]->type, other->type) || other->type.length ||
        (a->op == UOP_CALL && at == 0))
        return;
    sources[at] = uir_where(s, condition, a->sources[at], other);
    uir_propose(s, uir_rebuild(s, a, sources));
}

void uir_propose_hoisting(Simplifier *s, Node *node) {
    if (node->op != UOP_WHERE)
        return;
    Node *a = node->sources[1], *b = node->sources[2];
    if (a->op != b->op || a->count != b->count || a->count > UOP_MAX_ARITY)
        return;
    hoist(s, node->sources[0], a, b, false);
    if (uir_ops[a->op].commutative)
        hoist(s, node->sources[0], a, b, true);
}
