#include "compiler/syntax/lexer.h"

#include <stdlib.h>
#include <string.h>

#include "compiler/syntax/habits.h"

enum { SHORT_NUMBER = 64 };

static const char *const operator_texts[] = {
    [OPERATOR_OR] = "||",         [OPERATOR_AND] = "&&",           [OPERATOR_EQUAL] = "==",
    [OPERATOR_NOT_EQUAL] = "!=",  [OPERATOR_LESS] = "<",           [OPERATOR_GREATER] = ">",
    [OPERATOR_LESS_EQUAL] = "<=", [OPERATOR_GREATER_EQUAL] = ">=", [OPERATOR_ADD] = "+",
    [OPERATOR_SUBTRACT] = "-",    [OPERATOR_MULTIPLY] = "*",       [OPERATOR_DIVIDE] = "/",
    [OPERATOR_MODULO] = "%",      [OPERATOR_NEGATE] = "-",         [OPERATOR_NOT] = "!",
};

const char *lexer_operator_text(Operator op) {
    return operator_texts[op];
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool is_in_word(char c) {
    return is_letter(c) || is_digit(c);
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool at_end(const Lexer *lexer) {
    return lexer->offset >= lexer->text.size;
}

// NUL past the end.
static char peek(const Lexer *lexer, uint32_t ahead) {
    size_t at = (size_t)lexer->offset + ahead;
    return at < lexer->text.size ? lexer->text.data[at] : (char)0;
}

// The place is kept in a local, because for all that the C compiler knows, a store to the lexer
// could change the text's bytes.
static inline void skip_while(Lexer *lexer, bool (*fits)(char)) {
    Text text = lexer->text;
    uint32_t offset = lexer->offset;
    while (offset < text.size && fits(text.data[offset]))
        offset++;
    lexer->offset = offset;
}

static bool accept(Lexer *lexer, char c) {
    bool found = peek(lexer, 0) == c;
    lexer->offset += found;
    return found;
}

static Text text_since(const Lexer *lexer, uint32_t start) {
    return lexer_text_at(lexer->text, (Span){start, lexer->offset});
}

// Makes the text from `start` to here an invalid token. Always false.
static bool refuse(Lexer *lexer, Token *token, uint32_t start, LexError error) {
    LexError *kept = ARENA_NEW(lexer->arena, LexError);
    *kept = error;
    *token = (Token){.kind = TOKEN_INVALID,
                     .span = {start, lexer->offset},
                     .starts_line = token->starts_line,
                     .error = kept};
    return false;
}

static bool take_character(Lexer *lexer, Token *token, uint32_t *code_point) {
    uint32_t start = lexer->offset;
    size_t size = text_decode(lexer->text, start, code_point);
    lexer->offset += size ? (uint32_t)size : 1;
    if (size)
        return true;
    bool wide =
        text_starts_with(lexer->text, "\xFF\xFE") || text_starts_with(lexer->text, "\xFE\xFF");
    const char *message = arena_format(lexer->arena, "Invalid UTF-8: byte 0x%02X", *code_point);
    const char *hint =
        wide ? "this looks like UTF-16; save the file as UTF-8" : "save the file as UTF-8";
    return refuse(lexer, token, start, (LexError){"invalid-utf8", message, hint, false});
}

static bool skip_character(Lexer *lexer, Token *token) {
    uint32_t code_point;
    if ((unsigned char)peek(lexer, 0) >= 0x80)
        return take_character(lexer, token, &code_point);
    lexer->offset++;
    return true;
}

static bool skip_line_comment(Lexer *lexer, Token *token) {
    while (!at_end(lexer) && !is_line_end(peek(lexer, 0)))
        if (!skip_character(lexer, token))
            return false;
    return true;
}

static bool skip_block_comment(Lexer *lexer, Token *token) {
    uint32_t start = lexer->offset;
    for (lexer->offset += 2; !at_end(lexer);) {
        if (peek(lexer, 0) == '*' && peek(lexer, 1) == '/') {
            lexer->offset += 2;
            return true;
        }
        if (!skip_character(lexer, token))
            return false;
    }
    refuse(lexer, token, start,
           (LexError){"unterminated-comment", "Unterminated block comment", "close it with `*/`",
                      true});
    token->span.end = start + 2;
    return false;
}

static bool skip_no_break_space(Lexer *lexer) {
    uint32_t code_point;
    size_t size = text_decode(lexer->text, lexer->offset, &code_point);
    bool found = size && (code_point == 0xA0 || code_point == 0x2007 || code_point == 0x202F);
    lexer->offset += found ? (uint32_t)size : 0;
    return found;
}

// False if it met an error, which is then the token.
static bool skip_space(Lexer *lexer, Token *token) {
    for (;;) {
        char c = peek(lexer, 0);
        if (c > ' ' && c <= '~' && c != '/')
            return true;
        if (c == ' ' || c == '\t' || is_line_end(c)) {
            token->starts_line |= c == '\n';
            lexer->offset++;
        } else if (c == '/' && peek(lexer, 1) == '/') {
            if (!skip_line_comment(lexer, token))
                return false;
        } else if (c == '/' && peek(lexer, 1) == '*') {
            if (!skip_block_comment(lexer, token))
                return false;
        } else if ((unsigned char)c < 0x80 || !skip_no_break_space(lexer)) {
            return true;
        }
    }
}

// IDENT, or "'" IDENT. The first character is known to fit.
static void scan_word(Lexer *lexer, Token *token) {
    bool quoted = peek(lexer, 0) == '\'';
    lexer->offset++;
    skip_while(lexer, is_in_word);
    token->kind = TOKEN_NAME;
    if (!lexer->symbols)
        return;
    token->symbol = symbols_intern(lexer->symbols, text_since(lexer, token->span.start));
    token->kind = quoted ? TOKEN_VARIABLE : token->symbol->token;
}

static void skip_digits(Lexer *lexer) {
    skip_while(lexer, is_digit);
}

static bool skip_exponent(Lexer *lexer) {
    uint32_t digits_at = peek(lexer, 1) == '+' || peek(lexer, 1) == '-' ? 2 : 1;
    if ((peek(lexer, 0) != 'e' && peek(lexer, 0) != 'E') || !is_digit(peek(lexer, digits_at)))
        return false;
    lexer->offset += digits_at;
    skip_digits(lexer);
    return true;
}

static double read_float(Lexer *lexer, Text digits) {
    if (digits.size >= SHORT_NUMBER)
        return strtod(arena_text(lexer->arena, digits).data, NULL);
    char copy[SHORT_NUMBER];
    memcpy(copy, digits.data, digits.size);
    copy[digits.size] = '\0';
    return strtod(copy, NULL);
}

static bool read_int(Text digits, int64_t *value) {
    *value = 0;
    for (size_t i = 0; i < digits.size; i++)
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, digits.data[i] - '0', value))
            return false;
    return true;
}

