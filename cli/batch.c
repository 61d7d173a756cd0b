#include "cli/batch.h"

#include <string.h>

#include "base/clock.h"
#include "bytecode/baglc.h"
#include "cli/answer.h"
#include "cli/deadline.h"
#include "cli/file.h"
#include "cli/library.h"
#include "cli/run.h"

typedef struct {
    LibraryReader libraries; // first, so that a Batch can be library_read's host
    const Options *options;
    Job job;
} Batch;

static bool has_suffix(const char *name, const char *suffix) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, suffix) == 0;
}

static void run_in_time(Batch *batch, Vm *vm, VmResult *result) {
    const Options *options = batch->options;
    Job *job = &batch->job;
    Buffer too_late = {0};
    if (options->time_ms) {
        int descriptor = answer_time_limit(options, job, &too_late);
        deadline_set(options->time_ms, descriptor, buffer_text(&too_late));
    }
    vm_run(vm, job->program.bytecode, job_arguments(job), run_limits(options), result);
    if (options->time_ms)
        deadline_cancel();
    buffer_free(&too_late);
}

static ExitStatus run(Batch *batch) {
    Vm *vm = vm_create();
    if (!vm)
        return report_out_of_memory();
    VmResult result;
    int64_t began = clock_now();
    clock_t cpu_began = clock();
    run_in_time(batch, vm, &result);
    ProtocolReply reply = protocol_reply_of(&result);
    reply.run_ns = clock_now() - began;
    reply.cpu_ns = (clock() - cpu_began) * (CLOCK_SECOND / CLOCKS_PER_SEC);
    vm_destroy(vm);
    ExitStatus status = EXIT_OK;
    if (batch->options->json)
        job_conclude(&batch->job, &reply);
    else
        status = answer_print_result(batch->options, &batch->job, &result);
    vm_result_free(&result);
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

static void print_compilation(void *batch, const Compilation *compilation) {
    answer_print_compilation(&((Batch *)batch)->job, compilation);
}

static void print_listing(void *batch, Text listing) {
    (void)batch;
    report_output(listing);
}

// Takes the job through its stages. What the job's response knows of is left for answer_finish.
static ExitStatus perform(Batch *batch) {
    const Options *options = batch->options;
    Job *job = &batch->job;
    if (job->stage == STAGE_COMPILE)
        job_compile(job, &(JobCompileSettings){
                             .allow_library = options->check,
                             .host = batch,
                             .read_library = library_read,
                             .on_compiled = options->json ? NULL : print_compilation,
                             .on_listed = options->json ? NULL : print_listing,
                         });
    if (job->response.status != RESPONSE_OK)
        return EXIT_OK;
    ExitStatus status = options->compile ? save(options, job->program.bytecode) : EXIT_OK;
    if (status != EXIT_OK || job->stage != STAGE_BIND)
        return status;
    job_bind(job);
    if (!options->json)
        answer_print_binding(options, job);
    return job->stage == STAGE_RUN ? run(batch) : EXIT_OK;
}

// Returns false, with the cause in `error`, unless the text is a JSON array.
static bool parse_args(JsonTree *tree, Text json, Buffer *error) {
    if (json_read(tree, json, error) && !json_is(&tree->root, JSON_KIND_ARRAY))
        buffer_add_string(error, "It must be an array, with one entry for each argument");
    return json_is(&tree->root, JSON_KIND_ARRAY);
}

static ExitStatus read_args(const Options *options, JsonTree *tree) {
    const char *given = options->args;
    Buffer file = {.limit = SOURCE_MAX_SIZE}, cause = {0};
    ExitStatus status = EXIT_MISUSE;
    int error = given[0] == '@' ? file_read(given + 1, &file) : 0;
    if (error)
        report_unreadable(given + 1, error);
    else if (!parse_args(tree, given[0] == '@' ? buffer_text(&file) : text_of(given), &cause))
        answer_malformed_arguments(options, buffer_text(&cause).data);
    else
        status = EXIT_OK;
    buffer_free(&file);
    buffer_free(&cause);
    return status;
}

static Request request_for(const Options *options, const char *name, Text program) {
    Request request = {
        .action = options->check ? ACTION_CHECK
                  : options->run ? ACTION_RUN
                                 : ACTION_COMPILE,
        .program = program,
        // The name counts too: a .baglc that was cut to nothing must not pass for an empty program.
        .is_bytecode = baglc_has_header(program) || has_suffix(name, ".baglc"),
        .filename = name,
        .optimize = options->optimize,
        .limits = {.time_ms = options->time_ms,
                   .memory_mb = options->memory_mb,
                   .output_mb = RUN_OUTPUT_MB},
    };
    memcpy(request.dump, options->dump, sizeof request.dump);
    return request;
}

static bool needs_source(const Options *options) {
    const bool *dump = options->dump;
    return options->compile || dump[COMPILER_DUMP_AST] || dump[COMPILER_DUMP_TYPES] ||
           dump[COMPILER_DUMP_IR];
}

static ExitStatus use_program(const Options *options, const char *name, Text program) {
    Request request = request_for(options, name, program);
    if (request.is_bytecode && needs_source(options)) {
        report_failure("%s is already compiled: it can be run, or listed with --dump-bytecode",
                       name);
        return EXIT_MISUSE;
    }
    JsonTree args = {0};
    request.trees.items = &args; // so that the job frees the tree as soon as it can
    request.trees.count = 1;
    request.args = options->args ? &args.root : NULL;
    Batch batch = {.libraries.source_path = options->input ? options->input : "",
                   .options = options};
    job_start(&batch.job, &request);
    if (options->json)
        batch.job.response.hash = digest_of(program);
    ExitStatus status = options->args ? read_args(options, &args) : EXIT_OK;
    if (status == EXIT_OK)
        status = perform(&batch);
    if (status == EXIT_OK)
        status = answer_finish(options, &batch.job);
    job_free(&batch.job);
    library_reader_free(&batch.libraries);
    return status;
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
