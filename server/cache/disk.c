#include "server/cache/disk.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "server/cache/mapping_guard.h"
#include "server/cache/open.h"
#include "server/observe/log.h"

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

struct DiskCache {
    char *path;
    uint64_t size_limit, wal_limit; // the first without the second
    sqlite3 *db;                    // NULL until `reopen_at`, or for lack of memory
    sqlite3_stmt *statements[STATEMENT_COUNT];
    bool damaged, wal_is_full;
    int64_t reopen_at, reopened_at, paused_until;
    unsigned locked_writes; // in a row
    const char *last_problem;
    int64_t quiet_until;
    _Atomic uint64_t bytes, evictions, faults;
};

static int execute(DiskCache *disk, const char *sql) {
    return sqlite3_exec(disk->db, sql, NULL, NULL, NULL);
}

// `problem` is a static string, and is not repeated for a while.
static void complain(DiskCache *disk, const char *problem, const char *remedy) {
    int64_t now = clock_now();
    disk->faults++;
    if (problem == disk->last_problem && now < disk->quiet_until)
        return;
    disk->last_problem = problem;
    disk->quiet_until = now + COMPLAINT_INTERVAL;
    log_message("the cache %s has a fault: %s; %s", disk->path, problem, remedy);
}

static bool succeeded(DiskCache *disk, int result) {
    if (result == SQLITE_OK)
        return true;
    complain(disk, sqlite3_errstr(result), "working around it");
    if (database_means_damage(result)) {
        disk->damaged = true;
        disk->reopen_at = disk->reopened_at + RETRY_INTERVAL;
    }
    return false;
}

