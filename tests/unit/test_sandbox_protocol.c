// Frames between the daemon and a worker, whole and damaged.
#include <setjmp.h>
#include <string.h>

#include "sandbox/protocol.h"
#include "value/datum.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})

#define A_BOOL BYTES("\1\1")

static bool is_accepted(ProtocolReply reply) {
    Buffer frame = {0};
    protocol_write_reply(&frame, &reply);
    bool accepted = protocol_read_reply(buffer_text(&frame), &reply);
    buffer_free(&frame);
    return accepted;
}

TEST(a_request_reads_back) {
    Buffer frame = {0};
    ProtocolRequest sent = {LANGUAGE_BAGL, 1ULL << 40, 7, 6, 5000, 20, BYTES("BAGL\0"), A_BOOL},
                    got;
    protocol_write_request_head(&frame, &sent);
    buffer_add(&frame, sent.program);
    buffer_add(&frame, sent.cases);
    assert_true(protocol_read_request(buffer_text(&frame), &got));
    assert_int_equal(got.memory_bytes, sent.memory_bytes);
    assert_int_equal(got.output_bytes, sent.output_bytes);
    assert_true(text_equal(got.program, sent.program));
    assert_true(text_equal(got.cases, sent.cases));
    assert_int_equal(got.cpu_ms, sent.cpu_ms);
    buffer_free(&frame);
}

TEST(a_reply_reads_back_only_when_it_is_whole) {
    Buffer frame = {0};
    VmResult result = {.status = VM_RUNTIME_ERROR,
                       .code = "division-by-zero",
                       .message = "Division by zero",
                       .location = {{2, 3, 10}, {2, 9, 16}, 3},
                       .calls = {{{4, 1, 30}, {4, 2, 31}, 1}},
                       .call_count = 1};
    ProtocolReply sent = protocol_reply_of(&result), got;
    protocol_write_reply(&frame, &sent);
    assert_true(protocol_read_reply(buffer_text(&frame), &got));
    assert_int_equal(got.status, VM_RUNTIME_ERROR);
    assert_true(text_equal(got.code, text_of(result.code)));
    assert_true(text_equal(got.message, text_of(result.message)));
    assert_memory_equal(&got.location, &result.location, sizeof(Location));
    assert_int_equal(got.call_count, 1);
    assert_memory_equal(got.calls, result.calls, sizeof(Location));

    for (size_t size = 0; size < frame.size; size++)
        assert_false(protocol_read_reply((Text){frame.data, size}, &got));
    buffer_add_char(&frame, 0);
    assert_false(protocol_read_reply(buffer_text(&frame), &got));
    buffer_free(&frame);
}

TEST(a_success_holds_exactly_one_value) {
    assert_true(is_accepted((ProtocolReply){.value = A_BOOL}));
    assert_false(is_accepted((ProtocolReply){.status = VM_OK}));
    assert_false(is_accepted((ProtocolReply){.value = BYTES("\1\1\1\1")}));
    assert_false(is_accepted((ProtocolReply){.value = BYTES("\6\0\0\0\2\0")}));
    assert_false(is_accepted((ProtocolReply){.status = VM_MEMORY_LIMIT, .value = A_BOOL}));
}

TEST(a_reply_keeps_within_its_bounds) {
    static const char filler[VM_MESSAGE_SIZE];
    assert_true(is_accepted((ProtocolReply){.status = VM_BAD_INPUT}));
    assert_false(is_accepted((ProtocolReply){.status = VM_BAD_INPUT + 1}));
    assert_false(is_accepted((ProtocolReply){.value = A_BOOL, .message = {filler, sizeof filler}}));
    assert_false(
        is_accepted((ProtocolReply){.value = A_BOOL, .code = {filler, PROTOCOL_CODE_SIZE}}));

    Buffer deep = {0};
    for (int depth = 0; depth <= DATUM_MAX_DEPTH; depth++)
        datum_write(&deep, &(Datum){.kind = DATUM_TUPLE, .count = 1});
    buffer_add(&deep, A_BOOL);
    assert_false(is_accepted((ProtocolReply){.value = buffer_text(&deep)}));
    buffer_free(&deep);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_reads_back),
        cmocka_unit_test(a_reply_reads_back_only_when_it_is_whole),
        cmocka_unit_test(a_success_holds_exactly_one_value),
        cmocka_unit_test(a_reply_keeps_within_its_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
