#include "tests/support/builtins.h"

#include <ctype.h>
#include <string.h>

const char *const builtins_names[] = {
#define BUILTIN(id, name, ...) name,
#include "compiler/types/builtins.def"
    NULL,
};

// This is true of `grad f x` and of `pi`. But after `float`, a space would make it the type's name.
static bool takes_no_brackets(const char *builtin) {
#define BUILTIN(id, name, form, opcode, operands, ...) \
    if (strcmp(builtin, name) == 0)                    \
        return (operands)[0] != '(';
#include "compiler/types/builtins.def"
    return false;
}

bool builtins_mention(Text code, const char *name) {
    size_t size = strlen(name);
    for (size_t at = 0; at + size < code.size; at++) {
        const char *word = code.data + at;
        bool starts = at == 0 || !(isalnum((unsigned char)word[-1]) || word[-1] == '_');
        bool applied = word[size] == '(' || (strchr(" ,)", word[size]) && takes_no_brackets(name));
        if (starts && applied && memcmp(word, name, size) == 0)
            return true;
    }
    return false;
}
