// The front end: lexing, parsing, resolving names and inferring types.
#pragma once

#include "compiler/context.h"
#include "compiler/syntax/ast.h"

// Reads the compilation's source, and fills in its type, names, new globals and the dumps of the
// tree and the types. The program may be lowered if the context is not exhausted and there is no
// diagnostic; its type then has no SIGNATURE_UNKNOWN in it.
void front_check(Context *context, Compilation *compilation, SyntaxTree *tree);
