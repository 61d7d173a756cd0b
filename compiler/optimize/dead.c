// Dead code elimination. What has an effect is needed, and so is whatever a needed node uses.
//
// A region's parameters and results are followed one by one. So in a `fold` over a pair of which
// only the first item is read afterwards, the second is dropped with all that computes it, even
// though each turn passes it on to the next.
//
// Each block is taken from its end to its start, so the search moves steadily through memory, and
// meets a node's users before the node. A node of a region may still turn out to be needed after it
// has been passed, when another of the region's values does. It is then taken again.
#include "compiler/optimize/optimize.h"

// The `mark` of a node of a block. A parameter or a result has its position there, or FOLLOWED.
enum {
    UNDECIDED, // it is waiting, and nothing has needed it yet
    PASSED,    // it was not needed when its turn came
    NEEDED,
    FOLLOWED = INT32_MAX, // it is needed, and must not be followed twice
};

typedef struct {
    Arena *arena;
    NodeList waiting; // the nodes that are yet to be looked at, the next one last
    uint32_t first_id;
    bool keeps_source;
} Search;

static void need(Search *s, Node *node) {
    if (node->mark == PASSED)
        LIST_PUSH(s->arena, &s->waiting, node);
    if (node->mark < NEEDED)
        node->mark = NEEDED;
}

// A loop's carried parameter and the result at its position are kept or dropped together.
static bool is_kept(const Region *region, uint32_t result) {
    bool is_carried =
        region->node && region->node->op == IR_LOOP && result < ir_carried(region).count;
    return region->results.items[result]->uses ||
           (is_carried && region->parameters.items[1 + result]->uses);
}

static void use(Search *s, Node *node) {
    if (ir_is_constant(node) || node->id < s->first_id)
        return;
    bool is_variable = node->op == IR_PARAMETER || node->op == IR_RESULT;
    if (node->uses++ || node->op == IR_SELF)
        return;
    if (!is_variable) {
        need(s, node);
    } else if (node->region->node) {
        LIST_PUSH(s->arena, &s->waiting, node);
        need(s, node->region->node);
    }
}

static void use_all(Search *s, Nodes nodes) {
    IR_EACH (node, nodes)
        use(s, *node);
}

static void number(Nodes variables) {
    for (uint32_t i = 0; i < variables.count; i++) {
        variables.items[i]->mark = i;
        variables.items[i]->uses = 0;
    }
}

static void scan_block(Search *s, Nodes block, Region *region) {
    IR_EACH (place, block) {
        Node *node = *place;
        arena_read_ahead(node, ARENA_FORWARD);
        bool is_needed = ir_is_terminator(node) || ir_has_arm(node) || ir_has_effect(node) ||
                         (s->keeps_source && node->span.end);
        node->uses = 0;
        node->mark = is_needed ? NEEDED : UNDECIDED;
        LIST_PUSH(s->arena, ir_is_terminator(node) ? &region->exits : &s->waiting, node);
        if (ir_has_region(node)) {
            number(node->region->parameters);
            number(node->region->results);
        } else if (ir_has_arm(node)) {
            scan_block(s, *node->arm, region);
        }
    }
}

static void scan_region(Search *s, Region *region) {
    region->exits = (NodeList){0};
    scan_block(s, region->body, region);
}

static void scan_function(Search *s, Function *function) {
    number(function->region.parameters);
    scan_region(s, &function->region);
    LIST_EACH (exit, function->region.exits)
        use_all(s, (*exit)->operands);
}

static void use_exits(Search *s, const Region *region, int op, uint32_t position) {
    LIST_EACH (exit, region->exits)
        if ((*exit)->op == op)
            use(s, ir_operand(*exit, position));
}

// A region is scanned when it, or one of its results, first comes off the list.
static void enter(Search *s, Node *node) {
    if (node->mark == FOLLOWED)
        return;
    node->mark = FOLLOWED;
    scan_region(s, node->region);
    if (node->op == IR_LOOP)
        use(s, ir_operand(node, 0));
}

