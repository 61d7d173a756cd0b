#include "compiler/types/builtin.h"

static const struct {
    CompilerBuiltin text;
    BuiltinForm form;
} builtins[] = {
#define BUILTIN(id, name, form, opcode, ...) {{name, __VA_ARGS__}, FORM_##form},
#include "compiler/types/builtins.def"
};

const CompilerBuiltin *compiler_builtin(size_t index) {
    return index < BUILTIN_COUNT ? &builtins[index].text : NULL;
}

const char *builtin_name(Builtin builtin) {
    return builtins[builtin].text.name;
}

BuiltinForm builtin_form(Builtin builtin) {
    return builtins[builtin].form;
}

BuiltinUsage builtin_usage(Builtin builtin) {
    const char *operands = builtins[builtin].text.operands;
    switch (builtin_form(builtin)) {
    case FORM_ELEMENTWISE:
    case FORM_TO_FLOAT:
    case FORM_TO_INT:
    case FORM_PREDICATE:
    case FORM_SOFTMAX:
    case FORM_NORM:
    case FORM_SORT:
    case FORM_DIAGONAL:
    case FORM_SQUARE:
    case FORM_LOGDET:
    case FORM_EIGH:
    case FORM_GRAD:
    case FORM_JVP:
    case FORM_JACOBIAN:
    case FORM_HESSIAN:
    case FORM_STOP_GRADIENT:
    case FORM_PRINT: return (BuiltinUsage){1, 1, true, operands};
    case FORM_POWER:
    case FORM_PAIRWISE:
    case FORM_DOT:
    case FORM_OUTER:
    case FORM_TAKE:
    case FORM_SOLVE:
    case FORM_MAP: return (BuiltinUsage){2, 2, true, operands};
    case FORM_CONSTANT: return (BuiltinUsage){0, 0, false, operands};
    case FORM_REDUCE:
    case FORM_ARG_REDUCE:
    case FORM_CUMSUM:
    case FORM_TRANSPOSE: return (BuiltinUsage){1, 2, true, operands};
    case FORM_SIZE:
    case FORM_RESHAPE:
    case FORM_RANDOM:
    case FORM_BUILD:
    case FORM_ASSERT:
    case FORM_TRY: return (BuiltinUsage){2, 2, false, operands};
    case FORM_BROADCAST:
    case FORM_SCAN: return (BuiltinUsage){3, 3, false, operands};
    case FORM_CONCAT: return (BuiltinUsage){2, 3, true, operands};
    case FORM_UPDATE:
    case FORM_FOLD: return (BuiltinUsage){3, 3, true, operands};
    case FORM_EYE:
    case FORM_FILL: return (BuiltinUsage){1, 1, false, operands};
    }
    return (BuiltinUsage){0};
}

bool builtin_is_derivative(Builtin builtin) {
    return builtin_form(builtin) >= FORM_GRAD && builtin_form(builtin) <= FORM_HESSIAN;
}

bool builtin_is_reserved(Builtin builtin) {
    static const bool reserved[BUILTIN_COUNT] = {
        [BUILTIN_EXP] = true,     [BUILTIN_LOG] = true,  [BUILTIN_SQRT] = true,
        [BUILTIN_RELU] = true,    [BUILTIN_STEP] = true, [BUILTIN_FLOAT] = true,
        [BUILTIN_INT] = true,     [BUILTIN_DOT] = true,  [BUILTIN_TRANSPOSE] = true,
        [BUILTIN_RESHAPE] = true,
    };
    return reserved[builtin];
}
