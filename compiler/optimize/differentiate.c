// `grad` at compile time, by running the VM's tape over nodes instead of numbers.
//
// The function is first copied with every call inlined. Then each path through its branches is
// copied in turn, and followed by a backward sweep over what that path did. The code so made does
// what the tape would have done: a branch not taken contributes nothing, not even a zero. A loop
// or a call that the gradient would have to cross, or too many paths, leaves the job to the VM.
#include "bytecode/derivative.h"
#include "compiler/optimize/rewriter.h"

enum { GROWTH_BASE = 2000, GROWTH_FACTOR = 16 };

// ---- What may depend on the parameters: each such node's `mark` is set

typedef enum {
    DEPENDS_NOT,
    DEPENDS_PLAINLY,
    DEPENDS_THROUGH_LOOP_OR_CALL,
} Dependence;

static Dependence worse(Dependence a, Dependence b) {
    return a > b ? a : b;
}

static bool has_marked(Nodes nodes) {
    IR_EACH (node, nodes)
        if ((*node)->mark)
            return true;
    return false;
}

static Dependence mark_block(Nodes block, const Region *region);

static Dependence mark_instruction(Node *node) {
    if (node->op == OP_CALL || node->op == OP_GRAD || node->op == OP_FIELD)
        return has_marked(node->operands) ? DEPENDS_THROUGH_LOOP_OR_CALL : DEPENDS_NOT;
    for (uint32_t i = 0; i < node->operands.count; i++)
        node->mark |= ir_operand(node, i)->mark &&
                      (node->op == OP_MAKE_TUPLE || derivative_flows(node->op, i));
    return node->mark ? DEPENDS_PLAINLY : DEPENDS_NOT;
}

static Dependence mark_terminator(const Node *node, const Region *region) {
    if (!has_marked(node->operands))
        return DEPENDS_NOT;
    if (region->repeats)
        return DEPENDS_THROUGH_LOOP_OR_CALL;
    for (uint32_t i = 0; i < node->operands.count; i++)
        region->results.items[i]->mark |= ir_operand(node, i)->mark;
    return DEPENDS_PLAINLY;
}

static Dependence mark_node(Node *node, const Region *region) {
    switch (node->op) {
    case IR_BREAK:
    case IR_REPEAT: return mark_terminator(node, region);
    case IR_WHEN: return mark_block(*node->arm, region);
    case IR_REGION:
        if (has_marked(node->operands))
            return DEPENDS_THROUGH_LOOP_OR_CALL;
        return mark_block(node->region->body, node->region);
    case IR_LAMBDA: // harmless unless it is called
        node->mark =
            mark_block(node->function->region.body, &node->function->region) != DEPENDS_NOT;
        return node->mark ? DEPENDS_PLAINLY : DEPENDS_NOT;
    default: return mark_instruction(node);
    }
}

static Dependence mark_block(Nodes block, const Region *region) {
    Dependence dependence = DEPENDS_NOT;
    IR_EACH (node, block)
        dependence = worse(dependence, mark_node(*node, region));
    return dependence;
}

// ---- The tape. A node on it has its place, counting from 1, in `uses`.

typedef struct {
    Node *node;
    Term gradient;
} Entry;

typedef struct {
    Algebra algebra;
    Rewriter *r;
    Span span; // of the step that is being differentiated
    Nodes parameters;
    LIST(Entry) tape;
    int64_t steps_left;
    uint32_t depth;
} Differentiator;

static Term apply(Algebra *algebra, Opcode op, int32_t number, const Term *terms, uint32_t count) {
    Differentiator *d = (Differentiator *)algebra;
    Nodes operands = builder_nodes(d->r->b, count);
    for (uint32_t i = 0; i < count; i++)
        operands.items[i] = terms[i];
    d->steps_left--;
    return rewriter_apply(d->r, op, number, operands, d->span);
}

static Term real(Algebra *algebra, double value) {
    return builder_float(((Differentiator *)algebra)->r->b, value);
}

static Term integer(Algebra *algebra, int64_t value) {
    return builder_int(((Differentiator *)algebra)->r->b, value);
}

