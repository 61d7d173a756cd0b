// Counted loops whose turns run side by side, each in one lane of a vector. lanes_choose.c says
// which loops can. A value that is the same in every turn stays one number.
//
// Lanes cannot branch apart, so both sides of a branch are computed under a *mask* of the lanes
// that take them. With eight lanes, `build([n], fn i -> if i == 0 then 0.0 else v[i - 1])` becomes
//
//     i      = [0, 1, …, 7] + first
//     taken  = i == 0
//     result = select(taken, 0.0, read v[first - 1 : first + 7] in the lanes that are not taken)
//
// A lane that is not active neither fails nor touches memory. A mask is always a vector.
#include "native/generate/lanes.h"

#include <assert.h>

#include "native/generate/generator.h"

// The variables that an inner region's BREAKs set, lane by lane.
typedef struct {
    const Region *region;
    Term *results;
} Merge;

// An arm with more nodes than this is jumped over when no lane takes it.
enum { LONGEST_UNGUARDED_ARM = 24 };

static void write_block(Generator *g, Nodes block, const Merge *merge);

static Term lane_variable(Generator *g, const Node *node) {
    return write_variable(g->w, type_with_width(passing_type(g, node), g->width));
}

static void bind_lanes(Generator *g, const Node *node, Term variable) {
    const Node *accumulator = node->rank ? fact_of(node)->accumulator : NULL;
    bind(node, accumulator ? item_of(g, accumulator)
                           : item_scalar(g, node->kind, write_get(g->w, variable)));
}

static Term masked(Generator *g, Term condition) {
    return g->mask ? write_binary(g->w, LLVMAnd, g->mask, condition) : condition;
}

static void write_region(Generator *g, const Node *node) {
    Nodes results = node->region->results;
    Merge merge = {node->region, ARENA_ARRAY(g->arena, Term, results.count + 1)};
    for (uint32_t i = 0; i < results.count; i++)
        if (!results.items[i]->rank) {
            merge.results[i] = lane_variable(g, results.items[i]);
            write_set(g->w, merge.results[i],
                      LLVMConstNull(LLVMGetAllocatedType(merge.results[i])));
        }
    Term mask = g->mask;
    write_block(g, node->region->body, &merge);
    g->mask = mask;
    for (uint32_t i = 0; i < results.count; i++)
        bind_lanes(g, results.items[i], merge.results[i]);
}

static void write_break(Generator *g, const Merge *merge) {
    Writer *w = g->w;
    assert(merge); // a loop's own BREAK is not written here
    for (uint32_t i = 0; i < merge->region->results.count; i++) {
        if (!merge->results[i])
            continue;
        Term value = operand_term(g, i, merge->region->results.items[i]->kind);
        if (g->mask)
            value = write_select(w, g->mask, value, write_get(w, merge->results[i]));
        write_set(w, merge->results[i], value);
    }
}

// If all lanes agree, this is an ordinary branch, and the arm goes on to the `end` of its block.
static void write_arm(Generator *g, const Node *node, const Merge *merge, Label end) {
    Writer *w = g->w;
    Term condition = operand_term(g, 0, KIND_BOOL), mask = g->mask;
    bool is_shared = !term_width(condition);
    if (term_is(condition, false))
        return;
    Label after = write_label(w);
    Term rest = is_shared ? mask : masked(g, write_not(w, condition));
    g->mask = is_shared ? mask : masked(g, condition);
    if (is_shared || fact_of(node)->end - fact_of(node)->position > LONGEST_UNGUARDED_ARM)
        write_skip_if(w, write_not(w, is_shared ? condition : write_any(w, g->mask)), after);
    write_block(g, *node->arm, merge);
    write_jump(w, is_shared ? end : after);
    writer_move(w, after);
    g->mask = rest;
}

// ---- Inner loops, which all lanes go through together

typedef struct {
    Term variable;
    Total total;
    Item *stack;
} InnerOutcome;

static InnerOutcome open_inner(Generator *g, const Node *result, const Node *start, int64_t turns) {
    Writer *w = g->w;
    InnerOutcome outcome = {0};
    if (result->gather == GATHER_STACK) {
        int64_t rows = ir_known_count(start);
        outcome.stack = item_dense(g, 1, (Term[]){term_int(w, rows)});
        outcome.stack->lanes = g->width;
        outcome.stack->elements = write_slot(w, (size_t)(rows + 1) * g->width * sizeof(double));
    } else if (result->gather != GATHER_LAST) {
        outcome.total =
            total_open(g, total_operation(result->gather), g->width, result->is_replay ? 0 : turns);
        write_set(w, outcome.total.value, item_term(g, item_of(g, start), KIND_FLOAT));
    } else if (!result->rank) {
        outcome.variable = lane_variable(g, result);
        write_set(w, outcome.variable, item_term(g, item_of(g, start), result->kind));
    }
    return outcome;
}

