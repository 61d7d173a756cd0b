// Answers as JSON text, from replies that no honest worker need have sent.
#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <string.h>

#include "api/outcome.h"
#include "value/datum.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})

enum { MEGABYTE = 1 << 20 };

// The answer, as a strict parser reads it.
static json_t *answer_to(ProtocolReply reply) {
    Response response = {.style = {.source = text_of("1 / 0"), .filename = "main.bagl"}};
    Buffer text = {0};
    outcome_add_reply(&response, &reply, &(OutcomeFormat){.room = MEGABYTE, .has_display = true});
    response_write(&text, &response);
    json_t *answer =
        json_loadb(text.data, text.size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(answer);
    buffer_free(&text);
    response_free(&response);
    return answer;
}

static json_t *answer_with(Datum datum) {
    Buffer value = {0};
    datum_write(&value, &datum);
    json_t *answer = answer_to((ProtocolReply){.value = buffer_text(&value)});
    buffer_free(&value);
    return answer;
}

static void assert_member(const json_t *object, const char *key, Text expected) {
    const json_t *string = json_object_get(object, key);
    assert_true(
        text_equal((Text){json_string_value(string), json_string_length(string)}, expected));
}

static void expect_status(json_t *answer, const char *status) {
    assert_member(answer, "status", text_of(status));
    json_decref(answer);
}

TEST(any_bytes_become_a_valid_string) {
    Text bytes = BYTES("\"\\\n\0\x7F é \xC3 \xED\xA0\x80");
    json_t *answer = answer_with((Datum){.kind = DATUM_STRING, .bytes = bytes});
    assert_member(answer, "value", BYTES("\"\\\n\0\x7F é \uFFFD \uFFFD\uFFFD\uFFFD"));
    assert_member(answer, "type", text_of("string"));
    expect_status(answer, "ok");
}

TEST(floats_read_back_exactly) {
    static const double values[] = {0.1 + 0.2, -0.0, 3, 1e16, 5e-324, 1.7976931348623157e308};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        json_t *answer = answer_with((Datum){.kind = DATUM_FLOAT, .real = values[i]});
        const json_t *value = json_object_get(answer, "value");
        double got = json_real_value(value);
        assert_true(json_is_real(value));
        assert_memory_equal(&got, &values[i], sizeof got);
        json_decref(answer);
    }
    json_t *answer = answer_with((Datum){.kind = DATUM_FLOAT, .real = -INFINITY});
    assert_member(answer, "value", text_of("-inf"));
    json_decref(answer);
}

TEST(the_output_limit_counts_json_text) {
    static char letters[MEGABYTE];
    memset(letters, 'a', sizeof letters);
    Datum string = {.kind = DATUM_STRING, .bytes = {letters, MEGABYTE - 2}};
    expect_status(answer_with(string), "ok");
    letters[0] = '\n';
    expect_status(answer_with(string), "output_limit");
    expect_status(answer_to((ProtocolReply){.value = BYTES("\0"), .output = string.bytes}),
                  "output_limit");
}

TEST(endless_empty_rows_reach_the_output_limit) {
    Datum rows = {.kind = DATUM_TENSOR, .shape = {2, {INT64_MAX, 0}}};
    expect_status(answer_with(rows), "output_limit");
}

TEST(an_error_may_point_outside_the_source) {
    json_t *answer = answer_to((ProtocolReply){.status = VM_RUNTIME_ERROR,
                                               .code = text_of("\xFF"),
                                               .message = text_of("100%s \""),
                                               .location = {{9, 9, UINT32_MAX}, {1, 1, 3}}});
    assert_member(json_array_get(json_object_get(answer, "diagnostics"), 0), "message",
                  text_of("100%s \""));
    expect_status(answer, "runtime_error");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_become_a_valid_string),
        cmocka_unit_test(floats_read_back_exactly),
        cmocka_unit_test(the_output_limit_counts_json_text),
        cmocka_unit_test(endless_empty_rows_reach_the_output_limit),
        cmocka_unit_test(an_error_may_point_outside_the_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
