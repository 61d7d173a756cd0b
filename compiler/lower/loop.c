// `build`, `map`, `fold` and `scan`, as counted loops. A `build` of several axes is a nest of
// loops, each of which stacks what the one inside it gives.
#include "compiler/lower/lowering.h"

// The function of a loop. One that is written in place becomes the loop's body.
typedef struct {
    const Expr *expr;
    Node *closure;
} Step;

static Step prepare_step(Lowering *l, const Expr *expr) {
    return (Step){expr, expr->kind == EXPR_FN ? NULL : lower_value(l, expr)};
}

static Node *take_step(Lowering *l, Step step, Node *argument) {
    if (step.closure)
        return lower_typed(l, EMIT(l, OP_CALL, 0, step.expr->span, argument, step.closure),
                           lower_item(step.expr->type, 1));
    lower_bind(l, step.expr->fn.parameter, argument);
    return lower_value(l, step.expr->fn.body);
}

// Room for the floats and tensors that one turn gives to be stacked.
static Nodes make_rows(Lowering *l, Type *type, Span span) {
    uint32_t count = lower_count_all_leaves(l, type, span);
    if (count > IR_MAX_WIDTH - LOWER_MAX_LEAVES - 1)
        context_give_up(l->context, span);
    return builder_nodes(l->b, context_exhausted(l->context) ? 0 : count);
}

static Nodes close_stacking(Lowering *l, Loop *loop, Nodes next, Nodes rows) {
    Output *outputs = ARENA_ARRAY(l->b->arena, Output, rows.count);
    for (uint32_t i = 0; outputs && i < rows.count; i++)
        outputs[i] = (Output){GATHER_STACK, .value = rows.items[i]};
    return builder_close_loop(l->b, loop, next, outputs, outputs ? rows.count : 0);
}

// Whether a loop of no turns could still give each of these stacks the right shape.
static bool knows_rows(Nodes stacks) {
    IR_EACH (stack, stacks)
        if (ir_operand((*stack)->region->node, 1 + ir_position(*stack))->op != OP_FILL)
            return false;
    return true;
}

// Checks what a loop of no turns has left unchecked: that the shape of its rows is known, and that
// none of their sizes is negative. The first `own_axes` axes of each stack are the loops' own.
static void check_rows(Lowering *l, Nodes stacks, uint32_t own_axes, Node *turns, Span span) {
    if (!knows_rows(stacks)) {
        EMIT(l, OP_REQUIRE_STEPS, 0, span, turns);
        return;
    }
    IR_EACH (stack, stacks) {
        for (uint32_t axis = own_axes; axis < (*stack)->rank; axis++) {
            Node *size = builder_size(l->b, *stack, axis);
            if (ir_bounds(size).low < 0 && ir_bounds(turns).low < 1)
                EMIT(l, OP_CHECK_SHAPE, 0, span, size);
        }
    }
}

typedef struct {
    Step step;
    Span span;
    Nodes sizes, indices, rows;
    Node *first_turns;
} Build;

static Nodes build_axis(Lowering *l, Build *build, uint32_t axis) {
    if (axis == build->sizes.count) {
        Node *argument = axis == 1
                             ? build->indices.items[0]
                             : builder_apply(l->b, OP_MAKE_TUPLE, 0, build->indices, build->span);
        lower_spread(l, take_step(l, build->step, argument), lower_item(build->step.expr->type, 1),
                     build->rows.items, build->rows.count);
        return build->rows;
    }
    Loop loop;
    builder_open_loop(l->b, &loop, axis ? build->sizes.items[axis] : build->first_turns, (Nodes){0},
                      build->span);
    loop.rows = build->sizes.items[axis];
    build->indices.items[axis] = loop.index;
    return close_stacking(l, &loop, (Nodes){0}, build_axis(l, build, axis + 1));
}

Node *lower_build(Lowering *l, const Expr *call) {
    uint32_t rank = call->builtin.operands.count - 1;
    Build build = {.span = call->span,
                   .sizes = builder_nodes(l->b, rank),
                   .indices = builder_nodes(l->b, rank)};
    for (uint32_t axis = 0; axis < rank; axis++)
        build.sizes.items[axis] = lower_value(l, call->builtin.operands.items[axis]);
    build.step = prepare_step(l, call->builtin.operands.items[rank]);
    if (rank == 0)
        return take_step(l, build.step, builder_unit(l->b));
    build.rows = make_rows(l, call->type, call->span);
    if (context_exhausted(l->context))
        return l->nothing;
    builder_apply(l->b, OP_CHECK_SHAPE, 0, builder_copy(l->b, build.sizes.items, rank), call->span);
    build.first_turns = build.sizes.items[0];
    if (ir_bounds(builder_product(l->b, ir_range(build.sizes, 1, rank))).low < 1)
        build.first_turns = // however long its first axis, an empty tensor takes no turns
            EMIT(l, OP_IMIN, 0, call->span, build.first_turns, builder_product(l->b, build.sizes));
    Nodes stacks = build_axis(l, &build, 0);
    if (context_exhausted(l->context))
        return l->nothing;
    check_rows(l, stacks, rank, build.first_turns, call->span);
    return lower_gather(l, call->type, stacks.items, stacks.count);
}

