// A last pass over a module, which keeps vectors of odd widths in vector registers.
#pragma once

#include <llvm-c/Core.h>

void widen_module(LLVMModuleRef module);
