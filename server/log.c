#include "server/log.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_LINE = 1024 };

void log_message(const char *format, ...) {
    char line[MAX_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "bagld: %s\n", line);
}
