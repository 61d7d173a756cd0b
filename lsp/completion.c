// Everything that can be written at the cursor, nearest first. The editor narrows the list.
#include "lsp/answers.h"
#include "lsp/brackets.h"
#include "lsp/tokens.h"

enum { MAX_BINDINGS = 1000 };
enum { KIND_FUNCTION = 3, KIND_FIELD = 5, KIND_VARIABLE = 6, KIND_MODULE = 9, KIND_KEYWORD = 14 };

typedef struct {
    const Query *query;
    Tokens tokens;
    json_t *items, *labels;
} Offers;

// Returns the new item, or NULL if a nearer name hides this one. An empty type is left out.
static json_t *offer(Offers *offers, Text label, int kind, Text type) {
    json_t *key = json_stringn(label.data, label.size), *item = NULL;
    if (key && !json_object_get(offers->labels, json_string_value(key))) {
        json_object_set_new(offers->labels, json_string_value(key), json_true());
        item = json_pack("{sO si so* so}", "label", key, "kind", kind, "detail",
                         type.size ? json_stringn(type.data, type.size) : NULL, "sortText",
                         json_sprintf("%04zu", json_array_size(offers->items)));
    }
    json_decref(key);
    return json_array_append_new(offers->items, item) == 0 ? item : NULL;
}

// Takes over the text.
static void document_item(const Offers *offers, json_t *item, Buffer *text) {
    if (item && text->size)
        json_object_set_new(item, "documentation",
                            answers_markup(offers->query->abilities.completion_markdown, text));
    buffer_free(text);
}

static json_t *offer_value(Offers *offers, Text name, const char *type) {
    return offer(offers, name, names_is_function(type) ? KIND_FUNCTION : KIND_VARIABLE,
                 text_of(type));
}

// Offers the bindings from `end - 1` back to `first` that are in scope and start with `prefix`.
// A library marks its own helpers with a leading `_`, and those are left out.
static void offer_bindings(Offers *offers, uint32_t first, uint32_t end, Text prefix) {
    Document *document = offers->query->document;
    const Compilation *names = document_names(document);
    uint32_t cursor = offers->query->span.start;
    while (end-- > first && json_array_size(offers->items) < MAX_BINDINGS) {
        const CompilerBinding *binding = &names->bindings.items[end];
        if (!names_is_named(binding) || cursor < binding->scope.start ||
            cursor > binding->scope.end || binding->name.size < prefix.size ||
            !text_equal((Text){binding->name.data, prefix.size}, prefix) ||
            (names_is_imported(names, binding) && *binding->name.data == '_'))
            continue;
        json_t *item = offer_value(offers, binding->name, binding->type);
        Buffer comment = {0};
        if (item)
            names_add_comment(&comment, document, binding);
        document_item(offers, item, &comment);
    }
}

static void offer_names(Offers *offers, Text prefix) {
    const Compilation *names = document_names(offers->query->document);
    offer_bindings(offers, 0, names->own_binding_count, prefix);
    offer_bindings(offers, names->own_binding_count, names->bindings.count, prefix);
    const CompilerBuiltin *builtin;
    for (size_t i = 0; (builtin = compiler_builtin(i)); i++) {
        Buffer help = {0};
        names_add_help(&help, builtin);
        document_item(offers, offer_value(offers, text_of(builtin->name), builtin->type), &help);
    }
    // The words that are not on offer yet are the keywords.
    for (size_t i = 0; compiler_word(i); i++)
        offer(offers, text_of(compiler_word(i)), KIND_KEYWORD, text_of(""));
}

// Takes the next item from the inside of a named tuple's type, such as `w: float, b: float`.
static bool next_field(Text *rest, Text *name, Text *type) {
    Text item = brackets_next_item(rest);
    *name = (Text){item.data, brackets_until(item, ": ")};
    if (name->size == item.size)
        return false;
    *type = (Text){item.data + name->size + 2, item.size - name->size - 2};
    return true;
}

static Text type_of_field(Text tuple, Text wanted) {
    Text rest = brackets_inside(tuple), name, type;
    while (next_field(&rest, &name, &type))
        if (text_equal(name, wanted))
            return type;
    return text_of("");
}

// Offers the items of the tuple that a run of names such as `p.layer` gives, before the token
// `dot`.
static void offer_fields(Offers *offers, uint32_t dot) {
    const Tokens *tokens = &offers->tokens;
    uint32_t at = dot - 1;
    while (tokens_spell(tokens, at - 1, "."))
        at -= 2;
    const CompilerBinding *binding = names_look_up(offers->query->document, tokens_text(tokens, at),
                                                   tokens_at(tokens, at).span.start);
    Text tuple = names_bare_type(binding ? binding->type : ""), name, type;
    for (at += 2; at < dot; at += 2)
        tuple = type_of_field(tuple, tokens_text(tokens, at));
    for (Text rest = brackets_inside(tuple); next_field(&rest, &name, &type);)
        offer(offers, name, KIND_FIELD, type);
}

// Offers the standard library's files, if the cursor is in the string of an import.
static void offer_libraries(Offers *offers, uint32_t last) {
    Span string = tokens_at(&offers->tokens, last).span;
    Span typed = {string.start + 1, offers->query->span.start};
    Text text = offers->tokens.text;
    if (!tokens_spell(&offers->tokens, last - 1, "import") || text.data[string.start] != '"' ||
        strcspn(text.data + typed.start, "\"\r\n") < typed.end - typed.start)
        return;
    SourceFiles files = compiler_standard_library();
    LIST_EACH (file, files)
        json_object_set_new(offer(offers, file->name, KIND_MODULE, text_of("")), "textEdit",
                            answers_edit(offers->query->document, typed, file->name));
}

json_t *answers_completion(const Query *query) {
    uint32_t cursor = query->span.start;
    Text text = query->document->lines.text;
    Offers offers = {.query = query, .items = json_array(), .labels = json_object()};
    tokens_init(&offers.tokens, text);
    uint32_t last = tokens_before(&offers.tokens, cursor) - 1;
    CompilerToken word = tokens_at(&offers.tokens, last);
    bool in_word = word.kind == COMPILER_TOKEN_WORD && cursor <= word.span.end;
    Text prefix = {text.data + word.span.start, in_word ? cursor - word.span.start : 0};
    // With too many bindings to send, we narrow the list, and the editor asks again as it types.
    bool narrows = document_names(query->document)->bindings.count > MAX_BINDINGS;
    bool after_quote = cursor && text.data[cursor - 1] == '"';
    if (!tokens_admit_name(text, cursor))
        offer_libraries(&offers, last);
    else if (tokens_spell(&offers.tokens, last - in_word, "."))
        offer_fields(&offers, last - in_word);
    else if (!after_quote) // the quote that closes a string is a trigger too
        offer_names(&offers, narrows ? prefix : text_of(""));
    tokens_free(&offers.tokens);
    json_decref(offers.labels);
    return json_pack("{sb so}", "isIncomplete", narrows, "items", offers.items);
}
