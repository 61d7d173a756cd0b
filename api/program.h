// A compiled program, with all that a later request needs in order to do without the compiler.
//
// It is kept as one run of bytes, its record, which is also what the daemon's cache stores. So a
// request that finds its program in the cache gets the same type, warnings and error messages as
// one that compiles it, and nobody but the worker has to decode the bytecode.
#pragma once

#include "compiler/compiler.h"

// What a record holds. Its parts lie in the record or in an arena.
typedef struct {
    Text bytecode;         // empty if the program was only checked
    const Signature *type; // NULL for version 1 bytecode
    size_t type_size;      // in the record
    SourceFiles files;     // the libraries that a Location can point into
    LIST(Diagnostic) warnings;
} Program;

// Turns a buffer that holds bytecode into a record, by adding the rest after it. `compilation` is
// NULL for bytecode that came without its source.
void program_write(Buffer *record, const Signature *type, const Compilation *compilation);

// Returns false if the record is malformed or the arena is exhausted.
bool program_read(Program *program, Arena *arena, Text record);
