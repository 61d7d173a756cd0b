// The walk that copies a program, and the choice of calls to inline.
#include "compiler/optimize/rewriter.h"

enum {
    SMALL_FUNCTION = 32,  // inlined anywhere
    LARGE_FUNCTION = 400, // inlined in a loop, or when it is given a function
    INLINE_FUEL = 20000,
    GRAD_FUEL = 200000,
};

static void copy_block(Rewriter *r, Nodes block);

Nodes rewriter_images(Rewriter *r, Nodes nodes) {
    Nodes images = builder_nodes(r->b, nodes.count);
    for (uint32_t i = 0; i < images.count; i++)
        images.items[i] = rewriter_image(nodes.items[i]);
    return images;
}

static void set_images(Nodes nodes, Nodes images) {
    for (uint32_t i = 0; i < nodes.count && i < images.count; i++)
        nodes.items[i]->image = ir_refine(images.items[i], nodes.items[i]);
}

// Of a value for each parameter, those whose parameter a REPEAT changes.
static Nodes varying(Rewriter *r, const Region *region, Nodes values) {
    Nodes kept = builder_nodes(r->b, region->repeats ? values.count : 0);
    uint32_t count = 0;
    for (uint32_t i = 0; i < kept.count; i++)
        if (region->parameters.items[i]->varies)
            kept.items[count++] = values.items[i];
    return (Nodes){kept.items, count};
}

static void copy_body(Rewriter *r, const Region *region) {
    const Region *outer = r->source;
    bool was_hot = r->is_hot;
    r->source = region;
    r->is_hot |= region->repeats;
    copy_block(r, region->body);
    r->source = outer;
    r->is_hot = was_hot;
}

Nodes rewriter_close_region(Rewriter *r, Nodes initial, uint32_t mark) {
    Region *region = r->b->scope->region;
    if (!r->b->scope->has_arm && !region->repeats && !region->parameters.count)
        return builder_dissolve_region(r->b);
    values_rewind(&r->values, mark);
    builder_close_region(r->b, initial);
    return rewriter_split_results(r, region);
}

// A parameter that never changes is replaced by its first value.
static Nodes copy_region(Rewriter *r, const Region *region, Nodes arguments) {
    Nodes initial = varying(r, region, arguments);
    uint32_t mark = values_mark(&r->values);
    Scope scope;
    Region *copy = builder_open_region(r->b, &scope, initial.count, region->results.count);
    for (uint32_t i = 0; i < copy->parameters.count; i++)
        ir_refine(copy->parameters.items[i], initial.items[i]);
    set_images(region->parameters, arguments);
    set_images(varying(r, region, region->parameters), copy->parameters);
    copy_body(r, region);
    return rewriter_close_region(r, initial, mark);
}

Node *rewriter_copy_function(Rewriter *r, Function *function) {
    uint32_t floor = r->values.floor;
    r->values.floor = values_mark(&r->values);
    Scope scope;
    Function *copy = builder_open_function(r->b, &scope, function->region.parameters.count);
    set_images(function->region.parameters, copy->region.parameters);
    if (function->self)
        function->self->image = builder_self(r->b, copy);
    function->is_open = true;
    copy_body(r, &function->region);
    function->is_open = false;
    values_rewind(&r->values, r->values.floor);
    r->values.floor = floor;
    return builder_close_function(r->b);
}

static bool has_function(Nodes arguments) {
    IR_EACH (argument, arguments)
        if ((*argument)->op == IR_LAMBDA)
            return true;
    return false;
}

static bool pay_to_inline(Rewriter *r, const Function *callee, Nodes arguments) {
    // Entering a function that is being copied would overwrite the images of its nodes.
    if (callee->self || callee->is_open || callee->region.parameters.count != arguments.count ||
        r->b->scope->depth + callee->depth > REWRITER_MAX_DEPTH)
        return false;
    bool is_hot = r->is_hot || r->b->scope->function->self || has_function(arguments);
    int64_t *fuel = r->is_under_grad ? &r->grad_fuel : is_hot ? &r->hot_fuel : &r->cold_fuel;
    int64_t most = r->is_under_grad ? GRAD_FUEL : is_hot ? LARGE_FUNCTION : SMALL_FUNCTION;
    // The callee's locals would sit in every frame, and so cut the depth that fits in memory.
    if (r->b->scope->function->self && !r->is_hot)
        most = SMALL_FUNCTION;
    if (callee->size > most || callee->size > *fuel)
        return false;
    *fuel -= callee->size;
    return true;
}

