// Does what the options ask with one file: compiles, lists, saves and runs it.
#pragma once

#include "cli/options.h"
#include "cli/report.h"

ExitStatus batch_run(const Options *options);
