#include "uir/uir.h"

#include <stdio.h>

#include "uir/evaluate.h"
#include "uir/simplify/simplify.h"

// Ordinary sources take less than one step for each byte.
enum { CHECK_STEPS = 1 << 24, CHECK_STEPS_PER_BYTE = 4 };

static Statement *find_out(Program *program) {
    return uir_find_statement(program, text_of("out"));
}

// An error about the source as a whole, which takes the place of any others.
static UirStatus refuse(UirResult *result, const char *code, const char *message) {
    result->diagnostics.items[0] = (Diagnostic){.code = code, .message = message};
    result->diagnostics.count = 1;
    return UIR_INVALID;
}

static UirStatus load(Text source, UirLimits limits, UirResult *result, Program *program) {
    *result = (UirResult){.diagnostics = {.arena = &result->arena, .source = &result->source},
                          .type = uir_dtype_names[DTYPE_VOID],
                          .simplified = {.limit = limits.output_bytes}};
    Budget budget = {&result->arena, CHECK_STEPS + CHECK_STEPS_PER_BYTE * (int64_t)source.size};
    *program = (Program){.graph = {.budget = budget}, .diagnostics = &result->diagnostics};
    if (!arena_init(&result->arena, limits.memory_bytes))
        return UIR_MEMORY_LIMIT;
    if (source.size > SOURCE_MAX_SIZE)
        return refuse(result, "too-complex", "The source is larger than 1 GiB");
    if (!source_init(&result->source, &result->arena, source))
        return UIR_MEMORY_LIMIT;
    uir_parse(program);
    if (result->arena.exhausted)
        return UIR_MEMORY_LIMIT;
    if (budget_is_spent(&program->graph.budget))
        return refuse(result, "too-complex", "The program takes too much work to check");
    const Statement *out = find_out(program);
    if (out && out->node)
        result->type = uir_type_name(&result->arena, out->node->type);
    return result->diagnostics.count ? UIR_INVALID : UIR_OK;
}

static void report_limit(UirResult *result, const char *code, const char *what, size_t bytes) {
    bool round = bytes % (1 << 20) == 0;
    snprintf(result->limit_message, sizeof result->limit_message,
             "The %s limit of %zu %s was exceeded", what, round ? bytes >> 20 : bytes,
             round ? "MB" : "bytes");
    refuse(result, code, result->limit_message);
}

static UirStatus conclude(UirResult *result, UirLimits limits, UirStatus status) {
    if (result->arena.exhausted)
        status = UIR_MEMORY_LIMIT;
    else if (result->simplified.failed)
        status = limits.output_bytes ? UIR_OUTPUT_LIMIT : UIR_MEMORY_LIMIT;
    if (status == UIR_MEMORY_LIMIT)
        report_limit(result, "memory-limit", "memory", limits.memory_bytes);
    if (status == UIR_OUTPUT_LIMIT)
        report_limit(result, "output-limit", "output", limits.output_bytes);
    result->peak_memory = result->arena.used;
    return result->status = status;
}

static void list_bindings(const Program *program, UirResult *result) {
    for (const Statement *at = program->first; at && !result->arena.exhausted; at = at->next) {
        Span name = {at->span.start, at->span.start + 1 + (uint32_t)at->name.size};
        if (at->node)
            LIST_PUSH(&result->arena, &result->bindings,
                      (UirBinding){at->name, uir_type_name(&result->arena, at->node->type), name});
    }
}

UirStatus uir_check(Text source, UirLimits limits, UirResult *result) {
    Program program;
    UirStatus status = load(source, limits, result, &program);
    list_bindings(&program, result);
    return conclude(result, limits, status);
}

UirStatus uir_run(Text source, UirLimits limits, UirResult *result) {
    Program program;
    UirStatus status = load(source, limits, result, &program);
    return conclude(result, limits, status == UIR_OK ? uir_evaluate(&program, result) : status);
}

static UirStatus simplify_out(Program *program, UirResult *result) {
    Statement *out = find_out(program);
    if (!out)
        return refuse(result, "missing-out", "There is no `%out` to simplify");
    if (out->node->op == UOP_ASSERT) {
        diagnostic_report(&result->diagnostics, "missing-out", out->span,
                          "`%%out` is an assert, which has no value to simplify");
        return UIR_INVALID;
    }
    result->operations_before = uir_count_statements(program, out);
    uir_simplify_graph(&program->graph, out->node, result);
    return UIR_OK;
}

UirStatus uir_simplify(Text source, UirLimits limits, UirResult *result) {
    Program program;
    UirStatus status = load(source, limits, result, &program);
    return conclude(result, limits, status == UIR_OK ? simplify_out(&program, result) : status);
}

void uir_result_free(UirResult *result) {
    buffer_free(&result->simplified);
    arena_free(&result->arena);
}
