// The compiler's entry point for the native tier, which wants IR rather than bytecode.
//
// The IR is that of the program applied to its arguments, so every size that follows from their
// shapes is a constant. It is optimised and differentiated. Nothing in it is particular to the
// interpreter: there is no FUSED, VIEW, ATTEMPT or MUTE, and counted loops are still IR_LOOP. A
// derivative that needs the tape is a CALL of an IR_BYTECODE, or failing that a GRAD or an IR_JVP.
#pragma once

#include "compiler/compiler.h"
#include "compiler/ir/ir.h"

// What is known of an argument before it has a value. Forms stand in a flat list, in which a tuple
// is followed by its items.
typedef struct {
    Kind kind;           // KIND_ANY is a tuple if it has items, and otherwise a string or unit
    uint32_t item_count; // of a tuple
    Shape shape;         // of a tensor
    bool is_constant;    // it is an int whose value is `integer`, such as a `size`
    int64_t integer;
} ArgumentForm;

// `entry` has a parameter for each form that is neither a tuple nor a constant. Each IR_LAMBDA has
// its captures as operands, and each node its `uses` within its own function. All of it is freed
// when the callback returns.
typedef void SpecializedUse(void *user, Function *entry, const Source *source);

// Compiles as compiler_compile does, but calls `use` in place of emitting bytecode. The program is
// applied to each argument in turn. `use` is not called if the compilation has errors, or if there
// are more than IR_MAX_WIDTH forms.
Compilation *compiler_specialize(Text source, const CompilerOptions *options,
                                 const ArgumentForm *forms, uint32_t form_count,
                                 SpecializedUse *use, void *user);
