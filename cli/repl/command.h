// The REPL's commands: the lines that start with a colon.
#pragma once

#include "base/text.h"

typedef enum { COMMAND_TYPE, COMMAND_LOAD, COMMAND_HELP, COMMAND_QUIT, COMMAND_COUNT } CommandKind;

typedef struct {
    CommandKind kind; // COMMAND_COUNT if the name is unknown
    Text name;        // with its colon; empty if the line is no command
    Text argument;    // without the spacing around it
} Command;

extern const char *const command_names[COMMAND_COUNT];
extern const char command_help[];

// The result borrows the line. Any start of a name will do, such as `:t`.
Command command_parse(Text line);
