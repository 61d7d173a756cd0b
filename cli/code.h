// Gets machine code for baglc: from its cache, or from a bagl-native that it starts.
#pragma once

#include "api/order.h"
#include "native/runtime/run.h"

// The program that code may be wanted for. It starts zeroed, and ends with code_source_free.
typedef struct {
    const Signature *type; // NULL if there can be no machine code
    Order order;
    Arena arena; // holds the libraries, once there are any
    bool has_arena;
    // The code that was found last, which is empty if there is none to be had.
    Digest key;
    NativeCode code;
} CodeSource;

// Keeps a copy of a library that the compiler has read, since the file may change.
void code_source_add_library(CodeSource *source, Text importer, Text path, SourceFile library);
// For a job that has compiled. The job must outlast every later use.
void code_source_open(CodeSource *source, const Job *job);
void code_source_free(CodeSource *source);

// Returns the code for these arguments, or NULL. It lasts until the next call.
const NativeCode *code_for(CodeSource *source, Text arguments);
// Adds the code's assembly, or a line that says why there is none.
void code_list(Buffer *out, const CodeSource *source, Text arguments);
