#include "tests/support/respace.h"

#include "compiler/syntax/lexer.h"

static bool holds_comment_or_blank_line(Text gap) {
    return memchr(gap.data, '/', gap.size) || memmem(gap.data, gap.size, "\n\n", 2);
}

static Text respaced_gap(Text gap, TokenKind next, Respacing how, Random *random) {
    static const char *const spaces[] = {" ", "\t ", "\n", "\r\n   ", "\r"};
    static const char *const comments[] = {
        " /* a */",       " /* b\n c */ ", " // d \n",
        "\n\n\n// e\n\n", "\n/* f */ ",    " /**/ /**/ // é\r\n",
    };
    bool opens = next == TOKEN_OPEN_PAREN || next == TOKEN_OPEN_BRACKET;
    if (holds_comment_or_blank_line(gap))
        return gap;
    switch (how) {
    case RESPACE_SPACES: return gap.size ? text_of(RANDOM_PICK(random, spaces)) : gap;
    case RESPACE_COMMENTS:
        if (opens && !gap.size)
            return gap;
        return random_percent(random, 15) ? text_of(RANDOM_PICK(random, comments)) : gap;
    case RESPACE_BRACKETS:
        return opens && random_percent(random, 20) ? text_of(gap.size ? "" : " ") : gap;
    }
    return gap;
}

Buffer respace(Text source, Respacing how, Random *random) {
    Arena arena;
    if (!arena_init(&arena, COMPILER_DEFAULT_MEMORY))
        return (Buffer){.failed = true};
    Lexer lexer = {.arena = &arena, .text = source};
    Buffer out = {0};
    for (Token token = {0}; token.kind != TOKEN_END;) {
        uint32_t end = token.span.end;
        lexer_next(&lexer, &token);
        Text gap = lexer_text_at(source, (Span){end, token.span.start});
        // Nothing may stand on either side of the dot in `p.w`.
        bool is_at_dot = token.kind == TOKEN_DOT || (end && source.data[end - 1] == '.');
        buffer_add(&out, is_at_dot ? gap : respaced_gap(gap, token.kind, how, random));
        buffer_add(&out, lexer_text_at(source, token.span));
    }
    arena_free(&arena);
    return out;
}
