// The lexer as editors see it: the kind and the place of each token, and nothing of its value.
#include "compiler/compiler.h"
#include "compiler/syntax/lexer.h"

static CompilerTokenKind kind_of(TokenKind kind, char first) {
    if (kind == TOKEN_NAME)
        return first == '\'' ? COMPILER_TOKEN_VARIABLE : COMPILER_TOKEN_WORD;
    if (kind == TOKEN_INT || kind == TOKEN_FLOAT || kind == TOKEN_STRING)
        return COMPILER_TOKEN_LITERAL;
    return kind == TOKEN_INVALID ? COMPILER_TOKEN_INVALID : COMPILER_TOKEN_SIGN;
}

CompilerTokens compiler_tokens(Arena *arena, Text source) {
    CompilerTokens tokens = {0};
    Lexer lexer = {.arena = arena, .text = source, .offset = (uint32_t)text_bom_size(source)};
    Token token;
    for (lexer_next(&lexer, &token); token.kind != TOKEN_END && !arena->exhausted;
         lexer_next(&lexer, &token))
        LIST_PUSH(arena, &tokens,
                  (CompilerToken){token.span, kind_of(token.kind, source.data[token.span.start])});
    return tokens;
}
