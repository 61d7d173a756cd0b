// Every file that the server can see. A document that is open in the editor hides the file of its
// path, so an importer follows a library's edits before they are saved.
#pragma once

#include "lsp/document.h"

// A search gives up after it has passed this many files and folders, of any kind.
enum { WORKSPACE_MAX_ENTRIES = 200000 };

// A zeroed one is empty.
struct Workspace {
    Document *documents;
    json_t *folders; // the keys are the paths of the editor's workspace folders
    // Where to look next for a path that is not open here. With NULL, that is the disk. A rename
    // tries out its edits in a workspace that stands in front of the real one.
    const Workspace *behind;
};

void workspace_free(Workspace *workspace);

// These take the URI of a folder, and ignore anything else.
void workspace_add_folder(Workspace *workspace, const json_t *uri);
void workspace_remove_folder(Workspace *workspace, const json_t *uri);

// Returns the open document with this path, or NULL.
Document *workspace_find(const Workspace *workspace, const char *path);

// Puts a file's text in the empty buffer `out`. Returns NULL, or why the file cannot be read.
const char *workspace_read(const Workspace *workspace, const char *path, Buffer *out);

// Returns a number that changes when a file's text does, or when the file comes or goes.
json_int_t workspace_stamp(const Workspace *workspace, const char *path);

// Returns false to end the search. A document that is not open lasts only for the call.
typedef bool WorkspaceVisit(Document *document, void *state);

typedef enum {
    WORKSPACE_SEARCHED,
    WORKSPACE_STOPPED,   // by a visit
    WORKSPACE_TOO_LARGE, // the search passed WORKSPACE_MAX_ENTRIES
} WorkspaceResult;

// Visits every open document, and then each other `.bagl` file that could import `library`: those
// beside it, and those below the workspace's folders, except in hidden ones and `node_modules`.
WorkspaceResult workspace_search(const Workspace *workspace, const char *library,
                                 WorkspaceVisit *visit, void *state);
