// Questions about what the cursor is on: its type, and where it is defined.
#include "lsp/answers.h"
#include "lsp/tokens.h"

static bool holds(Span span, uint32_t cursor) {
    return span.start <= cursor && cursor <= span.end;
}

static const CompilerItem *item_at(const Query *query) {
    LIST_EACH (item, document_names(query->document)->items)
        if (item->span.start < item->span.end && holds(item->span, query->span.start))
            return item;
    return NULL;
}

static const CompilerBuiltin *builtin_at(const Query *query, Span *mention) {
    Tokens tokens;
    tokens_init(&tokens, query->document->lines.text);
    uint32_t at;
    const CompilerBuiltin *builtin = NULL;
    if (tokens_find_word(&tokens, query->span.start, &at)) {
        bool is_called = tokens_spell(&tokens, at + 1, "(");
        bool may_be_type = tokens_spell(&tokens, at, "int") || tokens_spell(&tokens, at, "float") ||
                           tokens_spell(&tokens, at, "size");
        bool is_label = tokens_spell(&tokens, at - 1, ".") || tokens_spell(&tokens, at + 1, "=");
        if (!is_label && (is_called || !may_be_type))
            builtin = names_builtin(tokens_text(&tokens, at));
        *mention = tokens_at(&tokens, at).span;
    }
    tokens_free(&tokens);
    return builtin;
}

// Writes the name and type at the cursor to `head`, and what is said about it to `about`.
static bool describe(const Query *query, Buffer *head, Buffer *about, Span *mention) {
    const CompilerBinding *binding = names_binding_at(query->document, query->span.start, mention);
    if (binding) {
        buffer_printf(head, "%.*s : %s", TEXT_ARG(binding->name), binding->type);
        names_add_comment(about, query->document, binding);
        if (binding->is_default)
            buffer_printf(about,
                          "%sThis is its default type. It works at every type that its body does.",
                          about->size ? "\n\n" : "");
        return true;
    }
    const CompilerItem *item = item_at(query);
    if (item) {
        *mention = item->span;
        buffer_printf(head, "%.*s : %s", (int)(mention->end - mention->start),
                      query->document->lines.text.data + mention->start, item->type);
        return true;
    }
    const CompilerBuiltin *builtin = builtin_at(query, mention);
    if (builtin) {
        buffer_printf(head, "%s : %s", builtin->name, builtin->type);
        names_add_help(about, builtin);
    }
    return builtin;
}

json_t *answers_hover(const Query *query) {
    bool markdown = query->abilities.hover_markdown;
    Buffer head = {0}, about = {0}, text = {0};
    Span mention;
    json_t *hover = json_null();
    if (describe(query, &head, &about, &mention)) {
        buffer_printf(&text, markdown ? "```bagl\n%s\n```" : "%s", buffer_text(&head).data);
        if (about.size)
            buffer_printf(&text, "\n\n%s", buffer_text(&about).data);
        hover = json_pack("{so so}", "contents", answers_markup(markdown, &text), "range",
                          lines_range(&query->document->lines, mention));
    }
    buffer_free(&head);
    buffer_free(&about);
    buffer_free(&text);
    return hover;
}

// The definition of an import's string is the start of that library.
static bool find_definition(const Query *query, Place *place) {
    const Compilation *names = document_names(query->document);
    LIST_EACH (import, names->imports)
        if (import->file && holds(import->span, query->span.start)) {
            *place = names_place(query->document, (Location){.file = import->file});
            return true;
        }
    Span mention;
    const CompilerBinding *binding = names_binding_at(query->document, query->span.start, &mention);
    if (binding)
        *place = names_place_of(query->document, binding->span);
    return binding;
}

json_t *answers_definition(const Query *query) {
    Place place;
    if (!find_definition(query, &place))
        return json_null();
    json_t *location = answers_place(query->document, place);
    if (!location)
        buffer_printf(query->refusal,
                      "`%.*s` cannot be shown, since the cache folder cannot be written",
                      TEXT_ARG(place.file.name));
    return location;
}
