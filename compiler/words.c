#include "compiler/compiler.h"

const char *compiler_word(size_t index) {
    // clang-format off
    static const char *const words[] = {
        "let", "letrec", "in", "fn", "if", "then", "else", "true", "false",
        "bool", "string", "tensor",
#define BUILTIN(id, name, ...) name,
#include "compiler/types/builtins.def"
    };
    // clang-format on
    return index < COUNT_OF(words) ? words[index] : NULL;
}
