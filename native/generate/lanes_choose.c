// Turns can run side by side if none needs what an earlier one computed. The body may hold
// arithmetic, reads of outer tensors, branches, and inner loops whose length is the same in every
// turn. Only two things may be carried from turn to turn:
//
// - A *chain* is a float that only has something added to it, as `total` does in
//   `fold(n, 0.0, fn (i, total) -> total + f i)`. Each `f i` is computed in a lane, and then the
//   lanes are added in order, so the sum rounds exactly as it would otherwise.
// - An *accumulator* is a tensor that is only added into, as a gradient is. Each of its versions
//   must give way to the next, so that all of them can be the same memory.
#include "bytecode/scalar.h"
#include "native/generate/lanes.h"

enum {
    MAX_ACCUMULATORS = 16,
    MAX_STACKED_ROWS = 1024, // of all the stacks that one turn makes
    MAX_BODY_NODES = 600,
    MIN_TURNS = 4,
};

// The latest version of each accumulator, by its place among the loop's carried values.
typedef struct {
    const Node *of[MAX_ACCUMULATORS];
} Versions;

typedef struct {
    const Node *loop;
    unsigned lanes;
    Versions versions;
    int64_t stacked_rows;
    bool is_costly; // the body divides, calls the math library or loops
    bool has_loop, has_chain, has_accumulator;
    bool has_gather; // it reads or adds into elements that are not adjacent
    // Whether an inner loop is long and could run in lanes by itself, and whether one could not.
    bool has_wide_loop, has_narrow_loop;
    bool has_gathering_loop; // one that could would gather
    bool is_in_wide_loop;    // the inner loop at hand has been weighed with all that it holds
} Trial;

static bool is_inside(const Trial *t, const Node *node) {
    return !ir_is_static(node) && fact_of(node)->position >= fact_of(t->loop)->position;
}

static Spread spread_of(const Trial *t, const Node *node) {
    return is_inside(t, node) ? fact_of(node)->spread : SPREAD_SAME;
}

static bool is_scalar(const Node *node) {
    return node->kind == KIND_INT || node->kind == KIND_FLOAT || node->kind == KIND_BOOL;
}

static Spread widest_spread(const Trial *t, Nodes values) {
    Spread widest = SPREAD_SAME;
    IR_EACH (value, values)
        widest = spread_of(t, *value) > widest ? spread_of(t, *value) : widest;
    return widest;
}

static bool are_scalars(Nodes values) {
    IR_EACH (value, values)
        if (!is_scalar(*value))
            return false;
    return true;
}

// Returns which accumulator has this node as its latest version, or -1.
static int find_version(const Trial *t, const Node *node) {
    for (int i = 0; i < MAX_ACCUMULATORS; i++)
        if (t->versions.of[i] == node)
            return i;
    return -1;
}

static bool set_version(Trial *t, int accumulator, const Node *node) {
    if (accumulator < 0)
        return false;
    t->versions.of[accumulator] = node;
    fact_of(node)->accumulator = ir_carried(t->loop->region).items[accumulator];
    return true;
}

static bool is_inner_stack(const Node *node) {
    return node->op == IR_RESULT && node->gather == GATHER_STACK;
}

// The subscripts start at operand `first`.
static void note_subscripts(Trial *t, const Node *node, uint32_t first) {
    for (uint32_t i = first; i < node->operands.count; i++)
        t->has_gather |= spread_of(t, ir_operand(node, i)) >
                         (i + 1 < node->operands.count ? SPREAD_SAME : SPREAD_STEPS);
}

