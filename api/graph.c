#include "api/graph.h"

#include "api/listing.h"
#include "api/outcome.h"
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

static void add_bindings(Response *response, const UirResult *result, size_t room) {
    response_open(response, PART_BINDINGS);
    LIST_EACH (binding, result->bindings) {
        ListedBinding listed = {binding->name, binding->type,
                                .span = source_locate(&result->source, binding->span)};
        if (!listing_add_binding(response, &listed, room))
            return;
    }
}

static void add_simplified(Response *response, UirResult *result, Limits limits) {
    Buffer *source = &response->parts[PART_SOURCE];
    source->limit = (size_t)limits.output_mb << 20;
    response_set_string(response, PART_SOURCE, &result->simplified);
    if (source->failed) {
        buffer_free(source);
        outcome_add_output_limit(response, limits);
    } else {
        buffer_printf(&response->parts[PART_OPERATIONS], "{\"before\": %u, \"after\": %u}",
                      result->operations_before, result->operations_after);
    }
}

// A run has no value, since it only passes its asserts.
void graph_examine(const Request *request, size_t memory_limit, Response *response) {
    UirLimits limits = {memory_limit, (size_t)request->limits.output_mb << 20};
    UirResult result;
    (request->action == ACTION_SIMPLIFY ? uir_simplify : uir_check)(request->program, limits,
                                                                    &result);
    for (uint32_t i = 0; i < result.diagnostics.count; i++)
        response_add_error(response, status_of(result.status), &result.diagnostics.items[i]);
    if (result.status == UIR_OK)
        json_write_string(&response->parts[PART_TYPE],
                          text_of(request->action == ACTION_RUN ? "void" : result.type));
    if (request->action == ACTION_CHECK)
        add_bindings(response, &result, limits.output_bytes);
    if (request->action == ACTION_SIMPLIFY && result.status == UIR_OK)
        add_simplified(response, &result, request->limits);
    uir_result_free(&result);
}