static void write_inner_loop(Generator *g, const Node *loop) {
    Writer *w = g->w;
    const Region *region = loop->region;
    Nodes results = region->results, carried = ir_carried(region);
    Term turns = operand_term(g, 0, KIND_INT);
    int64_t known_turns = -1;
    term_is_known(turns, &known_turns);
    if (g->mask)
        turns = write_select(w, write_any(w, g->mask), turns, term_int(w, 0));
    InnerOutcome *outcomes = ARENA_ARRAY(g->arena, InnerOutcome, results.count + 1);
    for (uint32_t i = 0; i < results.count; i++)
        outcomes[i] = open_inner(g, results.items[i], ir_operand(loop, 1 + i), known_turns);

    Count count = count_begin(w, term_int(w, 0), turns, 1);
    bind(region->parameters.items[0], item_scalar(g, KIND_INT, count.index));
    for (uint32_t i = 0; i < carried.count; i++)
        bind_lanes(g, carried.items[i], outcomes[i].variable);
    write_block(g, ir_range(region->body, 0, region->body.count - 1), NULL);
    g->node = ir_last(region->body);
    for (uint32_t i = 0; i < results.count; i++) {
        const InnerOutcome *outcome = &outcomes[i];
        if (outcome->variable) {
            write_set(w, outcome->variable, operand_term(g, i, results.items[i]->kind));
        } else if (results.items[i]->gather != GATHER_LAST) {
            Term value = write_splat(w, operand_term(g, i, KIND_FLOAT), g->width);
            Term row = write_times(w, count.index, term_int(w, g->width));
            outcome->stack ? write_store(w, write_element(w, outcome->stack->elements, row), value)
                           : total_add(g, &outcome->total, value);
        }
    }
    count_end(w, count);

    for (uint32_t i = 0; i < results.count; i++) {
        const Node *result = results.items[i];
        if (result->gather == GATHER_LAST)
            bind_lanes(g, result, outcomes[i].variable);
        else if (outcomes[i].stack)
            bind(result, outcomes[i].stack);
        else
            bind(result, item_scalar(g, KIND_FLOAT, total_close(g, &outcomes[i].total)));
    }
}

static void write_block(Generator *g, Nodes block, const Merge *merge) {
    Label end = write_label(g->w);
    IR_EACH (place, block) {
        Node *node = *place;
        g->node = node;
        bool answer;
        if (lanes_settle_test(node, g->turns, &answer))
            bind(node, item_scalar(g, KIND_BOOL, term_bool(g->w, answer)));
        else if (node->op == IR_WHEN)
            write_arm(g, node, merge, end);
        else if (node->op == IR_BREAK)
            write_break(g, merge);
        else if (node->op == IR_REGION)
            write_region(g, node);
        else if (node->op == IR_LOOP)
            write_inner_loop(g, node);
        else if (node->op != OP_FILL && !fact_of(node)->is_link)
            generate_node(g, node);
    }
    write_jump(g->w, end);
    writer_move(g->w, end);
}

// ---- The loop itself

typedef struct {
    const Item *room; // of a stack or an accumulator
    const Node *link; // of a chain, whose value is in `variable`
    Term variable;
    Total total;
} Outcome;

static void extend_chain(Generator *g, const Outcome *outcome, const Node *parameter) {
    Writer *w = g->w;
    const Node *link = outcome->link, *other = ir_operand(link, ir_operand(link, 0) == parameter);
    Term terms = item_term(g, item_of(g, other), KIND_FLOAT), sum = write_get(w, outcome->variable);
    if (g->mask)
        terms = write_select(w, g->mask, terms, term_real(w, link->op == OP_TADD ? -0.0 : 0.0));
    for (unsigned lane = 0; lane < g->width; lane++)
        sum = formula_value(w, link->op, sum, write_lane(w, terms, term_int(w, lane)));
    write_set(w, outcome->variable, sum);
}

static void gather_lanes(Generator *g, const Outcome *outcome, Term first, Term value) {
    Writer *w = g->w;
    value = write_splat(w, value, g->width);
    if (!outcome->room) {
        Term nothing = total_neutral(w, outcome->total.op, g->width);
        total_add(g, &outcome->total, g->mask ? write_select(w, g->mask, value, nothing) : value);
        return;
    }
    Term position = view_position(g, outcome->room, &first);
    if (g->mask)
        write_masked_store(w, outcome->room->elements, position, value, g->mask);
    else
        write_store(w, write_element(w, outcome->room->elements, position), value);
}

