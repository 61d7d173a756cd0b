// The walk of emit_expand, and its two small cases: `try`, and calls that must not print.
#include "compiler/emit/expander.h"

static void expand_block(Builder *b, Nodes *block, Region *region, Function *function) {
    Scope scope;
    builder_open_block(b, &scope, region, function);
    expand_nodes(b, *block);
    *block = builder_close_block(b);
}

// The VM can attempt only a call. So the arm becomes a function that gives `true` and then the
// values that it breaks with, and the VM gives a tuple of just `false` if that call fails.
static void expand_try(Builder *b, const Node *attempt) {
    Nodes results = b->scope->region->results;
    Scope function, region, arm;
    builder_open_function(b, &function, 0);
    Region *inner = builder_open_region(b, &region, (Nodes){0}, results.count);
    for (uint32_t i = 0; i < inner->results.count; i++)
        builder_learn_result(b, inner->results.items[i], results.items[i]);
    expand_nodes(b, *attempt->arm);
    Nodes values = builder_close_region(b, (Nodes){0});
    values = builder_join(b, BUILDER_NODES(b, builder_bool(b, true)), values);
    builder_break(b, BUILDER_NODES(b, builder_apply(b, OP_MAKE_TUPLE, 0, values, (Span){0})));
    Node *closure = builder_place(b, builder_close_function(b));

    Node *failure = BUILDER_APPLY(b, OP_MAKE_TUPLE, 0, (Span){0}, builder_bool(b, false));
    Node *outcome = BUILDER_APPLY(b, OP_ATTEMPT, 0, (Span){0}, failure, closure);
    Node *succeeded = builder_settle(b, builder_field(b, outcome, 0), KIND_BOOL, 0, NULL);
    builder_open_arm(b, &arm);
    Nodes fields = builder_nodes(b, results.count);
    for (uint32_t i = 0; i < fields.count; i++)
        fields.items[i] = builder_refine(b, builder_field(b, outcome, 1 + i), results.items[i]);
    builder_keep(b, builder_node(b, IR_BREAK, fields, (Span){0}));
    builder_close_arm(b, succeeded);
}

static void expand_node(Builder *b, Node *node) {
    if (node->op == IR_LOOP) {
        expand_loop(b, node);
    } else if (node->op == IR_TRY) {
        expand_try(b, node);
    } else if (node->op == IR_JVP) {
        expand_jvp(b, node);
    } else if (node->is_quiet) {
        builder_apply(b, OP_MUTE, 1, (Nodes){0}, (Span){0});
        builder_keep(b, node);
        builder_apply(b, OP_MUTE, -1, (Nodes){0}, (Span){0});
    } else if (node->op == IR_WHEN) {
        Scope arm;
        builder_open_arm(b, &arm);
        expand_nodes(b, *node->arm);
        builder_close_arm(b, ir_operand(node, 0));
    } else {
        if (node->op == IR_LAMBDA)
            expand_block(b, ir_block(node), &node->function->region, node->function);
        else if (node->op == IR_REGION)
            expand_block(b, ir_block(node), node->region, b->scope->function);
        builder_keep(b, node);
    }
}

void expand_nodes(Builder *b, Nodes nodes) {
    for (uint32_t i = 0; i < nodes.count && !b->arena->exhausted; i++) {
        arena_read_ahead(nodes.items[i], ARENA_FORWARD);
        expand_node(b, nodes.items[i]);
    }
}

void emit_expand(Builder *builder, Function *entry) {
    builder->origin = (Origin){0};
    builder->first_id = builder->node_count;
    expand_block(builder, &entry->region.body, &entry->region, entry);
}
