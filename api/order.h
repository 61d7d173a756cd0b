// An *order* is all that bagl-native is told: a program, and the forms of its arguments. It holds
// nothing else of a request, so code that is made for one client serves any other.
#pragma once

#include "api/job.h"
#include "sandbox/protocol.h"

enum {
    ORDER_MAX_SOURCE = 512 << 10, // with its libraries; a larger program is only interpreted
    ORDER_MAX_REPLY = 8 << 20,    // of the code and its assembly together
    // The interpreter has a run to itself for this long, so a short run pays nothing for the tier.
    ORDER_DELAY_MS = 4,
};

// Which library an import found, where that does not follow from the names alone.
typedef struct {
    Text importer, path, name;
} OrderLink;

typedef struct {
    Text source, expect_type;
    SourceFiles files;
    LIST(OrderLink) links;
    bool optimize, wants_assembly;
    Text forms; // see value/forms.h
} Order;

// The tier that a job is run in. Unoptimised code is what others are compared with, so `auto`
// leaves it to the interpreter.
Tier order_tier(Tier asked, bool optimize);
// Whether machine code can be made for the job's program, which has compiled.
bool order_is_possible(const Job *job);
// The order borrows from the job, and has no forms yet.
Order order_for(const Job *job);

// The arguments that code is wanted for: the next case's, or with no run to come, the first case's.
Text order_arguments(const Job *job);

void order_write(Buffer *out, const Order *order);
// The order borrows the bytes. Returns false if they are malformed.
bool order_read(Order *order, Arena *arena, Text bytes);
// The options borrow the order.
CompilerOptions order_options(Order *order);

// The limits of a bagl-native that is started now, and the request that gives it an order.
ProtocolSettings order_settings(uint32_t slots, uint32_t time_ms);
ProtocolRequest order_request(Text order, uint32_t time_ms);

// Takes bagl-native's reply apart. Returns false if it made no code, and `listing` then says why.
bool order_read_reply(Text frame, Text *block, Text *listing);
// Writes the "native" dump from that `listing`.
void order_add_listing(Buffer *out, Text listing, bool is_assembly);
