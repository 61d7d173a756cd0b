// Arms, regions, loops and functions. Their nodes wait on one stack until their block is closed.
#include "compiler/ir/builder.h"

Node *builder_variable(Builder *b, int op, Region *region) {
    Node *variable = builder_node(b, op, (Nodes){0}, (Span){0});
    variable->region = region;
    return variable;
}

static Nodes variables(Builder *b, int op, Region *region, uint32_t count) {
    Nodes list = builder_unset_nodes(b, count);
    IR_EACH (variable, list) {
        if (count > IR_MAX_WIDTH && b->arena->exhausted)
            return (Nodes){0};
        *variable = builder_variable(b, op, region);
    }
    return list;
}

static Place here(const Builder *b) {
    return (Place){b->node_count, b->pending.count, b->effects};
}

void builder_open_block(Builder *b, Scope *scope, Region *region, Function *function) {
    *scope = (Scope){.outer = b->scope,
                     .region = region,
                     .function = function,
                     .depth = b->scope ? b->scope->depth + 1 : 0,
                     .start = here(b),
                     .placed_before = b->placed};
    b->scope = scope;
    // While a function is open, its depth counts from the outside of the program.
    if (function->depth < scope->depth)
        function->depth = scope->depth;
}

Nodes builder_close_block(Builder *b) {
    uint32_t first = b->scope->start.pending, count = b->pending.count - first;
    b->scope = b->scope->outer;
    b->pending.count = first;
    return count ? builder_copy(b, b->pending.items + first, count) : (Nodes){0};
}

static bool is_outside(const Node *size, const Region *region) {
    return size && (size->op == OP_PUSH_INT || size->id < region->first_id);
}

// Every BREAK gives a result one shape, so a size from outside the region is the result's too.
void builder_learn_result(Builder *b, Node *result, const Node *value) {
    if (result->kind == KIND_ANY) {
        result->kind = value->kind;
        result->rank = value->rank;
    }
    for (uint32_t axis = 0; value->rank == result->rank && axis < value->rank; axis++) {
        Node *size = value->sizes ? value->sizes[axis] : NULL;
        if (!is_outside(size, result->region) || (result->sizes && result->sizes[axis]))
            continue;
        Nodes sizes = result->sizes ? builder_copy(b, result->sizes, result->rank)
                                    : builder_nodes(b, result->rank);
        sizes.items[axis] = size;
        result->sizes = sizes.items;
    }
}

void builder_break(Builder *b, Nodes results) {
    Nodes declared = b->scope->region->results;
    for (uint32_t i = 0; i < results.count && i < declared.count; i++)
        builder_learn_result(b, declared.items[i], results.items[i]);
    builder_keep(b, builder_node(b, IR_BREAK, results, (Span){0}));
}

static void note_next_values(Nodes parameters, Nodes next) {
    for (uint32_t i = 0; i < parameters.count && i < next.count; i++)
        parameters.items[i]->varies |= next.items[i] != parameters.items[i];
}

void builder_repeat(Builder *b, Nodes parameters) {
    note_next_values(b->scope->region->parameters, parameters);
    b->scope->region->repeats = true;
    b->effects += !b->origin.is_replay; // the loop may never end
    builder_keep(b, builder_node(b, IR_REPEAT, parameters, (Span){0}));
}

void builder_open_arm(Builder *b, Scope *scope) {
    if (!b->scope->has_arm)
        b->scope->first_arm = here(b);
    builder_open_block(b, scope, b->scope->region, b->scope->function);
}

void builder_close_arm(Builder *b, Node *condition) {
    Node *node = condition ? builder_node(b, IR_WHEN, BUILDER_NODES(b, condition), condition->span)
                           : builder_node(b, IR_TRY, (Nodes){0}, (Span){0});
    node->arm = ARENA_NEW(b->arena, Nodes);
    *node->arm = builder_close_block(b);
    b->scope->has_arm = true;
    builder_keep(b, node);
}

void builder_break_if(Builder *b, Node *condition, Nodes results) {
    Scope arm;
    builder_open_arm(b, &arm);
    builder_break(b, results);
    builder_close_arm(b, condition);
}

// The first `extra` parameters have no first value.
static Region *open_region(Builder *b, Scope *scope, Nodes initial, uint32_t extra) {
    IR_EACH (value, initial)
        builder_refine(b, *value, *value);
    Region *region = ARENA_NEW(b->arena, Region);
    region->first_id = b->node_count;
    builder_open_block(b, scope, region, b->scope->function);
    region->parameters = variables(b, IR_PARAMETER, region, extra + initial.count);
    for (uint32_t i = extra; i < region->parameters.count; i++)
        builder_share_shape(b, region->parameters.items[i], initial.items[i - extra]);
    return region;
}

static Node *close_region(Builder *b, int op, Span span) {
    Node *node = builder_node(b, op, (Nodes){0}, span);
    Region *region = node->region = b->scope->region;
    region->node = node;
    region->has_effects = b->effects != b->scope->start.effects;
    region->body = builder_close_block(b);
    return node;
}

static void place_region(Builder *b, Node *node, Nodes operands) {
    node->operands = operands;
    builder_keep(b, node);
    IR_EACH (result, node->region->results)
        builder_refine(b, *result, *result);
}

Region *builder_open_region(Builder *b, Scope *scope, Nodes initial, uint32_t results) {
    Region *region = open_region(b, scope, initial, 0);
    region->results = variables(b, IR_RESULT, region, results);
    return region;
}

