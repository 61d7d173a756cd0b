// The compiler's errors, as the protocol has them.
#include "lsp/answers.h"

enum { SEVERITY_ERROR = 1 };

static Span span_of(Location location) {
    return (Span){location.start.offset, location.end.offset};
}

static json_t *new_error(const Document *document, Span span, const char *code, json_t *message) {
    return json_pack("{so si ss ss so}", "range", lines_range(&document->lines, span), "severity",
                     SEVERITY_ERROR, "source", "bagl", "code", code, "message", message);
}

// A note that has a place links to it. One that has none joins the message.
static json_t *convert(const Document *document, const Diagnostic *error) {
    Buffer message = {0};
    json_t *related = json_array();
    buffer_add_string(&message, error->message);
    for (const DiagnosticNote *note = error->notes; note < error->notes + error->note_count; note++)
        if (location_is_known(note->location))
            json_array_append_new(related,
                                  json_pack("{so ss}", "location",
                                            answers_location(document, span_of(note->location)),
                                            "message", note->message));
        else
            buffer_printf(&message, "\nnote: %s", note->message);
    json_t *result = new_error(document, span_of(error->location), error->code,
                               json_string(buffer_text(&message).data));
    json_object_set_new(result, "relatedInformation", related);
    buffer_free(&message);
    return result;
}

json_t *answers_diagnostics(Document *document) {
    const Compilation *checked = document_check(document);
    if (!checked) {
        json_t *message = json_sprintf("This file is too large to check: the limit is %d MB",
                                       DOCUMENT_MAX_SIZE >> 20);
        return json_pack("[o]", new_error(document, (Span){0}, "too-large", message));
    }
    json_t *errors = json_array();
    for (uint32_t i = 0; i < checked->diagnostics.count; i++)
        json_array_append_new(errors, convert(document, &checked->diagnostics.items[i]));
    return errors;
}
