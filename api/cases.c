// A job's bind and run stages: the arguments of each case on the way in, and its result on the way
// out.
//
// All the cases are bound at once, and their arguments laid end to end. With `fn n -> n + 1`, the
// cases [[3], ["a"], [4]] become this:
//
//     arguments:  | (3) | (4) |
//     cases:      fits, and ends after (3);  a misfit, which takes no bytes;  fits
//
// So a worker can be sent any stretch of cases as it lies. Its replies settle the cases that fit,
// in order, and each misfit is settled as soon as it is the next.
#include "api/arguments.h"
#include "api/job.h"
#include "value/datum.h"

// A batch keeps this much room for each case still to come, so that it can at least report
// `output_limit`. ANSWER_RESERVE is for the answer's own members.
enum { CASE_RESERVE = 512, ANSWER_RESERVE = 1024 };

static size_t start_of(const Job *job, size_t index) {
    return index ? job->cases[index - 1].end : 0;
}

static void warn(Job *job, const char *code, const Buffer *message) {
    Diagnostic warning = {.is_warning = true,
                          .code = code,
                          .message = arena_text(&job->arena, buffer_text(message)).data};
    if (LIST_PUSH(&job->arena, &job->argument_warnings, warning))
        response_add_warning(&job->response, &warning);
}

static void bind_case(Job *job, JobCase *bound, const Json *values) {
    const Signature *program = job->program.type;
    Arguments arguments = {.data = job->arguments, .type = program};
    size_t start = arguments.data.size;
    datum_write(&arguments.data,
                &(Datum){.kind = DATUM_TUPLE, .count = (uint32_t)json_length(values)});
    if (!values || arguments_read(&arguments, &job->arena, program, values)) {
        bound->type = arguments.type;
    } else {
        bound->type = job->is_batch ? NULL : program;
        bound->misfit = arena_text(&job->arena, buffer_text(&arguments.error)).data;
        if (job->arena.exhausted)
            bound->misfit = "There is not enough memory to read the arguments";
        arguments.data.size = start;
    }
    if (arguments.empty_row.size)
        warn(job, "empty-row", &arguments.empty_row);
    bound->end = arguments.data.size;
    job->arguments = arguments.data;
    arguments.data = (Buffer){0};
    arguments_free(&arguments);
}

static void warn_of_missing_arguments(Job *job, const Signature *rest) {
    Buffer message = {0};
    buffer_add_string(&message, "The result is still a function, so arguments may be missing. The "
                                "next would be ");
    signature_print(&message, &rest->items[0]);
    warn(job, "missing-arguments", &message);
    buffer_free(&message);
}

// The bytes of JSON that the next case may take.
static size_t room_for_case(const Job *job) {
    size_t room = (size_t)job->request.limits.output_mb << 20;
    if (!job->is_batch)
        return room;
    size_t later_cases = job->case_count - job->next_case - 1;
    size_t taken =
        response_size(&job->response) + ANSWER_RESERVE + later_cases * (CASE_RESERVE + sizeof ", ");
    return taken < room ? room - taken : 0;
}

// Returns the response that the next case's result goes in. In a batch that is `own`.
static Response *begin_case(Job *job, Response *own) {
    *own = (Response){.style = job->response.style};
    Response *result = job->is_batch ? own : &job->response;
    if (job->request.language == LANGUAGE_BAGL)
        response_set_type(result, job->cases[job->next_case].type);
    return result;
}

static void add_to_results(Job *job, Response *result) {
    size_t room = room_for_case(job);
    Buffer *results = response_next_item(&job->response, PART_RESULTS);
    size_t start = results->size;
    response_write_case(results, result);
    if (results->size - start > (room > CASE_RESERVE ? room : CASE_RESERVE)) {
        results->size = start;
        response_free(result);
        outcome_add_output_limit(result, job->request.limits);
        response_write_case(results, result);
    }
    Usage *total = &job->response.usage;
    total->run_ns += result->usage.run_ns;
    total->cpu_ns += result->usage.cpu_ns;
    total->is_native |= result->usage.is_native;
    if (result->usage.memory_bytes > total->memory_bytes)
        total->memory_bytes = result->usage.memory_bytes;
    response_free(result);
}

