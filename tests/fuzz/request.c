// Any request is refused, or goes through its stages to a valid answer, with limits within the
// server's and well-formed arguments. No program is run: each case gets its arguments as its value.
//
// An input's first line is the query, as `name=value&…` without percent-encoding. A `!` before it
// stands for Content-Type: application/json, and a `?` for /check. With `+`, the body is a form:
// parts that end in 0xFF, each as `name;filename;bytes`. The rest is the body.
#include "api/job.h"
#include "tests/fuzz/answer.h"
#include "value/datum.h"

enum { MOST_PARTS = 8 };

// Takes what comes before the separator, and the separator too.
static Text take_until(Text *rest, char separator) {
    const char *end = memchr(rest->data, separator, rest->size);
    Text part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = part.size + (end != NULL);
    *rest = (Text){rest->data + taken, rest->size - taken};
    return part;
}

static bool take_mark(Text *query, const char *mark) {
    bool is_there = text_starts_with(*query, mark);
    if (is_there)
        take_until(query, *mark);
    return is_there;
}

static RequestInput split(Text bytes, FormPart parts[static MOST_PARTS]) {
    Text query = take_until(&bytes, '\n');
    RequestInput input = {.parts = parts};
    input.action = take_mark(&query, "?") ? ACTION_CHECK : ACTION_RUN;
    input.body_type = take_mark(&query, "!")   ? BODY_JSON
                      : take_mark(&query, "+") ? BODY_FORM
                                               : BODY_UNDECLARED;
    while (input.body_type == BODY_FORM && bytes.size && input.part_count < MOST_PARTS) {
        Text part = take_until(&bytes, '\xFF');
        Text name = take_until(&part, ';'), filename = take_until(&part, ';');
        parts[input.part_count++] = (FormPart){name, {filename, part}};
    }
    input.body = bytes;
    while (query.size && input.query_count < REQUEST_MAX_QUERY_FIELDS) {
        Text value = take_until(&query, '&'), name = take_until(&value, '=');
        input.query[input.query_count++] = (QueryField){name, value};
    }
    return input;
}

static void echo_case(Job *job) {
    uint32_t count;
    ProtocolRequest request = job_next_runs(job, 0, &count);
    Text tuple = request.cases, arguments;
    REQUIRE(count == 1 && protocol_take_case(&request.cases, &arguments));
    REQUIRE(request.cases.size == 0 && text_equal(arguments, job_arguments(job)));
    REQUIRE(request.time_ms >= 1 && request.time_ms <= answer_limits.time_ms);
    REQUIRE(request.cpu_ms <= request.time_ms);
    REQUIRE(request.memory_bytes && request.memory_bytes >> 20 <= answer_limits.memory_mb);
    job_conclude(job, &(ProtocolReply){.value = tuple});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    FormPart parts[MOST_PARTS];
    RequestInput input = split((Text){(const char *)data, size}, parts);
    Job job = {0};
    job_read(&job, &input, answer_limits);
    if (job.stage == STAGE_COMPILE)
        job_compile(&job, &(JobCompileSettings){.memory_limit = FUZZ_MEMORY});
    else
        REQUIRE(job.response.status == RESPONSE_BAD_REQUEST && job.response.message.size);
    if (job.stage == STAGE_BIND)
        job_bind(&job);
    while (job.stage == STAGE_RUN)
        echo_case(&job);
    REQUIRE(job.response.status != RESPONSE_INTERNAL_ERROR);
    answer_require_json(&job.response);
    job_free(&job);
    return 0;
}
