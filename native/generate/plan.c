// The plan decides which tensors are never stored. In
//
//     %2 = slice %1, 0, 999      a view: the same memory, with other sizes
//     %3 = tmul %2, 2.0          a formula: its one user computes each element as it reads it
//     %4 = sum %3
//
// both %2 and %3 are *lazy*, and `sum` becomes one loop over the memory of %1. So %1 counts as read
// at the position of `sum`, and is kept alive until then.
//
// A lazy formula may fail later than the source says. That cannot be seen, because machine code
// never words an error, as long as nothing in between prints or runs for ever.
#include "native/generate/plan.h"

#include "bytecode/scalar.h"

enum {
    MAX_LAZY_DEPTH = 48,
    MAX_LAZY_READS = 256,
    MAX_JOINED_DEPTH = 8, // the code of a formula is repeated for each join above it
    // Beyond these counts of multiplications or elements, the VM's kernels use the caches better.
    MAX_INLINE_MATRIX_PRODUCT = 1 << 13,
    MAX_INLINE_COLUMNS = 1 << 13,
    MAX_UPDATE_DISTANCE = 8,
};

typedef struct {
    Arena *arena;
    uint32_t position, fences;
    NodeList values; // in the order of their definitions
} Planner;

uint32_t plan_count_reads(const Node *node, uint32_t first, uint32_t last) {
    uint32_t count = 0;
    LIST_EACH (read, fact_of(node)->reads)
        count += *read >= first && *read <= last;
    return count;
}

bool plan_fits_registers(const Node *node) {
    int64_t count = ir_known_count(node);
    return node->kind == KIND_TENSOR && count > 0 && count <= REGISTER_ELEMENTS;
}

static bool is_known_within(int64_t count, int64_t limit) {
    return count >= 0 && count <= limit;
}

static bool is_inline_product(const Node *node) {
    const Node *x = ir_operand(node, 0), *y = ir_operand(node, 1);
    if (!x->rank || !y->rank || x->rank > 2 || y->rank > 2)
        return false;
    if (x->rank + y->rank == 2)
        return true;
    if (x->rank + y->rank == 3)
        return is_known_within(ir_known_count(x->rank == 2 ? x : y), MAX_INLINE_COLUMNS);
    int64_t columns = ir_known_size(node, 1);
    return columns > 0 && is_known_within(ir_known_count(x), MAX_INLINE_MATRIX_PRODUCT / columns);
}

bool plan_is_inline(const Node *node) {
    if (node->op == OP_DOT || node->op == OP_DOT_TIMES)
        return is_inline_product(node);
    const Node *x = ir_operand(node, 0);
    bool is_along_rows = node->number == AXIS_ALL || node->number == x->rank - 1;
    switch (node->op) {
    case OP_SUM:
    case OP_MEAN:
    case OP_MAX:
    case OP_MIN:
        return x->rank && (is_along_rows || is_known_within(ir_known_count(x), MAX_INLINE_COLUMNS));
    case OP_NORM:
    case OP_ARGMAX:
    case OP_ARGMIN: return plan_fits_registers(x);
    case OP_LOGSUMEXP:
    case OP_SOFTMAX: return x->rank == 1 && plan_fits_registers(x);
    default: return false;
    }
}

bool plan_is_padding(const Node *node) {
    return node->op == OP_SLICE_ADD && node->rank == 1 && ir_operand(node, 1)->rank == 1 &&
           node->operands.count == 4 && ir_operand(node, 0)->op == OP_FILL &&
           !ir_is_int(ir_operand(node, 3), SLICE_WHOLE_AXIS) && !plan_fits_registers(node);
}

static bool is_updated_within(const Node *node, int distance) {
    LIST_EACH (user, fact_of(node)->users) {
        if (ir_is_update(user->node) && user->operand == 0)
            return true;
        if (!ir_has_region(user->node) || distance == 0)
            continue;
        // A loop's operands and its parameters both start with one that is about the turns.
        Nodes parameters = user->node->region->parameters;
        if (user->operand < parameters.count &&
            is_updated_within(parameters.items[user->operand], distance - 1))
            return true;
    }
    return false;
}

bool plan_is_updated(const Node *node) {
    return is_updated_within(node, MAX_UPDATE_DISTANCE);
}

// ---- Numbering

