// Moves long runs from the interpreter to machine code, without their asking.
#pragma once

#include <pthread.h>

#include "server/native/tier.h"
#include "server/schedule/budget.h"
#include "server/schedule/lane.h"

typedef struct Upgrader Upgrader;
typedef struct Upgrade Upgrade;

// What the upgrader shares with the scheduler. All of it must outlive the upgrader.
typedef struct {
    Tiers *tiers;
    Pool *workers;
    Budget *budget;
    pthread_mutex_t *lock; // guards the lane, and all of the upgrader
    Lane *lane;            // of the workers' places
    void *scheduler;
    void (*dispatch)(void *scheduler); // called with the lock, after a change to the lane
    void (*resume)(Task *task);        // called without it: see upgrader_end_run
} UpgraderHost;

// A task's part in this. It starts zeroed.
typedef struct {
    int64_t watched_since; // 0 unless it is in the list of runs that are watched
    TAILQ_ENTRY(Task) link;
    Upgrade *upgrade; // that is under way for its run, or NULL
} TaskUpgrade;

// Returns NULL if there is no memory or no thread.
Upgrader *upgrader_create(const UpgraderHost *host);
// No task may be unfinished.
void upgrader_destroy(Upgrader *upgrader);

// The rest is called with the lock held.

// The task's run is about to be submitted, without machine code.
void upgrader_watch(Upgrader *upgrader, Task *task);
// Returns true if a turn of the lane is the upgrader's, which has then put it to use.
bool upgrader_take_place(Upgrader *upgrader, Turn *turn);
// The task is being stopped.
void upgrader_cancel(Upgrader *upgrader, Task *task);
// The task's run has ended. Returns false if a second run of the same cases has not: `resume` is
// then called once it has. By then the task's `run` holds the outcome of whichever finished first.
bool upgrader_end_run(Upgrader *upgrader, Task *task);
