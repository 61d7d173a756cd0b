// Compiles and runs a program within the test's own process, with the IR checked after each pass.
#pragma once

#include "compiler/compiler.h"

typedef enum {
    OUTCOME_VALUE,
    OUTCOME_COMPILE_ERROR,
    OUTCOME_RUNTIME_ERROR,
    OUTCOME_LIMIT,
    OUTCOME_BAD_BYTECODE, // always our own bug, since the compiler wrote it
} OutcomeKind;

// Its owner calls outcome_free.
typedef struct {
    OutcomeKind kind;
    Buffer text;   // the displayed value, or the first error's message
    Buffer notes;  // of that error, one to a line
    Buffer type;   // empty if it is not known
    Buffer datum;  // the value
    Buffer output; // what it printed
    Buffer bytecode;
    Location location;
} Outcome;

// `arguments` holds a datum for each argument that the program's value is applied to.
Outcome outcome_of_source(Text source, Text arguments, bool optimize);
// The same at -O0, but a program that computes for over a second ends in OUTCOME_LIMIT.
Outcome outcome_if_quick(Text source, Text arguments);
// Takes the type from the file, as a user of the file alone would.
Outcome outcome_of_bytecode(Text bytecode, Text arguments);
// The same without the type, which saves reading the file twice.
Outcome outcome_of_run(Text bytecode, Text arguments);
void outcome_free(Outcome *outcome);

// One line on stderr.
void outcome_print(const char *label, const Outcome *outcome);

// Floats are close if they differ by at most `absolute` plus `relative` times the larger.
typedef struct {
    double relative, absolute;
} Tolerance;

bool outcome_is_close(double a, double b, Tolerance tolerance);
// Compares displayed values: floats within the tolerance, and all else exactly.
bool outcome_texts_are_close(const char *a, const char *b, Tolerance tolerance);

// From now on a crash, a failed assertion or a hang prints `description`, which is borrowed.
void outcome_blame(Text description);
