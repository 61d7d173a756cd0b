// LLVM's optimiser and code generator, set up for the processor that this program runs on.
#pragma once

#include <llvm-c/TargetMachine.h>

#include "base/buffer.h"

// Returns NULL if LLVM has no back end for this processor. The machine lasts until the process
// ends, so that every forked compiler inherits it.
LLVMTargetMachineRef target_create(void);

// Returns an empty module for that machine.
LLVMModuleRef target_module(LLVMTargetMachineRef machine, LLVMContextRef context);

// Optimises a module and appends its block of machine code to `block`, and its assembly to
// `assembly` unless that is NULL. Returns NULL, or the reason for failing.
const char *target_compile(LLVMTargetMachineRef machine, LLVMModuleRef module, Buffer *block,
                           Buffer *assembly);
