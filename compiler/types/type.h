// Types as the checker builds them: a graph, in the compilation's arena, that shares its parts.
#pragma once

#include "compiler/syntax/ast.h"

typedef enum {
    TYPE_UNIT,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_STRING,
    TYPE_TENSOR,   // items: its dimensions, one or more, each a TYPE_SIZE or a variable
    TYPE_TUPLE,    // items: two or more
    TYPE_FUNCTION, // items: the parameter and the result
    TYPE_SIZE,
    TYPE_VARIABLE, // for a type or for a size
    TYPE_ERROR,    // of what did not check; it agrees with everything
} TypeKind;

struct Type {
    TypeKind kind;
    uint32_t count;
    Type **items;
    int64_t size; // TYPE_SIZE
};

// What a type stands for now. Look at no type, or item of one, except through this.
Type *type_resolve(Type *type);
