// An open file: its text as the editor has it, and what the compiler makes of that.
#pragma once

#include "compiler/compiler.h"
#include "lsp/lines.h"

enum { DOCUMENT_MAX_SIZE = 4 << 20 }; // a longer one is not compiled

typedef struct Document Document;
struct Document {
    Document *next;
    json_t *uri;
    Buffer text;
    Lines lines;
    Compilation *checked, *mended; // each made when it is first needed
    bool tried_mending;
};

// An empty one, or NULL if there is no memory.
Document *document_new(json_t *uri);
void document_free(Document *document);

// Applies `{text}`, which replaces everything, or `{range, text}`. False, with nothing changed, if
// that is malformed or the result is too large to hold.
bool document_change(Document *document, json_t *change);

// The errors of the text as it stands. NULL if it is too large to compile.
const Compilation *document_check(Document *document);

// Its bindings and references, past syntax errors too. Never NULL.
const Compilation *document_names(Document *document);
