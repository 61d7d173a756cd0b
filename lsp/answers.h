// The answers to an editor's questions about one document. The caller owns each result,
// which is NULL if it would be too large.
#pragma once

#include "lsp/document.h"

// An item takes over a kilobyte as JSON values, for as little as two bytes of source.
enum { ANSWERS_MAX_ITEMS = 100000 };

// What the client said that it understands.
typedef struct {
    bool hover_markdown, completion_markdown, nested_symbols;
} Abilities;

typedef struct {
    Document *document;
    Abilities abilities;
    json_t *params;
    Span span; // the request's range; its position is an empty one
} Query;

json_t *answers_hover(const Query *query);
json_t *answers_definition(const Query *query);
json_t *answers_references(const Query *query);
json_t *answers_completion(const Query *query);
json_t *answers_symbols(const Query *query);
json_t *answers_inlay_hints(const Query *query);
json_t *answers_diagnostics(Document *document);

// Shared by the above.
json_t *answers_location(const Document *document, Span span);
json_t *answers_markup(bool markdown, const Buffer *text);
// Takes over both. NULL if the list is full, or already was.
json_t *answers_append(json_t *list, json_t *item);
bool answers_is_function(const CompilerBinding *binding);

// Not `_`, nor a name that mending made up.
static inline bool answers_is_named(const CompilerBinding *binding) {
    return binding->name.size && !text_equal(binding->name, text_of("_"));
}
