// Copies a function so that some of its values have a second value beside them, their *shadow*. For
// forward mode that is the tangent, and for gate.c a flag. This file takes shadows through control:
// a region gets a further parameter or result for each of its own that has one.
//
//     fold(n, a, fn (_, x) -> x * x)     fold(n, (a, a'), fn (_, (x, x')) -> (x * x, 2.0 * x * x'))
#include "compiler/derive/deriver.h"

typedef struct {
    Deriver *d;
    const Shadows *shadows;
    const Region *region; // the innermost that is being copied
    bool is_function;     // which gives its value and that value's shadow as a tuple
} Walk;

static void copy_block(void *walk, Nodes block);

Node *deriver_shadow(Deriver *d, const Shadows *shadows, Node *value) {
    Node *shadow = shadows->has_shadow(d, value) ? deriver_fact(d, value)->shadow : NULL;
    return shadow ? shadow : shadows->stand_in(d, value);
}

static bool has_shadow(const Walk *w, const Node *value) {
    return w->shadows->has_shadow(w->d, value);
}

static uint32_t count_shadows(const Walk *w, Nodes variables) {
    uint32_t count = 0;
    IR_EACH (variable, variables)
        count += has_shadow(w, *variable);
    return count;
}

// The images of the values, one for each variable, and then the shadows that those variables need.
static Nodes with_shadows(const Walk *w, Nodes variables, Nodes values) {
    Nodes all = builder_nodes(w->d->b, variables.count + count_shadows(w, variables));
    for (uint32_t i = 0, next = variables.count; i < variables.count; i++) {
        all.items[i] = rewriter_image(values.items[i]);
        if (has_shadow(w, variables.items[i]))
            all.items[next++] = deriver_shadow(w->d, w->shadows, values.items[i]);
    }
    return all;
}

// The reverse of with_shadows. `others` has a variable for each position, which gets the values.
static void bind(const Walk *w, Nodes variables, Nodes others, Nodes all) {
    rewriter_set_images(w->d->r, ir_range(others, 0, variables.count), all);
    for (uint32_t i = 0, next = variables.count; i < variables.count; i++)
        if (has_shadow(w, variables.items[i]))
            deriver_fact(w->d, others.items[i])->shadow =
                builder_refine(w->d->b, all.items[next++], others.items[i]);
}

static void copy_region(const Walk *outer, const Node *node) {
    const Region *region = node->region;
    Walk w = {outer->d, outer->shadows, .region = region};
    Nodes initial = with_shadows(&w, region->parameters, node->operands);
    Scope scope;
    const Region *copy = builder_open_region(
        w.d->b, &scope, initial, region->results.count + count_shadows(&w, region->results));
    bind(&w, region->parameters, region->parameters, copy->parameters);
    copy_block(&w, region->body);
    bind(&w, region->results, region->results, rewriter_close_region(w.d->r, initial));
}

// The loop's outputs, and then those of their shadows. Returns how many there are.
static uint32_t list_outputs(const Walk *w, const Node *node, Nodes shadow_starts,
                             Output *outputs) {
    const Region *region = node->region;
    uint32_t first = ir_carried(region).count, own = region->results.count - first, count = own;
    for (uint32_t i = 0; i < own; i++) {
        Node *value = ir_operand(ir_last(region->body), first + i);
        outputs[i] =
            rewriter_output(region->results.items[first + i],
                            rewriter_image(ir_operand(node, 1 + first + i)), rewriter_image(value));
        if (has_shadow(w, region->results.items[first + i]))
            outputs[count++] = w->shadows->gather(w->d, &outputs[i], shadow_starts.items[i],
                                                  deriver_shadow(w->d, w->shadows, value));
    }
    return count;
}

