// bagl-worker: the fork server, and in each of its children, one run of one program.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "sandbox/protocol.h"
#include "sandbox/sanitizer.h"
#include "sandbox/worker/fork_server.h"
#include "uir/uir.h"
#include "value/datum.h"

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

static bool send_all(Text bytes) {
    while (bytes.size) {
        ssize_t sent = write(PROTOCOL_FD, bytes.data, bytes.size);
        if (sent <= 0)
            return false;
        bytes = (Text){bytes.data + sent, bytes.size - (size_t)sent};
    }
    return true;
}

static bool write_result(const VmResult *result, Buffer *out) {
    ProtocolReply reply = protocol_reply_of(result);
    protocol_write_reply(out, &reply);
    return !out->failed;
}

static bool run_bagl(const ProtocolRequest *request, Buffer *out) {
    Vm *vm = vm_create();
    if (!vm)
        return false;
    VmLimits limits = {.memory_bytes = request->memory_bytes,
                       .output_bytes = request->output_bytes};
    VmResult result;
    vm_run(vm, request->program, request->arguments, limits, &result);
    return write_result(&result, out);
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

// A graph whose asserts all hold has the value unit.
static bool run_uir(const ProtocolRequest *request, Buffer *out) {
    UirResult graph;
    UirStatus status = uir_run(request->program, (UirLimits){request->memory_bytes, 0}, &graph);
    VmResult result = {.status = status_of(status), .peak_memory = graph.peak_memory};
    if (status == UIR_OK) {
        datum_write(&result.value, &(Datum){.kind = DATUM_UNIT});
    } else {
        const Diagnostic *error = &graph.diagnostics.items[0];
        result.code = status == UIR_ASSERT_FAILED ? PROTOCOL_ASSERT_FAILED : error->code;
        result.location = error->location;
        snprintf(result.message, sizeof result.message, "%s", error->message);
    }
    return write_result(&result, out);
}

static bool run(const ProtocolRequest *request, Buffer *out) {
    switch (request->language) {
    case LANGUAGE_BAGL: return run_bagl(request, out);
    case LANGUAGE_UIR: return run_uir(request, out);
    case LANGUAGE_COUNT: break;
    }
    return false;
}

// Nothing is freed: the process ends as soon as this returns.
static int serve_one_request(void) {
    Buffer frame = {0}, out = {0};
    ProtocolProgress progress;
    do
        progress = protocol_receive(PROTOCOL_FD, &frame);
    while (progress == PROTOCOL_PARTIAL);
    if (progress == PROTOCOL_CLOSED)
        return EXIT_SUCCESS; // the daemon had no work for us
    ProtocolRequest request;
    bool served = protocol_read_request(buffer_text(&frame), &request) && run(&request, &out) &&
                  send_all(buffer_text(&out));
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void) {
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD);
    mallopt(M_TRIM_THRESHOLD, TRIM_THRESHOLD);
    mallopt(M_TOP_PAD, HEAP_PADDING);
    void *volatile block = malloc(HEAP_PADDING);
    free(block);
    int status = fork_server_run(serve_one_request);
    if (status != EXIT_SUCCESS)
        fputs("bagl-worker: this program is started by bagld, not by hand\n", stderr);
    return status;
}
