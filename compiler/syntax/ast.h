// The syntax tree, in the front end's arena. The parser builds it and ties each name to its
// binding; the checker gives each expression and pattern its type; lowering only reads it.
//
// A walk may recurse on any child but a let's body and an if's else, which it must loop over:
// those chains, like a run of operators or arguments, are as long as the source likes.
//
// Four forms never reach lowering. An EXPR_BUILTIN without operands is the builtin's bare name. An
// EXPR_SUBSCRIPT without a tensor is a pair of touching brackets, which types decide. An EXPR_ITEM
// without a tuple is a `.name` that is not yet joined to what it follows. An EXPR_NAME that starts
// with a quote is a size for `reshape` to solve.
#pragma once

#include "base/source.h"
#include "compiler/compiler.h"
#include "value/shape.h"

typedef struct Type Type;
typedef struct Expr Expr;
typedef struct Pattern Pattern;
typedef struct Annotation Annotation;
typedef struct Binding Binding;
typedef struct Scheme Scheme;
typedef struct Use Use;

typedef LIST(Expr *) ExprList;

// The name of a tuple's item.
typedef struct {
    Text name;
    Span span;
} Label;

struct Binding {
    Text name;
    Span span;
    Type *type;
    uint32_t id; // from 0, below SyntaxTree's binding_count
    bool is_global;
    bool annotated;
    uint32_t global_slot;
    CompilerBindingKind kind;
    Span definition, scope; // as in CompilerBinding

    // The rest is the front end's own.
    uint32_t place;      // its index in the Compilation's `bindings`, plus 1; 0 if it is not listed
    Binding *alias;      // for a global that has a definition: the binding that this makes again
    Type *size;          // the size that `let` bound it to, if any; a constant may be negative
    Annotation *measure; // of `n: size`: its dimension
    bool is_in_loop;     // it is a parameter of the function of a `build`, `fold` or `scan`
    bool is_computed;    // that size is arithmetic on sizes that were not all numbers at the time
    uint8_t mentions;    // how often it is used, up to 2
    uint8_t arity;       // how many arguments it is known to take before it does any work
    const Expr *value;   // of a `let` that binds this name alone
    Scheme *scheme;      // if it is generic
    Binding *copy;       // what stands for it in the copy that is being made of the code around it
};

typedef LIST(Binding *) BindingList;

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

typedef enum {
    ANNOTATION_BOOL,
    ANNOTATION_INT,
    ANNOTATION_FLOAT,
    ANNOTATION_STRING,
    ANNOTATION_MEASURE,  // the type `size`; items: one dimension
    ANNOTATION_TENSOR,   // items: the element type and the shape
    ANNOTATION_SHAPE,    // items: dimensions
    ANNOTATION_TUPLE,    // items: two or more, or one that has a name
    ANNOTATION_FUNCTION, // items: the parameter and the result
    ANNOTATION_VARIABLE, // for a type or for a dimension
    ANNOTATION_SIZE,     // a dimension that is a number
    ANNOTATION_NAME,     // a dimension that is a name bound to a size
    ANNOTATION_FORMULA,  // a dimension; items: the operator's two sides
} AnnotationKind;

// A type as it is written.
struct Annotation {
    AnnotationKind kind;
    Span span;
    LIST(Annotation *) items;
    union {
        Label *labels; // ANNOTATION_TUPLE: one for each item, or NULL
        int64_t size;  // ANNOTATION_SIZE
        Expr *bound;   // ANNOTATION_NAME
        Operator op;   // ANNOTATION_FORMULA
    };

    // These are for ANNOTATION_VARIABLE.
    Text name;         // without its quote; empty if the source gives none
    bool is_size;      // it stands for a dimension
    bool is_implied;   // the name is that of the `n` in `n: size`
    bool yields;       // the source goes on to write that name for another size
    uint32_t pattern;  // the number of the pattern that it belongs to
    Annotation *first; // its first mention in that pattern
    Type *variable;    // what a first mention stands for
    Span settled_at;   // the code that last made it equal to something else
};

typedef enum { PATTERN_NAME, PATTERN_TUPLE } PatternKind;

struct Pattern {
    PatternKind kind;
    Span span;
    Type *type;
    Binding *binding;      // PATTERN_NAME; `_` is a name like any other
    LIST(Pattern *) items; // PATTERN_TUPLE
    Annotation *annotation;
    Scheme *scheme; // of the whole pattern of a generic `let`
};

// One step of a left-to-right run: an operator with its right operand, or one more argument.
typedef struct {
    Operator op;        // in EXPR_BINARY
    bool touches;       // an argument that opens with `(` or `[` right after the piece before it
    bool parenthesised; // an argument that opens with `(`
    bool starts_line;   // an argument that is the first thing on its line
    Expr *operand;
    Span span;  // of the run up to here; until it is checked, an argument has its own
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
    EXPR_ITEM,
    EXPR_TENSOR,
    EXPR_SUBSCRIPT,
    EXPR_BUILTIN,
    // Never in a tree that checked without errors:
    EXPR_ERROR,
} ExprKind;

struct Expr {
    ExprKind kind;
    Span span;
    bool is_grouped; // it has parentheses around it, besides a tuple's own
    Type *type;
    union {
        int64_t integer; // EXPR_INT and EXPR_BOOL
        double real;
        Text string; // with its escapes decoded
        struct {
            Text text;
            Binding *binding;
            Use *use; // of a generic binding, until the tree is expanded
        } name;
        struct {
            bool recursive; // then the pattern is a name and the value an EXPR_FN
            bool is_repeat; // an earlier `let` has done this work at another type, and has printed
            Pattern *pattern;
            Expr *value;
            Expr *body; // NULL in a library, and in an interactive definition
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
        struct {
            ExprList items; // EXPR_TUPLE: two or more, or one that has a name
            Label *labels;  // one for each item, or NULL
        };
        struct {
            Expr *tuple;
            uint32_t index; // once the tree is expanded
            Label *label;
        } item;
        struct {
            // Once checked: floats, in row-major order under the type's shape; or else tensors of
            // one shape, which are stacked along a new first axis.
            ExprList elements;
            Annotation *shape;
        } tensor;
        struct {
            Expr *tensor;
            LIST(Subscript) axes; // the leading axes
        } subscript;
        struct {
            Builtin id;
            int axis; // -1 if there is none; `concat` and `cumsum` always have one
            ExprList operands;
            union {
                Type *dimension;               // what `size` measures
                uint8_t order[SHAPE_MAX_RANK]; // `transpose`: the operand's axis at each place
                const Signature *signature;    // `print`: of its operand, in the results' arena
            };
        } builtin;
    };
};

typedef struct {
    Span span;
    Binding *binding;
} Reference;

typedef struct {
    ExprList expressions; // run in order; the last is the result, and none at all gives unit
    uint32_t binding_count;

    // The rest is the front end's own.
    // The `let`s of libraries, and of the earlier globals that have definitions. Each comes after
    // those that it uses, and has no body. Expansion moves them into `expressions`.
    ExprList prelude;
    Annotation *expected; // from the option `expect_type`, or NULL
    BindingList bindings; // the names that the source binds, in its order
    BindingList imported; // the names that its `import` lines bring
    Span import_lines;    // empty if there are none
    bool is_definition;   // the source is imports and `let`s, with no result
    bool has_labels;      // a tuple's item is named somewhere
    LIST(Reference) references;
} SyntaxTree;
