#include "compiler/optimize/lanes.h"

#include "bytecode/scalar.h"

enum { MAX_STRIDE = 1 << 20 };

// Ints below this are exact as floats, and so are their differences.
#define EXACT_INT (INT64_C(1) << 52)

Lane *lanes_find(Lanes *lanes, const Node *value) {
    if (value->mark < lanes->count && lanes->items[value->mark].node == value)
        return &lanes->items[value->mark];
    lanes->outside = (Lane){value, .kind = LANE_FIXED};
    return &lanes->outside;
}

static void add(Lanes *lanes, Node *value, Lane lane) {
    value->mark = lanes->count;
    lane.node = value;
    lanes->items[lanes->count++] = lane;
}

static uint32_t count_operands(Lanes *lanes, const Node *node, uint32_t first, LaneKind kind) {
    uint32_t count = 0;
    for (uint32_t i = first; i < node->operands.count; i++)
        count += lanes_find(lanes, ir_operand(node, i))->kind == kind;
    return count;
}

// Whether the subscripts from operand `first` on walk along at most one axis, a step at a time.
static bool walks_one_axis(Lanes *lanes, const Node *node, uint32_t first) {
    for (uint32_t i = first; i < node->operands.count; i++) {
        const Lane *lane = lanes_find(lanes, ir_operand(node, i));
        if (lane->kind != LANE_FIXED && lane->stride != 1)
            return false;
    }
    return node->operands.count - first == ir_operand(node, 0)->rank &&
           count_operands(lanes, node, first, LANE_STRIDED) <= 1;
}

static bool classify_int(Lanes *lanes, const Node *node, Lane *out) {
    const Node *x = ir_operand(node, 0), *y = ir_last(node->operands);
    int64_t of_x = lanes_find(lanes, x)->stride, of_y = lanes_find(lanes, y)->stride;
    const Node *factor = x->op == OP_PUSH_INT ? x : y;
    *out = (Lane){.kind = LANE_STRIDED};
    if (node->op == OP_IADD || node->op == OP_ISUB)
        out->stride = node->op == OP_IADD ? of_x + of_y : of_x - of_y;
    else if (node->op == OP_CHECK_INDEX && lanes_find(lanes, y)->kind == LANE_FIXED)
        out->stride = of_x;
    else if (node->op != OP_IMUL || factor->op != OP_PUSH_INT ||
             __builtin_mul_overflow(of_x + of_y, factor->integer, &out->stride))
        return false;
    return out->stride > -MAX_STRIDE && out->stride < MAX_STRIDE;
}

static bool classify(Lanes *lanes, const Node *node, Lane *out) {
    if (node->op >= OPCODE_COUNT || ir_is_call(node) || node->kind == KIND_ANY ||
        opcode_table[node->op].format >= FORMAT_STRING)
        return false;
    *out = (Lane){.kind = LANE_FIXED};
    if (count_operands(lanes, node, 0, LANE_FIXED) == node->operands.count)
        return true;
    const Node *x = ir_operand(node, 0);
    LaneKind of_x = lanes_find(lanes, x)->kind;
    if (node->op == OP_INDEX_ADD) {
        out->kind = LANE_TOTAL;
        return of_x == LANE_TOTAL && x->uses == 1 && walks_one_axis(lanes, node, 2);
    }
    if (node->rank || count_operands(lanes, node, 0, LANE_TOTAL))
        return false;
    if (node->kind == KIND_INT)
        return classify_int(lanes, node, out);
    out->kind = LANE_VECTOR;
    if (node->op == OP_INDEX) {
        lanes->temporaries += lanes_find(lanes, ir_last(node->operands))->kind == LANE_FIXED;
        return walks_one_axis(lanes, node, 1);
    }
    if (node->op == OP_TO_FLOAT) {
        lanes->temporaries++;
        return lanes_find(lanes, x)->stride == 1 ||
               (ir_bounds(x).low > -EXACT_INT && ir_bounds(x).high < EXACT_INT);
    }
    lanes->steps++;
    return scalar_is_elementwise(node->op);
}

// The tensor that a chain of additions started from.
static const Node *first_total(const Node *total) {
    while (total->op == OP_INDEX_ADD)
        total = ir_operand(total, 0);
    return total;
}

static bool has_plain_results(const Node *loop) {
    const Region *region = loop->region;
    Nodes carried = ir_carried(region), values = ir_last(region->body)->operands;
    for (uint32_t i = 0; i < values.count; i++) {
        const Node *value = values.items[i];
        if (i < carried.count ? value->uses != 1 || first_total(value) != carried.items[i]
                              : value->kind != KIND_FLOAT)
            return false;
    }
    return true;
}

// One instruction on vectors fails at its first bad element, just as the turns would have.
bool lanes_classify(Lanes *lanes, const Node *loop) {
    const Region *region = loop->region;
    if (region->parameters.count + region->body.count + region->results.count > LANES_MAX_VALUES)
        return false;
    lanes->count = lanes->steps = lanes->temporaries = 0;
    lanes->may_fail_differently = false;
    add(lanes, region->parameters.items[0], (Lane){.kind = LANE_STRIDED, .stride = 1});
    IR_EACH (carried, ir_carried(region)) {
        if ((*carried)->kind != KIND_TENSOR)
            return false;
        add(lanes, *carried, (Lane){.kind = LANE_TOTAL});
    }
    uint32_t effects = 0;
    IR_EACH (node, ir_range(region->body, 0, region->body.count - 1)) {
        Lane lane;
        if (!classify(lanes, *node, &lane))
            return false;
        add(lanes, *node, lane);
        if (ir_has_effect(*node))
            lanes->may_fail_differently |=
                effects++ || (lane.kind != LANE_FIXED && !scalar_is_elementwise((*node)->op));
    }
    // An attempt would have to copy each total, in order to keep it for the second try.
    return has_plain_results(loop) && !(lanes->may_fail_differently && ir_carried(region).count);
}
