#include "base/diagnostic.h"

Diagnostic *diagnostic_report(Diagnostics *list, const char *code, Span span, const char *format,
                              ...) {
    if (list->count == DIAGNOSTIC_MAX_COUNT)
        return NULL;
    Diagnostic *error = &list->items[list->count++];
    *error = (Diagnostic){.code = code, .location = source_locate(list->source, span)};
    va_list arguments;
    va_start(arguments, format);
    error->message = arena_vformat(list->arena, format, arguments);
    va_end(arguments);
    return error;
}

PRINTF_LIKE(4, 0)
static void add_note(Diagnostics *list, Diagnostic *error, Location location, const char *format,
                     va_list arguments) {
    if (error && error->note_count < DIAGNOSTIC_MAX_NOTES)
        error->notes[error->note_count++] =
            (DiagnosticNote){arena_vformat(list->arena, format, arguments), location};
}

void diagnostic_note(Diagnostics *list, Diagnostic *error, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_note(list, error, source_locate(list->source, span), format, arguments);
    va_end(arguments);
}

void diagnostic_hint(Diagnostics *list, Diagnostic *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_note(list, error, (Location){0}, format, arguments);
    va_end(arguments);
}
