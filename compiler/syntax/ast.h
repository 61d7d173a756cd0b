// The syntax tree, in the compilation's arena. The parser builds it; the checker ties each name to
// its binding and gives each expression and pattern its type; lowering only reads it.
//
// A walk may recurse on any child but a let's body and an if's else, which it must loop over:
// those chains, like a run of operators or arguments, are as long as the source likes.
#pragma once

#include "base/shape.h"
#include "base/source.h"

typedef struct Type Type;
typedef struct Expr Expr;
typedef struct Pattern Pattern;

typedef LIST(Expr *) ExprList;

typedef struct {
    Text name;
    Span span;
    Type *type;
    uint32_t id; // from 0, below Program's binding_count
    bool is_global;
    uint32_t global_slot;
} Binding;

typedef enum { PATTERN_NAME, PATTERN_TUPLE } PatternKind;

struct Pattern {
    PatternKind kind;
    Span span;
    Type *type;
    Binding *binding;      // PATTERN_NAME; `_` is a name like any other
    LIST(Pattern *) items; // PATTERN_TUPLE
};

typedef enum {
    OPERATOR_OR,
    OPERATOR_AND,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_GREATER,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER_EQUAL,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_MODULO,
    OPERATOR_NEGATE,
    OPERATOR_NOT,
} Operator;

// One step of a left-to-right run: an operator with its right operand, or one more argument.
typedef struct {
    Operator op; // in EXPR_BINARY
    Expr *operand;
    Span span;  // of the run up to here
    Type *type; // of the run up to here
} Link;

typedef enum { SUBSCRIPT_INDEX, SUBSCRIPT_SLICE, SUBSCRIPT_WHOLE } SubscriptKind;

// What stands between two commas of `t[…]`. A slice's length is in the expression's type.
typedef struct {
    SubscriptKind kind;
    Span span;
    Expr *start; // the index, or a slice's start if it is written
    Expr *end;   // a slice's end if it is written
} Subscript;

// The operands that each builtin has in a checked tree are in compiler/types/builtins.def.
typedef enum {
#define BUILTIN(id, ...) BUILTIN_##id,
#include "compiler/types/builtins.def"
} Builtin;

typedef enum {
    EXPR_INT,
    EXPR_FLOAT,
    EXPR_BOOL,
    EXPR_STRING,
    EXPR_NAME,
    EXPR_LET,
    EXPR_FN,
    EXPR_IF,
    EXPR_APPLY,
    EXPR_UNARY,
    EXPR_BINARY,
    EXPR_TUPLE,
    EXPR_TENSOR,
    EXPR_SUBSCRIPT,
    EXPR_BUILTIN,
    // Never in a tree that checked without errors:
    EXPR_ERROR,
} ExprKind;

struct Expr {
    ExprKind kind;
    Span span;
    Type *type;
    union {
        int64_t integer; // EXPR_INT and EXPR_BOOL
        double real;
        Text string; // with its escapes decoded
        struct {
            Text text;
            Binding *binding;
        } name;
        struct {
            bool recursive; // then the pattern is a name and the value an EXPR_FN
            Pattern *pattern;
            Expr *value;
            Expr *body; // NULL in an interactive definition
        } let;
        struct {
            Pattern *parameter;
            Expr *body;
        } fn;
        struct {
            Expr *condition, *then, *otherwise;
        } branch;
        struct {
            Expr *first; // the function, or the leftmost operand
            LIST(Link) links;
        } run; // EXPR_APPLY and EXPR_BINARY
        struct {
            Operator op;
            Expr *operand;
        } unary;
        ExprList items; // EXPR_TUPLE
        struct {
            ExprList elements; // once checked: floats, in row-major order; the type has the shape
        } tensor;
        struct {
            Expr *tensor;
            LIST(Subscript) axes; // the leading axes
        } subscript;
        struct {
            Builtin id;
            ExprList operands;
            int axis; // -1 if there is none
        } builtin;
    };
};

typedef struct {
    ExprList expressions; // run in order; the last is the result, and none at all gives unit
    uint32_t binding_count;
} Program;
