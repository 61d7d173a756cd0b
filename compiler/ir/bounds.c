// What can be proved about ints, and so about which instructions cannot fail. Such an instruction
// may be dropped or moved, and native code need not check it.
//
// Each int has a range, and may also be known to lie below some other int. In
// `build([size(v, 0) - 1], fn i -> v[i + 1])`, let n be the size. The loop's count is at most
// n - 1, so 0 <= i < n - 1. Then 1 <= i + 1 < n, and the subscript is safe. Proofs rest on a node's
// operands alone, and never on a branch around it, so they hold wherever the node is moved.
#include "bytecode/scalar.h"
#include "compiler/ir/ir.h"

// No vector that exists is longer than this.
#define LONGEST_VECTOR (INT64_C(1) << 60)

static const Bounds unknown = {.low = INT64_MIN, .high = INT64_MAX};

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t greatest(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// Offsets are kept this small, so that no arithmetic on them overflows.
static bool is_small(int64_t value) {
    return value > -INT32_MAX && value < INT32_MAX;
}

Bounds ir_bounds(const Node *node) {
    if (node->op == OP_PUSH_INT)
        return (Bounds){.low = node->integer, .high = node->integer};
    return node->kind == KIND_INT && node->bounds ? *node->bounds : unknown;
}

// Writes an int as another one plus a small constant.
static const Node *without_constant(const Node *node, int64_t *constant) {
    *constant = 0;
    if (node->op != OP_IADD && node->op != OP_ISUB)
        return node;
    const Node *term = ir_operand(node, 1);
    if (term->op != OP_PUSH_INT || !is_small(term->integer))
        return node;
    *constant = node->op == OP_IADD ? term->integer : -term->integer;
    return ir_operand(node, 0);
}

// Gives the bounds the limit `value < limit + offset`.
static Bounds below(Bounds bounds, const Node *limit, int64_t offset) {
    int64_t constant;
    limit = without_constant(limit, &constant);
    bool is_useful = limit->op != OP_PUSH_INT && is_small(offset) && is_small(offset + constant);
    bounds.limit = is_useful ? limit : NULL;
    bounds.offset = is_useful ? offset + constant : 0;
    return bounds;
}

// Gives the bounds the limit that follows from `value <= node + offset`.
static Bounds at_most(Bounds bounds, const Node *node, int64_t offset) {
    Bounds known = ir_bounds(node);
    if (!is_small(offset))
        return bounds;
    return known.limit ? below(bounds, known.limit, known.offset + offset)
                       : below(bounds, node, offset + 1);
}

int64_t ir_least_difference(const Node *x, const Node *y) {
    int64_t plain, of_x, of_y;
    if (__builtin_sub_overflow(ir_bounds(x).low, ir_bounds(y).high, &plain))
        plain = INT64_MIN;
    const Node *base = without_constant(x, &of_x);
    if (without_constant(y, &of_y) == base)
        return greatest(plain, of_x - of_y);
    Bounds known = ir_bounds(y);
    bool is_limited =
        known.limit == base || (base->op == OP_IMAX && known.limit == ir_operand(base, 0));
    return is_limited ? greatest(plain, of_x - known.offset + 1) : plain;
}

bool ir_is_in_range(const Node *index, const Node *size) {
    return size && ir_bounds(index).low >= 0 && ir_least_difference(size, index) >= 1;
}

bool ir_fits(const Node *start, const Node *length, const Node *size) {
    Bounds from = ir_bounds(start), taken = ir_bounds(length);
    return size && from.low >= 0 && taken.low >= 0 &&
           (ir_least_difference(size, start) >= taken.high ||
            ir_least_difference(size, length) >= from.high);
}

// The range of a sum, difference or product. False if it may overflow.
static bool combine(Opcode op, Bounds x, Bounds y, Bounds *out) {
    bool fits = true;
    *out = (Bounds){.low = INT64_MAX, .high = INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t a = corner & 1 ? x.high : x.low, b = corner & 2 ? y.high : y.low, value;
        if (scalar_integer(op, a, b, &value)) { // the result that survives is still an int
            bool is_high = op == OP_IMUL ? (a < 0) == (b < 0) : a >= 0;
            value = is_high ? INT64_MAX : INT64_MIN;
            fits = false;
        }
        out->low = least(out->low, value);
        out->high = greatest(out->high, value);
    }
    return fits;
}

static bool bound_arithmetic(const Node *node, Bounds *out) {
    const Node *x = ir_operand(node, 0), *y = ir_operand(node, 1);
    Bounds other = ir_bounds(y);
    bool fits = combine(node->op, ir_bounds(x), other, out);
    if (node->op == OP_IADD)
        *out = at_most(*out, x, other.high);
    if (node->op == OP_ISUB) {
        out->low = greatest(out->low, ir_least_difference(x, y));
        if (is_small(other.low))
            *out = at_most(*out, x, -other.low);
    }
    return fits;
}

static bool bound_division(const Node *node, Bounds *out) {
    Bounds x = ir_bounds(ir_operand(node, 0)), y = ir_bounds(ir_operand(node, 1));
    if (y.low >= 0 && y.high > 0) {
        int64_t smallest = greatest(y.low, 1);
        *out = node->op == OP_IDIV
                   ? (Bounds){.low = x.low / (x.low < 0 ? smallest : y.high),
                              .high = x.high / (x.high < 0 ? y.high : smallest)}
                   : below((Bounds){.low = x.low < 0 ? 1 - y.high : 0, .high = y.high - 1},
                           ir_operand(node, 1), 0);
    }
    return y.low > 0;
}

static Bounds bound_extreme(const Node *node) {
    Bounds x = ir_bounds(ir_operand(node, 0)), y = ir_bounds(ir_operand(node, 1));
    if (node->op == OP_IMAX)
        return (Bounds){.low = greatest(x.low, y.low), .high = greatest(x.high, y.high)};
    Bounds range = {.low = least(x.low, y.low), .high = least(x.high, y.high)};
    return at_most(range, ir_operand(node, 0), 0);
}

// The bounds of a start that leaves room for `length` below `size`.
static Bounds within(Bounds start, int64_t length, const Node *size) {
    length = is_small(length) ? greatest(length, 0) : 0;
    Bounds range = {.low = greatest(start.low, 0),
                    .high = least(start.high, greatest(ir_bounds(size).high, length) - length)};
    range.high = greatest(range.high, range.low);
    return below(range, size, 1 - length);
}

static const Node *size_of(const Node *tensor, uint32_t axis) {
    return axis < tensor->rank && tensor->sizes ? tensor->sizes[axis] : NULL;
}

// The subscripts start at operand `first`.
static bool has_safe_indices(const Node *node, uint32_t first) {
    const Node *tensor = ir_operand(node, 0);
    if (node->operands.count - first != tensor->rank)
        return false;
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        if (!ir_is_in_range(ir_operand(node, first + axis), size_of(tensor, axis)))
            return false;
    return true;
}

static bool has_safe_slices(const Node *node, uint32_t first) {
    for (uint32_t i = first; i + 1 < node->operands.count; i += 2) {
        const Node *start = ir_operand(node, i), *length = ir_operand(node, i + 1);
        const Node *size = size_of(ir_operand(node, 0), (i - first) / 2);
        bool is_safe = ir_is_int(length, SLICE_DROP_AXIS)
                           ? ir_is_in_range(start, size)
                           : ir_is_int(length, SLICE_WHOLE_AXIS) || ir_fits(start, length, size);
        if (!is_safe)
            return false;
    }
    return true;
}

// The number of elements of a shape whose sizes are the operands from `first` on, or else -1.
static int64_t constant_count(const Node *node, uint32_t first) {
    Shape shape = {0};
    for (uint32_t i = first; i < node->operands.count; i++) {
        if (ir_operand(node, i)->op != OP_PUSH_INT || shape.rank == SHAPE_MAX_RANK)
            return -1;
        shape.dims[shape.rank++] = ir_operand(node, i)->integer;
    }
    int64_t count;
    return shape_count(&shape, &count) && count <= INT32_MAX ? count : -1;
}

// Whether every line that a reduction reads has an element.
static bool reduces_something(const Node *node) {
    const Node *tensor = ir_operand(node, 0);
    bool has_axis = opcode_table[node->op].format == FORMAT_NUMBER && node->number != AXIS_ALL;
    return has_axis ? ir_known_size(tensor, (uint32_t)node->number) > 0
                    : ir_known_count(tensor) > 0;
}

// Whether an element-wise instruction cannot fail, whatever its first operand is.
static bool is_harmless(const Node *node) {
    const Node *y = ir_last(node->operands);
    bool is_known = y->op == OP_PUSH_FLOAT;
    switch (node->op) {
    case OP_TDIV:
    case OP_MSLOPE:
    case OP_MDEFINED: return is_known && y->real != 0;
    case OP_MPOW:
    case OP_MPOW_BELOW: return is_known && y->real >= 0 && y->real == floor(y->real);
    default: return false;
    }
}

static bool is_safe(const Node *node) {
    switch (node->op) {
    case OP_INDEX: return has_safe_indices(node, 1);
    case OP_INDEX_SET:
    case OP_INDEX_ADD: return has_safe_indices(node, 2);
    case OP_SLICE: return has_safe_slices(node, 1);
    case OP_SLICE_SET:
    case OP_SLICE_ADD: return has_safe_slices(node, 2);
    case OP_FILL:
    case OP_UNIFORM:
    case OP_NORMAL: return constant_count(node, 1) >= 0;
    case OP_RESHAPE:
        return constant_count(node, 1) >= 0 &&
               constant_count(node, 1) == ir_known_count(ir_operand(node, 0));
    case OP_MEAN:
    case OP_MAX:
    case OP_MIN:
    case OP_LOGSUMEXP: return reduces_something(node);
    default: return scalar_is_elementwise(node->op) && is_harmless(node);
    }
}

// Returns whether the instruction is safe.
static bool bound(const Node *node, Bounds *out) {
    const Node *x = ir_operand(node, 0), *last = ir_last(node->operands);
    switch (node->op) {
    case OP_IADD:
    case OP_ISUB:
    case OP_IMUL: return bound_arithmetic(node, out);
    case OP_IDIV:
    case OP_IMOD: return bound_division(node, out);
    case OP_INEG: return combine(OP_ISUB, (Bounds){0}, ir_bounds(x), out);
    case OP_IABS: out->low = 0; return ir_bounds(x).low > INT64_MIN;
    case OP_IMAX:
    case OP_IMIN: *out = bound_extreme(node); return true;
    case OP_SIZE: *out = (Bounds){.high = x->rank == 1 ? LONGEST_VECTOR : INT64_MAX}; return true;
    case OP_ARGMAX:
    case OP_ARGMIN:
        if (x->rank == 1 && size_of(x, 0))
            *out = within(unknown, 1, size_of(x, 0));
        return reduces_something(node);
    case OP_CHECK_INDEX: *out = within(ir_bounds(x), 1, last); return ir_is_in_range(x, last);
    case OP_CHECK_SLICE:
        *out = within(ir_bounds(x), ir_bounds(ir_operand(node, 1)).low, last);
        return ir_fits(x, ir_operand(node, 1), last);
    case OP_CHECK_SHAPE: return constant_count(node, 0) >= 0;
    case OP_REQUIRE_STEPS: return ir_bounds(x).low > 0;
    default: return false;
    }
}

static void keep_bounds(Arena *arena, Node *node, Bounds bounds) {
    if (bounds.limit || bounds.low > INT64_MIN || bounds.high < INT64_MAX) {
        Bounds *kept = ARENA_NEW(arena, Bounds);
        *kept = bounds;
        node->bounds = kept;
    }
}

void ir_prove(Arena *arena, Node *node) {
    if (node->operands.count == 0)
        return;
    if (node->kind != KIND_INT) {
        node->is_safe |= opcode_table[node->op].traits & OPCODE_FAILS && is_safe(node);
        return;
    }
    Bounds bounds = unknown;
    node->is_safe |= bound(node, &bounds);
    keep_bounds(arena, node, bounds);
}

// A turn runs only if the count is above 0, so there `maximum(n, 0)` is n.
void ir_bound_index(Arena *arena, Node *index, const Node *turns) {
    if (turns->op == OP_IMAX && ir_is_int(ir_operand(turns, 1), 0))
        turns = ir_operand(turns, 0);
    Bounds range = {.high = greatest(ir_bounds(turns).high, 1) - 1};
    keep_bounds(arena, index, at_most(range, turns, -1));
}