static Term size(Algebra *algebra, Term tensor, uint32_t axis) {
    return apply(algebra, OP_SIZE, (int32_t)axis, &tensor, 1);
}

static uint32_t rank(Term term) {
    return ((const Node *)term)->rank;
}

static bool is_stuck(const Differentiator *d) {
    return d->steps_left < 0 || d->r->b->arena->exhausted;
}

static void record(Differentiator *d, Node *node) {
    node->uses = LIST_PUSH(d->r->b->arena, &d->tape, (Entry){.node = node}) ? d->tape.count : 0;
}

static bool flows_from(const Node *node, uint32_t operand) {
    return ir_operand(node, operand)->uses && derivative_flows(node->op, operand);
}

static bool is_active(const Node *node) {
    for (uint32_t i = 0; node->op < OPCODE_COUNT && i < node->operands.count; i++)
        if (flows_from(node, i))
            return true;
    return false;
}

static void step_back(Differentiator *d, Node *node, Term gradient) {
    Term *terms = ARENA_ARRAY(d->r->b->arena, Term, node->operands.count);
    for (uint32_t i = 0; terms && i < node->operands.count; i++)
        terms[i] = rewriter_image(ir_operand(node, i));
    DerivativeStep step = {node->op, node->number, terms, node->operands.count, node->image};
    d->span = node->span;
    for (uint32_t i = 0; terms && i < step.count && !is_stuck(d); i++) {
        if (!flows_from(node, i))
            continue;
        Term *total = &d->tape.items[ir_operand(node, i)->uses - 1].gradient;
        *total = derivative_accumulate(&d->algebra, &step, i, gradient, *total);
    }
}

// Ends a path with its value and gradients. The parameters are the tape's first entries.
static void sweep(Differentiator *d, Node *result) {
    uint32_t count = d->parameters.count;
    d->steps_left -= d->tape.count;
    LIST_EACH (entry, d->tape)
        entry->gradient = NULL;
    if (result->uses)
        d->tape.items[result->uses - 1].gradient = real(&d->algebra, 1);
    for (uint32_t i = d->tape.count; i-- > count && !is_stuck(d);)
        if (d->tape.items[i].gradient)
            step_back(d, d->tape.items[i].node, d->tape.items[i].gradient);
    Nodes results = builder_nodes(d->r->b, 1 + count);
    results.items[0] = rewriter_image(result);
    for (uint32_t i = 0; i < count; i++) {
        const Entry *entry = &d->tape.items[i];
        results.items[1 + i] = entry->gradient ? entry->gradient
                                               : derivative_fill(&d->algebra, real(&d->algebra, 0),
                                                                 entry->node->image);
    }
    builder_break(d->r->b, results);
}

// ---- Paths

// Where a BREAK leads: to the nodes that follow its region.
typedef struct Sequel Sequel;
struct Sequel {
    Nodes results, rest;
    const Sequel *outer;
};

static void follow(Differentiator *d, Nodes block, const Sequel *sequel);

static void follow_break(Differentiator *d, Nodes values, const Sequel *sequel) {
    if (!sequel) {
        sweep(d, values.items[0]);
        return;
    }
    for (uint32_t i = 0; i < values.count; i++) {
        Node *result = sequel->results.items[i];
        result->image = ir_refine(rewriter_image(values.items[i]), result);
        result->uses = values.items[i]->uses;
    }
    follow(d, sequel->rest, sequel->outer);
}

// True if the arm is always taken.
static bool follow_arm(Differentiator *d, const Node *when, const Sequel *sequel) {
    Node *condition = rewriter_image(ir_operand(when, 0));
    if (condition->op == OP_PUSH_BOOL) {
        if (condition->integer)
            follow(d, *when->arm, sequel);
        return condition->integer;
    }
    uint32_t length = d->tape.count, mark = values_mark(&d->r->values);
    Scope scope;
    builder_open_arm(d->r->b, &scope);
    follow(d, *when->arm, sequel);
    builder_close_arm(d->r->b, condition);
    values_rewind(&d->r->values, mark);
    d->tape.count = length;
    return false;
}

