#include "compiler/ir/builder.h"

#include <string.h>

Nodes builder_nodes(Builder *b, uint32_t count) {
    Node **items = count <= BUILDER_SURE_NODES ? arena_object(b->arena, count * sizeof *items)
                                               : ARENA_ARRAY(b->arena, Node *, count);
    return (Nodes){items, items ? count : 0};
}

Nodes builder_copy(Builder *b, Node *const *items, uint32_t count) {
    Nodes copy = builder_nodes(b, count);
    if (copy.count)
        memcpy(copy.items, items, count * sizeof *items);
    return copy;
}

Node *builder_node(Builder *b, int op, Nodes operands, Span span) {
    Node *node = ARENA_NEW(b->arena, Node);
    node->op = (uint8_t)op;
    node->id = b->node_count++;
    node->operands = operands;
    node->span = span;
    return node;
}

static Node *leaf(Builder *b, int op, Kind kind) {
    Node *node = builder_node(b, op, (Nodes){0}, (Span){0});
    node->kind = kind;
    return node;
}

// Most constants are a few common ones, which then take no memory and stay in the cache.
static Node *constant(Builder *b, int op, Kind kind, int64_t bits) {
    uint64_t hash = ir_mix((uint64_t)bits + kind);
    Node **recent = &b->constants[hash >> (64 - BUILDER_CONSTANT_BITS)];
    if (!*recent || (*recent)->op != op || (*recent)->integer != bits) {
        *recent = leaf(b, op, kind);
        (*recent)->integer = bits;
    }
    return *recent;
}

Node *builder_int(Builder *b, int64_t value) {
    return constant(b, OP_PUSH_INT, KIND_INT, value);
}

Node *builder_float(Builder *b, double value) {
    return constant(b, OP_PUSH_FLOAT, KIND_FLOAT, (Node){.real = value}.integer);
}

Node *builder_bool(Builder *b, bool value) {
    return constant(b, OP_PUSH_BOOL, KIND_BOOL, value);
}

Node *builder_unit(Builder *b) {
    return leaf(b, OP_PUSH_UNIT, KIND_ANY);
}

Nodes builder_variables(Builder *b, int op, uint32_t count) {
    Nodes variables = builder_nodes(b, count);
    IR_EACH (variable, variables) {
        if (count > BUILDER_SURE_NODES && b->arena->exhausted)
            return (Nodes){0};
        *variable = leaf(b, op, KIND_ANY);
    }
    return variables;
}

void builder_set_payload(Builder *b, Node *node, Buffer *bytes) {
    Text *payload = ARENA_NEW(b->arena, Text);
    b->arena->exhausted |= bytes->failed;
    *payload = arena_text(b->arena, buffer_text(bytes));
    node->payload = payload;
    buffer_free(bytes);
}

Node *builder_place(Builder *b, Node *node) {
    if (node->op < OPCODE_COUNT)
        ir_infer(node);
    b->effects += ir_has_effect(node);
    b->placed += 1 + node->operands.count / 4;
    LIST_PUSH(b->arena, &b->pending, node);
    return node;
}

Node *builder_apply(Builder *b, Opcode op, int32_t number, Nodes operands, Span span) {
    Node *node = builder_node(b, op, operands, span);
    node->number = number;
    return builder_place(b, node);
}

Node *builder_field(Builder *b, Node *tuple, uint32_t index) {
    if (tuple->op == OP_MAKE_TUPLE && index < tuple->operands.count)
        return ir_operand(tuple, index);
    return builder_apply(b, OP_FIELD, (int32_t)index, BUILDER_NODES(b, tuple), tuple->span);
}

void builder_break(Builder *b, Nodes results) {
    Nodes variables = b->scope->region->results;
    for (uint32_t i = 0; i < results.count && i < variables.count; i++)
        ir_refine(variables.items[i], results.items[i]);
    builder_place(b, builder_node(b, IR_BREAK, results, (Span){0}));
}

