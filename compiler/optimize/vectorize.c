// Turns a loop over single floats into instructions on vectors, which the interpreter runs many
// times faster. `build([n], fn i -> x[i + 1] * float(i))` becomes
//
//     %5 = slice %x, 1, %n
//     %6 = range 0, %n
//     %7 = tmul %5, %6
//
// A long loop that would need vectors besides its result is done in pieces that fit in the cache.
// So `sum(build(…))` still stores next to nothing.
//
// The loop itself is kept for two cases. It serves a count too small to repay the vectors. And if
// the vector code might fail with another error than the turns would meet first, that code is only
// attempted; when it fails, the loop runs and finds the right error.
#include "bytecode/fusion.h"
#include "compiler/optimize/lanes.h"
#include "compiler/optimize/rewriter.h"

enum { PIECE = 2048, MIN_TURNS = 24, MIN_ATTEMPTED_TURNS = 48 };

typedef struct {
    Rewriter *r;
    Node *loop, *turns;
    Lanes lanes;
    Node *count; // of the turns that are being done at once
} Vectorizer;

// ---- Some turns at once. A strided int's image is its value in the first of them.

static LaneKind kind_of(Vectorizer *v, const Node *value) {
    return lanes_find(&v->lanes, value)->kind;
}

static Node *as_vector(Vectorizer *v, Node *value) {
    Node *image = rewriter_image(value);
    return image->rank ? image : rewriter_fill(v->r, image, (Nodes){&v->count, 1}, v->loop->span);
}

// The operands of the SLICE or SLICE_ADD for a node whose subscripts start at operand `first`.
static Nodes slice_operands(Vectorizer *v, const Node *node, uint32_t first) {
    Builder *b = v->r->b;
    Nodes operands = {builder_nodes(b, 2 * node->operands.count).items, 0};
    for (uint32_t i = 0; i < node->operands.count; i++) {
        Node *operand = ir_operand(node, i);
        operands.items[operands.count++] =
            i > 0 && i < first ? as_vector(v, operand) : rewriter_image(operand);
        if (i >= first)
            operands.items[operands.count++] =
                kind_of(v, operand) == LANE_FIXED ? builder_int(b, SLICE_DROP_AXIS) : v->count;
    }
    return operands;
}

// A sum of products is a DOT, which makes no vector of them.
static Node *reduce(Vectorizer *v, Gather gather, Node *vector, Span span) {
    if (gather != GATHER_SUM)
        return REWRITER_APPLY(v->r, gather == GATHER_MAX ? OP_MAX : OP_MIN, AXIS_ALL, span, vector);
    if (vector->op == OP_TMUL && ir_operand(vector, 0)->rank && ir_operand(vector, 1)->rank)
        return rewriter_apply(v->r, OP_DOT, 0, builder_copy(v->r->b, vector->operands.items, 2),
                              span);
    return REWRITER_APPLY(v->r, OP_SUM, AXIS_ALL, span, vector);
}

static Node *add_into_total(Vectorizer *v, const Node *node) {
    for (uint32_t i = 2; i < node->operands.count; i++)
        if (kind_of(v, ir_operand(node, i)) == LANE_STRIDED)
            return rewriter_apply(v->r, OP_SLICE_ADD, 0, slice_operands(v, node, 2), node->span);
    Nodes operands = rewriter_images(v->r, node->operands);
    operands.items[1] = reduce(v, GATHER_SUM, as_vector(v, ir_operand(node, 1)), node->span);
    return rewriter_apply(v->r, OP_INDEX_ADD, 0, operands, node->span);
}

static Node *floats_of(Vectorizer *v, Node *strided, Span span) {
    Rewriter *r = v->r;
    int64_t stride = lanes_find(&v->lanes, strided)->stride;
    if (stride == 1)
        return REWRITER_APPLY(r, OP_RANGE, 0, span, rewriter_image(strided), v->count);
    Node *turns = REWRITER_APPLY(r, OP_RANGE, 0, span, builder_int(r->b, 0), v->count);
    Node *steps = REWRITER_APPLY(r, OP_TMUL, 0, span, turns, builder_float(r->b, (double)stride));
    return REWRITER_APPLY(r, OP_TADD, 0, span, steps,
                          REWRITER_APPLY(r, OP_TO_FLOAT, 0, span, rewriter_image(strided)));
}

