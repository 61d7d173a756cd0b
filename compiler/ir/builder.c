// Lists, constants and instructions.
#include "compiler/ir/builder.h"

#include <string.h>

Nodes builder_nodes(Builder *b, uint32_t count) {
    Nodes list = builder_unset_nodes(b, count);
    if (list.count)
        memset(list.items, 0, count * sizeof(Node *));
    return list;
}

Nodes builder_copy(Builder *b, Node *const *items, uint32_t count) {
    Nodes copy = builder_unset_nodes(b, count);
    if (copy.count)
        memcpy(copy.items, items, count * sizeof *items);
    return copy;
}

Nodes builder_join(Builder *b, Nodes first, Nodes second) {
    Nodes both = builder_unset_nodes(b, first.count + second.count);
    for (uint32_t i = 0; i < both.count; i++)
        both.items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    return both;
}

Node *builder_node(Builder *b, int op, Nodes operands, Span span) {
    Node *node = ARENA_NEW(b->arena, Node);
    node->op = (uint8_t)op;
    node->id = b->node_count++;
    node->operands = operands;
    node->span = span;
    if (op < OPCODE_COUNT || op == IR_JVP || op == IR_REPEAT) {
        node->calls = b->origin.calls;
        node->is_safe = b->origin.is_safe;
        node->is_replay = b->origin.is_replay;
        node->is_quiet = b->origin.is_quiet && ir_is_call(node);
    }
    return node;
}

// Most constants are a few common ones, which then take no memory and stay in the cache.
static Node *constant(Builder *b, int op, Kind kind, int64_t bits) {
    uint64_t hash = ir_mix((uint64_t)bits + kind);
    Node **recent = &b->constants[hash >> (64 - BUILDER_CONSTANT_BITS)];
    if (!*recent || (*recent)->op != op || (*recent)->integer != bits) {
        *recent = ARENA_NEW(b->arena, Node);
        **recent = (Node){.op = (uint8_t)op, .kind = kind, .integer = bits};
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
    return constant(b, OP_PUSH_UNIT, KIND_ANY, 0);
}

void builder_set_payload(Builder *b, Node *node, Buffer *bytes) {
    Text *payload = ARENA_NEW(b->arena, Text);
    b->arena->exhausted |= bytes->failed;
    *payload = arena_text(b->arena, buffer_text(bytes));
    node->payload = payload;
    buffer_free(bytes);
}

// Notes what a function holds, so that a pass with nothing to do in it can be left out.
static void note_contents(Function *function, const Node *node) {
    if (node->op == IR_LOOP)
        function->has_count = function->has_loop = true;
    else if (node->op == IR_REPEAT)
        function->has_loop = true;
    else if (node->op == IR_TRY)
        function->attempts = true;
    else if (ir_is_update(node))
        function->updates = true;
    else if (node->op == OP_GRAD || node->op == IR_JVP || node->is_quiet)
        function->differentiates = true;
}

Node *builder_keep(Builder *b, Node *node) {
    b->effects += ir_has_effect(node);
    b->placed += 1 + node->operands.count / 4;
    note_contents(b->scope->function, node);
    LIST_PUSH(b->arena, &b->pending, node);
    return node;
}

Node *builder_place(Builder *b, Node *node) {
    if (node->op < OPCODE_COUNT) {
        builder_infer(b, node);
        ir_prove(b->arena, node);
    }
    if (ir_is_update(node))
        ir_operand(node, 0)->is_spent = true;
    return builder_keep(b, node);
}

Node *builder_apply(Builder *b, Opcode op, int32_t number, Nodes operands, Span span) {
    Node *node = builder_node(b, op, operands, span);
    node->number = number;
    return builder_place(b, node);
}

Node *builder_apply_safe(Builder *b, Opcode op, Nodes operands, Span span) {
    Node *node = builder_node(b, op, operands, span);
    node->is_safe = true;
    return builder_place(b, node);
}

Node *builder_field(Builder *b, Node *tuple, uint32_t index) {
    if (tuple->op == OP_MAKE_TUPLE && index < tuple->operands.count)
        return ir_operand(tuple, index);
    return BUILDER_APPLY(b, OP_FIELD, (int32_t)index, tuple->span, tuple);
}

Node *builder_with_sizes(Builder *b, Opcode op, Node *value, Nodes sizes, Span span) {
    if (sizes.count == 0 && value->rank == 0)
        return value;
    return builder_apply_safe(b, op, builder_join(b, (Nodes){&value, 1}, sizes), span);
}
