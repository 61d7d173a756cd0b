// uirc: runs or simplifies a .uir file.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/version.h"
#include "uir/uir.h"

enum { EXIT_ASSERT_FAILED = 1, EXIT_INVALID = 2, MEMORY_MB = 4095 };

static const char usage[] =
    "usage: uirc run FILE        evaluate the asserts, in order\n"
    "       uirc simplify FILE   print a program with the same %out in fewer operations\n"
    "       uirc --help | --version\n"
    "\n"
    "FILE is a .uir program, or - for standard input.\n"
    "Exit status: 0 success, 1 an assert failed, 2 an invalid program or any other error.\n";

// Returns an errno, or 0.
static int read_file(const char *path, Buffer *source) {
    FILE *file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    if (!file)
        return errno;
    char chunk[1 << 16];
    for (size_t size; !source->failed && (size = fread(chunk, 1, sizeof chunk, file));)
        buffer_add(source, (Text){chunk, size});
    int error = ferror(file) ? errno : source->failed ? EFBIG : 0;
    fclose(file);
    return error;
}

static int print(Text text) {
    if (fwrite(text.data, 1, text.size, stdout) == text.size && fflush(stdout) == 0)
        return EXIT_SUCCESS;
    perror("uirc: cannot write the output");
    return EXIT_INVALID;
}

static int report(const UirResult *result) {
    if (result->status == UIR_OK)
        return print(buffer_text(&result->simplified));
    if (result->status == UIR_ASSERT_FAILED) {
        fprintf(stderr, "assert failed: %%%.*s\n", TEXT_ARG(result->failed_assert));
        return EXIT_ASSERT_FAILED;
    }
    const Diagnostic *first = result->diagnostics.items;
    if (location_is_known(first->location))
        fprintf(stderr, "invalid: line %u: %s\n", first->location.start.line, first->message);
    else
        fprintf(stderr, "invalid: %s\n", first->message);
    return EXIT_INVALID;
}

static int process(const char *path, UirStatus (*command)(Text, UirLimits, UirResult *)) {
    Buffer source = {.limit = SOURCE_MAX_SIZE};
    int error = read_file(path, &source), status = EXIT_INVALID;
    if (error) {
        fprintf(stderr, "invalid: cannot read %s: %s\n", path, strerror(error));
    } else {
        UirResult result;
        command(buffer_text(&source), (UirLimits){(size_t)MEMORY_MB << 20, 0}, &result);
        status = report(&result);
        uir_result_free(&result);
    }
    buffer_free(&source);
    return status;
}

int main(int count, char **arguments) {
    const char *last = count > 1 ? arguments[count - 1] : "";
    if (!strcmp(last, "--help") || !strcmp(last, "-h"))
        return print(text_of(usage));
    if (!strcmp(last, "--version"))
        return print(text_of("uirc " BAGL_VERSION "\n"));
    if (count == 3 && !strcmp(arguments[1], "run"))
        return process(last, uir_run);
    if (count == 3 && !strcmp(arguments[1], "simplify"))
        return process(last, uir_simplify);
    fputs(usage, stderr);
    return EXIT_INVALID;
}
