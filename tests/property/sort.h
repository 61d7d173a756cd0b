// The generator's own notion of a type, called a sort to keep it apart from the compiler's.
//
// A pattern spells one with a character to a node:
//
//   i f b s    int, float, bool, string          (XY)    a pair
//   [nm2]      a tensor: sizes are letters,      >XY     a function from X to Y
//              or digits
//
// A capital stands for one sort throughout a form, and a size letter for one size:
//
//   A B T      any sort                          N       a float or a tensor
//   V          any sort without a function       M       a tensor
//   D E        what grad takes                   Q       what == takes
#pragma once

#include "base/arena.h"
#include "tests/property/random.h"
#include "value/shape.h"

typedef enum {
    SORT_INT,
    SORT_FLOAT,
    SORT_BOOL,
    SORT_STRING,
    SORT_TENSOR,
    SORT_PAIR,
    SORT_FUNCTION
} SortKind;

typedef struct Sort Sort;
struct Sort {
    SortKind kind;
    Shape shape;
    const Sort *first, *second; // a pair's items, or a function's parameter and result
};

enum { SORT_LETTERS = 26 };

// What the letters stand for so far. Sorts live in the arena.
typedef struct {
    Arena *arena;
    Random *random;
    const Sort *sorts[SORT_LETTERS];
    int64_t sizes[SORT_LETTERS];
} SortBindings;

// Both move `pattern` past what they read. A failed match leaves the bindings of no use.
bool sort_match(SortBindings *bindings, const char **pattern, const Sort *sort);
// Letters that stand for nothing yet are chosen at random.
const Sort *sort_build(SortBindings *bindings, const char **pattern);
int64_t sort_size(SortBindings *bindings, char letter);

bool sort_equal(const Sort *a, const Sort *b);
void sort_print(Buffer *out, const Sort *sort);
