#include "lsp/words.h"

#include <ctype.h>

#include "compiler/syntax/lexer.h"

enum { LEXER_MEMORY = 64 << 20 };

static bool reaches(Token token, uint32_t cursor) {
    return token.span.end > cursor || (token.span.end == cursor && token.kind == TOKEN_NAME);
}

bool words_at(Text source, uint32_t cursor, Span *word) {
    Arena arena;
    Token token = {.kind = TOKEN_INVALID};
    Lexer lexer = {.arena = &arena, .text = source, .offset = (uint32_t)text_bom_size(source)};
    bool ready = arena_init(&arena, LEXER_MEMORY);
    while (ready && !arena.exhausted && token.kind != TOKEN_END && !reaches(token, cursor))
        lexer_next(&lexer, &token);
    arena_free(&arena);
    *word = token.span;
    return token.kind == TOKEN_NAME && word->start <= cursor && cursor <= word->end &&
           source.data[word->start] != '\'';
}

// A name can stand wherever one more letter would be part of one.
bool words_before(Text source, uint32_t cursor, Text *prefix) {
    Buffer typed = {0};
    buffer_add(&typed, (Text){source.data, cursor});
    buffer_add_char(&typed, 'x');
    Span word;
    bool found = !typed.failed && words_at(buffer_text(&typed), cursor + 1, &word);
    buffer_free(&typed);
    if (!found)
        return false;
    *prefix = (Text){source.data + word.start, cursor - word.start};
    const char *before = word.start ? &source.data[word.start - 1] : " ";
    return *before != '.' && !isdigit((unsigned char)*before); // else it runs on from a number
}
