// A type outside the compiler: a program's in a .baglc file, a binding's in an editor or the REPL.
// It is a plain tree, in an arena, whose variables all stand for any type or size.
#pragma once

#include "base/arena.h"
#include "value/shape.h"

enum { SIGNATURE_MAX_DEPTH = 2048, SIGNATURE_MAX_NODES = 1 << 17 };

typedef enum {
    SIGNATURE_UNIT,
    SIGNATURE_BOOL,
    SIGNATURE_INT, // items: none; or for a `size` parameter, the one dimension that it equals
    SIGNATURE_FLOAT,
    SIGNATURE_STRING,
    SIGNATURE_TENSOR,   // items: its 1 to SHAPE_MAX_RANK dimensions
    SIGNATURE_TUPLE,    // items: two or more without labels, or one or more that all have one
    SIGNATURE_FUNCTION, // items: the parameter and the result
    SIGNATURE_VARIABLE,
    SIGNATURE_SCALAR_VARIABLE, // compared with ==, so never a tensor, tuple or function
    SIGNATURE_SIZE,            // only as a dimension
    SIGNATURE_SIZE_VARIABLE,   // only as a dimension, or as a factor of a term
    SIGNATURE_POLYNOMIAL,      // only as a dimension; items: the terms that it adds up
    SIGNATURE_TERM,            // `value` times its items, which are none or more size variables
    SIGNATURE_UNKNOWN,         // a part that did not check or was left out; never in a file
} SignatureKind;

typedef struct Signature Signature;
struct Signature {
    SignatureKind kind;
    uint32_t count;
    Signature *items;
    // A size, a term's coefficient, or a variable's number. Type variables and size variables each
    // count from 0, in order of first appearance, and stay below SIGNATURE_MAX_NODES.
    int64_t value;
    Text name;       // of a variable, without its quote; if it is empty, the number gives a letter
    Text label;      // the name that this item has in the tuple around it, or empty
    bool is_default; // nothing in the source said what this type is, so it took its default
};

static inline bool signature_has_labels(const Signature *type) {
    return type->kind == SIGNATURE_TUPLE && type->items[0].label.size;
}

// As `tensor<float>['n + 1, 3] -> (loss: float, rest: 'a)`.
void signature_print(Buffer *out, const Signature *signature);

void signature_write(Buffer *out, const Signature *signature);
// NULL, with the reader failed, if the bytes are malformed or the arena is exhausted. Names and
// labels are copied to the arena, and hold only ASCII letters, digits and `_`.
const Signature *signature_read(Reader *reader, Arena *arena);

// ---- dimension.c: sizes, once the caller's data shows what their variables are.
//
// `sizes` holds the value of each size variable by its number, or SIGNATURE_UNSOLVED.

enum { SIGNATURE_UNSOLVED = -1 };

// False if one of the dimension's variables is unsolved, or if it overflows. It may be negative.
bool signature_measure(const Signature *dimension, const int64_t *sizes, int64_t *length);

typedef enum {
    SIGNATURE_FITS,
    SIGNATURE_MISFITS,
    SIGNATURE_UNDECIDED, // try it again once other dimensions have solved more variables
} SignatureFit;

// Makes a dimension equal `length`. With one variable unsolved, as in `2 * 'n + 1 = 7`, it solves
// that one, and never to a value below 0.
SignatureFit signature_fit(const Signature *dimension, int64_t length, int64_t *sizes);