// `4.`, `.5` or the end of `pair.0`, which ends here.
static void refuse_bare_point(Lexer *lexer, Token *token) {
    Text number = text_since(lexer, token->span.start);
    bool leading = number.data[0] == '.';
    if (leading && token->span.start && is_letter(number.data[-1])) {
        refuse(lexer, token, token->span.start,
               (LexError){"unexpected-character", "Unexpected character: `.`",
                          "take a tuple apart with a pattern: `let (a, b) = pair in …`", false});
        return;
    }
    const char *hint = number.size >= SHORT_NUMBER ? NULL
                       : leading ? arena_format(lexer->arena, "write `0%.*s`", TEXT_ARG(number))
                                 : arena_format(lexer->arena, "write `%.*s0`", TEXT_ARG(number));
    const char *message = leading ? "A float needs a digit before its point"
                                  : "A float needs a digit after its point";
    refuse(lexer, token, token->span.start, (LexError){"invalid-number", message, hint, false});
}

// digits ['.' digits] [exponent]
static void scan_number(Lexer *lexer, Token *token) {
    bool has_whole_part = is_digit(peek(lexer, 0));
    skip_digits(lexer);
    bool has_point = accept(lexer, '.');
    bool has_fraction = has_point && is_digit(peek(lexer, 0));
    skip_digits(lexer);
    if (!has_whole_part || has_point != has_fraction) {
        refuse_bare_point(lexer, token);
        return;
    }
    token->kind = skip_exponent(lexer) || has_point ? TOKEN_FLOAT : TOKEN_INT;
    Text digits = text_since(lexer, token->span.start);
    if (token->kind == TOKEN_FLOAT)
        token->real = read_float(lexer, digits);
    else if (!read_int(digits, &token->integer))
        refuse(lexer, token, token->span.start,
               (LexError){"invalid-number", "Integer literal is too large",
                          "the largest int is 9223372036854775807; a float may be larger", false});
}

// NUL if `\c` is no escape.
static char unescape(char c) {
    switch (c) {
    case 'n': return '\n';
    case 't': return '\t';
    case 'r': return '\r';
    case '\\':
    case '"': return c;
    default: return '\0';
    }
}

static Text decode_string(Arena *arena, Text written) {
    if (!memchr(written.data, '\\', written.size))
        return written;
    char *decoded = arena_array(arena, written.size, 1);
    if (!decoded)
        return text_of("");
    size_t size = 0;
    for (size_t i = 0; i < written.size; i++)
        decoded[size++] =
            (char)(written.data[i] == '\\' ? unescape(written.data[++i]) : written.data[i]);
    return (Text){decoded, size};
}

static bool skip_escape(Lexer *lexer, Token *token) {
    uint32_t start = lexer->offset++;
    if (at_end(lexer) || is_line_end(peek(lexer, 0)))
        return true;
    bool known = unescape(peek(lexer, 0));
    return skip_character(lexer, token) &&
           (known || refuse(lexer, token, start,
                            (LexError){"invalid-escape", "Unknown escape sequence",
                                       "the escapes are \\n, \\t, \\r, \\\\ and \\\"", false}));
}

