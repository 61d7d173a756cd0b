#include "server/job.h"

#include "api/arguments.h"
#include "base/clock.h"
#include "bytecode/baglc.h"
#include "server/graph_job.h"
#include "server/observe/log.h"
#include "value/datum.h"

// The most bytes of a body, or of a reply, that are dealt with in a hurry.
enum { QUICK_SIZE = 8 << 10 };

enum { HEAVY_BODY = 64 << 10, BASE_MEMORY = 48 << 20, MEMORY_PER_BODY_BYTE = 58 };

// The simplifier's search can make a large graph from a small source.
bool job_is_heavy(const Job *job) {
    return job->input.body.size > HEAVY_BODY || job->kind == JOB_SIMPLIFY;
}

// For compiling or verifying. It never depends on the load, so neither does the answer.
static size_t memory_for(const Job *job) {
    return BASE_MEMORY + (job_is_heavy(job) ? MEMORY_PER_BODY_BYTE * job->body.limit : 0);
}

static void fail_internally(Job *job, const char *cause) {
    log_message("internal error on program %s: %s", job->response.hash.hex, cause);
    response_refuse(&job->response, RESPONSE_INTERNAL_ERROR, "Internal error: %s", cause);
}

static void write_run(Job *job, Text program, Text arguments) {
    Limits limits = job->request.limits;
    ProtocolRequest request = {.language = job->request.language,
                               .memory_bytes = (uint64_t)limits.memory_mb << 20,
                               .output_bytes = response_binary_limit(limits.output_mb),
                               .program = program,
                               .arguments = arguments};
    protocol_write_request(&job->run.request, &request);
    job->run.time_ms = limits.time_ms;
    if (job->run.request.failed)
        fail_internally(job, "out of memory");
    else
        job->step = JOB_EXECUTE;
}

// `type` is NULL for version 1 bytecode.
static void apply_arguments(Job *job, Arena *arena, Text bytecode, const Signature *type) {
    Arguments arguments = {.type = type};
    if (!job->request.args || arguments_read(&arguments, arena, type, job->request.args)) {
        response_set_type(&job->response, arguments.type);
        if (job->kind == JOB_RUN)
            write_run(job, bytecode, buffer_text(&arguments.data));
    } else {
        response_set_type(&job->response, type);
        response_add_argument_error(&job->response, buffer_text(&arguments.error).data);
    }
    arguments_free(&arguments);
}

// Goes on from a sound program, wherever it came from.
static void use_program(Job *job, Arena *arena, Text bytecode, const Signature *type) {
    switch (job->kind) {
    case JOB_RUN:
    case JOB_CHECK: apply_arguments(job, arena, bytecode, type); break;
    case JOB_COMPILE:
        job->answer.is_bytecode = true;
        buffer_add(&job->answer.body, bytecode);
        break;
    case JOB_SIMPLIFY: break; // it takes no Bagl
    }
}

static void add_listing(Job *job, const Baglc *file) {
    Buffer listing = {0};
    baglc_list(&listing, file);
    response_add_dump(&job->response, COMPILER_DUMP_BYTECODE, buffer_text(&listing));
    job->response.dumps.failed |= listing.failed;
    buffer_free(&listing);
}

// False if the bytes fail verification, which is the client's fault only if it sent them.
static bool use_bytecode(Job *job, Text bytecode) {
    Arena arena;
    Baglc file;
    const char *fault = arena_init(&arena, memory_for(job)) ? baglc_read(&file, &arena, bytecode)
                                                            : "there is no memory to read it";
    if (fault && job->request.is_bytecode)
        response_refuse(&job->response, RESPONSE_BAD_REQUEST, "Invalid bytecode: %s", fault);
    if (!fault && job->request.dump[COMPILER_DUMP_BYTECODE])
        add_listing(job, &file);
    if (!fault && job->kind == JOB_CHECK)
        response_add_bindings(&job->response, NULL);
    if (!fault)
        use_program(job, &arena, bytecode, file.type);
    arena_free(&arena);
    return !fault;
}

static CompilerOptions options_for(const Job *job) {
    const bool *dump = job->request.dump;
    CompilerOptions options = {.optimize = job->request.optimize, .memory_limit = memory_for(job)};
    options.list_names = job->kind == JOB_CHECK;
    options.check_only =
        job->kind == JOB_CHECK && !dump[COMPILER_DUMP_IR] && !dump[COMPILER_DUMP_BYTECODE];
    for (CompilerDump stage = 0; stage < COMPILER_DUMP_COUNT; stage++)
        options.dump[stage] = dump[stage];
    return options;
}

static void compile(Job *job, Cache *cache, const CacheKey *key) {
    CompilerOptions options = options_for(job);
    int64_t began = clock_now();
    Compilation *compilation = compiler_compile(job->request.program, &options);
    job->response.compile_ns = clock_now() - began;
    if (!compilation) {
        fail_internally(job, "out of memory");
        return;
    }
    response_add_compilation(&job->response, compilation);
    if (job->kind == JOB_CHECK)
        response_add_bindings(&job->response, compilation);
    if (compilation->diagnostics.count == 0) {
        Text bytecode = buffer_text(&compilation->bytecode);
        if (job->kind != JOB_CHECK)
            cache_add(cache, key, bytecode);
        use_program(job, &compilation->arena, bytecode, compilation->type);
    }
    compiler_free(compilation);
}

