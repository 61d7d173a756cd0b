#include "cli/batch.h"

#include <errno.h>
#include <string.h>

#include "base/datum.h"
#include "bytecode/baglc.h"
#include "cli/file.h"
#include "vm/vm.h"

enum {
    MEGABYTE = 1 << 20,
    // A value's text can far outgrow the value: an empty tensor may have any number of rows.
    MAX_OUTPUT_MB = 1024,
    MAX_FILE_MB = SOURCE_MAX_SIZE / MEGABYTE,
};

typedef struct {
    const Options *options;
    Text source; // empty if the input is bytecode
    Text bytecode;
} Program;

static bool has_suffix(const char *name, const char *suffix) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, suffix) == 0;
}

static ExitStatus out_of_memory(void) {
    report_failure("out of memory");
    return EXIT_PROGRAM_ERROR;
}

static ExitStatus refuse_bytecode(const Program *program, const char *fault) {
    report_failure("%s is not valid bytecode: %s", program->options->input, fault);
    return EXIT_PROGRAM_ERROR;
}

static ExitStatus report_error(const Program *program, Diagnostic error) {
    report_diagnostic(&error, program->options->input, program->source);
    return EXIT_PROGRAM_ERROR;
}

static ExitStatus report_limit(const Program *program, const char *what, size_t megabytes,
                               Location location) {
    Buffer message = {0};
    buffer_printf(&message, "%s limit of %zu MB exceeded", what, megabytes);
    report_error(program,
                 (Diagnostic){.message = buffer_text(&message).data, .location = location});
    buffer_free(&message);
    return EXIT_PROGRAM_ERROR;
}

static ExitStatus print_value(const Program *program, Text datum) {
    Buffer text = {.limit = (size_t)MAX_OUTPUT_MB * MEGABYTE};
    Reader reader = reader_of(datum);
    datum_display(&text, &reader, false);
    buffer_add_char(&text, '\n');
    bool printable = !text.failed && !reader.failed;
    if (printable)
        report_output(buffer_text(&text));
    buffer_free(&text);
    return printable ? EXIT_OK : report_limit(program, "Output", MAX_OUTPUT_MB, (Location){0});
}

static ExitStatus report_result(const Program *program, const VmResult *result) {
    report_output(buffer_text(&result->output));
    switch (result->status) {
    case VM_OK: return print_value(program, buffer_text(&result->value));
    case VM_BAD_INPUT: return refuse_bytecode(program, result->message);
    case VM_MEMORY_LIMIT:
        return report_limit(program, "Memory", program->options->memory_mb, result->location);
    case VM_OUTPUT_LIMIT: return report_limit(program, "Output", MAX_OUTPUT_MB, result->location);
    case VM_RUNTIME_ERROR:
    case VM_INTERRUPTED: break;
    }
    return report_error(program,
                        (Diagnostic){.message = result->message, .location = result->location});
}

static ExitStatus run(const Program *program) {
    Vm *vm = vm_create();
    if (!vm)
        return out_of_memory();
    VmLimits limits = {.memory_bytes = program->options->memory_mb * MEGABYTE,
                       .output_bytes = (size_t)MAX_OUTPUT_MB * MEGABYTE};
    VmResult result;
    vm_run(vm, program->bytecode, text_of(""), limits, &result);
    vm_destroy(vm);
    ExitStatus status = report_result(program, &result);
    vm_result_free(&result);
    return status;
}

static ExitStatus save_as(const Program *program, const char *path) {
    if (file_is_same(path, program->options->input)) {
        report_failure("cannot write %s: it is the source file", path);
        return EXIT_MISUSE;
    }
    int error = file_replace(path, program->bytecode);
    if (error)
        report_failure("cannot write %s: %s", path, strerror(error));
    return error ? EXIT_MISUSE : EXIT_OK;
}

static ExitStatus save(const Program *program) {
    const Options *options = program->options;
    if (options->output)
        return save_as(program, options->output);
    Buffer path = {0};
    buffer_printf(&path, has_suffix(options->input, ".bagl") ? "%sc" : "%s.baglc", options->input);
    ExitStatus status = path.failed ? out_of_memory() : save_as(program, buffer_text(&path).data);
    buffer_free(&path);
    return status;
}

static ExitStatus use_compilation(const Options *options, const Compilation *compilation) {
    Program program = {options, compilation->source.text, buffer_text(&compilation->bytecode)};
    for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        report_output(buffer_text(&compilation->dumps[dump]));
    ExitStatus status = EXIT_OK;
    for (uint32_t i = 0; i < compilation->diagnostics.count; i++)
        status = report_error(&program, compilation->diagnostics.items[i]);
    if (status == EXIT_OK && options->compile)
        status = save(&program);
    return status == EXIT_OK && options->run ? run(&program) : status;
}

static ExitStatus use_source(const Options *options, Text source) {
    CompilerOptions settings = {.optimize = options->optimize};
    memcpy(settings.dump, options->dump, sizeof settings.dump);
    Compilation *compilation = compiler_compile(source, &settings);
    if (!compilation)
        return out_of_memory();
    ExitStatus status = use_compilation(options, compilation);
    compiler_free(compilation);
    return status;
}

static ExitStatus print_listing(const Baglc *file) {
    Buffer listing = {0};
    baglc_list(&listing, file);
    ExitStatus status = listing.failed ? out_of_memory() : EXIT_OK;
    if (status == EXIT_OK)
        report_output(buffer_text(&listing));
    buffer_free(&listing);
    return status;
}

static ExitStatus list(const Program *program) {
    Arena arena;
    if (!arena_init(&arena, COMPILER_DEFAULT_MEMORY))
        return out_of_memory();
    Baglc file;
    const char *fault = baglc_read(&file, &arena, program->bytecode);
    ExitStatus status = fault ? refuse_bytecode(program, fault) : print_listing(&file);
    arena_free(&arena);
    return status;
}

static bool needs_source(const Options *options) {
    return options->compile || options->dump[COMPILER_DUMP_AST] ||
           options->dump[COMPILER_DUMP_TYPES] || options->dump[COMPILER_DUMP_IR];
}

static ExitStatus use_bytecode(const Options *options, Text bytecode) {
    if (needs_source(options)) {
        report_failure("%s is already compiled: it can be run, or listed with --dump-bytecode",
                       options->input);
        return EXIT_MISUSE;
    }
    Program program = {options, text_of(""), bytecode};
    ExitStatus status = options->dump[COMPILER_DUMP_BYTECODE] ? list(&program) : EXIT_OK;
    return status == EXIT_OK ? run(&program) : status;
}

ExitStatus batch_run(const Options *options) {
    Buffer file = {.limit = SOURCE_MAX_SIZE};
    int error = file_read(options->input, &file);
    Text contents = buffer_text(&file);
    ExitStatus status = EXIT_MISUSE;
    if (error == EFBIG)
        report_failure("cannot read %s: it is larger than %d MB", options->input, MAX_FILE_MB);
    else if (error)
        report_failure("cannot read %s: %s", options->input, strerror(error));
    // The name counts too: a .baglc that was cut to nothing must not pass for an empty program.
    else if (baglc_has_header(contents) || has_suffix(options->input, ".baglc"))
        status = use_bytecode(options, contents);
    else
        status = use_source(options, contents);
    buffer_free(&file);
    return status;
}
