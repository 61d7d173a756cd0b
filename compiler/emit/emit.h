// From IR to a .baglc file.
#pragma once

#include "compiler/context.h"
#include "compiler/ir/ir.h"

// The file is whole unless the context is exhausted, which passing a limit of the format also
// causes. It changes the IR: each IR_LAMBDA gets its captures as operands.
void emit_program(Context *context, Function *entry, const Signature *type, Buffer *out);
