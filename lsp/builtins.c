#include "lsp/builtins.h"

const char *builtins_type(Builtin builtin) {
    return compiler_builtin(builtin)->type;
}

void builtins_describe(Buffer *out, Builtin builtin) {
    const CompilerBuiltin *text = compiler_builtin(builtin);
    buffer_printf(out, "`%s%s`: %s", text->name, text->operands, text->help);
}
