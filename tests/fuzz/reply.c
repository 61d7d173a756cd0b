// Whatever a worker sends is refused, or becomes a valid answer. An input is a frame without its
// length, which a mutation would seldom get right.
#include "tests/fuzz/answer.h"

static void answer(const ProtocolReply *reply) {
    // The location in an error is the worker's word too, and need not fit the source.
    Response response = {
        .style = {.source = text_of("let é = 1 in\r\n\té / 0 // ∞\n"), .filename = "main.bagl"}};
    outcome_add_reply(&response, reply,
                      &(OutcomeFormat){answer_limits, .room = 1 << 20, .has_display = true});
    answer_require_json(&response);
    response_free(&response);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text bytes = {(const char *)data, size};
    Buffer frame = {0};
    buffer_add_u64(&frame, size);
    buffer_add(&frame, bytes);
    // The copy has no spare room after it, so that ASan sees a read of even one byte too many.
    char *exact = malloc(frame.size);
    REQUIRE(exact);
    memcpy(exact, frame.data, frame.size);
    ProtocolReply reply;
    if (protocol_read_reply((Text){exact, frame.size}, &reply))
        answer(&reply);
    free(exact);
    buffer_free(&frame);
    return 0;
}
