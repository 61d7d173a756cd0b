// The check that the daemon's two targets end with.
#pragma once

#include <jansson.h>

#include "api/outcome.h"
#include "tests/fuzz/fuzz.h"

static const Limits answer_limits = {.time_ms = 5000, .memory_mb = 256, .output_mb = 1};

// Whatever went into a response, it is one JSON object in UTF-8 that holds its own status.
static inline void answer_require_json(const Response *response) {
    Buffer text = {0};
    response_write(&text, response);
    REQUIRE(!text.failed);
    json_error_t error;
    json_t *answer =
        json_loadb(text.data, text.size,
                   JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
    // The deepest value that a worker may send is one level more than jansson reads.
    if (answer || json_error_code(&error) != json_error_stack_overflow) {
        const char *status = json_string_value(json_object_get(answer, "status"));
        REQUIRE(status && strcmp(status, response_status_name(response->status)) == 0);
    }
    json_decref(answer);
    buffer_free(&text);
}
