// Tells what became of one program: as text, piece by piece, or with --json as the service's
// response, at the end. A function that returns a status gives the one that its news calls for.
#pragma once

#include "api/response.h"
#include "cli/options.h"
#include "cli/report.h"

// Its owner ends it with answer_finish.
typedef struct {
    const Options *options;
    Response response; // as text, only its style is used
} Answer;

// Borrows the name and the program. A program that is bytecode has no source to quote.
void answer_init(Answer *answer, const Options *options, const char *name, Text program,
                 bool is_bytecode);

// Its listings and its diagnostics.
ExitStatus answer_compilation(Answer *answer, const Compilation *compilation);
void answer_listing(Answer *answer, Text listing);
// `type` is NULL if the program does not state one.
void answer_type(Answer *answer, const Signature *type);
ExitStatus answer_bad_bytecode(Answer *answer, const char *fault);
ExitStatus answer_malformed_arguments(Answer *answer, const char *cause);
ExitStatus answer_mismatched_arguments(Answer *answer, const char *cause);
ExitStatus answer_result(Answer *answer, VmResult *result);

// Writes what would remain to be said if the run passed its time limit, and returns the file
// descriptor that it is for.
int answer_time_limit(const Answer *answer, Buffer *out);

ExitStatus answer_finish(Answer *answer, ExitStatus status);
