#include "server/cache/open.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/reader.h"
#include "server/embed.h"

EMBED(migration_1, "schema/0001_cache.sql");

static const char *const migrations[] = {migration_1};

enum {
    APPLICATION_ID = 0x4241474C,
    APPLICATION_ID_OFFSET = 68,
    BLANK_SIZE = 4096, // a database with nothing in it, as when another daemon has just made it
    // While the file is opened, another daemon may be doing the same. Afterwards a request is
    // waiting, and is better served by compiling again than by waiting long for a lock.
    OPEN_ATTEMPTS = 40,
    BUSY_TIMEOUT_MS = 25,
};

static const char foreign[] = "it is another program's database";

typedef enum { OWNER_UNKNOWN, OWNER_US, OWNER_OTHER, OWNER_NO_DATABASE } Owner;

// SQLite cannot be asked: it reads nothing from a damaged file, and it writes to a sound one that
// has an unfinished journal. The size is taken first, since another daemon that is making the file
// marks it before it grows.
static Owner owner_of(const char *path) {
    char header[APPLICATION_ID_OFFSET + sizeof(uint32_t)] = {0};
    struct stat facts;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return OWNER_UNKNOWN;
    bool has_bytes = fstat(file, &facts) == 0 && read(file, header, sizeof header) > 0;
    close(file);
    if (!has_bytes)
        return OWNER_UNKNOWN;
    if (!text_starts_with((Text){header, sizeof header}, "SQLite format 3"))
        return OWNER_NO_DATABASE;
    Reader id = reader_of((Text){header + APPLICATION_ID_OFFSET, sizeof(uint32_t)});
    if (reader_u32(&id) == APPLICATION_ID)
        return OWNER_US;
    return facts.st_size > BLANK_SIZE ? OWNER_OTHER : OWNER_UNKNOWN;
}

static int execute(sqlite3 *db, const char *sql) {
    return sqlite3_exec(db, sql, NULL, NULL, NULL);
}

// Gives the number of migrations that the file has had, or in `refusal` why it is not ours to use.
static int inspect(sqlite3 *db, size_t *version, const char **refusal) {
    sqlite3_stmt *query;
    int result = sqlite3_prepare_v2(db,
                                    "SELECT application_id, user_version, "
                                    "(SELECT count(*) FROM sqlite_schema) "
                                    "FROM pragma_application_id, pragma_user_version",
                                    -1, &query, NULL);
    if (result == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW) {
        int id = sqlite3_column_int(query, 0);
        *version = (size_t)sqlite3_column_int(query, 1);
        bool blank = id == 0 && *version == 0 && sqlite3_column_int(query, 2) == 0;
        if (!blank && id != APPLICATION_ID)
            *refusal = foreign;
        else if (*version > COUNT_OF(migrations))
            *refusal = "it was written by a newer release";
    }
    result = result == SQLITE_OK ? sqlite3_finalize(query) : result;
    return *refusal ? SQLITE_MISMATCH : result;
}

// It looks again once it holds the lock, since another daemon may have migrated meanwhile.
static int migrate(sqlite3 *db, const char **refusal) {
    size_t version = 0;
    int result = execute(db, "BEGIN IMMEDIATE");
    if (result == SQLITE_OK)
        result = inspect(db, &version, refusal);
    while (result == SQLITE_OK && version < COUNT_OF(migrations))
        result = execute(db, migrations[version++]);
    char conclusion[96]; // the checkpoint puts our mark in the file's own header
    snprintf(conclusion, sizeof conclusion,
             "PRAGMA user_version = %zu; COMMIT; PRAGMA wal_checkpoint(TRUNCATE)", version);
    return result == SQLITE_OK ? execute(db, conclusion) : result;
}

// auto_vacuum can be chosen only before the first write, which the change to WAL is. Until
// the file is known to be ours, closing it must not move a log into it.
static int set_up(sqlite3 *db, const char **refusal) {
    size_t version = 0;
    int result = inspect(db, &version, refusal);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, result != SQLITE_OK, NULL);
    if (result == SQLITE_OK && version == 0)
        result = execute(db, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL");
    if (result == SQLITE_OK)
        result = execute(db, "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON");
    if (result == SQLITE_OK && version < COUNT_OF(migrations))
        result = migrate(db, refusal);
    return result;
}

// Changing to WAL can be refused without the busy timeout's wait, so this has a loop of its own.
static int set_up_patiently(sqlite3 *db, int attempts, const char **refusal) {
    int result = set_up(db, refusal);
    while (result == SQLITE_BUSY && --attempts > 0) {
        execute(db, "ROLLBACK");
        sqlite3_sleep(BUSY_TIMEOUT_MS);
        result = set_up(db, refusal);
    }
    return result;
}

static int connect_to(sqlite3 **db, const char *path) {
    int result = sqlite3_open_v2(
        path, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL);
    return result == SQLITE_OK ? sqlite3_busy_timeout(*db, BUSY_TIMEOUT_MS) : result;
}

int database_open(sqlite3 **db, const char *path, bool patient, const char **fault) {
    Owner owner = owner_of(path);
    *db = NULL;
    *fault = owner == OWNER_OTHER ? foreign : NULL;
    int result = *fault                       ? SQLITE_MISMATCH
                 : owner == OWNER_NO_DATABASE ? SQLITE_NOTADB
                                              : connect_to(db, path);
    if (result == SQLITE_OK)
        result = set_up_patiently(*db, patient ? OPEN_ATTEMPTS : 1, fault);
    if (result == SQLITE_OK)
        return result;
    *fault = *fault ? *fault : sqlite3_errstr(result);
    sqlite3_close(*db);
    *db = NULL;
    return result;
}

// SQLITE_ERROR is a schema that our statements do not fit.
bool database_means_damage(int result) {
    return result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR;
}

// It works under SQLite's locks, unlike removing the file, so other daemons just see it empty.
bool database_reset(const char *path) {
    sqlite3 *db = NULL;
    bool reset = owner_of(path) == OWNER_US && connect_to(&db, path) == SQLITE_OK;
    if (reset) {
        execute(db, "PRAGMA schema_version"); // so that it learns of the WAL, if it can read at all
        sqlite3_db_config(db, SQLITE_DBCONFIG_RESET_DATABASE, 1, NULL);
        execute(db, "PRAGMA auto_vacuum = FULL");
        reset = execute(db, "VACUUM") == SQLITE_OK;
    }
    sqlite3_close(db);
    return reset;
}
