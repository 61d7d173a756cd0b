#include "cli/repl/complete.h"

#include <ctype.h>
#include <stdlib.h>

#include "cli/repl/command.h"

static bool is_in_name(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '\'';
}

static size_t shared_size(Text a, Text b) {
    size_t size = 0;
    while (size < a.size && size < b.size && a.data[size] == b.data[size])
        size++;
    return size;
}

// Every word is followed by a NUL.
static int compare_words(const void *a, const void *b) {
    return strcmp(((const Text *)a)->data, ((const Text *)b)->data);
}

static void sort_without_repeats(Completions *found) {
    Text *words = found->words.items;
    qsort(words, found->words.count, sizeof *words, compare_words);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < found->words.count; i++)
        if (!text_equal(words[i], words[kept - 1]))
            words[kept++] = words[i];
    found->words.count = kept;
}

static void offer(Completions *found, Arena *arena, Text typed, Text word) {
    if (shared_size(typed, word) == typed.size)
        LIST_PUSH(arena, &found->words, word);
}

Completions complete_word(const Session *session, Arena *arena, Text line) {
    size_t start = line.size;
    while (start && is_in_name(line.data[start - 1]))
        start--;
    if (start == 1 && line.data[0] == ':')
        start = 0;
    Text typed = {line.data + start, line.size - start};
    Completions found = {.typed = typed.size};
    if (typed.size == 0)
        return found;
    for (CommandKind kind = 0; kind < COMMAND_COUNT; kind++)
        offer(&found, arena, typed, text_of(command_names[kind]));
    for (size_t i = 0; compiler_word(i); i++)
        offer(&found, arena, typed, text_of(compiler_word(i)));
    LIST_EACH (global, session->globals.slots)
        offer(&found, arena, typed, global->name);
    if (found.words.count) {
        sort_without_repeats(&found);
        found.shared = shared_size(found.words.items[0], found.words.items[found.words.count - 1]);
    }
    return found;
}