static void scan_string(Lexer *lexer, Token *token) {
    uint32_t start = lexer->offset++;
    const char *hint = "a string ends with `\"` on the line where it starts";
    while (peek(lexer, 0) != '"') {
        if (at_end(lexer) || is_line_end(peek(lexer, 0))) {
            Text line = text_since(lexer, start);
            if (memmem(line.data, line.size, "”", strlen("”")))
                hint = "a curly quote does not end a string; write a straight `\"`";
            refuse(lexer, token, start,
                   (LexError){"unterminated-string", "Unterminated string", hint, false});
            return;
        }
        if (!(peek(lexer, 0) == '\\' ? skip_escape(lexer, token) : skip_character(lexer, token)))
            return;
    }
    token->kind = TOKEN_STRING;
    token->string = decode_string(lexer->arena, text_since(lexer, start + 1));
    lexer->offset++;
}

static void scan_stranger(Lexer *lexer, Token *token) {
    uint32_t code_point;
    lexer->offset = token->span.start;
    if (!take_character(lexer, token, &code_point))
        return;
    const char *name = habits_character_name(code_point);
    const char *message =
        name ? arena_format(lexer->arena, "Unexpected character: %s (U+%04X)", name, code_point)
        : code_point > ' ' && code_point <= '~'
            ? arena_format(lexer->arena, "Unexpected character: `%c`", (char)code_point)
            : arena_format(lexer->arena, "Unexpected character: U+%04X", code_point);
    refuse(lexer, token, token->span.start,
           (LexError){"unexpected-character", message, habits_character_hint(code_point), false});
}

static TokenKind as_operator(Token *token, Operator op) {
    token->op = op;
    return TOKEN_OPERATOR;
}

static TokenKind scan_punctuation(Lexer *lexer, Token *token) {
    switch (lexer->text.data[lexer->offset++]) {
    case '(': return TOKEN_OPEN_PAREN;
    case ')': return TOKEN_CLOSE_PAREN;
    case '[': return TOKEN_OPEN_BRACKET;
    case ']': return TOKEN_CLOSE_BRACKET;
    case ',': return TOKEN_COMMA;
    case ':': return TOKEN_COLON;
    case ';': return TOKEN_SEMICOLON;
    case '.': return is_letter(peek(lexer, 0)) ? TOKEN_DOT : TOKEN_INVALID;
    case '+': return as_operator(token, OPERATOR_ADD);
    case '*': return as_operator(token, OPERATOR_MULTIPLY);
    case '/': return as_operator(token, OPERATOR_DIVIDE);
    case '%': return as_operator(token, OPERATOR_MODULO);
    case '-': return accept(lexer, '>') ? TOKEN_ARROW : as_operator(token, OPERATOR_SUBTRACT);
    case '=': return accept(lexer, '=') ? as_operator(token, OPERATOR_EQUAL) : TOKEN_ASSIGN;
    case '!': return as_operator(token, accept(lexer, '=') ? OPERATOR_NOT_EQUAL : OPERATOR_NOT);
    case '<': return as_operator(token, accept(lexer, '=') ? OPERATOR_LESS_EQUAL : OPERATOR_LESS);
    case '>':
        return as_operator(token, accept(lexer, '=') ? OPERATOR_GREATER_EQUAL : OPERATOR_GREATER);
    case '&': return accept(lexer, '&') ? as_operator(token, OPERATOR_AND) : TOKEN_INVALID;
    case '|': return accept(lexer, '|') ? as_operator(token, OPERATOR_OR) : TOKEN_INVALID;
    default: return TOKEN_INVALID;
    }
}

static void scan(Lexer *lexer, Token *token) {
    token->starts_line = false;
    if (!skip_space(lexer, token))
        return;
    token->span.start = lexer->offset;
    char c = peek(lexer, 0);
    if (is_letter(c) || (c == '\'' && is_letter(peek(lexer, 1))))
        scan_word(lexer, token);
    else if (is_digit(c) || (c == '.' && is_digit(peek(lexer, 1))))
        scan_number(lexer, token);
    else if (c == '"')
        scan_string(lexer, token);
    else if (at_end(lexer))
        token->kind = TOKEN_END;
    else if ((token->kind = scan_punctuation(lexer, token)) == TOKEN_INVALID)
        scan_stranger(lexer, token);
    if (token->kind != TOKEN_INVALID)
        token->span.end = lexer->offset;
}

void lexer_next(Lexer *lexer, Token *token) {
    scan(lexer, token);
    token->span.start += lexer->base;
    token->span.end += lexer->base;
}

bool lexer_same_tokens(Arena *arena, Text a, Text b) {
    Lexer left = {.arena = arena, .text = a}, right = {.arena = arena, .text = b};
    Token x, y;
    do {
        lexer_next(&left, &x);
        lexer_next(&right, &y);
        if (!text_equal(lexer_text_at(left.text, x.span), lexer_text_at(right.text, y.span)))
            return false;
    } while (x.kind != TOKEN_END && x.kind != TOKEN_INVALID);
    return x.kind == TOKEN_END;
}
