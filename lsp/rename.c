// Renames a binding in every file that sees it, and refuses if that would change a program.
//
// In `let a = 1 in let b = 2 in a + b`, to rename `b` to `a` would give `a + a` another meaning
// with no error to show it. So the edits are first made to copies, in a workspace of their own, and
// the copies are compiled. Each use of a name must still lead to the binding that it led to before.
#include "lsp/tokens.h"
#include "lsp/uses.h"

typedef struct {
    const Query *query;
    Target target;
    Text new_name;
    json_t *changes; // from a URI to its edits
    size_t edit_count;
    Workspace trial; // the edited copies
} Rename;

// Returns false, with a refusal, unless the cursor is on a name that can be renamed.
static bool find_target(const Query *query, Target *target) {
    const char *fault = NULL;
    if (!uses_target(query, target) || text_equal(target->name, text_of("_")))
        fault = "Only a name that `let`, `letrec` or `fn` binds can be renamed";
    else if (names_is_standard(target->place))
        fault = "A name of the standard library cannot be renamed";
    if (fault)
        buffer_add_string(query->refusal, fault);
    return !fault;
}

json_t *answers_prepare_rename(const Query *query) {
    Target target;
    return find_target(query, &target) ? lines_range(&query->document->lines, target.mention)
                                       : NULL;
}

static bool can_be_bound(Text name) {
    Tokens tokens;
    tokens_init(&tokens, name);
    bool is_one_word = tokens_is_name(&tokens, 0) && text_equal(tokens_text(&tokens, 0), name);
    tokens_free(&tokens);
    if (!is_one_word || text_equal(name, text_of("_")))
        return false;
    Buffer source = {0};
    buffer_printf(&source, "let %.*s = 0 in 0", TEXT_ARG(name));
    Compilation *compilation =
        compiler_compile(buffer_text(&source), &(CompilerOptions){.check_only = true});
    bool compiles = compilation && compilation->diagnostics.count == 0;
    compiler_free(compilation);
    buffer_free(&source);
    return compiles;
}

static const char *name_of(const Document *document) {
    return document->path ? strrchr(document->path, '/') + 1 : "this document";
}

// One document's edits, and its text with them made, up to the offset `copied` of the original.
typedef struct {
    json_t *edits;
    Buffer text;
    uint32_t copied;
} Revision;

static void replace_mention(Rename *rename, const Document *document, Revision *revision,
                            Span span) {
    if (++rename->edit_count <= ANSWERS_MAX_ITEMS)
        json_array_append_new(revision->edits, answers_edit(document, span, rename->new_name));
    buffer_add(&revision->text,
               (Text){document->text.data + revision->copied, span.start - revision->copied});
    buffer_add(&revision->text, rename->new_name);
    revision->copied = span.end;
}

static bool add_copy(Rename *rename, const Document *original, const Buffer *text) {
    Document *copy = text->failed ? NULL : document_new(&rename->trial, original->uri);
    if (!copy)
        return false;
    copy->next = rename->trial.documents;
    rename->trial.documents = copy;
    return document_replace(copy, (Span){0}, buffer_text(text));
}

// The first pass. A file that has only the new name needs no edit, but the new name could hide
// what that file means by it, so it is copied too.
static bool edit_document(Document *document, void *state) {
    Rename *rename = state;
    uint32_t index = uses_find_binding(document, &rename->target);
    if (uses_may_mention(document, rename->target.name) && !document_check(document)) {
        buffer_printf(rename->query->refusal, "%s is too large to check for uses of the name",
                      name_of(document));
        return false;
    }
    if (index == USES_UNSEEN && !uses_may_mention(document, rename->new_name))
        return true;
    if (index != USES_UNSEEN && !document_parses(document)) {
        buffer_printf(rename->query->refusal,
                      "Mend the syntax error in %s first, since it could hide a use of the name",
                      name_of(document));
        return false;
    }
    Revision revision = {.edits = json_array(), .text = {.limit = DOCUMENT_MAX_SIZE}};
    const Compilation *names = document_names(document);
    if (index < names->own_binding_count)
        replace_mention(rename, document, &revision, names->bindings.items[index].span);
    LIST_EACH (reference, names->references)
        if (reference->binding == index && reference->span.start >= revision.copied)
            replace_mention(rename, document, &revision, reference->span);
    buffer_add(&revision.text, (Text){document->lines.text.data + revision.copied,
                                      document->text.size - revision.copied});
    if (json_array_size(revision.edits))
        json_object_set(rename->changes, json_string_value(document->uri), revision.edits);
    bool copied = add_copy(rename, document, &revision.text);
    json_decref(revision.edits);
    buffer_free(&revision.text);
    return copied && rename->edit_count <= ANSWERS_MAX_ITEMS;
}

// A rename moves the columns of a library's bindings, but not their lines.
static bool is_same_binding(const Compilation *before, uint32_t old, const Compilation *after,
                            uint32_t new) {
    if (old < before->own_binding_count || new < after->own_binding_count)
        return old == new;
    Location was = source_locate(&before->source, before->bindings.items[old].span);
    Location is = source_locate(&after->source, after->bindings.items[new].span);
    return was.file == is.file && was.start.line == is.start.line &&
           (before->bindings.count != after->bindings.count || old == new);
}

static bool means_the_same(const Compilation *before, const Compilation *after) {
    if (!before || !after || before->references.count != after->references.count ||
        before->diagnostics.count < after->diagnostics.count)
        return false;
    for (uint32_t i = 0; i < before->references.count; i++)
        if (!is_same_binding(before, before->references.items[i].binding, after,
                             after->references.items[i].binding))
            return false;
    return true;
}

// The second pass, which compares a document with its copy now that every library has its edits.
static bool check_document(Document *document, void *state) {
    Rename *rename = state;
    Document *copy = rename->trial.documents;
    while (copy && !json_equal(copy->uri, document->uri))
        copy = copy->next;
    if (!copy || means_the_same(document_check(document), document_check(copy)))
        return true;
    buffer_printf(rename->query->refusal,
                  "`%.*s` already has a meaning in %s, so the rename would change the program",
                  TEXT_ARG(rename->new_name), name_of(document));
    return false;
}

json_t *answers_rename(const Query *query) {
    json_t *new_name = json_object_get(query->params, "newName");
    Rename rename = {.query = query,
                     .new_name = {json_string_value(new_name), json_string_length(new_name)},
                     .trial = {.behind = query->document->workspace}};
    if (!find_target(query, &rename.target))
        return NULL;
    if (!rename.new_name.size || !can_be_bound(rename.new_name)) {
        buffer_add_string(query->refusal,
                          "A name is ASCII letters, digits and `_`, does not start with a digit, "
                          "and is not a reserved word");
        return NULL;
    }
    rename.changes = json_object();
    bool is_safe = uses_search(query, &rename.target, edit_document, &rename) &&
                   uses_search(query, &rename.target, check_document, &rename);
    json_t *result = is_safe ? json_pack("{sO}", "changes", rename.changes) : NULL;
    json_decref(rename.changes);
    workspace_free(&rename.trial);
    return result;
}
