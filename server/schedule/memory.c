#include "server/schedule/memory.h"

#define MEGABYTES(count) ((size_t)(count) << 20)

enum {
    SMALL_SOURCE = 64 << 10,
    MEDIUM_SOURCE = 256 << 10,
    SMALL_ALLOWANCE_MB = 48,
    MEDIUM_ALLOWANCE_MB = 64,
    LARGE_ALLOWANCE_PER_BODY_BYTE = 58, // beyond the small one
    LISTINGS_MB = COMPILER_DUMP_COUNT * (COMPILER_MAX_DUMP >> 20),

    WORKER_BASE_MB = 32,
    RESULT_PER_OUTPUT_BYTE = 5,       // a value and an output, as a worker holds them
    ARGUMENT_BYTES_PER_BODY_BYTE = 8, // each byte of a .npy file may become a float
    WRITING_PER_REPLY_BYTE = 5,       // the value as text and in the answer, and its display

    HOLDING_BASE_MB = 8,
    HOLDING_AT_LEAST_MB = 64,
};

// The optimiser and the simplifier settle for less when their memory runs out, without an error
// that would bring a second try. So they get the medium allowance only where it is ample.
Allowance memory_first_allowance(const Request *request) {
    size_t size = request_source_size(request);
    switch (request->action) {
    case ACTION_CHECK:
    case ACTION_FORMAT: return size <= SMALL_SOURCE ? ALLOWANCE_SMALL : ALLOWANCE_MEDIUM;
    case ACTION_SIMPLIFY: return size <= SMALL_SOURCE ? ALLOWANCE_MEDIUM : ALLOWANCE_LARGE;
    case ACTION_RUN:
    case ACTION_COMPILE: break;
    }
    return size <= SMALL_SOURCE    ? ALLOWANCE_SMALL
           : size <= MEDIUM_SOURCE ? ALLOWANCE_MEDIUM
                                   : ALLOWANCE_LARGE;
}

size_t memory_limit_for_compiler(const Config *config, Allowance allowance) {
    switch (allowance) {
    case ALLOWANCE_SMALL: return MEGABYTES(SMALL_ALLOWANCE_MB);
    case ALLOWANCE_MEDIUM: return MEGABYTES(MEDIUM_ALLOWANCE_MB);
    case ALLOWANCE_LARGE: break;
    }
    return MEGABYTES(SMALL_ALLOWANCE_MB + LARGE_ALLOWANCE_PER_BODY_BYTE * config->body_mb);
}

// Beside the work itself, a compilation's names and bytecode take up to a quarter as much again.
uint32_t memory_places_to_borrow(const Config *config) {
    size_t needed =
        memory_limit_for_compiler(config, ALLOWANCE_LARGE) / 4 * 5 + MEGABYTES(LISTINGS_MB);
    size_t worker = MEGABYTES(config->memory_mb) / 4 * 5 +
                    MEGABYTES(WORKER_BASE_MB + RESULT_PER_OUTPUT_BYTE * config->output_mb);
    size_t places = (needed + worker - 1) / worker;
    return places < config->workers ? (uint32_t)places : config->workers;
}

size_t memory_of_reading(size_t input_size) {
    return JSON_MEMORY_PER_BYTE * input_size;
}

size_t memory_of_writing(const Config *config, uint64_t reply_size) {
    size_t most = MEGABYTES(config->output_mb);
    return WRITING_PER_REPLY_BYTE * (reply_size < most ? (size_t)reply_size : most);
}

size_t memory_for_data(const Config *config) {
    size_t reading = memory_of_reading(MEGABYTES(config->body_mb));
    size_t writing = memory_of_writing(config, UINT64_MAX);
    return reading > writing ? reading : writing;
}

// Any one request must fit: its body with two copies of its arguments, or with its longest reply.
size_t memory_for_holding(const Config *config) {
    size_t arguments = 2 * memory_of_arguments(config);
    size_t reply = MEGABYTES(RESULT_PER_OUTPUT_BYTE * config->output_mb);
    size_t largest =
        MEGABYTES(HOLDING_BASE_MB + config->body_mb) + (arguments > reply ? arguments : reply);
    return largest > MEGABYTES(HOLDING_AT_LEAST_MB) ? largest : MEGABYTES(HOLDING_AT_LEAST_MB);
}

size_t memory_of_arguments(const Config *config) {
    return ARGUMENT_BYTES_PER_BODY_BYTE * MEGABYTES(config->body_mb);
}
