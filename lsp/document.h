// One file's text, and what the compiler makes of it.
#pragma once

#include "compiler/compiler.h"
#include "lsp/lines.h"

enum { DOCUMENT_MAX_SIZE = 4 << 20 }; // a longer one is not compiled

typedef struct Workspace Workspace;

typedef struct Document Document;
struct Document {
    Document *next;
    const Workspace *workspace; // where its imports are found
    json_t *uri, *version;      // the version is NULL unless the editor gave one
    char *path;                 // NULL if the URI is not that of a file
    Buffer text;
    Lines lines;
    Compilation *checked; // made when it is first needed
    json_t *stamps;       // from the path of each library that it asked for to its workspace_stamp
};

// Returns an empty one, or NULL if there is no memory.
Document *document_new(const Workspace *workspace, json_t *uri);
void document_free(Document *document);

// Replaces a part of the text. Returns false, with nothing changed, if the result is too large.
bool document_replace(Document *document, Span span, Text added);

// Applies `{text}`, which replaces everything, or `{range, text}`. Returns false, with nothing
// changed, if that is malformed or the result is too large.
bool document_change(Document *document, json_t *change);

// Forgets what was compiled if a library has changed since, and then returns true.
bool document_refresh(Document *document);

// Returns the compilation of the text as it stands, or NULL if it is too large to compile.
const Compilation *document_check(Document *document);

// The same, but a text that is too large has no names, and so this is never NULL.
const Compilation *document_names(Document *document);

// Returns true if the text has no syntax error.
bool document_parses(const Document *document);
