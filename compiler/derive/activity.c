// Finds the values that need a derivative: those that vary with the function's parameters, and that
// its value varies with. In
//
//     fn x -> let y = exp(x) in if y > 2.0 then sqrt(x) else 1.0
//
// y varies, but only a comparison reads it, so it is not wanted. The value of the `if` is wanted,
// and it may also *rest*, since one branch gives a constant.
//
// Traits spread forwards, and then being wanted spreads backwards. A loop carries both round to its
// start, so each direction is repeated until it finds nothing new.
#include "compiler/derive/deriver.h"

enum {
    SMALL_TENSOR = 64,     // saving one of these in every turn costs little
    ELEMENTS_PER_TURN = 8, // can be saved in about the time of one turn of an inner loop
    NODES_PER_FUEL = 8,    // reading a node costs less than making one
    MAX_SCALE_STEPS = 8,
};

typedef struct {
    Deriver *d;
    bool has_changed;
} Search;

static unsigned traits_of(const Search *s, const Node *value) {
    return deriver_fact(s->d, value)->traits;
}

static void add_traits(Search *s, const Node *value, unsigned traits) {
    Fact *fact = deriver_fact(s->d, value);
    s->has_changed |= (fact->traits | traits) != fact->traits;
    fact->traits |= traits;
}

// ---- Forwards

static void learn(Search *s, const Node *value, unsigned traits) {
    bool is_discrete = value->kind == KIND_INT || value->kind == KIND_BOOL;
    add_traits(s, value, is_discrete ? VALUE_MAY_REST : traits);
}

static void learn_each(Search *s, Nodes variables, Nodes values) {
    for (uint32_t i = 0; i < variables.count; i++)
        learn(s, variables.items[i], traits_of(s, values.items[i]));
}

static bool uses_varying(const Search *s, const Node *node) {
    IR_EACH (operand, node->operands)
        if (traits_of(s, *operand) & VALUE_MAY_VARY)
            return true;
    IR_EACH (inner, ir_has_block(node) ? *ir_block(node) : (Nodes){0})
        if (uses_varying(s, *inner))
            return true;
    return false;
}

// An instruction rests only if all its operands do. It may idle if each of them rests or idles.
static unsigned instruction_traits(const Search *s, const Node *node) {
    if (deriver_is_opaque(node))
        return VALUE_MAY_REST | (uses_varying(s, node) ? VALUE_MAY_VARY | VALUE_IS_HIDDEN : 0);
    unsigned any = 0, all = VALUE_MAY_REST, passed = VALUE_MAY_VARY | VALUE_MAY_IDLE;
    for (uint32_t i = 0; i < node->operands.count; i++) {
        if (!deriver_flows(node, i))
            continue;
        unsigned traits = traits_of(s, ir_operand(node, i));
        any |= traits;
        all &= traits;
        if (!(traits & (VALUE_MAY_REST | VALUE_MAY_IDLE)))
            passed = VALUE_MAY_VARY;
    }
    unsigned table = ir_is_update(node) ? traits_of(s, ir_operand(node, 0)) & VALUE_IS_TABLE : 0;
    return (any & passed) | (all ? all | (any & VALUE_IS_HIDDEN) : 0) | table;
}

// The int that a count seems to grow with. That is n for `n - k`, for `maximum(n, 0)`, and for the
// index of a loop of n turns.
static const Node *scale_of(const Node *count) {
    for (uint32_t steps = 0; steps < MAX_SCALE_STEPS; steps++) {
        const Node *loop = count->op == IR_PARAMETER ? count->region->node : NULL;
        if (loop && loop->op == IR_LOOP && count == loop->region->parameters.items[0])
            count = ir_operand(loop, 0);
        else if (count->op == OP_IADD || count->op == OP_ISUB || count->op == OP_IMAX ||
                 count->op == OP_IMIN)
            count = ir_operand(count, 0);
    }
    return count;
}

// Whether an inner loop seems to run along an axis of a tensor that `loop` carries.
static bool runs_along(const Node *inner, const Node *carried, const Node *loop) {
    const Node *scale = scale_of(ir_operand(inner, 0));
    for (uint32_t axis = 0; carried->sizes && axis < carried->rank; axis++)
        if (carried->sizes[axis] && ir_same(scale, scale_of(carried->sizes[axis])))
            return true;
    return loop->op == IR_LOOP && scale == scale_of(ir_operand(loop, 0));
}

// How many turns the loops in a block take at most, and how deep those nest that run along a
// tensor.
typedef struct {
    int64_t turns;
    uint32_t depth;
} Nest;