void builder_repeat(Builder *b, Nodes parameters) {
    Region *region = b->scope->region;
    for (uint32_t i = 0; i < parameters.count && i < region->parameters.count; i++)
        region->parameters.items[i]->varies |= parameters.items[i] != region->parameters.items[i];
    region->repeats = true;
    b->effects++;
    builder_place(b, builder_node(b, IR_REPEAT, parameters, (Span){0}));
}

static void open_scope(Builder *b, Scope *scope, Region *region, Function *function) {
    *scope = (Scope){.outer = b->scope,
                     .region = region,
                     .function = function,
                     .depth = b->scope ? b->scope->depth + 1 : 0,
                     .first = b->pending.count,
                     .effects = b->effects,
                     .placed_before = b->placed};
    b->scope = scope;
    // While a function is open, its depth counts from the outside of the program.
    if (function->depth < scope->depth)
        function->depth = scope->depth;
}

static Nodes close_scope(Builder *b) {
    uint32_t first = b->scope->first, count = b->pending.count - first;
    b->scope = b->scope->outer;
    b->pending.count = first;
    return count ? builder_copy(b, b->pending.items + first, count) : (Nodes){0};
}

void builder_open_arm(Builder *b, Scope *scope) {
    open_scope(b, scope, b->scope->region, b->scope->function);
}

void builder_close_arm(Builder *b, Node *condition) {
    Node *when = builder_node(b, IR_WHEN, BUILDER_NODES(b, condition), condition->span);
    when->arm = ARENA_NEW(b->arena, Nodes);
    *when->arm = close_scope(b);
    b->scope->has_arm = true;
    builder_place(b, when);
}

Region *builder_open_region(Builder *b, Scope *scope, uint32_t parameters, uint32_t results) {
    Region *region = ARENA_NEW(b->arena, Region);
    region->parameters = builder_variables(b, IR_PARAMETER, parameters);
    region->results = builder_variables(b, IR_RESULT, results);
    open_scope(b, scope, region, b->scope->function);
    return region;
}

void builder_close_region(Builder *b, Nodes initial) {
    Node *node = builder_node(b, IR_REGION, initial, (Span){0});
    node->region = b->scope->region;
    node->region->has_effects = b->effects != b->scope->effects;
    node->region->body = close_scope(b);
    builder_place(b, node);
}

Nodes builder_dissolve_region(Builder *b) {
    Nodes results = b->scope->region->results;
    b->scope = b->scope->outer;
    if (b->arena->exhausted)
        return results;
    b->placed--;
    return b->pending.items[--b->pending.count]->operands;
}

void builder_abandon_region(Builder *b) {
    b->pending.count = b->scope->first;
    b->placed = b->scope->placed_before;
    b->effects = b->scope->effects;
    b->scope = b->scope->outer;
}

Function *builder_open_function(Builder *b, Scope *scope, uint32_t parameters) {
    Function *function = ARENA_NEW(b->arena, Function);
    function->region.parameters = builder_variables(b, IR_PARAMETER, parameters);
    function->region.results = builder_variables(b, IR_RESULT, 1);
    open_scope(b, scope, &function->region, function);
    return function;
}

Node *builder_close_function(Builder *b) {
    const Scope *scope = b->scope;
    Function *function = scope->function;
    function->size = b->placed - scope->placed_before;
    function->region.body = close_scope(b);
    if (b->scope && b->scope->function->depth < function->depth)
        b->scope->function->depth = function->depth;
    function->depth -= scope->depth;
    b->effects = scope->effects; // making a closure runs none of it
    Node *lambda = leaf(b, IR_LAMBDA, KIND_ANY);
    lambda->function = function;
    return lambda;
}

Node *builder_self(Builder *b, Function *function) {
    if (!function->self) {
        function->self = leaf(b, IR_SELF, KIND_ANY);
        function->self->function = function;
    }
    return function->self;
}
