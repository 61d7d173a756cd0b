#include "lsp/document.h"

#include <stdlib.h>

#include "lsp/frame.h"
#include "lsp/paths.h"
#include "lsp/workspace.h"

Document *document_new(const Workspace *workspace, json_t *uri) {
    Document *document = calloc(1, sizeof *document);
    if (!document || !lines_init(&document->lines, text_of(""))) {
        free(document);
        return NULL;
    }
    document->workspace = workspace;
    document->uri = json_incref(uri);
    document->path = paths_from_uri(uri);
    document->stamps = json_object();
    return document;
}

static void forget_compilation(Document *document) {
    compiler_free(document->checked);
    document->checked = NULL;
    json_object_clear(document->stamps);
}

static void forget_text(Document *document) {
    forget_compilation(document);
    lines_free(&document->lines);
    buffer_free(&document->text);
}

void document_free(Document *document) {
    if (!document)
        return;
    forget_text(document);
    json_decref(document->uri);
    json_decref(document->version);
    json_decref(document->stamps);
    free(document->path);
    free(document);
}

bool document_replace(Document *document, Span span, Text added) {
    Text old = document->lines.text;
    Buffer text = {.limit = FRAME_MAX_SIZE};
    buffer_add(&text, (Text){old.data, span.start});
    buffer_add(&text, added);
    buffer_add(&text, (Text){old.data + span.end, old.size - span.end});
    Lines lines;
    if (text.failed || !lines_init(&lines, buffer_text(&text))) {
        buffer_free(&text);
        return false;
    }
    forget_text(document);
    document->text = text;
    document->lines = lines;
    return true;
}

bool document_change(Document *document, json_t *change) {
    Text added;
    Span span = {0, (uint32_t)document->text.size};
    json_t *range = NULL;
    if (json_unpack(change, "{ss% s?o}", "text", &added.data, &added.size, "range", &range) ||
        (range && !json_is_null(range) && !lines_read_range(&document->lines, range, &span)))
        return false;
    return document_replace(document, span, added);
}

bool document_refresh(Document *document) {
    const char *path;
    json_t *stamp;
    json_object_foreach (document->stamps, path, stamp) {
        if (json_integer_value(stamp) != workspace_stamp(document->workspace, path)) {
            forget_compilation(document);
            return true;
        }
    }
    return false;
}

// Holds the last library that the compiler asked for, until it has made its copy.
typedef struct {
    Document *document;
    char *path;
    Buffer text;
} Importer;

static void drop_library(Importer *importer) {
    free(importer->path);
    buffer_free(&importer->text);
    *importer = (Importer){.document = importer->document};
}

// A library's name is its path.
static const char *read_library(void *host, Text asker, Text name, SourceFile *library) {
    Importer *importer = host;
    Document *document = importer->document;
    drop_library(importer);
    if (memchr(name.data, '\0', name.size))
        return "A path cannot hold a NUL";
    char *asker_path = asker.size ? strndup(asker.data, asker.size) : NULL;
    importer->path = paths_resolve(asker_path ? asker_path : document->path, name);
    free(asker_path);
    if (!importer->path)
        return "This document has no folder to look in until it is saved";
    json_object_set_new_nocheck(document->stamps, importer->path,
                                json_integer(workspace_stamp(document->workspace, importer->path)));
    const char *fault = workspace_read(document->workspace, importer->path, &importer->text);
    *library = (SourceFile){text_of(importer->path), buffer_text(&importer->text)};
    return fault;
}

const Compilation *document_check(Document *document) {
    if (!document->checked && document->text.size <= DOCUMENT_MAX_SIZE) {
        Importer importer = {.document = document};
        CompilerOptions options = {.check_only = true,
                                   .list_names = true,
                                   .allow_library = true,
                                   .host = &importer,
                                   .read_library = read_library};
        document->checked = compiler_compile(document->lines.text, &options);
        drop_library(&importer);
    }
    return document->checked;
}

bool document_parses(const Document *document) {
    CompilerOptions options = {.check_only = true, .syntax_only = true};
    Compilation *compilation = compiler_compile(document->lines.text, &options);
    bool parses = compilation && compilation->diagnostics.count == 0;
    compiler_free(compilation);
    return parses;
}

const Compilation *document_names(Document *document) {
    static const Compilation nothing;
    return document_check(document) ? document->checked : &nothing;
}
