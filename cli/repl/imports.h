// The libraries that a REPL has read.
//
// An imported or generic name is compiled again at each use, and the compiler then asks again for
// the libraries of the entry that bound it. It gets the texts that it got the first time, so
// editing a file never changes a binding. Only a new `import` looks at the disk. If a library has
// changed by then, the session starts a new edition of them all, whose names end in " (version 2)"
// and so on. The old and the new text can thus be in one program.
#pragma once

#include "cli/library.h"

// What one `import` line led to.
typedef struct {
    Text importer, path;
    Text file_path, name; // the name is the path, with the edition's ending
    uint32_t edition;
} Import;

// It starts zeroed but for its arena.
typedef struct {
    Arena *arena;
    SourceFiles files; // by their numbers in locations
    LIST(Import) lines;
    uint32_t kept_lines; // the others are from a compilation that may yet be dropped
    uint32_t edition;    // counting from 0

    // These are for the compilation in hand.
    Text origin;
    uint32_t next_edition;
    bool has_checked_edition;
    LibraryReader reader;
} Imports;

// Starts a compilation of an entry from the file `source_path`. If the entry is compiled again
// later, `origin` must be its importer. No other entry, and no file, may have that name.
void imports_begin(Imports *imports, const char *source_path, Text origin);
// Reads a library, as a CompilerReadLibrary does.
const char *imports_read(Imports *imports, Text importer, Text path, SourceFile *library);
void imports_end(Imports *imports);

// Remembers what the last compilation read. `files` are its own. Returns false if they do not fit.
bool imports_keep(Imports *imports, SourceFiles files);
