// Reads entries and commands from standard input until it ends. An error in one is not the REPL's,
// so it leaves the exit status alone.
#pragma once

#include "cli/options.h"
#include "cli/report.h"

ExitStatus repl_run(const Options *options);
