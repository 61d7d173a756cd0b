// Reads the `args` of a request: values in JSON, and CSV and `.npy` files. Each is read by its
// parameter's type, and the type and size variables are solved across all of them.
#pragma once

#include "api/json_read.h"
#include "value/signature.h"

// A dimension such as `2 * 'n + 1` is solved only if it has at most this many terms and factors.
enum { ARGUMENTS_MAX_DIMENSION_PARTS = 256 };

// Its owner calls arguments_free. It starts zeroed, or with earlier bytes in `data`, which is only
// ever added to.
typedef struct {
    Buffer data;           // one datum for each argument, as vm_run takes them
    const Signature *type; // of the program applied to them, in the arena; NULL if it had none
    Buffer error;
    Buffer empty_row; // a warning of the first CSV file that may have lost a value so, or nothing
} Arguments;

// `values` is a JSON array, whose entries may be of JSON_KIND_FILE. Without a `program` type, as in
// version 1 bytecode, the values decide. False if they do not fit, and then `error` says why.
bool arguments_read(Arguments *arguments, Arena *arena, const Signature *program,
                    const Json *values);
void arguments_free(Arguments *arguments);