static Nest largest_nest(Nodes block, const Node *carried, const Node *loop) {
    Nest most = {1, 0};
    IR_EACH (place, block) {
        if (!ir_has_block(*place))
            continue;
        Nest nest = largest_nest(*ir_block(*place), carried, loop);
        if ((*place)->op == IR_LOOP) {
            nest.depth += runs_along(*place, carried, loop);
            if (__builtin_mul_overflow(nest.turns, ir_bounds(ir_operand(*place, 0)).high,
                                       &nest.turns))
                nest.turns = INT64_MAX;
        }
        most.turns = nest.turns > most.turns ? nest.turns : most.turns;
        most.depth = nest.depth > most.depth ? nest.depth : most.depth;
    }
    return most;
}

// A tensor that is updated in place is no table if it is cheap to save, or if each turn seems to
// pass over all of it anyway.
static bool is_table(const Node *carried, const Node *loop) {
    if (!carried->is_spent)
        return false;
    int64_t count = ir_known_count(carried);
    Nest nest = largest_nest(loop->region->body, carried, loop);
    if (count >= 0 && count <= SMALL_TENSOR)
        return false;
    return count < 0 || nest.turns == INT64_MAX ? nest.depth < carried->rank
                                                : nest.turns < count / ELEMENTS_PER_TURN;
}

static void spread_in_block(Search *s, Nodes block, const Region *region);

static void spread_in_loop(Search *s, const Node *loop) {
    const Region *region = loop->region;
    Nodes carried = ir_carried(region), starts = ir_range(loop->operands, 1, loop->operands.count);
    Nodes values = ir_last(region->body)->operands;
    learn(s, region->parameters.items[0], VALUE_MAY_REST);
    learn_each(s, carried, starts);
    IR_EACH (value, carried)
        learn(s, *value, is_table(*value, loop) ? VALUE_IS_TABLE : 0);
    spread_in_block(s, ir_range(region->body, 0, region->body.count - 1), region);
    for (uint32_t i = 0; i < carried.count; i++)
        learn(s, carried.items[i], traits_of(s, values.items[i]) & ~VALUE_IS_TABLE);
    bool may_be_empty = ir_bounds(ir_operand(loop, 0)).low <= 0;
    for (uint32_t i = 0; i < values.count; i++) {
        const Node *result = region->results.items[i];
        unsigned start = traits_of(s, starts.items[i]),
                 value = traits_of(s, values.items[i]) & ~VALUE_IS_TABLE;
        if (result->gather == GATHER_LAST)
            learn(s, result, value | (start & (may_be_empty ? ~0U : VALUE_IS_TABLE)));
        else if (result->gather == GATHER_STACK)
            learn(s, result, value | (may_be_empty ? VALUE_MAY_IDLE : 0));
        else
            learn(s, result,
                  ((start | value) & (VALUE_MAY_VARY | VALUE_IS_HIDDEN | VALUE_MAY_IDLE)) |
                      (start & (may_be_empty ? start : value) & VALUE_MAY_REST));
    }
}

static void spread_through_function(Search *s, const Node *node) {
    const Region *region = deriver_followed(s->d, node);
    if (node->op == OP_CALL) {
        learn_each(s, region->parameters, node->operands);
        learn(s, node, traits_of(s, region->results.items[0]));
        return;
    }
    spread_in_block(s, region->body, region);
    learn(s, node, instruction_traits(s, node)); // for any closure that calls it
    if (node->function->self)
        learn(s, node->function->self, traits_of(s, node));
}

static void spread_in_block(Search *s, Nodes block, const Region *region) {
    IR_EACH (place, block) {
        const Node *node = *place;
        if (ir_is_terminator(node)) {
            learn_each(s, node->op == IR_BREAK ? region->results : region->parameters,
                       node->operands);
        } else if (ir_has_arm(node)) {
            spread_in_block(s, *node->arm, region);
        } else if (node->op == IR_REGION) {
            learn_each(s, node->region->parameters, node->operands);
            IR_EACH (parameter, node->region->parameters)
                learn(s, *parameter, is_table(*parameter, node) ? VALUE_IS_TABLE : 0);
            spread_in_block(s, node->region->body, node->region);
        } else if (node->op == IR_LOOP) {
            spread_in_loop(s, node);
        } else if (deriver_followed(s->d, node)) {
            spread_through_function(s, node);
        } else {
            learn(s, node, instruction_traits(s, node));
        }
    }
}

// ---- Backwards

static void want(Search *s, const Node *value) {
    if (traits_of(s, value) & VALUE_MAY_VARY)
        add_traits(s, value, VALUE_IS_WANTED);
}

static void want_each(Search *s, Nodes variables, Nodes values) {
    for (uint32_t i = 0; i < variables.count && i < values.count; i++)
        if (deriver_wants(s->d, variables.items[i]))
            want(s, values.items[i]);
}

static void want_all_used(Search *s, const Node *node) {
    IR_EACH (operand, node->operands)
        want(s, *operand);
    IR_EACH (inner, ir_has_block(node) ? *ir_block(node) : (Nodes){0})
        want_all_used(s, *inner);
}

