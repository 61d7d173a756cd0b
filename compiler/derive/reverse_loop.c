// Reverse mode for a counted loop. On the way forwards the loop stacks the state that each turn
// starts with. A second loop then takes the turns from the last to the first. It reads a turn's
// state, replays the turn, and sweeps it. For `fold(n, a, fn (_, x) -> sin(x) * w)`:
//
//     (y, xs) = scan(n, a, fn (_, x) -> (sin(x) * w, x))
//     (da, dw) = fold(n, (dy, 0.0), fn (k, (dx, dw)) ->
//       let x = xs[n - 1 - k] in (dx * w * cos(x), dw + dx * sin(x)))
//
// A stack that the rules never read is dropped as dead code. So a running total is not saved, and a
// `build` saves nothing. Of a table that the loop updates in place, only the parts that a turn
// reads are saved.
//
// A loop that is itself part of a replay is swept straight after it has run. If it is short, it
// also saves its costly values, which would otherwise be computed a third time.
#include "bytecode/scalar.h"
#include "compiler/derive/reverse.h"

enum {
    MIN_SEARCHED_TURNS = 8, // fewer are quicker to pass over than to search for a winner
    MAX_COSTLY_VALUES = 16,
    MAX_COSTLY_ELEMENTS = 4096, // that one loop saves in all, so that they stay in the cache
};

// ---- Forwards

static bool is_saved_read(Deriver *d, const Node *node) {
    return deriver_reads_part(node) && node->rank < SHAPE_MAX_RANK &&
           deriver_fact(d, ir_operand(node, 0))->traits & VALUE_IS_TABLE;
}

static bool is_costly(const Node *node) {
    if (node->op < OPCODE_COUNT && scalar_is_elementwise(node->op))
        return scalar_cost(node->op) != COST_CHEAP && node->rank < SHAPE_MAX_RANK;
    return (node->op == OP_DOT && node->rank == 1) || (node->op == OP_LOGSUMEXP && !node->rank);
}

static Nodes values_to_save(Deriver *d, const Node *loop) {
    const Region *region = loop->region;
    int64_t turns = ir_bounds(ir_operand(loop, 0)).high;
    bool is_in_replay = d->r->ambient.is_quiet;
    int64_t room = is_in_replay && turns > 0 ? MAX_COSTLY_ELEMENTS / turns : 0;
    NodeList values = {0};
    bool has_table = false;
    IR_EACH (carried, ir_carried(region)) {
        LIST_PUSH(d->b->arena, &values, *carried);
        has_table |= deriver_fact(d, *carried)->traits & VALUE_IS_TABLE;
    }
    IR_EACH (node, region->body) {
        int64_t count = is_costly(*node) ? ir_known_count(*node) : 0;
        bool fits = count > 0 && count <= room && values.count < MAX_COSTLY_VALUES;
        room -= fits ? count : 0;
        deriver_fact(d, *node)->saved = NULL;
        if (fits || (has_table && is_saved_read(d, *node)))
            LIST_PUSH(d->b->arena, &values, *node);
    }
    d->has_failed |= values.count + region->results.count > IR_MAX_WIDTH / 2;
    return (Nodes){values.items, values.count};
}

// A tensor can hold only floats, so an int or a bool is packed into one.
static Node *packed(Deriver *d, Node *value, Span span) {
    return ir_is_number(value) ? value : REWRITER_APPLY(d->r, OP_PACK, 0, span, value);
}

void reverse_run_loop(Deriver *d, const Node *node) {
    Rewriter *r = d->r;
    const Region *region = node->region;
    Nodes carried = ir_carried(region), saved = values_to_save(d, node);
    Nodes operands = rewriter_images(r, node->operands);
    uint32_t own = region->results.count - carried.count;
    Output *outputs = ARENA_ARRAY(d->b->arena, Output, own + saved.count + 1);
    if (deriver_is_stuck(d))
        return;
    Loop loop;
    builder_open_loop(d->b, &loop, operands.items[0], ir_range(operands, 1, 1 + carried.count),
                      node->span);
    region->parameters.items[0]->image = loop.index;
    rewriter_set_images(r, carried, loop.carried);
    IR_EACH (inner, ir_range(region->body, 0, region->body.count - 1))
        rewriter_copy(r, *inner);
    Nodes values = rewriter_images(r, ir_last(region->body)->operands);
    for (uint32_t i = carried.count; i < values.count; i++)
        outputs[i - carried.count] =
            rewriter_output(region->results.items[i], operands.items[1 + i], values.items[i]);
    for (uint32_t i = 0; i < saved.count; i++)
        outputs[own + i] =
            (Output){GATHER_STACK, .value = packed(d, rewriter_image(saved.items[i]), node->span)};
    deriver_fact(d, node)->first_run = loop.scope.region;
    Nodes results = rewriter_close_loop(r, &loop, ir_range(values, 0, carried.count), outputs,
                                        own + saved.count);
    rewriter_set_images(r, region->results, results);
    for (uint32_t i = 0; i < saved.count; i++)
        deriver_fact(d, saved.items[i])->saved = results.items[values.count + i];
}