// An int that passes its checks in the first turn and the last passes them in between.
static Node *at_last_turn(Vectorizer *v, const Node *node) {
    Nodes operands = rewriter_images(v->r, node->operands);
    for (uint32_t i = 0; i < operands.count; i++)
        if (kind_of(v, ir_operand(node, i)) == LANE_STRIDED)
            operands.items[i] = lanes_find(&v->lanes, ir_operand(node, i))->last;
    return rewriter_copy_with(v->r, node, operands);
}

static Node *copy_for_all_turns(Vectorizer *v, Node *node) {
    Rewriter *r = v->r;
    LaneKind kind = kind_of(v, node);
    rewriter_adopt(r, node);
    if (kind == LANE_TOTAL)
        return add_into_total(v, node);
    if (kind == LANE_VECTOR && node->op == OP_INDEX)
        return rewriter_apply(r, OP_SLICE, 0, slice_operands(v, node, 1), node->span);
    if (kind == LANE_VECTOR && node->op == OP_TO_FLOAT)
        return floats_of(v, ir_operand(node, 0), node->span);
    if (kind == LANE_STRIDED) {
        Node *last = at_last_turn(v, node);
        lanes_find(&v->lanes, node)->last = last;
    }
    return rewriter_copy_with(r, node, rewriter_images(r, node->operands));
}

// Returns each total, each stack's part, and what each reduction gains.
static Nodes do_turns(Vectorizer *v, Node *first, Node *count, Nodes totals) {
    Rewriter *r = v->r;
    const Region *region = v->loop->region;
    Span span = v->loop->span;
    v->count = count;
    region->parameters.items[0]->image = first;
    v->lanes.items[0].last = REWRITER_SAFE(
        r, OP_IADD, span, first, REWRITER_SAFE(r, OP_ISUB, span, count, builder_int(r->b, 1)));
    rewriter_set_images(r, ir_carried(region), totals);
    IR_EACH (node, ir_range(region->body, 0, region->body.count - 1))
        (*node)->image = copy_for_all_turns(v, *node);
    r->b->origin = (Origin){.is_safe = true};
    Nodes values = builder_nodes(r->b, region->results.count);
    for (uint32_t i = 0; i < values.count; i++) {
        Gather gather = region->results.items[i]->gather;
        values.items[i] = as_vector(v, ir_operand(ir_last(region->body), i));
        if (gather != GATHER_LAST && gather != GATHER_STACK)
            values.items[i] = reduce(v, gather, values.items[i], span);
    }
    return values;
}

// ---- The whole loop

static Nodes starts_of(Vectorizer *v) {
    return rewriter_images(v->r, ir_range(v->loop->operands, 1, v->loop->operands.count));
}

static Nodes do_whole(Vectorizer *v) {
    const Region *region = v->loop->region;
    Nodes starts = starts_of(v), values = do_turns(v, builder_int(v->r->b, 0), v->turns, starts);
    for (uint32_t i = 0; i < values.count; i++) {
        Gather gather = region->results.items[i]->gather;
        if (gather != GATHER_LAST && gather != GATHER_STACK)
            values.items[i] = REWRITER_APPLY(v->r, ir_gather_opcode(gather), 0, v->loop->span,
                                             starts.items[i], values.items[i]);
    }
    return values;
}

static bool is_carried_by_pieces(const Node *result) {
    return result->gather == GATHER_LAST || result->gather == GATHER_STACK;
}

// The loop over the pieces carries each total and each stack, and gathers the reductions.
static Nodes do_in_pieces(Vectorizer *v) {
    Rewriter *r = v->r;
    Builder *b = r->b;
    Span span = v->loop->span;
    Nodes results = v->loop->region->results, starts = starts_of(v);
    Nodes initial = {builder_nodes(b, results.count).items, 0};
    for (uint32_t i = 0; i < results.count; i++)
        if (is_carried_by_pieces(results.items[i]))
            initial.items[initial.count++] =
                results.items[i]->gather == GATHER_LAST
                    ? starts.items[i]
                    : rewriter_fill(r, builder_float(b, 0), (Nodes){&v->turns, 1}, span);
    Node *one = builder_int(b, 1), *piece = builder_int(b, PIECE);
    Node *full =
        REWRITER_SAFE(r, OP_IDIV, span, REWRITER_SAFE(r, OP_ISUB, span, v->turns, one), piece);
    Loop loop;
    builder_open_loop(b, &loop, REWRITER_SAFE(r, OP_IADD, span, full, one), initial, span);
    Node *first = REWRITER_SAFE(r, OP_IMUL, span, loop.index, piece);
    Node *count =
        REWRITER_SAFE(r, OP_IMIN, span, REWRITER_SAFE(r, OP_ISUB, span, v->turns, first), piece);
    Nodes values = do_turns(v, first, count, loop.carried);

    Output outputs[LANES_MAX_VALUES];
    Nodes next = {builder_nodes(b, results.count).items, 0};
    for (uint32_t i = 0; i < results.count; i++) {
        Node *value = values.items[i];
        if (results.items[i]->gather == GATHER_STACK)
            value = REWRITER_SAFE(r, OP_SLICE_SET, span, loop.carried.items[next.count], value,
                                  first, count);
        if (is_carried_by_pieces(results.items[i]))
            next.items[next.count++] = value;
        else
            outputs[i - next.count] = rewriter_output(results.items[i], starts.items[i], value);
    }
    Nodes all = rewriter_close_loop(r, &loop, next, outputs, results.count - next.count);
    for (uint32_t i = 0, carried = 0; i < results.count; i++)
        values.items[i] =
            all.items[is_carried_by_pieces(results.items[i]) ? carried++
                                                             : next.count + i - carried];
    return values;
}