// Writes the turns from `first` on. Unless `end` is NULL, lanes from that turn on are not active.
static void write_turns(Generator *g, const Node *loop, const Outcome *outcomes, Term first,
                        unsigned width, Term end) {
    Writer *w = g->w;
    const Region *region = loop->region;
    Term indices = write_plus(w, term_steps(w, 0, 1, width), first);
    g->width = width;
    g->mask = end ? write_compare(w, LLVMIntSLT, indices, end) : NULL;
    bind(region->parameters.items[0],
         item_new(g, (Item){FORM_SCALAR, KIND_INT, .term = indices, .first = first, .step = 1}));
    write_block(g, ir_range(region->body, 0, region->body.count - 1), NULL);
    g->node = ir_last(region->body);
    for (uint32_t i = 0; i < region->results.count; i++) {
        if (outcomes[i].link)
            extend_chain(g, &outcomes[i], region->parameters.items[1 + i]);
        else if (region->results.items[i]->gather != GATHER_LAST)
            gather_lanes(g, &outcomes[i], first, operand_term(g, i, KIND_FLOAT));
    }
    g->width = 0;
    g->mask = NULL;
    g->node = loop;
}

// Writes the turns from `first` up to `end` in strips, of which the last may be narrower.
static void write_known_turns(Generator *g, const Node *loop, const Outcome *outcomes,
                              int64_t first, int64_t end, unsigned width) {
    Writer *w = g->w;
    int64_t rest = (end - first) % width;
    g->turns = (Turns){loop->region->parameters.items[0], first, end - rest - 1};
    if (end - first >= 2 * (int64_t)width) {
        Count count = count_begin(w, term_int(w, first), term_int(w, end), width);
        write_turns(g, loop, outcomes, count.index, width, NULL);
        count_end(w, count);
    } else if (end - first >= width) {
        write_turns(g, loop, outcomes, term_int(w, first), width, NULL);
    }
    g->turns = (Turns){g->turns.index, end - rest, end - 1};
    if (rest)
        write_turns(g, loop, outcomes, term_int(w, end - rest), (unsigned)rest, NULL);
    g->turns = (Turns){0};
}

static void write_all_turns(Generator *g, const Node *loop, const Outcome *outcomes,
                            unsigned width) {
    Writer *w = g->w;
    Term turns = operand_term(g, 0, KIND_INT);
    int64_t known;
    if (!term_is_known(turns, &known)) {
        Count count = count_begin(w, term_int(w, 0), turns, width);
        write_turns(g, loop, outcomes, count.index, width, NULL);
        Term done = count_end(w, count);
        Label after = write_label(w);
        write_skip_if(w, write_compare(w, LLVMIntSGE, done, turns), after);
        write_turns(g, loop, outcomes, done, width, turns);
        write_jump(w, after);
        writer_move(w, after);
        return;
    }
    int64_t last_strip = known > 0 ? (known - 1) / width * width : 0, done = 0;
    if (last_strip > width &&
        lanes_has_edges(loop, (Turns){loop->region->parameters.items[0], width, last_strip - 1})) {
        write_known_turns(g, loop, outcomes, 0, width, width);
        write_known_turns(g, loop, outcomes, width, done = last_strip, width);
    }
    if (known > 0)
        write_known_turns(g, loop, outcomes, done, known, width);
}

static Outcome open_outcome(Generator *g, const Node *loop, uint32_t position, unsigned width) {
    Writer *w = g->w;
    const Node *result = loop->region->results.items[position],
               *start = ir_operand(loop, 1 + position);
    Outcome outcome = {0};
    if (result->gather == GATHER_STACK) {
        outcome.room = open_stack(g, result, start);
    } else if (result->gather != GATHER_LAST) {
        int64_t turns = -1;
        term_is_known(operand_term(g, 0, KIND_INT), &turns);
        outcome.total = total_open(g, total_operation(result->gather), width,
                                   result->is_replay ? 0
                                   : turns < 0       ? -1
                                                     : turns / width);
    } else if (result->rank) {
        outcome.room = make_writable(g, start, result);
        bind(loop->region->parameters.items[1 + position], outcome.room);
    } else {
        outcome.link = lanes_find_chain(loop, position);
        fact_of(outcome.link)->is_link = true;
        outcome.variable = write_variable(w, w->real);
        write_set(w, outcome.variable, operand_term(g, 1 + position, KIND_FLOAT));
    }
    return outcome;
}

bool generate_loop_in_lanes(Generator *g, Node *loop) {
    Writer *w = g->w;
    unsigned width = lanes_choose_width(loop, w->lanes);
    if (!width)
        return false;
    Nodes results = loop->region->results;
    Outcome *outcomes = ARENA_ARRAY(g->arena, Outcome, results.count + 1);
    for (uint32_t i = 0; i < results.count; i++)
        outcomes[i] = open_outcome(g, loop, i, width);
    write_all_turns(g, loop, outcomes, width);
    for (uint32_t i = 0; i < results.count; i++) {
        const Outcome *outcome = &outcomes[i];
        if (outcome->room) {
            bind_filled(g, results.items[i], outcome->room);
            continue;
        }
        Opcode op = outcome->total.op;
        Term value = outcome->link
                         ? write_get(w, outcome->variable)
                         : formula_value(w, op, operand_term(g, 1 + i, KIND_FLOAT),
                                         fold_lanes(g, op, total_close(g, &outcome->total), 0));
        bind(results.items[i], item_scalar(g, KIND_FLOAT, value));
    }
    return true;
}
