// The steps from a GRAD or an IR_JVP to ordinary code. Each copies the function into a new form:
//
// 1. Flatten: inline every call, and move out of loops what does not change in them.
// 2. Prepare, if needed: turn loops of unknown length into counted ones, and `try` into a branch.
// 3. Add gates, if needed: note where a slope could be infinite at a value that does not vary.
// 4. Apply forward or reverse mode, and inline the result where the derivative stood.
//
// After each of the first three, activity.c finds the values that need a derivative, and plan.c the
// nodes that only the tape can differentiate. Every form is a function of its own that stands in no
// block, so giving up at any point leaves the program as it was.
#include "compiler/derive/deriver.h"

// A form that is being built. Its parameters have the shapes of the points.
typedef struct {
    FunctionScope scope;
    Function *function;
} Form;

static Nodes open_form(Deriver *d, Form *form, Nodes points) {
    d->placed_before = d->b->placed;
    form->function = rewriter_open_function(d->r, &form->scope, points.count);
    Nodes parameters = form->function->region.parameters;
    for (uint32_t i = 0; i < parameters.count && i < points.count; i++)
        builder_share_shape(d->b, parameters.items[i], points.items[i]);
    return parameters;
}

// False if the form is worthless.
static bool close_form(Deriver *d, Form *form, Nodes values) {
    Builder *b = d->b;
    Nodes results = builder_nodes(b, values.count);
    IR_EACH (result, results)
        *result = builder_variable(b, IR_RESULT, &form->function->region);
    form->function->region.results = results;
    builder_break(b, values);
    d->has_failed = deriver_is_stuck(d);
    d->function = rewriter_close_function(d->r, &form->scope)->function;
    d->r->fuel -= b->placed - d->placed_before;
    b->placed = d->placed_before;
    if (!d->has_failed)
        optimize_drop_dead(b->arena, d->function, false);
    return !d->has_failed && !b->arena->exhausted;
}

static bool analyze(Deriver *d) {
    deriver_find_activity(d);
    return !deriver_is_stuck(d) && deriver_plan(d);
}

// `ranks` has a byte for each item of the tuple that the function gives, or is NULL for a float.
static bool flatten(Deriver *d, Function *function, const Text *ranks, Origin inside) {
    Rewriter *r = d->r;
    Form form;
    Nodes parameters = open_form(d, &form, d->points);
    r->jobs = REWRITE_INLINE_ALL | REWRITE_DERIVE;
    r->ambient = inside;
    function->is_open = true;
    Node *value = rewriter_copy_region(r, &function->region, parameters).items[0];
    function->is_open = false;
    r->jobs = 0;
    r->ambient = d->b->origin = (Origin){0};
    Nodes values = builder_nodes(d->b, ranks ? (uint32_t)ranks->size : 1);
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t rank = ranks ? (uint8_t)ranks->data[i] : 0;
        Node *item = ranks ? builder_field(d->b, value, i) : value;
        values.items[i] = builder_settle(d->b, item, rank ? KIND_TENSOR : KIND_FLOAT, rank, NULL);
    }
    if (!close_form(d, &form, values))
        return false;
    if (d->function->has_loop)
        optimize_hoist(d->b, d->function);
    return !d->b->arena->exhausted && analyze(d);
}

static bool transform(Deriver *d, Nodes (*build)(Deriver *)) {
    Form form;
    rewriter_set_images(d->r, d->function->region.parameters, open_form(d, &form, d->points));
    return close_form(d, &form, build(d)) && analyze(d);
}

// Without tangents it is reverse mode.
static Node *differentiate(Deriver *d, const Nodes *tangents, Span span) {
    Form form;
    open_form(d, &form, (Nodes){0});
    rewriter_set_images(d->r, d->function->region.parameters, d->points);
    if (!close_form(d, &form, tangents ? deriver_forward(d, *tangents) : deriver_reverse(d)))
        return NULL;
    d->r->ambient = (Origin){0};
    Nodes values = rewriter_copy_region(d->r, &d->function->region, (Nodes){0});
    return rewriter_apply(d->r, OP_MAKE_TUPLE, 0, values, span);
}

static Node *take_steps(Deriver *d, const Node *call, Function *function, const Nodes *tangents) {
    if (!flatten(d, function, tangents ? call->payload : NULL, rewriter_origin_inside(d->r, call)))
        return NULL;
    // The part that is left to the tape runs twice, which pays only if a loop is kept off the tape.
    if (d->needs_tape && (tangents || !d->has_loop))
        return NULL;
    d->is_prepared = true;
    if (d->needs_preparing && !transform(d, deriver_prepare))
        return NULL;
    if (tangents ? d->needs_tape : d->needs_gates && !transform(d, deriver_add_gates))
        return NULL;
    return differentiate(d, tangents, call->span);
}

static Node *derive(Rewriter *r, const Node *call, Nodes points, const Nodes *tangents,
                    const Node *callee) {
    if (!rewriter_can_enter(r, callee, points.count) || callee->function->size > r->fuel ||
        points.count >= IR_MAX_WIDTH / 2 || (tangents && call->payload->size >= IR_MAX_WIDTH / 2))
        return NULL;
    Deriver d = {.algebra = deriver_algebra,
                 .r = r,
                 .b = r->b,
                 .points = points,
                 .is_replay = r->b->origin.is_replay};
    Rewriter before = *r;
    r->hook = NULL;
    Node *value = take_steps(&d, call, callee->function, tangents);
    r->jobs = before.jobs;
    r->ambient = before.ambient;
    r->hook = before.hook;
    r->hook_user = before.hook_user;
    return value;
}

Node *derive_gradient(Rewriter *r, const Node *grad, Nodes operands) {
    return derive(r, grad, ir_range(operands, 0, operands.count - 1), NULL, ir_last(operands));
}

Node *derive_tangents(Rewriter *r, const Node *jvp, Nodes operands) {
    uint32_t count = operands.count / 2;
    Nodes tangents = ir_range(operands, count, 2 * count);
    return derive(r, jvp, ir_range(operands, 0, count), &tangents, ir_last(operands));
}
