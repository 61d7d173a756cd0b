#include "server/schedule/lane.h"

void lane_init(Lane *lane, LaneLimits limits) {
    *lane = (Lane){.limits = limits};
    TAILQ_INIT(&lane->rota);
}

void lane_join(Lane *lane, Share *share, Turn *turn, size_t memory) {
    *turn = (Turn){.share = share, .memory = memory, .places = 1};
    if (share->waiting_count++ == 0) {
        TAILQ_INIT(&share->waiting);
        TAILQ_INSERT_TAIL(&lane->rota, share, link);
    }
    TAILQ_INSERT_TAIL(&share->waiting, turn, link);
    lane->waiting_count++;
}

static void stop_waiting(Lane *lane, Turn *turn) {
    Share *share = turn->share;
    TAILQ_REMOVE(&share->waiting, turn, link);
    if (--share->waiting_count == 0)
        TAILQ_REMOVE(&lane->rota, share, link);
    lane->waiting_count--;
}

static void send_to_back(Lane *lane, Share *share) {
    if (share->waiting_count == 0)
        return;
    TAILQ_REMOVE(&lane->rota, share, link);
    TAILQ_INSERT_TAIL(&lane->rota, share, link);
}

// A turn that waits for memory or for several places holds up those behind it, or a stream of small
// ones could starve it. Only turns that need no memory may pass one that waits for memory.
Turn *lane_peek(const Lane *lane) {
    if (lane->taken_places == lane->limits.places)
        return NULL;
    bool is_blocked = false;
    for (Share *share = TAILQ_FIRST(&lane->rota); share; share = TAILQ_NEXT(share, link)) {
        if (share->active_count == lane->limits.places_per_client)
            continue;
        Turn *turn = TAILQ_FIRST(&share->waiting);
        if (lane->taken_places + turn->places > lane->limits.places)
            return NULL;
        is_blocked |=
            lane->active_memory && lane->active_memory + turn->memory > lane->limits.memory;
        if (!is_blocked || turn->memory == 0)
            return turn;
    }
    return NULL;
}

Turn *lane_take(Lane *lane) {
    Turn *turn = lane_peek(lane);
    if (!turn)
        return NULL;
    stop_waiting(lane, turn);
    send_to_back(lane, turn->share);
    turn->is_active = true;
    turn->share->active_count++;
    lane->taken_places += turn->places;
    lane->active_memory += turn->memory;
    return turn;
}

void lane_leave(Lane *lane, Turn *turn) {
    if (turn->is_active) {
        turn->share->active_count--;
        lane->taken_places -= turn->places;
        lane->active_memory -= turn->memory;
        send_to_back(lane, turn->share);
    } else {
        stop_waiting(lane, turn);
    }
    *turn = (Turn){0};
}
