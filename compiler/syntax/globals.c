// The names that earlier compilations bound, as the REPL's entries do.
//
// Most have a value in the VM, and only their types are needed. One that is generic or imported has
// none, so the text that defined it is read again, and joins the prelude. That text sees only the
// globals before it, and may name more such globals in turn.
#include <stdlib.h>

#include "compiler/syntax/parse.h"

typedef struct {
    uint32_t slot; // the first of those that the text defines
    ExprList lets;
    LIST(Declaration) names;
} Entry;

typedef LIST(Entry) Entries;

static bool find_slot(Parser *parser, Text name, uint32_t *slot) {
    const CompilerOptions *options = parser->context->options;
    if (options->find_global)
        return options->find_global(options->host, name, parser->at.globals, slot);
    for (*slot = parser->at.globals; (*slot)-- > 0 && context_spend(parser->context, 1);)
        if (text_equal(options->globals[*slot].name, name))
            return true;
    return false;
}

static bool has_slot(const void *binding, const void *slot) {
    return ((const Binding *)binding)->global_slot == *(const uint32_t *)slot;
}

Binding *parse_find_global(Parser *parser, Text name) {
    uint32_t slot;
    if (parser->at.globals == 0 || !find_slot(parser, name, &slot))
        return NULL;
    Binding *binding = table_find(&parser->globals, NULL, table_mix(0, slot), has_slot, &slot);
    if (binding)
        return binding;
    binding = parse_new_binding(parser, name, (Span){0});
    binding->is_global = true;
    binding->global_slot = slot;
    table_add(&parser->globals, parser->arena, table_mix(0, slot), binding);
    if (parser->context->options->globals[slot].definition.size)
        LIST_PUSH(parser->arena, &parser->redefined, binding);
    return binding;
}

static uint32_t first_slot_of_entry(const CompilerGlobal *globals, uint32_t slot) {
    while (slot > 0 && globals[slot - 1].lines_before == globals[slot].lines_before &&
           text_equal(globals[slot - 1].definition, globals[slot].definition))
        slot--;
    return slot;
}

static Entry read_entry(Parser *parser, uint32_t slot) {
    Compilation *compilation = parser->compilation;
    const CompilerGlobal *global = &parser->context->options->globals[slot];
    Entry entry = {.slot = slot};
    Source *source = source_append(&compilation->source, &compilation->arena,
                                   arena_text(&compilation->arena, global->definition));
    if (!source) {
        parser->arena->exhausted = true;
        return entry;
    }
    source->lines_before = global->lines_before;
    parse_start(parser, source);
    parser->at.globals = slot;
    parser->at.origin = global->origin;
    parse_imports(parser);
    parse_library_row(parser, &entry.lets);
    LIST_EACH (declaration, parser->declarations)
        LIST_PUSH(parser->arena, &entry.names, *declaration);
    parse_close_scope(parser, 0);
    return entry;
}

// Returns NULL if memory ran out.
static const Entry *find_entry(Parser *parser, Entries *entries, uint32_t slot) {
    slot = first_slot_of_entry(parser->context->options->globals, slot);
    context_spend(parser->context, entries->count / 8);
    LIST_EACH (entry, *entries)
        if (entry->slot == slot)
            return entry;
    return LIST_PUSH(parser->arena, entries, read_entry(parser, slot))
               ? &entries->items[entries->count - 1]
               : NULL;
}

static int compare_slots(const void *a, const void *b) {
    uint32_t first = ((const Entry *)a)->slot, second = ((const Entry *)b)->slot;
    return (first > second) - (first < second);
}

void parse_redefine_globals(Parser *parser) {
    Entries entries = {0};
    for (uint32_t i = 0; i < parser->redefined.count; i++) {
        Binding *global = parser->redefined.items[i];
        const Entry *entry = find_entry(parser, &entries, global->global_slot);
        if (!entry || context_exhausted(parser->context))
            return;
        LIST_EACH (name, entry->names)
            if (text_equal(name->binding->name, global->name))
                global->alias = name->binding;
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(Entry), compare_slots);
    LIST_EACH (entry, entries)
        LIST_EACH (let, entry->lets)
            LIST_PUSH(parser->arena, &parser->tree->prelude, *let);
}
