// A node that depends on just one i32, of a small range, can be computed for every value of it.
// Any one operation that gives the same answers will do instead; failing that, a look-up.
#include "uir/simplify/simplifier.h"

enum { MAX_ENTRIES = 64, MAX_NODES = 24 };

// The nodes between a root and the subject that it depends on, newest first.
typedef struct {
    Node *nodes[MAX_NODES];
    uint32_t count;
    Node *subject;
    int32_t first;
    uint32_t length;
    uint32_t values[MAX_ENTRIES];
    bool fails[MAX_ENTRIES]; // then any value will do
} Function;

static bool is_table(const Node *node) {
    if (node->op != UOP_STACK || node->count > MAX_ENTRIES)
        return false;
    for (uint32_t i = 0; i < node->count; i++)
        if (!is_constant(node->sources[i]))
            return false;
    return true;
}

static uint32_t value_of(const Function *function, const uint32_t *values, const Node *node) {
    for (uint32_t i = 0; i < function->count; i++)
        if (function->nodes[i] == node)
            return values[i];
    return is_constant(node) ? node->arg : values[function->count];
}

static bool evaluate(const Function *function, uint32_t argument, uint32_t *result) {
    uint32_t values[MAX_NODES + 1] = {0};
    values[function->count] = argument;
    for (uint32_t at = function->count; at--;) {
        const Node *node = function->nodes[at], *first = node->sources[0];
        uint32_t operands[UOP_MAX_ARITY] = {0};
        for (uint32_t i = 0; i < node->count; i++)
            operands[i] = value_of(function, values, node->sources[i]);
        if (node->op == UOP_INDEX && operands[1] < first->count)
            values[at] = first->sources[operands[1]]->arg;
        else if (!uir_compute(node->op, first->type.dtype, node->type.dtype, operands, &values[at]))
            return false;
    }
    *result = values[0];
    return true;
}

static bool tabulate(Simplifier *s, Function *function) {
    double low = facts_of(function->subject)->low, high = facts_of(function->subject)->high;
    for (uint32_t i = 0; i < function->count; i++) {
        const Node *node = function->nodes[i];
        if (node->op == UOP_INDEX && node->sources[1] == function->subject) {
            low = fmax(low, 0);
            high = fmin(high, node->sources[0]->count - 1);
        }
    }
    if (low > high || high - low >= MAX_ENTRIES)
        return false;
    // A look-up that starts at 0 needs no offset.
    function->first = low > 0 && high < MAX_ENTRIES ? 0 : (int32_t)low;
    function->length = (uint32_t)(high - function->first) + 1;
    s->steps_left -= function->length * (function->count + 4);
    bool has_value = false;
    for (uint32_t i = 0; i < function->length; i++) {
        int32_t argument = function->first + (int32_t)i;
        function->values[i] = 0;
        function->fails[i] =
            argument < low || !evaluate(function, (uint32_t)argument, &function->values[i]);
        has_value |= !function->fails[i];
    }
    return has_value;
}

// Tries the operation with the subject on one side, and k on the other.
static bool try_operation(Simplifier *s, const Function *function, Uop op, int side, uint32_t k) {
    Dtype dtype = function->nodes[0]->type.dtype;
    if (op != UOP_CAST && dtype != (op == UOP_CMPLT ? DTYPE_BOOL : DTYPE_I32))
        return false;
    for (uint32_t i = 0; i < function->length; i++) {
        uint32_t operands[UOP_MAX_ARITY] = {k, k}, result;
        operands[side] = (uint32_t)function->first + i;
        if (!function->fails[i] && (!uir_compute(op, DTYPE_I32, dtype, operands, &result) ||
                                    result != function->values[i]))
            return false;
    }
    Node *sources[] = {uir_integer(s, k), uir_integer(s, k)};
    sources[side] = function->subject;
    uir_propose(s, uir_build(s, op, dtype, sources));
    return true;
}

static bool try_constant(Simplifier *s, const Function *function, uint32_t value) {
    for (uint32_t i = 0; i < function->length; i++)
        if (!function->fails[i] && function->values[i] != value)
            return false;
    uir_propose(s, uir_constant(s, function->nodes[0]->type.dtype, value));
    return true;
}

// Each entry suggests the constants that would explain it.
static bool try_entry(Simplifier *s, const Function *function, uint32_t at) {
    uint32_t x = (uint32_t)function->first + at, y = function->values[at], ratio, power;
    uir_compute(UOP_DIV, DTYPE_I32, DTYPE_I32, (uint32_t[UOP_MAX_ARITY]){y, x}, &ratio);
    power = y >> x % 32;
    const struct {
        Uop op;
        int side;
        uint32_t k;
    } guesses[] = {{UOP_CAST, 0, 0},    {UOP_ADD, 0, y - x}, {UOP_XOR, 0, y ^ x}, {UOP_MAX, 0, y},
                   {UOP_MUL, 0, ratio}, {UOP_DIV, 0, x},     {UOP_MOD, 0, x},     {UOP_CMPLT, 0, x},
                   {UOP_CMPLT, 1, x},   {UOP_SHL, 1, power}};
    if (try_constant(s, function, y))
        return true;
    for (size_t i = 0; i < COUNT_OF(guesses); i++)
        if (try_operation(s, function, guesses[i].op, guesses[i].side, guesses[i].k))
            return true;
    return false;
}

static void propose_function(Simplifier *s, const Function *function) {
    for (uint32_t i = 0; i < function->length; i++)
        if (!function->fails[i] && try_entry(s, function, i))
            return;
    if (function->count < 2)
        return;
    Node *entries[MAX_ENTRIES];
    for (uint32_t i = 0; i < function->length; i++)
        entries[i] = uir_constant(s, function->nodes[0]->type.dtype, function->values[i]);
    Node *table = uir_build_list(s, UOP_STACK, &(Nodes){entries, function->length, MAX_ENTRIES});
    Node *index = uir_with_integer(s, UOP_ADD, function->subject, -(int64_t)function->first);
    if (table)
        uir_propose(s, uir_binary(s, UOP_INDEX, table, index));
}

void uir_propose_tables(Simplifier *s, Node *node) {
    Function function = {0};
    Node *frontier[MAX_NODES * UOP_MAX_ARITY + 1] = {node}; // in order of id, with repeats
    for (uint32_t count = 1; count && function.count < MAX_NODES;) {
        Node *newest = frontier[count - 1];
        while (count && frontier[count - 1] == newest)
            count--;
        function.subject = newest;
        if (!count && function.count && is_i32(newest) && tabulate(s, &function))
            propose_function(s, &function);
        bool looks_up = newest->op == UOP_INDEX && is_table(newest->sources[0]);
        if (!looks_up && !uop_is_arithmetic(newest->op))
            return;
        s->steps_left--;
        function.nodes[function.count++] = newest;
        for (uint32_t i = looks_up; i < newest->count; i++)
            if (!is_constant(newest->sources[i])) {
                frontier[count++] = newest->sources[i];
                sort_last(frontier, count);
            }
    }
}
