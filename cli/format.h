// baglc --format: gives files the standard style, or with --check names those that lack it.
#pragma once

#include "cli/options.h"
#include "cli/report.h"

ExitStatus format_run(const Options *options);
