// The data that the command line gives a program, through --args, --arg or --cases.
#pragma once

#include "api/json_read.h"
#include "cli/options.h"

// One flag's text or file, and what was read from it.
typedef struct {
    Buffer contents; // of a file, while they are needed
    JsonFile file;
    JsonTree tree;
} Input;

// It must not be moved, and its owner calls inputs_free.
typedef struct {
    const Json *args, *cases; // as in a Request
    Buffer complaint;         // why the data is malformed

    Input *items;
    size_t count;
    Json *values, list; // of the --arg flags
} Inputs;

// Returns false if a file cannot be read, which it reports, or if there is a `complaint`.
bool inputs_read(Inputs *inputs, const Options *options);
// It may be called again.
void inputs_free(Inputs *inputs);