// ---- Backwards

typedef struct {
    Deriver *d;
    Node *node;
    Nodes seeds;    // the gradient of each result that is not carried, or NULL
    Nodes threaded; // the values whose gradients the second loop carries: state first, then inputs
    uint32_t state_count;
    Nodes summed;         // the inputs that are floats, whose gradients it sums
    Node *turn;           // the index of the turn at hand
    Node *mask;           // of the turns that have a gradient, or NULL for all
    bool is_value_needed; // the gradients that come in seem to depend on the loop's results
    bool repeats_checks;  // the replay of a turn can fail as that turn would have
} Reversal;

static Node *row_at(const Reversal *w, Node *stack) {
    Rewriter *r = w->d->r;
    return stack->rank == 1 ? REWRITER_SAFE(r, OP_INDEX, w->node->span, stack, w->turn)
                            : REWRITER_SAFE(r, OP_SLICE, w->node->span, stack, w->turn,
                                            builder_int(r->b, SLICE_DROP_AXIS));
}

static void restore(const Reversal *w, Node *value) {
    Rewriter *r = w->d->r;
    Node *image = row_at(w, deriver_fact(w->d, value)->saved);
    if (!ir_is_number(value))
        image = REWRITER_APPLY(r, OP_UNPACK, 0, w->node->span, image);
    if (value->kind == KIND_BOOL)
        image = REWRITER_APPLY(r, OP_INEQ, 0, w->node->span, image, builder_int(r->b, 0));
    value->image = builder_refine(r->b, image, value);
}

static void replay_turn(const Reversal *w) {
    Deriver *d = w->d;
    const Region *region = w->node->region;
    region->parameters.items[0]->image = w->turn;
    IR_EACH (carried, ir_carried(region))
        restore(w, *carried);
    d->r->ambient.is_replay = !w->repeats_checks;
    IR_EACH (node, ir_range(region->body, 0, region->body.count - 1)) {
        reverse_run(d, *node);
        if (deriver_fact(d, *node)->saved && (w->is_value_needed || !is_costly(*node)))
            restore(w, *node);
    }
    d->r->ambient.is_replay = true;
}

// Returns the next value of each gradient that is carried, and then what each sum gains.
static Nodes reverse_turn(const Reversal *w, Nodes carried_gradients) {
    Deriver *d = w->d;
    const Region *region = w->node->region;
    Nodes values = ir_last(region->body)->operands;
    uint32_t first = d->trail.count;
    replay_turn(w);
    for (uint32_t i = w->state_count; i < w->threaded.count; i++)
        deriver_fact(d, w->threaded.items[i])->shadow = carried_gradients.items[i];
    for (uint32_t i = 0; i < w->state_count; i++)
        reverse_gain(d, values.items[ir_position(w->threaded.items[i]) - 1],
                     carried_gradients.items[i]);
    for (uint32_t i = ir_carried(region).count; i < values.count; i++) {
        Node *seed = w->seeds.items[i];
        if (seed)
            reverse_gain(d, values.items[i],
                         region->results.items[i]->gather == GATHER_STACK ? row_at(w, seed) : seed);
    }
    reverse_sweep(d, first);
    d->trail.count = first;
    Nodes all = builder_join(d->b, w->threaded, w->summed);
    IR_EACH (value, all)
        *value = reverse_take_or_zeros(d, *value, rewriter_image(*value));
    return all;
}

