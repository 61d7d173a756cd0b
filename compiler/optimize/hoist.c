// Moves work that is the same in every turn to just before its loop. In
//
//     build([100], fn i -> x[i] / sum(x * x))
//
// `x * x` and its sum depend on nothing that the loop changes, so they are computed once.
//
// A move must not make an error appear or change its place. So a node that may fail moves only if
// the loop surely reaches it, and nothing before it in the turn could have failed first. A costly
// node moves only if it is surely reached too, or if it costs no more than reading its operands.
// A counted loop that may take no turns is put under a test of its count, if that lets a costly
// node move. Inner loops are done first, and what leaves them is then considered for the loop
// around them.
//
// The limits on time and memory are not counted as errors here. What has moved is kept for the
// whole loop, and is computed even if the first turn would have failed before it.
#include "bytecode/scalar.h"
#include "compiler/optimize/optimize.h"

enum {
    MAX_DEPTH = 24,         // of the loops that are looked at; each reads all that is inside it
    MAX_ELEMENTS = 1 << 22, // of a tensor that is worth keeping for the whole loop
};

// What it takes for a node to move, from least to most.
typedef enum {
    NEEDS_NOTHING,
    NEEDS_LIKELY, // that a turn usually reaches it
    NEEDS_SURE,   // that the first turn reaches it
    NEEDS_FIRST,  // that, and no effect before it
    NEEDS_TO_STAY,
} Needs;

typedef struct {
    Builder *b;
    uint32_t stamp; // is the `mark` of each value that stays in the loop at hand
    Needs allowed;  // the most that the present place meets
} Hoister;

// A tensor may be made with the sizes of another, without using that other. It is then safe only
// after the other's instruction has checked them.
static bool has_unchecked_size(const Node *node) {
    if (node->op != OP_FILL && node->op != OP_SPREAD && node->op != OP_RANGE)
        return false;
    IR_EACH (size, ir_range(node->operands, 1, node->operands.count))
        if (ir_bounds(*size).low < 0)
            return true;
    return false;
}

static Needs instruction_needs(const Node *node) {
    if (ir_is_call(node) || node->op >= OPCODE_COUNT || node->op == OP_SHOW ||
        node->op == OP_LOAD_GLOBAL || node->op == OP_STORE_GLOBAL)
        return NEEDS_TO_STAY;
    if ((opcode_table[node->op].traits & OPCODE_FAILS && !node->is_safe) ||
        has_unchecked_size(node))
        return NEEDS_FIRST;
    bool reads_tensor = false, is_larger = node->rank > 0;
    IR_EACH (operand, node->operands) {
        reads_tensor |= (*operand)->rank > 0;
        is_larger &= (*operand)->rank < node->rank;
    }
    if (node->op == OP_SIZE || node->op == OP_INDEX || node->op == OP_RESHAPE ||
        node->op == OP_MAKE_TUPLE || node->op == OP_PUSH_TENSOR || (!reads_tensor && !node->rank))
        return NEEDS_NOTHING;
    bool is_product = (node->op == OP_DOT || node->op == OP_DOT_TIMES) && node->rank > 1;
    return is_larger || is_product ? NEEDS_SURE : NEEDS_LIKELY;
}

static Needs more(Needs a, Needs b) {
    return a > b ? a : b;
}

// In a function that is only being made, nothing runs, and all that counts is what it uses.
static Needs needs_of(const Hoister *h, const Node *node, bool runs) {
    IR_EACH (operand, node->operands)
        if ((*operand)->mark == h->stamp)
            return NEEDS_TO_STAY;
    if (!ir_has_block(node))
        return !runs || node->op == IR_BREAK ? NEEDS_NOTHING : instruction_needs(node);
    Needs needs = runs && node->op == IR_LOOP ? NEEDS_SURE : NEEDS_NOTHING;
    IR_EACH (inner, *ir_block(node)) {
        needs = more(needs, needs_of(h, *inner, runs && node->op != IR_LAMBDA));
        if (needs == NEEDS_TO_STAY)
            break;
    }
    return needs;
}

