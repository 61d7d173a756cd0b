// What the command line says. Values and listings go to stdout, and everything else to stderr.
#pragma once

#include "base/diagnostic.h"

typedef enum { EXIT_OK, EXIT_PROGRAM_ERROR, EXIT_MISUSE } ExitStatus;

// Writes to stdout. A failure shows at report_finish.
void report_output(Text text);

// Writes to stderr, as it is.
void report_aside(Text text);

// One line, after the command's name.
void report_failure(const char *format, ...) PRINTF_LIKE(1, 2);

// Returns the status that goes with it.
ExitStatus report_out_of_memory(void);

// `error` is what file_read returned, under a limit of SOURCE_MAX_SIZE.
void report_unreadable(const char *path, int error);

// In colour if stderr is a terminal that wants it. `source` is empty if it is not at hand.
DiagnosticStyle report_style(const char *filename, Text source);
void report_diagnostic(const Diagnostic *error, DiagnosticStyle style);

// Flushes stdout. False, having reported why, if some of it was lost.
bool report_finish(void);