// A parameter and a result that are one carried value are followed only once between them.
static void follow_variable(Search *s, Node *variable) {
    const Region *region = variable->region;
    uint32_t position = variable->mark;
    enter(s, region->node);
    if (region->node->op == IR_REGION) {
        if (variable->op == IR_PARAMETER)
            use(s, ir_operand(region->node, position));
        use_exits(s, region, variable->op == IR_PARAMETER ? IR_REPEAT : IR_BREAK, position);
        return;
    }
    if (position == FOLLOWED || (variable->op == IR_PARAMETER && position-- == 0))
        return;
    if (position < ir_carried(region).count)
        region->parameters.items[1 + position]->mark = region->results.items[position]->mark =
            FOLLOWED;
    use(s, ir_operand(region->node, 1 + position));
    use_exits(s, region, IR_BREAK, position);
}

static void follow(Search *s, Node *node) {
    arena_read_ahead(node, ARENA_BACKWARD);
    if (node->op == IR_PARAMETER || node->op == IR_RESULT) {
        follow_variable(s, node);
    } else if (node->mark == UNDECIDED) {
        node->mark = PASSED;
    } else if (node->op == IR_LAMBDA) {
        scan_function(s, node->function);
    } else if (ir_has_region(node)) {
        enter(s, node);
    } else {
        use_all(s, node->operands);
    }
}

// ---- Dropping

// Keeps, of a list with `skipped` items and then one for each result, those of the kept results.
static Nodes for_kept_results(Nodes list, uint32_t skipped, const Region *region) {
    uint32_t count = skipped;
    for (uint32_t i = skipped; i < list.count; i++)
        if (is_kept(region, i - skipped))
            list.items[count++] = list.items[i];
    return (Nodes){list.items, count};
}

static Nodes for_used(Nodes list, Nodes variables) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < list.count; i++)
        if (variables.items[i]->uses)
            list.items[count++] = list.items[i];
    return (Nodes){list.items, count};
}

// A list may be shared with another node, so it is copied before anything is dropped from it.
static Nodes unshared(Arena *arena, Nodes list) {
    Builder b = {.arena = arena};
    return builder_copy(&b, list.items, list.count);
}

static bool uses_all(Nodes variables) {
    IR_EACH (variable, variables)
        if (!(*variable)->uses)
            return false;
    return true;
}

static void drop_variables(Arena *arena, Node *node) {
    Region *region = node->region;
    if (uses_all(region->results) && (node->op == IR_LOOP || uses_all(region->parameters)))
        return;
    LIST_EACH (exit, region->exits) {
        Nodes values = unshared(arena, (*exit)->operands);
        (*exit)->operands = (*exit)->op == IR_BREAK ? for_kept_results(values, 0, region)
                                                    : for_used(values, region->parameters);
    }
    Nodes operands = unshared(arena, node->operands);
    Nodes parameters = unshared(arena, region->parameters);
    Nodes results = for_kept_results(unshared(arena, region->results), 0, region);
    bool is_loop = node->op == IR_LOOP;
    node->operands =
        is_loop ? for_kept_results(operands, 1, region) : for_used(operands, region->parameters);
    region->parameters = is_loop ? for_kept_results(parameters, 1, region)
                                 : for_used(parameters, region->parameters);
    region->results = results;
}

// Returns the size of what is left, as Function counts it.
static uint32_t drop_in_block(Arena *arena, Nodes *block) {
    uint32_t count = 0, size = 0;
    IR_EACH (place, *block) {
        Node *node = *place;
        arena_read_ahead(node, ARENA_FORWARD);
        if (node->mark < NEEDED)
            continue;
        if (ir_has_region(node))
            drop_variables(arena, node);
        uint32_t inner = ir_has_block(node) ? drop_in_block(arena, ir_block(node)) : 0;
        if (node->op == IR_LAMBDA)
            node->function->size = inner;
        size += inner + 1 + node->operands.count / 4;
        node->mark = 0;
        block->items[count++] = node;
    }
    block->count = count;
    return size;
}

void optimize_drop_dead(Arena *arena, Function *function, bool keeps_source) {
    Search s = {arena, .first_id = function->region.first_id, .keeps_source = keeps_source};
    scan_function(&s, function);
    while (s.waiting.count && !arena->exhausted)
        follow(&s, s.waiting.items[--s.waiting.count]);
    if (!arena->exhausted)
        function->size = drop_in_block(arena, &function->region.body);
}