// Bindings and listings are not cached, so a request for them always compiles.
static bool use_cached(Job *job, Cache *cache, const CacheKey *key, bool hurry) {
    if (job->kind == JOB_CHECK || request_wants_dump(&job->request))
        return false;
    Buffer bytecode = {0};
    bool found = (hurry ? cache_find_recent : cache_find)(cache, key, &bytecode);
    job->response.cached = found && use_bytecode(job, buffer_text(&bytecode));
    job->missed_cache = !job->response.cached;
    buffer_free(&bytecode);
    return job->response.cached;
}

static void use_graph(Job *job) {
    if (job->kind == JOB_COMPILE)
        response_refuse(
            &job->response, RESPONSE_BAD_REQUEST,
            "With `language` \"uir\" there is no bytecode: use /check, /run or /simplify");
    else if (graph_job_prepare(job, memory_for(job)))
        write_run(job, job->request.program, text_of(""));
}

// False if there is no time for it.
static bool find_program(Job *job, Cache *cache, bool hurry) {
    const Request *request = &job->request;
    CacheKey key = cache_key(job->response.hash, request->language, request->optimize);
    bool is_graph = request->language == LANGUAGE_UIR;
    if (!is_graph && !request->is_bytecode && use_cached(job, cache, &key, hurry))
        return true;
    if (hurry)
        return false;
    if (is_graph)
        use_graph(job);
    else if (request->is_bytecode)
        use_bytecode(job, request->program);
    else
        compile(job, cache, &key);
    return true;
}

static bool read_request(Job *job, Limits most) {
    Request *request = &job->request;
    job->input.expects_uir = job->kind == JOB_SIMPLIFY;
    if (!request_read(request, &job->input, most, &job->response))
        return false;
    job->response.hash = digest_of(request->program);
    job->response.style = (DiagnosticStyle){
        .source = request->is_bytecode ? text_of("") : request->program,
        .filename = request->filename,
    };
    return true;
}

static size_t input_size(const RequestInput *input) {
    size_t size = input->body.size;
    for (size_t i = 0; i < input->query_count; i++)
        size += input->query[i].value.size;
    return size;
}

// A job never waits with a tree of JSON, whose size the budget does not know: it reads it again.
void job_prepare(Job *job, Cache *cache, Limits most, bool hurry) {
    if (hurry && input_size(&job->input) > QUICK_SIZE)
        return;
    if (read_request(job, most) && !find_program(job, cache, hurry)) {
        request_free(&job->request);
        return;
    }
    request_drop_args(&job->request);
    if (job->step == JOB_PREPARE)
        job->step = JOB_ANSWER;
}

// A tensor without elements takes a few bytes here, but can have any number of empty rows in JSON.
static bool has_empty_tensor(Text value) {
    Reader reader = reader_of(value);
    for (Datum datum; reader.rest.size && datum_read(&reader, &datum);)
        if (datum.kind == DATUM_TENSOR && datum.bytes.size == 0)
            return true;
    return false;
}

// False if there is no time for it.
static bool use_reply(Job *job, bool hurry) {
    ProtocolReply reply;
    if (hurry && job->run.reply.size > QUICK_SIZE)
        return false;
    if (!protocol_read_reply(buffer_text(&job->run.reply), &reply))
        fail_internally(job, "the worker's reply is malformed");
    else if (reply.status == VM_BAD_INPUT && !job->request.is_bytecode)
        fail_internally(job, "the worker refused the compiled program");
    else if (hurry && has_empty_tensor(reply.value))
        return false;
    else
        response_add_reply(&job->response, &reply, job->request.limits);
    return true;
}

void job_conclude(Job *job, bool hurry) {
    const PoolRun *run = &job->run;
    if (hurry && job->response.dumps.size > QUICK_SIZE)
        return;
    switch (run->outcome) {
    case POOL_REPLIED:
        if (!use_reply(job, hurry))
            return;
        break;
    case POOL_TIMED_OUT: response_add_time_limit(&job->response, job->request.limits); break;
    case POOL_CANCELLED: job_refuse_as_busy(job, "The run was cancelled"); break;
    case POOL_UNAVAILABLE: job_refuse_as_busy(job, "No worker can be started"); break;
    case POOL_WORKER_FAILED: fail_internally(job, "the worker died before it replied"); break;
    }
    job->response.queue_ns += run->started_at - run->submitted_at;
    job->response.run_ns = run->finished_at - run->started_at;
    job->step = JOB_ANSWER;
}

void job_refuse_as_busy(Job *job, const char *reason) {
    response_refuse(&job->response, RESPONSE_BUSY, "%s; try again shortly", reason);
    job->step = JOB_ANSWER;
}

// A program that came in JSON is held as a string too, and may be once more, decoded.
size_t job_size(const Job *job) {
    const Request *request = &job->request;
    size_t copies = request->program.data == job->body.data ? 0 : request->program.size;
    return job->body.size + copies + 2 * request->decoded.size + job->run.request.size +
           job->run.reply.size + response_size(&job->response) + job->answer.body.size;
}

static void free_workings(Job *job) {
    buffer_free(&job->body);
    request_free(&job->request);
    buffer_free(&job->run.request);
    buffer_free(&job->run.reply);
    response_free(&job->response);
}

void job_answer(Job *job) {
    ResponseStatus status = job->response.status;
    bool unprocessable = job->kind == JOB_COMPILE && status == RESPONSE_COMPILE_ERROR;
    job->answer.http_status = unprocessable ? 422 : response_http_status(status);
    job->answer.is_bytecode &= status == RESPONSE_OK;
    if (!job->answer.is_bytecode) {
        buffer_free(&job->answer.body);
        response_write(&job->answer.body, &job->response);
    }
    free_workings(job);
}

void job_free(Job *job) {
    free_workings(job);
    buffer_free(&job->answer.body);
}
