// Sizes: the ints whose values, or whose dimensions, are known when compiling.
#include <inttypes.h>

#include "bytecode/scalar.h"
#include "compiler/types/checker.h"

static bool fold(Operator op, int64_t x, int64_t y, int64_t *result) {
    static const Opcode opcodes[] = {
        [OPERATOR_ADD] = OP_IADD,    [OPERATOR_SUBTRACT] = OP_ISUB, [OPERATOR_MULTIPLY] = OP_IMUL,
        [OPERATOR_DIVIDE] = OP_IDIV, [OPERATOR_MODULO] = OP_IMOD,   [OPERATOR_NEGATE] = OP_INEG,
    };
    return op >= OPERATOR_ADD && op <= OPERATOR_NEGATE &&
           scalar_integer(opcodes[op], x, y, result) == FAULT_NONE;
}

// Of a name that is bound to a size, or of `size(t, axis)`.
static Type *named_size(const Expr *expr) {
    Type *size = NULL;
    if (expr->kind == EXPR_NAME && expr->name.binding)
        size = expr->name.binding->size;
    else if (expr->kind == EXPR_BUILTIN)
        size = expr->builtin.dimension;
    return size ? type_resolve(size) : NULL;
}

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
               fold(expr->unary.op, operand, 0, value);
    if (expr->kind == EXPR_BINARY) {
        if (!size_constant(checker, expr->run.first, value))
            return false;
        LIST_EACH (link, expr->run.links)
            if (!size_constant(checker, link->operand, &operand) ||
                !fold(link->op, *value, operand, value))
                return false;
        return true;
    }
    const Type *size = named_size(expr);
    *value = size ? size->size : 0;
    return size && size->kind == TYPE_SIZE;
}

Type *size_of(Checker *checker, const Expr *expr) {
    Type *size = named_size(expr);
    int64_t value;
    return size ? size : size_constant(checker, expr, &value) ? type_size(checker, value) : NULL;
}

static const char *why_not_a_size(const Expr *expr) {
    if (expr->kind == EXPR_NAME && expr->name.binding &&
        expr->name.binding->kind == COMPILER_BINDING_PARAMETER)
        return "a parameter is not a size: bind a constant with `let`, or take it from a tensor with `size(t, axis)`";
    if (expr->kind == EXPR_BINARY)
        return "arithmetic on sizes needs constants, and must not overflow or divide by zero";
    return "a size is an int literal, arithmetic on constant sizes, `size(t, axis)`, or a name that `let` bound to one";
}

Type *size_check(Checker *checker, Expr *expr) {
    if (check_against(checker, expr, checker->integer) || !type_is(expr->type, TYPE_INT))
        return checker->error;
    Type *size = size_of(checker, expr);
    if (!size) {
        Diagnostic *error =
            report(checker, "unknown-size", expr->span, "This size is not known when compiling");
        REPORT_HINT(checker, error, "%s", why_not_a_size(expr));
    } else if (size->kind == TYPE_SIZE && size->size < 0) {
        Diagnostic *error = report(checker, "negative-size", expr->span,
                                   "A size cannot be negative, but this is %" PRId64, size->size);
        if (size->size == -1)
            REPORT_HINT(
                checker, error,
                "`reshape` works out a size that is written as a variable: `reshape(t, [2, 'n])`");
    } else {
        return size;
    }
    return checker->error;
}

bool size_is_unknown(const Expr *expr) {
    return expr->kind == EXPR_NAME && text_starts_with(expr->name.text, "'");
}

// A dimension that is not known counts as 1. False if there is one.
static bool read_shape(const Type *tensor, Shape *shape) {
    bool known = true;
    shape->rank = tensor->count;
    for (uint32_t axis = 0; axis < tensor->count; axis++) {
        const Type *dimension = type_item(tensor, axis);
        known &= dimension->kind == TYPE_SIZE;
        shape->dims[axis] = dimension->kind == TYPE_SIZE ? dimension->size : 1;
    }
    return known;
}

bool size_count(Type *tensor, int64_t *count) {
    Shape shape;
    return read_shape(type_resolve(tensor), &shape) && shape_count(&shape, count);
}

static Type *check_unknown(Checker *checker, Expr *size, bool *is_taken) {
    size->type = checker->integer;
    if (*is_taken) {
        report(checker, "unknown-size", size->span, "reshape can work out only one size");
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
        Type *dimension = user == BUILTIN_RESHAPE && size_is_unknown(*size)
                              ? check_unknown(checker, *size, &has_unknown)
                              : size_check(checker, *size);
        failed |= !LIST_PUSH(checker->arena, operands, *size) || dimension->kind == TYPE_ERROR;
        dimensions[rank++] = dimension;
    }
    Type *tensor = failed ? checker->error : type_compound(checker, TYPE_TENSOR, dimensions, rank);
    Shape known;
    int64_t count;
    read_shape(tensor, &known);
    if (shape_count(&known, &count))
        return tensor;
    report(checker, "size-overflow", shape->span, "This shape has too many elements to count");
    return checker->error;
}
