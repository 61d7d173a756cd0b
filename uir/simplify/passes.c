// Walks and rewrites of a whole graph. None recurses.
#include "uir/simplify/simplifier.h"

enum { MAX_CHANGES_AT_A_NODE = 8 };

static bool visit(Simplifier *s, Node *node, WalkScope scope) {
    s->steps_left--;
    if (node->notes->mark == s->mark)
        return true;
    node->notes->mark = s->mark;
    bool skips_body = node->op == UOP_CALL && scope == WALK_OUTSIDE_BODIES;
    return LIST_PUSH(s->arena, &s->visits, (Visit){node, skips_body});
}

uint32_t uir_walk(Simplifier *s, Node *root, WalkScope scope, uint32_t limit, Nodes *order) {
    uint32_t operations = 0;
    s->mark++;
    s->visits.count = order->count = 0;
    bool going = visit(s, root, scope);
    while (going && s->visits.count) {
        Visit *top = &s->visits.items[s->visits.count - 1];
        if (top->next_source < top->node->count) {
            going = visit(s, top->node->sources[top->next_source++], scope) &&
                    order->count + s->visits.count <= limit;
        } else {
            operations += uop_is_counted(top->node->op);
            going = LIST_PUSH(s->arena, order, top->node);
            s->visits.count--;
        }
    }
    return going ? operations : UINT32_MAX;
}

uint32_t uir_count(Simplifier *s, Node *root) {
    return uir_walk(s, root, WALK_EVERYTHING, UINT32_MAX, &s->order);
}

void uir_propose(Simplifier *s, Node *alternative) {
    LIST_EACH (known, s->proposals)
        if (*known == alternative)
            return;
    if (alternative && s->proposals.count <= MAX_ALTERNATIVES)
        LIST_PUSH(s->arena, &s->proposals, alternative);
}

const Notes *uir_find_alternatives(Simplifier *s, Node *node) {
    static void (*const proposers[])(Simplifier *, Node *) = {
        uir_propose_calls,       uir_propose_vectors, uir_propose_quotients, uir_propose_sums,
        uir_propose_comparisons, uir_propose_chains,  uir_propose_hoisting,  uir_propose_cases,
        uir_propose_patterns,    uir_propose_tables};
    Notes *notes = node->notes;
    if (notes->proposed || !node->count || must_stop(s))
        return notes;
    notes->proposed = true;
    s->proposals.count = 0;
    uir_propose(s, node); // first, so that it is not taken for an alternative to itself
    for (size_t i = 0; i < COUNT_OF(proposers) && !must_stop(s); i++)
        proposers[i](s, node);
    uint32_t count = s->proposals.count - 1;
    if ((notes->alternatives = ARENA_ARRAY(s->arena, Node *, count))) {
        memcpy(notes->alternatives, s->proposals.items + 1, count * sizeof(Node *));
        notes->alternative_count = count;
    }
    return notes;
}

// The node on the images of its sources. NULL if the pass must be abandoned.
static Node *on_images(Simplifier *s, Node *node) {
    bool changed = false;
    s->operands.count = 0;
    s->steps_left--;
    for (uint32_t i = 0; i < node->count; i++) {
        changed |= node->sources[i]->notes->image != node->sources[i];
        LIST_PUSH(s->arena, &s->operands, node->sources[i]->notes->image);
    }
    if (budget_is_spent(&s->graph->budget))
        return NULL;
    return !changed && node->notes->reduced ? node->notes->reduced
                                            : uir_rebuild(s, node, s->operands.items);
}

// Chooses a node's image, given the node on the images of its sources.
typedef Node *Rewrite(Simplifier *s, const Node *node, Node *rebuilt, const void *context);

static Node *rewrite_in_order(Simplifier *s, const Nodes *order, Rewrite *rewrite,
                              const void *context) {
    Node *root = order->items[order->count - 1];
    LIST_EACH (item, *order) {
        Node *rebuilt = on_images(s, *item);
        if (!rebuilt)
            return root;
        (*item)->notes->image = rewrite ? rewrite(s, *item, rebuilt, context) : rebuilt;
    }
    return root->notes->image;
}

static Node *rewrite_all(Simplifier *s, Node *root, Rewrite *rewrite, const void *context) {
    if (must_stop(s) || uir_count(s, root) == UINT32_MAX)
        return root;
    return rewrite_in_order(s, &s->order, rewrite, context);
}

