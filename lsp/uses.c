#include "lsp/uses.h"

#include <stdlib.h>

static bool is_outermost(const Compilation *names, const CompilerBinding *binding) {
    for (const CompilerBinding *other = names->bindings.items; other < binding; other++)
        if (other->definition.start < binding->definition.start &&
            binding->definition.end <= other->definition.end)
            return false;
    return true;
}

bool uses_target(const Query *query, Target *target) {
    Document *document = query->document;
    const CompilerBinding *binding =
        names_binding_at(document, query->span.start, &target->mention);
    if (!binding)
        return false;
    const Compilation *names = document_names(document);
    target->name = binding->name;
    target->place = names_place_of(document, binding->span);
    target->is_shared = target->place.is_imported ||
                        (document->path && names->is_library && is_outermost(names, binding));
    return true;
}

bool uses_search(const Query *query, const Target *target, WorkspaceVisit *visit, void *state) {
    if (!target->is_shared)
        return visit(query->document, state);
    char *library = strndup(target->place.file.name.data, target->place.file.name.size);
    WorkspaceResult result =
        library ? workspace_search(query->document->workspace, library, visit, state)
                : WORKSPACE_STOPPED;
    if (result == WORKSPACE_TOO_LARGE)
        buffer_printf(query->refusal, "The workspace is too large to search: the limit is %d files",
                      WORKSPACE_MAX_ENTRIES);
    free(library);
    return result == WORKSPACE_SEARCHED;
}

uint32_t uses_find_binding(Document *document, const Target *target) {
    if (!uses_may_mention(document, target->name))
        return USES_UNSEEN;
    const Compilation *names = document_names(document);
    for (uint32_t i = 0; i < names->bindings.count; i++) {
        const CompilerBinding *binding = &names->bindings.items[i];
        if (!text_equal(binding->name, target->name))
            continue;
        Place place = names_place_of(document, binding->span);
        if (place.span.start == target->place.span.start &&
            text_equal(place.file.name, target->place.file.name))
            return i;
    }
    return USES_UNSEEN;
}

// ---- References

typedef struct {
    Target target;
    json_t *found;
} References;

static bool add_references(Document *document, void *state) {
    References *references = state;
    uint32_t binding = uses_find_binding(document, &references->target);
    if (binding == USES_UNSEEN)
        return true;
    LIST_EACH (reference, document_names(document)->references)
        if (references->found && reference->binding == binding)
            references->found =
                answers_append(references->found, answers_location(document, reference->span));
    return references->found;
}

json_t *answers_references(const Query *query) {
    References references;
    if (!uses_target(query, &references.target))
        return json_null();
    references.found = json_array();
    json_t *context = json_object_get(query->params, "context");
    if (json_is_true(json_object_get(context, "includeDeclaration")))
        json_array_append_new(references.found,
                              answers_place(query->document, references.target.place));
    if (uses_search(query, &references.target, add_references, &references))
        return references.found;
    json_decref(references.found);
    return NULL;
}
