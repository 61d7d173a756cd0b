// Sizes: the ints whose values, or whose dimensions, are known when compiling.
#include <inttypes.h>

#include "compiler/syntax/lexer.h"
#include "compiler/types/polynomial.h"
#include "compiler/types/rules.h"

enum { MAX_QUOTED = 40, MAX_STAND_INS = 16 };

static Binding *binding_of(const Expr *expr) {
    Binding *binding = expr->kind == EXPR_NAME ? expr->name.binding : NULL;
    return binding && binding->alias ? binding->alias : binding;
}

// Of `p.n`, where that item has the type `size`.
static Type *item_size(Checker *checker, const Expr *expr) {
    const Type *tuple = expr->item.tuple && expr->item.tuple->type
                            ? type_resolve(expr->item.tuple->type)
                            : checker->error;
    int64_t index = tuple->kind == TYPE_TUPLE && expr->item.label
                        ? tuples_find_label(checker, tuple, expr->item.label->name)
                        : -1;
    return index >= 0 && type_is(tuple->items[index], TYPE_MEASURE)
               ? type_item(tuple, (uint32_t)index)->items[0]
               : NULL;
}

// Of a name that is bound to a size, of `size(t, axis)`, or of an item.
static Type *named_size(Checker *checker, const Expr *expr) {
    Type *size = NULL;
    if (binding_of(expr))
        size = binding_of(expr)->size;
    else if (expr->kind == EXPR_BUILTIN && expr->builtin.id == BUILTIN_SIZE)
        size = expr->builtin.dimension;
    else if (expr->kind == EXPR_ITEM && checker->has_measures)
        size = item_size(checker, expr);
    return size ? polynomial_resolve(checker, size) : NULL;
}

// A computed size never counts, even once it is known, so an index that uses it is checked when the
// program runs.
bool size_constant(Checker *checker, const Expr *expr, int64_t *value) {
    if (!context_spend(checker->context, 1))
        return false;
    if (expr->kind == EXPR_INT) {
        *value = expr->integer;
        return true;
    }
    int64_t operand;
    if (expr->kind == EXPR_UNARY)
        return size_constant(checker, expr->unary.operand, &operand) &&
               polynomial_fold(expr->unary.op, operand, 0, value);
    if (expr->kind == EXPR_BINARY) {
        if (!size_constant(checker, expr->run.first, value))
            return false;
        LIST_EACH (link, expr->run.links)
            if (!size_constant(checker, link->operand, &operand) ||
                !polynomial_fold(link->op, *value, operand, value))
                return false;
        return true;
    }
    const Type *size =
        binding_of(expr) && binding_of(expr)->is_computed ? NULL : named_size(checker, expr);
    *value = size && size->kind == TYPE_SIZE ? size->size : 0;
    return size && size->kind == TYPE_SIZE;
}

// Variables for the ints of a slice's bounds that are not sizes, in the hope that they cancel.
typedef struct {
    uint32_t count;
    Span spans[MAX_STAND_INS];
    Type *variables[MAX_STAND_INS];
} StandIns;

// Nothing is bound between a slice's two bounds, so the same text has the same value.
static Type *stand_in(Checker *checker, StandIns *stand_ins, Span span) {
    for (uint32_t i = 0; i < stand_ins->count; i++)
        if (context_spend(checker->context, span.end - span.start) &&
            lexer_same_tokens(checker->arena, report_text(checker, stand_ins->spans[i]),
                              report_text(checker, span)))
            return stand_ins->variables[i];
    if (stand_ins->count == MAX_STAND_INS)
        return NULL;
    stand_ins->spans[stand_ins->count] = span;
    return stand_ins->variables[stand_ins->count++] = type_variable(checker);
}

// `stand_ins` may be NULL, and then every part must be a size.
static Type *formula_of(Checker *checker, const Expr *expr, StandIns *stand_ins) {
    if (!context_spend(checker->context, 1))
        return NULL;
    if (expr->kind == EXPR_INT)
        return type_size(checker, expr->integer);
    if (expr->kind == EXPR_UNARY && expr->unary.op == OPERATOR_NEGATE) {
        Type *operand = formula_of(checker, expr->unary.operand, stand_ins);
        return operand
                   ? polynomial_combine(checker, OPERATOR_SUBTRACT, type_size(checker, 0), operand)
                   : NULL;
    }
    if (expr->kind != EXPR_BINARY) {
        Type *size = named_size(checker, expr);
        return size || !stand_ins ? size : stand_in(checker, stand_ins, expr->span);
    }
    Type *size = formula_of(checker, expr->run.first, stand_ins);
    for (uint32_t i = 0; size && size->kind != TYPE_ERROR && i < expr->run.links.count; i++) {
        const Link *link = &expr->run.links.items[i];
        Type *operand =
            link->op >= OPERATOR_ADD ? formula_of(checker, link->operand, stand_ins) : NULL;
        size = operand && operand->kind != TYPE_ERROR
                   ? polynomial_combine(checker, link->op, size, operand)
                   : operand;
    }
    return size;
}

