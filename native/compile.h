// Source to machine code, in this process. Only bagl-native and the tests link this.
#pragma once

#include "base/buffer.h"
#include "compiler/compiler.h"

typedef struct {
    Text source;
    CompilerOptions options;
    Text forms; // of the arguments: see value/forms.h
} NativeSource;

// Sets LLVM up, once. Returns false if it has no back end for this processor.
bool native_prepare(void);

// Appends the block of machine code to an empty buffer, and its assembly to `assembly` unless that
// is NULL. Returns NULL, or why the program is left to the interpreter.
const char *native_compile(const NativeSource *source, Buffer *block, Buffer *assembly);
