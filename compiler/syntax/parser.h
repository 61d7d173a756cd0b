// Source text to a tree whose names are resolved.
#pragma once

#include "compiler/context.h"
#include "compiler/syntax/ast.h"

// Also fills in the compilation's `references` and `incomplete`. It stops at the first error, and
// the tree then holds what came before, with EXPR_ERROR for what is missing. A name that nothing
// binds is left for the checker to report. If the context is exhausted the tree must not be read.
void parser_read(Context *context, Compilation *compilation, SyntaxTree *tree);

// Whether touching brackets hold a slice, and so cannot be a tensor literal.
bool parser_brackets_slice(const Expr *brackets);
// Turns touching brackets without a slice into a tensor literal.
void parser_brackets_to_literal(Arena *arena, Expr *brackets);