Type *size_of(Checker *checker, const Expr *expr) {
    int64_t value;
    return size_constant(checker, expr, &value) ? type_size(checker, value)
                                                : formula_of(checker, expr, NULL);
}

Type *size_between(Checker *checker, const Expr *start, const Expr *end) {
    StandIns stand_ins = {0};
    Polynomial length;
    Type *first = start ? formula_of(checker, start, &stand_ins) : type_size(checker, 0);
    Type *last = formula_of(checker, end, &stand_ins);
    if (first && last && (first->kind == TYPE_ERROR || last->kind == TYPE_ERROR))
        return checker->error;
    if (!first || !last || !polynomial_of(checker, last, first, &length))
        return NULL;
    Type *size = polynomial_to_type(checker, &length);
    type_walk(checker, size, 1, UINT32_MAX);
    for (uint32_t i = 0; i < stand_ins.count; i++)
        if (stand_ins.variables[i]->visit == checker->visits)
            return NULL;
    return size;
}

void size_bind(Checker *checker, Binding *binding, const Expr *value) {
    int64_t constant;
    bool is_named =
        named_size(checker, value) && !(binding_of(value) && binding_of(value)->is_computed);
    binding->is_computed = !is_named && !size_constant(checker, value, &constant);
    binding->size = binding->is_computed && checker->is_plain ? NULL : size_of(checker, value);
    if (!binding->size)
        return;
    // The name keeps its variables in view, so no later definition may generalise them.
    type_walk(checker, binding->size, checker->level + 1U, UINT32_MAX);
    LIST_EACH (part, checker->walked)
        unify_level(checker, *part, checker->level);
}

// The first part of some arithmetic that is not a size, or the whole if there is none.
static const Expr *culprit_in(Checker *checker, const Expr *expr) {
    if (expr->kind == EXPR_UNARY)
        return culprit_in(checker, expr->unary.operand);
    if (expr->kind != EXPR_BINARY)
        return expr;
    if (!size_of(checker, expr->run.first))
        return culprit_in(checker, expr->run.first);
    LIST_EACH (link, expr->run.links)
        if (!size_of(checker, link->operand))
            return culprit_in(checker, link->operand);
    return expr;
}

void size_explain(Checker *checker, Diagnostic *error, const Expr *expr) {
    const Expr *culprit = error ? culprit_in(checker, expr) : expr;
    Binding *binding = binding_of(culprit);
    if (binding && binding->is_in_loop)
        REPORT_NOTE(
            checker, error, binding->span,
            "this changes from turn to turn, but a shape cannot; keep the whole tensor, and loop with `fold` over the part that counts");
    else if (binding && binding->kind == COMPILER_BINDING_PARAMETER &&
             binding->name.size <= MAX_QUOTED)
        REPORT_NOTE(checker, error, binding->span,
                    "an int parameter is not a size; if its argument is one, write `%.*s: size`",
                    TEXT_ARG(binding->name));
    else if (culprit->kind == EXPR_BINARY)
        REPORT_HINT(
            checker, error,
            "arithmetic on sizes must not overflow, divide by zero or have more than %d terms",
            POLYNOMIAL_MAX_TERMS);
    else
        REPORT_HINT(
            checker, error,
            "a size is an int literal, `size(t, axis)`, a `size` parameter, arithmetic on those, or a name that `let` bound to one");
    // Its other uses as a size are the same mistake.
    if (binding && !binding->size)
        binding->size = checker->error;
}

// Waits until a dimension's quotients have come out.
static Wait rule_polynomial(Checker *checker, Constraint *constraint) {
    Polynomial polynomial;
    Type *size = constraint->operands[0];
    if (polynomial_of(checker, size, NULL, &polynomial))
        return polynomial_find_quotient(&polynomial) ? rule_wait(constraint, WAIT_SIZE, NULL)
                                                     : WAIT_NOTHING;
    if (!polynomial_has_error(checker, size))
        rule_fail(checker, constraint, "unknown-size", "This size overflows or divides by zero");
    return WAIT_NOTHING;
}

Type *size_require(Checker *checker, Span span, Type *dimension) {
    dimension = polynomial_resolve(checker, dimension);
    if (dimension->kind == TYPE_SIZE && dimension->size < 0) {
        report(checker, "negative-size", span, "A size cannot be negative, but this is %" PRId64,
               dimension->size);
        return checker->error;
    }
    if (dimension->kind == TYPE_FORMULA) {
        LIST_PUSH(checker->arena, &checker->lengths, (Length){span, dimension});
        wait_constrain(checker, &(Constraint){.rule = rule_polynomial,
                                              .name = "This division",
                                              .span = span,
                                              .operands = {dimension},
                                              .result = checker->unit});
    }
    return dimension;
}

