// Opens the cache's SQLite file: tells ours from anyone else's, migrates it, and empties it if it
// is damaged. Other daemons may have it open too.
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#define DATABASE_IN_MEMORY ":memory:"

// Returns an SQLite result, and unless that is SQLITE_OK, says why in `fault` and leaves `*db`
// NULL. With `patient` it waits a second or two for a lock. This process must not have the file
// open.
int database_open(sqlite3 **db, const char *path, bool patient, const char **fault);

bool database_means_damage(int result);
// Empties the file, if its header shows that it is ours. This process must not have it open.
bool database_reset(const char *path);
