// The daemon's log, on standard error. It never holds a program, its arguments or its result.
//
// Nothing waits for whoever reads the log. Lines that it is not ready for are kept, up to a limit,
// and beyond that dropped and counted. Any thread may call these.
#pragma once

#include "base/text.h"

// Writes one line of prose, for an operator.
void log_message(const char *format, ...) PRINTF_LIKE(1, 2);
// Writes a line as it is. It ends in a newline, and is at most PIPE_BUF bytes long.
void log_line(Text line);
// Writes what has been kept, as far as the reader is ready.
void log_flush(void);
uint64_t log_dropped_lines(void);
