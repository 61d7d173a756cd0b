// From the checked tree to IR.
#pragma once

#include "compiler/context.h"
#include "compiler/ir/builder.h"
#include "compiler/syntax/ast.h"

// Returns the entry function, which is whole unless the context is exhausted. It keeps no pointer
// into the tree.
Function *lower_program(Context *context, Builder *builder, const SyntaxTree *program);
