// The walk that copies a program. rewriter.h says how copies find their operands.
#include "compiler/derive/derive.h"
#include "compiler/optimize/rewriter.h"

enum {
    INLINE_FUEL = 20000,
    BASE_FUEL = 400000,
    FUEL_PER_NODE = 256, // three nested derivatives of a loop make about this much of each node
    BYTES_PER_FUEL = 256,
};

Nodes rewriter_images(Rewriter *r, Nodes nodes) {
    Nodes images = builder_unset_nodes(r->b, nodes.count);
    for (uint32_t i = 0; i < images.count; i++)
        images.items[i] = rewriter_image(nodes.items[i]);
    return images;
}

void rewriter_set_images(Rewriter *r, Nodes nodes, Nodes images) {
    for (uint32_t i = 0; i < nodes.count && i < images.count; i++)
        nodes.items[i]->image = builder_refine(r->b, images.items[i], nodes.items[i]);
}

void rewriter_adopt(Rewriter *r, const Node *source) {
    r->b->origin = (Origin){.calls = ir_join_calls(r->b->arena, source->calls, r->ambient.calls),
                            .is_safe = source->is_safe,
                            .is_replay = source->is_replay || r->ambient.is_replay,
                            .is_quiet = source->is_quiet || r->ambient.is_quiet};
}

// ---- Closing blocks

void rewriter_close_arm(Rewriter *r, Node *condition) {
    values_forget(&r->values, r->b->scope->start.id);
    builder_close_arm(r->b, condition);
}

Nodes rewriter_close_region(Rewriter *r, Nodes initial) {
    const Scope *scope = r->b->scope;
    Region *region = scope->region;
    Nodes results = builder_close_region(r->b, initial);
    if (!region->node) // its nodes now stand in the block around it
        return results;
    values_forget(&r->values, scope->start.id);
    return rewriter_split_results(r, region, scope->start.id);
}

Nodes rewriter_close_loop(Rewriter *r, Loop *loop, Nodes next, const Output *outputs,
                          uint32_t count) {
    values_forget(&r->values, loop->scope.start.id);
    return builder_close_loop(r->b, loop, next, outputs, count);
}

Function *rewriter_open_function(Rewriter *r, FunctionScope *scope, uint32_t parameters) {
    scope->floor = r->values.floor;
    r->values.floor = r->values.entries.count;
    return builder_open_function(r->b, &scope->scope, parameters);
}

Node *rewriter_close_function(Rewriter *r, const FunctionScope *scope) {
    values_forget(&r->values, scope->scope.start.id);
    r->values.floor = scope->floor;
    return builder_close_function(r->b);
}

// ---- Control

bool rewriter_copy_arm(Rewriter *r, const Node *arm, BlockCopier *copy_block, void *user) {
    Node *condition = arm->op == IR_WHEN ? rewriter_image(ir_operand(arm, 0)) : NULL;
    if (condition && condition->op == OP_PUSH_BOOL) {
        if (condition->integer)
            copy_block(user, *arm->arm);
        return condition->integer;
    }
    bool was_replay = r->ambient.is_replay;
    r->ambient.is_replay &= arm->op == IR_WHEN; // what failed in an IR_TRY must fail again
    Scope scope;
    builder_open_arm(r->b, &scope);
    copy_block(user, *arm->arm);
    rewriter_close_arm(r, condition);
    r->ambient.is_replay = was_replay;
    return false;
}

static void copy_block(void *rewriter, Nodes block) {
    Rewriter *r = rewriter;
    for (uint32_t i = 0; i < block.count && !r->b->arena->exhausted; i++) {
        Node *node = block.items[i];
        arena_read_ahead(node, ARENA_FORWARD);
        if (node->op == IR_BREAK) {
            builder_break(r->b, rewriter_images(r, node->operands));
        } else if (node->op == IR_REPEAT) {
            Nodes next = rewriter_spread_carries(r, r->carries, rewriter_images(r, node->operands));
            rewriter_adopt(r, node);
            builder_repeat(r->b, next);
        } else if (r->hook && r->hook(r->hook_user, node)) {
            continue;
        } else if (!ir_has_arm(node)) {
            rewriter_copy(r, node);
        } else if (rewriter_copy_arm(r, node, copy_block, r)) {
            return;
        }
    }
}

