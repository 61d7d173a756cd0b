// Subscripts that read through the instruction which made their tensor, so that nothing is copied.
//
// A subscript is first split into its checks, which stay where they were and fail as it would have,
// and a read that cannot fail. That read is then free to move to another tensor. For example,
// `transpose(m)[i][j]` with m of 2 by 3 becomes:
//
//     %5 = check_index %i, 3
//     %6 = check_index %j, 2
//     %7 = index %m, %6, %5
//
// The transpose and the row are left without a use, and are dropped later.
#include <assert.h>

#include "compiler/optimize/rewriter.h"

enum { MAX_CHOICES = 8 };

// What is taken of one axis. The length may be SLICE_DROP_AXIS or SLICE_WHOLE_AXIS.
typedef struct {
    Node *start, *length;
} Cut;

// A subscript with a cut for every axis of its tensor.
typedef struct {
    Node *tensor;
    Cut cuts[SHAPE_MAX_RANK];
} Part;

static bool is_dropped(Cut cut) {
    assert(cut.length);
    return ir_is_int(cut.length, SLICE_DROP_AXIS);
}

static bool is_whole(Cut cut) {
    assert(cut.length);
    return ir_is_int(cut.length, SLICE_WHOLE_AXIS);
}

static Part part_of(Builder *b, const Node *read) {
    Part part = {.tensor = ir_operand(read, 0)};
    for (uint32_t axis = 0; axis < part.tensor->rank; axis++) {
        if (read->op == OP_INDEX)
            part.cuts[axis] = (Cut){ir_operand(read, 1 + axis), builder_int(b, SLICE_DROP_AXIS)};
        else if (2 * axis + 2 < read->operands.count)
            part.cuts[axis] = (Cut){ir_operand(read, 2 * axis + 1), ir_operand(read, 2 * axis + 2)};
        else
            part.cuts[axis] = (Cut){builder_int(b, 0), builder_int(b, SLICE_WHOLE_AXIS)};
    }
    return part;
}

static void check(Rewriter *r, Part *part, Span span) {
    for (uint32_t axis = 0; axis < part->tensor->rank; axis++) {
        Cut *cut = &part->cuts[axis];
        if (is_whole(*cut))
            continue;
        Node *size = builder_size(r->b, part->tensor, axis);
        cut->start = is_dropped(*cut) ? REWRITER_APPLY(r, OP_CHECK_INDEX, 0, span, cut->start, size)
                                      : REWRITER_APPLY(r, OP_CHECK_SLICE, 0, span, cut->start,
                                                       cut->length, size);
    }
}

// The sizes of what a part gives.
static Nodes sizes_of(Builder *b, const Part *part) {
    Nodes sizes = {builder_nodes(b, part->tensor->rank).items, 0};
    for (uint32_t axis = 0; axis < part->tensor->rank; axis++)
        if (!is_dropped(part->cuts[axis]))
            sizes.items[sizes.count++] = is_whole(part->cuts[axis])
                                             ? builder_size(b, part->tensor, axis)
                                             : part->cuts[axis].length;
    return sizes;
}

// Reads a part that is known to be in range.
static Node *read_safely(Rewriter *r, const Part *part, Span span) {
    uint32_t count = part->tensor->rank, dropped = 0;
    for (uint32_t axis = 0; axis < count; axis++)
        dropped += is_dropped(part->cuts[axis]);
    while (count && is_whole(part->cuts[count - 1]))
        count--;
    if (count == 0)
        return part->tensor;
    bool is_element = dropped == part->tensor->rank;
    Nodes operands = builder_nodes(r->b, 1 + (is_element ? count : 2 * count));
    Node **next = operands.items;
    *next++ = part->tensor;
    for (uint32_t axis = 0; axis < count; axis++) {
        *next++ = part->cuts[axis].start;
        if (!is_element)
            *next++ = part->cuts[axis].length;
    }
    return rewriter_apply_safe(r, is_element ? OP_INDEX : OP_SLICE, operands, span);
}

static Part through_slice(Rewriter *r, const Part *outer, Span span) {
    Part inner = part_of(r->b, outer->tensor);
    const Cut *next = outer->cuts;
    for (Cut *cut = inner.cuts; cut < inner.cuts + inner.tensor->rank; cut++) {
        if (is_dropped(*cut))
            continue;
        if (is_whole(*cut))
            *cut = *next;
        else if (!is_whole(*next))
            *cut = (Cut){REWRITER_SAFE(r, OP_IADD, span, next->start, cut->start), next->length};
        next++;
    }
    return inner;
}

static uint32_t source_axis(const Node *tensor, uint32_t axis) {
    return tensor->op == OP_PERMUTE ? permute_source_axis(tensor->number, axis)
                                    : tensor->rank - 1 - axis;
}

static Part through_permutation(const Part *outer) {
    Part inner = {.tensor = ir_operand(outer->tensor, 0)};
    for (uint32_t axis = 0; axis < outer->tensor->rank; axis++)
        inner.cuts[source_axis(outer->tensor, axis)] = outer->cuts[axis];
    return inner;
}

