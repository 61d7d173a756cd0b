#include "compiler/types/builtin.h"

static const struct {
    const char *name;
    BuiltinForm form;
} builtins[] = {
#define BUILTIN(id, name, form, opcode) {name, FORM_##form},
#include "compiler/types/builtins.def"
};

static const BuiltinUsage usages[] = {
    [FORM_ELEMENTWISE] = {1, 1, true, "(x)"},
    [FORM_POWER] = {2, 2, true, "(x, p)"},
    [FORM_PAIRWISE] = {2, 2, true, "(a, b)"},
    [FORM_TO_FLOAT] = {1, 1, true, "(n)"},
    [FORM_TO_INT] = {1, 1, true, "(x)"},
    [FORM_REDUCE] = {1, 2, true, "(t, axis)"},
    [FORM_ARG_REDUCE] = {1, 1, true, "(v)"},
    [FORM_SOFTMAX] = {1, 1, true, "(t)"},
    [FORM_SIZE] = {2, 2, false, "(t, axis)"},
    [FORM_BROADCAST] = {3, 3, false, "(v, like, axis)"},
    [FORM_DOT] = {2, 2, true, "(a, b)"},
    [FORM_OUTER] = {2, 2, true, "(u, v)"},
    [FORM_CONCAT] = {2, 2, true, "(a, b)"},
    [FORM_TRANSPOSE] = {1, 1, true, "(m)"},
    [FORM_RESHAPE] = {2, 2, false, "(t, [2, 3])"},
    [FORM_FILL] = {1, 1, false, "([2, 3])"},
    [FORM_RANDOM] = {2, 2, false, "(seed, [2, 3])"},
    [FORM_BUILD] = {2, 2, false, "([2, 3], fn (i, j) -> …)"},
    [FORM_MAP] = {2, 2, true, "(fn x -> …, t)"},
    [FORM_FOLD] = {3, 3, true, "(n, init, fn (i, state) -> …)"},
    [FORM_SCAN] = {3, 3, false, "(n, init, fn (i, state) -> (next, y))"},
    [FORM_GRAD] = {1, 1, true, " f x"},
};

const char *builtin_name(Builtin builtin) {
    return builtins[builtin].name;
}

BuiltinForm builtin_form(Builtin builtin) {
    return builtins[builtin].form;
}

BuiltinUsage builtin_usage(Builtin builtin) {
    return usages[builtin_form(builtin)];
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
