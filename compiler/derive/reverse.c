// Reverse mode. The function is copied as it stands, and its wanted nodes are then swept from the
// last to the first, each passing its gradient on to its operands. For `y = sin(x) * x`:
//
//     s = sin(x)
//     y = s * x
//     ds = 1.0 * x      dx = 1.0 * s
//     dx = dx + ds * cos(x)
//
// What a branch or a turn computed is gone when the sweep comes to it, so it is computed again. A
// branch is replayed with its tests, and each way out of it is followed by a sweep of just that
// path. So a branch that is not taken contributes nothing, not even a zero. A replay cannot fail or
// print, and dead code removal drops whatever part of it the rules do not read.
#include "compiler/derive/reverse.h"

// A closure may be handed on here and be wanted elsewhere, but plan.c has seen that it gains
// nothing.
Nodes reverse_inputs(Deriver *d, Nodes nodes) {
    Nodes inputs = deriver_inputs(d, nodes);
    uint32_t count = 0;
    IR_EACH (input, inputs)
        if (ir_is_number(*input))
            inputs.items[count++] = *input;
    return ir_range(inputs, 0, count);
}

void reverse_gain(Deriver *d, Node *value, Node *gain) {
    if (gain && deriver_wants(d, value)) {
        Fact *fact = deriver_fact(d, value);
        fact->shadow = deriver_add(d, fact->shadow, gain, value->span);
    }
}

Node *reverse_take(Deriver *d, const Node *value) {
    Fact *fact = deriver_fact(d, value);
    Node *gradient = fact->shadow;
    fact->shadow = NULL;
    return gradient;
}

Node *reverse_take_or_zeros(Deriver *d, const Node *value, Node *like) {
    Node *gradient = reverse_take(d, value);
    return gradient ? gradient : deriver_zeros(d, like);
}

void reverse_run(Deriver *d, Node *node) {
    bool is_wanted = deriver_wants_node(d, node);
    if (is_wanted && node->op == IR_LOOP && !deriver_fact(d, node)->is_taped)
        reverse_run_loop(d, node);
    else
        rewriter_copy(d->r, node);
    if (is_wanted)
        LIST_PUSH(d->b->arena, &d->trail, node);
}

// ---- Instructions

// An update's rule reads the gradient for the new part before it overwrites that, in place.
static void reverse_instruction(Deriver *d, Node *node) {
    Node *gradient = reverse_take(d, node);
    if (!gradient)
        return;
    DerivativeStep step = deriver_begin_step(d, node);
    for (uint32_t i = step.count; i-- > 0 && !deriver_is_stuck(d);) {
        Node *operand = ir_operand(node, i), *passed = gradient;
        if (!deriver_flows(node, i) || !deriver_wants(d, operand))
            continue;
        if (operand->op == IR_GATE) {
            passed = REWRITER_APPLY(d->r, OP_MGATE, 0, node->span, gradient,
                                    rewriter_image(ir_operand(operand, 1)));
            operand = ir_operand(operand, 0);
        }
        Fact *fact = deriver_fact(d, operand);
        fact->shadow = derivative_accumulate(&d->algebra, &step, i, passed, fact->shadow);
    }
}

// ---- Branches

// The region's inputs take their gradients in with them, and each path gives them back.
typedef struct {
    Deriver *d;
    uint32_t first; // of the trail's nodes that are in the region
    Nodes seeds;    // the gradient of each result, or NULL
    Nodes inputs, totals;
} Branching;

static void end_path(const Branching *w, Nodes values) {
    Deriver *d = w->d;
    Nodes totals = builder_nodes(d->b, w->inputs.count);
    for (uint32_t i = 0; i < totals.count; i++)
        deriver_fact(d, w->inputs.items[i])->shadow = w->totals.items[i];
    for (uint32_t i = 0; i < values.count; i++)
        reverse_gain(d, values.items[i], w->seeds.items[i]);
    reverse_sweep(d, w->first);
    for (uint32_t i = 0; i < totals.count; i++)
        totals.items[i] =
            reverse_take_or_zeros(d, w->inputs.items[i], rewriter_image(w->inputs.items[i]));
    builder_break(d->b, totals);
}

static void follow(void *branching, Nodes block) {
    const Branching *w = branching;
    uint32_t length = w->d->trail.count;
    IR_EACH (place, block) {
        if ((*place)->op == IR_BREAK)
            end_path(w, (*place)->operands);
        else if (!ir_has_arm(*place))
            reverse_run(w->d, *place);
        else if (rewriter_copy_arm(w->d->r, *place, follow, branching))
            break;
    }
    w->d->trail.count = length;
}

static void reverse_region(Deriver *d, Node *node) {
    Nodes results = node->region->results;
    Branching w = {d, d->trail.count, .seeds = builder_nodes(d->b, results.count)};
    bool has_seed = false;
    for (uint32_t i = 0; i < w.seeds.count; i++)
        has_seed |= (w.seeds.items[i] = reverse_take(d, results.items[i])) != NULL;
    if (!has_seed)
        return;
    w.inputs = reverse_inputs(d, (Nodes){&node, 1});
    w.totals = builder_nodes(d->b, w.inputs.count);
    for (uint32_t i = 0; i < w.inputs.count; i++)
        w.totals.items[i] = reverse_take(d, w.inputs.items[i]);
    Scope scope;
    builder_open_region(d->b, &scope, (Nodes){0}, w.inputs.count);
    follow(&w, node->region->body);
    Nodes totals = rewriter_close_region(d->r, (Nodes){0});
    for (uint32_t i = 0; i < w.inputs.count; i++) {
        builder_refine(d->b, totals.items[i], rewriter_image(w.inputs.items[i]));
        deriver_fact(d, w.inputs.items[i])->shadow = totals.items[i];
    }
}

// ---- The sweep

void reverse_sweep(Deriver *d, uint32_t first) {
    for (uint32_t end = d->trail.count; end > first && !deriver_is_stuck(d);) {
        uint32_t start = end;
        while (start > first && deriver_fact(d, d->trail.items[start - 1])->is_taped)
            start--;
        Node *node = d->trail.items[end - 1];
        d->b->placed++; // even a node that gains nothing costs time
        if (start < end)
            reverse_by_tape(d, (Nodes){d->trail.items + start, end - start});
        else if (node->op == IR_REGION)
            reverse_region(d, node);
        else if (node->op == IR_LOOP)
            reverse_loop(d, node);
        else if (node->op == IR_RECALL)
            reverse_gain(d, ir_operand(node, 1), reverse_take(d, node));
        else if (node->op != IR_GATE)
            reverse_instruction(d, node);
        end = start < end ? start : end - 1;
    }
}

Nodes deriver_reverse(Deriver *d) {
    const Region *region = &d->function->region;
    IR_EACH (node, ir_range(region->body, 0, region->body.count - 1))
        reverse_run(d, *node);
    Node *value = ir_operand(ir_last(region->body), 0);
    Nodes all = builder_nodes(d->b, 1 + d->points.count);
    all.items[0] = rewriter_image(value);
    d->r->ambient.is_replay = d->r->ambient.is_quiet = true;
    reverse_gain(d, value, builder_float(d->b, 1));
    reverse_sweep(d, 0);
    for (uint32_t i = 0; i < d->points.count; i++)
        all.items[1 + i] =
            reverse_take_or_zeros(d, region->parameters.items[i], d->points.items[i]);
    return all;
}
