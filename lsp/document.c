#include "lsp/document.h"

#include <stdlib.h>

#include "lsp/frame.h"
#include "lsp/mend.h"

Document *document_new(json_t *uri) {
    Document *document = calloc(1, sizeof *document);
    if (!document || !lines_init(&document->lines, text_of(""))) {
        free(document);
        return NULL;
    }
    document->uri = json_incref(uri);
    return document;
}

static void forget_text(Document *document) {
    compiler_free(document->checked);
    compiler_free(document->mended);
    document->checked = document->mended = NULL;
    document->tried_mending = false;
    lines_free(&document->lines);
    buffer_free(&document->text);
}

void document_free(Document *document) {
    forget_text(document);
    json_decref(document->uri);
    free(document);
}

bool document_change(Document *document, json_t *change) {
    Text old = document->lines.text, added;
    Span span = {0, (uint32_t)old.size};
    json_t *range = NULL;
    if (json_unpack(change, "{ss% s?o}", "text", &added.data, &added.size, "range", &range) ||
        (range && !json_is_null(range) && !lines_read_range(&document->lines, range, &span)))
        return false;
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

const Compilation *document_check(Document *document) {
    if (!document->checked && document->text.size <= DOCUMENT_MAX_SIZE)
        document->checked = mend_check(document->lines.text);
    return document->checked;
}

const Compilation *document_names(Document *document) {
    static const Compilation nothing;
    const Compilation *checked = document_check(document);
    if (!checked)
        return &nothing;
    if (!document->tried_mending && mend_is_needed(checked))
        document->mended = mend_source(checked);
    document->tried_mending = true;
    return document->mended ? document->mended : checked;
}
