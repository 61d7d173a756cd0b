// NumPy's `.npy` format: https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html
#pragma once

#include "value/shape.h"

enum { NPY_MAX_HEADER_SIZE = 10000 }; // which is NumPy's own limit

typedef struct {
    char kind; // 'f', 'i', 'u' or 'b'
    size_t size;
    bool is_big_endian;
} NpyItemType;

// An array of floats, ints or bools. It borrows the bytes of its file.
typedef struct {
    Shape shape; // of rank 0 for a lone number
    NpyItemType type;
    bool is_fortran; // the first axis varies fastest
    Text items;      // exactly as many as the shape has
} NpyArray;

bool npy_has_magic(Text file);

// On failure it returns false and adds the cause to `error`, as a clause that can follow the
// file's name and a colon.
bool npy_open(NpyArray *array, Text file, Buffer *error);

// Adds the items row by row, as a datum holds a tensor's elements.
void npy_add_elements(Buffer *elements, const NpyArray *array);

// These two are for an array of rank 0. The second is false unless it is an int that fits.
double npy_lone_float(const NpyArray *array);
bool npy_lone_int(const NpyArray *array, int64_t *integer);

// Writes one whole datum, if it is a tensor, float, int or bool, and returns whether it is.
bool npy_write(Buffer *out, Text datum);