static Fact *define(Planner *p, Node *node) {
    Fact *fact = ARENA_NEW(p->arena, Fact);
    fact->position = fact->end = p->position;
    fact->fences = p->fences;
    node->image = (Node *)fact;
    LIST_PUSH(p->arena, &p->values, node);
    return fact;
}

static void define_all(Planner *p, Nodes nodes) {
    IR_EACH (node, nodes)
        if (!ir_is_static(*node))
            define(p, *node);
}

static void number_block(Planner *p, const Nodes *block, Region *region) {
    IR_EACH (place, *block) {
        Node *node = *place;
        if (ir_is_static(node))
            continue;
        p->position++;
        for (uint32_t i = 0; i < node->operands.count; i++)
            if (!ir_is_static(ir_operand(node, i)))
                LIST_PUSH(p->arena, &fact_of(ir_operand(node, i))->users, (User){node, i});
        Fact *fact = define(p, node);
        fact->block = block;
        fact->region = region;
        if (ir_has_arm(node))
            number_block(p, node->arm, region);
        if (ir_has_region(node)) {
            define_all(p, node->region->parameters);
            number_block(p, &node->region->body, node->region);
            define_all(p, node->region->results);
        }
        fact->end = p->position;
        p->fences +=
            ir_block(node) || ir_is_call(node) || node->op == OP_SHOW || node->op == OP_PRINT;
    }
}

// ---- Laziness

typedef enum {
    WANTS_OBJECT,   // a tensor of the heap
    WANTS_VIEW,     // any element, any number of times
    WANTS_ELEMENTS, // every element, once
} Want;

static Want want_of_loop_exit(const User *user) {
    const Region *region = fact_of(user->node)->region;
    bool is_gathered = region->node && region->node->op == IR_LOOP &&
                       region->results.items[user->operand]->gather != GATHER_LAST;
    return is_gathered ? WANTS_ELEMENTS : WANTS_OBJECT;
}

static Want want_of(const User *user) {
    const Node *node = user->node;
    if (node->op < OPCODE_COUNT && scalar_is_elementwise(node->op))
        return WANTS_ELEMENTS;
    if (plan_is_padding(node))
        return WANTS_VIEW;
    switch (node->op) {
    case OP_INDEX:
    case OP_SIZE:
    case OP_SLICE:
    case OP_TENSOR_TRANSPOSE:
    case OP_PERMUTE:
    case OP_BROADCAST:
    case OP_SPREAD:
    case OP_OUTER:
    case OP_OUTER_TIMES:
    case OP_RESHAPE:
    case OP_RESHAPE_LIKE:
    case OP_CONCAT: return WANTS_VIEW;
    case OP_SLICE_ADD:
    case OP_SLICE_SET: return user->operand == 1 ? WANTS_ELEMENTS : WANTS_OBJECT;
    case OP_DOT:
    case OP_DOT_TIMES:
        return !plan_is_inline(node) ? WANTS_OBJECT : node->rank ? WANTS_VIEW : WANTS_ELEMENTS;
    case IR_BREAK: return want_of_loop_exit(user);
    case IR_LOOP:
        return node->region->results.items[user->operand - 1]->gather == GATHER_STACK
                   ? WANTS_VIEW
                   : WANTS_OBJECT;
    default: return node->op < OPCODE_COUNT && plan_is_inline(node) ? WANTS_ELEMENTS : WANTS_OBJECT;
    }
}

static bool is_view(const Node *node) {
    switch (node->op) {
    case OP_PUSH_TENSOR:
    case OP_FILL:
    case OP_SLICE:
    case OP_TENSOR_TRANSPOSE:
    case OP_PERMUTE:
    case OP_BROADCAST:
    case OP_SPREAD:
    case OP_RESHAPE:
    case OP_RESHAPE_LIKE: return true;
    default: return false;
    }
}

static bool is_formula(const Node *node) {
    return node->op == OP_OUTER || node->op == OP_OUTER_TIMES || node->op == OP_RANGE ||
           (node->op < OPCODE_COUNT && scalar_is_elementwise(node->op));
}

// A view would keep its tensor shared, and so turn an update in place into a copy of all of it.
static bool outlives_an_update(const Node *view) {
    if (view->op != OP_SLICE)
        return false;
    const Node *whole = ir_operand(view, 0);
    while (is_view(whole) && whole->operands.count && ir_operand(whole, 0)->rank &&
           fact_of(whole)->block)
        whole = ir_operand(whole, 0);
    LIST_EACH (user, fact_of(whole)->users) {
        uint32_t position = fact_of(user->node)->position;
        if (want_of(user) == WANTS_OBJECT && position > fact_of(view)->position &&
            plan_count_reads(view, position, UINT32_MAX))
            return true;
    }
    return false;
}

