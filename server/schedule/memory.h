// How much memory each kind of work may take, in bytes. docs/operations.md adds these up to the
// daemon's worst case, so a change here changes that page.
#pragma once

#include "api/request.h"
#include "server/config.h"

// A compilation gets one of three limits. Which one depends on the source and on what is to be done
// with it, but never on the load or on the arguments. So the same request gets the same answer.
typedef enum {
    ALLOWANCE_SMALL,
    ALLOWANCE_MEDIUM, // a source that runs out of it is compiled again with the next
    ALLOWANCE_LARGE,  // is borrowed from the workers, who stand still meanwhile
} Allowance;

Allowance memory_first_allowance(const Request *request);
size_t memory_limit_for_compiler(const Config *config, Allowance allowance);
// How many workers' places hold as much memory as a compilation with the large allowance may take.
uint32_t memory_places_to_borrow(const Config *config);

// For reading a request of this size, or its arguments; for writing a reply of this size as JSON;
// and for all such work in progress.
size_t memory_of_reading(size_t input_size);
size_t memory_of_writing(const Config *config, uint64_t reply_size);
size_t memory_for_data(const Config *config);

// For what requests hold between steps. See budget.h.
size_t memory_for_holding(const Config *config);

// The most that a request's arguments take as data.
size_t memory_of_arguments(const Config *config);
