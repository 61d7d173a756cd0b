// What a test program's comments say that it must do. README.md, beside this file, lists them.
#pragma once

#include "tests/support/outcome.h"

enum { EXPECTATION_MAX_NOTES = DIAGNOSTIC_MAX_NOTES };

// Every Text borrows from the program, and has NULL data if the program does not state it.
typedef struct {
    Text value, value_about, error, runtime_error, limit;
    Text type, at, args;
    Text notes[EXPECTATION_MAX_NOTES];
} Expectation;

// Returns NULL, or what is wrong with the comments.
const char *expectation_read(Expectation *expectation, Text program);

// Returns NULL, or the name of the first comment that the outcome does not satisfy.
const char *expectation_check(const Expectation *expectation, const Outcome *outcome);

// Takes the next line off `rest`, and returns it without its ending or trailing spaces.
Text expectation_next_line(Text *rest);
