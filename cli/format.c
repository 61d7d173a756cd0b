#include "cli/format.h"

#include <string.h>

#include "cli/file.h"
#include "compiler/compiler.h"

// `path` is NULL if the source did not come from a file.
static ExitStatus deliver(const Options *options, const char *path, const char *name, Text source,
                          Text formatted) {
    bool is_changed = !text_equal(source, formatted);
    if (options->check) {
        if (is_changed)
            report_failure("%s is not formatted; baglc --format would change it", name);
        return is_changed ? EXIT_PROGRAM_ERROR : EXIT_OK;
    }
    if (!path)
        report_output(formatted);
    int error = path && is_changed ? file_replace(path, formatted) : 0;
    if (error)
        report_failure("cannot write %s: %s", path, strerror(error));
    return error ? EXIT_MISUSE : EXIT_OK;
}

static ExitStatus format_text(const Options *options, const char *path, const char *name,
                              Text source) {
    Buffer formatted = {.limit = SOURCE_MAX_SIZE};
    Compilation *compilation = compiler_format(source, 0, &formatted);
    ExitStatus status = EXIT_PROGRAM_ERROR;
    if (!compilation)
        report_out_of_memory();
    else if (compilation->diagnostics.count == 0)
        status = deliver(options, path, name, source, buffer_text(&formatted));
    for (uint32_t i = 0; compilation && i < compilation->diagnostics.count; i++)
        report_diagnostic(&compilation->diagnostics.items[i], report_style(name, source));
    compiler_free(compilation);
    buffer_free(&formatted);
    return status;
}

static ExitStatus format_file(const Options *options, const char *path) {
    bool is_standard = file_is_standard(path);
    const char *name = is_standard ? "<stdin>" : path;
    Buffer source = {.limit = SOURCE_MAX_SIZE};
    ExitStatus status = EXIT_MISUSE;
    int error = file_read(path, &source);
    if (error)
        report_unreadable(name, error);
    else
        status = format_text(options, is_standard ? NULL : path, name, buffer_text(&source));
    buffer_free(&source);
    return status;
}

ExitStatus format_run(const Options *options) {
    if (options->expression)
        return format_text(options, NULL, "<expression>", text_of(options->expression));
    if (options->file_count == 0)
        return format_file(options, "-");
    ExitStatus worst = EXIT_OK;
    for (size_t i = 0; i < options->file_count; i++) {
        ExitStatus status = format_file(options, options->files[i]);
        worst = status > worst ? status : worst;
    }
    return worst;
}
