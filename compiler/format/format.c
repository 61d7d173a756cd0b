// The formatter, which gives a program or a library the one style that Bagl has.
//
// It changes only the space between tokens, so it keeps every comment and never changes what a
// program means. Formatting its own output changes nothing. It takes time and memory in proportion
// to the source. layout.h describes its two passes.
#include "compiler/compiler.h"
#include "compiler/format/layout.h"

// Returns the number of tokens, the end included, and stores them unless `tokens` is NULL.
static uint32_t read_tokens(Arena *arena, Text source, LayoutToken *tokens) {
    Lexer lexer = {.arena = arena, .text = source};
    uint32_t count = 0;
    Token token;
    do {
        lexer_next(&lexer, &token);
        if (tokens)
            tokens[count] = (LayoutToken){.span = token.span, .kind = token.kind};
        count++;
    } while (token.kind != TOKEN_END);
    return count;
}

// Returns false if memory ran out.
static bool lay_out(Arena *arena, Text source, Buffer *out) {
    size_t mark = text_bom_size(source);
    Layout layout = {.source = {source.data + mark, source.size - mark}};
    layout.count = read_tokens(arena, layout.source, NULL);
    layout.tokens = ARENA_ARRAY(arena, LayoutToken, layout.count);
    if (!layout.tokens)
        return false;
    read_tokens(arena, layout.source, layout.tokens);
    layout_style(&layout);
    layout_print(&layout, arena, out);
    return !arena->exhausted && !out->failed;
}

Compilation *compiler_format(Text source, size_t memory_limit, Buffer *out) {
    CompilerOptions options = {
        .check_only = true,
        .syntax_only = true,
        .memory_limit = memory_limit ? memory_limit : COMPILER_DEFAULT_MEMORY,
    };
    Compilation *compilation = compiler_compile(source, &options);
    if (!compilation || compilation->diagnostics.count)
        return compilation;
    Arena arena;
    if (!arena_init(&arena, options.memory_limit) || !lay_out(&arena, source, out))
        diagnostic_report(&compilation->diagnostics, "too-complex", (Span){0},
                          "The program is too large to format");
    arena_free(&arena);
    return compilation;
}
