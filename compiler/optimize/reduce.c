// Joins a reduction to the loop that stacks its operand, so that the stack is never made:
//
//     %9 = for %5 below %n, stack %4 { ...; break %7 }      %9 = for %5 below %n, sum 0.0 { ... }
//     %10 = sum %9
//
// If the rows are tensors, each is first reduced inside the loop. Where a row is an inner loop's
// stack, that reduction is joined in its turn, so a `build` of any rank stores nothing.
//
// Arithmetic between the two, as in `sum(2.0 * build(…))`, first moves into the loop.
//
// The reduction's own node stays as `%9 + -0.0`, which the next rewrite removes.
#include <math.h>

#include "bytecode/scalar.h"
#include "compiler/optimize/optimize.h"

enum { MAX_MOVED_STEPS = 8 };

// A stack that is to be reduced has the reduction as its `image`.
typedef struct {
    Builder *b;
    bool joins_extremes, moves_steps;
    uint32_t found, extremes; // reductions that can be joined, and those of them that are extremes
    bool uses_tape, has_moved;
} Joiner;

static bool is_extreme(const Node *reduction) {
    return reduction->op == OP_MAX || reduction->op == OP_MIN;
}

static Node *start_of(const Node *result) {
    return ir_operand(result->region->node, 1 + ir_position(result));
}

static Node *row_of(const Node *result) {
    return ir_operand(ir_last(result->region->body), ir_position(result));
}

static bool is_lone_stack(const Node *node) {
    return node->op == IR_RESULT && node->gather == GATHER_STACK && node->uses == 1 &&
           start_of(node)->op == OP_FILL;
}

// Whether a turn could take the extreme of its row of this stack without failing. A row that may be
// empty must be made by an inner loop, which is then joined too.
static bool has_extreme(const Node *stack) {
    const Node *row = row_of(stack);
    return ir_known_count(row) > 0 ||
           (is_lone_stack(row) && ir_holds(stack->region->body, row->region->node) &&
            has_extreme(row));
}

// The stack that a node reduces, or NULL. A reduction of everything is blind to a RESHAPE.
static Node *reduced_stack(const Joiner *j, const Node *node) {
    if (node->op != OP_SUM && node->op != OP_MEAN && !(is_extreme(node) && j->joins_extremes))
        return NULL;
    Node *stack = ir_operand(node, 0);
    if (stack->op == OP_RESHAPE && stack->is_safe && stack->uses == 1 && node->rank == 0)
        stack = ir_operand(stack, 0);
    return is_lone_stack(stack) && (!is_extreme(node) || has_extreme(stack)) ? stack : NULL;
}

// ---- Arithmetic on a stack

static Node *tensor_operand(const Node *step) {
    return ir_operand(step, 0)->rank ? ir_operand(step, 0) : ir_last(step->operands);
}

// Whether the node is plain arithmetic that cannot fail, and is the only user of its one tensor.
// The math library is several times quicker on a whole tensor.
static bool is_lone_step(const Node *node) {
    if (node->op >= OPCODE_COUNT || !scalar_is_elementwise(node->op) || !node->rank ||
        scalar_cost(node->op) != COST_CHEAP ||
        (opcode_table[node->op].traits & OPCODE_FAILS && !node->is_safe))
        return false;
    uint32_t uses = 0, tensors = 0;
    IR_EACH (operand, node->operands) {
        uses += *operand == tensor_operand(node);
        tensors += (*operand)->rank > 0;
    }
    return uses == tensors && uses == tensor_operand(node)->uses;
}

// Whether a loop makes the tensor, and can see the step's floats.
static bool can_take_step(const Node *tensor, const Node *step) {
    if (tensor->op != IR_RESULT || tensor->gather != GATHER_STACK ||
        start_of(tensor)->op != OP_FILL)
        return false;
    IR_EACH (operand, step->operands)
        if (!(*operand)->rank && !ir_is_constant(*operand) &&
            (*operand)->id >= tensor->region->first_id)
            return false;
    return true;
}

