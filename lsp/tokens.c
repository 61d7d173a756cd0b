#include "lsp/tokens.h"

enum { TOKENS_MEMORY = 128 << 20 };

void tokens_init(Tokens *tokens, Text text) {
    *tokens = (Tokens){.text = text};
    if (arena_init(&tokens->arena, TOKENS_MEMORY))
        tokens->list = compiler_tokens(&tokens->arena, text);
    if (tokens->arena.exhausted)
        tokens->list.count = 0;
}

void tokens_free(Tokens *tokens) {
    arena_free(&tokens->arena);
}

CompilerToken tokens_at(const Tokens *tokens, uint32_t index) {
    return index < tokens->list.count ? tokens->list.items[index]
                                      : (CompilerToken){.kind = COMPILER_TOKEN_INVALID};
}

Text tokens_text(const Tokens *tokens, uint32_t index) {
    Span span = tokens_at(tokens, index).span;
    return (Text){tokens->text.data + span.start, span.end - span.start};
}

bool tokens_spell(const Tokens *tokens, uint32_t index, const char *spelling) {
    return text_equal(tokens_text(tokens, index), text_of(spelling));
}

uint32_t tokens_before(const Tokens *tokens, uint32_t offset) {
    uint32_t count = 0;
    while (count < tokens->list.count && tokens->list.items[count].span.start < offset)
        count++;
    return count;
}

bool tokens_is_name(const Tokens *tokens, uint32_t index) {
    static const char *const keywords[] = {"let", "letrec", "in", "fn", "if", "then", "else"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (tokens_spell(tokens, index, keywords[i]))
            return false;
    return tokens_at(tokens, index).kind == COMPILER_TOKEN_WORD;
}

bool tokens_touch(const Tokens *tokens, uint32_t index) {
    return index > 0 && index < tokens->list.count &&
           tokens_at(tokens, index - 1).span.end == tokens_at(tokens, index).span.start;
}

bool tokens_find_word(const Tokens *tokens, uint32_t cursor, uint32_t *index) {
    uint32_t next = tokens_before(tokens, cursor);
    for (*index = next ? next - 1 : 0; *index <= next; ++*index) {
        CompilerToken token = tokens_at(tokens, *index);
        if (token.kind == COMPILER_TOKEN_WORD && token.span.start <= cursor &&
            cursor <= token.span.end)
            return true;
    }
    return false;
}

bool tokens_admit_name(Text text, uint32_t cursor) {
    Buffer typed = {0};
    buffer_add(&typed, (Text){text.data, cursor});
    buffer_add_char(&typed, 'x');
    Tokens tokens;
    tokens_init(&tokens, buffer_text(&typed));
    uint32_t last;
    bool admits = tokens_find_word(&tokens, cursor + 1, &last);
    // In `1x` and `1.x`, the letter runs on from a number.
    uint32_t before = admits && tokens_spell(&tokens, last - 1, ".") ? last - 1 : last;
    if (admits && tokens_touch(&tokens, before)) {
        char first = *tokens_text(&tokens, before - 1).data;
        admits = first < '0' || first > '9';
    }
    tokens_free(&tokens);
    buffer_free(&typed);
    return admits;
}
