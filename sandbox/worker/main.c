// bagl-worker: the fork server, and in each of its children, the runs of one request.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "native/runtime/abi.h"
#include "native/runtime/run.h"
#include "sandbox/sanitizer.h"
#include "sandbox/worker/channel.h"
#include "sandbox/worker/fork_server.h"
#include "sandbox/worker/timer.h"
#include "uir/uir.h"
#include "value/datum.h"
#include "vm/kernel/blas.h"

// Freed tensors stay in the heap, so a loop does not fault the same pages in on every turn.
enum { MMAP_THRESHOLD = 32 << 20, TRIM_THRESHOLD = 128 << 20 };
// The heap starts with room for a small run, so that its worker need not ask for more.
enum { HEAP_PADDING = 4 << 20 };

#if SANITIZED
// The environment is empty, so the options are here. The VM expects malloc to fail by returning.
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:detect_leaks=0:symbolize=0:quarantine_size_mb=16";
}
#endif

static NativeCode code; // empty unless this worker was sent some

static void load_code(int file) {
    native_load(&code, file);
}

// Returns true if machine code gave the result. The last case frees nothing, since the process ends
// with it.
static bool run_bagl(const ProtocolRequest *request, Text arguments, bool is_last,
                     VmResult *result) {
    VmLimits limits = {.memory_bytes = request->memory_bytes,
                       .output_bytes = request->output_bytes,
                       .printed_bytes = request->printed_bytes};
    if (code.start && native_run(&code, arguments, limits, result))
        return true;
    Vm *vm = vm_create();
    if (!vm)
        _exit(EXIT_FAILURE);
    vm_run(vm, request->program, arguments, limits, result);
    if (!is_last)
        vm_destroy(vm);
    return false;
}

static VmStatus status_of(UirStatus status) {
    switch (status) {
    case UIR_OK: return VM_OK;
    case UIR_INVALID: return VM_BAD_INPUT; // the daemon has checked it
    case UIR_ASSERT_FAILED:
    case UIR_RUNTIME_ERROR: return VM_RUNTIME_ERROR;
    case UIR_MEMORY_LIMIT: return VM_MEMORY_LIMIT;
    case UIR_OUTPUT_LIMIT: return VM_OUTPUT_LIMIT;
    }
    return VM_BAD_INPUT;
}

// A graph whose asserts all hold has the value unit. It is a request's only case, and is not freed.
static void run_uir(const ProtocolRequest *request, VmResult *result) {
    static UirResult graph;
    UirStatus status = uir_run(request->program, (UirLimits){request->memory_bytes, 0}, &graph);
    *result = (VmResult){.status = status_of(status), .peak_memory = graph.peak_memory};
    if (status == UIR_OK) {
        datum_write(&result->value, &(Datum){.kind = DATUM_UNIT});
    } else {
        const Diagnostic *error = &graph.diagnostics.items[0];
        result->code = status == UIR_ASSERT_FAILED ? PROTOCOL_ASSERT_FAILED : error->code;
        result->location = error->location;
        snprintf(result->message, sizeof result->message, "%s", error->message);
    }
}

static bool run_case(const ProtocolRequest *request, Text arguments, bool is_last) {
    VmResult result = {0};
    bool is_native = false;
    timer_start(request, &result.output);
    switch (request->language) {
    case LANGUAGE_BAGL: is_native = run_bagl(request, arguments, is_last, &result); break;
    case LANGUAGE_UIR: run_uir(request, &result); break;
    case LANGUAGE_COUNT: return false;
    }
    ProtocolReply reply = protocol_reply_of(&result);
    reply.is_native = is_native;
    timer_stop(&reply);
    bool is_sent = channel_send_reply(&reply);
    if (!is_last)
        vm_result_free(&result);
    return is_sent;
}

static int serve_one_request(void) {
    ProtocolRequest request;
    if (!channel_receive_request(&request))
        return EXIT_SUCCESS; // the daemon had no work for us
    for (Text arguments; protocol_take_case(&request.cases, &arguments);)
        if (!run_case(&request, arguments, request.cases.size == 0))
            break; // the daemon has ended the stretch, which is no failure of ours
    return EXIT_SUCCESS;
}

int main(void) {
    blas_switch_kernels();
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD);
    mallopt(M_TOP_PAD, HEAP_PADDING);
    void *volatile block = malloc(HEAP_PADDING);
    free(block);
    timer_prepare();
    native_stamp(); // which is slow to work out, so workers inherit it
    fork_server_accept_code(load_code);
    return fork_server_run(serve_one_request);
}
