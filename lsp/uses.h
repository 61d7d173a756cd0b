// The mentions of one binding, in every file that can see it.
#pragma once

#include "lsp/answers.h"
#include "lsp/workspace.h"

// A binding, known by where its name is written, which is the same for each file that imports it.
// It borrows from the query's document.
typedef struct {
    Text name;
    Place place;
    bool is_shared; // it is a library's, and not local to one of that library's definitions
    Span mention;   // the name under the cursor
} Target;

// Returns false if the cursor is not on a binding or a use of one.
bool uses_target(const Query *query, Target *target);

// Visits each document that could mention the target. Returns false if a visit does, or if the
// workspace is too large to search, and in that case the query's refusal says so.
bool uses_search(const Query *query, const Target *target, WorkspaceVisit *visit, void *state);

// Returns the target's index among a document's bindings, or USES_UNSEEN.
enum { USES_UNSEEN = INT32_MAX };
uint32_t uses_find_binding(Document *document, const Target *target);

// Returns true if a name is anywhere in a document's text. Only then is it worth compiling.
static inline bool uses_may_mention(const Document *document, Text name) {
    return memmem(document->lines.text.data, document->lines.text.size, name.data, name.size);
}
