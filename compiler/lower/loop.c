// `fold`, `scan`, `build` and `map`, as counted loops.
//
// Those that make a tensor add each element into one that starts as all -0.0, which is the sum's
// identity. The VM does that in place, and addition has a derivative where a store would need one.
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
        return lower_typed(EMIT(l, OP_CALL, 0, step.expr->span, argument, step.closure),
                           lower_item(step.expr->type, 1));
    lower_bind(l, step.expr->fn.parameter, argument);
    return lower_value(l, step.expr->fn.body);
}

// A region whose last parameter counts the turns. The others are the state, and its results.
typedef struct {
    Scope scope, arm;
    Nodes initial, next;
    Node **state, *index, *continues;
    Span span;
} Loop;

// `initial` has a last place to spare. The caller fills in `next` likewise.
static void open_loop(Lowering *l, Loop *loop, Node *turns, Nodes initial, Span span) {
    uint32_t count = initial.count - 1;
    initial.items[count] = builder_int(l->b, 0);
    Region *region = builder_open_region(l->b, &loop->scope, initial.count, count);
    loop->initial = initial;
    loop->next = builder_nodes(l->b, initial.count);
    loop->state = region->parameters.items;
    for (uint32_t i = 0; i <= count; i++)
        ir_refine(loop->state[i], initial.items[i]);
    loop->index = loop->state[count];
    loop->continues = EMIT(l, OP_ILT, 0, span, loop->index, turns);
    loop->span = span;
    builder_open_arm(l->b, &loop->arm);
}

static Node **close_loop(Lowering *l, Loop *loop) {
    uint32_t count = loop->next.count - 1;
    loop->next.items[count] = EMIT(l, OP_IADD, 0, loop->span, loop->index, builder_int(l->b, 1));
    builder_repeat(l->b, loop->next);
    builder_close_arm(l->b, loop->continues);
    builder_break(l->b, builder_copy(l->b, loop->state, count));
    builder_close_region(l->b, loop->initial);
    return loop->scope.region->results.items;
}

static Node *blank(Lowering *l, Node *const *sizes, uint32_t rank, Span span) {
    Nodes operands = builder_nodes(l->b, 1 + rank);
    operands.items[0] = builder_float(l->b, -0.0);
    for (uint32_t axis = 0; axis < rank; axis++)
        operands.items[1 + axis] = sizes[axis];
    return builder_apply(l->b, OP_FILL, 0, operands, span);
}

typedef struct {
    Step step;
    Span span;
    uint32_t rank;
    Node *sizes[SHAPE_MAX_RANK];
    Node *operands[2 + SHAPE_MAX_RANK]; // of INDEX_ADD
} Build;

static Node *build_element(Lowering *l, Build *build, Node *tensor) {
    Nodes indices = builder_copy(l->b, build->operands + 2, build->rank);
    Node *argument = build->rank == 1 ? indices.items[0]
                                      : builder_apply(l->b, OP_MAKE_TUPLE, 0, indices, build->span);
    build->operands[0] = tensor;
    build->operands[1] = take_step(l, build->step, argument);
    Nodes operands = builder_copy(l->b, build->operands, 2 + build->rank);
    return builder_apply(l->b, OP_INDEX_ADD, 0, operands, build->span);
}

static Node *build_axis(Lowering *l, Build *build, uint32_t axis, Node *tensor) {
    if (axis == build->rank)
        return build_element(l, build, tensor);
    Loop loop;
    open_loop(l, &loop, build->sizes[axis], BUILDER_NODES(l->b, tensor, NULL), build->span);
    build->operands[2 + axis] = loop.index;
    loop.next.items[0] = build_axis(l, build, axis + 1, loop.state[0]);
    return close_loop(l, &loop)[0];
}

Node *lower_build(Lowering *l, const Expr *call) {
    Expr **operands = call->builtin.operands.items;
    Build build = {.span = call->span, .rank = call->builtin.operands.count - 1};
    for (uint32_t axis = 0; axis < build.rank; axis++)
        build.sizes[axis] = lower_value(l, operands[axis]);
    build.step = prepare_step(l, operands[build.rank]);
    if (build.rank == 0)
        return take_step(l, build.step, builder_unit(l->b));
    Node *tensor = blank(l, build.sizes, build.rank, call->span);
    if (build.rank > 1) { // however long its first axis, an empty tensor takes no turns
        Node *count = EMIT(l, OP_SIZE, AXIS_ALL, call->span, tensor);
        build.sizes[0] =
            lower_int_extreme(l, OP_ILT, BUILDER_NODES(l->b, count, build.sizes[0]), call->span);
    }
    return build_axis(l, &build, 0, tensor);
}

Node *lower_map(Lowering *l, const Expr *call) {
    Span span = call->span;
    Step step = prepare_step(l, call->builtin.operands.items[0]);
    Node *source = lower_value(l, call->builtin.operands.items[1]);
    if (source->rank == 0)
        return take_step(l, step, source);
    Node *count = EMIT(l, OP_SIZE, AXIS_ALL, span, source);
    Node *tensor = EMIT(l, OP_BROADCAST, AXIS_ALL, span, builder_float(l->b, -0.0), source);
    Loop loop;
    open_loop(l, &loop, count, BUILDER_NODES(l->b, tensor, NULL), span);
    Node *element = take_step(l, step, EMIT(l, OP_INDEX, 0, span, source, loop.index));
    loop.next.items[0] = EMIT(l, OP_INDEX_ADD, 0, span, loop.state[0], element, loop.index);
    return close_loop(l, &loop)[0];
}

