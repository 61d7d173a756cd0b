// Everything that can be named at the cursor, nearest first. The editor narrows the list.
#include "lsp/answers.h"
#include "lsp/builtins.h"
#include "lsp/words.h"

enum { MAX_BINDINGS = 1000 };
enum { KIND_FUNCTION = 3, KIND_VARIABLE = 6, KIND_KEYWORD = 14 };

typedef struct {
    json_t *items, *labels;
} Offers;

// The new item, or NULL if a nearer name hides this one.
static json_t *offer(Offers *offers, Text label, int kind, const char *type) {
    if (json_object_getn(offers->labels, label.data, label.size))
        return NULL;
    json_object_setn_new(offers->labels, label.data, label.size, json_true());
    json_t *item =
        json_pack("{ss% si ss* so}", "label", label.data, label.size, "kind", kind, "detail", type,
                  "sortText", json_sprintf("%04zu", json_array_size(offers->items)));
    return json_array_append_new(offers->items, item) == 0 ? item : NULL;
}

static void offer_bindings(Offers *offers, const Compilation *names, uint32_t cursor, Text prefix) {
    for (uint32_t i = names->bindings.count;
         i-- && json_array_size(offers->items) < MAX_BINDINGS;) {
        const CompilerBinding *binding = &names->bindings.items[i];
        if (answers_is_named(binding) && binding->scope.start <= cursor &&
            cursor <= binding->scope.end && binding->name.size >= prefix.size &&
            text_equal((Text){binding->name.data, prefix.size}, prefix))
            offer(offers, binding->name,
                  answers_is_function(binding) ? KIND_FUNCTION : KIND_VARIABLE, binding->type);
    }
}

static void offer_builtin(Offers *offers, Builtin builtin, bool markdown) {
    json_t *item =
        offer(offers, text_of(builtin_name(builtin)), KIND_FUNCTION, builtins_type(builtin));
    if (!item)
        return;
    Buffer text = {0};
    builtins_describe(&text, builtin);
    json_object_set_new(item, "documentation", answers_markup(markdown, &text));
    buffer_free(&text);
}

json_t *answers_completion(const Query *query) {
    uint32_t cursor = query->span.start;
    const Compilation *names = document_names(query->document);
    // With too many bindings to send, we narrow the list, and the editor asks again as it types.
    bool narrow = names->bindings.count > MAX_BINDINGS;
    Offers offers = {json_array(), json_object()};
    Text prefix;
    if (words_before(query->document->lines.text, cursor, &prefix)) {
        offer_bindings(&offers, names, cursor, narrow ? prefix : text_of(""));
        for (int i = 0; i < BUILTIN_COUNT; i++)
            offer_builtin(&offers, (Builtin)i, query->abilities.completion_markdown);
        // The words that are not on offer yet are the keywords.
        for (size_t i = 0; compiler_word(i); i++)
            offer(&offers, text_of(compiler_word(i)), KIND_KEYWORD, NULL);
    }
    json_decref(offers.labels);
    return json_pack("{sb so}", "isIncomplete", narrow, "items", offers.items);
}
