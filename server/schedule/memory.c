#include "server/schedule/memory.h"

#include "api/data/file.h"
#include "api/json_read.h"

enum {
    MEGABYTE = 1 << 20,
    COMPILER_BASE = 48 * MEGABYTE,
    // A source past MEMORY_SMALL_SOURCE earns this much for each byte, up to a cap that is set by
    // the largest body.
    COMPILER_PER_SOURCE_BYTE = 128,
    COMPILER_CAP_PER_BODY_BYTE = 58,
    LARGE_COMPILATIONS_AT_LEAST = 128 * MEGABYTE,
    ARGUMENT_BYTES_PER_BODY_BYTE = 5, // `0,` becomes a kind and eight bytes
    HOLDING_BASE = 48 * MEGABYTE,
    HOLDING_PER_BODY_BYTE = 9,
    HOLDING_PER_OUTPUT_BYTE = 5,
};

static size_t body_bytes(const Config *config) {
    return (size_t)config->body_mb * MEGABYTE;
}

size_t memory_limit_for_compiler(const Config *config, size_t source_size) {
    if (source_size <= MEMORY_SMALL_SOURCE)
        return COMPILER_BASE;
    size_t earned = COMPILER_PER_SOURCE_BYTE * source_size;
    size_t cap = COMPILER_CAP_PER_BODY_BYTE * body_bytes(config);
    return COMPILER_BASE + (earned < cap ? earned : cap);
}

// Its names or its bytecode may take a quarter as much again.
size_t memory_of_compilation(const Config *config, size_t source_size) {
    return memory_limit_for_compiler(config, source_size) / 4 * 5;
}

size_t memory_of_arguments(const Config *config) {
    return ARGUMENT_BYTES_PER_BODY_BYTE * body_bytes(config);
}

// The part of a worker's allowance that a compilation can have in its place.
static size_t memory_of_worker(const Config *config) {
    return (size_t)config->memory_mb * MEGABYTE / 4 * 5 + memory_of_arguments(config) +
           (size_t)config->output_mb * MEGABYTE * 8;
}

size_t memory_for_large_compilations(const Config *config) {
    size_t largest = memory_of_compilation(config, body_bytes(config));
    size_t lent = memory_of_worker(config);
    return largest > lent + LARGE_COMPILATIONS_AT_LEAST ? largest - lent
                                                        : LARGE_COMPILATIONS_AT_LEAST;
}

_Static_assert((int)DATA_MEMORY_PER_BYTE <= JSON_MEMORY_PER_BYTE, "a form's files must fit too");

size_t memory_of_reading(size_t input_size) {
    return JSON_MEMORY_PER_BYTE * input_size;
}

size_t memory_for_data(const Config *config) {
    size_t reading = memory_of_reading(body_bytes(config));
    size_t writing = (size_t)config->output_mb * MEGABYTE * 5;
    return reading > writing ? reading : writing;
}

size_t memory_for_holding(const Config *config) {
    return HOLDING_BASE + HOLDING_PER_BODY_BYTE * body_bytes(config) +
           HOLDING_PER_OUTPUT_BYTE * (size_t)config->output_mb * MEGABYTE;
}