static void follow_instruction(Differentiator *d, Node *node) {
    uint32_t placed = d->r->b->placed;
    rewriter_copy(d->r, node);
    d->steps_left -= 1 + (int64_t)(d->r->b->placed - placed);
    node->uses = 0;
    if (is_active(node))
        record(d, node);
}

// True if the path has been followed to its end.
static bool follow_node(Differentiator *d, Node *node, Nodes rest, const Sequel *sequel) {
    if (node->op == IR_WHEN)
        return follow_arm(d, node, sequel);
    if (node->op == IR_BREAK) {
        follow_break(d, node->operands, sequel);
    } else if (node->op == IR_REGION && has_marked(node->region->results)) {
        for (uint32_t i = 0; i < node->operands.count; i++)
            node->region->parameters.items[i]->image = rewriter_image(ir_operand(node, i));
        follow(d, node->region->body, &(Sequel){node->region->results, rest, sequel});
    } else {
        follow_instruction(d, node);
        return false;
    }
    return true;
}

static void follow(Differentiator *d, Nodes block, const Sequel *sequel) {
    if (++d->depth > REWRITER_MAX_DEPTH)
        d->steps_left = -1;
    for (uint32_t i = 0; i < block.count && !is_stuck(d); i++)
        if (follow_node(d, block.items[i], (Nodes){block.items + i + 1, block.count - i - 1},
                        sequel))
            break;
    d->depth--;
}

// ---- GRAD

// The function with its calls inlined and its nodes marked, or NULL if it is one for the VM.
static const Function *flatten(Rewriter *r, Function *function) {
    if (function->self || function->is_open || function->region.repeats ||
        function->size > r->grad_fuel || r->b->scope->depth + function->depth > REWRITER_MAX_DEPTH)
        return NULL;
    r->grad_fuel -= function->size;
    bool was_under_grad = r->is_under_grad;
    uint32_t placed = r->b->placed;
    r->is_under_grad = true;
    const Function *flat = rewriter_copy_function(r, function)->function;
    r->is_under_grad = was_under_grad;
    r->b->placed = placed;
    if (r->b->arena->exhausted)
        return NULL;
    IR_EACH (parameter, flat->region.parameters)
        (*parameter)->mark = true;
    return mark_block(flat->region.body, &flat->region) <= DEPENDS_PLAINLY ? flat : NULL;
}

static Node *follow_every_path(Differentiator *d, const Function *flat, Nodes point, Span span) {
    Rewriter *r = d->r;
    for (uint32_t i = 0; i < point.count; i++) {
        d->parameters.items[i]->image = point.items[i];
        record(d, d->parameters.items[i]);
    }
    uint32_t mark = values_mark(&r->values);
    Scope scope;
    builder_open_region(r->b, &scope, 0, 1 + point.count);
    follow(d, flat->region.body, NULL);
    if (!is_stuck(d))
        return rewriter_apply(r, OP_MAKE_TUPLE, 0, rewriter_close_region(r, (Nodes){0}, mark),
                              span);
    builder_abandon_region(r->b);
    values_rewind(&r->values, mark);
    return NULL;
}

Node *rewriter_differentiate(Rewriter *r, Nodes operands, Span span) {
    Nodes point = {operands.items, operands.count - 1};
    const Node *callee = operands.items[point.count];
    if (callee->op != IR_LAMBDA || operands.count > BUILDER_SURE_NODES ||
        callee->function->region.parameters.count != point.count)
        return NULL;
    const Function *flat = flatten(r, callee->function);
    if (!flat)
        return NULL;
    int64_t allowed = GROWTH_BASE + GROWTH_FACTOR * (int64_t)flat->size;
    allowed = allowed < r->grad_fuel ? allowed : r->grad_fuel;
    Differentiator d = {.algebra = {apply, real, integer, size, rank},
                        .r = r,
                        .span = span,
                        .parameters = flat->region.parameters,
                        .steps_left = allowed};
    Node *result = follow_every_path(&d, flat, point, span);
    r->grad_fuel -= allowed - d.steps_left;
    return result;
}