static void copy_loop(Walk *w, const Node *node) {
    Deriver *d = w->d;
    const Region *region = node->region;
    Nodes carried = ir_carried(region), starts = ir_range(node->operands, 1, node->operands.count);
    Nodes gathered = ir_range(region->results, carried.count, region->results.count);
    Nodes shadow_starts = builder_nodes(d->b, gathered.count);
    for (uint32_t i = 0; i < gathered.count; i++) {
        Node *start = starts.items[carried.count + i];
        if (has_shadow(w, gathered.items[i]) && start->op != OP_PUSH_UNIT)
            shadow_starts.items[i] = deriver_shadow(d, w->shadows, start);
    }
    Output *outputs = ARENA_ARRAY(d->b->arena, Output, 2 * gathered.count + 1);
    if (!outputs)
        return;
    Loop loop;
    builder_open_loop(d->b, &loop, rewriter_image(ir_operand(node, 0)),
                      with_shadows(w, carried, starts), node->span);
    region->parameters.items[0]->image = loop.index;
    bind(w, carried, carried, loop.carried);
    copy_block(w, ir_range(region->body, 0, region->body.count - 1));
    Nodes next = with_shadows(w, carried, ir_last(region->body)->operands);
    uint32_t count = list_outputs(w, node, shadow_starts, outputs);
    Nodes results = rewriter_close_loop(d->r, &loop, next, outputs, count);
    bind(w, carried, region->results, results);
    bind(w, gathered, gathered, ir_range(results, next.count, results.count));
}

// A function that is followed gets a twin as its shadow, which takes and gives shadows too. The
// function itself stays, for the calls that are not wanted.
static void copy_function(const Walk *outer, Node *lambda) {
    Deriver *d = outer->d;
    Node *self = lambda->function->self;
    Walk w = {d, outer->shadows, &lambda->function->region, .is_function = true};
    Nodes parameters = w.region->parameters;
    rewriter_copy(d->r, lambda);
    FunctionScope scope;
    Function *twin =
        rewriter_open_function(d->r, &scope, parameters.count + count_shadows(&w, parameters));
    bind(&w, parameters, parameters, twin->region.parameters);
    if (self) {
        self->image = lambda->image;
        deriver_fact(d, self)->shadow = builder_self(d->b, twin);
    }
    copy_block(&w, w.region->body);
    deriver_fact(d, lambda)->shadow = builder_place(d->b, rewriter_close_function(d->r, &scope));
}

static void copy_call(const Walk *w, Node *call) {
    Deriver *d = w->d;
    Nodes arguments = with_shadows(w, deriver_followed(d, call)->parameters, call->operands);
    Node *twin = deriver_fact(d, ir_last(call->operands))->shadow;
    Node *pair = rewriter_copy_with(d->r, call, builder_join(d->b, arguments, (Nodes){&twin, 1}));
    call->image = builder_refine(d->b, builder_field(d->b, pair, 0), call);
    deriver_fact(d, call)->shadow = builder_refine(d->b, builder_field(d->b, pair, 1), call);
}

static void copy_break(const Walk *w, Nodes values) {
    Builder *b = w->d->b;
    values = with_shadows(w, w->region->results, values);
    if (w->is_function)
        values = BUILDER_NODES(b, builder_apply(b, OP_MAKE_TUPLE, 0, values, (Span){0}));
    builder_break(b, values);
}

static void copy_node(Walk *w, Node *node) {
    Deriver *d = w->d;
    if (ir_has_region(node))
        d->has_failed |= node->operands.count + node->region->results.count > IR_MAX_WIDTH / 2;
    if (!deriver_wants_node(d, node) || !deriver_has_rule(d, node) || deriver_is_stuck(d))
        rewriter_copy(d->r, node);
    else if (node->op == IR_REGION)
        copy_region(w, node);
    else if (node->op == IR_LOOP)
        copy_loop(w, node);
    else if (node->op == IR_LAMBDA)
        copy_function(w, node);
    else if (node->op == OP_CALL)
        copy_call(w, node);
    else
        w->shadows->copy(d, node);
}

static void copy_block(void *walk, Nodes block) {
    Walk *w = walk;
    Rewriter *r = w->d->r;
    IR_EACH (place, block) {
        Node *node = *place;
        if (node->op == IR_BREAK) {
            copy_break(w, node->operands);
        } else if (node->op == IR_REPEAT) {
            Nodes next = with_shadows(w, w->region->parameters, node->operands);
            rewriter_adopt(r, node);
            builder_repeat(r->b, next);
        } else if (!ir_has_arm(node)) {
            copy_node(w, node);
        } else if (rewriter_copy_arm(r, node, copy_block, w)) {
            return;
        }
    }
}

void deriver_copy_with_shadows(Deriver *d, const Shadows *shadows) {
    const Region *region = &d->function->region;
    copy_block(&(Walk){d, shadows, .region = region},
               ir_range(region->body, 0, region->body.count - 1));
}
