// Turns an IR_LOOP into an IR_REGION that repeats. Each result becomes a parameter, which a turn
// updates with its value:
//
//     %9 = for %5 below 3, stack %4 {         %9 = region(%5 = 0, %10 = %4) {
//       %7 = ...                                when %5 < 3 {
//       break %7                                  %7 = ...
//     }                                           repeat %5 + 1, index_set(%10, %7, %5)
//                                               }
//                                               break %10
//                                             }
//
// Where a row is itself the stack of an inner loop, that loop is handed the outer tensor, and
// writes straight into it. So a `build` of any rank allocates once.
#include "compiler/emit/expander.h"

enum { MAX_PLAIN_SUM = 64 }; // a longer sum also adds up what its additions lose by rounding

// One result that is not carried. An inner stack's `result` has the outer loops' indices as its
// operands, until its own loop is expanded.
typedef struct {
    Node *result, *value;
    Node *state, *lost; // parameters; `lost` may be NULL
    bool is_written_inside, is_sized_inside;
} Gathered;

typedef struct {
    Builder *b;
    Node *loop, *turns, *index;
    NodeList parameters, initial, next;
} Expansion;

static Node *add_parameter(Expansion *e, Node *parameter, Node *first) {
    LIST_PUSH(e->b->arena, &e->parameters, parameter);
    LIST_PUSH(e->b->arena, &e->initial, first);
    return parameter;
}

static Node *new_parameter(Expansion *e, Node *first) {
    Node *parameter = builder_variable(e->b, IR_PARAMETER, e->loop->region);
    parameter->kind = first->kind;
    parameter->rank = first->rank;
    parameter->varies = true;
    return add_parameter(e, parameter, first);
}

static Nodes indices_of(Expansion *e, const Gathered *g) {
    return builder_join(e->b, g->result->operands, (Nodes){&e->index, 1});
}

// Whether the row is the stack of a loop in this one's block, and has no other use.
static bool is_inner_stack(const Expansion *e, const Node *row) {
    return row->op == IR_RESULT && row->gather == GATHER_STACK && row->uses == 1 &&
           ir_operand(row->region->node, 1 + ir_position(row))->op == OP_FILL &&
           ir_holds(e->loop->region->body, row->region->node);
}

// A stack whose sizes are not known starts empty.
static void begin(Expansion *e, Gathered *g, Node *start) {
    Builder *b = e->b;
    g->is_sized_inside = start->op == OP_PUSH_UNIT;
    if (g->is_sized_inside) {
        Nodes sizes = builder_nodes(b, g->result->rank);
        IR_EACH (size, sizes)
            *size = builder_int(b, 0);
        start = builder_with_sizes(b, OP_FILL, builder_float(b, 0), sizes, e->loop->span);
    }
    g->state = new_parameter(e, start);
    if (g->result->gather == GATHER_SUM && !g->result->is_replay &&
        ir_bounds(e->turns).high > MAX_PLAIN_SUM)
        g->lost = new_parameter(e, builder_with_sizes(b, OP_FILL, builder_float(b, 0),
                                                      builder_sizes(b, start), e->loop->span));
    g->is_written_inside =
        g->result->gather == GATHER_STACK && !g->is_sized_inside && is_inner_stack(e, g->value);
    if (g->is_written_inside) {
        g->value->region->node->operands.items[1 + ir_position(g->value)] = g->state;
        g->value->operands = indices_of(e, g);
    }
}

// The stack itself, or in the first turn a new one with room for rows like this one.
static Node *sized_stack(Expansion *e, const Gathered *g) {
    Builder *b = e->b;
    Span span = e->loop->span;
    Node *is_first = BUILDER_APPLY(b, OP_IEQ, 0, span, e->index, builder_int(b, 0));
    Scope scope, arm;
    builder_open_region(b, &scope, (Nodes){0}, 1);
    builder_open_arm(b, &arm);
    Nodes sizes = builder_join(b, (Nodes){&e->turns, 1}, builder_sizes(b, g->value));
    builder_break(
        b, BUILDER_NODES(b, builder_with_sizes(b, OP_FILL, builder_float(b, 0), sizes, span)));
    builder_close_arm(b, is_first);
    builder_break(b, BUILDER_NODES(b, g->state));
    return builder_close_region(b, (Nodes){0}).items[0];
}