// A tensor that is made to be overwritten would only have to be copied in each turn.
static bool is_worth_moving(Node **place) {
    IR_EACH (value, ir_definitions(place))
        if ((*value)->op == OP_FILL || (*value)->is_spent || ir_known_count(*value) > MAX_ELEMENTS)
            return false;
    return true;
}

static void set_marks(Nodes nodes, uint32_t mark) {
    IR_EACH (node, nodes)
        (*node)->mark = mark;
}

static void allow_at_most(Hoister *h, Needs needs) {
    h->allowed = h->allowed < needs ? h->allowed : needs;
}

static void extract(Hoister *h, Nodes *block, bool is_turn);

// An arm that goes on to the next turn is the loop's main path, and any other may be rare.
static void extract_inside(Hoister *h, Node *node, bool is_turn) {
    Needs allowed = h->allowed;
    if (ir_has_region(node))
        set_marks(node->region->parameters, h->stamp);
    bool is_main = is_turn && node->op == IR_WHEN && ir_last(*node->arm)->op == IR_REPEAT;
    allow_at_most(h, is_main ? NEEDS_LIKELY : NEEDS_NOTHING);
    extract(h, ir_block(node), is_main);
    h->allowed = allowed;
}

// The FILL that a loop starts from is not moved by itself, so the loop takes a copy of it along.
static bool move_loop(Hoister *h, Node *loop) {
    Nodes own = loop->operands, fills = {builder_nodes(h->b, own.count).items, 0};
    Needs needs = NEEDS_NOTHING;
    loop->operands = builder_copy(h->b, own.items, own.count);
    IR_EACH (start, loop->operands) {
        if ((*start)->op != OP_FILL || (*start)->mark != h->stamp)
            continue;
        needs = more(needs, needs_of(h, *start, true));
        if (ir_known_count(*start) < 0) // its sizes are safe only after their check
            needs = more(needs, NEEDS_FIRST);
        Node *copy = builder_node(h->b, OP_FILL, (*start)->operands, (*start)->span);
        uint32_t id = copy->id;
        *copy = **start;
        copy->id = id;
        copy->mark = 0;
        *start = fills.items[fills.count++] = copy;
    }
    if (more(needs, needs_of(h, loop, true)) > h->allowed) {
        loop->operands = own;
        return false;
    }
    IR_EACH (fill, fills)
        builder_keep(h->b, *fill);
    return true;
}

static bool can_move(Hoister *h, Node **place) {
    if (ir_has_arm(*place) || ir_is_terminator(*place) || !is_worth_moving(place))
        return false;
    if ((*place)->op == IR_LOOP)
        return h->allowed >= NEEDS_SURE && move_loop(h, *place);
    return needs_of(h, *place, true) <= h->allowed;
}

// Places what can leave the block in the builder's open one, and keeps the rest.
static void extract(Hoister *h, Nodes *block, bool is_turn) {
    uint32_t count = 0;
    IR_EACH (place, *block) {
        Node *node = *place;
        if (can_move(h, place)) {
            set_marks(ir_definitions(place), 0);
            builder_keep(h->b, node);
            continue;
        }
        if (ir_has_arm(node) || (node->op == IR_REGION && !node->region->repeats))
            extract_inside(h, node, is_turn);
        if (ir_has_arm(node))
            allow_at_most(h, is_turn && ir_last(*block)->op == IR_REPEAT ? NEEDS_LIKELY
                                                                         : NEEDS_NOTHING);
        else if (ir_has_effect(node))
            allow_at_most(h, h->allowed > NEEDS_LIKELY ? NEEDS_SURE : NEEDS_LIKELY);
        set_marks(ir_definitions(place), h->stamp);
        block->items[count++] = node;
    }
    block->count = count;
}

static Hoister begin(Builder *b, const Node *loop, Needs allowed) {
    // No position or earlier stamp is as large as this one.
    Hoister h = {b, UINT32_MAX - 1 - b->node_count++, allowed};
    set_marks(loop->region->parameters, h.stamp);
    return h;
}

