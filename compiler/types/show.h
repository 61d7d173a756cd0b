// Types outside the checker: as Signatures, and as text for people.
#pragma once

#include "compiler/types/checker.h"

// ---- names.c: what variables are called when they are shown

// Keeps the letters that are made up from being this one, which the source uses.
void names_reserve(Checker *checker, Text name);
// Frees every name.
void names_forget(Checker *checker);
// Frees the names that were given only up to this offset in the source.
void names_advance(Checker *checker, uint32_t position);
// Names the variables. One that has no name yet keeps its new one up to the offset `until`.
void names_give(Checker *checker, const Mention *mentions, uint32_t count, uint32_t until);
// The name that a variable was last given, without its quote.
Text names_of(const Type *variable);
// Makes a variable ask for this name, unless it already asks for one.
void names_suggest(Checker *checker, Type *variable, Text name);

// ---- export.c, import.c and describe.c: types outside the checker

enum { EXPORT_MAX_SHOWN = 200 };

// How a type is to be written out.
typedef struct {
    uint32_t nodes; // `…` stands for what lies beyond this many, which is at most EXPORT_MAX_SHOWN
    uint32_t until; // as for names_give
    bool is_dimension;
} ExportStyle;

// With `…` also for what did not check.
const char *export_text(Checker *checker, Type *type, ExportStyle style);
// NULL if a part did not check, or if the type is too large for a Signature.
const Signature *export_signature(Checker *checker, Type *type);
// The generic type that a signature stands for.
Type *import_signature(Checker *checker, const Signature *signature);
// A binding's type, and for a generic one what it asks of its variables.
const char *describe_binding(Checker *checker, const Binding *binding, ExportStyle style);
