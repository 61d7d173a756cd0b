#include "server/store.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "server/database.h"
#include "server/log.h"

enum {
    PAGE_SIZE = 4096 + 24, // in the WAL, with its header
    MAX_WAL_SIZE = 4 << 20,
    WAL_INDEX_SIZE = 32 << 10,
    LOCKED_WRITES_BEFORE_PAUSE = 8,
};

#define COMPLAINT_INTERVAL (60 * CLOCK_SECOND)
#define RETRY_INTERVAL CLOCK_SECOND // of a file that is locked or damaged
#define NEVER INT64_MAX

typedef enum { FIND, ADD, REMOVE, TOUCH, EVICT, MEASURE, STATEMENT_COUNT } Statement;

// A key is always parameters 1 and 2.
static const char *const statement_text[STATEMENT_COUNT] = {
    [FIND] = "SELECT checksum, bytecode FROM programs WHERE source_hash = ?1 AND variant = ?2",
    [ADD] = "INSERT INTO programs (source_hash, variant, checksum, bytecode) "
            "VALUES (?1, ?2, ?3, ?4)",
    [REMOVE] = "DELETE FROM programs WHERE source_hash = ?1 AND variant = ?2",
    [TOUCH] = "INSERT OR REPLACE INTO uses (program, used_at) "
              "SELECT id, ?3 FROM programs WHERE source_hash = ?1 AND variant = ?2",
    [EVICT] = "DELETE FROM programs WHERE id = (SELECT program FROM uses ORDER BY used_at LIMIT 1) "
              "RETURNING source_hash, variant",
    [MEASURE] = "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
};

struct Store {
    char *path;
    uint64_t size_limit, wal_limit; // the first without the second
    sqlite3 *db;                    // NULL only for lack of memory
    sqlite3_stmt *statements[STATEMENT_COUNT];
    bool damaged, wal_is_full;
    int64_t reopen_at, reopened_at, paused_until;
    unsigned locked_writes; // in a row
    const char *last_problem;
    int64_t quiet_until;
    _Atomic uint64_t bytes, evictions, faults;
};

static int execute(Store *store, const char *sql) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL);
}

// `problem` is a static string, and is not repeated for a while.
static void complain(Store *store, const char *problem, const char *remedy) {
    int64_t now = clock_now();
    store->faults++;
    if (problem == store->last_problem && now < store->quiet_until)
        return;
    store->last_problem = problem;
    store->quiet_until = now + COMPLAINT_INTERVAL;
    log_message("the cache %s has a fault: %s; %s", store->path, problem, remedy);
}

static bool succeeded(Store *store, int result) {
    if (result == SQLITE_OK)
        return true;
    complain(store, sqlite3_errstr(result), "working around it");
    if (database_means_damage(result)) {
        store->damaged = true;
        store->reopen_at = store->reopened_at + RETRY_INTERVAL;
    }
    return false;
}

