// Lines from a terminal, through libedit: editing, history and completion.
#pragma once

#include "cli/repl/session.h"

typedef struct Editor Editor;

typedef enum { LINE_READ, LINE_CANCELLED, LINE_NONE_LEFT } LineStatus;

// NULL if there is no memory. It borrows the session, for the names of its bindings.
Editor *editor_create(const Session *session);
void editor_destroy(Editor *editor);

// The line lasts until the next call. Ctrl-C cancels it.
LineStatus editor_read(Editor *editor, const char *prompt, Text *line);
