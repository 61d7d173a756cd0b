// The compiler's errors and warnings, as the protocol has them.
#include "lsp/answers.h"

enum { SEVERITY_ERROR = 1, SEVERITY_WARNING = 2 };

static json_t *new_diagnostic(const Document *document, Span span, int severity, const char *code,
                              json_t *message) {
    return json_pack("{so si ss ss so}", "range", lines_range(&document->lines, span), "severity",
                     severity, "source", "bagl", "code", code, "message", message);
}

// Returns where to mark a diagnostic whose own place is in a library: at a note of its in this
// document, or else at the import that led there. Files are numbered as they are first read.
static Span stand_in(const Compilation *checked, const Diagnostic *error) {
    for (const DiagnosticNote *note = error->notes; note < error->notes + error->note_count; note++)
        if (location_is_known(note->location) && !note->location.file)
            return (Span){note->location.start.offset, note->location.end.offset};
    CompilerImport nearest = {0};
    LIST_EACH (import, checked->imports)
        if (nearest.file < import->file && import->file <= error->location.file)
            nearest = *import;
    return nearest.span;
}

static bool add_link(json_t *related, const Document *document, Location location,
                     const char *message) {
    if (!location_is_known(location))
        return false;
    json_t *place = answers_place(document, names_place(document, location));
    return place && json_array_append_new(
                        related, json_pack("{so ss}", "location", place, "message", message)) == 0;
}

// A note that has a place links to it. One that has none joins the message.
static json_t *convert(const Document *document, const Diagnostic *error, int severity) {
    Buffer message = {0};
    json_t *related = json_array();
    Place place = names_place(document, error->location);
    if (place.is_imported) {
        const char *slash = memrchr(place.file.name.data, '/', place.file.name.size);
        size_t folder = names_is_standard(place) ? 0 : (size_t)(slash + 1 - place.file.name.data);
        buffer_printf(&message, "In %.*s, line %u: ", (int)(place.file.name.size - folder),
                      place.file.name.data + folder, error->location.start.line);
        add_link(related, document, error->location, error->message);
        place.span = stand_in(document->checked, error);
    }
    buffer_add_string(&message, error->message);
    for (const DiagnosticNote *note = error->notes; note < error->notes + error->note_count; note++)
        if (!add_link(related, document, note->location, note->message))
            buffer_printf(&message, "\nnote: %s", note->message);
    json_t *result = new_diagnostic(document, place.span, severity, error->code,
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
        return json_pack("[o]",
                         new_diagnostic(document, (Span){0}, SEVERITY_ERROR, "too-large", message));
    }
    json_t *all = json_array();
    for (uint32_t i = 0; i < checked->diagnostics.count; i++)
        json_array_append_new(all,
                              convert(document, &checked->diagnostics.items[i], SEVERITY_ERROR));
    for (uint32_t i = 0; i < checked->warnings.count; i++)
        json_array_append_new(all,
                              convert(document, &checked->warnings.items[i], SEVERITY_WARNING));
    return all;
}