// A reader with a transaction open, such as a backup, prevents this for as long as it likes.
static int empty_wal(DiskCache *disk) {
    int result =
        sqlite3_wal_checkpoint_v2(disk->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    disk->wal_is_full = result != SQLITE_OK;
    return result;
}

// It takes the place of SQLite's own checkpoints, which leave the WAL as large as it ever was.
static int bound_wal(void *context, sqlite3 *db, const char *name, int pages) {
    (void)db, (void)name;
    DiskCache *disk = context;
    if ((uint64_t)pages * PAGE_SIZE > disk->wal_limit)
        empty_wal(disk);
    return SQLITE_OK;
}

static void disconnect(DiskCache *disk) {
    for (Statement s = 0; s < STATEMENT_COUNT; s++) {
        sqlite3_finalize(disk->statements[s]);
        disk->statements[s] = NULL;
    }
    sqlite3_close(disk->db);
    disk->db = NULL;
}

static int connect_to(DiskCache *disk, const char *path, const char **fault) {
    int result = database_open(&disk->db, path, !disk->reopened_at, fault);
    for (Statement s = 0; result == SQLITE_OK && s < STATEMENT_COUNT; s++)
        result = sqlite3_prepare_v3(disk->db, statement_text[s], -1, SQLITE_PREPARE_PERSISTENT,
                                    &disk->statements[s], NULL);
    if (result == SQLITE_OK) {
        sqlite3_wal_hook(disk->db, bound_wal, disk);
        return result;
    }
    *fault = *fault ? *fault : sqlite3_errstr(result);
    disconnect(disk);
    return result;
}

static bool rebuild(DiskCache *disk) {
    bool rebuilt = database_reset(disk->path);
    disk->faults += rebuilt;
    if (rebuilt)
        log_message("the cache %s was corrupt, and has been rebuilt empty", disk->path);
    return rebuilt;
}

// Only a lock is worth waiting out: any other fault needs an operator.
static void open_database(DiskCache *disk) {
    const char *fault;
    disconnect(disk);
    if (disk->damaged)
        rebuild(disk);
    int result = connect_to(disk, disk->path, &fault);
    if (database_means_damage(result) && rebuild(disk))
        result = connect_to(disk, disk->path, &fault);
    disk->damaged = false;
    disk->reopen_at = result == SQLITE_BUSY ? clock_now() + RETRY_INTERVAL : NEVER;
    if (result != SQLITE_OK) {
        complain(disk, fault, "programs are kept in memory instead");
        connect_to(disk, DATABASE_IN_MEMORY, &fault);
    } else if (sqlite3_db_readonly(disk->db, "main") == 1) {
        complain(disk, "it is read-only", "nothing is added to it");
    }
}

static bool is_usable(DiskCache *disk) {
    int64_t now = clock_now();
    if (now >= disk->reopen_at) {
        disk->reopened_at = now;
        open_database(disk);
    }
    return disk->db && !disk->damaged;
}

// After a part of its index has vanished, the connection no longer shares locks and pages with any
// other, so it is not used again.
static void end_guard(DiskCache *disk) {
    if (mapping_guard_has_tripped()) {
        complain(disk, "its files were truncated while in use", "opening it again");
        if (disk->db)
            sqlite3_db_config(disk->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        disconnect(disk);
        disk->damaged = false; // what it read meanwhile is no evidence
        disk->reopen_at = 0;
    }
    mapping_guard_end();
}

// The first update makes a file fit a limit that has been lowered.
DiskCache *disk_cache_open(const char *path, uint64_t size_limit) {
    DiskCache *disk = calloc(1, sizeof *disk);
    if (!disk || !(disk->path = strdup(path))) {
        free(disk);
        return NULL;
    }
    disk->wal_limit = size_limit / 8 < MAX_WAL_SIZE ? size_limit / 8 : MAX_WAL_SIZE;
    uint64_t beside = disk->wal_limit + WAL_INDEX_SIZE;
    disk->size_limit = size_limit > beside ? size_limit - beside : 0;
    mapping_guard_install();
    mapping_guard_begin();
    open_database(disk);
    end_guard(disk);
    disk_cache_update(disk, &(DiskCacheUpdate){0});
    return disk;
}

void disk_cache_close(DiskCache *disk) {
    mapping_guard_begin();
    disconnect(disk);
    mapping_guard_end();
    free(disk->path);
    free(disk);
}

DiskCacheStatistics disk_cache_statistics(const DiskCache *disk) {
    return (DiskCacheStatistics){disk->bytes, disk->evictions, disk->faults};
}

static sqlite3_stmt *bind_key(DiskCache *disk, Statement which, const CacheKey *key) {
    sqlite3_stmt *statement = disk->statements[which];
    sqlite3_bind_text(statement, 1, key->source_hash.hex, -1, SQLITE_STATIC);
    sqlite3_bind_text(statement, 2, key->variant, -1, SQLITE_STATIC);
    return statement;
}

// Every use of a statement ends here: one that is left open keeps the WAL growing.
static bool finish(DiskCache *disk, sqlite3_stmt *statement) {
    bool ok = succeeded(disk, sqlite3_reset(statement));
    sqlite3_clear_bindings(statement);
    return ok;
}

static bool perform(DiskCache *disk, sqlite3_stmt *statement) {
    sqlite3_step(statement);
    return finish(disk, statement);
}

static Text column_of(sqlite3_stmt *row, int index) {
    const char *data = sqlite3_column_blob(row, index);
    return data ? (Text){data, (size_t)sqlite3_column_bytes(row, index)} : text_of("");
}

// It covers the key too, so that a damaged index cannot lead to another program's record.
static Digest checksum_of(const CacheKey *key, Text record) {
    Text parts[] = {text_of(key->source_hash.hex), text_of(key->variant), record};
    return digest_of_all(parts, COUNT_OF(parts));
}

static bool find(DiskCache *disk, const CacheKey *key, Buffer *record) {
    sqlite3_stmt *query = bind_key(disk, FIND, key);
    bool sound = false;
    if (sqlite3_step(query) == SQLITE_ROW) {
        Digest checksum = checksum_of(key, column_of(query, 1));
        sound = text_equal(column_of(query, 0), text_of(checksum.hex));
        if (sound)
            buffer_add(record, column_of(query, 1));
        else
            complain(disk, "a program fails its checksum", "compiling it again");
    }
    finish(disk, query);
    return sound && !record->failed;
}

bool disk_cache_find(DiskCache *disk, const CacheKey *key, Buffer *record) {
    mapping_guard_begin();
    bool found = is_usable(disk) && find(disk, key, record);
    end_guard(disk);
    return found;
}

static bool touch(DiskCache *disk, const CacheUse *use) {
    sqlite3_stmt *statement = bind_key(disk, TOUCH, &use->key);
    sqlite3_bind_int64(statement, 3, use->used_at);
    return perform(disk, statement);
}

// It takes the place of a damaged copy.
static bool add(DiskCache *disk, const CacheUse *use, Text record) {
    if (!perform(disk, bind_key(disk, REMOVE, &use->key)))
        return false;
    Digest checksum = checksum_of(&use->key, record);
    sqlite3_stmt *statement = bind_key(disk, ADD, &use->key);
    sqlite3_bind_text(statement, 3, checksum.hex, -1, SQLITE_STATIC);
    sqlite3_bind_blob64(statement, 4, record.data, record.size, SQLITE_STATIC);
    return perform(disk, statement) && touch(disk, use);
}

// Updates `bytes`.
static bool measure(DiskCache *disk) {
    sqlite3_stmt *query = disk->statements[MEASURE];
    if (sqlite3_step(query) == SQLITE_ROW)
        disk->bytes = (uint64_t)sqlite3_column_int64(query, 0);
    return finish(disk, query);
}

// `found` becomes false if there was nothing to evict.
static bool evict_one(DiskCache *disk, const DiskCacheUpdate *update, bool *found) {
    sqlite3_stmt *statement = disk->statements[EVICT];
    *found = sqlite3_step(statement) == SQLITE_ROW;
    disk->evictions += *found;
    if (*found && update->evicted) {
        CacheKey key = {0};
        snprintf(key.source_hash.hex, sizeof key.source_hash.hex, "%.*s",
                 TEXT_ARG(column_of(statement, 0)));
        snprintf(key.variant, sizeof key.variant, "%.*s", TEXT_ARG(column_of(statement, 1)));
        update->evicted(update->context, &key);
    }
    return finish(disk, statement);
}

// It stops at the first failure, since a full disk may have rolled the transaction back. The uses
// come after the addition, because one of them may be a later use of the same program.
static bool apply(DiskCache *disk, const DiskCacheUpdate *update) {
    if (update->added && !add(disk, update->added, update->record))
        return false;
    for (size_t i = 0; i < update->use_count; i++)
        if (!touch(disk, &update->uses[i]))
            return false;
    for (bool found = true; measure(disk);) {
        if (!found || disk->bytes <= disk->size_limit)
            return true;
        if (!evict_one(disk, update, &found))
            break;
    }
    return false;
}

// Each write to a locked file keeps readers from it for a while, so after several they pause.
static bool begin(DiskCache *disk) {
    int64_t now = clock_now();
    if (!is_usable(disk) || now < disk->paused_until || sqlite3_db_readonly(disk->db, "main"))
        return false;
    int result = disk->wal_is_full ? empty_wal(disk) : SQLITE_OK;
    if (result == SQLITE_OK)
        result = execute(disk, "BEGIN IMMEDIATE");
    disk->locked_writes = result == SQLITE_BUSY ? disk->locked_writes + 1 : 0;
    if (disk->locked_writes >= LOCKED_WRITES_BEFORE_PAUSE)
        disk->paused_until = now + RETRY_INTERVAL;
    return succeeded(disk, result);
}

void disk_cache_update(DiskCache *disk, const DiskCacheUpdate *update) {
    mapping_guard_begin();
    if (begin(disk) && !(apply(disk, update) && succeeded(disk, execute(disk, "COMMIT"))))
        execute(disk, "ROLLBACK");
    end_guard(disk);
}