static bool try_instruction(Trial *t, const Node *node) {
    Fact *fact = fact_of(node);
    Spread spread = widest_spread(t, node->operands);
    fact->spread = spread == SPREAD_SAME ? SPREAD_SAME : SPREAD_ANY;
    switch (node->op) {
    case OP_FILL: // it only gives an inner stack its size
        return fact->users.count == 1 && fact->users.items[0].node->op == IR_LOOP &&
               ir_known_count(node) >= 0;
    case OP_SIZE: return ir_operand(node, 0)->rank && !is_inside(t, ir_operand(node, 0));
    case OP_INDEX: {
        const Node *tensor = ir_operand(node, 0);
        Nodes indices = ir_range(node->operands, 1, node->operands.count);
        note_subscripts(t, node, 1);
        return !is_inside(t, tensor) ||
               (is_inner_stack(tensor) && widest_spread(t, indices) == SPREAD_SAME);
    }
    case OP_INDEX_ADD:
        note_subscripts(t, node, 2);
        return widest_spread(t, ir_range(node->operands, 2, node->operands.count)) != SPREAD_ANY &&
               set_version(t, find_version(t, ir_operand(node, 0)), node);
    case OP_IADD:
    case OP_ISUB:
    case OP_CHECK_INDEX: fact->spread = spread; return are_scalars(node->operands);
    case OP_IMUL:
        if (ir_is_constant(ir_operand(node, 0)) || ir_is_constant(ir_operand(node, 1)))
            fact->spread = spread;
        return are_scalars(node->operands);
    case OP_IDIV:
    case OP_IMOD: // no processor divides a vector of ints
        return are_scalars(node->operands) &&
               (spread == SPREAD_SAME || ir_is_constant(ir_operand(node, 1)));
    case OP_CALL:
    case OP_FIELD:
    case OP_PRINT:
    case OP_SHOW: return false;
    default: break;
    }
    if (node->op >= OPCODE_COUNT || !is_scalar(node) || !are_scalars(node->operands))
        return false;
    t->is_costly |=
        scalar_cost(node->op) != COST_CHEAP || node->op == OP_TDIV || node->op == OP_MSQRT;
    return scalar_is_elementwise(node->op) || opcode_table[node->op].result != RESULT_NUMBER;
}

static bool try_block(Trial *t, Nodes block, const Versions *at_entry);

// Each tensor that leaves a region is the latest version of an accumulator, always the same one,
// and no accumulator that the region has changed is left behind.
static bool try_break(Trial *t, const Node *node, const Versions *at_entry) {
    Nodes results = fact_of(node)->region->results;
    Versions left = t->versions;
    for (uint32_t i = 0; i < results.count; i++) {
        const Node *value = ir_operand(node, i);
        Fact *result = fact_of(results.items[i]);
        if (is_scalar(value) && (is_scalar(results.items[i]) || is_inner_stack(results.items[i])))
            continue;
        int accumulator = find_version(t, value);
        if (accumulator < 0 || results.items[i]->gather != GATHER_LAST ||
            left.of[accumulator] != value ||
            (result->accumulator && result->accumulator != fact_of(value)->accumulator))
            return false;
        result->accumulator = fact_of(value)->accumulator;
        left.of[accumulator] = at_entry->of[accumulator];
    }
    return memcmp(&left, at_entry, sizeof left) == 0;
}

static void adopt_results(Trial *t, Nodes results) {
    IR_EACH (result, results) {
        fact_of(*result)->spread = SPREAD_ANY;
        if (fact_of(*result)->accumulator)
            set_version(t, (int)ir_position(fact_of(*result)->accumulator) - 1, *result);
    }
}

static bool try_region(Trial *t, const Node *node) {
    const Region *region = node->region;
    Versions at_entry = t->versions;
    IR_EACH (result, region->results)
        fact_of(*result)->accumulator = NULL;
    if (region->parameters.count || region->repeats || !try_block(t, region->body, &at_entry))
        return false;
    t->versions = at_entry;
    adopt_results(t, region->results);
    return true;
}

static bool try_loop(Trial *t, const Node *loop);

// Inner loops are the better choice, unless one must keep its order or would read memory worse.
static bool prefers_inner_loops(const Trial *t) {
    return t->has_wide_loop && !t->has_narrow_loop && (!t->has_gathering_loop || t->has_gather);
}

// Returns whether the loop would run in lanes without this one, or all the loops in it would.
static bool weigh_inner_loop(Trial *t, const Node *loop) {
    const Node *turns = ir_operand(loop, 0);
    Trial inner = {.loop = loop, .lanes = t->lanes};
    bool fits = try_loop(&inner, loop), goes_deeper = fits && prefers_inner_loops(&inner);
    bool is_long = turns->op != OP_PUSH_INT || turns->integer >= t->lanes;
    bool is_wide = goes_deeper || (fits && is_long && !inner.has_chain);
    *(is_wide ? &t->has_wide_loop : &t->has_narrow_loop) = true;
    t->has_gathering_loop |= is_wide && (goes_deeper ? inner.has_gathering_loop : inner.has_gather);
    return is_wide;
}

