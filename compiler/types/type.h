// Types as the checker builds them: a graph, in the front end's arena, that shares its parts.
#pragma once

#include "compiler/syntax/ast.h"

typedef enum {
    TYPE_UNIT,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_STRING,
    TYPE_TENSOR,   // items: its dimensions, one or more: each a TYPE_SIZE, a formula or a variable
    TYPE_TUPLE,    // items: two or more, or one that has a name
    TYPE_FUNCTION, // items: the parameter and the result
    TYPE_SIZE,
    TYPE_FORMULA,  // a dimension; items: the two dimensions that `op` combines
    TYPE_MEASURE,  // an int that is a size; items: its dimension. Lowering sees a TYPE_INT
    TYPE_LABELS,   // the names of a tuple's items
    TYPE_VARIABLE, // for a type, a dimension or a tuple's names
    TYPE_ERROR,    // of what did not check; it agrees with everything
} TypeKind;

// What is known of a variable before its type is.
typedef enum {
    TYPE_MARK_COMPARED = 1, // by `==`, so it is a scalar
    TYPE_MARK_ORDERED = 2,  // by `<`, so it is an int or a float
    TYPE_MARK_REAL = 4,     // it is made of floats, so it is not an int
    TYPE_MARK_DERIVED = 8,  // on a tuple: its items have already been required to be floats
    TYPE_MARK_WRITTEN = 16, // its `origin` stands for this very variable, and not for its original
    TYPE_MARK_BLAMED = 32,  // on a function, or an int that has a `literal`: it has had its error
} TypeMark;

typedef struct Watcher Watcher;
typedef struct VariableName VariableName;

struct Type {
    TypeKind kind;
    uint32_t count;
    union {
        Type **items;
        const Label *labels; // TYPE_LABELS; NULL if the items have no names
        Annotation *origin;  // of a variable: what gives it its name, or NULL
    };
    union {
        int64_t size;        // TYPE_SIZE; for TYPE_LABELS, how many there are
        Operator op;         // TYPE_FORMULA
        const Span *literal; // TYPE_INT: the `2` of `let x = 2` or `2 * x`, which made `x` an int
        bool has_naming; // TYPE_TUPLE: `items[count]` is its TYPE_LABELS, or a variable for them
        VariableName *shown; // of a variable: the name that it was last shown with
    };

    // The rest is the checker's own.
    Type *link; // what it was unified with
    // A variable's level is the depth of the outermost `let` value that can see it, and its birth
    // orders it among the others. Any other type has upper bounds for the variables in it, 0 if
    // there are none, which let a walk skip what it could not change.
    uint32_t birth;
    uint16_t level;
    uint8_t marks;      // TypeMark bits
    uint8_t least_rank; // of a variable that must become a tensor
    uint32_t visit;     // the last walk that came here
    uint32_t watcher_count;
    union { // what that walk left
        Type *copy;
        int64_t number;
    };
    union {
        Watcher *watchers;     // of a variable: the last in a ring
        Type *instance;        // of a generalised variable: its value in the copy being made
        const Span *defaulted; // of any other type: the operation whose default made it
    };
};

Type *type_follow_links(Type *type);

// What a type stands for now. Look at no type, or item of one, except through this.
static inline Type *type_resolve(Type *type) {
    return type->link ? type_follow_links(type) : type;
}

// How many of `items` a walk must visit.
static inline uint32_t type_part_count(const Type *type) {
    return type->count + (type->kind == TYPE_TUPLE && type->has_naming);
}
