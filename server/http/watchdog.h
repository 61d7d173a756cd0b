// Cuts off clients that stall or drip, and stops the work of those that hang up.
//
// The HTTP library does neither: its timeout counts only idleness, and it does not look at a
// suspended connection. So a thread patrols the connections a few times a second, which costs a
// request no system call. The HTTP thread says what each connection is doing.
#pragma once

#include "server/schedule/scheduler.h"

typedef struct Watchdog Watchdog;
typedef struct Watch Watch; // on one connection

typedef enum {
    WATCH_IDLE,     // between requests
    WATCH_TRANSFER, // the client must send a request or take an answer, and keep up a least rate
} WatchPhase;

// As `capacity` connections are approached, slow clients get less time, and once that is reached a
// client that has many loses some. NULL on failure.
Watchdog *watchdog_start(Scheduler *scheduler, unsigned capacity);
// After every watch has ended.
void watchdog_stop(Watchdog *watchdog);
// From now on slow clients get less time.
void watchdog_hurry(Watchdog *watchdog);
unsigned watchdog_connections(const Watchdog *watchdog);
uint64_t watchdog_cut_offs(const Watchdog *watchdog);

// It begins in WATCH_TRANSFER, and must end before the socket is closed. NULL without memory.
Watch *watch_begin(Watchdog *watchdog, int socket, Address peer);
void watch_end(Watch *watch);

void watch_enter(Watch *watch, WatchPhase phase);
// The client waits for this task, which must live until the next watch_enter.
void watch_await(Watch *watch, Task *task);
// Bytes have moved, which earns the client time.
void watch_credit(Watch *watch, size_t bytes);

typedef enum { WATCH_SOUND, WATCH_CUT_OFF, WATCH_HUNG_UP } WatchVerdict;

WatchVerdict watch_verdict(const Watch *watch);
