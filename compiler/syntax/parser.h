// Source text to a tree whose names are resolved.
#pragma once

#include "compiler/context.h"
#include "compiler/syntax/ast.h"

// Also reads the libraries, and fills in the compilation's `files`, `imports`, `builtins`,
// `is_library` and `incomplete`. After an error the tree has EXPR_ERROR for what is missing. A name
// that nothing binds is left for the checker to report. If the context is exhausted the tree must
// not be read.
void parser_read(Context *context, Compilation *compilation, SyntaxTree *tree);

// Turns an error that was found in the text of `expect_type` into one that says so.
void parser_blame_expected_type(Diagnostics *diagnostics, Diagnostic *error);

// Whether touching brackets hold a slice, and so cannot be a tensor literal.
bool parser_brackets_slice(const Expr *brackets);
// Turns touching brackets without a slice into a tensor literal.
void parser_brackets_to_literal(Arena *arena, Expr *brackets);
