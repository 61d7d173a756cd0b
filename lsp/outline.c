// Views of all the bindings at once: document symbols and inlay hints.
#include "lsp/answers.h"

// Clients parse JSON by recursion, so deeper symbols are listed side by side.
enum { MAX_SYMBOL_DEPTH = 32 };
enum { SYMBOL_FUNCTION = 12, SYMBOL_VARIABLE = 13, HINT_TYPE = 1 };

typedef struct {
    Span span;
    json_t *children;
} Parent;

static json_t *new_symbol(const Query *query, const CompilerBinding *binding) {
    const Lines *lines = &query->document->lines;
    Text name = binding->name;
    int kind = names_is_function(binding->type) ? SYMBOL_FUNCTION : SYMBOL_VARIABLE;
    if (!query->abilities.nested_symbols)
        return json_pack("{ss% si so}", "name", name.data, name.size, "kind", kind, "location",
                         answers_location(query->document, binding->definition));
    return json_pack("{ss% si ss so so s[]}", "name", name.data, name.size, "kind", kind, "detail",
                     binding->type, "range", lines_range(lines, binding->definition),
                     "selectionRange", lines_range(lines, binding->span), "children");
}

// The names of one tuple pattern share a definition, and none is inside another.
static bool encloses(Span outer, Span inner) {
    return outer.start < inner.start && inner.end <= outer.end;
}

json_t *answers_symbols(const Query *query) {
    const Compilation *names = document_names(query->document);
    if (names->own_binding_count > ANSWERS_MAX_ITEMS)
        return NULL;
    Parent parents[MAX_SYMBOL_DEPTH] = {{.children = json_array()}};
    size_t depth = 0;
    for (uint32_t i = 0; i < names->own_binding_count; i++) {
        const CompilerBinding *binding = &names->bindings.items[i];
        if (binding->kind == COMPILER_BINDING_PARAMETER || !names_is_named(binding))
            continue;
        while (depth && !encloses(parents[depth].span, binding->definition))
            depth--;
        json_t *symbol = new_symbol(query, binding);
        if (json_array_append_new(parents[depth].children, symbol) == 0 &&
            query->abilities.nested_symbols && depth + 1 < MAX_SYMBOL_DEPTH)
            parents[++depth] = (Parent){binding->definition, json_object_get(symbol, "children")};
    }
    return parents[0].children;
}

// A function gets none, because its parameters have theirs.
static bool needs_hint(const CompilerBinding *binding) {
    return names_is_named(binding) && !binding->annotated && strstr(binding->type, "tensor<") &&
           !names_is_function(binding->type);
}

json_t *answers_inlay_hints(const Query *query) {
    const Compilation *names = document_names(query->document);
    json_t *hints = json_array();
    for (uint32_t i = 0; i < names->own_binding_count; i++) {
        const CompilerBinding *binding = &names->bindings.items[i];
        uint32_t end = binding->span.end;
        if (hints && query->span.start <= end && end <= query->span.end && needs_hint(binding))
            hints =
                answers_append(hints, json_pack("{so ss+ si}", "position",
                                                lines_position(&query->document->lines, end),
                                                "label", ": ", binding->type, "kind", HINT_TYPE));
    }
    return hints;
}