// One fused chain writes a stack directly, and it can overwrite one vector that was made for it.
static Nodes do_with_vectors(Vectorizer *v) {
    Nodes results = v->loop->region->results;
    bool is_one_chain = results.count == 1 && results.items[0]->gather == GATHER_STACK &&
                        v->lanes.steps <= FUSION_MAX_STEPS && v->lanes.temporaries <= 1;
    return is_one_chain || ir_bounds(v->turns).high <= PIECE ? do_whole(v) : do_in_pieces(v);
}

// The loop gets stacks of its own, so that none is made for it when it does not run.
static Nodes do_with_loop(Vectorizer *v) {
    Nodes results = v->loop->region->results;
    for (uint32_t i = 0; i < results.count; i++)
        if (results.items[i]->gather == GATHER_STACK)
            v->loop->operands.items[1 + i] = builder_unit(v->r->b);
    v->r->jobs &= ~REWRITE_VECTORIZE;
    rewriter_copy(v->r, v->loop);
    v->r->jobs |= REWRITE_VECTORIZE;
    return rewriter_images(v->r, results);
}

// Without a condition, the arm is attempted.
static void add_arm(Vectorizer *v, Node *condition, Nodes (*run)(Vectorizer *)) {
    Scope arm;
    builder_open_arm(v->r->b, &arm);
    builder_break(v->r->b, run(v));
    rewriter_close_arm(v->r, condition);
}

static int64_t least_turns(const Lanes *lanes) {
    return lanes->may_fail_differently ? MIN_ATTEMPTED_TURNS : MIN_TURNS;
}

static bool pays(Lanes *lanes, const Node *loop, const Node *turns) {
    return ir_bounds(turns).high >= MIN_TURNS && lanes_classify(lanes, loop) &&
           ir_bounds(turns).high >= least_turns(lanes);
}

static bool has_paying_loop(Lanes *lanes, Nodes block) {
    IR_EACH (place, block) {
        const Node *node = *place;
        arena_read_ahead(node, ARENA_FORWARD);
        if ((node->op == IR_LOOP && pays(lanes, node, ir_operand(node, 0))) ||
            (ir_has_block(node) && has_paying_loop(lanes, *ir_block(node))))
            return true;
    }
    return false;
}

bool optimize_can_vectorize(const Function *function) {
    Lanes lanes;
    return has_paying_loop(&lanes, function->region.body);
}

// It is never inlined into the walk, whose frames must stay small.
__attribute__((noinline)) bool rewriter_vectorize(Rewriter *r, Node *loop) {
    Node own = *loop; // its starts are changed, and the source must stay whole
    Vectorizer v = {r, &own, .turns = rewriter_image(ir_operand(loop, 0))};
    if (!pays(&v.lanes, loop, v.turns))
        return false;
    int64_t least = least_turns(&v.lanes);
    own.operands = builder_copy(r->b, loop->operands.items, loop->operands.count);
    Scope scope;
    builder_open_region(r->b, &scope, (Nodes){0}, loop->region->results.count);
    if (ir_bounds(v.turns).low < least)
        add_arm(&v, REWRITER_SAFE(r, OP_ILT, loop->span, v.turns, builder_int(r->b, least)),
                do_with_loop);
    if (v.lanes.may_fail_differently)
        add_arm(&v, NULL, do_with_vectors);
    builder_break(r->b, v.lanes.may_fail_differently ? do_with_loop(&v) : do_with_vectors(&v));
    rewriter_set_images(r, loop->region->results, rewriter_close_region(r, (Nodes){0}));
    return true;
}
