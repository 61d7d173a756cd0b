#include "server/graph_job.h"

#include "base/clock.h"
#include "uir/uir.h"

static ResponseStatus status_of(UirStatus status) {
    switch (status) {
    case UIR_OK: return RESPONSE_OK;
    case UIR_INVALID: return RESPONSE_COMPILE_ERROR;
    case UIR_ASSERT_FAILED: return RESPONSE_ASSERT_FAILED;
    case UIR_RUNTIME_ERROR: return RESPONSE_RUNTIME_ERROR;
    case UIR_MEMORY_LIMIT: return RESPONSE_MEMORY_LIMIT;
    case UIR_OUTPUT_LIMIT: return RESPONSE_OUTPUT_LIMIT;
    }
    return RESPONSE_INTERNAL_ERROR;
}

static void add_bindings(Response *response, const UirResult *result) {
    response_add_bindings(response, NULL);
    LIST_EACH (binding, result->bindings)
        response_add_binding(response, binding->name, binding->type,
                             source_locate(&result->source, binding->span), (Location){0});
}

// A run has no value: it only passes its asserts.
static void add_result(Job *job, const UirResult *result) {
    Response *response = &job->response;
    for (uint32_t i = 0; i < result->diagnostics.count; i++)
        response_add_diagnostic(response, status_of(result->status), &result->diagnostics.items[i]);
    if (result->status == UIR_OK)
        buffer_add_string(&response->type, job->kind == JOB_RUN ? "void" : result->type);
    if (job->kind == JOB_CHECK)
        add_bindings(response, result);
    if (job->kind == JOB_SIMPLIFY && result->status == UIR_OK)
        response_add_simplified(response, buffer_text(&result->simplified),
                                result->operations_before, result->operations_after,
                                job->request.limits);
}

bool graph_job_prepare(Job *job, size_t memory_limit) {
    UirLimits limits = {memory_limit, (size_t)job->request.limits.output_mb << 20};
    UirResult result;
    int64_t began = clock_now();
    (job->kind == JOB_SIMPLIFY ? uir_simplify : uir_check)(job->request.program, limits, &result);
    job->response.compile_ns = clock_now() - began;
    add_result(job, &result);
    uir_result_free(&result);
    return job->kind == JOB_RUN && job->response.status == RESPONSE_OK;
}
