// Tells what became of one program: as text, stage by stage, or with --json as the service's
// response, at the end.
#pragma once

#include "api/job.h"
#include "cli/options.h"
#include "cli/report.h"

// These three are for text. Each prints what one stage of the job has found.
void answer_print_compilation(const Job *job, const Compilation *compilation);
void answer_print_binding(const Options *options, const Job *job);
ExitStatus answer_print_result(const Options *options, const Job *job, VmResult *result);

void answer_malformed_arguments(const Options *options, const char *cause);

// Writes what would remain to be said if the run passed its time limit, and returns the file
// descriptor that it is for.
int answer_time_limit(const Options *options, const Job *job, Buffer *out);

// Says what is left to say of the job's response, and returns the status that it calls for.
ExitStatus answer_finish(const Options *options, const Job *job);
