#include "lsp/workspace.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "lsp/paths.h"

void workspace_free(Workspace *workspace) {
    while (workspace->documents) {
        Document *document = workspace->documents;
        workspace->documents = document->next;
        document_free(document);
    }
    json_decref(workspace->folders);
}

void workspace_add_folder(Workspace *workspace, const json_t *uri) {
    char *path = paths_from_uri(uri);
    if (!workspace->folders)
        workspace->folders = json_object();
    if (path)
        json_object_set_new_nocheck(workspace->folders, path, json_true());
    free(path);
}

void workspace_remove_folder(Workspace *workspace, const json_t *uri) {
    char *path = paths_from_uri(uri);
    if (path)
        json_object_del(workspace->folders, path);
    free(path);
}

// ---- Reading

Document *workspace_find(const Workspace *workspace, const char *path) {
    for (; workspace; workspace = workspace->behind)
        for (Document *document = workspace->documents; document; document = document->next)
            if (document->path && !strcmp(document->path, path))
                return document;
    return NULL;
}

// Editors hide a file's byte order mark, so it must not count in the positions that we send.
static const char *read_file(const char *path, Buffer *out) {
    _Static_assert(SOURCE_MAX_LIBRARY_SIZE == 8 << 20, "a message below names the limit");
    struct stat status;
    if (stat(path, &status) != 0)
        return strerror(errno);
    // To open a pipe or a device could block the server for ever.
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? strerror(EISDIR) : "It is not a regular file";
    if (status.st_size > SOURCE_MAX_LIBRARY_SIZE)
        return "It is larger than 8 MB";
    FILE *file = fopen(path, "rb");
    if (!file)
        return strerror(errno);
    char *bytes = malloc((size_t)status.st_size + 1);
    Text text = {bytes, bytes ? fread(bytes, 1, (size_t)status.st_size, file) : 0};
    int error = !bytes || ferror(file) ? errno : 0;
    if (bytes)
        buffer_add(out, (Text){bytes + text_bom_size(text), text.size - text_bom_size(text)});
    free(bytes);
    fclose(file);
    return error ? strerror(error) : NULL;
}

const char *workspace_read(const Workspace *workspace, const char *path, Buffer *out) {
    const Document *document = workspace_find(workspace, path);
    const char *fault = document ? NULL : read_file(path, out);
    if (document)
        buffer_add(out, document->lines.text);
    return !fault && out->failed ? strerror(ENOMEM) : fault;
}

json_int_t workspace_stamp(const Workspace *workspace, const char *path) {
    const Document *document = workspace_find(workspace, path);
    if (document)
        return (json_int_t)text_hash(document->lines.text);
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const int64_t facts[] = {(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                             status.st_ctim.tv_nsec};
    return (json_int_t)text_hash((Text){(const char *)facts, sizeof facts});
}

// ---- Searching

typedef struct {
    const Workspace *workspace;
    WorkspaceVisit *visit;
    void *state;
    json_t *visited; // the keys are paths, since folders may overlap
    uint32_t entries;
} Search;

static bool visit_file(Search *search, const char *path) {
    if (workspace_find(search->workspace, path) || json_object_get(search->visited, path))
        return true;
    json_object_set_new_nocheck(search->visited, path, json_true());
    Buffer text = {0};
    json_t *uri = paths_to_uri(path);
    Document *document = read_file(path, &text) ? NULL : document_new(search->workspace, uri);
    bool goes_on = !document || (document_replace(document, (Span){0}, buffer_text(&text)) &&
                                 search->visit(document, search->state));
    document_free(document);
    json_decref(uri);
    buffer_free(&text);
    return goes_on;
}

static bool is_skipped(const FTSENT *folder, bool descends) {
    return folder->fts_level > FTS_ROOTLEVEL &&
           (!descends || *folder->fts_name == '.' || !strcmp(folder->fts_name, "node_modules"));
}

static bool visit_folder(Search *search, Text folder, bool descends) {
    char *roots[] = {strndup(folder.data, folder.size), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    bool goes_on = true;
    for (FTSENT *entry; goes_on && walk && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D && is_skipped(entry, descends))
            fts_set(walk, entry, FTS_SKIP);
        if (entry->fts_info == FTS_F && fnmatch("*.bagl", entry->fts_name, 0) == 0)
            goes_on = visit_file(search, entry->fts_path);
        goes_on = goes_on && ++search->entries <= WORKSPACE_MAX_ENTRIES;
    }
    if (walk)
        fts_close(walk);
    free(roots[0]);
    return goes_on;
}

WorkspaceResult workspace_search(const Workspace *workspace, const char *library,
                                 WorkspaceVisit *visit, void *state) {
    Search search = {workspace, visit, state, json_object(), 0};
    bool goes_on = true;
    for (Document *document = workspace->documents; goes_on && document; document = document->next)
        goes_on = visit(document, state);
    // A file of the standard library has a name but no folder.
    if (goes_on && *library == '/')
        goes_on = visit_file(&search, library) &&
                  visit_folder(&search, (Text){library, (size_t)(strrchr(library, '/') - library)},
                               false);
    for (void *at = json_object_iter(workspace->folders); goes_on && at;
         at = json_object_iter_next(workspace->folders, at))
        goes_on = visit_folder(&search, text_of(json_object_iter_key(at)), true);
    json_decref(search.visited);
    if (search.entries > WORKSPACE_MAX_ENTRIES)
        return WORKSPACE_TOO_LARGE;
    return goes_on ? WORKSPACE_SEARCHED : WORKSPACE_STOPPED;
}
