// Seeded random bytecode that passes verification, whatever its types. Each program also runs with
// a label before every instruction, which stops the translator from merging or deferring anything,
// and the two runs must agree. Under the sanitizers this is also the test of the VM's own checks.
#include <setjmp.h>

#include "tests/unit/assemble.h"
#include "value/datum.h"
#include "vm/vm.h"

#include <cmocka.h>

enum { PROGRAMS = 3000, FUNCTIONS = 3, MOST_INSTRUCTIONS = 2000, MOST_NESTING = 4 };

// Locals come in threes for each sort of value, and the last of each three has no declared kind.
// The first two floats are the parameters.
#define SORTS "fibt"
#define KINDS "ffaiiabbaaaa"

// A way to compute a sort. A lower-case instruction is an operand: a sort, `x` for any, `l` to load
// a local of the form's own sort, `k` to take it and `s` to store it, `g` for the next function,
// `a` for one without parameters that calls the next,
// and `?`, `:` and `.` for the parts of a conditional.
// clang-format off
static const char *const forms[] = {
    "f l", "f 0.5", "f -3.0", "f LOAD_CAPTURE 0", "i l", "i 0", "i 1", "i 2", "i -7", "b l",
    "b PUSH_BOOL 1", "t l", "t PUSH_TENSOR 1 2 1.5 2",
    // The rest have operands.
    "f f;f;FADD", "f f;f;FSUB", "f f;f;FMUL", "f f;f;FDIV", "f f;f;FMUL;f;FSUB", "f f;f;f;FMUL;FSUB",
    "f f;f;f;FMUL;FADD", "f f;DUP;TMUL", "f f;FNEG", "f f;MTANH", "f f;f;MMAXIMUM", "f f;AS_FLOAT",
    "f i;TO_FLOAT", "f t;1;INDEX 1", "f t;SUM -1", "f t;LOGSUMEXP 0", "f t;t;DOT 0", "f t;MAX 0",
    "f t;t;OUTER;0;1;INDEX 2", "f f;f;f;g;CALL 2", "f f;f;f;g;GRAD 2;FIELD 1", "f b;?;f;:;f;.",
    "f f;DUP;s", "f l;f;s", "f f;x;POP", "f x;f;MAKE_TUPLE 2;FIELD 1", "f f;s;l",
    "i i;i;IADD", "i i;i;ISUB", "i i;i;IMUL", "i i;3;IDIV", "i i;4;IMOD", "i i;IABS", "i t;ARGMAX",
    "i b;?;i;:;i;.", "i l;i;s", "i i;s;l", "i l;1;IADD;s;l;i;ILT;?;i;:;i;.",
    "b i;i;ILT", "b i;i;IGE", "b i;i;INEQ", "b f;f;FLE", "b f;f;FGT", "b f;f;IEQ", "b b;NOT",
    "b b;b;AND", "b b;b;OR", "b b;DUP;s", "b b;?;b;:;b;.",
    "t t;t;TADD", "t f;t;TMUL", "t f;f;TENSOR_CREATE 1 2", "t t;f;0;INDEX_ADD 1", "t t;SOFTMAX 0",
    "t k;f;1;INDEX_ADD 1;s;l", "t k;t;TSUB;DUP;s", "t t;t;CONCAT;1;2;SLICE 2", "t f;t;BROADCAST 0",
    "t t;f;FUSED 2 TMUL 0 1 TNEG 1 1 TADD 2 3", "t t;t;0;-2;SLICE_ADD 2", "t b;?;t;:;t;.", "t l;t;s",
    "f f;f;MTIMES;f;FSUB", "f f;f;f;MTIMES;FSUB", "f f;f;MQUOTIENT", "f f;MSQRT", "f t;NORM", "f f;MCONSTANT",
    "f f;f;a;ATTEMPT", "f t;t;OUTER;LOGDET", "f t;2;SPREAD 0;2;SPREAD 1;1;0;1;INDEX 3",
    "i i;i;IMAX", "i i;PACK;UNPACK", "i b;PACK;UNPACK", "i t;SIZE 0", "i i;9;CHECK_INDEX", "i i;1;9;CHECK_SLICE",
    "t k;f;1;INDEX_SET 1;s;l", "t t;f;0;INDEX_SET 1", "t t;SORT", "t t;CUMSUM 0", "t t;t;ARGSORT;TAKE",
    "t t;20;SPREAD 0;DUP;1;18;VIEW 2;TNEG;2;18;SLICE_SET 2;MEAN 0", "t t;t;OUTER;2;EYE;TADD;t;SOLVE",
    "t t;t;OUTER;EIGH;0;-1;SLICE 2", "t t;t;t;ARGSORT;TAKE_ADD",
};
// clang-format on
enum { LEAF_FORMS = 13 };

typedef struct {
    uint64_t state;
    uint32_t function, count;
    uint32_t error_rate; // operands of the wrong sort, in every thousand
    struct {
        Buffer text;
        uint32_t target; // of a jump
    } code[MOST_INSTRUCTIONS];
} Generator;

static uint32_t below(Generator *g, uint32_t bound) {
    g->state = g->state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(g->state >> 33) % bound;
}

static Buffer *add(Generator *g) {
    assert_true(g->count < MOST_INSTRUCTIONS);
    g->code[g->count].target = 0;
    g->code[g->count].text.size = 0;
    return &g->code[g->count++].text;
}

static void generate(Generator *g, char sort, int nesting);

