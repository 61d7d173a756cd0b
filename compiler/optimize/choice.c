// A derivative is compiled only where its function is known. A function that an `if` chooses is not
// known, but all that it might be are. So it gets a *stand-in*: one function that remembers the
// choice and makes it again at each call. In
//
//     let loss = if robust then huber (2.0 * scale) else square in grad loss x
//
// the region that gives `loss` is made to give two more results. `is_huber` says which BREAK was
// taken, and `width` is the float that the first function captured, or 0 after the other BREAK. The
// derivative is then that of
//
//     fn x -> if is_huber then huber width x else square x
//
// The region still gives `loss` itself, which is what the program stores and passes around, since a
// stand-in would keep alive all that the other functions capture. Dead code removal drops whichever
// of the two is not used.
//
// A derivative inlines every function that a stand-in may call. If those use stand-ins in turn,
// their number can double at each level, so they are counted, and too many get no stand-in.
#include "compiler/optimize/rewriter.h"

enum {
    MAX_CHOICES = 16,  // at one region
    MAX_IN_ALL = 64,   // with those that the choices lead to
    MAX_CAPTURES = 8,  // for one choice, of the values that are made inside the region
    MAX_RESULTS = 256, // of the region, with those that are added
};

// One BREAK of the region, and the function that it gives.
typedef struct {
    Node *exit, *lambda;
    Node *captures[MAX_CAPTURES];
    uint32_t capture_count;
    // The results that are added for it.
    Node *is_taken, *passed[MAX_CAPTURES];
} Choice;

typedef struct {
    Rewriter *r;
    Region *region;
    uint32_t first_id; // a node from this one on is inside the region
    Choice items[MAX_CHOICES];
    uint32_t count, count_in_all, added_results;
} Choices;

Node *rewriter_stand_in(Node *function) {
    bool has_one = function->op == IR_RESULT && function->kind == KIND_ANY && function->stand_in;
    return has_one ? function->stand_in : function;
}

void rewriter_count_choices(Rewriter *r, Nodes operands) {
    Function *caller = r->b->scope->function;
    IR_EACH (operand, operands) {
        const Node *known = rewriter_stand_in(*operand);
        uint32_t total = caller->choices + (known->op == IR_LAMBDA ? known->function->choices : 0);
        caller->choices = total <= MAX_IN_ALL ? total : MAX_IN_ALL + 1;
    }
}

// ---- Finding the choices

// The other BREAKs must give a dummy in the place of a captured value. No dummy has every shape of
// tensor, and an int's bounds may be what makes an instruction safe, so those cannot be passed.
static bool add_capture(Choice *choice, Node *value) {
    for (uint32_t i = 0; i < choice->capture_count; i++)
        if (choice->captures[i] == value)
            return true;
    if (choice->capture_count == MAX_CAPTURES ||
        (value->kind != KIND_FLOAT && value->kind != KIND_BOOL))
        return false;
    choice->captures[choice->capture_count++] = value;
    return true;
}

static bool find_captures(const Choices *all, Choice *choice, Nodes block) {
    uint32_t first_own = choice->lambda->function->region.first_id;
    IR_EACH (node, block) {
        IR_EACH (operand, (*node)->operands) {
            uint32_t id = (*operand)->id;
            if (!ir_is_constant(*operand) && id >= all->first_id && id < first_own &&
                !add_capture(choice, *operand))
                return false;
        }
        if (ir_has_block(*node) && !find_captures(all, choice, *ir_block(*node)))
            return false;
    }
    return true;
}

static bool is_inside(const Choices *all, const Node *lambda) {
    return lambda->id >= all->first_id;
}