static Node *inline_call(Rewriter *r, Nodes operands) {
    Nodes arguments = {operands.items, operands.count - 1};
    const Node *callee = operands.items[arguments.count];
    if (callee->op != IR_LAMBDA || !pay_to_inline(r, callee->function, arguments))
        return NULL;
    callee->function->is_open = true;
    Node *result = copy_region(r, &callee->function->region, arguments).items[0];
    callee->function->is_open = false;
    return result;
}

// Calls are never shared, so that a program costs what it appears to.
static Node *copy_instruction(Rewriter *r, const Node *node) {
    Nodes operands = rewriter_images(r, node->operands);
    if (r->b->arena->exhausted)
        return builder_unit(r->b);
    bool calls = node->op == OP_CALL || node->op == OP_GRAD;
    if (!calls && opcode_table[node->op].format < FORMAT_STRING)
        return rewriter_apply(r, node->op, node->number, operands, node->span);
    Node *value = node->op == OP_CALL   ? inline_call(r, operands)
                  : node->op == OP_GRAD ? rewriter_differentiate(r, operands, node->span)
                                        : NULL;
    if (value)
        return value;
    if (calls)
        values_forget_tensors(&r->values);
    value = builder_node(r->b, node->op, operands, node->span);
    value->payload = node->payload;
    return builder_place(r->b, value);
}

void rewriter_copy(Rewriter *r, Node *node) {
    if (node->op == IR_REGION)
        set_images(node->region->results,
                   copy_region(r, node->region, rewriter_images(r, node->operands)));
    else if (node->op == IR_LAMBDA)
        node->image = builder_place(r->b, rewriter_copy_function(r, node->function));
    else
        node->image = ir_refine(copy_instruction(r, node), node);
}

// True if the arm is always taken, so that nothing follows it.
static bool copy_arm(Rewriter *r, const Node *when) {
    Node *condition = rewriter_image(ir_operand(when, 0));
    if (condition->op == OP_PUSH_BOOL) {
        if (condition->integer)
            copy_block(r, *when->arm);
        return condition->integer;
    }
    uint32_t mark = values_mark(&r->values);
    Scope scope;
    builder_open_arm(r->b, &scope);
    copy_block(r, *when->arm);
    builder_close_arm(r->b, condition);
    values_rewind(&r->values, mark);
    return false;
}

static void copy_repeat(Rewriter *r, const Node *repeat) {
    Nodes values = rewriter_images(r, repeat->operands);
    bool keeps_all = r->b->scope->region->parameters.count == values.count;
    builder_repeat(r->b, keeps_all ? values : varying(r, r->source, values));
}

static void copy_block(Rewriter *r, Nodes block) {
    for (uint32_t i = 0; i < block.count && !r->b->arena->exhausted; i++) {
        Node *node = block.items[i];
        arena_read_ahead(node, ARENA_FORWARD);
        if (node->op == IR_BREAK)
            builder_break(r->b, rewriter_images(r, node->operands));
        else if (node->op == IR_REPEAT)
            copy_repeat(r, node);
        else if (node->op != IR_WHEN)
            rewriter_copy(r, node);
        else if (copy_arm(r, node))
            return;
    }
}

Function *optimize_rewrite(Builder *builder, Function *entry) {
    Rewriter r = {.b = builder,
                  .cold_fuel = INLINE_FUEL + entry->size / 2,
                  .hot_fuel = INLINE_FUEL + entry->size,
                  .grad_fuel = GRAD_FUEL + entry->size};
    if (!values_init(&r.values, builder->arena))
        return entry;
    return rewriter_copy_function(&r, entry)->function;
}
