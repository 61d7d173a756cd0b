// The choice of calls to inline. A small function is inlined anywhere, and a larger one where that
// pays. Each choice draws on a budget, and once that is spent a call simply stays a call.
#include "compiler/optimize/rewriter.h"

enum {
    SMALL_FUNCTION = 32,  // inlined anywhere
    LARGE_FUNCTION = 400, // inlined in a loop, or when it is given a function
    MAX_ITEMS_SEARCHED = 16,
};

// It looks into a tuple, but not into the tuples inside that.
static bool has_function(Nodes values, bool looks_inside) {
    for (uint32_t i = 0; i < values.count && (looks_inside || i < MAX_ITEMS_SEARCHED); i++) {
        const Node *value = rewriter_stand_in(values.items[i]);
        if (value->op == IR_LAMBDA ||
            (looks_inside && value->op == OP_MAKE_TUPLE && has_function(value->operands, false)))
            return true;
    }
    return false;
}

// A derivative is compiled only where its function is known, and these calls make one known.
static bool reveals_function(const Function *callee, Nodes arguments) {
    const Node *last = ir_last(callee->region.body);
    return (last->op == IR_BREAK && has_function(last->operands, true)) ||
           (callee->differentiates && has_function(arguments, true));
}

// Entering a function that is being copied would overwrite the images of its nodes.
bool rewriter_can_enter(const Rewriter *r, const Node *callee, uint32_t arguments) {
    if (callee->op != IR_LAMBDA)
        return false;
    const Function *function = callee->function;
    return !function->self && !function->is_open &&
           function->region.parameters.count == arguments &&
           r->b->scope->depth + function->depth <= REWRITER_MAX_DEPTH;
}

static bool pay(int64_t *fuel, const Function *callee, int64_t largest) {
    if (callee->size > largest || callee->size > *fuel)
        return false;
    *fuel -= callee->size;
    return true;
}

static bool pay_to_inline(Rewriter *r, const Function *callee, Nodes arguments) {
    bool is_recursive = r->b->scope->function->self;
    if (r->jobs & REWRITE_INLINE_ALL ||
        (callee->differentiates && reveals_function(callee, arguments)))
        return pay(&r->fuel, callee, INT64_MAX);
    if (reveals_function(callee, arguments))
        return pay(&r->hot_fuel, callee, INT64_MAX);
    // In a recursive function the callee's locals sit in every frame, and cut the depth that fits.
    if (is_recursive && !r->is_hot)
        return pay(&r->hot_fuel, callee, SMALL_FUNCTION);
    if (r->is_hot || has_function(arguments, true))
        return pay(&r->hot_fuel, callee, LARGE_FUNCTION);
    return pay(&r->cold_fuel, callee, SMALL_FUNCTION);
}

Origin rewriter_origin_inside(Rewriter *r, const Node *call) {
    Origin origin = r->b->origin;
    if (call->span.end) {
        Calls *note = ARENA_NEW(r->b->arena, Calls);
        *note = (Calls){.count = 1, .span = call->span};
        origin.calls = ir_join_calls(r->b->arena, note, origin.calls);
    }
    origin.is_safe = false;
    origin.is_replay |= call->is_rerun;
    return origin;
}

static bool should_copy(const Rewriter *r, const Node *callee) {
    return callee->op == IR_LAMBDA && callee->id < r->copies_recursion_below &&
           callee->function->self && !callee->function->is_open &&
           r->b->scope->depth + callee->function->depth <= REWRITER_MAX_DEPTH;
}

Node *rewriter_inline(Rewriter *r, const Node *call, Nodes operands) {
    Nodes arguments = ir_range(operands, 0, operands.count - 1);
    const Node *callee = ir_last(operands);
    if (should_copy(r, callee) && pay(&r->fuel, callee->function, INT64_MAX))
        operands.items[arguments.count] =
            builder_place(r->b, rewriter_copy_function(r, callee->function));
    if (!rewriter_can_enter(r, callee, arguments.count) ||
        !pay_to_inline(r, callee->function, arguments))
        return NULL;
    Origin ambient = r->ambient;
    r->ambient = rewriter_origin_inside(r, call);
    callee->function->is_open = true;
    Node *result = rewriter_copy_region(r, &callee->function->region, arguments).items[0];
    callee->function->is_open = false;
    r->ambient = ambient;
    return result;
}
