#include "cli/answer.h"

#include "cli/file.h"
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

void answer_print_argument_warnings(const Job *job) {
    LIST_EACH (warning, job->argument_warnings)
        report_diagnostic(warning, style_of(job, job->program.files));
}

static void print_line(Text start, Text rest) {
    report_output(start);
    report_output(rest);
    report_output(text_of("\n"));
}

static void print_error(const Job *job, const Diagnostic *error) {
    if (job->is_batch)
        print_line(text_of("error: "), text_of(error->message));
    else
        report_diagnostic(error, style_of(job, job->program.files));
}

void answer_print_binding(const Options *options, const Job *job, const JobCase *bound) {
    if (bound->misfit) {
        print_error(job, &(Diagnostic){.message = bound->misfit});
    } else if (bound->type && options->check) {
        Buffer text = {0};
        signature_print(&text, bound->type);
        print_line(buffer_text(&text), text_of(""));
        buffer_free(&text);
    }
}

void answer_print_result(const Options *options, const Job *job, const Signature *type,
                         VmResult *result) {
    // What the program printed must not end up among the rows of `--save -`.
    if (file_is_standard(options->save))
        report_aside(buffer_text(&result->output));
    else
        report_output(buffer_text(&result->output));
    Buffer value = {0};
    if (!options->save)
        run_display(&value, result, type, false);
    if (result->status == VM_BAD_INPUT) {
        report_failure("%s is not valid bytecode: %s", job->request.filename, result->message);
    } else if (result->status != VM_OK) {
        Diagnostic error = run_error(result, options);
        print_error(job, &error);
    } else if (!options->save) {
        print_line(buffer_text(&value), text_of(""));
    }
    buffer_free(&value);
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

void answer_malformed_arguments(const Options *options, const char *complaint) {
    Response refusal = {0};
    response_refuse(&refusal, RESPONSE_BAD_REQUEST, "%s", complaint);
    if (!options->json || !print_json(&refusal))
        report_failure("%s", complaint);
    response_free(&refusal);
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