static bool try_inner_loop(Trial *t, const Node *loop) {
    const Region *region = loop->region;
    if (spread_of(t, ir_operand(loop, 0)) != SPREAD_SAME)
        return false;
    bool was_in_wide_loop = t->is_in_wide_loop;
    t->is_in_wide_loop = was_in_wide_loop || weigh_inner_loop(t, loop);
    t->has_loop = t->is_costly = true;
    Versions at_entry = t->versions;
    fact_of(region->parameters.items[0])->spread = SPREAD_SAME;
    for (uint32_t i = 0; i < region->results.count; i++) {
        const Node *result = region->results.items[i], *start = ir_operand(loop, 1 + i);
        fact_of(result)->accumulator = NULL;
        if (result->gather == GATHER_STACK) {
            if (result->rank != 1 || ir_known_count(start) < 0 || start->kind != KIND_TENSOR ||
                (t->stacked_rows += ir_known_count(start)) > MAX_STACKED_ROWS)
                return false;
            continue;
        }
        const Node *parameter =
            result->gather == GATHER_LAST ? region->parameters.items[1 + i] : NULL;
        if (parameter)
            fact_of(parameter)->spread = SPREAD_ANY;
        if (is_scalar(result) && is_scalar(start))
            continue;
        if (!parameter || !set_version(t, find_version(t, start), parameter))
            return false;
        fact_of(result)->accumulator = fact_of(parameter)->accumulator;
    }
    Versions at_turn = t->versions;
    if (!try_block(t, region->body, &at_turn))
        return false;
    t->is_in_wide_loop = was_in_wide_loop;
    t->versions = at_entry;
    adopt_results(t, region->results);
    return true;
}

static bool try_block(Trial *t, Nodes block, const Versions *at_entry) {
    IR_EACH (place, block) {
        const Node *node = *place;
        Versions before = t->versions;
        bool fits = false;
        if (node->op == IR_WHEN) {
            fits = try_block(t, *node->arm, at_entry);
            t->versions = before;
        } else if (node->op == IR_BREAK) {
            fits = try_break(t, node, at_entry);
        } else if (node->op == IR_REGION) {
            fits = try_region(t, node);
        } else if (node->op == IR_LOOP) {
            fits = try_inner_loop(t, node);
        } else if (node->op < OPCODE_COUNT) {
            fits = try_instruction(t, node);
        }
        if (!fits)
            return false;
    }
    return true;
}

const Node *lanes_find_chain(const Node *loop, uint32_t position) {
    const Region *region = loop->region;
    const Fact *carried = fact_of(region->parameters.items[1 + position]);
    const Node *link = ir_operand(ir_last(region->body), position);
    if (carried->users.count != 1 || carried->users.items[0].node != link || link->rank ||
        fact_of(link)->users.count != 1)
        return NULL;
    bool is_sum =
        link->op == OP_TADD || (link->op == OP_TSUB && carried->users.items[0].operand == 0);
    return is_sum ? link : NULL;
}

static bool try_loop(Trial *t, const Node *loop) {
    const Region *region = loop->region;
    if (fact_of(loop)->end - fact_of(loop)->position > MAX_BODY_NODES)
        return false;
    fact_of(region->parameters.items[0])->spread = SPREAD_STEPS;
    for (uint32_t i = 0; i < region->results.count; i++) {
        const Node *result = region->results.items[i], *start = ir_operand(loop, 1 + i);
        fact_of(result)->accumulator = NULL;
        if (result->gather != GATHER_LAST) {
            if (result->gather == GATHER_STACK ? start->rank != 1 : result->kind != KIND_FLOAT)
                return false;
        } else if (result->kind == KIND_TENSOR && start->rank && i < MAX_ACCUMULATORS) {
            t->has_accumulator = true;
            set_version(t, (int)i, region->parameters.items[1 + i]);
            fact_of(result)->accumulator = region->parameters.items[1 + i];
        } else if (lanes_find_chain(loop, i)) {
            t->has_chain = true;
        } else {
            return false;
        }
    }
    Versions at_turn = t->versions;
    return try_block(t, region->body, &at_turn);
}

unsigned lanes_choose_width(const Node *loop, unsigned lanes) {
    const Node *turns = ir_operand(loop, 0);
    int64_t known = turns->op == OP_PUSH_INT ? turns->integer : -1;
    Trial t = {.loop = loop, .lanes = lanes};
    // A chain of cheap steps waits for its additions, however its terms are computed.
    if (known == 0 || known == 1 || !try_loop(&t, loop) || prefers_inner_loops(&t) ||
        (!t.is_costly && (t.has_chain || (known > 0 && known < MIN_TURNS))))
        return 0;
    // Several registers' worth of lanes let the processor overlap steps that wait for each other.
    unsigned width = known < 0 ? lanes : t.has_loop || t.has_accumulator ? 4 * lanes : 2 * lanes;
    return known > 0 && known <= width + width / 2 && known <= REGISTER_ELEMENTS ? (unsigned)known
                                                                                 : width;
}
