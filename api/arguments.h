// A program's arguments, from JSON: each is read by its parameter's type, with the type and size
// variables solved across all of them.
#pragma once

#include "api/json_read.h"
#include "value/signature.h"

// Its owner calls arguments_free. It starts zeroed, or with earlier bytes in `data`, which is only
// ever added to.
typedef struct {
    Buffer data;           // one datum for each argument, as vm_run takes them
    const Signature *type; // of the program applied to them, in the arena; NULL if it had none
    Buffer error;
} Arguments;

// `values` is a JSON array. Without a `program` type, as in version 1 bytecode, the JSON decides.
// False if they do not fit, and then `error` says why.
bool arguments_read(Arguments *arguments, Arena *arena, const Signature *program,
                    const Json *values);
void arguments_free(Arguments *arguments);