// A reader with a transaction open, such as a backup, prevents this for as long as it likes.
static int empty_wal(Store *store) {
    int result =
        sqlite3_wal_checkpoint_v2(store->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    store->wal_is_full = result != SQLITE_OK;
    return result;
}

// It takes the place of SQLite's own checkpoints, which leave the WAL as large as it ever was.
static int bound_wal(void *context, sqlite3 *db, const char *name, int pages) {
    (void)db, (void)name;
    Store *store = context;
    if ((uint64_t)pages * PAGE_SIZE > store->wal_limit)
        empty_wal(store);
    return SQLITE_OK;
}

static void disconnect(Store *store) {
    for (Statement s = 0; s < STATEMENT_COUNT; s++) {
        sqlite3_finalize(store->statements[s]);
        store->statements[s] = NULL;
    }
    sqlite3_close(store->db);
    store->db = NULL;
}

static int connect_to(Store *store, const char *path, const char **fault) {
    int result = database_open(&store->db, path, !store->reopened_at, fault);
    for (Statement s = 0; result == SQLITE_OK && s < STATEMENT_COUNT; s++)
        result = sqlite3_prepare_v3(store->db, statement_text[s], -1, SQLITE_PREPARE_PERSISTENT,
                                    &store->statements[s], NULL);
    if (result == SQLITE_OK) {
        sqlite3_wal_hook(store->db, bound_wal, store);
        return result;
    }
    *fault = *fault ? *fault : sqlite3_errstr(result);
    disconnect(store);
    return result;
}

static bool rebuild(Store *store) {
    bool rebuilt = database_reset(store->path);
    store->faults += rebuilt;
    if (rebuilt)
        log_message("the cache %s was corrupt, and has been rebuilt empty", store->path);
    return rebuilt;
}

// Only a lock is worth waiting out: any other fault needs an operator.
static void open_database(Store *store) {
    const char *fault;
    disconnect(store);
    if (store->damaged)
        rebuild(store);
    int result = connect_to(store, store->path, &fault);
    if (database_means_damage(result) && rebuild(store))
        result = connect_to(store, store->path, &fault);
    store->damaged = false;
    store->reopen_at = result == SQLITE_BUSY ? clock_now() + RETRY_INTERVAL : NEVER;
    if (result != SQLITE_OK) {
        complain(store, fault, "programs are kept in memory instead");
        connect_to(store, DATABASE_IN_MEMORY, &fault);
    } else if (sqlite3_db_readonly(store->db, "main") == 1) {
        complain(store, "it is read-only", "nothing is added to it");
    }
}

static bool is_usable(Store *store) {
    int64_t now = clock_now();
    if (now >= store->reopen_at) {
        store->reopened_at = now;
        open_database(store);
    }
    return store->db && !store->damaged;
}

// The first update makes a file fit a limit that has been lowered.
Store *store_open(const char *path, uint64_t size_limit) {
    Store *store = calloc(1, sizeof *store);
    if (!store || !(store->path = strdup(path))) {
        free(store);
        return NULL;
    }
    store->wal_limit = size_limit / 8 < MAX_WAL_SIZE ? size_limit / 8 : MAX_WAL_SIZE;
    uint64_t beside = store->wal_limit + WAL_INDEX_SIZE;
    store->size_limit = size_limit > beside ? size_limit - beside : 0;
    open_database(store);
    store_update(store, &(StoreUpdate){0});
    return store;
}

void store_close(Store *store) {
    disconnect(store);
    free(store->path);
    free(store);
}

StoreStatistics store_statistics(const Store *store) {
    return (StoreStatistics){store->bytes, store->evictions, store->faults};
}

static sqlite3_stmt *bind_key(Store *store, Statement which, const StoreKey *key) {
    sqlite3_stmt *statement = store->statements[which];
    sqlite3_bind_text(statement, 1, key->source_hash.hex, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, key->variant, -1, SQLITE_STATIC);
    return statement;
}

// Every use of a statement ends here: one that is left open keeps the WAL growing.
static bool finish(Store *store, sqlite3_stmt *statement) {
    bool ok = succeeded(store, sqlite3_reset(statement));
    sqlite3_clear_bindings(statement);
    return ok;
}

static bool perform(Store *store, sqlite3_stmt *statement) {
    sqlite3_step(statement);
    return finish(store, statement);
}

static Text column_of(sqlite3_stmt *row, int index) {
    const char *data = sqlite3_column_blob(row, index);
    return data ? (Text){data, (size_t)sqlite3_column_bytes(row, index)} : text_of("");
}

// It covers the key too, so that a damaged index cannot lead to another program's bytecode.
static Digest checksum_of(const StoreKey *key, Text bytecode) {
    Text parts[] = {text_of(key->source_hash.hex), text_of(key->variant), bytecode};
    return digest_of_all(parts, COUNT_OF(parts));
}

bool store_find(Store *store, const StoreKey *key, Buffer *bytecode) {
    if (!is_usable(store))
        return false;
    sqlite3_stmt *query = bind_key(store, FIND, key);
    bool sound = false;
    if (sqlite3_step(query) == SQLITE_ROW) {
        Digest checksum = checksum_of(key, column_of(query, 1));
        sound = text_equal(column_of(query, 0), text_of(checksum.hex));
        if (sound)
            buffer_add(bytecode, column_of(query, 1));
        else
            complain(store, "a program fails its checksum", "compiling it again");
    }
    finish(store, query);
    return sound && !bytecode->failed;
}

static bool touch(Store *store, const StoreUse *use) {
    sqlite3_stmt *statement = bind_key(store, TOUCH, &use->key);
    sqlite3_bind_int64(statement, 3, use->used_at);
    return perform(store, statement);
}

// It takes the place of a damaged copy.
static bool add(Store *store, const StoreUse *use, Text bytecode) {
    if (!perform(store, bind_key(store, REMOVE, &use->key)))
        return false;
    Digest checksum = checksum_of(&use->key, bytecode);
    sqlite3_stmt *statement = bind_key(store, ADD, &use->key);
    sqlite3_bind_text(statement, 3, checksum.hex, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(statement, 4, bytecode.data, bytecode.size, SQLITE_STATIC);
    return perform(store, statement) && touch(store, use);
}

static bool is_too_large(Store *store) {
    sqlite3_stmt *query = store->statements[MEASURE];
    if (sqlite3_step(query) == SQLITE_ROW)
        store->bytes = (uint64_t)sqlite3_column_int64(query, 0);
    return finish(store, query) && store->bytes > store->size_limit;
}

// False if there was nothing to evict.
static bool evict_one(Store *store, const StoreUpdate *update) {
    sqlite3_stmt *statement = store->statements[EVICT];
    bool found = sqlite3_step(statement) == SQLITE_ROW;
    store->evictions += found;
    if (found && update->evicted) {
        StoreKey key = {0};
        snprintf(key.source_hash.hex, sizeof key.source_hash.hex, "%.*s",
                 TEXT_ARG(column_of(statement, 0)));
        snprintf(key.variant, sizeof key.variant, "%.*s", TEXT_ARG(column_of(statement, 1)));
        update->evicted(update->context, &key);
    }
    return finish(store, statement) && found;
}

static bool apply(Store *store, const StoreUpdate *update) {
    for (size_t i = 0; i < update->use_count; i++)
        if (!touch(store, &update->uses[i]))
            return false;
    if (update->added && !add(store, update->added, update->bytecode))
        return false;
    while (is_too_large(store) && evict_one(store, update))
        continue;
    return true;
}

// Each write to a locked file makes a request wait, so after several they pause.
static bool begin(Store *store) {
    int64_t now = clock_now();
    if (!is_usable(store) || now < store->paused_until || sqlite3_db_readonly(store->db, "main"))
        return false;
    int result = store->wal_is_full ? empty_wal(store) : SQLITE_OK;
    if (result == SQLITE_OK)
        result = execute(store, "BEGIN IMMEDIATE");
    store->locked_writes = result == SQLITE_BUSY ? store->locked_writes + 1 : 0;
    if (store->locked_writes >= LOCKED_WRITES_BEFORE_PAUSE)
        store->paused_until = now + RETRY_INTERVAL;
    return succeeded(store, result);
}

void store_update(Store *store, const StoreUpdate *update) {
    if (begin(store) && !(apply(store, update) && succeeded(store, execute(store, "COMMIT"))))
        execute(store, "ROLLBACK");
}