// If the loop's one gradient is masked, as that of `min(build(…))` is, then this is the mask.
static Node *mask_of_turns(const Reversal *w) {
    Node *mask = NULL;
    for (uint32_t i = 0; i < w->seeds.count; i++) {
        const Node *seed = w->seeds.items[i];
        if (!seed)
            continue;
        if (mask || w->node->region->results.items[i]->gather != GATHER_STACK ||
            seed->op != OP_MGATE || ir_operand(seed, 1)->rank != 1)
            return NULL;
        mask = ir_operand(seed, 1);
    }
    return w->state_count ? NULL : mask;
}

// A turn that the mask shuts out gains nothing, so it is skipped.
static Nodes reverse_turn_unless_masked(const Reversal *w, Nodes carried_gradients) {
    Builder *b = w->d->b;
    Node *mask = w->mask, *zero = builder_float(b, 0);
    if (!mask)
        return reverse_turn(w, carried_gradients);
    Nodes unchanged = builder_join(b, carried_gradients, w->summed);
    for (uint32_t i = carried_gradients.count; i < unchanged.count; i++)
        unchanged.items[i] = zero;
    Node *is_shut = REWRITER_APPLY(w->d->r, OP_IEQ, 0, w->node->span, row_at(w, mask), zero);
    Scope scope;
    builder_open_region(b, &scope, (Nodes){0}, unchanged.count);
    builder_break_if(b, is_shut, unchanged);
    builder_break(b, reverse_turn(w, carried_gradients));
    return rewriter_close_region(w->d->r, (Nodes){0});
}

// Sorts the loop's state and inputs, and returns the first value of each gradient that is carried.
static Nodes begin_reversal(Reversal *w) {
    Deriver *d = w->d;
    const Region *region = w->node->region;
    Nodes carried = ir_carried(region), used = reverse_inputs(d, region->body);
    w->threaded = (Nodes){builder_nodes(d->b, carried.count + used.count).items, 0};
    w->summed = (Nodes){builder_nodes(d->b, used.count).items, 0};
    Nodes initial = {builder_nodes(d->b, carried.count + used.count).items, 0};
    for (uint32_t i = 0; i < carried.count; i++) {
        Node *result = region->results.items[i];
        if (deriver_wants(d, carried.items[i])) {
            w->threaded.items[w->threaded.count++] = carried.items[i];
            initial.items[initial.count++] =
                reverse_take_or_zeros(d, result, rewriter_image(result));
        }
    }
    w->state_count = w->threaded.count;
    IR_EACH (input, used) {
        if ((*input)->op == IR_PARAMETER && (*input)->region == region)
            continue;
        if ((*input)->rank == 0) {
            w->summed.items[w->summed.count++] = *input;
        } else {
            w->threaded.items[w->threaded.count++] = *input;
            initial.items[initial.count++] =
                reverse_take_or_zeros(d, *input, rewriter_image(*input));
        }
    }
    return initial;
}

// Where no turn's gradient depends on another's, the turns can be taken in their own order, which
// is kinder to memory and can be vectorised. With two checks, that might change which fails first.
static void keep_order_if_free(const Reversal *w, const Loop *loop, Node *step, Nodes next,
                               uint32_t checks) {
    for (uint32_t i = 0; i < w->state_count; i++)
        if (next.items[i] != loop->carried.items[i])
            return;
    if (checks <= 1)
        step->operands = BUILDER_NODES(w->d->b, loop->index, builder_int(w->d->b, 0));
}

static void end_reversal(const Reversal *w, Nodes results) {
    Deriver *d = w->d;
    const Region *region = w->node->region;
    Nodes all = builder_join(d->b, w->threaded, w->summed);
    for (uint32_t i = w->state_count; i < all.count; i++)
        deriver_fact(d, all.items[i])->shadow = results.items[i];
    for (uint32_t i = 0; i < w->state_count; i++)
        reverse_gain(d, ir_operand(w->node, ir_position(all.items[i])), results.items[i]);
    for (uint32_t i = ir_carried(region).count; i < region->results.count; i++)
        if (region->results.items[i]->gather == GATHER_SUM)
            reverse_gain(d, ir_operand(w->node, 1 + i), w->seeds.items[i]);
}

static bool has_gradient(Deriver *d, Nodes values) {
    IR_EACH (value, values)
        if (deriver_fact(d, *value)->shadow)
            return true;
    return false;
}

// The gradient of a sum, or one that is only passed along, is not computed from any value.
static bool has_computed_gradient(Nodes gradients) {
    IR_EACH (gradient, gradients)
        if (*gradient && (*gradient)->op < OPCODE_COUNT && scalar_is_elementwise((*gradient)->op))
            return true;
    return false;
}

