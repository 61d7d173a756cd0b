// Tells what became of one program: as text, stage by stage, or with --json as the service's
// response, at the end.
#pragma once

#include "api/job.h"
#include "cli/options.h"
#include "cli/report.h"

// These four are for text. Each prints what one stage of the job has found. In a batch, each case
// gets one line of standard output, even if it fails.
void answer_print_compilation(const Job *job, const Compilation *compilation);
void answer_print_argument_warnings(const Job *job);
// This is for a case that is not run.
void answer_print_binding(const Options *options, const Job *job, const JobCase *bound);
// If the value is too long to print, the result's status becomes VM_OUTPUT_LIMIT.
void answer_print_result(const Options *options, const Job *job, const Signature *type,
                         VmResult *result);

void answer_malformed_arguments(const Options *options, const char *complaint);

// Says what is left to say of the job's response, and returns the status that it calls for.
ExitStatus answer_finish(const Options *options, const Job *job);