Nodes builder_close_region(Builder *b, Nodes initial) {
    Region *region = b->scope->region;
    bool runs_once = !region->repeats && !initial.count && !b->arena->exhausted;
    if (runs_once && !b->scope->has_arm) {
        b->scope = b->scope->outer;
        b->placed--;
        return b->pending.items[--b->pending.count]->operands;
    }
    if (runs_once)
        b->scope->start = b->scope->first_arm;
    for (uint32_t i = 0; i < region->parameters.count; i++)
        initial.items[i]->is_spent |= region->parameters.items[i]->is_spent;
    place_region(b, close_region(b, IR_REGION, (Span){0}), initial);
    return region->results;
}

void builder_open_loop(Builder *b, Loop *loop, Node *turns, Nodes initial, Span span) {
    const Region *region = open_region(b, &loop->scope, initial, 1);
    loop->turns = loop->rows = turns;
    loop->initial = initial;
    loop->carried = ir_carried(region);
    loop->span = span;
    loop->index = region->parameters.items[0];
    loop->index->kind = KIND_INT;
    loop->index->varies = true;
    ir_bound_index(b->arena, loop->index, turns);
}

// A row's size may be negative, which only the turn that makes the row finds out. Until then the
// stack must not fail for it.
static Node *zeros_for_rows(Builder *b, Nodes sizes, Span span) {
    sizes = builder_copy(b, sizes.items, sizes.count);
    IR_EACH (size, ir_range(sizes, 1, sizes.count))
        if (ir_bounds(*size).low < 0)
            *size = BUILDER_APPLY(b, OP_IMAX, 0, span, *size, builder_int(b, 0));
    return builder_with_sizes(b, OP_FILL, builder_float(b, 0), sizes, span);
}

// The start of a GATHER_STACK, which is placed before the loop.
static Node *start_stack(Builder *b, const Loop *loop, Node *result, const Node *row) {
    Nodes sizes = builder_nodes(b, 1 + row->rank);
    bool is_known = true;
    sizes.items[0] = loop->rows;
    for (uint32_t axis = 0; axis < row->rank; axis++) {
        Node *size = row->sizes ? row->sizes[axis] : NULL;
        is_known &= is_outside(size, result->region);
        sizes.items[1 + axis] = is_outside(size, result->region) ? size : NULL;
    }
    result->kind = KIND_TENSOR;
    result->rank = sizes.count;
    result->sizes = sizes.items;
    return is_known ? zeros_for_rows(b, sizes, loop->span) : builder_unit(b);
}

Nodes builder_close_loop(Builder *b, Loop *loop, Nodes next, const Output *outputs,
                         uint32_t count) {
    Region *region = b->scope->region;
    Nodes values = builder_nodes(b, next.count + count);
    Nodes operands = builder_nodes(b, 1 + values.count);
    for (uint32_t i = 0; i < values.count; i++)
        values.items[i] = i < next.count ? next.items[i] : outputs[i - next.count].value;
    note_next_values(loop->carried, next);
    builder_break(b, values);
    region->results = variables(b, IR_RESULT, region, values.count);
    Node *node = close_region(b, IR_LOOP, loop->span);
    Nodes results = builder_copy(b, region->results.items, region->results.count);
    for (uint32_t i = 0; i < results.count && operands.count; i++) {
        const Output *output = i < next.count ? NULL : &outputs[i - next.count];
        Node *result = results.items[i], *start = output ? output->start : loop->initial.items[i];
        result->gather = output ? output->gather : GATHER_LAST;
        result->is_replay = output && output->is_rough;
        if (output && !start)
            start = start_stack(b, loop, result, output->value);
        else
            builder_share_shape(b, result, start);
        if (!output) {
            builder_refine(b, result, loop->carried.items[i]);
            start->is_spent |= loop->carried.items[i]->is_spent;
            results.items[i] = loop->carried.items[i]->varies ? result : start;
        }
        operands.items[1 + i] = start;
    }
    if (operands.count)
        operands.items[0] = loop->turns;
    place_region(b, node, operands);
    return results;
}

Function *builder_open_function(Builder *b, Scope *scope, uint32_t parameters) {
    Function *function = ARENA_NEW(b->arena, Function);
    Region *region = &function->region;
    region->first_id = b->node_count;
    builder_open_block(b, scope, region, function);
    scope->was_quiet = b->origin.is_quiet;
    b->origin.is_quiet = false; // only a call of the function can say that
    region->parameters = variables(b, IR_PARAMETER, region, parameters);
    region->results = variables(b, IR_RESULT, region, 1);
    return function;
}

Node *builder_close_function(Builder *b) {
    const Scope *scope = b->scope;
    Function *function = scope->function;
    function->size = b->placed - scope->placed_before;
    b->origin.is_quiet = scope->was_quiet;
    function->region.body = builder_close_block(b);
    if (b->scope) {
        Function *outer = b->scope->function;
        outer->depth = outer->depth < function->depth ? function->depth : outer->depth;
        outer->differentiates |= function->differentiates;
        outer->has_count |= function->has_count;
        outer->has_loop |= function->has_loop;
        outer->updates |= function->updates;
        outer->attempts |= function->attempts;
    }
    function->depth -= scope->depth;
    b->effects = scope->start.effects; // making a closure runs none of it
    Node *lambda = builder_node(b, IR_LAMBDA, (Nodes){0}, (Span){0});
    lambda->function = function;
    return lambda;
}

Node *builder_self(Builder *b, Function *function) {
    if (!function->self) {
        function->self = builder_node(b, IR_SELF, (Nodes){0}, (Span){0});
        function->self->function = function;
    }
    return function->self;
}
