// The table of builtins.
#pragma once

#include "compiler/syntax/ast.h"

typedef enum {
    FORM_ELEMENTWISE,
    FORM_POWER,
    FORM_PAIRWISE,
    FORM_TO_FLOAT,
    FORM_TO_INT,
    FORM_REDUCE,
    FORM_ARG_REDUCE,
    FORM_SOFTMAX,
    FORM_SIZE,
    FORM_BROADCAST,
    FORM_DOT,
    FORM_OUTER,
    FORM_CONCAT,
    FORM_TRANSPOSE,
    FORM_RESHAPE,
    FORM_FILL,
    FORM_RANDOM,
    FORM_BUILD,
    FORM_MAP,
    FORM_FOLD,
    FORM_SCAN,
    FORM_GRAD,
} BuiltinForm;

const char *builtin_name(Builtin builtin);
BuiltinForm builtin_form(Builtin builtin);
