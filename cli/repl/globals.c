#include "cli/repl/globals.h"

// Every slot that one name has had. The old ones still matter, because a generic function is
// compiled again at each use, among the names as they were when it was defined.
typedef struct {
    Text text;
    LIST(uint32_t) slots; // rising
} Name;

static bool is_named(const void *name, const void *text) {
    return text_equal(((const Name *)name)->text, *(const Text *)text);
}

static Name *find_name(const SessionGlobals *globals, Text text) {
    return table_find(&globals->names, NULL, (uint32_t)text_hash(text), is_named, &text);
}

bool globals_find(const SessionGlobals *globals, Text text, uint32_t count, uint32_t *slot) {
    const Name *name = find_name(globals, text);
    uint32_t low = 0, high = name ? name->slots.count : 0;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (name->slots.items[middle] < count)
            low = middle + 1;
        else
            high = middle;
    }
    if (low)
        *slot = name->slots.items[low - 1];
    return low > 0;
}

static const Signature *copy_type(Arena *arena, const Signature *type) {
    Buffer bytes = {0};
    signature_write(&bytes, type);
    Reader reader = reader_of(buffer_text(&bytes));
    const Signature *copy = signature_read(&reader, arena);
    buffer_free(&bytes);
    return copy;
}

static bool add_global(SessionGlobals *globals, Arena *arena, CompilerGlobal global) {
    Name *name = find_name(globals, global.name);
    if (!name) {
        name = ARENA_NEW(arena, Name);
        name->text = arena_text(arena, global.name);
        if (!table_add(&globals->names, arena, (uint32_t)text_hash(name->text), name))
            return false;
    }
    global.name = name->text;
    global.shown_type = arena_text(arena, text_of(global.shown_type)).data;
    global.type = copy_type(arena, global.type);
    return global.type && !arena->exhausted && LIST_PUSH(arena, &globals->slots, global) &&
           LIST_PUSH(arena, &name->slots, globals->slots.count - 1);
}

// An arena that has run out stays so. No global is added after a failure, so the slots that a
// name was given on the way are beyond every `count` for good.
bool globals_add(SessionGlobals *globals, Arena *arena, const Compilation *compilation,
                 Text origin) {
    uint32_t first = globals->slots.count;
    Text definition = {0}; // the entry's text, which its globals share
    LIST_EACH (global, compilation->new_globals) {
        CompilerGlobal copy = *global;
        copy.origin = origin;
        if (copy.definition.size && !definition.size)
            definition = arena_text(arena, copy.definition);
        if (copy.definition.size)
            copy.definition = definition;
        if (!add_global(globals, arena, copy)) {
            arena->exhausted = true;
            globals->slots.count = first;
            return false;
        }
    }
    return true;
}
