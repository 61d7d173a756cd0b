// Questions about the name under the cursor: hover, definition and references.
#include "lsp/answers.h"
#include "lsp/builtins.h"
#include "lsp/words.h"

static bool touches(Span span, uint32_t cursor) {
    return span.start < span.end && span.start <= cursor && cursor <= span.end;
}

// The binding that is made or used at the cursor, or NULL. `name` is that mention of it.
static const CompilerBinding *binding_at(const Query *query, Span *name) {
    const Compilation *names = document_names(query->document);
    LIST_EACH (reference, names->references)
        if (touches(*name = reference->span, query->span.start))
            return &names->bindings.items[reference->binding];
    LIST_EACH (binding, names->bindings)
        if (touches(*name = binding->span, query->span.start))
            return binding;
    return NULL;
}

static bool builtin_at(const Query *query, Span *name, Builtin *builtin) {
    Text source = query->document->lines.text;
    if (!words_at(source, query->span.start, name))
        return false;
    Text word = {source.data + name->start, name->end - name->start};
    const char *next = source.data + name->end;
    bool is_called = next[strspn(next, " \t")] == '(';
    for (int i = 0; i < BUILTIN_COUNT; i++) {
        *builtin = (Builtin)i;
        // `int` and `float` are also types.
        if (text_equal(word, text_of(builtin_name(*builtin))))
            return is_called || (*builtin != BUILTIN_INT && *builtin != BUILTIN_FLOAT);
    }
    return false;
}

static void write_type(Buffer *out, bool markdown, Text name, const char *type) {
    buffer_printf(out, markdown ? "```bagl\n%.*s : %s\n```" : "%.*s : %s", TEXT_ARG(name), type);
}

json_t *answers_hover(const Query *query) {
    bool markdown = query->abilities.hover_markdown;
    Buffer text = {0};
    Span name;
    Builtin builtin;
    const CompilerBinding *binding = binding_at(query, &name);
    if (binding) {
        write_type(&text, markdown, binding->name, binding->type);
    } else if (builtin_at(query, &name, &builtin)) {
        write_type(&text, markdown, text_of(builtin_name(builtin)), builtins_type(builtin));
        buffer_add_string(&text, "\n\n");
        builtins_describe(&text, builtin);
    } else {
        return json_null();
    }
    json_t *hover = json_pack("{so so}", "contents", answers_markup(markdown, &text), "range",
                              lines_range(&query->document->lines, name));
    buffer_free(&text);
    return hover;
}

json_t *answers_definition(const Query *query) {
    Span name;
    const CompilerBinding *binding = binding_at(query, &name);
    return binding ? answers_location(query->document, binding->span) : json_null();
}

json_t *answers_references(const Query *query) {
    Span name;
    const CompilerBinding *binding = binding_at(query, &name);
    if (!binding)
        return json_null();
    const Compilation *names = document_names(query->document);
    json_t *context = json_object_get(query->params, "context"), *found = json_array();
    if (json_is_true(json_object_get(context, "includeDeclaration")))
        json_array_append_new(found, answers_location(query->document, binding->span));
    LIST_EACH (reference, names->references)
        if (found && &names->bindings.items[reference->binding] == binding)
            found = answers_append(found, answers_location(query->document, reference->span));
    return found;
}
