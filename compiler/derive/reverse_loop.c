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
#include "compiler/derive/reverse.h"

// ---- Forwards

static bool is_saved_read(Deriver *d, const Node *node) {
    return deriver_reads_part(node) && node->rank < SHAPE_MAX_RANK &&
           deriver_fact(d, ir_operand(node, 0))->traits & VALUE_IS_TABLE;
}

static Nodes values_to_save(Deriver *d, const Region *region) {
    NodeList values = {0};
    bool has_table = false;
    IR_EACH (carried, ir_carried(region)) {
        LIST_PUSH(d->b->arena, &values, *carried);
        has_table |= deriver_fact(d, *carried)->traits & VALUE_IS_TABLE;
    }
    IR_EACH (node, region->body)
        if (has_table && is_saved_read(d, *node))
            LIST_PUSH(d->b->arena, &values, *node);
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
    Nodes carried = ir_carried(region), saved = values_to_save(d, region);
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
    Nodes summed; // the inputs that are floats, whose gradients it sums
    Node *turn;   // the index of the turn at hand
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
    IR_EACH (node, ir_range(region->body, 0, region->body.count - 1)) {
        reverse_run(d, *node);
        if (deriver_fact(d, *node)->saved)
            restore(w, *node);
    }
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
    Node *mask = mask_of_turns(w), *zero = builder_float(b, 0);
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
static void keep_order_if_free(const Reversal *w, const Loop *loop, Nodes next, uint32_t checks) {
    for (uint32_t i = 0; i < w->state_count; i++)
        if (next.items[i] != loop->carried.items[i])
            return;
    if (checks <= 1)
        w->turn->operands = BUILDER_NODES(w->d->b, loop->index, builder_int(w->d->b, 0));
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

    Node *turns = rewriter_image(ir_operand(node, 0));
    Node *last = REWRITER_SAFE(d->r, OP_ISUB, node->span, turns, builder_int(b, 1));
    uint32_t checks = d->checks;
    Loop loop;
    builder_open_loop(b, &loop, turns, initial, node->span);
    w.turn = builder_apply_safe(b, OP_ISUB, BUILDER_NODES(b, last, loop.index), node->span);
    w.turn->bounds = loop.index->bounds; // whichever order the turns are taken in
    Nodes next = reverse_turn_unless_masked(&w, loop.carried);
    keep_order_if_free(&w, &loop, next, d->checks - checks);
    for (uint32_t i = 0; i < w.summed.count; i++)
        sums[i].value = next.items[initial.count + i];
    end_reversal(&w, rewriter_close_loop(d->r, &loop, ir_range(next, 0, initial.count), sums,
                                         w.summed.count));
}
