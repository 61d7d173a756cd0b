#include "tests/support/builtins.h"

#include <ctype.h>
#include <string.h>

const char *const builtins_names[] = {
    "exp",       "log",    "sqrt",      "relu",    "step",  "tanh",      "sigmoid",
    "sin",       "cos",    "erf",       "floor",   "abs",   "pow",       "maximum",
    "minimum",   "float",  "int",       "sum",     "mean",  "max",       "min",
    "logsumexp", "argmax", "argmin",    "softmax", "size",  "broadcast", "dot",
    "outer",     "concat", "transpose", "reshape", "zeros", "ones",      "uniform",
    "normal",    "build",  "map",       "fold",    "scan",  "grad",      "value_and_grad",
    NULL,
};

bool builtins_mention(Text code, const char *name) {
    size_t size = strlen(name);
    for (size_t at = 0; at + size < code.size; at++) {
        const char *word = code.data + at;
        bool starts = at == 0 || !(isalnum((unsigned char)word[-1]) || word[-1] == '_');
        // A space may follow only grad and its kin: after `float` it would be the type's name.
        bool applied = word[size] == '(' || (word[size] == ' ' && strstr(name, "grad"));
        if (starts && applied && memcmp(word, name, size) == 0)
            return true;
    }
    return false;
}
