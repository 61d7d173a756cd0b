// A type outside the compiler: a program's in a .baglc file, a binding's in an editor or the REPL.
// It is a plain tree, in an arena, whose variables all stand for any type or size.
#pragma once

#include "base/arena.h"
#include "value/shape.h"

enum { SIGNATURE_MAX_DEPTH = 2048, SIGNATURE_MAX_NODES = 1 << 17 };

typedef enum {
    SIGNATURE_UNIT,
    SIGNATURE_BOOL,
    SIGNATURE_INT,
    SIGNATURE_FLOAT,
    SIGNATURE_STRING,
    SIGNATURE_TENSOR,   // items: its 1 to SHAPE_MAX_RANK dimensions
    SIGNATURE_TUPLE,    // items: two or more
    SIGNATURE_FUNCTION, // items: the parameter and the result
    SIGNATURE_VARIABLE,
    SIGNATURE_SCALAR_VARIABLE, // compared with ==, so never a tensor, tuple or function
    SIGNATURE_SIZE,            // only as a dimension
    SIGNATURE_SIZE_VARIABLE,   // only as a dimension
    SIGNATURE_UNKNOWN,         // a part that did not check or was left out; never in a file
} SignatureKind;

typedef struct Signature Signature;
struct Signature {
    SignatureKind kind;
    uint32_t count;
    Signature *items;
    // A size, or a variable's number. Type variables and size variables each count from 0, in
    // order of first appearance, and stay below SIGNATURE_MAX_NODES.
    int64_t value;
};

// As `tensor<float>['n, 3] -> ('a, int)`. A variable is named after its number.
void signature_print(Buffer *out, const Signature *signature);

void signature_write(Buffer *out, const Signature *signature);
// NULL, with the reader failed, if the bytes are malformed or the arena is exhausted.
const Signature *signature_read(Reader *reader, Arena *arena);
