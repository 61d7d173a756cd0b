// The tree as text, for people: a node a line, with its parts indented below it.
#pragma once

#include "compiler/syntax/ast.h"

enum { DUMP_MAX_SIZE = 4 << 20 }; // a longer dump ends in a line with `…`

void dump_program(Buffer *out, Text source, const Program *program);