static bool can_be_lazy_view(const Node *node) {
    LIST_EACH (user, fact_of(node)->users)
        if (want_of(user) == WANTS_OBJECT)
            return false;
    return !outlives_an_update(node);
}

static bool is_range_of_vector(const Node *node) {
    return node->op == OP_SLICE && node->rank == 1 && ir_operand(node, 0)->rank == 1 &&
           !ir_is_int(ir_operand(node, 2), SLICE_WHOLE_AXIS);
}

static bool is_computed_once(const Node *node);

// Whether the user reads each element at most once. A range or a join does, unless it is lazy and
// is read more often itself.
static bool reads_once(const User *user) {
    const Node *node = user->node;
    const Fact *fact = fact_of(node);
    if (is_range_of_vector(node) || node->op == OP_CONCAT ||
        (plan_is_padding(node) && user->operand == 1))
        return !fact->is_lazy || (fact->depth < MAX_JOINED_DEPTH && is_computed_once(node));
    return want_of(user) == WANTS_ELEMENTS;
}

static bool is_computed_once(const Node *node) {
    const Fact *fact = fact_of(node);
    LIST_EACH (user, fact->users)
        if (user->node != fact->users.items[0].node || fact_of(user->node)->block != fact->block ||
            (fact->users.count > 1 && want_of(user) != WANTS_ELEMENTS) || !reads_once(user))
            return false;
    return fact->users.count > 0;
}

// A vector that is put together from views costs nothing to read, however many read it.
static bool can_be_lazy_join(const Node *node) {
    if (!(node->op == OP_CONCAT && node->rank == 1) && !plan_is_padding(node))
        return false;
    LIST_EACH (user, fact_of(node)->users)
        if (want_of(user) != WANTS_ELEMENTS || fact_of(user->node)->block != fact_of(node)->block)
            return false;
    return true;
}

// Follows a formula's users to the one that computes it.
static bool passes_a_fence(const Node *formula) {
    const Fact *reader = fact_of(fact_of(formula)->users.items[0].node);
    while (reader->is_lazy)
        reader = fact_of(reader->users.items[0].node);
    return reader->fences != fact_of(formula)->fences;
}

// Every user of the node has been decided.
static void decide(Planner *p, const Node *node) {
    Fact *fact = fact_of(node);
    const Node *previous = NULL;
    LIST_EACH (user, fact->users) {
        const Fact *reader = fact_of(user->node);
        bool is_repeat = user->node == previous && is_formula(previous); // `x * x` reads x once
        previous = user->node;
        fact->is_read_in_part |=
            user->node->op == OP_SLICE || (reader->is_lazy && reader->is_read_in_part);
        if (is_repeat)
            continue;
        if (!reader->is_lazy || !reader->reads.count) {
            LIST_PUSH(p->arena, &fact->reads, reader->position);
            continue;
        }
        fact->depth = reader->depth >= fact->depth ? reader->depth + 1 : fact->depth;
        LIST_EACH (read, reader->reads)
            LIST_PUSH(p->arena, &fact->reads, *read);
    }
    if (node->kind != KIND_TENSOR || plan_fits_registers(node) || fact->depth > MAX_LAZY_DEPTH ||
        (fact->depth && fact->reads.count > MAX_LAZY_READS))
        return;
    if (is_view(node))
        fact->is_lazy = can_be_lazy_view(node);
    else if (is_formula(node))
        fact->is_lazy = is_computed_once(node) &&
                        !(ir_has_effect(node) && (fact->is_read_in_part || passes_a_fence(node)));
    else
        fact->is_lazy = can_be_lazy_join(node);
}

void plan_function(Arena *arena, Function *function, Nodes captures) {
    Planner p = {.arena = arena};
    define_all(&p, captures);
    uint32_t capture_count = p.values.count;
    define_all(&p, function->region.parameters);
    define_all(&p, (Nodes){&function->self, function->self != NULL});
    number_block(&p, &function->region.body, &function->region);
    for (uint32_t i = p.values.count; i-- > capture_count && !arena->exhausted;)
        decide(&p, p.values.items[i]);
}
