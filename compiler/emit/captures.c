// Closure conversion. A function captures what it, or a function inside it, uses from outside.
#include "compiler/emit/code.h"

// A value that passes through many nested functions is captured by each.
enum { WORK_PER_CAPTURE = 16 };

typedef struct {
    Context *context;
    Function *function;
    LIST(Node *) outside; // used from outside each open function, outermost first, with repeats
    uint32_t stamp;
    CodeSize size, largest; // of the open function, and of any so far
} Finder;

static void find_in_function(Finder *f, Node *lambda);

static void define(Finder *f, Nodes nodes) {
    IR_EACH (node, nodes) {
        (*node)->owner = f->function;
        (*node)->uses = (*node)->mark = 0;
    }
}

static void use(Finder *f, Node *node) {
    f->size.steps++;
    if (ir_is_static(node))
        return;
    if (node->owner == f->function)
        node->uses++;
    else if (context_spend(f->context, WORK_PER_CAPTURE))
        LIST_PUSH(f->context->arena, &f->outside, node);
}

static void find_in_block(Finder *f, Nodes block) {
    for (uint32_t i = 0; i < block.count && !context_exhausted(f->context); i++) {
        Node *node = block.items[i];
        arena_read_ahead(node, ARENA_FORWARD);
        if (node->op == IR_LAMBDA)
            find_in_function(f, node);
        IR_EACH (operand, node->operands)
            use(f, *operand);
        define(f, (Nodes){&node, 1});
        f->size.steps += 2;
        f->size.variables++;
        if (ir_has_arm(node))
            find_in_block(f, *node->arm);
        if (ir_has_region(node)) {
            f->function->has_loop |= node->region->repeats;
            define(f, node->region->parameters);
            define(f, node->region->results);
            find_in_block(f, node->region->body);
        }
    }
}

// Removes what was added since `first`, and returns it without repeats.
static Nodes take_distinct(Finder *f, uint32_t first) {
    uint32_t count = 0, stamp = ++f->stamp;
    for (uint32_t i = first; i < f->outside.count; i++) {
        Node *node = f->outside.items[i];
        if (node->mark != stamp)
            f->outside.items[first + count++] = node;
        node->mark = stamp;
    }
    f->outside.count = first;
    Node **items = count ? ARENA_ARRAY(f->context->arena, Node *, count) : NULL;
    for (uint32_t i = 0; items && i < count; i++) {
        items[i] = f->outside.items[first + i];
        items[i]->mark = 0;
    }
    return (Nodes){items, items ? count : 0};
}

static void find_in_function(Finder *f, Node *lambda) {
    Function *outer = f->function, *function = lambda->function;
    uint32_t first = f->outside.count;
    CodeSize outer_size = f->size;
    f->size = (CodeSize){0};
    f->function = function;
    function->has_loop = function->region.repeats;
    define(f, function->region.parameters);
    define(f, (Nodes){&function->self, function->self != NULL});
    find_in_block(f, function->region.body);
    lambda->operands = take_distinct(f, first);
    f->function = outer;
    if (f->size.steps > f->largest.steps)
        f->largest = f->size;
    f->size = outer_size;
}

CodeSize code_find_captures(Context *context, Node *entry) {
    Finder f = {.context = context};
    find_in_function(&f, entry);
    return f.largest;
}

void emit_find_captures(Context *context, Function *entry) {
    code_find_captures(context, &(Node){.op = IR_LAMBDA, .function = entry});
}
