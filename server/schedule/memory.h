// How much memory each kind of work may take, in bytes. docs/operations.md adds these up to the
// daemon's worst case, so a change here changes that page.
#pragma once

#include "server/config.h"

enum { MEMORY_SMALL_SOURCE = 64 << 10 };

// The compiler's limit for a source of this size, with its libraries. It never depends on the load
// or on the rest of the request, and so neither does the answer.
size_t memory_limit_for_compiler(const Config *config, size_t source_size);
// The same, with what the compilation yields.
size_t memory_of_compilation(const Config *config, size_t source_size);

// For all the large compilations in progress. One that needs more than this borrows a worker's
// place, and with it that worker's memory.
size_t memory_for_large_compilations(const Config *config);

// For reading a request of this size, or its arguments; and for all such work in progress.
size_t memory_of_reading(size_t input_size);
size_t memory_for_data(const Config *config);

// For what requests hold between steps. See budget.h.
size_t memory_for_holding(const Config *config);

// The most that a request's arguments take as data.
size_t memory_of_arguments(const Config *config);
