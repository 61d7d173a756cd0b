// The table of builtins.
#pragma once

#include "compiler/syntax/ast.h"

typedef enum {
    FORM_ELEMENTWISE,
    FORM_POWER,
    FORM_PAIRWISE,
    FORM_TO_FLOAT,
    FORM_TO_INT,
    FORM_PREDICATE,
    FORM_CONSTANT,
    FORM_REDUCE,
    FORM_ARG_REDUCE,
    FORM_SOFTMAX,
    FORM_NORM,
    FORM_CUMSUM,
    FORM_SIZE,
    FORM_BROADCAST,
    FORM_DOT,
    FORM_OUTER,
    FORM_CONCAT,
    FORM_TRANSPOSE,
    FORM_RESHAPE,
    FORM_UPDATE,
    FORM_TAKE,
    FORM_SORT,
    FORM_EYE,
    FORM_DIAGONAL,
    FORM_SOLVE,
    FORM_SQUARE,
    FORM_LOGDET,
    FORM_EIGH,
    FORM_FILL,
    FORM_RANDOM,
    FORM_BUILD,
    FORM_MAP,
    FORM_FOLD,
    FORM_SCAN,
    FORM_GRAD,
    FORM_JVP,
    FORM_JACOBIAN,
    FORM_HESSIAN,
    FORM_STOP_GRADIENT,
    FORM_TRY,
    FORM_PRINT,
    FORM_ASSERT,
} BuiltinForm;

enum {
    BUILTIN_COUNT = 0
#define BUILTIN(...) +1 // NOLINT(bugprone-macro-parentheses)
#include "compiler/types/builtins.def"
};

const char *builtin_name(Builtin builtin);
BuiltinForm builtin_form(Builtin builtin);
// Whether its name is a keyword, which no program can bind.
bool builtin_is_reserved(Builtin builtin);

// Whether it is `grad`, or another that makes a function from a function.
bool builtin_is_derivative(Builtin builtin);

// How a builtin is written.
typedef struct {
    uint8_t least, most;  // operands between its parentheses, a shape or an axis counting as one
    bool is_value;        // it needs no shape, size or axis, so it can be passed as a function
    const char *operands; // what follows its name in a typical call
} BuiltinUsage;

BuiltinUsage builtin_usage(Builtin builtin);