static Node *store_row(Expansion *e, const Gathered *g) {
    Builder *b = e->b;
    Nodes indices = indices_of(e, g);
    bool is_element = g->value->rank == 0;
    Nodes operands = builder_nodes(b, 2 + (is_element ? 1 : 2) * indices.count);
    Node **next = operands.items;
    *next++ = g->is_sized_inside ? sized_stack(e, g) : g->state;
    *next++ = g->value;
    IR_EACH (index, indices) {
        *next++ = *index;
        if (!is_element)
            *next++ = builder_int(b, SLICE_DROP_AXIS);
    }
    return builder_apply_safe(b, is_element ? OP_INDEX_SET : OP_SLICE_SET, operands, e->loop->span);
}

static void gather(Expansion *e, const Gathered *g) {
    Builder *b = e->b;
    Span span = e->loop->span;
    Node *lost = NULL;
    if (g->lost)
        lost = BUILDER_APPLY(b, OP_TADD, 0, span, g->lost,
                             BUILDER_APPLY(b, OP_MROUNDOFF, 0, span, g->state, g->value));
    Node *state =
        g->is_written_inside ? g->value
        : g->result->gather == GATHER_STACK
            ? store_row(e, g)
            : BUILDER_APPLY(b, ir_gather_opcode(g->result->gather), 0, span, g->state, g->value);
    LIST_PUSH(b->arena, &e->next, state);
    if (lost)
        LIST_PUSH(b->arena, &e->next, lost);
}

static void expand_turn(Expansion *e, Nodes body, const Gathered *gathered, uint32_t carried) {
    Builder *b = e->b;
    Nodes values = ir_last(body)->operands;
    Node *continues = BUILDER_APPLY(b, OP_ILT, 0, e->loop->span, e->index, e->turns);
    Scope arm;
    builder_open_arm(b, &arm);
    expand_nodes(b, ir_range(body, 0, body.count - 1));
    for (uint32_t i = 0; i < values.count && !b->arena->exhausted; i++)
        if (i < carried)
            LIST_PUSH(b->arena, &e->next, values.items[i]);
        else
            gather(e, &gathered[i]);
    Nodes step = BUILDER_NODES(b, e->index, builder_int(b, 1));
    LIST_PUSH(b->arena, &e->next, builder_apply_safe(b, OP_IADD, step, (Span){0}));
    builder_keep(b, builder_node(b, IR_REPEAT, (Nodes){e->next.items, e->next.count}, (Span){0}));
    builder_close_arm(b, continues);
}

void expand_loop(Builder *b, Node *loop) {
    Region *region = loop->region;
    Nodes body = region->body, carried = ir_carried(region), results = region->results;
    Expansion e = {b, loop, ir_operand(loop, 0), region->parameters.items[0], {0}, {0}, {0}};
    Gathered *gathered = ARENA_ARRAY(b->arena, Gathered, results.count + 1);
    for (uint32_t i = 0; gathered && i < results.count; i++) {
        gathered[i] = (Gathered){.result = results.items[i], .value = ir_operand(ir_last(body), i)};
        if (i < carried.count)
            gathered[i].state = add_parameter(&e, carried.items[i], ir_operand(loop, 1 + i));
        else
            begin(&e, &gathered[i], ir_operand(loop, 1 + i));
    }
    add_parameter(&e, e.index, builder_int(b, 0));
    if (b->arena->exhausted)
        return;

    Scope scope;
    builder_open_block(b, &scope, region, b->scope->function);
    expand_turn(&e, body, gathered, carried.count);
    Nodes values = builder_nodes(b, results.count);
    for (uint32_t i = 0; i < values.count; i++) {
        const Gathered *g = &gathered[i];
        values.items[i] =
            g->lost ? BUILDER_APPLY(b, OP_TADD, 0, loop->span, g->state, g->lost) : g->state;
        g->result->operands = (Nodes){0};
        g->result->gather = GATHER_LAST;
    }
    builder_keep(b, builder_node(b, IR_BREAK, values, (Span){0}));
    region->body = builder_close_block(b);
    region->parameters = (Nodes){e.parameters.items, e.parameters.count};
    region->repeats = true;
    loop->op = IR_REGION;
    loop->operands = (Nodes){e.initial.items, e.initial.count};
    builder_keep(b, loop);
}
