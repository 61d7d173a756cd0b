// Does what the options ask with one program: compiles, lists, checks, saves and runs it.
#pragma once

#include "cli/options.h"
#include "cli/report.h"

ExitStatus perform_program(const Options *options);
