// Writes a specialised program as an LLVM module.
#pragma once

#include <llvm-c/Core.h>

#include "compiler/ir/ir.h"

// Returns NULL, or why the program is left to the interpreter. `has_calls` is set if the module has
// a function besides its entry.
const char *generate_module(LLVMModuleRef module, Function *entry, bool *has_calls);
