// The daemon's handle on the fork server: starting it, and asking it for workers.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "sandbox/protocol.h"

typedef struct {
    pid_t pid;
    int control;               // -1 while there is no fork server
    unsigned unanswered_pings; // in a row
} Launcher;

// Finds one of our programs, which is beside this one in a build folder, and in libexec once they
// are installed. Returns false if it is in neither place.
bool launcher_find(char path[static PATH_MAX], const char *name);

// Executes `program`, and waits until it has shown that it can confine a worker. Returns 0 or an
// errno, which is EPROTO if the program is no fork server of this release.
int launcher_start(Launcher *launcher, const char *program, const ProtocolSettings *settings);
// Ends the fork server, and with it all its workers.
void launcher_stop(Launcher *launcher);

// Kills the slot's worker, if it still lives, and starts another. Returns the new channel, which
// does not block and can be written to at once, or -1 with the cause in errno. `code` is a
// sealed file of machine code for the new worker, or 0 for none.
int launcher_replace(Launcher *launcher, ProtocolCommand command, int code);

// Asks the fork server for a sign of life, which launcher_listen takes note of.
void launcher_ping(Launcher *launcher);

typedef enum { LAUNCHER_QUIET, LAUNCHER_NOTICE, LAUNCHER_GONE } LauncherNews;

// Takes the fork server's next notice, without waiting for one.
LauncherNews launcher_listen(Launcher *launcher, ProtocolNotice *notice);
