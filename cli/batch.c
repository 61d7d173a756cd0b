#include "cli/batch.h"

#include <string.h>

#include "api/arguments.h"
#include "api/json.h"
#include "base/clock.h"
#include "bytecode/baglc.h"
#include "cli/answer.h"
#include "cli/deadline.h"
#include "cli/file.h"
#include "cli/run.h"

typedef struct {
    const Options *options;
    Answer answer;
    json_t *args; // an array, or NULL
} Batch;

static bool has_suffix(const char *name, const char *suffix) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, suffix) == 0;
}

static void run_in_time(Batch *batch, Vm *vm, Text bytecode, Text arguments, VmResult *result) {
    const Options *options = batch->options;
    Buffer too_late = {0};
    if (options->time_ms) {
        int descriptor = answer_time_limit(&batch->answer, &too_late);
        deadline_set(options->time_ms, descriptor, buffer_text(&too_late));
    }
    int64_t began = clock_now();
    vm_run(vm, bytecode, arguments, run_limits(options), result);
    batch->answer.response.run_ns = clock_now() - began;
    if (options->time_ms)
        deadline_cancel();
    buffer_free(&too_late);
}

static ExitStatus run(Batch *batch, Text bytecode, Text arguments) {
    Vm *vm = vm_create();
    if (!vm)
        return report_out_of_memory();
    VmResult result;
    run_in_time(batch, vm, bytecode, arguments, &result);
    vm_destroy(vm);
    ExitStatus status = answer_result(&batch->answer, &result);
    vm_result_free(&result);
    return status;
}

// Goes on from a sound program. `type` is NULL for version 1 bytecode.
static ExitStatus apply(Batch *batch, Arena *arena, Text bytecode, const Signature *type) {
    Arguments arguments = {.type = type};
    ExitStatus status = EXIT_OK;
    if (batch->args && !arguments_read(&arguments, arena, type, batch->args)) {
        response_set_type(&batch->answer.response, type);
        status = answer_mismatched_arguments(&batch->answer, buffer_text(&arguments.error).data);
    } else {
        json_decref(batch->args); // as a tree they are many times the size of their data
        batch->args = NULL;
        answer_type(&batch->answer, arguments.type);
        if (batch->options->run)
            status = run(batch, bytecode, buffer_text(&arguments.data));
    }
    arguments_free(&arguments);
    return status;
}

static ExitStatus save_as(const Options *options, const char *path, Text bytecode) {
    if (file_is_standard(path)) {
        report_output(bytecode);
        return EXIT_OK;
    }
    if (options->input && file_is_same(path, options->input)) {
        report_failure("cannot write %s: it is the source file", path);
        return EXIT_MISUSE;
    }
    int error = file_replace(path, bytecode);
    if (error)
        report_failure("cannot write %s: %s", path, strerror(error));
    return error ? EXIT_MISUSE : EXIT_OK;
}

static ExitStatus save(const Options *options, Text bytecode) {
    if (options->output)
        return save_as(options, options->output, bytecode);
    Buffer path = {0};
    buffer_printf(&path, has_suffix(options->input, ".bagl") ? "%sc" : "%s.baglc", options->input);
    ExitStatus status =
        path.failed ? report_out_of_memory() : save_as(options, buffer_text(&path).data, bytecode);
    buffer_free(&path);
    return status;
}

static ExitStatus use_source(Batch *batch, Text source) {
    const Options *options = batch->options;
    CompilerOptions settings = options_for_compiler(options);
    settings.list_names = options->check && options->json;
    settings.check_only = options->check && !options->dump[COMPILER_DUMP_IR] &&
                          !options->dump[COMPILER_DUMP_BYTECODE];
    int64_t began = clock_now();
    Compilation *compilation = compiler_compile(source, &settings);
    batch->answer.response.compile_ns = clock_now() - began;
    if (!compilation)
        return report_out_of_memory();
    Text bytecode = buffer_text(&compilation->bytecode);
    ExitStatus status = answer_compilation(&batch->answer, compilation);
    if (status == EXIT_OK && options->compile)
        status = save(options, bytecode);
    if (status == EXIT_OK)
        status = apply(batch, &compilation->arena, bytecode, compilation->type);
    compiler_free(compilation);
    return status;
}