static void want_in_block(Search *s, Nodes block, const Region *region);

static void want_in_loop(Search *s, const Node *loop) {
    const Region *region = loop->region;
    Nodes carried = ir_carried(region), starts = ir_range(loop->operands, 1, loop->operands.count);
    want_each(s, region->results, carried);
    want_each(s, carried, ir_last(region->body)->operands);
    want_in_block(s, region->body, region);
    want_each(s, carried, starts);
    want_each(s, region->results, starts);
}

static void want_through_function(Search *s, const Node *node) {
    const Region *region = deriver_followed(s->d, node);
    if (node->op == IR_LAMBDA) {
        want_in_block(s, region->body, region);
    } else if (deriver_wants(s->d, node)) {
        want(s, region->results.items[0]);
        want_each(s, region->parameters, node->operands);
    }
}

static void want_in_block(Search *s, Nodes block, const Region *region) {
    for (uint32_t i = block.count; i-- > 0;) {
        const Node *node = block.items[i];
        if (ir_is_terminator(node)) {
            want_each(s, node->op == IR_BREAK ? region->results : region->parameters,
                      node->operands);
        } else if (ir_has_arm(node)) {
            want_in_block(s, *node->arm, region);
        } else if (node->op == IR_REGION) {
            want_in_block(s, node->region->body, node->region);
            want_each(s, node->region->parameters, node->operands);
        } else if (node->op == IR_LOOP) {
            want_in_loop(s, node);
        } else if (deriver_followed(s->d, node)) {
            want_through_function(s, node);
        } else if (deriver_wants(s->d, node) && deriver_is_opaque(node)) {
            want_all_used(s, node);
        } else if (deriver_wants(s->d, node)) {
            for (uint32_t k = 0; k < node->operands.count; k++)
                if (deriver_flows(node, k))
                    want(s, ir_operand(node, k));
        }
    }
}

static void repeat(Deriver *d, void (*pass)(Search *, Nodes, const Region *)) {
    const Region *region = &d->function->region;
    for (Search s = {d, true}; s.has_changed && !deriver_is_stuck(d);) {
        s.has_changed = false;
        pass(&s, region->body, region);
        d->r->fuel -= 1 + d->function->size / NODES_PER_FUEL;
    }
}

void deriver_find_activity(Deriver *d) {
    const Region *region = &d->function->region;
    d->fact_count = d->b->node_count - region->first_id;
    d->facts = ARENA_ARRAY(d->b->arena, Fact, d->fact_count);
    if (!d->facts)
        return;
    if (d->is_forward)
        deriver_find_followed(d, region->body);
    Search s = {d, false};
    IR_EACH (parameter, region->parameters)
        learn(&s, *parameter, VALUE_MAY_VARY);
    repeat(d, spread_in_block);
    IR_EACH (result, region->results)
        want(&s, *result);
    repeat(d, want_in_block);
}

// ---- Questions

bool deriver_wants_node(Deriver *d, Node *node) {
    if (node->op == IR_LAMBDA && deriver_followed(d, node))
        return deriver_wants(d, node->function->region.results.items[0]);
    IR_EACH (value, ir_definitions(&node))
        if (deriver_wants(d, *value))
            return true;
    return false;
}

static void stamp_all(Deriver *d, Nodes values) {
    IR_EACH (value, values)
        deriver_fact(d, *value)->stamp = d->stamp;
}

// The nodes of a closure have no facts of their own, so there every use counts.
static void collect_inputs(Deriver *d, Nodes nodes, bool is_in_closure, NodeList *inputs) {
    IR_EACH (place, nodes) {
        Node *node = *place;
        if (!is_in_closure && !ir_has_arm(node) && !ir_is_terminator(node) &&
            !deriver_wants_node(d, node))
            continue;
        IR_EACH (operand, node->operands) {
            if (deriver_wants(d, *operand) && deriver_fact(d, *operand)->stamp != d->stamp)
                LIST_PUSH(d->b->arena, inputs, *operand);
            stamp_all(d, (Nodes){operand, 1});
        }
        if (ir_has_region(node))
            stamp_all(d, node->region->parameters);
        if (ir_has_block(node))
            collect_inputs(d, *ir_block(node), is_in_closure || node->op == IR_LAMBDA, inputs);
        stamp_all(d, ir_definitions(place));
    }
}

Nodes deriver_inputs(Deriver *d, Nodes nodes) {
    NodeList inputs = {0};
    d->stamp++;
    collect_inputs(d, nodes, false, &inputs);
    d->has_failed |= inputs.count >= IR_MAX_WIDTH / 2;
    return (Nodes){inputs.items, d->has_failed ? 0 : inputs.count};
}
