// The WebAssembly module: a host for api/job.h that takes every stage in one thread.
//
// bagl.ts makes a new instance for each request, so little here is freed, and a trap harms no later
// request. It hands the request over as the parts of a form.
#include "playground/wasm/module.h"

#include <stdlib.h>

#include "api/job.h"
#include "base/clock.h"

// The service's defaults. Time is not limited: the page can end the thread whenever it likes.
static const Limits limits = {.memory_mb = 256, .output_mb = 8};

static Buffer parts; // an array of FormPart

// Traps if an allocation failed, which the host reports.
static void *need(void *allocated) {
    if (!allocated)
        abort();
    return allocated;
}

EXPORT(allocate) void *module_allocate(size_t size) {
    return need(calloc(1, size + 1));
}

EXPORT(add_part)
void module_add_part(const char *name, size_t name_size, const char *filename, size_t filename_size,
                     const char *bytes, size_t size) {
    FormPart *part = need(buffer_extend(&parts, sizeof *part));
    *part = (FormPart){{name, name_size}, {{filename, filename_size}, {bytes, size}}};
}

static void run_next_case(Job *job) {
    Vm *vm = need(vm_create());
    VmResult result;
    int64_t began = clock_now();
    vm_run(vm, job->program.bytecode, job_arguments(job), outcome_vm_limits(limits), &result);
    ProtocolReply reply = protocol_reply_of(&result);
    reply.run_ns = reply.cpu_ns = clock_now() - began; // a page has no clock of processor time
    vm_destroy(vm);
    job_conclude(job, &reply);
    vm_result_free(&result);
}

// Returns the answer's JSON, with a NUL after it.
EXPORT(answer) const char *module_answer(Action action) {
    static Job job;
    RequestInput input = {.action = action,
                          .body_type = BODY_FORM,
                          .parts = (const FormPart *)parts.data,
                          .part_count = parts.size / sizeof(FormPart)};
    job_read(&job, &input, limits);
    if (job.stage == STAGE_COMPILE)
        job_compile(&job, &(JobCompileSettings){0});
    if (job.stage == STAGE_BIND)
        job_bind(&job);
    while (job.stage == STAGE_RUN)
        run_next_case(&job);
    job_answer(&job);
    return need(job.answer.body.failed ? NULL : (void *)buffer_text(&job.answer.body).data);
}
