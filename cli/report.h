// What the command line says. Values and listings go to stdout, and everything else to stderr.
#pragma once

#include "base/diagnostic.h"

typedef enum { EXIT_OK, EXIT_PROGRAM_ERROR, EXIT_MISUSE } ExitStatus;

// Writes to stdout. A failure shows at report_finish.
void report_output(Text text);

// One line, after the command's name.
void report_failure(const char *format, ...) PRINTF_LIKE(1, 2);

// In colour if stderr is a terminal that wants it. `source` is empty if it is not at hand.
void report_diagnostic(const Diagnostic *error, const char *filename, Text source);

// Flushes stdout. False, having reported why, if some of it was lost.
bool report_finish(void);