// Nothing may need the first loop of a sum but its checks. If it does not matter which error comes
// first, the second loop can make those instead. Each turn is then computed once and not twice.
static bool take_over_checks(const Reversal *w) {
    Region *first = deriver_fact(w->d, w->node)->first_run;
    IR_EACH (carried, ir_carried(w->node->region))
        if ((*carried)->kind != KIND_FLOAT || (*carried)->uses > 1)
            return false;
    if (!w->d->may_move_checks || w->mask || w->is_value_needed || !first || !first->has_effects)
        return false;
    return first->is_checked_later = true;
}

// Only the turns that gave an extreme have a gradient, and nearly always there is just one. Returns
// the first turn to take and how many to take, which is all of them if there is a tie.
static Nodes find_winner(const Reversal *w, Node *turns) {
    Rewriter *r = w->d->r;
    Builder *b = r->b;
    Span span = w->node->span;
    Node *zero = builder_int(b, 0), *ties = REWRITER_APPLY(r, OP_SUM, AXIS_ALL, span, w->mask);
    Node *is_tied = REWRITER_APPLY(r, OP_INEQ, 0, span, ties, builder_float(b, 1));
    Scope scope;
    builder_open_region(b, &scope, (Nodes){0}, 2);
    builder_break_if(b, is_tied, BUILDER_NODES(b, zero, turns));
    Node *place = REWRITER_APPLY(r, OP_DOT, 0, span, w->mask,
                                 REWRITER_APPLY(r, OP_RANGE, 0, span, zero, turns));
    builder_break(b, BUILDER_NODES(b, REWRITER_SAFE(r, OP_TO_INT, span, place), builder_int(b, 1)));
    return rewriter_close_region(r, (Nodes){0});
}

void reverse_loop(Deriver *d, Node *node) {
    Builder *b = d->b;
    Nodes results = node->region->results;
    if (!has_gradient(d, results))
        return;
    b->origin = (Origin){0};
    Reversal w = {d, node, .seeds = builder_nodes(b, results.count)};
    Nodes initial = begin_reversal(&w);
    for (uint32_t i = 0; i < results.count; i++)
        w.seeds.items[i] = reverse_take(d, results.items[i]);
    Output *sums = ARENA_ARRAY(b->arena, Output, w.summed.count + 1);
    if (deriver_is_stuck(d))
        return;
    for (uint32_t i = 0; i < w.summed.count; i++)
        sums[i] = (Output){GATHER_SUM, .is_rough = true,
                           reverse_take_or_zeros(d, w.summed.items[i], builder_float(b, 0))};

    w.mask = mask_of_turns(&w);
    w.is_value_needed = !w.mask && (has_computed_gradient(w.seeds) ||
                                    has_computed_gradient(ir_range(initial, 0, w.state_count)));
    w.repeats_checks = take_over_checks(&w);

    Node *all = rewriter_image(ir_operand(node, 0)), *turns = all, *first = NULL;
    if (w.mask && w.mask->op == OP_MWINS && ir_bounds(all).high >= MIN_SEARCHED_TURNS) {
        Nodes winner = find_winner(&w, all);
        first = winner.items[0];
        turns = winner.items[1];
    }
    Node *last = REWRITER_SAFE(d->r, OP_ISUB, node->span, turns, builder_int(b, 1));
    uint32_t checks = d->checks;
    Loop loop;
    builder_open_loop(b, &loop, turns, initial, node->span);
    Node *step = builder_apply_safe(b, OP_ISUB, BUILDER_NODES(b, last, loop.index), node->span);
    step->bounds = loop.index->bounds; // whichever order the turns are taken in
    w.turn = step;
    if (first) {
        w.turn = builder_apply_safe(b, OP_IADD, BUILDER_NODES(b, step, first), node->span);
        ir_bound_index(b->arena, w.turn, all);
    }
    Nodes next = reverse_turn_unless_masked(&w, loop.carried);
    keep_order_if_free(&w, &loop, step, next, d->checks - checks);
    for (uint32_t i = 0; i < w.summed.count; i++)
        sums[i].value = next.items[initial.count + i];
    end_reversal(&w, rewriter_close_loop(d->r, &loop, ir_range(next, 0, initial.count), sums,
                                         w.summed.count));
}
