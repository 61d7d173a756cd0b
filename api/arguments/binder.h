// The state of reading one list of arguments, shared by arguments.c and the files of this folder.
#pragma once

#include "api/arguments.h"
#include "value/datum.h"

// Where a value lies within its argument. The argument itself is NULL.
typedef struct Path {
    const struct Path *outer;
    size_t index;
    Text label; // of a named tuple's item, which then stands in place of the index
} Path;

// What is known of one type variable or size variable.
typedef struct {
    size_t argument;    // the one that solved it, from 1; 0 until then
    int64_t new_number; // in the result's type, from 1; 0 until it appears there
} Variable;

// A tensor or a `size` that has been read, and the dimensions that its lengths must equal.
typedef struct {
    const Signature *type; // its items are the dimensions
    Shape shape;           // of a lower rank than the type, if `[]` hides the inner lengths
    size_t offset;         // of its datum in the data
    size_t argument;
    const char *place; // its subject in a message; set only once it is put aside
} Sighting;

typedef struct {
    Arguments *out;
    Arena *arena;
    size_t argument; // the one being read, from 1
    Text file_name;  // of that argument, or empty

    // Each array is indexed by a variable's number.
    int64_t type_count, size_count;
    Variable *type_variables, *size_variables;
    const Signature **types; // NULL until solved
    int64_t *sizes;          // SIGNATURE_UNSOLVED until solved

    LIST(Sighting) put_aside; // until later arguments have solved more sizes
} Binder;

// ---- complain.c

// Writes the subject of a message, such as `Argument 2 at .w[3]` or `Argument 1 (points.csv)`.
void binder_print_place(const Binder *binder, Buffer *out, const Path *path);
// Starts the error with that subject.
Buffer *binder_complain(Binder *binder, const Path *path);
// Starts the error with the subject and what it is: `Argument 1 is a string`.
Buffer *binder_complain_of(Binder *binder, const Path *path, const Json *value);
// The next two write a whole error, and return false.
bool binder_refuse(Binder *binder, const Path *path, const Json *value, const char *reason);
bool binder_refuse_kind(Binder *binder, const Path *path, const Json *value,
                        const Signature *declared);
// Adds how each solved variable in a type came by its value: `; argument 1 made 'n = 3`.
void binder_explain(Binder *binder, const Signature *type);
// Adds that the whole array of `values` should be put in another pair of brackets.
void binder_advise_brackets(Buffer *error, const Json *values);

// ---- variables.c

// Makes room for the variables of the program's type. False if the arena is exhausted.
bool binder_start(Binder *binder, const Signature *program);
// The solution of a type variable, if it has one. Any other type is returned as it is.
const Signature *binder_resolve(const Binder *binder, const Signature *type);
// Copies a type with the solutions put in. With `renumber`, the variables that remain are numbered
// from 0 again, which may be done for one type only.
Signature binder_substitute(Binder *binder, const Signature *type, bool renumber);

// ---- sizes.c

// Checks a shape against the dimensions of `type`, solving what it can. The datum is at `offset`.
bool binder_fit_shape(Binder *binder, const Path *path, const Signature *type, const Shape *shape,
                      size_t offset);
// Decides what was put aside. `is_last` says that the program takes no further argument.
bool binder_settle_sizes(Binder *binder, bool is_last);

// ---- tensor.c

// Reads a number, or one of the strings "inf", "-inf" and "nan".
bool binder_read_float(const Json *value, double *real);
// Whether the value is an object with a member `base64`.
bool binder_is_binary_tensor(const Json *value);
// Adds the tensor that nested arrays or a binary tensor stand for, and gives its shape. If `[]`
// hides inner lengths, the datum still gets `rank` axes; 0 leaves the rank to the value.
bool binder_add_tensor(Binder *binder, const Path *path, const Json *value, uint32_t rank,
                       Shape *shape);
// Overwrites the start of the tensor at `offset`, which already has that rank.
void binder_set_shape(Binder *binder, size_t offset, const Shape *shape);

// ---- file.c

// Adds the value of a CSV or `.npy` file, read as `type` directs. If that is NULL, the file
// decides, and `found` gets the kind and the shape.
bool binder_add_file(Binder *binder, const Json *value, const Signature *type, Datum *found);

// ---- ../arguments.c

// Adds an int, which for a `size` parameter must also fit its dimension.
bool binder_add_int(Binder *binder, const Path *path, int64_t integer, const Signature *type);
