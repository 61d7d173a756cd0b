#include "cli/report.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Text environment(const char *name) {
    const char *value = getenv(name);
    return text_of(value ? value : "");
}

static bool wants_color(void) {
    return isatty(STDERR_FILENO) && environment("NO_COLOR").size == 0 &&
           !text_equal(environment("TERM"), text_of("dumb"));
}

void report_output(Text text) {
    fwrite(text.data, 1, text.size, stdout);
}

void report_aside(Text text) {
    fflush(stdout);
    fwrite(text.data, 1, text.size, stderr);
}

void report_failure(const char *format, ...) {
    fflush(stdout); // keeps the order when both streams go to one place
    fprintf(stderr, "%s: ", program_invocation_short_name);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

ExitStatus report_out_of_memory(void) {
    report_failure("out of memory");
    return EXIT_PROGRAM_ERROR;
}

void report_unreadable(const char *path, int error) {
    if (error == EFBIG)
        report_failure("cannot read %s: it is larger than %d MB", path, SOURCE_MAX_SIZE >> 20);
    else
        report_failure("cannot read %s: %s", path, strerror(error));
}

DiagnosticStyle report_style(const char *filename, Text source) {
    return (DiagnosticStyle){.source = source, .filename = filename, .color = wants_color()};
}

void report_diagnostic(const Diagnostic *error, DiagnosticStyle style) {
    Buffer rendered = {0};
    diagnostic_render(&rendered, error, style);
    report_aside(buffer_text(&rendered));
    buffer_free(&rendered);
}

bool report_finish(void) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    report_failure("cannot write the output: %s", strerror(errno));
    return false;
}
