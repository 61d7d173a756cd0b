// One conversation with an editor: JSON-RPC, the life cycle, and the open documents.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Answers each message in turn, until `exit` or the end of the input. True if the client asked for
// `shutdown` first. It needs the compiler's stack.
bool session_run(FILE *in, FILE *out);
