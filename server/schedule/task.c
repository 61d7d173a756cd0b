#include "server/schedule/task.h"

#include <stdio.h>

#include "base/clock.h"
#include "server/observe/log.h"

enum {
    QUICK_SIZE = 16 << 10,      // the most bytes that a quick step reads or writes
    UNPLANNED_MEMORY = 1 << 20, // a step that takes less never waits for memory
    STRETCH_BYTES = 256 << 10,  // of arguments that go to one worker, unless one case has more
};

static Step data_step(uint64_t size, size_t memory) {
    return size <= QUICK_SIZE ? (Step){WORK_QUICK, 0}
                              : (Step){WORK_DATA, memory < UNPLANNED_MEMORY ? 0 : memory};
}

static Step reading_step(const Task *task, uint64_t type_work) {
    size_t size = request_input_size(&task->input);
    uint64_t types = 2 * type_work * sizeof(Signature);
    return data_step(size + type_work, memory_of_reading(size) +
                                           (types < JOB_TYPES_MEMORY ? types : JOB_TYPES_MEMORY));
}

static Step writing_step(const Config *config, uint64_t size) {
    return data_step(size, memory_of_writing(config, size));
}

static Work work_of(Allowance allowance) {
    switch (allowance) {
    case ALLOWANCE_SMALL: return WORK_COMPILE;
    case ALLOWANCE_MEDIUM: return WORK_COMPILE_MEDIUM;
    case ALLOWANCE_LARGE: break;
    }
    return WORK_COMPILE_LARGE;
}

// Each case has its own copy of the type, to solve and to print.
static uint64_t work_on_types(const Job *job) {
    return (uint64_t)job->case_count * job->program.type_size / 2;
}

static uint64_t size_of_outcomes(const Task *task) {
    Text rest = buffer_text(&task->run.replies), frame;
    uint64_t size = rest.size + work_on_types(&task->job);
    for (ProtocolReply reply; size <= QUICK_SIZE && protocol_take_frame(&rest, &frame);)
        if (protocol_read_reply(frame, &reply))
            size += outcome_size(&reply);
    return size;
}

Step task_next_step(const Task *task, const Config *config) {
    const Job *job = &task->job;
    switch (job->stage) {
    case STAGE_READ: return reading_step(task, 0);
    case STAGE_COMPILE: return (Step){work_of(task->allowance), 0};
    case STAGE_BIND: return reading_step(task, work_on_types(job));
    case STAGE_RUN:
        return task->has_replies ? writing_step(config, size_of_outcomes(task))
                                 : (Step){WORK_RUN, 0};
    case STAGE_ANSWER: // it only copies text, which is many times as quick as making it
        return data_step(response_size(&job->response) / 16, response_size(&job->response));
    case STAGE_DONE: break;
    }
    return (Step){WORK_QUICK, 0};
}

static bool adopt(Task *task, Buffer *record, bool is_found) {
    bool is_adopted = is_found && job_adopt(&task->job, record);
    buffer_free(record);
    return is_adopted;
}

// A larger source is worth a longer wait, since it would take longer to compile.
static bool adopt_from_disk(Task *task, Cache *cache) {
    Buffer record = {0};
    int64_t patience = CLOCK_MILLISECOND + 200 * (int64_t)request_source_size(&task->job.request);
    task->missed_cache = !adopt(task, &record, cache_find(cache, &task->key, patience, &record));
    return !task->missed_cache;
}

// A quick step may not wait for the disk, so a small request looks there only before it compiles.
static void read_request(Task *task, const Config *config, Cache *cache) {
    Job *job = &task->job;
    job_read(job, &task->input,
             (Limits){.time_ms = config->time_ms,
                      .memory_mb = config->memory_mb,
                      .output_mb = config->output_mb});
    if (job->stage != STAGE_COMPILE)
        return;
    task->allowance = memory_first_allowance(&job->request);
    job->response.hash = digest_of(job->request.program);
    task->key = cache_key(job->response.hash, &job->request);
    Buffer record = {0};
    if (!job_can_adopt(job) || adopt(task, &record, cache_find_recent(cache, &task->key, &record)))
        return;
    if (request_input_size(&task->input) > QUICK_SIZE)
        adopt_from_disk(task, cache);
}

// The cache is asked again, since another request may have compiled the same while this one waited.
static void compile(Task *task, const Config *config, Cache *cache) {
    Job *job = &task->job;
    if (job_can_adopt(job) && adopt_from_disk(task, cache))
        return;
    job_compile(job, &(JobCompileSettings){
                         .memory_limit = memory_limit_for_compiler(config, task->allowance),
                         .can_retry = task->allowance == ALLOWANCE_MEDIUM,
                         .cancel = &task->stopping,
                     });
    if (job->stage == STAGE_COMPILE)
        task->allowance = ALLOWANCE_LARGE;
    // A compilation that was told to stop may have skipped its optimisations.
    if (job_has_record(job) && !task->stopping)
        cache_add(cache, &task->key, buffer_text(&job->record));
}

