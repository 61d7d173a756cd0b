// The names that a REPL has bound, with their types. A name is found in constant time.
#pragma once

#include "base/table.h"
#include "compiler/compiler.h"

// It is empty when zeroed, and all of it lives in the arena that it is added to.
typedef struct {
    LIST(CompilerGlobal) slots; // oldest first, as the VM numbers them
    Table names;
} SessionGlobals;

// Copies the new globals of a compilation, and gives them their origin. Returns false, having added
// none, if they do not fit.
bool globals_add(SessionGlobals *globals, Arena *arena, const Compilation *compilation,
                 Text origin);

// Finds the latest global of a name among the first `count`. Returns false if there is none.
bool globals_find(const SessionGlobals *globals, Text name, uint32_t count, uint32_t *slot);
