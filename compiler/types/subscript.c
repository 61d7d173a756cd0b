// Subscripts and slices.
#include <inttypes.h>

#include "compiler/syntax/lexer.h"
#include "compiler/types/checker.h"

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
           lexer_same_tokens(checker->arena, checker->source, a, b);
}

static bool measure_slice(Checker *checker, Subscript *axis) {
    Bound start = split_bound(checker, axis->start), end = split_bound(checker, axis->end);
    if (!same_base(checker, start.base, end.base)) {
        Diagnostic *error = report(checker, "unknown-size", axis->span,
                                   "The length of this slice is not known when compiling");
        REPORT_HINT(checker, error, "a slice has constant bounds, or the form `i : i + 32`");
        REPORT_HINT(checker, error,
                    "for a batch, name its start: `let at = i * 32 in x[at:at + 32]`");
        return false;
    }
    if (!axis->end ||
        (!__builtin_sub_overflow(end.offset, start.offset, &axis->length) && axis->length >= 0))
        return true;
    Diagnostic *error = report(checker, "index-out-of-range", axis->span,
                               "Slice out of range: it ends before it starts");
    if (end.offset < 0)
        REPORT_HINT(checker, error,
                    "a negative bound does not count from the end; write `size(t, 0) - 1`");
    return false;
}

static bool check_bound(Checker *checker, Expr *bound) {
    return !bound ||
           (!check_against(checker, bound, checker->integer) && type_is(bound->type, TYPE_INT));
}

static bool check_axis(Checker *checker, Subscript *axis) {
    bool has_start = check_bound(checker, axis->start), has_end = check_bound(checker, axis->end);
    return has_start && has_end && (axis->kind != SUBSCRIPT_SLICE || measure_slice(checker, axis));
}

static void check_range(Checker *checker, Constraint *constraint, const Subscript *axis,
                        int64_t size) {
    int64_t start = 0;
    if (axis->start && !size_constant(checker, axis->start, &start))
        return;
    bool is_index = axis->kind == SUBSCRIPT_INDEX;
    if (start >= 0 && (is_index ? 1 : axis->length) <= size - start)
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

// What a slice leaves of a dimension. Where that is not known yet, it sets `open`.
static Type *slice_dimension(Checker *checker, Constraint *constraint, const Subscript *axis,
                             Type *dimension) {
    int64_t start;
    if (axis->end)
        return type_size(checker, axis->length);
    if (dimension->kind == TYPE_SIZE && size_constant(checker, axis->start, &start))
        return type_size(checker, dimension->size - start);
    constraint->open = dimension;
    return type_variable(checker);
}

static Wait select_axes(Checker *checker, Constraint *constraint, const Type *tensor) {
    const Expr *expr = constraint->expr;
    Type *dimensions[SHAPE_MAX_RANK];
    uint32_t rank = 0;
    constraint->open = NULL;
    for (uint32_t i = 0; i < tensor->count; i++) {
        const Subscript *axis =
            i < expr->subscript.axes.count ? &expr->subscript.axes.items[i] : NULL;
        Type *dimension = type_item(tensor, i);
        if (axis && dimension->kind == TYPE_SIZE)
            check_range(checker, constraint, axis, dimension->size);
        if (constraint->failed)
            return WAIT_NOTHING;
        if (!axis || axis->kind == SUBSCRIPT_WHOLE)
            dimensions[rank++] = dimension;
        else if (axis->kind == SUBSCRIPT_SLICE)
            dimensions[rank++] = slice_dimension(checker, constraint, axis, dimension);
    }
    rule_give(checker, constraint, rule_tensor(checker, constraint, dimensions, rank));
    return constraint->open ? WAIT_SIZE : WAIT_NOTHING;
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
    bool checked = true;
    LIST_EACH (axis, expr->subscript.axes)
        checked &= check_axis(checker, axis);
    if (expr->subscript.axes.count > SHAPE_MAX_RANK) {
        report(checker, "rank-too-large", expr->span, "A tensor has at most %d axes",
               SHAPE_MAX_RANK);
        return checker->error;
    }
    Constraint constraint = {.rule = rule_subscript,
                             .name = "A subscript",
                             .expr = expr,
                             .span = expr->span,
                             .operands = {type},
                             .spans = {tensor->span}};
    return checked ? wait_constrain(checker, &constraint) : checker->error;
}