// A JSON body is not needed once the arguments are out of it. Any other holds the source.
static void bind_arguments(Task *task) {
    job_bind(&task->job);
    if (task->input.body_type != BODY_FORM && task->job.request.program.data != task->body.data)
        buffer_free(&task->body);
}

void task_prepare_run(Task *task, const Config *config) {
    PoolRun *run = &task->run;
    run->request = job_next_runs(&task->job, STRETCH_BYTES, &run->case_count);
    run->first_tentative = 0;
    if (task->job.is_batch && !run->end_by)
        run->end_by = clock_now() + config->batch_ms * CLOCK_MILLISECOND;
}

static void fail_internally(Task *task, const char *cause) {
    char message[VM_MESSAGE_SIZE];
    log_message("internal error on program %s: %s", task->job.response.hash.hex, cause);
    snprintf(message, sizeof message, "Internal error: %s", cause);
    job_fail_case(&task->job, RESPONSE_INTERNAL_ERROR, "internal-error", message);
}

// Returns false if the worker's word cannot be taken for this case, or any after it.
static bool take_reply(Task *task, Text frame) {
    ProtocolReply reply;
    if (!protocol_read_reply(frame, &reply)) {
        fail_internally(task, "the worker's reply is malformed");
        return false;
    }
    if (reply.status == VM_BAD_INPUT && !task->job.request.is_bytecode) {
        fail_internally(task, "the worker refused the compiled program");
        return false;
    }
    job_conclude(&task->job, &reply);
    return task->job.stage == STAGE_RUN;
}

static bool is_batch_over(const Task *task) {
    return task->run.end_by && task->run.end_by <= task->run.finished_at;
}

// Settles the case at which the worker stopped without a reply, if there is one.
static void take_outcome(Task *task) {
    const PoolRun *run = &task->run;
    switch (run->outcome) {
    case POOL_REPLIED: break;
    case POOL_TIMED_OUT:
        if (!is_batch_over(task))
            job_conclude(&task->job,
                         &(ProtocolReply){.status = VM_INTERRUPTED,
                                          .run_ns = run->finished_at - run->case_started_at});
        break;
    case POOL_CANCELLED: break; // the scheduler says why
    case POOL_UNAVAILABLE: task_refuse_as_busy(task, "No worker can be started"); break;
    case POOL_NO_ROOM: task_refuse_as_busy(task, TASK_NO_MEMORY); break;
    case POOL_WORKER_FAILED: fail_internally(task, "the worker died before it replied"); break;
    }
}

static void stop_batch(Task *task, const Config *config) {
    char message[VM_MESSAGE_SIZE];
    snprintf(message, sizeof message,
             "The batch reached its time limit of %u ms before this case had ended",
             config->batch_ms);
    while (task->job.stage == STAGE_RUN)
        job_fail_case(&task->job, RESPONSE_TIME_LIMIT, "time-limit", message);
}

static void conclude(Task *task, const Config *config) {
    PoolRun *run = &task->run;
    Text rest = buffer_text(&run->replies), frame;
    bool goes_on = true;
    for (uint32_t i = 0; goes_on && i < run->reply_count; i++)
        goes_on = protocol_take_frame(&rest, &frame) && take_reply(task, frame);
    if (goes_on)
        take_outcome(task);
    if (is_batch_over(task))
        stop_batch(task, config);
    task->job.response.usage.queue_ns += run->started_at - run->submitted_at;
    buffer_free(&run->replies);
    task->has_replies = false;
}

static void answer(Task *task) {
    job_answer(&task->job);
    buffer_free(&task->body);
    buffer_free(&task->run.replies);
}

void task_take_step(Task *task, const Config *config, Cache *cache) {
    switch (task->job.stage) {
    case STAGE_READ: read_request(task, config, cache); break;
    case STAGE_COMPILE: compile(task, config, cache); break;
    case STAGE_BIND: bind_arguments(task); break;
    case STAGE_RUN: conclude(task, config); break;
    case STAGE_ANSWER: answer(task); break;
    case STAGE_DONE: break;
    }
}

void task_refuse_as_busy(Task *task, const char *reason) {
    JOB_REFUSE(&task->job, RESPONSE_BUSY, "%s" TASK_TRY_AGAIN, reason);
}

// Room is kept for a worker's copy of the program and the arguments. The reply, which comes as the
// worker ends, may take that room over.
size_t task_size(const Task *task) {
    const Job *job = &task->job;
    size_t replies = task->run.replies.size;
    size_t copy = job->stage == STAGE_RUN ? job->program.bytecode.size + job->arguments.size : 0;
    return task->body.size + job_size(job) + (replies > copy ? replies : copy);
}

void task_free(Task *task) {
    job_free(&task->job);
    buffer_free(&task->body);
    buffer_free(&task->run.replies);
}
