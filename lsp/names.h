// What the compiler found out about a document's names, in the forms that the answers need.
#pragma once

#include "lsp/document.h"

// A stretch of a document, or of a library that it imports.
typedef struct {
    SourceFile file; // its name is a path, a name such as "std/ode", or empty if it has neither
    Span span;       // counted from the start of that file
    bool is_imported;
} Place;

// These take a location or a span from the document's compilation.
Place names_place(const Document *document, Location location);
Place names_place_of(const Document *document, Span span);

static inline bool names_is_standard(Place place) {
    return text_starts_with(place.file.name, "std/");
}

// Returns the binding that is made or used at the cursor, or NULL. `mention` is the name there.
const CompilerBinding *names_binding_at(Document *document, uint32_t cursor, Span *mention);

// Returns the binding that a name would mean if it were written at the cursor, or NULL.
const CompilerBinding *names_look_up(Document *document, Text name, uint32_t cursor);

// Returns the builtin of this name, or NULL.
const CompilerBuiltin *names_builtin(Text name);

// Returns false for `_`, and for a name that is missing after a syntax error.
static inline bool names_is_named(const CompilerBinding *binding) {
    return binding->name.size && !text_equal(binding->name, text_of("_"));
}

static inline bool names_is_imported(const Compilation *names, const CompilerBinding *binding) {
    return binding >= names->bindings.items + names->own_binding_count;
}

// Returns a type without the ` where …` that explains the variables of a generic one.
Text names_bare_type(const char *type);

// Returns true if the type has an arrow outside all brackets.
bool names_is_function(const char *type);

// Appends the `//` comment on the lines just above a binding's `let`, without the slashes.
void names_add_comment(Buffer *out, Document *document, const CompilerBinding *binding);

// Appends a typical call of a builtin and what it gives, as one line of Markdown.
void names_add_help(Buffer *out, const CompilerBuiltin *builtin);
