// The daemon's log, on standard error. It never holds a program or any other text of a client's.
#pragma once

#include "base/text.h"

// Writes one line, whole even when threads log at once.
void log_message(const char *format, ...) PRINTF_LIKE(1, 2);
