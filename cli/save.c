#include "cli/save.h"

#include <strings.h>

#include "api/data/npy.h"
#include "cli/file.h"
#include "cli/run.h"
#include "cli/sheet.h"

static bool is_named(const char *path, const char *suffix) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, suffix) == 0;
}

bool save_knows_format(const char *path) {
    return file_is_standard(path) || is_named(path, ".csv") || is_named(path, ".tsv") ||
           is_named(path, ".npy");
}

static ExitStatus save_as(const Options *options, const char *path, Text contents) {
    if (file_is_standard(path)) {
        report_output(contents);
        return EXIT_OK;
    }
    if (options->input && file_is_same(path, options->input)) {
        report_failure("cannot write %s: it is the source file", path);
        return EXIT_MISUSE;
    }
    int error = file_replace(path, contents);
    if (error)
        report_failure("cannot write %s: %s", path, strerror(error));
    return error ? EXIT_MISUSE : EXIT_OK;
}

ExitStatus save_bytecode(const Options *options, Text bytecode) {
    if (options->output)
        return save_as(options, options->output, bytecode);
    Buffer path = {0};
    buffer_printf(&path, file_has_suffix(options->input, ".bagl") ? "%sc" : "%s.baglc",
                  options->input);
    ExitStatus status =
        path.failed ? report_out_of_memory() : save_as(options, buffer_text(&path).data, bytecode);
    buffer_free(&path);
    return status;
}

ExitStatus save_value(const Options *options, Text datum, const Signature *type) {
    const char *path = options->save, *fault = NULL;
    Buffer contents = {.limit = (size_t)RUN_OUTPUT_MB << 20};
    if (!is_named(path, ".npy"))
        fault = sheet_write(&contents, datum, type, is_named(path, ".tsv") ? '\t' : ',');
    else if (!npy_write(&contents, datum))
        fault = "a .npy file holds one tensor, float, int or bool; a .csv file takes tuples too";
    if (!fault && contents.failed)
        fault = "it would be too large";
    if (fault)
        report_failure("cannot write %s: %s", path, fault);
    ExitStatus status = fault ? EXIT_MISUSE : save_as(options, path, buffer_text(&contents));
    buffer_free(&contents);
    return status;
}
