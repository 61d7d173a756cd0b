// Native code has no tape. So each derivative that still needs one becomes a small .baglc file of
// its own, which the VM runs, and the loops around it stay native. In this program,
//
//     %2 = function(%1) { … %0 … }                   a recursion that reads the tensor %0
//     %4 = grad %3, %2
//
// %4 becomes `call %3, %0, bytecode`. The file holds copies of %2 and of the GRAD, and its value is
// a function of the tuple (%3, %0). That function gives unit if the derivative fails.
//
// The VM cannot enter a closure of native code. So a derivative stays as it is if it might call a
// function that is not in its file, and the native compiler then declines the program.
#include <stdlib.h>

#include "compiler/emit/emit.h"
#include "compiler/optimize/optimize.h"

typedef struct {
    Context *context;
    Builder *b;
    uint32_t stamp;     // the `mark` of each node that the present search has met
    NodeList functions; // the IR_LAMBDAs that it has met
    NodeList inputs;    // the other values that those use from outside
    bool calls_unknown; // one of them calls a function that is only known at run time
} Search;

static bool is_taped(const Node *node) {
    return node->op == OP_GRAD || node->op == IR_JVP;
}

static void begin_search(Search *s) {
    s->stamp++;
    s->functions.count = s->inputs.count = 0;
    s->calls_unknown = false;
}

static void meet(Search *s, Node *value) {
    if (ir_is_constant(value) || value->mark == s->stamp)
        return;
    value->mark = s->stamp;
    LIST_PUSH(s->b->arena, value->op == IR_LAMBDA ? &s->functions : &s->inputs, value);
}

// ---- The derivatives that native code would reach, which leaves out those within others

static void find_taped(Search *s, Nodes block, NodeList *found) {
    IR_EACH (place, block) {
        Node *node = *place;
        if (is_taped(node))
            LIST_PUSH(s->b->arena, found, node);
        IR_EACH (operand, node->operands)
            if (!is_taped(node) && (*operand)->op == IR_LAMBDA)
                meet(s, *operand);
        if (ir_has_arm(node) || ir_has_region(node))
            find_taped(s, *ir_block(node), found);
    }
}

// ---- What one derivative uses

static void define(const Search *s, Nodes values) {
    IR_EACH (value, values)
        (*value)->mark = s->stamp;
}

static void search_block(Search *s, Nodes block);

static void search_region(Search *s, const Region *region) {
    define(s, region->parameters);
    define(s, region->results);
    search_block(s, region->body);
}

static void search_function(Search *s, Function *function) {
    define(s, (Nodes){&function->self, function->self != NULL});
    search_region(s, &function->region);
}

static void search_block(Search *s, Nodes block) {
    context_spend(s->context, block.count);
    IR_EACH (place, block) {
        Node *node = *place;
        IR_EACH (operand, node->operands)
            meet(s, *operand);
        node->mark = s->stamp;
        if (ir_is_call(node)) {
            int callee = ir_last(node->operands)->op;
            s->calls_unknown |= callee != IR_LAMBDA && callee != IR_SELF;
        }
        if (node->op == IR_LAMBDA)
            search_function(s, node->function);
        else if (ir_has_region(node))
            search_region(s, node->region);
        else if (ir_has_arm(node))
            search_block(s, *node->arm);
    }
}

static int compare_ids(const void *a, const void *b) {
    uint32_t x = (*(Node *const *)a)->id, y = (*(Node *const *)b)->id;
    return (x > y) - (x < y);
}

// Leaves the functions in the order of their definitions. False if the VM cannot run the node.
static bool search_derivative(Search *s, Node *node) {
    begin_search(s);
    search_block(s, (Nodes){&node, 1});
    for (uint32_t i = 0; i < s->functions.count && !context_exhausted(s->context); i++)
        search_function(s, s->functions.items[i]->function);
    LIST_EACH (input, s->inputs)
        if ((*input)->op == IR_SELF || ((*input)->kind == KIND_ANY && s->calls_unknown))
            return false;
    if (s->functions.count)
        qsort(s->functions.items, s->functions.count, sizeof(Node *), compare_ids);
    return s->inputs.count < IR_MAX_WIDTH && !context_exhausted(s->context);
}

