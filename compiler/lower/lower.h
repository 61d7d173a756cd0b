// From the checked tree to IR.
#pragma once

#include "compiler/context.h"
#include "compiler/ir/builder.h"
#include "compiler/specialize.h"
#include "compiler/syntax/ast.h"

// Returns the entry function, which is whole unless the context is exhausted. It keeps no pointer
// into the tree.
Function *lower_program(Context *context, Builder *builder, const SyntaxTree *program);

// A function that runs a lowered program, and applies its value to arguments of these forms.
Function *lower_application(Builder *builder, Function *program, const ArgumentForm *forms,
                            uint32_t form_count);