typedef struct {
    const Node *old;
    Node *replacement;
} Replacement;

static Node *replace(Simplifier *s, const Node *node, Node *rebuilt, const void *context) {
    const Replacement *change = context;
    (void)s;
    return node == change->old ? change->replacement : rebuilt;
}

Node *uir_replace(Simplifier *s, const Nodes *order, const Node *old, Node *replacement) {
    return rewrite_in_order(s, order, replace, &(Replacement){old, replacement});
}

Node *uir_reduce_all(Simplifier *s, Node *root) {
    return rewrite_all(s, root, NULL, NULL);
}

static Node *collect(Simplifier *s, const Node *node, Node *rebuilt, const void *context) {
    (void)node, (void)context;
    return must_stop(s) ? rebuilt : uir_collect(s, rebuilt);
}

Node *uir_collect_all(Simplifier *s, Node *root) {
    return rewrite_all(s, root, collect, NULL);
}

// Collecting as it goes keeps nested linear bodies from growing.
static Node *inline_call(Simplifier *s, const Node *node, Node *rebuilt, const void *body) {
    bool wanted = rebuilt->op == UOP_CALL && node->op == UOP_CALL &&
                  (!body || node->sources[0] == body) && !must_stop(s);
    Node *inlined = wanted ? uir_inline(s, rebuilt) : NULL;
    return inlined ? uir_collect(s, inlined) : rebuilt;
}

Node *uir_inline_all(Simplifier *s, Node *root, const Node *body) {
    return rewrite_all(s, root, inline_call, body);
}

// Adds a use of the node, or with -1 takes one away. Returns the change in live operations.
static int64_t use(Simplifier *s, Node *node, int change) {
    int64_t operations = 0;
    s->pending.count = 0;
    LIST_PUSH(s->arena, &s->pending, node);
    while (s->pending.count && !s->arena->exhausted) {
        node = s->pending.items[--s->pending.count];
        s->steps_left--;
        node->notes->uses += change;
        if (node->notes->uses != (change > 0))
            continue;
        operations += uop_is_counted(node->op) ? change : 0;
        for (uint32_t i = 0; i < node->count; i++)
            LIST_PUSH(s->arena, &s->pending, node->sources[i]);
    }
    return operations;
}

static int64_t move_use(Simplifier *s, Node *from, Node *to) {
    int64_t added = use(s, to, 1);
    return added + use(s, from, -1);
}

// The alternative that leaves the fewest live operations, or the node itself.
static Node *best_alternative(Simplifier *s, Node *node) {
    const Notes *notes = uir_find_alternatives(s, node);
    Node *best = node;
    int64_t least = 0;
    for (uint32_t i = 0; i < notes->alternative_count && !must_stop(s); i++) {
        int64_t change = move_use(s, node, notes->alternatives[i]);
        move_use(s, notes->alternatives[i], node);
        if (change < least) {
            least = change;
            best = notes->alternatives[i];
        }
    }
    return best;
}

// An image is kept live by one use for each reference that the rest of the pass will make to it.
static Node *improve(Simplifier *s, const Node *node, Node *image, const void *context) {
    (void)context;
    use(s, image, 1);
    for (uint32_t i = 0; i < node->count; i++)
        use(s, node->sources[i]->notes->image, -1);
    for (int changes = 0; changes < MAX_CHANGES_AT_A_NODE; changes++) {
        Node *better = best_alternative(s, image);
        if (better == image)
            break;
        move_use(s, image, better);
        image = better;
    }
    image->notes->uses += node->notes->fanout - 1;
    return image;
}

static Node *improve_once(Simplifier *s, Node *root) {
    LIST_EACH (item, s->order) {
        (*item)->notes->fanout = *item == root;
        for (uint32_t i = 0; i < (*item)->count; i++)
            (*item)->sources[i]->notes->fanout++;
    }
    root = rewrite_in_order(s, &s->order, improve, NULL);
    if (!budget_is_spent(&s->graph->budget)) // otherwise the pass was abandoned, and is the last
        use(s, root, -1);
    return root;
}

Node *uir_improve(Simplifier *s, Node *root) {
    for (uint32_t count = uir_count(s, root); !must_stop(s);) {
        Node *improved = improve_once(s, root);
        uint32_t fewer = improved == root ? count : uir_count(s, improved);
        if (fewer >= count)
            break;
        root = improved;
        count = fewer;
    }
    return root;
}
