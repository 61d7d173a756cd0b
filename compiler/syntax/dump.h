// The tree as text, for people: a node a line, with its parts indented below it.
#pragma once

#include "compiler/syntax/ast.h"

void dump_tree(Buffer *out, Text source, const SyntaxTree *tree);