static void copy_body(Rewriter *r, Nodes body, const Carries *carries, bool is_loop) {
    const Carries *outer = r->carries;
    bool was_hot = r->is_hot;
    r->carries = carries;
    r->is_hot |= is_loop;
    copy_block(r, body);
    r->carries = outer;
    r->is_hot = was_hot;
}

Nodes rewriter_copy_region(Rewriter *r, const Region *region, Nodes arguments) {
    Carries carries = rewriter_plan_carries(r, region->parameters, arguments);
    Scope scope;
    const Region *copy = builder_open_region(r->b, &scope, carries.leaves, region->results.count);
    rewriter_set_images(r, region->parameters,
                        rewriter_gather_carries(r, &carries, copy->parameters));
    copy_body(r, region->body, &carries, region->repeats);
    return rewriter_close_region(r, carries.leaves);
}

Output rewriter_output(const Node *result, Node *start, Node *value) {
    return (Output){result->gather, result->is_replay, start->op == OP_PUSH_UNIT ? NULL : start,
                    value};
}

static bool takes_no_turns(Nodes operands) {
    IR_EACH (operand, operands)
        if ((*operand)->op == OP_PUSH_UNIT)
            return false;
    return ir_is_int(operands.items[0], 0);
}

// A rough sum of ones, such as a derivative's flag, is its start and the number of turns.
static Node *counted(Rewriter *r, const Loop *loop, const Output *output, Node *result) {
    if (output->gather != GATHER_SUM || !output->is_rough || !ir_is_float(output->value, 1))
        return result;
    return REWRITER_APPLY(r, OP_TADD, 0, loop->span, output->start,
                          REWRITER_APPLY(r, OP_TO_FLOAT, 0, loop->span, loop->turns));
}

static void copy_loop(Rewriter *r, const Node *node) {
    const Region *region = node->region;
    Nodes operands = rewriter_images(r, node->operands), carried = ir_carried(region);
    uint32_t count = region->results.count - carried.count;
    Output *outputs = ARENA_ARRAY(r->b->arena, Output, count + 1);
    if (r->b->arena->exhausted)
        return;
    Nodes starts = ir_range(operands, 1, operands.count);
    if (takes_no_turns(operands)) {
        rewriter_set_images(r, region->results, starts);
        return;
    }
    Carries carries = rewriter_plan_carries(r, carried, ir_range(starts, 0, carried.count));
    Loop loop;
    builder_open_loop(r->b, &loop, operands.items[0], carries.leaves, node->span);
    loop.scope.region->is_checked_later = region->is_checked_later;
    region->parameters.items[0]->image = loop.index;
    rewriter_set_images(r, carried, rewriter_gather_carries(r, &carries, loop.carried));
    copy_body(r, ir_range(region->body, 0, region->body.count - 1), &carries, true);
    Nodes values = rewriter_images(r, ir_last(region->body)->operands);
    if (r->b->arena->exhausted)
        values = starts;
    for (uint32_t i = carried.count; i < starts.count; i++)
        outputs[i - carried.count] =
            rewriter_output(region->results.items[i], starts.items[i], values.items[i]);
    Nodes next = rewriter_spread_carries(r, &carries, values);
    rewriter_adopt(r, node);
    Nodes results = rewriter_close_loop(r, &loop, next, outputs, count);
    if (r->b->arena->exhausted)
        return;
    for (uint32_t i = 0; i < count; i++)
        results.items[next.count + i] =
            counted(r, &loop, &outputs[i], results.items[next.count + i]);
    Nodes state = rewriter_gather_carries(r, &carries, results);
    rewriter_set_images(r, region->results,
                        builder_join(r->b, state, ir_range(results, next.count, results.count)));
}

