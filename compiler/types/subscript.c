// Subscripts and slices.
#include <inttypes.h>

#include "compiler/syntax/lexer.h"
#include "compiler/types/polynomial.h"
#include "compiler/types/rules.h"

// A bound as `base + offset`. The base is empty if the whole bound is a constant.
typedef struct {
    Span base;
    int64_t offset;
} Bound;

// Moves the constant that a link adds or subtracts into the offset.
static bool absorb(Checker *checker, const Link *link, int64_t *offset) {
    int64_t term, total;
    if ((link->op != OPERATOR_ADD && link->op != OPERATOR_SUBTRACT) ||
        !size_constant(checker, link->operand, &term))
        return false;
    if (link->op == OPERATOR_ADD ? __builtin_add_overflow(*offset, term, &total)
                                 : __builtin_sub_overflow(*offset, term, &total))
        return false;
    *offset = total;
    return true;
}

static Bound split_bound(Checker *checker, const Expr *expr) {
    Bound bound = {0};
    if (!expr || size_constant(checker, expr, &bound.offset))
        return bound;
    for (bound.offset = 0; expr->kind == EXPR_BINARY; expr = expr->run.first) {
        for (uint32_t i = expr->run.links.count; i-- > 0;) {
            bound.base = expr->run.links.items[i].span;
            if (!absorb(checker, &expr->run.links.items[i], &bound.offset))
                return bound;
        }
    }
    bound.base = expr->span;
    return bound;
}

// Nothing is bound between a slice's two bounds, so the same text has the same value.
static bool same_base(Checker *checker, Span a, Span b) {
    return context_spend(checker->context, a.end - a.start + b.end - b.start) &&
           lexer_same_tokens(checker->arena, report_text(checker, a), report_text(checker, b));
}

static Type *report_unmeasured(Checker *checker, const Subscript *axis) {
    Diagnostic *error = report(checker, "unknown-size", axis->span,
                               "The length of this slice is not known when compiling");
    REPORT_HINT(checker, error, "a slice's length must be a size, as in `x[1:n]` or `x[i:i + 32]`");
    bool has_start = axis->start && !size_of(checker, axis->start);
    if (!axis->end || !has_start)
        size_explain(checker, error, axis->end ? axis->end : axis->start);
    return checker->error;
}

// Returns the slice's length, or its start if it runs to the end of its axis.
static Type *measure_slice(Checker *checker, const Subscript *axis) {
    if (!axis->end) {
        Type *start = size_of(checker, axis->start);
        if (!start)
            return report_unmeasured(checker, axis);
        return start->kind == TYPE_FORMULA ? size_require(checker, axis->span, start) : start;
    }
    Bound start = split_bound(checker, axis->start), end = split_bound(checker, axis->end);
    int64_t length = -1;
    if (!same_base(checker, start.base, end.base)) {
        Type *size = size_between(checker, axis->start, axis->end);
        if (!size || size->kind != TYPE_SIZE)
            return size ? size_require(checker, axis->span, size)
                        : report_unmeasured(checker, axis);
        length = size->size;
    } else if (__builtin_sub_overflow(end.offset, start.offset, &length)) {
        length = -1;
    }
    if (length >= 0)
        return type_size(checker, length);
    Diagnostic *error = report(checker, "index-out-of-range", axis->span,
                               "Slice out of range: it ends before it starts");
    if (end.offset < 0)
        REPORT_HINT(checker, error,
                    "a negative bound does not count from the end; write `size(t, 0) - 1`");
    return checker->error;
}

static bool check_bound(Checker *checker, Expr *bound) {
    if (!bound)
        return true;
    Diagnostic *error = check_against(checker, bound, checker->integer);
    if (type_is(bound->type, TYPE_TENSOR))
        REPORT_HINT(checker, error,
                    "`take(t, v)` gives the items of `t` at the indices in a vector `v`");
    return !error && type_is(bound->type, TYPE_INT);
}

// Returns what measure_slice does, 0 for any other kind of subscript, or the error type.
static Type *check_axis(Checker *checker, Subscript *axis) {
    bool has_start = check_bound(checker, axis->start), has_end = check_bound(checker, axis->end);
    if (!has_start || !has_end)
        return checker->error;
    return axis->kind == SUBSCRIPT_SLICE ? measure_slice(checker, axis) : checker->zero;
}