static void hoist_from(Builder *b, Node *loop, Needs allowed) {
    Hoister h = begin(b, loop, allowed);
    extract(&h, &loop->region->body, true);
    builder_keep(b, loop);
}

// ---- Counted loops that may take no turns

static bool is_costly(const Node *node) {
    bool reads_tensor = node->op == IR_LOOP || node->rank > 0;
    IR_EACH (operand, node->operands)
        reads_tensor |= (*operand)->rank > 0;
    return reads_tensor && node->op != OP_INDEX && node->op != OP_FILL;
}

// Whether something costly could move if only the loop were sure to run.
static bool deserves_guard(Builder *b, const Node *loop) {
    IR_EACH (start, loop->operands)
        if ((*start)->op == OP_PUSH_UNIT)
            return false;
    Hoister h = begin(b, loop, NEEDS_FIRST);
    IR_EACH (place, loop->region->body) {
        Needs needs = needs_of(&h, *place, true);
        if (needs > NEEDS_LIKELY && needs <= h.allowed && is_costly(*place) &&
            is_worth_moving(place))
            return true;
        if (needs > h.allowed && ir_has_effect(*place))
            h.allowed = NEEDS_SURE;
        set_marks(ir_definitions(place), needs > h.allowed ? h.stamp : 0);
    }
    return false;
}

// Puts the loop under `if turns > 0`. That region takes over the loop's results, with their uses.
static void hoist_under_guard(Builder *b, Node *loop) {
    Nodes results = loop->region->results, own = builder_nodes(b, results.count);
    Node *is_idle = BUILDER_APPLY(b, OP_ILE, 0, loop->span, ir_operand(loop, 0), builder_int(b, 0));
    is_idle->uses = 1;
    Scope scope;
    Region *guard = builder_open_region(b, &scope, (Nodes){0}, 0);
    for (uint32_t i = 0; i < own.count; i++) {
        own.items[i] = builder_variable(b, IR_RESULT, loop->region);
        uint32_t id = own.items[i]->id;
        *own.items[i] = *results.items[i];
        own.items[i]->id = id;
        own.items[i]->uses = 1;
        results.items[i]->region = guard;
        results.items[i]->gather = GATHER_LAST;
        results.items[i]->is_replay = false;
        ir_operand(loop, 1 + i)->uses++;
    }
    loop->region->results = own;
    builder_break_if(b, is_idle, builder_copy(b, loop->operands.items + 1, own.count));
    hoist_from(b, loop, NEEDS_FIRST);
    builder_break(b, builder_copy(b, own.items, own.count));
    builder_close_region(b, (Nodes){0});
    guard->results = results;
}

static void hoist_in_block(Builder *b, Nodes *block, Function *function, uint32_t depth) {
    Scope scope;
    builder_open_block(b, &scope, &function->region, function);
    for (uint32_t i = 0; i < block->count && !b->arena->exhausted; i++) {
        Node *node = block->items[i];
        arena_read_ahead(node, ARENA_FORWARD);
        bool is_loop = node->op == IR_LOOP || (node->op == IR_REGION && node->region->repeats);
        if (ir_has_block(node))
            hoist_in_block(b, ir_block(node), function, depth + is_loop);
        if (!is_loop || depth >= MAX_DEPTH || b->arena->exhausted)
            builder_keep(b, node);
        else if (node->op == IR_REGION || ir_bounds(ir_operand(node, 0)).low > 0)
            hoist_from(b, node, NEEDS_FIRST);
        else if (deserves_guard(b, node))
            hoist_under_guard(b, node);
        else
            hoist_from(b, node, NEEDS_LIKELY);
    }
    *block = builder_close_block(b);
}

// The builder's counts are put back, because the nodes that pass through it are not new.
void optimize_hoist(Builder *builder, Function *function) {
    uint32_t placed = builder->placed, effects = builder->effects;
    Function unused = {0};
    builder->origin = (Origin){0};
    hoist_in_block(builder, &function->region.body, &unused, 0);
    builder->placed = placed;
    builder->effects = effects;
}
