#include "lsp/answers.h"

#include <stdlib.h>

#include "lsp/paths.h"
#include "lsp/workspace.h"

json_t *answers_location(const Document *document, Span span) {
    return json_pack("{sO so}", "uri", document->uri, "range", lines_range(&document->lines, span));
}

// An open document keeps the URI that the editor knows it by.
static json_t *uri_of(const Workspace *workspace, Place place) {
    char *path = names_is_standard(place) ? paths_copy_standard(place.file)
                                          : strndup(place.file.name.data, place.file.name.size);
    const Document *open = path ? workspace_find(workspace, path) : NULL;
    json_t *uri = open ? json_incref(open->uri) : path ? paths_to_uri(path) : NULL;
    free(path);
    return uri;
}

json_t *answers_place(const Document *document, Place place) {
    if (!place.is_imported)
        return answers_location(document, place.span);
    Lines lines;
    if (!lines_init(&lines, place.file.text))
        return NULL;
    json_t *location = json_pack("{so so}", "uri", uri_of(document->workspace, place), "range",
                                 lines_range(&lines, place.span));
    lines_free(&lines);
    return location;
}

json_t *answers_edit(const Document *document, Span span, Text text) {
    return json_pack("{so ss%}", "range", lines_range(&document->lines, span), "newText", text.data,
                     text.size);
}

json_t *answers_markup(bool markdown, const Buffer *text) {
    return json_pack("{ss ss}", "kind", markdown ? "markdown" : "plaintext", "value",
                     buffer_text(text).data);
}

json_t *answers_append(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0 && json_array_size(list) <= ANSWERS_MAX_ITEMS)
        return list;
    json_decref(list);
    return NULL;
}