static bool is_negative(Checker *checker, Span span, Type *dimension) {
    dimension = polynomial_resolve(checker, dimension);
    if (dimension->kind != TYPE_SIZE || dimension->size >= 0)
        return false;
    report(checker, "negative-size", span,
           "A size cannot be negative, but here one comes out as %" PRId64, dimension->size);
    return true;
}

void size_check_lengths(Checker *checker) {
    checker->visits++;
    LIST_EACH (length, checker->lengths) {
        if (is_negative(checker, length->span, length->type))
            return;
        type_walk_on(checker, length->type, 0, 0);
        LIST_EACH (part, checker->walked)
            for (uint32_t axis = 0;
                 ((*part)->kind == TYPE_TENSOR || (*part)->kind == TYPE_MEASURE) &&
                 axis < (*part)->count;
                 axis++)
                if (is_negative(checker, length->span, (*part)->items[axis]))
                    return;
    }
}

Type *size_check(Checker *checker, Expr *expr) {
    if (check_against(checker, expr, checker->integer) || !type_is(expr->type, TYPE_INT))
        return checker->error;
    Type *size = size_of(checker, expr);
    if (size)
        return size_require(checker, expr->span, size);
    size_explain(
        checker,
        report(checker, "unknown-size", expr->span, "This size is not known when compiling"), expr);
    return checker->error;
}

bool size_is_unknown(const Expr *expr) {
    return expr->kind == EXPR_NAME && text_starts_with(expr->name.text, "'");
}

// A dimension that is not known counts as 1. False if there is one.
static bool read_shape(Checker *checker, const Type *tensor, Shape *shape) {
    bool known = true;
    shape->rank = tensor->count;
    for (uint32_t axis = 0; axis < tensor->count; axis++) {
        const Type *dimension = polynomial_resolve(checker, tensor->items[axis]);
        known &= dimension->kind == TYPE_SIZE;
        shape->dims[axis] = dimension->kind == TYPE_SIZE ? dimension->size : 1;
    }
    return known;
}

bool size_count(Checker *checker, Type *tensor, int64_t *count) {
    Shape shape;
    return read_shape(checker, type_resolve(tensor), &shape) && shape_count(&shape, count);
}

static Type *check_unknown(Checker *checker, Expr *size, bool *is_taken) {
    size->type = checker->integer;
    checker->needs_expansion = true;
    if (*is_taken) {
        REPORT_HINT(
            checker,
            report(checker, "unknown-size", size->span, "reshape can work out only one size"),
            "a variable here is not that of a type; write the other sizes as `size(t, axis)`");
        return checker->error;
    }
    *is_taken = true;
    return type_variable(checker);
}

static bool is_shape(Checker *checker, const Expr *shape, Builtin user) {
    if (shape->kind != EXPR_TENSOR || shape->tensor.shape) {
        report_usage(checker,
                     report(checker, "invalid-shape", shape->span,
                            "A shape is a list of sizes, written in brackets"),
                     user);
        return false;
    }
    if (shape->tensor.elements.count > SHAPE_MAX_RANK) {
        report(checker, "rank-too-large", shape->span, "A tensor has at most %d axes",
               SHAPE_MAX_RANK);
        return false;
    }
    return true;
}

Type *size_check_shape(Checker *checker, Expr *shape, Builtin user, ExprList *operands) {
    if (!is_shape(checker, shape, user))
        return checker->error;
    Type *dimensions[SHAPE_MAX_RANK];
    uint32_t rank = 0;
    bool has_unknown = false, failed = false;
    LIST_EACH (size, shape->tensor.elements) {
        uint32_t errors = report_count(checker);
        Type *dimension = user == BUILTIN_RESHAPE && size_is_unknown(*size)
                              ? check_unknown(checker, *size, &has_unknown)
                              : size_check(checker, *size);
        if (user == BUILTIN_RESHAPE && (*size)->kind == EXPR_UNARY)
            REPORT_HINT(
                checker, report_only_since(checker, errors),
                "`reshape` works out a size that is written as a variable: `reshape(t, [2, 'n])`");
        failed |= !LIST_PUSH(checker->arena, operands, *size) || dimension->kind == TYPE_ERROR;
        dimensions[rank++] = dimension;
    }
    Type *tensor = failed ? checker->error : type_compound(checker, TYPE_TENSOR, dimensions, rank);
    Shape known;
    int64_t count;
    read_shape(checker, tensor, &known);
    if (shape_count(&known, &count))
        return tensor;
    report(checker, "size-overflow", shape->span, "This shape has too many elements to count");
    return checker->error;
}