static ExitStatus list(Batch *batch, const Baglc *file) {
    Buffer listing = {0};
    baglc_list(&listing, file);
    ExitStatus status = listing.failed ? report_out_of_memory() : EXIT_OK;
    if (status == EXIT_OK)
        answer_listing(&batch->answer, buffer_text(&listing));
    buffer_free(&listing);
    return status;
}

static ExitStatus inspect_bytecode(Batch *batch, Text bytecode) {
    Arena arena;
    if (!arena_init(&arena, COMPILER_DEFAULT_MEMORY))
        return report_out_of_memory();
    Baglc file;
    const char *fault = baglc_read(&file, &arena, bytecode);
    ExitStatus status = fault ? answer_bad_bytecode(&batch->answer, fault) : EXIT_OK;
    if (status == EXIT_OK && batch->options->dump[COMPILER_DUMP_BYTECODE])
        status = list(batch, &file);
    if (status == EXIT_OK)
        status = apply(batch, &arena, bytecode, file.type);
    arena_free(&arena);
    return status;
}

static ExitStatus use_bytecode(Batch *batch, Text bytecode) {
    const Options *options = batch->options;
    const bool *dump = options->dump;
    if (options->compile || dump[COMPILER_DUMP_AST] || dump[COMPILER_DUMP_TYPES] ||
        dump[COMPILER_DUMP_IR]) {
        report_failure("%s is already compiled: it can be run, or listed with --dump-bytecode",
                       batch->answer.response.style.filename);
        return EXIT_MISUSE;
    }
    if (options->check || options->json || options->args || dump[COMPILER_DUMP_BYTECODE])
        return inspect_bytecode(batch, bytecode);
    return run(batch, bytecode, text_of("")); // the VM verifies it, and once is enough
}

static ExitStatus parse_args(Batch *batch, Text json) {
    Buffer error = {0};
    batch->args = json_parse(json, &error);
    if (batch->args && !json_is_array(batch->args))
        buffer_add_string(&error, "It must be an array, with one entry for each argument");
    ExitStatus status = json_is_array(batch->args)
                            ? EXIT_OK
                            : answer_malformed_arguments(&batch->answer, buffer_text(&error).data);
    buffer_free(&error);
    return status;
}

static ExitStatus read_args(Batch *batch) {
    const char *given = batch->options->args;
    if (!given)
        return EXIT_OK;
    if (given[0] != '@')
        return parse_args(batch, text_of(given));
    Buffer file = {.limit = SOURCE_MAX_SIZE};
    int error = file_read(given + 1, &file);
    if (error)
        report_unreadable(given + 1, error);
    ExitStatus status = error ? EXIT_MISUSE : parse_args(batch, buffer_text(&file));
    buffer_free(&file);
    return status;
}

static ExitStatus use_program(const Options *options, const char *name, Text program) {
    // The name counts too: a .baglc that was cut to nothing must not pass for an empty program.
    bool is_bytecode = baglc_has_header(program) || has_suffix(name, ".baglc");
    Batch batch = {.options = options};
    answer_init(&batch.answer, options, name, program, is_bytecode);
    ExitStatus status = read_args(&batch);
    if (status == EXIT_OK)
        status = is_bytecode ? use_bytecode(&batch, program) : use_source(&batch, program);
    json_decref(batch.args);
    return answer_finish(&batch.answer, status);
}

ExitStatus batch_run(const Options *options) {
    if (options->expression)
        return use_program(options, "<expression>", text_of(options->expression));
    if (has_suffix(options->input, ".uir")) {
        report_failure("a .uir program is not Bagl; try uirc run %s", options->input);
        return EXIT_MISUSE;
    }
    const char *name = file_is_standard(options->input) ? "<stdin>" : options->input;
    Buffer file = {.limit = SOURCE_MAX_SIZE};
    int error = file_read(options->input, &file);
    if (error)
        report_unreadable(name, error);
    ExitStatus status = error ? EXIT_MISUSE : use_program(options, name, buffer_text(&file));
    buffer_free(&file);
    return status;
}