static Part through_spread(const Part *outer) {
    Part inner = {.tensor = ir_operand(outer->tensor, 0)};
    for (uint32_t axis = 0; axis < inner.tensor->rank; axis++)
        inner.cuts[axis] = outer->cuts[axis + (axis >= (uint32_t)outer->tensor->number)];
    return inner;
}

// Whether the axes that the part keeps of a permuted tensor are in their first order.
static bool keeps_order(const Part *part) {
    int64_t last = -1;
    for (uint32_t axis = 0; axis < part->tensor->rank; axis++) {
        if (is_dropped(part->cuts[axis]))
            continue;
        if (source_axis(part->tensor, axis) < last)
            return false;
        last = source_axis(part->tensor, axis);
    }
    return true;
}

// A tensor that has been updated in place must not be read again, or the update would have to copy.
static bool can_read_through(const Part *part) {
    const Node *tensor = part->tensor;
    if (!tensor->operands.count || ir_operand(tensor, 0)->is_spent)
        return false;
    switch (tensor->op) {
    case OP_FILL: return true;
    case OP_SLICE: return tensor->is_safe;
    case OP_SPREAD: return is_dropped(part->cuts[tensor->number]);
    case OP_TENSOR_TRANSPOSE:
    case OP_PERMUTE: return keeps_order(part);
    default: return false;
    }
}

// What a node of a region's block gives for a result, if it does nothing else; or NULL.
static Node *chosen_by(const Node *node, const Node *result) {
    if (node->op == IR_WHEN)
        node = node->arm->items[0];
    return node->op == IR_BREAK ? ir_operand(node, ir_position(result)) : NULL;
}

// Whether the tensor is the result of an `if` that only chooses among tensors made before it.
static bool is_choice(const Node *tensor) {
    const Region *region = tensor->op == IR_RESULT ? tensor->region : NULL;
    if (!region || region->parameters.count || region->body.count > MAX_CHOICES)
        return false;
    IR_EACH (node, region->body) {
        const Node *chosen = chosen_by(*node, tensor);
        // A choice among choices is left alone, or each read could double in size at each level.
        if (!chosen || chosen->is_spent || chosen->rank != tensor->rank ||
            (chosen->op == IR_RESULT && chosen->region->node->op == IR_REGION))
            return false;
    }
    return true;
}

// `(if c then u else v)[i]` becomes `if c then u[i] else v[i]`. The gradient of the first would
// fill a whole tensor for each read.
static Node *read_choice(Rewriter *r, Part part, Span span) {
    const Node *choice = part.tensor;
    Scope scope, arm;
    builder_open_region(r->b, &scope, (Nodes){0}, 1);
    IR_EACH (node, choice->region->body) {
        part.tensor = chosen_by(*node, choice);
        if ((*node)->op == IR_WHEN)
            builder_open_arm(r->b, &arm);
        builder_break(r->b, BUILDER_NODES(r->b, read_safely(r, &part, span)));
        if ((*node)->op == IR_WHEN)
            rewriter_close_arm(r, ir_operand(*node, 0));
    }
    return rewriter_close_region(r, (Nodes){0}).items[0];
}

static bool takes_all(Builder *b, const Part *part) {
    for (uint32_t axis = 0; axis < part->tensor->rank; axis++) {
        Cut cut = part->cuts[axis];
        if (!is_whole(cut) &&
            !(ir_is_int(cut.start, 0) && ir_same(cut.length, builder_size(b, part->tensor, axis))))
            return false;
    }
    return true;
}

// A SLICE is always split, since it may yet turn out that only its checks are needed.
Node *rewriter_read(Rewriter *r, const Node *read) {
    const Node *tensor = ir_operand(read, 0);
    if (read->op == OP_INDEX && read->operands.count != 1U + tensor->rank)
        return NULL; // it counts elements, whatever the shape
    Part part = part_of(r->b, read);
    if (read->op == OP_SLICE && takes_all(r->b, &part))
        return part.tensor;
    bool reads_through = can_read_through(&part);
    // By the time derivatives are made, a choice that is still in the turn is one that varies. Any
    // other is better made once, which lets the loop be vectorised.
    bool chooses = r->jobs & REWRITE_DERIVE && r->is_hot && tensor->id >= r->b->scope->start.id &&
                   !tensor->is_spent && is_choice(tensor);
    if (!reads_through && !chooses && (read->op == OP_INDEX || read->is_safe))
        return NULL;
    if (!read->is_safe)
        check(r, &part, read->span);
    if (chooses)
        return read_choice(r, part, read->span);
    if (reads_through && tensor->op == OP_FILL)
        return rewriter_fill(r, ir_operand(tensor, 0), sizes_of(r->b, &part), read->span);
    if (reads_through)
        part = tensor->op == OP_SLICE    ? through_slice(r, &part, read->span)
               : tensor->op == OP_SPREAD ? through_spread(&part)
                                         : through_permutation(&part);
    return read_safely(r, &part, read->span);
}
