// Errors in a user's program, found at compile time or at run time, and their text form.
#pragma once

#include "base/source.h"

enum { DIAGNOSTIC_MAX_NOTES = 12, DIAGNOSTIC_MAX_COUNT = 20 };

typedef struct {
    const char *message;
    Location location;
} DiagnosticNote;

typedef struct {
    const char *code; // stable, such as "dimension-mismatch"
    const char *message;
    Location location;
    DiagnosticNote notes[DIAGNOSTIC_MAX_NOTES];
    uint32_t note_count;
    bool is_warning;
} Diagnostic;

// The errors of one source. Messages live in the arena.
typedef struct {
    Arena *arena;
    const Source *source;
    Diagnostic items[DIAGNOSTIC_MAX_COUNT];
    uint32_t count;
} Diagnostics;

// Returns the new error, or NULL if the list is full. The functions that add a note accept NULL.
Diagnostic *diagnostic_report(Diagnostics *list, const char *code, Span span, const char *format,
                              ...) PRINTF_LIKE(4, 5);
void diagnostic_note(Diagnostics *list, Diagnostic *error, Span span, const char *format, ...)
    PRINTF_LIKE(4, 5);
// A note that points nowhere.
void diagnostic_hint(Diagnostics *list, Diagnostic *error, const char *format, ...)
    PRINTF_LIKE(3, 4);

typedef struct {
    Text source; // empty if it is not at hand: the excerpt is then left out
    const char *filename;
    bool color;
    SourceFiles files; // for locations in libraries; a file's text may be empty too
} DiagnosticStyle;

// The name and text of the file that a location is in. The location is not trusted.
SourceFile diagnostic_file(DiagnosticStyle style, Location location);

// Writes the message, the place, the marked line between its neighbours, and the notes. The
// location is not trusted to fit the source. Excerpts are valid UTF-8 without control characters.
void diagnostic_render(Buffer *out, const Diagnostic *error, DiagnosticStyle style);
