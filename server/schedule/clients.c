#include "server/schedule/clients.h"

#include <stdlib.h>

Quota clients_quota_of(const Task *task) {
    return task->input.action == ACTION_RUN ? QUOTA_RUNS : QUOTA_OTHERS;
}

static bool has_address(const void *client, const void *address) {
    return IN6_ARE_ADDR_EQUAL(&((const Client *)client)->address, (const Address *)address);
}

static Client *find_or_create(Clients *clients, Address address) {
    uint32_t hash = address_hash(address, clients->seed);
    Client *client = table_find(&clients->table, NULL, hash, has_address, &address);
    if (client)
        return client;
    client = calloc(1, sizeof *client);
    if (!client || !table_add(&clients->table, NULL, hash, client)) {
        free(client);
        return NULL;
    }
    client->address = address;
    TAILQ_INIT(&client->tasks);
    LIST_INSERT_HEAD(&clients->all, client, link);
    return client;
}

bool clients_add(Clients *clients, Task *task) {
    Client *client = task->client = find_or_create(clients, address_of_client(task->address));
    if (!client)
        return false;
    TAILQ_INSERT_TAIL(&client->tasks, task, link);
    client->counts[clients_quota_of(task)]++;
    clients->counts[clients_quota_of(task)]++;
    return true;
}

void clients_remove(Clients *clients, Task *task) {
    Client *client = task->client;
    task->client = NULL;
    TAILQ_REMOVE(&client->tasks, task, link);
    client->counts[clients_quota_of(task)]--;
    clients->counts[clients_quota_of(task)]--;
    if (!TAILQ_EMPTY(&client->tasks))
        return;
    table_remove(&clients->table, address_hash(client->address, clients->seed), client);
    LIST_REMOVE(client, link);
    free(client);
}

static bool is_waiting(const Turn *turn) {
    return turn->share && !turn->is_active;
}

static Task *newest_waiting(Client *client, Quota quota) {
    Task *task;
    TAILQ_FOREACH_REVERSE(task, &client->tasks, TaskList, link) {
        if (clients_quota_of(task) == quota &&
            (is_waiting(&task->turn) || is_waiting(&task->borrowed)))
            return task;
    }
    return NULL;
}

Task *clients_choose_refusal(const Clients *clients, Task *newcomer) {
    Quota quota = clients_quota_of(newcomer);
    Task *chosen = newcomer;
    for (Client *client = LIST_FIRST(&clients->all); client; client = LIST_NEXT(client, link)) {
        bool has_more = client->counts[quota] > chosen->client->counts[quota];
        Task *task = has_more ? newest_waiting(client, quota) : NULL;
        chosen = task ? task : chosen;
    }
    return chosen;
}
