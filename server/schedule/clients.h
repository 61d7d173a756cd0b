// The clients that have tasks in hand, and how many each has. It has no lock of its own.
#pragma once

#include "base/table.h"
#include "server/schedule/task.h"

// Runs are counted apart from other tasks, so that a full queue of them turns no check away.
typedef enum { QUOTA_RUNS, QUOTA_OTHERS, QUOTA_COUNT } Quota;

// It exists from its first task until its last has ended.
struct Client {
    Address address;
    Share shares[LANE_COUNT];
    uint32_t counts[QUOTA_COUNT];
    TAILQ_HEAD(TaskList, Task) tasks; // oldest first
    LIST_ENTRY(Client) link;
};

// It starts zeroed but for `seed`. Its owner frees `table` once no client is left.
typedef struct {
    uint64_t seed; // for address_hash
    Table table;
    LIST_HEAD(, Client) all;
    uint32_t counts[QUOTA_COUNT];
} Clients;

Quota clients_quota_of(const Task *task);

// Counts a task, and sets its `client`. Returns false if there is no memory.
bool clients_add(Clients *clients, Task *task);
void clients_remove(Clients *clients, Task *task);

// For a newcomer that has overfilled its quota, finds the task to refuse. That is the newest
// waiting task of the client that has the most, or the newcomer itself if no other client has more
// than the newcomer's.
Task *clients_choose_refusal(const Clients *clients, Task *newcomer);