// Applies the step to each row of the stack, or further in if an inner loop makes the rows.
static void take_step(Builder *b, Node *stack, const Node *step) {
    Region *region = stack->region;
    Node *row = row_of(stack), *last = ir_last(region->body);
    if (row->uses == 1 && can_take_step(row, step) && ir_holds(region->body, row->region->node)) {
        take_step(b, row, step);
        return;
    }
    Node *copy = builder_node(b, step->op, builder_nodes(b, step->operands.count), step->span);
    for (uint32_t i = 0; i < copy->operands.count; i++)
        copy->operands.items[i] = ir_operand(step, i)->rank ? row : ir_operand(step, i);
    copy->kind = row->kind;
    copy->rank = row->rank;
    copy->sizes = row->rank ? row->sizes : NULL;
    copy->calls = step->calls;
    copy->is_safe = step->is_safe;
    copy->uses = 1;
    row->uses += !ir_is_constant(row);
    last->operands.items[ir_position(stack)] = copy;
    region->body = builder_join(b, ir_range(region->body, 0, region->body.count - 1),
                                BUILDER_NODES(b, copy, last));
}

// Moves what it can of the steps that lead to an operand, which is the only use of its value. A
// step that has moved is left as dead code.
static void move_steps(Joiner *j, Node **operand, uint32_t most) {
    Node *step = *operand;
    if (!most || !is_lone_step(step) || j->b->arena->exhausted)
        return;
    Node *old = tensor_operand(step), *tensor = old;
    move_steps(j, &tensor, most - 1);
    IR_EACH (own, step->operands)
        *own = *own == old ? tensor : *own;
    if (can_take_step(tensor, step)) {
        take_step(j->b, tensor, step);
        *operand = tensor;
        j->has_moved = true;
    }
}

// ---- Reductions

static void find_in_block(Joiner *j, Nodes block) {
    IR_EACH (place, block) {
        Node *node = *place;
        arena_read_ahead(node, ARENA_FORWARD);
        IR_EACH (result, node->op == IR_LOOP ? node->region->results : (Nodes){0})
            (*result)->image = NULL;
        if (node->op == IR_LOOP)
            node->mark = false;
        j->uses_tape |= node->op == OP_GRAD || node->op == IR_JVP;
        bool reduces = node->op == OP_SUM || node->op == OP_MEAN || is_extreme(node);
        if (j->moves_steps && reduces && ir_operand(node, 0)->uses == 1)
            move_steps(j, &node->operands.items[0], MAX_MOVED_STEPS);
        if (ir_has_block(node)) {
            find_in_block(j, *ir_block(node));
        } else if (reduced_stack(j, node)) {
            reduced_stack(j, node)->image = node;
            j->found++;
            j->extremes += is_extreme(node);
        }
    }
}

static bool is_reduced(const Node *reduction, uint32_t axis) {
    return reduction->rank == 0 || (uint32_t)reduction->number == axis;
}

// What the reduced stack starts from. The sizes are those of the stack that it replaces.
static Node *new_start(Builder *b, const Node *reduction, Nodes sizes) {
    Nodes kept = {builder_nodes(b, sizes.count).items, 0};
    for (uint32_t axis = 0; axis < sizes.count; axis++)
        if (!is_reduced(reduction, axis))
            kept.items[kept.count++] = sizes.items[axis];
    double neutral = !is_reduced(reduction, 0) ? 0
                     : reduction->op == OP_MAX ? -INFINITY
                     : reduction->op == OP_MIN ? INFINITY
                                               : 0;
    return builder_with_sizes(b, OP_FILL, builder_float(b, neutral), kept, reduction->span);
}

// Changes one result of a loop. The reduction keeps the old start as a second operand, for its
// sizes.
static void join(Builder *b, Node *result) {
    Node *reduction = result->image, *loop = result->region->node;
    uint32_t position = ir_position(result);
    Node *old = start_of(result);
    Node *start = new_start(b, reduction, ir_range(old->operands, 1, old->operands.count));
    loop->operands.items[1 + position] = start;
    if (ir_operand(reduction, 0)->op == OP_RESHAPE)
        ir_operand(reduction, 0)->operands.items[0] = old;
    reduction->operands = BUILDER_NODES(b, result, old);
    if (is_reduced(reduction, 0))
        result->gather = reduction->op == OP_MAX   ? GATHER_MAX
                         : reduction->op == OP_MIN ? GATHER_MIN
                                                   : GATHER_SUM;
    result->is_replay = false;
    result->kind = start->kind;
    result->rank = start->rank;
    result->sizes = start->sizes;
}

