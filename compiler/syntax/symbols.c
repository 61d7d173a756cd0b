#include "compiler/syntax/symbols.h"

#include "compiler/types/builtin.h"

static const struct {
    const char *word;
    TokenKind token;
} keywords[] = {
    {"true", TOKEN_TRUE}, {"false", TOKEN_FALSE}, {"let", TOKEN_LET},     {"letrec", TOKEN_LETREC},
    {"in", TOKEN_IN},     {"fn", TOKEN_FN},       {"if", TOKEN_IF},       {"then", TOKEN_THEN},
    {"else", TOKEN_ELSE}, {"bool", TOKEN_NAME},   {"string", TOKEN_NAME}, {"tensor", TOKEN_NAME},
};

static bool is_spelt(const void *symbol, const void *word) {
    return text_equal(((const Symbol *)symbol)->text, *(const Text *)word);
}

Symbol *symbols_intern(Symbols *symbols, Text word) {
    Context *context = symbols->context;
    uint32_t hash = table_mix(0, text_hash(word));
    Symbol *symbol = table_find(&symbols->table, &context->work, hash, is_spelt, &word);
    if (symbol)
        return symbol;
    symbol = ARENA_NEW(context->arena, Symbol);
    *symbol = (Symbol){.text = word, .token = TOKEN_NAME};
    table_add(&symbols->table, context->arena, hash, symbol);
    return symbol;
}

void symbols_init(Symbols *symbols, Context *context) {
    *symbols = (Symbols){.context = context};
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        Symbol *symbol = symbols_intern(symbols, text_of(keywords[i].word));
        symbol->token = keywords[i].token;
        symbol->reserved = true;
    }
    for (int i = 0; i < BUILTIN_COUNT; i++) {
        Symbol *symbol = symbols_intern(symbols, text_of(builtin_name((Builtin)i)));
        symbol->builtin = (Builtin)i;
        symbol->is_builtin = true;
        symbol->reserved = builtin_is_reserved((Builtin)i);
    }
}
