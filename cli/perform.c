// baglc is a host of api/job.h. It makes a Request from its flags, and takes the job through its
// stages. With --json the job gathers the answer, and otherwise each stage is printed as it ends.
#include "cli/perform.h"

#include <limits.h>
#include <stdlib.h>

#include "api/listing.h"
#include "bytecode/baglc.h"
#include "cli/answer.h"
#include "cli/file.h"
#include "cli/inputs.h"
#include "cli/library.h"
#include "cli/run.h"
#include "cli/save.h"
#include "cli/timed.h"

typedef struct {
    const Options *options;
    LibraryReader libraries;
    Inputs inputs;
    Job job;
    CodeSource code;
    bool has_failed_case;
} Host;

// ---- Compiling

// A library that was given with --file is found by its own file name, wherever it is.
static const char *find_library(Host *host, Text importer, Text path, SourceFile *library) {
    const OptionList *given = &host->options->libraries;
    char real[PATH_MAX];
    for (size_t i = 0; i < given->count; i++)
        if (text_equal(path, text_of(basename(given->items[i]))) && realpath(given->items[i], real))
            return library_read(&host->libraries, importer, text_of(real), library);
    return library_read(&host->libraries, importer, path, library);
}

static const char *read_library(void *context, Text importer, Text path, SourceFile *library) {
    Host *host = context;
    const char *fault = find_library(host, importer, path, library);
    if (!fault)
        code_source_add_library(&host->code, importer, path, *library);
    return fault;
}

static void print_compilation(void *host, const Compilation *compilation) {
    answer_print_compilation(&((Host *)host)->job, compilation);
}

static void print_listing(void *host, Text listing) {
    (void)host;
    report_output(listing);
}

static void compile(Host *host) {
    bool json = host->options->json;
    job_compile(&host->job, &(JobCompileSettings){.allow_library = host->options->check,
                                                  .host = host,
                                                  .read_library = read_library,
                                                  .on_compiled = json ? NULL : print_compilation,
                                                  .on_listed = json ? NULL : print_listing});
}

static void dump_native(Host *host) {
    Buffer listing = {0};
    code_list(&listing, &host->code, order_arguments(&host->job));
    if (host->options->json)
        listing_add_dump(&host->job.response, "native", buffer_text(&listing),
                         (size_t)RUN_OUTPUT_MB << 20);
    else
        report_output(buffer_text(&listing));
    buffer_free(&listing);
}

// ---- Running

static void conclude(Job *job, const TimedRun *run) {
    ProtocolReply reply = protocol_reply_of(&run->result);
    reply.run_ns = run->run_ns;
    reply.cpu_ns = run->cpu_ns;
    reply.is_native = run->is_native;
    job->response.usage.compile_ns += run->compile_ns;
    job_conclude(job, &reply);
}

// Returns another status than EXIT_OK only if the command cannot go on.
static ExitStatus run_case(Host *host, size_t index) {
    const Options *options = host->options;
    Job *job = &host->job;
    const Signature *type = job->cases[index].type;
    TimedRun run;
    if (!timed_run(&run, options, &host->code, job->program.bytecode,
                   job_case_arguments(job, index)))
        return EXIT_PROGRAM_ERROR;
    if (options->json)
        conclude(job, &run);
    else
        answer_print_result(options, job, type, &run.result);
    host->has_failed_case |= run.result.status != VM_OK;
    ExitStatus status = options->save && run.result.status == VM_OK
                            ? save_value(options, buffer_text(&run.result.value), type)
                            : EXIT_OK;
    vm_result_free(&run.result);
    return status;
}

static ExitStatus take_cases(Host *host) {
    const Options *options = host->options;
    Job *job = &host->job;
    ExitStatus status = EXIT_OK;
    if (!options->json)
        answer_print_argument_warnings(job);
    for (size_t i = 0; i < job->case_count && status == EXIT_OK; i++) {
        const JobCase *bound = &job->cases[i];
        host->has_failed_case |= bound->misfit != NULL;
        if (!bound->misfit && job->stage == STAGE_RUN)
            status = run_case(host, i);
        else if (!options->json)
            answer_print_binding(options, job, bound);
    }
    return status;
}

// Takes the job through its stages. What the job's response knows of is left for answer_finish.
static ExitStatus perform(Host *host) {
    const Options *options = host->options;
    Job *job = &host->job;
    if (job->stage == STAGE_COMPILE)
        compile(host);
    if (job->response.status != RESPONSE_OK)
        return EXIT_OK;
    ExitStatus status = options->compile ? save_bytecode(options, job->program.bytecode) : EXIT_OK;
    bool has_cases = status == EXIT_OK && job->stage == STAGE_BIND;
    if (has_cases)
        job_bind(job);
    code_source_open(&host->code, job);
    if (options->dump_native)
        dump_native(host);
    if (!has_cases)
        return status;
    inputs_free(&host->inputs);
    return job->response.status == RESPONSE_INTERNAL_ERROR ? EXIT_OK : take_cases(host);
}

// ---- Starting

static Request request_for(const Options *options, const char *name, Text program) {
    Request request = {
        .action = options->check ? ACTION_CHECK
                  : options->run ? ACTION_RUN
                                 : ACTION_COMPILE,
        .program = program,
        // The name counts too: a .baglc that was cut to nothing must not pass for an empty program.
        .is_bytecode = baglc_has_header(program) || file_has_suffix(name, ".baglc"),
        .filename = name,
        .expect_type = text_of(options->expect_type ? options->expect_type : ""),
        .optimize = options->optimize,
        .limits = {.time_ms = options->time_ms,
                   .cpu_ms = options->cpu_ms,
                   .memory_mb = options->memory_mb,
                   .output_mb = RUN_OUTPUT_MB},
        .tensors = options->binary_tensors ? JSON_TENSORS_BINARY : JSON_TENSORS_NESTED,
    };
    memcpy(request.dump, options->dump, sizeof request.dump);
    return request;
}

static bool needs_source(const Options *options) {
    const bool *dump = options->dump;
    return options->compile || options->expect_type || dump[COMPILER_DUMP_AST] ||
           dump[COMPILER_DUMP_TYPES] || dump[COMPILER_DUMP_IR];
}

static ExitStatus serve(Host *host, Request request) {
    request.args = host->inputs.args;
    request.cases = host->inputs.cases;
    job_start(&host->job, &request);
    if (host->options->json)
        host->job.response.hash = digest_of(request.program);
    ExitStatus status = perform(host);
    if (status == EXIT_OK)
        status = answer_finish(host->options, &host->job);
    code_source_free(&host->code);
    job_free(&host->job);
    library_reader_free(&host->libraries);
    return status == EXIT_OK && host->has_failed_case ? EXIT_PROGRAM_ERROR : status;
}

static ExitStatus use_program(const Options *options, const char *name, Text program) {
    Request request = request_for(options, name, program);
    if (request.is_bytecode && needs_source(options)) {
        report_failure("%s is already compiled: it can be run, or listed with --dump-bytecode",
                       name);
        return EXIT_MISUSE;
    }
    Host host = {.options = options, .libraries.source_path = options->input ? options->input : ""};
    ExitStatus status = inputs_read(&host.inputs, options) ? serve(&host, request) : EXIT_MISUSE;
    if (host.inputs.complaint.size)
        answer_malformed_arguments(options, buffer_text(&host.inputs.complaint).data);
    inputs_free(&host.inputs);
    return status;
}

ExitStatus perform_program(const Options *options) {
    if (options->expression)
        return use_program(options, "<expression>", text_of(options->expression));
    if (file_has_suffix(options->input, ".uir")) {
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