static void check_range(Checker *checker, Constraint *constraint, const Subscript *axis,
                        const Type *measure, int64_t size) {
    int64_t start = 0, length = axis->end && measure->kind == TYPE_SIZE ? measure->size : 0;
    if (axis->start && !size_constant(checker, axis->start, &start))
        return;
    bool is_index = axis->kind == SUBSCRIPT_INDEX;
    if (start >= 0 && (is_index ? 1 : length) <= size - start)
        return;
    constraint->span = axis->span;
    Diagnostic *error =
        is_index ? rule_fail(checker, constraint, "index-out-of-range",
                             "Index %" PRId64 " is out of range for an axis of size %" PRId64,
                             start, size)
                 : rule_fail(checker, constraint, "index-out-of-range",
                             "Slice is out of range for an axis of size %" PRId64, size);
    REPORT_HINT(checker, error, "%s",
                start < 0 ? "a negative index does not count from the end; write `size(t, 0) - 1`"
                          : "indices count from 0, and a slice stops before its end");
}

// What a slice leaves of a dimension.
static Type *slice_dimension(Checker *checker, Constraint *constraint, const Subscript *axis,
                             Type *measure, Type *dimension) {
    if (axis->end)
        return measure;
    Type *rest = rule_combine_sizes(checker, constraint, OPERATOR_SUBTRACT, dimension, measure);
    if (!constraint->use)
        LIST_PUSH(checker->arena, &checker->lengths, (Length){axis->span, rest});
    return rest;
}

// The second operand, if there are slices, has check_axis's result for each subscript. In a copy of
// a generic function, ranges are left to be checked when it runs.
static Wait select_axes(Checker *checker, Constraint *constraint, const Type *tensor) {
    const Expr *expr = constraint->expr;
    Type *dimensions[SHAPE_MAX_RANK];
    uint32_t rank = 0;
    bool waits = false;
    for (uint32_t i = 0; i < tensor->count && !constraint->failed; i++) {
        const Subscript *axis =
            i < expr->subscript.axes.count ? &expr->subscript.axes.items[i] : NULL;
        Type *dimension = polynomial_resolve(checker, tensor->items[i]);
        Type *measure = axis && constraint->operands[1] ? type_item(rule_operand(constraint, 1), i)
                                                        : checker->zero;
        if (axis && dimension->kind == TYPE_SIZE && !constraint->use)
            check_range(checker, constraint, axis, measure, dimension->size);
        if (!axis || axis->kind == SUBSCRIPT_WHOLE) {
            dimensions[rank++] = dimension;
        } else if (axis->kind == SUBSCRIPT_SLICE && !constraint->failed) {
            bool is_open = checker->is_plain && !axis->end && dimension->kind != TYPE_SIZE;
            dimensions[rank++] =
                is_open ? type_variable(checker)
                        : slice_dimension(checker, constraint, axis, measure, dimension);
            waits |= is_open;
        }
    }
    rule_give(checker, constraint, rule_tensor(checker, constraint, dimensions, rank));
    return waits ? rule_wait(constraint, WAIT_SIZE, NULL) : WAIT_NOTHING;
}

static Wait rule_subscript(Checker *checker, Constraint *constraint) {
    uint32_t count = constraint->expr->subscript.axes.count, indices = 0;
    LIST_EACH (axis, constraint->expr->subscript.axes)
        indices += axis->kind == SUBSCRIPT_INDEX;
    Type *tensor = constraint->operands[0];
    if (!type_is(tensor, TYPE_TENSOR) &&
        !rule_relate_ranks(checker, constraint, tensor, rule_result(checker, constraint), indices,
                           count))
        return rule_wait(constraint, WAIT_RANK, tensor);
    tensor = type_resolve(tensor);
    if (count <= tensor->count)
        return select_axes(checker, constraint, tensor);
    rule_fail(checker, constraint, "rank-mismatch",
              "Too many subscripts: %u for a tensor of rank %u", count, tensor->count);
    return WAIT_NOTHING;
}

Type *check_subscript(Checker *checker, Expr *expr) {
    Expr *tensor = expr->subscript.tensor;
    Type *type = check_expr(checker, tensor);
    Type *measures[SHAPE_MAX_RANK];
    uint32_t count = expr->subscript.axes.count;
    bool checked = true, has_slice = false;
    for (uint32_t i = 0; i < count; i++) {
        Type *measure = measures[i % SHAPE_MAX_RANK] =
            check_axis(checker, &expr->subscript.axes.items[i]);
        checked &= measure->kind != TYPE_ERROR;
        has_slice |= expr->subscript.axes.items[i].kind == SUBSCRIPT_SLICE;
    }
    if (count > SHAPE_MAX_RANK) {
        report(checker, "rank-too-large", expr->span, "A tensor has at most %d axes",
               SHAPE_MAX_RANK);
        return checker->error;
    }
    if (!checked)
        return checker->error;
    Constraint constraint = {
        .rule = rule_subscript,
        .name = "A subscript",
        .expr = expr,
        .span = expr->span,
        .operands = {type, has_slice ? type_compound(checker, TYPE_TENSOR, measures, count) : NULL},
        .spans = {tensor->span}};
    return wait_constrain(checker, &constraint);
}
