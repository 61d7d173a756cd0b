// The simplifier's plan. A few passes bring any program close to its best in linear time. Then a
// best-first search over whole programs tries the changes that only pay in combination. It keeps
// the smallest program seen, starting with the one given, so stopping early is always safe.
#include "uir/simplify/simplifier.h"
#include "uir/simplify/simplify.h"

enum {
    STEPS = 6 << 20,
    STEPS_PER_NODE = 256,
    PROBES_PER_STEP = 8,   // of the graph's table, whatever its keys
    MAX_SEARCHED = 2000,   // operations in a program
    MAX_QUEUED = 4096,     // programs
    MAX_DETOUR = 2,        // operations more than the best program has
    MAX_IDLE_ROUNDS = 100, // without a better program
};

typedef struct {
    Node *root;
    uint32_t count;
} Candidate;

typedef struct {
    Simplifier *s;
    Candidate best;
    LIST(Candidate) queue;
    Nodes order;
    uint32_t idle_rounds;
} Search;

static void consider(Search *search, Node *root) {
    if (root->notes->queued)
        return;
    root->notes->queued = true;
    Candidate candidate = {root, uir_count(search->s, root)};
    if (candidate.count < search->best.count) {
        search->best = candidate;
        search->queue.count = search->idle_rounds = 0;
    }
    if (candidate.count - search->best.count <= MAX_DETOUR && search->queue.count < MAX_QUEUED)
        LIST_PUSH(search->s->arena, &search->queue, candidate);
}

// The oldest of the smallest.
static Node *take_next(Search *search) {
    Candidate *next = search->queue.items;
    LIST_EACH (candidate, search->queue)
        if (candidate->count < next->count)
            next = candidate;
    Node *root = next->root;
    search->queue.count--;
    memmove(next, next + 1,
            (size_t)(search->queue.items + search->queue.count - next) * sizeof *next);
    return root;
}

static void consider_move(Search *search, Node *root, bool thorough) {
    consider(search, root);
    if (thorough)
        consider(search, uir_improve(search->s, root));
}

// A thorough round follows each move with uir_improve, which sees past a costly first step.
static void explore(Search *search, Node *root, bool thorough) {
    Simplifier *s = search->s;
    uint32_t best_before = search->best.count;
    consider(search, uir_improve(s, root));
    if (uir_walk(s, root, WALK_EVERYTHING, UINT32_MAX, &search->order) == UINT32_MAX)
        return;
    LIST_EACH (item, search->order) {
        Node *node = *item;
        if (search->best.count < best_before || must_stop(s))
            return;
        if (node->op == UOP_CALL)
            consider_move(search, uir_inline_all(s, root, node->sources[0]), true);
        const Notes *notes = uir_find_alternatives(s, node);
        for (uint32_t i = 0; i < notes->alternative_count && !must_stop(s); i++)
            consider_move(search, uir_replace(s, &search->order, node, notes->alternatives[i]),
                          thorough);
    }
}

// Inlining everything may only make a large program, so it gets half of the steps that are left.
static void try_inlining(Search *search, Node *root) {
    Simplifier *s = search->s;
    int64_t reserved = s->steps_left / 2;
    s->steps_left -= reserved;
    Node *inlined = uir_inline_all(s, root, NULL);
    if (inlined != root) {
        consider(search, uir_collect_all(s, inlined));
        consider(search, uir_improve(s, inlined));
    }
    s->steps_left += reserved;
}

static Candidate find_smallest(Simplifier *s, Node *root) {
    Search search = {s, .best = {root, UINT32_MAX}};
    consider(&search, root);
    // On a tie, the reduced form is the one to print.
    Node *reduced = uir_reduce_all(s, root);
    if (uir_count(s, reduced) == search.best.count)
        search.best.root = reduced;
    consider(&search, reduced);
    consider(&search, uir_collect_all(s, reduced));
    try_inlining(&search, reduced);
    consider(&search, uir_improve(s, search.best.root));
    consider(&search, uir_improve(s, reduced));
    while (search.queue.count && search.best.count && search.best.count <= MAX_SEARCHED &&
           search.idle_rounds++ < MAX_IDLE_ROUNDS && !must_stop(s))
        explore(&search, take_next(&search), search.idle_rounds == 1);
    return search.best;
}

// In order of id, so that a node's sources have their facts before it.
static bool annotate_graph(Simplifier *s) {
    const Graph *graph = s->graph;
    Node **nodes = ARENA_ARRAY(s->arena, Node *, graph->node_count);
    if (!nodes)
        return false;
    for (uint32_t i = 0; i < graph->table.capacity; i++) {
        Node *node = graph->table.items[i];
        if (node)
            nodes[node->id] = node;
    }
    for (uint32_t id = 0; id < graph->node_count && !s->arena->exhausted; id++)
        uir_annotate(s, nodes[id]);
    return !s->arena->exhausted;
}

void uir_simplify_graph(Graph *graph, Node *out, UirResult *result) {
    Simplifier s = {graph, graph->budget.arena,
                    .steps_left = STEPS + STEPS_PER_NODE * (int64_t)graph->node_count};
    graph->budget.steps_left = PROBES_PER_STEP * s.steps_left;
    uir_load_patterns(&s);
    if (!annotate_graph(&s))
        return;
    result->operations_after = uir_count(&s, find_smallest(&s, out).root);
    if (!s.arena->exhausted)
        uir_print(&result->simplified, &s.order);
}
