// Finds an imported library among a request's `files`. It never looks at a disk.
#pragma once

#include "compiler/compiler.h"

// A CompilerReadLibrary whose host is a SourceFiles. A path is taken relative to the importing
// library, as on a disk: `lib/fit.bagl` finds `lib/util.bagl` as "util.bagl" or "./util.bagl". If
// that finds nothing, the path may be a file's whole name.
const char *libraries_read(void *files, Text importer, Text path, SourceFile *library);
