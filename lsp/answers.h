// The answers to an editor's questions about one document. The caller owns each result. It is NULL
// if the question is refused, or if the answer would be too large.
#pragma once

#include "lsp/names.h"

// An item takes over a kilobyte as JSON values, for as little as two bytes of source.
enum { ANSWERS_MAX_ITEMS = 100000 };

// What the client said that it understands.
typedef struct {
    bool hover_markdown, completion_markdown, signature_markdown;
    bool nested_symbols, parameter_offsets;
} Abilities;

typedef struct {
    Document *document;
    Abilities abilities;
    json_t *params;
    Span span;       // the request's range; a position is its start
    Buffer *refusal; // an answer that gives NULL may say why here, for the user to read
} Query;

json_t *answers_hover(const Query *query);
json_t *answers_definition(const Query *query);
json_t *answers_references(const Query *query);
json_t *answers_prepare_rename(const Query *query);
json_t *answers_rename(const Query *query);
json_t *answers_completion(const Query *query);
json_t *answers_signature(const Query *query);
json_t *answers_symbols(const Query *query);
json_t *answers_inlay_hints(const Query *query);
json_t *answers_formatting(const Query *query);
json_t *answers_diagnostics(Document *document);

// ---- Shared by the above

json_t *answers_location(const Document *document, Span span);

// Returns the location of a place in this or another file, or NULL if no editor could open it.
json_t *answers_place(const Document *document, Place place);

json_t *answers_edit(const Document *document, Span span, Text text);
json_t *answers_markup(bool markdown, const Buffer *text);

// Takes over both the list and the item. Returns NULL if the list is full, or was NULL.
json_t *answers_append(json_t *list, json_t *item);
