// What the files of this stage share.
#pragma once

#include "compiler/expand/expand.h"

// In steps of the context's budget.
enum { COST_EXPAND = 8 };

typedef struct {
    Checker *checker;
    Arena *arena;
    uint32_t binding_count; // of the new tree
    Table types;            // each concrete type once, so that equal ones are one pointer
    Type *unknown;          // a type, a dimension or a naming that may be anything
    Expr *nothing;          // every expression, once the context is exhausted
} Expander;

// ---- concrete.c

// The type as it is in the copy that is being made, with no formula, `size` or variable in it but
// for `unknown`.
Type *expand_type(Expander *x, Type *type);
// A concrete type, with every dimension unknown.
Type *expand_without_sizes(Expander *x, Type *type);
// Must be called when the `instance` of a variable has changed.
void expand_forget_types(Expander *x);

// ---- copy.c

Expr *expand_new(Expander *x, ExprKind kind, Span span, Type *type);
Binding *expand_new_binding(Expander *x, const Binding *model);

// ---- sugar.c. These take new expressions, and return what lowering can do in their place.

Expr *expand_unary(Expander *x, Expr *unary);
Expr *expand_binary(Expander *x, Expr *run);
Expr *expand_builtin(Expander *x, Expr *call);