// ---- Its file

// A function of the inputs. It shares its nodes with the program, so it serves only to be copied.
static Node *borrowed_function(const Search *s, Node *node) {
    Builder *b = s->b;
    Scope scope;
    Function *function = builder_open_function(b, &scope, 0);
    function->region.parameters = builder_copy(b, s->inputs.items, s->inputs.count);
    LIST_EACH (lambda, s->functions) {
        builder_keep(b, *lambda);
        b->placed += (*lambda)->function->size;
    }
    builder_break(b, BUILDER_NODES(b, builder_keep(b, node)));
    return builder_place(b, builder_close_function(b));
}

// `fn inputs -> try(derivative, ())`
static Function *program_for(const Search *s, Node *node) {
    Builder *b = s->b;
    Scope entry, function, attempt;
    b->origin = (Origin){0};
    builder_open_function(b, &entry, 0);
    Node *tuple = builder_open_function(b, &function, 1)->region.parameters.items[0];
    Node *callee = borrowed_function(s, node);
    Nodes operands = builder_nodes(b, s->inputs.count + 1);
    for (uint32_t i = 0; i < s->inputs.count; i++)
        operands.items[i] = builder_refine(b, builder_field(b, tuple, i), s->inputs.items[i]);
    operands.items[s->inputs.count] = callee;
    builder_open_arm(b, &attempt);
    builder_break(b, BUILDER_NODES(b, builder_apply(b, OP_CALL, 0, operands, (Span){0})));
    builder_close_arm(b, NULL);
    builder_break(b, BUILDER_NODES(b, builder_unit(b)));
    builder_break(b, BUILDER_NODES(b, builder_place(b, builder_close_function(b))));
    return builder_close_function(b)->function;
}

// The operands of the call that will stand for the node, or none if there can be no such call.
static Nodes delegate(Search *s, Node *node) {
    if (!search_derivative(s, node))
        return (Nodes){0};
    Function *borrowed = program_for(s, node);
    Function *program = optimize_program(s->context, s->b, borrowed, OPTIMIZE_FOR_VM);
    if (program == borrowed || context_exhausted(s->context))
        return (Nodes){0};
    Buffer file = {0};
    emit_adapt(s->context, s->b, program);
    if (!context_exhausted(s->context))
        emit_program(s->context, program, &(Signature){.kind = SIGNATURE_UNIT}, &file);
    Node *callee = builder_node(s->b, IR_BYTECODE, (Nodes){0}, (Span){0});
    builder_set_payload(s->b, callee, &file);
    return builder_join(s->b, (Nodes){s->inputs.items, s->inputs.count}, (Nodes){&callee, 1});
}

void emit_delegate(Context *context, Builder *builder, Function *entry) {
    Search s = {context, builder, .stamp = IR_MAX_WIDTH}; // no earlier pass leaves a higher mark
    NodeList taped = {0};
    begin_search(&s);
    find_taped(&s, entry->region.body, &taped);
    for (uint32_t i = 0; i < s.functions.count; i++)
        find_taped(&s, s.functions.items[i]->function->region.body, &taped);
    // One derivative may lie in a function that another copies, so none changes until all are made.
    Nodes *calls = ARENA_ARRAY(builder->arena, Nodes, taped.count + 1);
    for (uint32_t i = 0; i < taped.count && !context_exhausted(context); i++)
        calls[i] = delegate(&s, taped.items[i]);
    for (uint32_t i = 0; i < taped.count && !context_exhausted(context); i++)
        if (calls[i].count) {
            taped.items[i]->op = OP_CALL;
            taped.items[i]->operands = calls[i];
        }
}
