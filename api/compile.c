// A job's compile stage. Source, given bytecode and a cached record all end as a Program.
#include "api/graph.h"
#include "api/job.h"
#include "api/libraries.h"
#include "api/listing.h"
#include "base/clock.h"
#include "bytecode/baglc.h"
#include "compiler/compiler.h"

static size_t room_of(const Job *job) {
    return (size_t)job->request.limits.output_mb << 20;
}

static void run_out_of_memory(Job *job) {
    JOB_REFUSE(job, RESPONSE_INTERNAL_ERROR, "Internal error: out of memory");
}

// Reads the job's record, and moves on to the next stage. Returns false if it cannot be read.
static bool open_record(Job *job) {
    if (job->record.failed || !program_read(&job->program, &job->arena, buffer_text(&job->record)))
        return false;
    job->response.style.files = job->program.files;
    job->stage = job->request.action == ACTION_COMPILE ? STAGE_ANSWER : STAGE_BIND;
    return true;
}

bool job_can_adopt(const Job *job) {
    const Request *request = &job->request;
    return request->language == LANGUAGE_BAGL && !request->is_bytecode &&
           (request->action == ACTION_RUN || request->action == ACTION_COMPILE) &&
           !request_wants_dump(request);
}

bool job_has_record(const Job *job) {
    return job->program.bytecode.size && !job->request.is_bytecode;
}

bool job_adopt(Job *job, Buffer *record) {
    job->record = *record;
    *record = (Buffer){0};
    job->response.cached = open_record(job);
    if (!job->response.cached) {
        job->program = (Program){0};
        buffer_free(&job->record);
    }
    LIST_EACH (warning, job->program.warnings)
        response_add_warning(&job->response, warning);
    return job->response.cached;
}

static void list_bytecode(Job *job, const JobCompileSettings *settings, const Baglc *file) {
    Buffer listing = {0};
    baglc_list(&listing, file);
    if (settings->on_listed && !listing.failed)
        settings->on_listed(settings->host, buffer_text(&listing));
    listing_add_dump(&job->response, response_dump_name(COMPILER_DUMP_BYTECODE),
                     buffer_text(&listing), room_of(job));
    job->response.parts[PART_DUMP].failed |= listing.failed;
    buffer_free(&listing);
}

static void verify_bytecode(Job *job, const JobCompileSettings *settings, size_t memory_limit) {
    Arena arena;
    Baglc file;
    const char *fault = arena_init(&arena, memory_limit)
                            ? baglc_read(&file, &arena, job->request.program)
                            : "there is no memory to read it";
    job->was_too_complex = arena.exhausted;
    if (fault) {
        JOB_REFUSE(job, RESPONSE_BAD_REQUEST, "Invalid bytecode: %s", fault);
    } else {
        if (job->request.dump[COMPILER_DUMP_BYTECODE])
            list_bytecode(job, settings, &file);
        if (job->request.action == ACTION_CHECK)
            response_open(&job->response, PART_BINDINGS);
        buffer_add(&job->record, job->request.program);
        program_write(&job->record, file.type, NULL);
        if (!open_record(job))
            run_out_of_memory(job);
    }
    arena_free(&arena);
}

// Lets the host see the compilation, and adds its errors and warnings. Returns false if it failed.
static bool report(Job *job, const JobCompileSettings *settings, const Compilation *compilation) {
    Response *response = &job->response;
    if (!compilation) {
        run_out_of_memory(job);
        return false;
    }
    if (settings->on_compiled)
        settings->on_compiled(settings->host, compilation);
    response->style.files = compilation->files;
    for (uint32_t i = 0; i < compilation->diagnostics.count; i++) {
        const Diagnostic *error = &compilation->diagnostics.items[i];
        response_add_error(response, RESPONSE_COMPILE_ERROR, error);
        job->was_too_complex |= strcmp(error->code, "too-complex") == 0;
    }
    for (uint32_t i = 0; i < compilation->warnings.count; i++)
        response_add_warning(response, &compilation->warnings.items[i]);
    response->style.files = (SourceFiles){0};
    return compilation->diagnostics.count == 0;
}

static void format(Job *job, const JobCompileSettings *settings, size_t memory_limit) {
    Buffer formatted = {.limit = room_of(job)};
    Compilation *compilation = compiler_format(job->request.program, memory_limit, &formatted);
    if (report(job, settings, compilation))
        response_set_string(&job->response, PART_SOURCE, &formatted);
    buffer_free(&formatted);
    compiler_free(compilation);
}

static CompilerOptions options_for(Job *job, const JobCompileSettings *settings) {
    Request *request = &job->request;
    bool is_check = request->action == ACTION_CHECK;
    CompilerOptions options = {
        .optimize = request->optimize,
        .check_only =
            is_check && !request->dump[COMPILER_DUMP_IR] && !request->dump[COMPILER_DUMP_BYTECODE],
        .list_names = is_check,
        .memory_limit = settings->memory_limit,
        .cancel = settings->cancel,
        .expect_type = request->expect_type,
        .host = settings->read_library ? settings->host : &request->files,
        .read_library = settings->read_library ? settings->read_library : libraries_read,
        .allow_library = settings->allow_library,
    };
    memcpy(options.dump, request->dump, sizeof options.dump);
    return options;
}

static void add_listings(Job *job, const Compilation *compilation) {
    for (CompilerDump dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        if (compilation->dumps[dump].size)
            listing_add_dump(&job->response, response_dump_name(dump),
                             buffer_text(&compilation->dumps[dump]), room_of(job));
    if (job->request.action == ACTION_CHECK)
        listing_add_names(&job->response, compilation, room_of(job));
}

static void compile_source(Job *job, const JobCompileSettings *settings) {
    CompilerOptions options = options_for(job, settings);
    Compilation *compilation = compiler_compile(job->request.program, &options);
    bool is_sound = report(job, settings, compilation);
    if (!compilation)
        return;
    response_set_type(&job->response, compilation->type);
    add_listings(job, compilation);
    if (is_sound) {
        job->record = compilation->bytecode;
        compilation->bytecode = (Buffer){0};
        program_write(&job->record, compilation->type, compilation);
        if (!open_record(job))
            run_out_of_memory(job);
    }
    compiler_free(compilation);
}

void job_compile(Job *job, const JobCompileSettings *settings) {
    const Request *request = &job->request;
    size_t memory_limit = settings->memory_limit ? settings->memory_limit : COMPILER_DEFAULT_MEMORY;
    int64_t began = clock_now();
    job->stage = STAGE_ANSWER; // unless the work below yields a program to go on with
    if (request->is_bytecode) {
        verify_bytecode(job, settings, memory_limit);
    } else if (request->action == ACTION_FORMAT) {
        format(job, settings, memory_limit);
    } else if (request->language == LANGUAGE_UIR) {
        graph_examine(request, memory_limit, &job->response);
        job->was_too_complex = job->response.status == RESPONSE_MEMORY_LIMIT;
        if (request->action == ACTION_RUN && job->response.status == RESPONSE_OK)
            job->stage = STAGE_BIND;
    } else {
        compile_source(job, settings);
    }
    if (!request->is_bytecode)
        job->response.usage.compile_ns += clock_now() - began;
    if (job->was_too_complex && settings->can_retry) {
        response_free(&job->response);
        job->response.status = RESPONSE_OK;
        job->was_too_complex = false;
        job->stage = STAGE_COMPILE;
    }
}
