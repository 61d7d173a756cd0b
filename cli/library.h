// Reads the libraries that a program imports, each from a path relative to the importing file.
#pragma once

#include "base/source.h"

// It starts zeroed but for `source_path`, and its owner calls library_reader_free.
typedef struct {
    const char *source_path; // if it names no folder, paths start from the working directory
    Buffer name, text;       // of the last library
} LibraryReader;

// A CompilerReadLibrary, whose host is a LibraryReader. A library's name is its real path, which
// is shown from the working directory if the library is inside that.
const char *library_read(void *host, Text importer, Text path, SourceFile *library);

void library_reader_free(LibraryReader *reader);
