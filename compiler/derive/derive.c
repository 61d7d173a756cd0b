// The steps from a GRAD or an IR_JVP to ordinary code. Each copies the function into a new form:
//
// 1. Flatten: inline every call, and move out of loops what does not change in them.
// 2. Add journals, if needed: note what loops read from the tables that they change in place.
// 3. Prepare, if needed: turn loops of unknown length into counted ones, and `try` into a branch.
// 4. Add gates, if needed: note where a slope could be infinite at a value that does not vary.
// 5. Apply forward or reverse mode, and inline the result where the derivative stood.
//
// After each of the first four, activity.c finds the values that need a derivative, and plan.c the
// nodes that only the tape can differentiate. Every form is a function of its own that stands in no
// block, so giving up at any point leaves the program as it was.
#include "compiler/derive/deriver.h"

enum { MAX_DIRECTIONS = 8 };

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
    r->jobs = (r->jobs & (REWRITE_AVOID_TAPE | REWRITE_ANY_ERROR)) | REWRITE_INLINE_ALL |
              REWRITE_DERIVE | REWRITE_CALL_STAND_INS;
    r->copies_recursion_below = d->is_forward ? form.scope.scope.start.id : 0;
    r->ambient = inside;
    function->is_open = true;
    Node *value = rewriter_copy_region(r, &function->region, parameters).items[0];
    function->is_open = false;
    r->jobs = r->copies_recursion_below = 0;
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
    d->r->jobs = REWRITE_KEEP_RECALLS;
    Nodes values = build(d);
    d->r->jobs = 0;
    return close_form(d, &form, values) && analyze(d);
}

Nodes deriver_copy_with_hook(Deriver *d, bool (*hook)(void *deriver, Node *node)) {
    Nodes body = d->function->region.body;
    d->r->hook = hook;
    d->r->hook_user = d;
    IR_EACH (node, ir_range(body, 0, body.count - 1))
        if (!hook(d, *node))
            rewriter_copy(d->r, *node);
    d->r->hook = NULL;
    return rewriter_images(d->r, ir_last(body)->operands);
}

static Node *differentiate(Deriver *d, Nodes (*build)(Deriver *), Span span) {
    Form form;
    open_form(d, &form, (Nodes){0});
    rewriter_set_images(d->r, d->function->region.parameters, d->points);
    if (!close_form(d, &form, build(d)))
        return NULL;
    d->r->ambient = (Origin){0};
    Nodes values = rewriter_copy_region(d->r, &d->function->region, (Nodes){0});
    return rewriter_apply(d->r, OP_MAKE_TUPLE, 0, values, span);
}

// Whether the block surely ends, and does nothing but compute or fail.
static bool is_silent(Nodes block) {
    IR_EACH (node, block)
        if (ir_is_call(*node) || (*node)->op == OP_SHOW || (*node)->op == IR_REPEAT ||
            (ir_has_block(*node) && !is_silent(*ir_block(*node))))
            return false;
    return true;
}

static Node *take_steps(Deriver *d, const Node *call, Function *function, bool may_tape) {
    const Text *ranks = call->op == IR_JVP ? call->payload : NULL;
    if (!flatten(d, function, ranks, rewriter_origin_inside(d->r, call)))
        return NULL;
    // The tape knows nothing of journals.
    if (d->needs_journal && d->needs_tape) {
        d->may_journal = false;
        if (!analyze(d))
            return NULL;
    }
    // The part that is left to the tape runs twice, which pays only if a loop is kept off the tape.
    if (d->needs_tape && !(may_tape && d->has_loop))
        return NULL;
    d->may_move_checks = d->may_move_checks && is_silent(d->function->region.body);
    bool has_journal = d->needs_journal;
    if (has_journal && !transform(d, deriver_add_journals))
        return NULL;
    d->may_journal = has_journal;
    d->is_prepared = true;
    if ((d->needs_preparing && !transform(d, deriver_prepare)) ||
        (d->needs_gates && !transform(d, deriver_add_gates)) || (has_journal && d->needs_tape))
        return NULL;
    return differentiate(d,
                         !d->is_forward ? deriver_reverse
                         : ranks        ? deriver_forward
                                        : deriver_gradient_by_tangents,
                         call->span);
}

// `d` has the points, and the mode.
static Node *derive(Rewriter *r, Deriver d, const Node *call, const Node *callee, bool may_tape) {
    if (!rewriter_can_enter(r, callee, d.points.count) || callee->function->size > r->fuel ||
        d.points.count >= IR_MAX_WIDTH / 2)
        return NULL;
    d.algebra = deriver_algebra;
    d.may_journal = true;
    d.may_move_checks = r->jobs & REWRITE_ANY_ERROR;
    d.r = r;
    d.b = r->b;
    d.is_replay = r->b->origin.is_replay;
    Rewriter before = *r;
    Origin origin = r->b->origin;
    r->hook = NULL;
    Node *value = take_steps(&d, call, callee->function, may_tape);
    r->b->origin = origin;
    r->jobs = before.jobs;
    r->copies_recursion_below = before.copies_recursion_below;
    r->ambient = before.ambient;
    r->hook = before.hook;
    r->hook_user = before.hook_user;
    return value;
}

static bool has_few_floats(Nodes points) {
    int64_t total = 0;
    IR_EACH (point, points) {
        int64_t count = ir_known_count(*point);
        if (count < 1 || count > MAX_DIRECTIONS - total)
            return false;
        total += count;
    }
    return total > 0;
}

// Only forward mode can follow recursion. It takes a run for each float of the points.
Node *derive_gradient(Rewriter *r, const Node *grad, Nodes operands) {
    Nodes points = ir_range(operands, 0, operands.count - 1);
    bool may_go_forward = r->jobs & REWRITE_AVOID_TAPE && has_few_floats(points);
    Node *value = derive(r, (Deriver){.points = points}, grad, ir_last(operands), !may_go_forward);
    if (value || !may_go_forward)
        return value;
    return derive(r, (Deriver){.points = points, .is_forward = true, .is_strict = true}, grad,
                  ir_last(operands), false);
}

Node *derive_tangents(Rewriter *r, const Node *jvp, Nodes operands) {
    uint32_t count = operands.count / 2;
    Deriver d = {.points = ir_range(operands, 0, count),
                 .tangents = ir_range(operands, count, 2 * count),
                 .is_forward = true};
    return jvp->payload->size < IR_MAX_WIDTH / 2 ? derive(r, d, jvp, ir_last(operands), false)
                                                 : NULL;
}