Node *lower_map(Lowering *l, const Expr *call) {
    Span span = call->span;
    Step step = prepare_step(l, call->builtin.operands.items[0]);
    Node *source = lower_value(l, call->builtin.operands.items[1]);
    if (source->rank == 0)
        return take_step(l, step, source);
    Nodes sizes = builder_sizes(l->b, source);
    Node *flat = lower_flatten(l, source, span);
    Loop loop;
    builder_open_loop(l->b, &loop, builder_size(l->b, flat, 0), (Nodes){0}, span);
    Node *element = builder_apply_safe(l->b, OP_INDEX, BUILDER_NODES(l->b, flat, loop.index), span);
    Output row = {GATHER_STACK, .value = take_step(l, step, element)};
    Node *result = builder_close_loop(l->b, &loop, (Nodes){0}, &row, 1).items[0];
    return sizes.count == 1 ? result : lower_reshape(l, result, sizes, span);
}

// What `fold` and `scan` share.
typedef struct {
    Loop loop;
    Node *turns;
    Step step;
    Type *type; // of the state
    Nodes initial, next;
} Fold;

static void prepare_fold(Lowering *l, Fold *fold, const Expr *call) {
    Expr **operands = call->builtin.operands.items;
    fold->type = operands[1]->type;
    fold->turns = lower_value(l, operands[0]);
    fold->initial = builder_nodes(l->b, lower_leaf_count(fold->type));
    fold->next = builder_nodes(l->b, fold->initial.count);
    lower_spread(l, lower_value(l, operands[1]), fold->type, fold->initial.items,
                 fold->initial.count);
    fold->step = prepare_step(l, operands[2]);
}

// Returns what the function gives.
static Node *open_fold(Lowering *l, Fold *fold, Span span) {
    builder_open_loop(l->b, &fold->loop, fold->turns, fold->initial, span);
    Node *state = lower_gather(l, fold->type, fold->loop.carried.items, fold->initial.count);
    return take_step(l, fold->step, EMIT(l, OP_MAKE_TUPLE, 0, span, fold->loop.index, state));
}

Node *lower_fold(Lowering *l, const Expr *call) {
    Fold fold;
    prepare_fold(l, &fold, call);
    if (ir_bounds(fold.turns).low < 0)
        fold.turns = EMIT(l, OP_IMAX, 0, call->span, fold.turns, builder_int(l->b, 0));
    lower_spread(l, open_fold(l, &fold, call->span), fold.type, fold.next.items, fold.next.count);
    Nodes state = builder_close_loop(l->b, &fold.loop, fold.next, NULL, 0);
    return lower_gather(l, fold.type, state.items, state.count);
}

Node *lower_scan(Lowering *l, const Expr *call) {
    Fold fold;
    prepare_fold(l, &fold, call);
    Type *stack_type = lower_item(call->type, 1);
    Nodes rows = make_rows(l, stack_type, call->span);
    if (context_exhausted(l->context))
        return l->nothing;
    EMIT(l, OP_CHECK_SHAPE, 0, call->span, fold.turns);
    Node *pair = open_fold(l, &fold, call->span);
    lower_spread(l, builder_field(l->b, pair, 0), fold.type, fold.next.items, fold.next.count);
    lower_spread(l, builder_field(l->b, pair, 1),
                 lower_item(lower_item(fold.step.expr->type, 1), 1), rows.items, rows.count);
    Nodes results = close_stacking(l, &fold.loop, fold.next, rows);
    if (context_exhausted(l->context))
        return l->nothing;
    Nodes stacks = ir_range(results, fold.next.count, results.count);
    check_rows(l, stacks, 1, fold.turns, call->span);
    Node *state = lower_gather(l, fold.type, results.items, fold.next.count);
    return EMIT(l, OP_MAKE_TUPLE, 0, call->span, state,
                lower_gather(l, stack_type, stacks.items, stacks.count));
}
