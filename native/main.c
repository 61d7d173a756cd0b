// bagl-native: a fork server like bagl-worker, and as closely confined. Each of its children takes
// one order (api/order.h), and replies with machine code.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "api/order.h"
#include "native/compile.h"
#include "sandbox/worker/channel.h"
#include "sandbox/worker/filter.h"
#include "sandbox/worker/fork_server.h"
#include "sandbox/worker/timer.h"
#include "value/datum.h"

enum { HEAP_STEP = 4 << 20, NICENESS = 5 };

static const char *fill_order(Text bytes, Buffer *block, Buffer *assembly) {
    Arena arena;
    Order order;
    if (!arena_init(&arena, ORDER_MAX_SOURCE) || !order_read(&order, &arena, bytes))
        return "the order is malformed";
    NativeSource source = {order.source, order_options(&order), order.forms};
    return native_compile(&source, block, order.wants_assembly ? assembly : NULL);
}

// Nothing is freed: the process ends as soon as this returns.
static int serve_one_order(void) {
    ProtocolRequest request;
    if (!channel_receive_request(&request))
        return EXIT_SUCCESS;
    timer_start(&request, &(Buffer){0}); // a compiler prints nothing
    Buffer block = {0}, assembly = {0}, value = {0};
    const char *refusal = fill_order(request.program, &block, &assembly);
    datum_write(&value, &(Datum){DATUM_STRING, .bytes = buffer_text(&block)});
    ProtocolReply reply = {.value = buffer_text(&value), .output = buffer_text(&assembly)};
    if (reply.output.size > COMPILER_MAX_DUMP)
        reply.output.size = COMPILER_MAX_DUMP;
    if (refusal)
        reply = (ProtocolReply){VM_RUNTIME_ERROR, .code = text_of("no-code"),
                                .message = text_of(refusal)};
    timer_stop(&reply);
    return channel_send_reply(&reply) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(void) {
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_TRIM_THRESHOLD, 16 * HEAP_STEP);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS); // runs come first
    timer_prepare();
    filter_suit_compiler();
    if (!native_prepare()) {
        fputs("bagl-native: this LLVM cannot make code for this processor\n", stderr);
        return EXIT_FAILURE;
    }
    return fork_server_run(serve_one_order);
}
