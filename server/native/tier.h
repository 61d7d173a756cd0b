// Which tier runs a task's next cases.
//
// If the daemon has machine code for the program and the arguments' forms, a worker starts with
// that. Otherwise a request for the native tier first has it made, in its own turn among the
// workers, and any other request is interpreted while upgrade.c watches it.
#pragma once

#include "sandbox/pool/pool.h"
#include "server/native/codes.h"

typedef struct Task Task;

// The native compiler, and the code that it has made.
typedef struct {
    Codes *codes;
    Pool *compilers;  // NULL if bagl-native is missing, and then every compilation fails
    uint32_t time_ms; // for one compilation
} Tiers;

// What must happen before a task's job goes on.
typedef enum {
    TIER_NEEDS_NOTHING,
    TIER_NEEDS_SEARCH,   // tier_search, on a thread that may wait for the disk
    TIER_NEEDS_COMPILER, // tier_compile, in a worker's place
} TierNeed;

// A task's part in this. It starts zeroed.
typedef struct {
    TierNeed need;
    CacheKey key;      // of the code for the next case, if `has_key`
    bool has_key;      // there could be such code
    size_t keyed_case; // one more than the case that the key was made for
    bool has_searched; // the cache's file has been asked for the code
    bool has_waited;   // a compilation of it has ended, whatever came of it
    bool has_listing;  // the "native" dump is written
    Buffer order;      // that the task's `run` is giving to the compiler
} TaskTier;

// Returns false if there is no memory. `program` is NULL if there is no bagl-native.
bool tiers_open(Tiers *tiers, Cache *cache, const char *program, uint32_t workers,
                uint32_t time_ms);
void tiers_close(Tiers *tiers);

// Submits an order to the compiler, and takes note of what the run brought back. The second gives
// the assembly, or the reason why there is none, as long as the run's replies last.
void tiers_submit(Tiers *tiers, PoolRun *run, Text order);
Text tiers_take_code(Tiers *tiers, const PoolRun *run, const CacheKey *key);

// Takes note of how long a run with machine code took, for `auto` to choose by.
void tiers_note_run(Tiers *tiers, const PoolRun *run, const CacheKey *key);

// Sets and returns `need`, and brings `key` up to date.
TierNeed tier_need(Task *task, Tiers *tiers);
void tier_search(Task *task, Tiers *tiers);
// Submits the task's `run` to the compiler. When it has ended, the caller calls tier_compiled.
void tier_compile(Task *task, Tiers *tiers);
void tier_compiled(Task *task, Tiers *tiers);

// Writes the order for the code of the task's next case.
void tier_write_order(Buffer *out, const Task *task, bool wants_assembly);

// Gives the task's prepared `run` its machine code, if there is any. Returns true if there is none
// yet, and the run should be upgraded should it turn out long.
bool tier_equip_run(Task *task, Tiers *tiers);
// For when that run has ended. If machine code killed its worker, the code is given up, and the
// run's outcome is changed so that the case is run again.
void tier_end_run(Task *task, Tiers *tiers);