static void end_case(Job *job, Response *result) {
    if (job->is_batch)
        add_to_results(job, result);
    job->next_case++;
}

// Settles the cases that need no run, up to the next that does.
static void pass_to_next_run(Job *job) {
    while (job->next_case < job->case_count) {
        const char *misfit = job->cases[job->next_case].misfit;
        if (!misfit && job->request.action == ACTION_RUN) {
            job->stage = STAGE_RUN;
            return;
        }
        Response own, *result = begin_case(job, &own);
        if (misfit)
            response_add_error(result, RESPONSE_ARGUMENT_ERROR,
                               &(Diagnostic){.code = "argument-mismatch", .message = misfit});
        end_case(job, result);
    }
    job->stage = STAGE_ANSWER;
}

void job_bind(Job *job) {
    Request *request = &job->request;
    const Signature *unapplied = NULL;
    job->cases = ARENA_ARRAY(&job->arena, JobCase, job->case_count);
    for (size_t i = 0; job->cases && i < job->case_count; i++) {
        JobCase *bound = &job->cases[i];
        const Json *values = job->is_batch ? json_item(request->cases, i) : request->args;
        bind_case(job, bound, values);
        if (!unapplied && json_length(values) && !bound->misfit && bound->type &&
            bound->type->kind == SIGNATURE_FUNCTION)
            unapplied = bound->type;
    }
    request_drop_arguments(request);
    if (!job->cases || job->arguments.failed) {
        JOB_REFUSE(job, RESPONSE_INTERNAL_ERROR, "Internal error: out of memory");
        return;
    }
    if (unapplied)
        warn_of_missing_arguments(job, unapplied);
    if (job->is_batch) {
        response_set_type(&job->response, job->program.type);
        response_open(&job->response, PART_RESULTS);
    }
    pass_to_next_run(job);
}

Text job_arguments(const Job *job) {
    return job_case_arguments(job, job->next_case);
}

Text job_case_arguments(const Job *job, size_t index) {
    size_t start = start_of(job, index), end = job->cases[index].end;
    Reader reader = reader_of((Text){job->arguments.data + start, end - start});
    datum_read(&reader, &(Datum){0}); // the head of the tuple
    return reader.rest;
}

ProtocolRequest job_next_runs(const Job *job, size_t most_bytes, uint32_t *count) {
    size_t start = start_of(job, job->next_case), last = job->next_case;
    *count = 1;
    while (last + 1 < job->case_count && job->cases[last + 1].end - start <= most_bytes)
        *count += !job->cases[++last].misfit;
    const Request *request = &job->request;
    VmLimits limits = outcome_vm_limits(request->limits);
    return (ProtocolRequest){
        .language = request->language,
        .memory_bytes = limits.memory_bytes,
        .output_bytes = limits.output_bytes,
        .printed_bytes = limits.printed_bytes,
        .time_ms = request->limits.time_ms,
        .cpu_ms = request->limits.cpu_ms,
        .program = request->language == LANGUAGE_UIR ? request->program : job->program.bytecode,
        .cases = {job->arguments.data + start, job->cases[last].end - start},
    };
}

void job_conclude(Job *job, const ProtocolReply *reply) {
    Response own, *result = begin_case(job, &own);
    if (reply->status == VM_BAD_INPUT) // the fault is the program's, and so the whole job's
        result = &job->response;
    outcome_add_reply(result, reply,
                      &(OutcomeFormat){.limits = job->request.limits,
                                       .room = room_for_case(job),
                                       .type = job->cases[job->next_case].type,
                                       .tensors = job->request.tensors,
                                       .has_display = !job->is_batch});
    if (reply->status == VM_BAD_INPUT) {
        response_free(&own);
        job->stage = STAGE_ANSWER;
        return;
    }
    end_case(job, result);
    pass_to_next_run(job);
}

void job_fail_case(Job *job, ResponseStatus status, const char *code, const char *message) {
    Response own, *result = begin_case(job, &own);
    if (job->is_batch || response_http_status(status) == 200)
        response_fail(result, status, code, "%s", message);
    else
        response_refuse(result, status, "%s", message);
    end_case(job, result);
    pass_to_next_run(job);
}
