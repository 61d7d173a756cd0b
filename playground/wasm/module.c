// The WebAssembly module: the service's steps from a program to its JSON answer, in one thread.
//
// bagl.ts makes a new instance for each request, so nothing here is freed, and a trap harms no
// later request.
#include <stdlib.h>

#include "api/arguments.h"
#include "api/response.h"
#include "playground/wasm/module.h"

// The service's defaults. Time is not limited: the page can end the thread whenever it likes.
static const Limits limits = {.memory_mb = 256, .output_mb = 8};

IMPORT(now_ms) double host_now_ms(void);

static int64_t now_ns(void) {
    return (int64_t)(host_now_ms() * 1e6);
}

static void execute(Response *response, Text bytecode, Text arguments) {
    VmLimits most = {.memory_bytes = (size_t)limits.memory_mb << 20,
                     .output_bytes = response_binary_limit(limits.output_mb)};
    VmResult result;
    int64_t began = now_ns();
    vm_run(module_need(vm_create()), bytecode, arguments, most, &result);
    response->run_ns = now_ns() - began;
    ProtocolReply reply = protocol_reply_of(&result);
    response_add_reply(response, &reply, limits);
}

static void apply(Response *response, Compilation *program, const json_t *args, bool run) {
    Arguments arguments = {.type = program->type};
    if (args && !arguments_read(&arguments, &program->arena, program->type, args)) {
        response_add_argument_error(response, buffer_text(&arguments.error).data);
        return;
    }
    response_set_type(response, arguments.type);
    if (run)
        execute(response, buffer_text(&program->bytecode), buffer_text(&arguments.data));
}

EXPORT(allocate) void *module_allocate(size_t size) {
    return module_need(calloc(1, size + 1));
}

// Does what /run or /check does, and returns the JSON with a NUL after it. `dumps` has a bit for
// each CompilerDump, and `args` may be NULL.
EXPORT(answer)
const char *module_answer(const char *source, size_t size, const json_t *args, bool run,
                          bool optimize, unsigned dumps) {
    CompilerOptions options = {
        .optimize = optimize, .list_names = !run, .check_only = !run && !dumps};
    for (CompilerDump stage = 0; stage < COMPILER_DUMP_COUNT; stage++)
        options.dump[stage] = dumps >> stage & 1;
    Response response = {.style = {.source = {source, size}, .filename = "main.bagl"}};
    int64_t began = now_ns();
    Compilation *compilation = module_need(compiler_compile(response.style.source, &options));
    response.compile_ns = now_ns() - began;

    response_add_compilation(&response, compilation);
    if (!run)
        response_add_bindings(&response, compilation);
    if (compilation->diagnostics.count == 0)
        apply(&response, compilation, args, run);
    Buffer answer = {0};
    response_write(&answer, &response);
    return module_need(answer.failed ? NULL : (void *)buffer_text(&answer).data);
}
