#include "cli/answer.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/run.h"

static Limits limits_of(const Options *options) {
    return (Limits){
        .time_ms = options->time_ms, .memory_mb = options->memory_mb, .output_mb = RUN_OUTPUT_MB};
}

void answer_init(Answer *answer, const Options *options, const char *name, Text program,
                 bool is_bytecode) {
    *answer = (Answer){.options = options};
    answer->response.style = report_style(name, is_bytecode ? text_of("") : program);
    if (!options->json)
        return;
    answer->response.style.color = false;
    answer->response.hash = digest_of(program);
    if (options->check && is_bytecode)
        response_add_bindings(&answer->response, NULL);
}

ExitStatus answer_compilation(Answer *answer, const Compilation *compilation) {
    if (answer->options->json) {
        response_add_compilation(&answer->response, compilation);
        if (answer->options->check)
            response_add_bindings(&answer->response, compilation);
    } else {
        for (int dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
            report_output(buffer_text(&compilation->dumps[dump]));
        for (uint32_t i = 0; i < compilation->diagnostics.count; i++)
            report_diagnostic(&compilation->diagnostics.items[i], answer->response.style);
    }
    return compilation->diagnostics.count ? EXIT_PROGRAM_ERROR : EXIT_OK;
}

void answer_listing(Answer *answer, Text listing) {
    if (answer->options->json)
        response_add_dump(&answer->response, COMPILER_DUMP_BYTECODE, listing);
    else
        report_output(listing);
}

void answer_type(Answer *answer, const Signature *type) {
    if (answer->options->json) {
        response_set_type(&answer->response, type);
    } else if (answer->options->check && type) {
        Buffer text = {0};
        signature_print(&text, type);
        buffer_add_char(&text, '\n');
        report_output(buffer_text(&text));
        buffer_free(&text);
    }
}

ExitStatus answer_bad_bytecode(Answer *answer, const char *fault) {
    if (answer->options->json)
        response_refuse(&answer->response, RESPONSE_BAD_REQUEST, "Invalid bytecode: %s", fault);
    else
        report_failure("%s is not valid bytecode: %s", answer->response.style.filename, fault);
    return EXIT_PROGRAM_ERROR;
}

ExitStatus answer_malformed_arguments(Answer *answer, const char *cause) {
    if (answer->options->json)
        response_refuse(&answer->response, RESPONSE_BAD_REQUEST, "--args: %s", cause);
    else
        report_failure("--args: %s", cause);
    return EXIT_MISUSE;
}

ExitStatus answer_mismatched_arguments(Answer *answer, const char *cause) {
    if (answer->options->json)
        response_add_argument_error(&answer->response, cause);
    else
        report_diagnostic(&(Diagnostic){.message = cause}, answer->response.style);
    return EXIT_PROGRAM_ERROR;
}

static ExitStatus print_result(Answer *answer, VmResult *result) {
    report_output(buffer_text(&result->output));
    Buffer value = {0};
    run_display(&value, result, false);
    if (result->status == VM_OK) {
        report_output(buffer_text(&value));
        report_output(text_of("\n"));
    } else if (result->status == VM_BAD_INPUT) {
        answer_bad_bytecode(answer, result->message);
    } else {
        Diagnostic error = run_error(result, answer->options);
        report_diagnostic(&error, answer->response.style);
    }
    buffer_free(&value);
    return result->status == VM_OK ? EXIT_OK : EXIT_PROGRAM_ERROR;
}

ExitStatus answer_result(Answer *answer, VmResult *result) {
    if (!answer->options->json)
        return print_result(answer, result);
    ProtocolReply reply = protocol_reply_of(result);
    response_add_reply(&answer->response, &reply, limits_of(answer->options));
    return answer->response.status == RESPONSE_OK ? EXIT_OK : EXIT_PROGRAM_ERROR;
}

int answer_time_limit(const Answer *answer, Buffer *out) {
    if (!answer->options->json) {
        VmResult stopped = {.status = VM_INTERRUPTED};
        Diagnostic error = run_error(&stopped, answer->options);
        diagnostic_render(out, &error, answer->response.style);
        return STDERR_FILENO;
    }
    // The copy shares every part but the diagnostics, of which a program that runs has none yet.
    Response late = answer->response;
    late.diagnostics = (Buffer){0};
    late.run_ns = answer->options->time_ms * CLOCK_MILLISECOND;
    response_add_time_limit(&late, limits_of(answer->options));
    response_write(out, &late);
    buffer_free(&late.diagnostics);
    return STDOUT_FILENO;
}

// The response knows of every failure but those that were reported in a line, such as a full disk.
ExitStatus answer_finish(Answer *answer, ExitStatus status) {
    if (answer->options->json && (status == EXIT_OK || answer->response.status != RESPONSE_OK)) {
        Buffer json = {0};
        response_write(&json, &answer->response);
        if (json.failed)
            status = report_out_of_memory();
        else
            report_output(buffer_text(&json));
        buffer_free(&json);
    }
    response_free(&answer->response);
    return status;
}
