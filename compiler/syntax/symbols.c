#include "compiler/syntax/symbols.h"

#include "compiler/types/builtin.h"

enum { FIRST_CAPACITY = 256 };

static const struct {
    const char *word;
    TokenKind token;
} keywords[] = {
    {"true", TOKEN_TRUE}, {"false", TOKEN_FALSE}, {"let", TOKEN_LET},     {"letrec", TOKEN_LETREC},
    {"in", TOKEN_IN},     {"fn", TOKEN_FN},       {"if", TOKEN_IF},       {"then", TOKEN_THEN},
    {"else", TOKEN_ELSE}, {"bool", TOKEN_NAME},   {"string", TOKEN_NAME}, {"tensor", TOKEN_NAME},
};

// Collisions are charged for, so words chosen to collide run out of budget rather than of time.
static SymbolSlot *find_slot(Symbols *symbols, const Text *word, uint64_t hash) {
    for (uint64_t at = hash ^ hash >> 32;; at++) {
        SymbolSlot *slot = &symbols->slots[at & (symbols->capacity - 1)];
        if (!slot->symbol || (slot->hash == hash && text_equal(slot->symbol->text, *word)))
            return slot;
        context_spend(symbols->context, 1);
    }
}

static bool grow(Symbols *symbols) {
    Symbols old = *symbols;
    uint32_t capacity = old.capacity ? old.capacity * 2 : FIRST_CAPACITY;
    SymbolSlot *slots = ARENA_ARRAY(symbols->context->arena, SymbolSlot, capacity);
    if (!slots)
        return false;
    symbols->slots = slots;
    symbols->capacity = capacity;
    for (uint32_t i = 0; i < old.capacity && !context_exhausted(symbols->context); i++)
        if (old.slots[i].symbol)
            *find_slot(symbols, &old.slots[i].symbol->text, old.slots[i].hash) = old.slots[i];
    return true;
}

Symbol *symbols_intern(Symbols *symbols, Text word) {
    uint64_t hash = text_hash(word);
    bool has_room = symbols->count < symbols->capacity / 2 || grow(symbols);
    SymbolSlot *slot = has_room ? find_slot(symbols, &word, hash) : NULL;
    if (slot && slot->symbol)
        return slot->symbol;
    Symbol *symbol = ARENA_NEW(symbols->context->arena, Symbol);
    *symbol = (Symbol){.text = word, .token = TOKEN_NAME};
    if (slot) {
        *slot = (SymbolSlot){hash, symbol};
        symbols->count++;
    }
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
