#include "lsp/names.h"

#include "lsp/brackets.h"

// More of a comment than this would not fit in an editor's pop-up.
enum { MAX_COMMENT_LINES = 40, MAX_COMMENT_LINE_SIZE = 400 };

Place names_place(const Document *document, Location location) {
    Span span = {location.start.offset, location.end.offset};
    if (location.file)
        return (Place){document->checked->files.items[location.file - 1], span, true};
    return (Place){
        {text_of(document->path ? document->path : ""), document->lines.text}, span, false};
}

Place names_place_of(const Document *document, Span span) {
    return names_place(document, source_locate(&document->checked->source, span));
}

static bool touches(Span span, uint32_t cursor) {
    return span.start < span.end && span.start <= cursor && cursor <= span.end;
}

const CompilerBinding *names_binding_at(Document *document, uint32_t cursor, Span *mention) {
    const Compilation *names = document_names(document);
    LIST_EACH (reference, names->references)
        if (touches(*mention = reference->span, cursor))
            return &names->bindings.items[reference->binding];
    for (uint32_t i = 0; i < names->own_binding_count; i++)
        if (touches(*mention = names->bindings.items[i].span, cursor))
            return &names->bindings.items[i];
    return NULL;
}

const CompilerBinding *names_look_up(Document *document, Text name, uint32_t cursor) {
    const CompilerBinding *nearest = NULL;
    LIST_EACH (binding, document_names(document)->bindings)
        if (binding->scope.start <= cursor && cursor <= binding->scope.end &&
            text_equal(binding->name, name) &&
            (!nearest || binding->scope.start >= nearest->scope.start))
            nearest = binding;
    return nearest;
}

const CompilerBuiltin *names_builtin(Text name) {
    size_t i = 0;
    while (compiler_builtin(i) && !text_equal(name, text_of(compiler_builtin(i)->name)))
        i++;
    return compiler_builtin(i);
}

Text names_bare_type(const char *type) {
    return (Text){type, brackets_until(text_of(type), " where '")};
}

bool names_is_function(const char *type) {
    Text bare = names_bare_type(type);
    return brackets_until(bare, "->") < bare.size;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r';
}

// Returns the part of a line that comes before `*end`, trimmed, and moves `*end` to the line's
// start. A line that is too long to be a comment's is given as "…".
static Text line_before(Text text, size_t *end) {
    size_t first = text_bom_size(text), stop = *end, start = stop;
    for (; start > first && text.data[start - 1] != '\n'; start--)
        if (stop - start > MAX_COMMENT_LINE_SIZE)
            return text_of("…");
    *end = start;
    while (start < stop && is_blank(text.data[start]))
        start++;
    while (stop > start && is_blank(text.data[stop - 1]))
        stop--;
    return (Text){text.data + start, stop - start};
}

void names_add_comment(Buffer *out, Document *document, const CompilerBinding *binding) {
    Place place = names_place_of(document, binding->definition);
    size_t at = place.span.start, count = 0;
    if (binding->kind == COMPILER_BINDING_PARAMETER || line_before(place.file.text, &at).size)
        return;
    Text lines[MAX_COMMENT_LINES];
    while (count < MAX_COMMENT_LINES && at > text_bom_size(place.file.text)) {
        at--;
        Text line = line_before(place.file.text, &at);
        if (!text_starts_with(line, "//"))
            break;
        size_t slashes = text_starts_with(line, "// ") ? 3 : 2;
        lines[count++] = (Text){line.data + slashes, line.size - slashes};
    }
    while (count--)
        buffer_printf(out, count ? "%.*s\n" : "%.*s", TEXT_ARG(lines[count]));
}

void names_add_help(Buffer *out, const CompilerBuiltin *builtin) {
    buffer_printf(out, "`%s%s`: %s", builtin->name, builtin->operands, builtin->help);
}