// A function that is only a loop gets that loop as a region, so that work can be moved before it.
Node *rewriter_copy_function(Rewriter *r, Function *function) {
    const Region *region = &function->region;
    Origin ambient = r->ambient;
    r->ambient = (Origin){0}; // the function may be called from anywhere
    FunctionScope scope;
    Function *copy = rewriter_open_function(r, &scope, region->parameters.count);
    rewriter_set_images(r, region->parameters, copy->region.parameters);
    if (function->self)
        function->self->image = builder_self(r->b, copy);
    function->is_open = true;
    if (region->repeats && !function->self)
        builder_break(r->b, rewriter_copy_region(r, region, copy->region.parameters));
    else
        copy_body(r, region->body, &(Carries){.keeps_all = true}, region->repeats);
    function->is_open = false;
    r->ambient = ambient;
    return rewriter_close_function(r, &scope);
}

// ---- Instructions

static Node *copy_call(Rewriter *r, const Node *call, Nodes operands) {
    Node **callee = &operands.items[operands.count - 1];
    rewriter_count_choices(r, operands);
    if (r->jobs & (call->op == OP_CALL ? REWRITE_CALL_STAND_INS : REWRITE_DERIVE))
        *callee = rewriter_stand_in(*callee);
    if (call->op == OP_CALL)
        return rewriter_inline(r, call, operands);
    if (!(r->jobs & REWRITE_DERIVE))
        return NULL;
    return call->op == OP_GRAD ? derive_gradient(r, call, operands)
                               : derive_tangents(r, call, operands);
}

// Calls are never shared, so that a program costs what it appears to.
Node *rewriter_copy_with(Rewriter *r, const Node *node, Nodes operands) {
    if (r->b->arena->exhausted || (node->op == OP_SHOW && r->ambient.is_quiet))
        return builder_unit(r->b);
    if (node->op == IR_GATE || (node->op == IR_RECALL && !(r->jobs & REWRITE_KEEP_RECALLS)))
        return operands.items[0];
    rewriter_adopt(r, node);
    if (ir_is_call(node)) {
        Node *value = copy_call(r, node, operands);
        if (value)
            return value;
        values_forget_tensors(&r->values);
        rewriter_adopt(r, node);
    } else if (node->op < OPCODE_COUNT && opcode_table[node->op].format < FORMAT_STRING) {
        return rewriter_apply(r, node->op, node->number, operands, node->span);
    }
    Node *copy = builder_node(r->b, node->op, operands, node->span);
    copy->payload = node->payload;
    copy->is_rerun = node->is_rerun;
    return builder_place(r->b, copy);
}

void rewriter_copy(Rewriter *r, Node *node) {
    if (node->op == IR_REGION) {
        Nodes arguments = rewriter_images(r, node->operands);
        rewriter_set_images(r, node->region->results,
                            rewriter_copy_region(r, node->region, arguments));
    } else if (node->op == IR_LOOP) {
        if (!(r->jobs & REWRITE_VECTORIZE && rewriter_vectorize(r, node)))
            copy_loop(r, node);
    } else if (node->op == IR_LAMBDA) {
        node->image = builder_place(r->b, rewriter_copy_function(r, node->function));
    } else {
        Node *copy = rewriter_copy_with(r, node, rewriter_images(r, node->operands));
        node->image = builder_refine(r->b, copy, node);
    }
}

Function *optimize_rewrite(Builder *builder, Function *entry, unsigned jobs) {
    const Arena *arena = builder->arena;
    int64_t wanted = BASE_FUEL + FUEL_PER_NODE * (int64_t)entry->size;
    int64_t affordable = ((int64_t)arena->limit - (int64_t)arena->used) / BYTES_PER_FUEL;
    Rewriter r = {.b = builder,
                  .jobs = jobs,
                  .cold_fuel = INLINE_FUEL + entry->size / 2,
                  .hot_fuel = INLINE_FUEL + entry->size,
                  .fuel = wanted < affordable ? wanted : affordable};
    builder->first_id = builder->node_count;
    if (!values_init(&r.values, builder->arena))
        return entry;
    return rewriter_copy_function(&r, entry)->function;
}
