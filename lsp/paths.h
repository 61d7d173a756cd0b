// Between the protocol's URIs and the files that they name. A path here is absolute and has its
// symbolic links resolved, so one file has one path. The caller frees each path that it is given.
#pragma once

#include <jansson.h>

#include "base/source.h"

// Returns NULL unless this is a `file:` URI.
char *paths_from_uri(const json_t *uri);
json_t *paths_to_uri(const char *path);

// Returns the path that an import names, whether or not that file exists. Returns NULL if the name
// is relative and `importer` is NULL, as it is for a document that was never saved.
char *paths_resolve(const char *importer, Text name);

// The standard library is inside the compiler, where no editor can open it. This keeps a read-only
// copy of one of its files in the user's cache folder, and returns the copy's path, or NULL.
char *paths_copy_standard(SourceFile file);
