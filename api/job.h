// One request's way from its bytes to its answer's. The daemon, baglc and the WebAssembly build all
// take it, and so they give the same answers.
//
// A job goes through stages, and `stage` names the next. It knows nothing of threads, caches or
// processes: its host decides where each stage runs, and how the program is run. The simplest host
// is this loop:
//
//     job_read(&job, &input, limits);
//     if (job.stage == STAGE_COMPILE) job_compile(&job, &settings);
//     if (job.stage == STAGE_BIND) job_bind(&job);
//     while (job.stage == STAGE_RUN) {
//         vm_run(vm, job.program.bytecode, job_arguments(&job), …, &result);
//         job_conclude(&job, &reply);
//     }
//     job_answer(&job);
//
// A request with `args`, or with none, is one case. A request with `cases` is a batch of them. Any
// stage that fails puts the reason in `response`, and skips to STAGE_ANSWER.
#pragma once

#include "api/outcome.h"
#include "api/program.h"
#include "api/request.h"

// The most that the types of a program and of its cases may take.
enum { JOB_TYPES_MEMORY = 32 << 20 };

typedef enum {
    STAGE_READ,    // job_read or job_start
    STAGE_COMPILE, // job_compile or job_adopt
    STAGE_BIND,    // job_bind
    STAGE_RUN,     // the host runs the next case, and then calls job_conclude or job_fail_case
    STAGE_ANSWER,  // job_answer
    STAGE_DONE,
} JobStage;

// One set of arguments, after job_bind.
typedef struct {
    const Signature *type; // of the result; NULL if the program states none
    const char *misfit;    // why the arguments do not fit the program, or NULL if they do
    size_t end;            // where its bytes end in the job's `arguments`
} JobCase;

typedef struct {
    unsigned http_status;
    bool is_bytecode; // otherwise it is JSON
    Buffer body;      // it has failed if memory ran out
} JobAnswer;

// A job starts zeroed, must not be moved, and ends with job_free. One thread uses it at a time.
typedef struct {
    JobStage stage;
    Arena arena;
    Request request;

    Buffer record; // the bytes that `program` was read from
    Program program;

    Buffer arguments; // for each case that fits, one datum: the tuple of its arguments
    JobCase *cases;
    size_t case_count, next_case;
    bool is_batch;
    bool was_too_complex;               // compiling reached a limit of the compiler's
    LIST(Diagnostic) argument_warnings; // the ones that job_bind gave

    Response response;
    JobAnswer answer;
} Job;

// The input must outlive the job. `most` holds the host's limits.
void job_read(Job *job, const RequestInput *input, Limits most);
// Starts from a request that the host has made, and whose parts it owns.
void job_start(Job *job, const Request *request);

typedef struct {
    size_t memory_limit;       // or 0 for the compiler's default
    bool can_retry;            // if that limit is reached, the job stays at STAGE_COMPILE
    const atomic_bool *cancel; // or NULL
    bool allow_library;        // the source may be a library, as for `baglc --check`

    void *host;                        // for the callbacks, each of which may be NULL
    CompilerReadLibrary *read_library; // without it, libraries come from the request's `files`
    // These show a host what it needs to report in text, before that is freed.
    void (*on_compiled)(void *host, const Compilation *compilation);
    void (*on_listed)(void *host, Text listing_of_given_bytecode);
} JobCompileSettings;

// Compiles, checks, formats or simplifies the source, or verifies the bytecode that was given. It
// needs a stack of COMPILER_STACK_SIZE.
void job_compile(Job *job, const JobCompileSettings *settings);

// Whether a record is all that this job needs of the compiler, and whether job_compile has left one
// in `record` that could serve another job with the same source, libraries and options.
bool job_can_adopt(const Job *job);
bool job_has_record(const Job *job);
// Takes such a record in place of compiling. It empties the buffer, and returns false if the record
// is malformed.
bool job_adopt(Job *job, Buffer *record);

// Reads the arguments of every case by the program's type.
void job_bind(Job *job);

// The arguments of the next case, or of any that fits, as vm_run takes them.
Text job_arguments(const Job *job);
Text job_case_arguments(const Job *job, size_t index);
// What a worker needs to run the next case, and as many after it as fit in `most_bytes` of
// arguments. `count` receives the number of replies to expect.
ProtocolRequest job_next_runs(const Job *job, size_t most_bytes, uint32_t *count);

// Each of these two settles the next case. The second is for a case that has no reply.
void job_conclude(Job *job, const ProtocolReply *reply);
void job_fail_case(Job *job, ResponseStatus status, const char *code, const char *message);

// Gives the job up, whatever its stage.
#define JOB_REFUSE(job, ...) \
    (response_refuse(&(job)->response, __VA_ARGS__), (job)->stage = STAGE_ANSWER)

// Writes `answer`, and frees all the rest but the response's status, hash and usage.
void job_answer(Job *job);

// The bytes that the job holds.
size_t job_size(const Job *job);
void job_free(Job *job);
