#include "cli/answer.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/run.h"

// A response's own style has no colour.
static DiagnosticStyle style_of(const Job *job, SourceFiles files) {
    DiagnosticStyle style = report_style(job->request.filename, job->response.style.source);
    style.files = files;
    return style;
}

void answer_print_compilation(const Job *job, const Compilation *compilation) {
    DiagnosticStyle style = style_of(job, compilation->files);
    for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        report_output(buffer_text(&compilation->dumps[dump]));
    for (uint32_t i = 0; i < compilation->diagnostics.count; i++)
        report_diagnostic(&compilation->diagnostics.items[i], style);
    for (uint32_t i = 0; i < compilation->warnings.count; i++)
        report_diagnostic(&compilation->warnings.items[i], style);
}

void answer_print_binding(const Options *options, const Job *job) {
    const JobCase *bound = job->cases;
    if (bound && bound->misfit) {
        report_diagnostic(&(Diagnostic){.message = bound->misfit},
                          style_of(job, job->program.files));
    } else if (bound && bound->type && options->check) {
        Buffer text = {0};
        signature_print(&text, bound->type);
        buffer_add_char(&text, '\n');
        report_output(buffer_text(&text));
        buffer_free(&text);
    }
}

ExitStatus answer_print_result(const Options *options, const Job *job, VmResult *result) {
    report_output(buffer_text(&result->output));
    Buffer value = {0};
    run_display(&value, result, job->cases[job->next_case].type, false);
    if (result->status == VM_OK) {
        report_output(buffer_text(&value));
        report_output(text_of("\n"));
    } else if (result->status == VM_BAD_INPUT) {
        report_failure("%s is not valid bytecode: %s", job->request.filename, result->message);
    } else {
        Diagnostic error = run_error(result, options);
        report_diagnostic(&error, style_of(job, job->program.files));
    }
    buffer_free(&value);
    return result->status == VM_OK ? EXIT_OK : EXIT_PROGRAM_ERROR;
}

// Returns false if there was no memory for it.
static bool print_json(const Response *response) {
    Buffer json = {0};
    response_write(&json, response);
    bool is_written = !json.failed;
    if (is_written)
        report_output(buffer_text(&json));
    buffer_free(&json);
    return is_written;
}

void answer_malformed_arguments(const Options *options, const char *cause) {
    Response refusal = {0};
    response_refuse(&refusal, RESPONSE_BAD_REQUEST, "--args: %s", cause);
    if (!options->json || !print_json(&refusal))
        report_failure("--args: %s", cause);
    response_free(&refusal);
}

int answer_time_limit(const Options *options, const Job *job, Buffer *out) {
    if (!options->json) {
        VmResult stopped = {.status = VM_INTERRUPTED};
        Diagnostic error = run_error(&stopped, options);
        diagnostic_render(out, &error, style_of(job, job->program.files));
        return STDERR_FILENO;
    }
    // The copy shares every part but the two that it writes.
    Response late = job->response;
    late.parts[PART_TYPE] = late.parts[PART_DIAGNOSTICS] = (Buffer){0};
    late.usage.run_ns = options->time_ms * CLOCK_MILLISECOND;
    response_set_type(&late, job->cases[job->next_case].type);
    outcome_add_time_limit(&late, job->request.limits);
    response_write(out, &late);
    buffer_free(&late.parts[PART_TYPE]);
    buffer_free(&late.parts[PART_DIAGNOSTICS]);
    return STDOUT_FILENO;
}

ExitStatus answer_finish(const Options *options, const Job *job) {
    const Response *response = &job->response;
    if (options->json && !print_json(response))
        return report_out_of_memory();
    const char *message = buffer_text(&response->message).data;
    if (!options->json && response->status == RESPONSE_BAD_REQUEST) // only bytecode can be refused
        report_failure("%s is not valid bytecode%s", job->request.filename,
                       strchrnul(message, ':'));
    else if (!options->json && *message)
        report_failure("%s", message);
    return response->status == RESPONSE_OK ? EXIT_OK : EXIT_PROGRAM_ERROR;
}
