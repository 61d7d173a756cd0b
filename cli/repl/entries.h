// Where one entry ends and the next begins, among lines that are typed or loaded.
#pragma once

#include "cli/repl/session.h"

// Whether more lines must follow `text`, which is the start of an entry and ends in a line break.
bool entries_need_more(const Session *session, Entry entry);

// Evaluates a file: as one program if it is one, and otherwise entry by entry, up to the first
// that fails.
void entries_load(Session *session, const char *path);