// A function that is made inside the region will be copied, and that is paid for here.
static bool add_choice(Choices *all, Node *exit, Node *lambda) {
    if (lambda->op != IR_LAMBDA || all->count == MAX_CHOICES ||
        lambda->function->region.parameters.count != 1)
        return false;
    Rewriter *r = all->r;
    const Function *function = lambda->function;
    Choice *choice = &all->items[all->count++];
    *choice = (Choice){.exit = exit, .lambda = lambda};
    all->count_in_all += function->choices ? function->choices : 1;
    if (all->count_in_all > MAX_IN_ALL)
        return false;
    if (is_inside(all, lambda)) {
        if (function->size > r->fuel || r->b->scope->depth + function->depth > REWRITER_MAX_DEPTH)
            return false;
        r->fuel -= function->size;
        if (!find_captures(all, choice, function->region.body))
            return false;
    }
    all->added_results += 1 + choice->capture_count;
    return true;
}

static bool find_choices(Choices *all, Nodes block, uint32_t result) {
    IR_EACH (place, block) {
        Node *node = *place;
        if (ir_has_arm(node) && !find_choices(all, *node->arm, result))
            return false;
        if (node->op == IR_BREAK &&
            !add_choice(all, node, rewriter_stand_in(ir_operand(node, result))))
            return false;
    }
    return true;
}

// ---- Making the stand-in

// Adds a result, which is `value` after the BREAK of this choice, and zero or false after another.
static Node *add_result(const Choices *all, const Choice *choice, Node *value) {
    Builder *b = all->r->b;
    Node *dummy = value->kind == KIND_BOOL ? builder_bool(b, false) : builder_float(b, 0);
    for (const Choice *each = all->items; each < all->items + all->count; each++)
        each->exit->operands =
            builder_join(b, each->exit->operands, (Nodes){each == choice ? &value : &dummy, 1});
    Node *result = builder_variable(b, IR_RESULT, all->region);
    result->kind = value->kind;
    all->region->results = builder_join(b, all->region->results, (Nodes){&result, 1});
    return result;
}

// The choice's function, as it can be named after the region.
static Node *bring_out(const Choices *all, const Choice *choice) {
    if (!is_inside(all, choice->lambda))
        return choice->lambda;
    for (uint32_t i = 0; i < choice->capture_count; i++)
        choice->captures[i]->image = choice->passed[i];
    Node *copy = rewriter_copy_function(all->r, choice->lambda->function);
    for (uint32_t i = 0; i < choice->capture_count; i++)
        choice->captures[i]->image = NULL;
    return builder_place(all->r->b, copy);
}

static void break_with_call(const Choices *all, const Choice *choice, Node *argument) {
    Builder *b = all->r->b;
    Node *callee = bring_out(all, choice);
    b->origin = (Origin){0};
    builder_break(b, BUILDER_NODES(b, BUILDER_APPLY(b, OP_CALL, 0, (Span){0}, argument, callee)));
}

static Node *make_stand_in(const Choices *all) {
    Rewriter *r = all->r;
    const Choice *last = &all->items[all->count - 1];
    FunctionScope function;
    Node *argument = rewriter_open_function(r, &function, 1)->region.parameters.items[0];
    for (const Choice *choice = all->items; choice < last; choice++) {
        Scope arm;
        builder_open_arm(r->b, &arm);
        break_with_call(all, choice, argument);
        rewriter_close_arm(r, choice->is_taken);
    }
    break_with_call(all, last, argument);
    return builder_place(r->b, rewriter_close_function(r, &function));
}

void rewriter_offer_stand_in(Rewriter *r, Region *region, uint32_t result, uint32_t first_id) {
    Choices all = {.r = r, .region = region, .first_id = first_id};
    if (r->b->arena->exhausted || !find_choices(&all, region->body, result) || all.count == 0 ||
        region->results.count + all.added_results > MAX_RESULTS)
        return;
    for (Choice *choice = all.items; choice < all.items + all.count; choice++) {
        choice->is_taken = add_result(&all, choice, builder_bool(r->b, true));
        for (uint32_t i = 0; i < choice->capture_count; i++)
            choice->passed[i] = add_result(&all, choice, choice->captures[i]);
    }
    Origin origin = r->b->origin;
    Node *stand_in = make_stand_in(&all);
    stand_in->function->choices = all.count_in_all;
    region->results.items[result]->stand_in = stand_in;
    r->b->origin = origin;
}