// Puts the reduction of a row at the end of its loop's body.
static void reduce_row(const Joiner *j, Node *result) {
    Builder *b = j->b;
    const Node *whole = result->image;
    Region *region = result->region;
    Node *row = row_of(result), *last = ir_last(region->body);
    if (row->rank == 0 || (whole->rank && whole->number == 0))
        return;
    Node *part =
        builder_node(b, is_extreme(whole) ? whole->op : OP_SUM, BUILDER_NODES(b, row), whole->span);
    part->number = whole->rank ? whole->number - 1 : AXIS_ALL;
    part->rank = whole->rank ? row->rank - 1 : 0;
    part->kind = part->rank ? KIND_TENSOR : KIND_FLOAT;
    part->is_replay = true;
    part->calls = whole->calls;
    last->operands.items[ir_position(result)] = part;
    region->body = builder_join(b, ir_range(region->body, 0, region->body.count - 1),
                                BUILDER_NODES(b, part, last));
    // A row from outside the loop belongs to a loop that has been passed already, and so is marked.
    if (reduced_stack(j, part) == row && !row->region->node->mark)
        row->image = part;
}

// An empty stack must still fail here. It does so by reducing at most one element in its place.
static void check_not_empty(Builder *b, const Node *reduction, Nodes sizes) {
    Nodes least = builder_nodes(b, sizes.count);
    for (uint32_t axis = 0; axis < least.count; axis++)
        least.items[axis] = ir_bounds(sizes.items[axis]).low > 0
                                ? builder_int(b, 1)
                                : BUILDER_APPLY(b, OP_IMIN, 0, reduction->span, sizes.items[axis],
                                                builder_int(b, 1));
    Node *sample = builder_with_sizes(b, OP_FILL, builder_float(b, 0), least, reduction->span);
    b->origin.calls = reduction->calls;
    BUILDER_APPLY(b, reduction->op, reduction->rank ? reduction->number : AXIS_ALL, reduction->span,
                  sample);
    b->origin.calls = NULL;
}

static void finish(Builder *b, Node *reduction) {
    const Node *old = ir_operand(reduction, 1);
    Nodes sizes = ir_range(old->operands, 1, old->operands.count);
    if (ir_has_effect(reduction))
        check_not_empty(b, reduction, sizes);
    Node *other = builder_float(b, reduction->op == OP_MEAN ? 1.0 : -0.0);
    for (uint32_t axis = 0; reduction->op == OP_MEAN && axis < sizes.count; axis++)
        if (is_reduced(reduction, axis))
            other =
                BUILDER_APPLY(b, OP_TMUL, 0, reduction->span, other,
                              BUILDER_APPLY(b, OP_TO_FLOAT, 0, reduction->span, sizes.items[axis]));
    reduction->op = reduction->op == OP_MEAN ? OP_MQUOTIENT : OP_TADD; // neither can fail
    reduction->operands.items[1] = other;
    reduction->number = 0;
    reduction->is_safe = true;
}

static bool is_joined(const Node *node) {
    return node->operands.count == 2 &&
           (node->op == OP_SUM || node->op == OP_MEAN || is_extreme(node));
}

static void join_in_block(const Joiner *j, Nodes *block, Function *function) {
    Builder *b = j->b;
    Scope scope;
    builder_open_block(b, &scope, &function->region, function);
    for (uint32_t i = 0; i < block->count && !b->arena->exhausted; i++) {
        Node *node = block->items[i];
        IR_EACH (result, node->op == IR_LOOP ? node->region->results : (Nodes){0}) {
            if ((*result)->image && !b->arena->exhausted) {
                reduce_row(j, *result);
                join(b, *result);
            }
        }
        if (ir_has_block(node))
            join_in_block(j, ir_block(node), function);
        else if (is_joined(node))
            finish(b, node);
        node->mark = node->op == IR_LOOP;
        builder_keep(b, node);
    }
    *block = builder_close_block(b);
}

// On the tape, a running extreme would share a gradient among ties differently from a whole one.
bool optimize_join_reductions(Builder *builder, Function *function, bool may_be_taped) {
    Joiner j = {builder, .joins_extremes = !may_be_taped, .moves_steps = true};
    builder->origin = (Origin){0};
    find_in_block(&j, function->region.body);
    if (j.has_moved && !builder->arena->exhausted)
        optimize_drop_dead(builder->arena, function, false);
    if (builder->arena->exhausted)
        return false;
    if (j.has_moved || (j.uses_tape && j.extremes)) {
        j = (Joiner){builder, .joins_extremes = !may_be_taped && !j.uses_tape};
        find_in_block(&j, function->region.body);
    }
    if (!j.found)
        return false;
    builder->first_id = builder->node_count;
    join_in_block(&j, &function->region.body, &(Function){0});
    return true;
}