static void expand(Generator *g, const char *form, int nesting) {
    uint32_t local = 3 * (uint32_t)(strchr(SORTS, form[0]) - SORTS) + below(g, 3), jump = 0;
    for (const char *at = form + 1; *at++; at += strcspn(at, ";")) {
        if (strchr(SORTS "x", *at)) {
            generate(g, *at, nesting + 1);
        } else if (strchr("lsk", *at)) {
            buffer_printf(add(g), "%s_LOCAL %u",
                          *at == 'l'   ? "LOAD"
                          : *at == 's' ? "STORE"
                                       : "TAKE",
                          local);
        } else if (*at == 'g') {
            buffer_printf(add(g), "MAKE_CLOSURE %u 1", g->function + 1);
        } else if (*at == 'a') {
            buffer_printf(add(g), "MAKE_CLOSURE %u 1", FUNCTIONS + g->function);
        } else if (strchr("?:.", *at)) {
            if (*at != '.')
                buffer_add_string(add(g), *at == '?' ? "JUMP_IF_FALSE" : "JUMP");
            if (*at != '?')
                g->code[jump].target = g->count;
            jump = g->count - 1;
        } else {
            buffer_add(add(g), (Text){at, strcspn(at, ";")});
        }
    }
}

static void generate(Generator *g, char sort, int nesting) {
    if (sort == 'x' || below(g, 1000) < g->error_rate)
        sort = SORTS[below(g, 4)];
    const char *form;
    do
        form = forms[below(g, nesting < MOST_NESTING ? COUNT_OF(forms) : LEAF_FORMS)];
    while (form[0] != sort || (strpbrk(form, "ga") && g->function == FUNCTIONS));
    expand(g, form, nesting);
}

static void print_function(const Generator *g, Buffer *out, bool is_labelled) {
    buffer_add_string(out, "| <2 1 " KINDS "> ");
    for (uint32_t i = 0; i < g->count; i++) {
        if (is_labelled)
            buffer_printf(out, "JUMP %u; ", 2 * i + 1);
        buffer_add(out, buffer_text(&g->code[i].text));
        if (g->code[i].target)
            buffer_printf(out, " %u", g->code[i].target * (1 + is_labelled));
        buffer_add_string(out, "; ");
    }
}

static void generate_function(Generator *g) {
    g->count = 0;
    expand(g, "f 0.25;STORE_LOCAL 2;5;STORE_LOCAL 5;PUSH_BOOL 0;STORE_LOCAL 8", 0);
    expand(g,
           "f LOAD_LOCAL 0;LOAD_LOCAL 1;TENSOR_CREATE 1 2;DUP;DUP;STORE_LOCAL 9;STORE_LOCAL 10;"
           "STORE_LOCAL 11;f;f;FADD;f;FADD;RETURN",
           0);
}

static Buffer outcome_of(const Buffer *code, VmStatus *status) {
    Buffer bytes = assemble(3, buffer_text(code).data), shown = {0};
    Vm *vm = vm_create();
    VmResult result;
    vm_run(vm, buffer_text(&bytes), (Text){0}, (VmLimits){.memory_bytes = 1 << 26}, &result);
    Reader reader = reader_of(buffer_text(&result.value));
    datum_display(&shown, &reader, false);
    *status = result.status;
    vm_result_free(&result);
    vm_destroy(vm);
    buffer_free(&bytes);
    return shown;
}

static VmStatus compare_translations(Generator *g, bool is_traced) {
    Buffer codes[2] = {0}, outcomes[2];
    VmStatus statuses[2];
    for (int i = 0; i < 2; i++)
        buffer_printf(&codes[i], "0.75; -2.0; 1.5; MAKE_CLOSURE 1 1; %s 2; HALT",
                      is_traced ? "GRAD" : "CALL");
    for (g->function = 1; g->function <= FUNCTIONS; g->function++) {
        generate_function(g);
        for (int i = 0; i < 2; i++)
            print_function(g, &codes[i], i);
    }
    for (int i = 0; i < 2; i++) {
        for (int callee = 2; callee <= FUNCTIONS; callee++)
            buffer_printf(&codes[i],
                          "| <0 1 > LOAD_CAPTURE 0; DUP; DUP; MAKE_CLOSURE %d 1; %s; RETURN",
                          callee, callee % 2 ? "GRAD 2; FIELD 1" : "CALL 2");
        outcomes[i] = outcome_of(&codes[i], &statuses[i]);
    }
    if (statuses[0] != statuses[1] || statuses[0] == VM_BAD_INPUT ||
        !text_equal(buffer_text(&outcomes[0]), buffer_text(&outcomes[1])))
        fail_msg("%s (status %d) against %s (%d): %s", buffer_text(&outcomes[0]).data, statuses[0],
                 buffer_text(&outcomes[1]).data, statuses[1], buffer_text(&codes[0]).data);
    for (int i = 0; i < 2; i++) {
        buffer_free(&codes[i]);
        buffer_free(&outcomes[i]);
    }
    return statuses[0];
}

static void merged_and_plain_translations_agree(__attribute__((unused)) void **state) {
    static Generator g = {.state = 1};
    int values = 0;
    for (int i = 0; i < PROGRAMS; i++) {
        g.error_rate = i % 3 ? 0 : 30;
        values += compare_translations(&g, i % 2) == VM_OK;
    }
    assert_in_range(values, PROGRAMS / 4, PROGRAMS * 9 / 10);
    for (size_t i = 0; i < MOST_INSTRUCTIONS; i++)
        buffer_free(&g.code[i].text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(merged_and_plain_translations_agree)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
