// The first and the last stage of a job. compile.c and cases.c have those between.
#include "api/job.h"

// The arena holds copies of the request's texts, and the types of the program and of each case.
enum { ARENA_PER_INPUT_BYTE = 3 };

static bool open_arena(Job *job, size_t input_size) {
    if (!arena_init(&job->arena, JOB_TYPES_MEMORY + ARENA_PER_INPUT_BYTE * input_size)) {
        JOB_REFUSE(job, RESPONSE_INTERNAL_ERROR, "Internal error: out of memory");
        return false;
    }
    return true;
}

static void begin(Job *job) {
    const Request *request = &job->request;
    job->response.style = (DiagnosticStyle){
        .source = request->is_bytecode ? text_of("") : request->program,
        .filename = request->filename,
    };
    job->is_batch = request->cases != NULL;
    job->case_count = job->is_batch ? json_length(request->cases) : 1;
    job->stage = STAGE_COMPILE;
}

void job_read(Job *job, const RequestInput *input, Limits most) {
    if (open_arena(job, request_input_size(input)) &&
        request_read(&job->request, input, most, &job->arena, &job->response))
        begin(job);
    else
        job->stage = STAGE_ANSWER;
}

void job_start(Job *job, const Request *request) {
    job->request = *request;
    if (open_arena(job, request_source_size(request)))
        begin(job);
}

size_t job_size(const Job *job) {
    return job->arena.used + request_size(&job->request) + job->record.size + job->arguments.size +
           response_size(&job->response) + job->answer.body.size;
}

static void free_workings(Job *job) {
    request_drop_arguments(&job->request);
    job->request = (Request){.action = job->request.action};
    job->program = (Program){0};
    job->cases = NULL;
    job->argument_warnings.count = 0;
    buffer_free(&job->record);
    buffer_free(&job->arguments);
    response_free(&job->response);
    arena_free(&job->arena);
}

// Lists are cut short as they are written, but a type or the errors alone may pass the limit too.
static void bound_whole_answer(Job *job) {
    Limits limits = job->request.limits;
    bool is_bounded =
        job->request.action == ACTION_CHECK || (job->request.action == ACTION_RUN && job->is_batch);
    if (!is_bounded || response_http_status(job->response.status) != 200 ||
        response_size(&job->response) <= (size_t)limits.output_mb << 20)
        return;
    response_free(&job->response);
    outcome_add_output_limit(&job->response, limits);
}

void job_answer(Job *job) {
    bound_whole_answer(job);
    ResponseStatus status = job->response.status;
    bool wants_bytecode = job->request.action == ACTION_COMPILE;
    JobAnswer *answer = &job->answer;
    buffer_free(&answer->body);
    answer->is_bytecode = wants_bytecode && status == RESPONSE_OK;
    answer->http_status =
        wants_bytecode && status == RESPONSE_COMPILE_ERROR ? 422 : response_http_status(status);
    if (answer->is_bytecode) {
        answer->body = job->record; // which starts with the bytecode
        answer->body.size = job->program.bytecode.size;
        job->record = (Buffer){0};
    } else {
        response_write(&answer->body, &job->response);
    }
    free_workings(job);
    job->stage = STAGE_DONE;
}

void job_free(Job *job) {
    free_workings(job);
    buffer_free(&job->answer.body);
}
