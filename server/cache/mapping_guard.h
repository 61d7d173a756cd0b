// Keeps the daemon alive when a file that SQLite has mapped is truncated under it.
//
// SQLite maps the cache's `-shm` file. If someone empties that file, as a script that frees disk
// space may, the next touch of the mapping raises SIGBUS. Between the guard's begin and its end,
// the handler puts a page of zeros in place of the lost one and lets the thread go on. SQLite takes
// zeros for an index that needs rebuilding, and the caller learns that it must open the file again.
#pragma once

#include <stdbool.h>

// Sets the handler, for the whole process. Outside a guard, SIGBUS still ends the process.
void mapping_guard_install(void);

// These three concern the calling thread.
void mapping_guard_begin(void);
bool mapping_guard_has_tripped(void);
void mapping_guard_end(void);
