// A queue that serves clients in turn, for one kind of work with a few places to do it in.
//
// Each client with work waiting has a spot in a rota, and its own work is served in order. A client
// goes to the back when a piece of its work starts, and again when one ends. Say that A holds both
// places and has more waiting, when B arrives:
//
//     rota: A B       one of A's pieces ends, and A goes to the back
//     rota: B A       so B gets that place, however much A has waiting
//
// Nobody waits for ever: a client only falls back by being served, and newcomers join behind it.
// A lane has no lock of its own.
#pragma once

#include <sys/queue.h>

#include "base/text.h"

// One client's part in one lane. It starts zeroed, and must last while it has any turns.
typedef struct Share {
    TAILQ_HEAD(, Turn) waiting; // not valid while `waiting_count` is 0
    uint32_t waiting_count, active_count;
    TAILQ_ENTRY(Share) link;
} Share;

// One piece of work, from lane_join until lane_leave.
typedef struct Turn {
    Share *share;
    size_t memory;   // that the work may take
    uint32_t places; // that it takes; 1, unless the caller raises it after lane_join
    bool is_active;
    TAILQ_ENTRY(Turn) link;
} Turn;

typedef struct {
    uint32_t places;
    uint32_t places_per_client; // fewer than `places` keeps one free for a newcomer
    // Active turns take at most this much together. A turn that needs more starts when it is alone.
    size_t memory;
} LaneLimits;

typedef struct {
    LaneLimits limits;
    TAILQ_HEAD(, Share) rota;
    uint32_t waiting_count, taken_places;
    size_t active_memory;
} Lane;

void lane_init(Lane *lane, LaneLimits limits);

void lane_join(Lane *lane, Share *share, Turn *turn, size_t memory);
// The turn that is next, or NULL if none can start now.
Turn *lane_peek(const Lane *lane);
// The same, and makes it active.
Turn *lane_take(Lane *lane);
// Ends a turn, whether it is waiting or active.
void lane_leave(Lane *lane, Turn *turn);
