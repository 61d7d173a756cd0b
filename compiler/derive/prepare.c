// Rewrites the two forms of control that a derivative cannot follow. Each is run once as it stands,
// with all its errors and printing, only to learn which way it goes. It is then replayed in a form
// that can be differentiated.
//
// A loop of unknown length is run to count its turns, and replayed as a counted loop and a last
// turn:
//
//     letrec go = fn x -> if x > 9.0 then x + 1.0 else go (x * x) in go a
//
//     n = the number of times that `go` calls itself
//     fold(n, a, fn (_, x) -> x * x) + 1.0
//
// The arm of a `try` is run to see whether it succeeds, and replayed under an `if`.
#include "compiler/derive/deriver.h"

// A copy of a region's body, in which a terminator is given a new meaning.
typedef struct {
    Deriver *d;
    int kept;    // IR_BREAK or IR_REPEAT: only the paths that end so are copied
    Node *turns; // or, for the run that counts, the count so far
} Walk;

static bool prepare_node(void *deriver, Node *node);

static void copy_node(Deriver *d, Node *node) {
    if (!d->r->hook || !prepare_node(d, node))
        rewriter_copy(d->r, node);
}

// ---- Loops

static void copy_counting(void *walk, Nodes block) {
    const Walk *w = walk;
    Rewriter *r = w->d->r;
    IR_EACH (place, block) {
        Node *node = *place;
        if (node->op == IR_BREAK) {
            builder_break(r->b, BUILDER_NODES(r->b, w->turns));
        } else if (node->op == IR_REPEAT) {
            Node *more = REWRITER_SAFE(r, OP_IADD, (Span){0}, w->turns, builder_int(r->b, 1));
            rewriter_adopt(r, node);
            builder_repeat(
                r->b, builder_join(r->b, rewriter_images(r, node->operands), (Nodes){&more, 1}));
        } else if (!ir_has_arm(node)) {
            rewriter_copy(r, node);
        } else if (rewriter_copy_arm(r, node, copy_counting, walk)) {
            return;
        }
    }
}

static Node *count_turns(Deriver *d, const Region *region, Nodes first) {
    Builder *b = d->b;
    Nodes initial = builder_join(b, first, BUILDER_NODES(b, builder_int(b, 0)));
    Scope scope;
    Nodes parameters = builder_open_region(b, &scope, initial, 1)->parameters;
    rewriter_set_images(d->r, region->parameters, parameters);
    d->r->hook = NULL;
    copy_counting(&(Walk){d, .turns = ir_last(parameters)}, region->body);
    d->r->hook = prepare_node;
    Node *turns = rewriter_close_region(d->r, initial).items[0];
    return REWRITER_APPLY(d->r, OP_IMAX, 0, (Span){0}, turns, builder_int(b, 0));
}

static bool can_end_in(const Node *node, int op) {
    IR_EACH (inner, ir_has_arm(node) ? *node->arm : (Nodes){0})
        if (can_end_in(*inner, op))
            return true;
    return node->op == op;
}

// The last arm that can end in the right way must be the one taken, so it needs no test.
static void copy_pruned(void *walk, Nodes block) {
    const Walk *w = walk;
    Rewriter *r = w->d->r;
    while (!can_end_in(ir_last(block), w->kept))
        block.count--;
    IR_EACH (place, ir_range(block, 0, block.count - 1)) {
        if (!ir_has_arm(*place))
            copy_node(w->d, *place);
        else if (can_end_in(*place, w->kept) && rewriter_copy_arm(r, *place, copy_pruned, walk))
            return;
    }
    const Node *last = ir_last(block);
    if (ir_has_arm(last))
        copy_pruned(walk, *last->arm);
    else
        builder_break(r->b, rewriter_images(r, last->operands));
}

// Replays one turn that is known to end in a BREAK or a REPEAT, and returns the values of that.
static Nodes replay_turn(Deriver *d, const Region *region, Nodes state, int kept) {
    Scope scope;
    Nodes values = kept == IR_BREAK ? region->results : region->parameters;
    builder_open_region(d->b, &scope, (Nodes){0}, values.count);
    rewriter_set_images(d->r, region->parameters, state);
    copy_pruned(&(Walk){d, .kept = kept}, region->body);
    return rewriter_close_region(d->r, (Nodes){0});
}

static void prepare_loop(Deriver *d, const Node *node) {
    Rewriter *r = d->r;
    const Region *region = node->region;
    Nodes state = rewriter_images(r, node->operands);
    Node *turns = count_turns(d, region, state);
    Origin ambient = r->ambient;
    r->ambient.is_replay = r->ambient.is_quiet = true;
    Loop loop;
    builder_open_loop(d->b, &loop, turns, state, ir_last(state)->span);
    Nodes next = replay_turn(d, region, loop.carried, IR_REPEAT);
    state = rewriter_close_loop(r, &loop, next, NULL, 0);
    rewriter_set_images(r, region->results, replay_turn(d, region, state, IR_BREAK));
    r->ambient = ambient;
}

// ---- Try

// An IR_TRY's arm only breaks, so it can be copied as a region of its own.
static Nodes copy_attempted(Deriver *d, const Node *attempt, Nodes results) {
    return rewriter_copy_region(d->r, &(Region){.results = results, .body = *attempt->arm},
                                (Nodes){0});
}

static void prepare_try(Deriver *d, const Node *attempt) {
    Rewriter *r = d->r;
    Builder *b = d->b;
    Nodes results = b->scope->region->results;
    Origin ambient = r->ambient;
    Scope scope, arm;
    builder_open_region(b, &scope, (Nodes){0}, 1);
    builder_open_arm(b, &arm);
    r->hook = NULL;
    r->ambient.is_replay = false;
    copy_attempted(d, attempt, results);
    r->hook = prepare_node;
    builder_break(b, BUILDER_NODES(b, builder_bool(b, true)));
    rewriter_close_arm(r, NULL);
    builder_break(b, BUILDER_NODES(b, builder_bool(b, false)));
    Node *succeeds = rewriter_close_region(r, (Nodes){0}).items[0];

    builder_open_arm(b, &arm);
    r->ambient.is_replay = r->ambient.is_quiet = true;
    builder_break(b, copy_attempted(d, attempt, results));
    r->ambient = ambient;
    rewriter_close_arm(r, succeeds);
}

static bool prepare_node(void *deriver, Node *node) {
    Deriver *d = deriver;
    if (deriver_is_stuck(d) || (!ir_has_block(node) || node->op == IR_WHEN))
        return false;
    if (node->op == IR_TRY) {
        prepare_try(d, node);
    } else if (!deriver_wants_node(d, node) || deriver_fact(d, node)->is_taped) {
        d->r->hook = NULL;
        rewriter_copy(d->r, node);
        d->r->hook = prepare_node;
    } else if (!d->is_forward && node->op == IR_REGION && node->region->repeats &&
               node->operands.count && node->operands.count < IR_MAX_WIDTH) {
        prepare_loop(d, node);
    } else {
        return false;
    }
    return true;
}

Nodes deriver_prepare(Deriver *d) {
    return deriver_copy_with_hook(d, prepare_node);
}
