// From IR to a .baglc file. The first three steps change the IR where it stands, into a form that
// suits the interpreter. If the arena runs out, what they leave is worthless.
#pragma once

#include "compiler/context.h"
#include "compiler/ir/builder.h"

// Spells out what the VM has no instruction for: IR_LOOP, IR_TRY, IR_JVP, and calls that must not
// print. This and the next two need the counts of uses.
void emit_expand(Builder *builder, Function *entry);

// Joins chains of element-wise instructions on tensors.
void emit_fuse(Builder *builder, const Source *source, Function *entry);

// Makes a slice that is soon finished with share its tensor's elements.
void emit_share_slices(Function *entry);

// Takes those of the three steps that the program needs.
void emit_adapt(Context *context, Builder *builder, Function *entry);

// The file is whole unless the context is exhausted, which passing a limit of the format also
// causes.
void emit_program(Context *context, Function *entry, const Signature *type, Buffer *out);

// For native code: makes each GRAD and IR_JVP a CALL of an IR_BYTECODE, if the VM can run it.
void emit_delegate(Context *context, Builder *builder, Function *entry);

// Gives each IR_LAMBDA its captures as operands, and each node its uses within its own function.
// emit_program does this for itself.
void emit_find_captures(Context *context, Function *entry);
