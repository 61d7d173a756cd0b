#include "lsp/answers.h"

json_t *answers_location(const Document *document, Span span) {
    return json_pack("{sO so}", "uri", document->uri, "range", lines_range(&document->lines, span));
}

json_t *answers_markup(bool markdown, const Buffer *text) {
    return json_pack("{ss ss}", "kind", markdown ? "markdown" : "plaintext", "value",
                     buffer_text(text).data);
}

json_t *answers_append(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0 && json_array_size(list) <= ANSWERS_MAX_ITEMS)
        return list;
    json_decref(list);
    return NULL;
}

// Its type has an arrow outside all parentheses.
bool answers_is_function(const CompilerBinding *binding) {
    int depth = 0;
    for (const char *at = binding->type; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && at[0] == '-' && at[1] == '>')
            return true;
    }
    return false;
}
