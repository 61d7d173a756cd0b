#include "server/store.h"

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sandbox/clock.h"
#include "server/embed.h"
#include "server/log.h"

EMBED(migration_1, "schema/0001_cache.sql");

static const char *const migrations[] = {migration_1};

enum {
    APPLICATION_ID = 0x4241474C,
    // While the file is opened, another daemon may be doing the same. Afterwards a request is
    // waiting, and is better served by compiling again than by waiting long for a lock.
    OPEN_ATTEMPTS = 40,
    BUSY_TIMEOUT_MS = 25,
    SECONDS_BETWEEN_COMPLAINTS = 60,
};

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
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    uint64_t size_limit;
    int64_t quiet_until;
};

static int execute(Store *store, const char *sql) {
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL);
}

static void complain(Store *store, const char *problem) {
    int64_t now = clock_now();
    if (now < store->quiet_until)
        return;
    store->quiet_until = now + SECONDS_BETWEEN_COMPLAINTS * CLOCK_SECOND;
    log_message("working around a fault in the cache: %s", problem);
}

// Gives the number of migrations that the file has had, or in `refusal` why it is not ours to use.
static int inspect(Store *store, size_t *version, const char **refusal) {
    sqlite3_stmt *query;
    int result = sqlite3_prepare_v2(store->db,
                                    "SELECT application_id, user_version, "
                                    "(SELECT count(*) FROM sqlite_schema) "
                                    "FROM pragma_application_id, pragma_user_version",
                                    -1, &query, NULL);
    if (result == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
        int id = sqlite3_column_int(query, 0);
        *version = (size_t)sqlite3_column_int(query, 1);
        bool blank = id == 0 && *version == 0 && sqlite3_column_int(query, 2) == 0;
        if (!blank && id != APPLICATION_ID)
            *refusal = "it is another program's database";
        else if (*version > COUNT_OF(migrations))
            *refusal = "it was written by a newer release";
    }
    result = result == SQLITE_OK ? sqlite3_finalize(query) : result;
    return *refusal ? SQLITE_MISMATCH : result;
}

// It looks again once it holds the lock, since another daemon may have migrated meanwhile.
static int migrate(Store *store, const char **refusal) {
    size_t version = 0;
    int result = execute(store, "BEGIN IMMEDIATE");
    if (result == SQLITE_OK)
        result = inspect(store, &version, refusal);
    while (result == SQLITE_OK && version < COUNT_OF(migrations))
        result = execute(store, migrations[version++]);
    char conclusion[64];
    snprintf(conclusion, sizeof conclusion, "PRAGMA user_version = %zu; COMMIT", version);
    return result == SQLITE_OK ? execute(store, conclusion) : result;
}

// auto_vacuum can be chosen only before the first write, which the change to WAL is.
static int set_up(Store *store, const char **refusal) {
    size_t version = 0;
    int result = inspect(store, &version, refusal);
    if (result == SQLITE_OK && version == 0)
        result = execute(store, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL");
    if (result == SQLITE_OK)
        result = execute(store, "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; "
                                "PRAGMA journal_size_limit = 4194304");
    if (result == SQLITE_OK && version < COUNT_OF(migrations))
        result = migrate(store, refusal);
    return result;
}

// Changing to WAL can be refused without the busy timeout's wait, so this has a loop of its own.
static int set_up_patiently(Store *store, const char **refusal) {
    int result = set_up(store, refusal);
    for (int attempt = 1; result == SQLITE_BUSY && attempt < OPEN_ATTEMPTS; attempt++) {
        execute(store, "ROLLBACK");
        sqlite3_sleep(BUSY_TIMEOUT_MS);
        result = set_up(store, refusal);
    }
    return result;
}

Store *store_open(const char *path, uint64_t size_limit) {
    Store *store = calloc(1, sizeof *store);
    if (!store)
        return NULL;
    store->size_limit = size_limit;
    const char *refusal = NULL;
    int result = sqlite3_open_v2(
        path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
    if (result == SQLITE_OK)
        result = sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    if (result == SQLITE_OK)
        result = set_up_patiently(store, &refusal);
    for (Statement s = 0; result == SQLITE_OK && s < STATEMENT_COUNT; s++)
        result = sqlite3_prepare_v3(store->db, statement_text[s], -1, SQLITE_PREPARE_PERSISTENT,
                                    &store->statements[s], NULL);
    if (result == SQLITE_OK)
        return store;
    log_message("cannot use the cache %s: %s", path, refusal ? refusal : sqlite3_errstr(result));
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    for (Statement s = 0; s < STATEMENT_COUNT; s++)
        sqlite3_finalize(store->statements[s]);
    sqlite3_close(store->db);
    free(store);
}

static sqlite3_stmt *bind_key(Store *store, Statement which, const StoreKey *key) {
    sqlite3_stmt *statement = store->statements[which];
    sqlite3_bind_text(statement, 1, key->source_hash.hex, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, key->variant, -1, SQLITE_STATIC);
    return statement;
}

// Every use of a statement ends here: one that is left open keeps the WAL growing.
static bool finish(Store *store, sqlite3_stmt *statement) {
    bool ok = sqlite3_reset(statement) == SQLITE_OK;
    if (!ok)
        complain(store, sqlite3_errmsg(store->db));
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
    sqlite3_stmt *query = bind_key(store, FIND, key);
    bool sound = false;
    if (sqlite3_step(query) == SQLITE_ROW) {
        Digest checksum = checksum_of(key, column_of(query, 1));
        sound = text_equal(column_of(query, 0), text_of(checksum.hex));
        if (sound)
            buffer_add(bytecode, column_of(query, 1));
        else
            complain(store, "a program fails its checksum");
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
    bool too_large = sqlite3_step(query) == SQLITE_ROW &&
                     (uint64_t)sqlite3_column_int64(query, 0) > store->size_limit;
    return finish(store, query) && too_large;
}

// False if there was nothing to evict.
static bool evict_one(Store *store, const StoreUpdate *update) {
    sqlite3_stmt *statement = store->statements[EVICT];
    bool found = sqlite3_step(statement) == SQLITE_ROW;
    if (found) {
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
    if (!update->added)
        return true;
    if (!add(store, update->added, update->bytecode))
        return false;
    while (is_too_large(store) && evict_one(store, update))
        continue;
    return true;
}

void store_update(Store *store, const StoreUpdate *update) {
    if (execute(store, "BEGIN IMMEDIATE") == SQLITE_OK && apply(store, update) &&
        execute(store, "COMMIT") == SQLITE_OK)
        return;
    complain(store, sqlite3_errmsg(store->db));
    execute(store, "ROLLBACK");
}
