// What the files of this stage share.
#pragma once

#include "compiler/lower/lower.h"
#include "compiler/types/type.h"

enum {
    LOWER_MAX_LEAVES = 16, // a tuple with more parts than this stays one value
    LOWER_MAX_ARITY = 32,
};

// What a name stands for. One bound to a `fn` has a *worker*, which takes several curried
// arguments at once, with their tuples spread out.
typedef struct {
    Node *value;        // or the worker; NULL inside the worker's own body
    Function *function; // the worker's
    const Expr *fn;
    uint32_t levels; // how many curried arguments the worker takes; 0 if there is none
} Local;

typedef struct {
    Context *context;
    Builder *b;
    Local *locals; // by binding
    Node *nothing; // every value, once the context is exhausted
} Lowering;

// expression.c
Node *lower_value(Lowering *l, const Expr *expr);
// Ends the innermost region with the expression's value.
void lower_tail(Lowering *l, const Expr *expr);
void lower_bind(Lowering *l, const Pattern *pattern, Node *value);
// Gives a node the kind and the constant sizes of its type.
Node *lower_typed(Lowering *l, Node *node, Type *type);

// function.c
Node *lower_name(Lowering *l, const Binding *binding);
Node *lower_lambda(Lowering *l, const Expr *fn);
void lower_define_function(Lowering *l, const Binding *binding, const Expr *fn);
Node *lower_apply(Lowering *l, const Expr *apply);
// Makes a function's call to itself a REPEAT. False, having done nothing, for any other call.
bool lower_self_tail_call(Lowering *l, const Expr *apply);

// tuple.c: a value as a list of leaves. `count` is lower_leaf_count's, or that of all the leaves.
uint32_t lower_leaf_count(Type *type);
uint32_t lower_count_all_leaves(Lowering *l, Type *type, Span span);
void lower_spread(Lowering *l, Node *value, Type *type, Node **leaves, uint32_t count);
Node *lower_gather(Lowering *l, Type *type, Node **leaves, uint32_t count);

// tensor.c
Node *lower_tensor(Lowering *l, const Expr *literal);
Node *lower_subscript(Lowering *l, const Expr *subscript);

// builtin.c
Node *lower_builtin(Lowering *l, const Expr *call);
// RESHAPE, to sizes that are known to fit.
Node *lower_reshape(Lowering *l, Node *tensor, Nodes sizes, Span span);
// A tensor's elements as a vector.
Node *lower_flatten(Lowering *l, Node *tensor, Span span);

// loop.c
Node *lower_build(Lowering *l, const Expr *call);
Node *lower_map(Lowering *l, const Expr *call);
Node *lower_fold(Lowering *l, const Expr *call);
Node *lower_scan(Lowering *l, const Expr *call);

// grad.c
Node *lower_grad(Lowering *l, const Expr *call);
Node *lower_jvp(Lowering *l, const Expr *call);
Node *lower_jacobian(Lowering *l, const Expr *call);

#define EMIT(l, ...) BUILDER_APPLY((l)->b, __VA_ARGS__)

static inline Type *lower_item(Type *type, uint32_t index) {
    return type_resolve(type_resolve(type)->items[index]);
}

static inline uint32_t lower_rank(Type *type) {
    type = type_resolve(type);
    return type->kind == TYPE_TENSOR ? type->count : 0;
}

// The size of a tensor type's axis, or -1 if that is not a constant.
static inline int64_t lower_known_size(Type *type, uint32_t axis) {
    const Type *size = lower_item(type, axis);
    return size->kind == TYPE_SIZE ? size->size : -1;
}