// What `fold` and `scan` share.
typedef struct {
    Loop loop;
    Node *turns;
    Step step;
    Type *type; // of the state
    uint32_t leaves;
} Fold;

// Returns the loop's first values, with room for `extra` after the state's.
static Nodes prepare_fold(Lowering *l, Fold *fold, const Expr *call, uint32_t extra) {
    Expr **operands = call->builtin.operands.items;
    fold->type = operands[1]->type;
    fold->leaves = lower_leaf_count(fold->type);
    fold->turns = lower_value(l, operands[0]);
    Nodes initial = builder_nodes(l->b, fold->leaves + extra + 1);
    lower_spread(l, lower_value(l, operands[1]), fold->type, initial.items, fold->leaves);
    fold->step = prepare_step(l, operands[2]);
    return initial;
}

static Node *open_fold(Lowering *l, Fold *fold, Nodes initial, Span span) {
    open_loop(l, &fold->loop, fold->turns, initial, span);
    Node *state = lower_gather(l, fold->type, fold->loop.state, fold->leaves);
    return take_step(l, fold->step, EMIT(l, OP_MAKE_TUPLE, 0, span, fold->loop.index, state));
}

Node *lower_fold(Lowering *l, const Expr *call) {
    Fold fold;
    Node *next = open_fold(l, &fold, prepare_fold(l, &fold, call, 0), call->span);
    lower_spread(l, next, fold.type, fold.loop.next.items, fold.leaves);
    return lower_gather(l, fold.type, close_loop(l, &fold.loop), fold.leaves);
}

static bool knows_row_shape(Type *stack) {
    for (uint32_t axis = 1; axis < lower_rank(stack); axis++)
        if (lower_item(stack, axis)->kind != TYPE_SIZE)
            return false;
    return true;
}

// Where the rows' shape is not known, this is empty, and the first turn replaces it.
static Node *first_stack(Lowering *l, Type *stack, Node *turns, Span span) {
    bool known = knows_row_shape(stack);
    Node *sizes[SHAPE_MAX_RANK] = {known ? turns : EMIT(l, OP_REQUIRE_STEPS, 0, span, turns)};
    for (uint32_t axis = 1; axis < lower_rank(stack); axis++)
        sizes[axis] = builder_int(l->b, known ? lower_item(stack, axis)->size : 0);
    return blank(l, sizes, lower_rank(stack), span);
}

static Node *stack_shaped_by_first_row(Lowering *l, const Fold *fold, Node *stack, Node *row) {
    Span span = fold->loop.span;
    Scope scope, arm;
    Region *region = builder_open_region(l->b, &scope, 0, 1);
    Node *is_later = EMIT(l, OP_IGT, 0, span, fold->loop.index, builder_int(l->b, 0));
    builder_open_arm(l->b, &arm);
    builder_break(l->b, BUILDER_NODES(l->b, stack));
    builder_close_arm(l->b, is_later);
    Node *sizes[SHAPE_MAX_RANK] = {fold->turns};
    for (uint32_t axis = 1; axis < stack->rank; axis++)
        sizes[axis] = EMIT(l, OP_SIZE, (int32_t)axis - 1, span, row);
    builder_break(l->b, BUILDER_NODES(l->b, blank(l, sizes, stack->rank, span)));
    builder_close_region(l->b, (Nodes){0});
    return region->results.items[0];
}

static Node *add_row(Lowering *l, const Fold *fold, Type *type, Node *row) {
    const Loop *loop = &fold->loop;
    Node *stack = loop->state[fold->leaves];
    if (stack->rank == 1)
        return EMIT(l, OP_INDEX_ADD, 0, loop->span, stack, row, loop->index);
    if (!knows_row_shape(type))
        stack = stack_shaped_by_first_row(l, fold, stack, row);
    return EMIT(l, OP_SLICE_ADD, 0, loop->span, stack, row, loop->index,
                builder_int(l->b, SLICE_DROP_AXIS));
}

Node *lower_scan(Lowering *l, const Expr *call) {
    Fold fold;
    Nodes initial = prepare_fold(l, &fold, call, 1);
    Type *stack = lower_item(call->type, 1),
         *row = lower_item(lower_item(fold.step.expr->type, 1), 1);
    initial.items[fold.leaves] = first_stack(l, stack, fold.turns, call->span);
    Node *pair = open_fold(l, &fold, initial, call->span), **next = fold.loop.next.items;
    lower_spread(l, builder_field(l->b, pair, 0), fold.type, next, fold.leaves);
    next[fold.leaves] = add_row(l, &fold, stack, lower_typed(builder_field(l->b, pair, 1), row));
    Node **results = close_loop(l, &fold.loop);
    Node *state = lower_gather(l, fold.type, results, fold.leaves);
    return EMIT(l, OP_MAKE_TUPLE, 0, call->span, state, results[fold.leaves]);
}
