// Every instruction on numbers meets operands of every awkward kind, as an uploaded file could
// arrange. It runs plainly, under GRAD, and under GRAD twice. Each run must end in a value or a
// message, soon; under the sanitizers this shows that the kernels and rules check what they use.
#include <setjmp.h>

#include "bytecode/scalar.h"
#include "tests/unit/assemble.h"
#include "vm/vm.h"

#include <cmocka.h>

enum { TRIES = 150, MEMORY = 1 << 22 };

// clang-format off
// 1099511627776 is 2^40, so a kernel must not loop over that axis of an empty tensor.
static const char *const numbers[] = {
    "0.5", "PUSH_FLOAT nan", "PUSH_TENSOR 1 2 1 0", "PUSH_TENSOR 1 2 0.5 0.25", "1; 2; UNIFORM 1",
    "1; 2; 2; UNIFORM 2; 2; EYE; TADD", "2; EYE", "PUSH_FLOAT inf; 2; 2; FILL 2", "1; 2; 3; UNIFORM 2",
    "1; 70; UNIFORM 1; 3; 9; VIEW 2", "1; 2; 2; 2; UNIFORM 3", "1; 1; 1; 1; 1; 1; 1; 1; 2; UNIFORM 8",
    "1.0; 0; FILL 1", "0; EYE", "1.0; 1099511627776; 0; FILL 2", "1.0; 0; 1099511627776; FILL 2",
    "1.0; 2; 0; 1099511627776; FILL 3",
};
static const char *const ints[] = {
    "0", "0", "1", "1", "2", "2", "-1", "-2", "1099511627776", "9223372036854775807",
    "-9223372036854775808", "PUSH_STRING s",
};
// clang-format on

static uint32_t below(uint64_t *state, size_t bound) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(*state >> 33) % bound;
}

// The operands that an instruction always has are mostly numbers, and those that it counts mostly
// ints. Local 0 is the number that GRAD follows.
static void write_use(Buffer *out, Opcode op, uint64_t *state) {
    const OpcodeInfo *info = &opcode_table[op];
    uint32_t counted = info->format == FORMAT_COUNT ? below(state, 5) : 0;
    bool takes_ints = op == OP_RANGE || op == OP_EYE || op == OP_UNIFORM || op == OP_NORMAL;
    for (uint32_t i = 0; i < info->pops + counted; i++) {
        bool wants_int = takes_ints || i >= info->pops || (op == OP_SPREAD && i == 1);
        bool is_int = wants_int != (below(state, 20) == 0);
        buffer_printf(out, "%s; ",
                      is_int            ? ints[below(state, COUNT_OF(ints))]
                      : below(state, 2) ? "LOAD_LOCAL 0"
                                        : numbers[below(state, COUNT_OF(numbers))]);
    }
    buffer_add_string(out, info->name);
    if (info->format == FORMAT_COUNT)
        buffer_printf(out, " %u", counted);
    if (info->format == FORMAT_NUMBER)
        buffer_printf(out, " %d", (int)below(state, 5) - 1);
    buffer_add_string(out, info->result == RESULT_INT ? "; TO_FLOAT" : "; DUP; TMUL; SUM -1");
}

static VmStatus try_once(Opcode op, uint32_t depth, uint64_t *state) {
    Buffer code = {0};
    buffer_printf(&code, "%s; CALL_FUNCTION 1 1; HALT", numbers[below(state, COUNT_OF(numbers))]);
    for (uint32_t i = 0; i < depth; i++)
        buffer_printf(&code,
                      "| <1 0 a> LOAD_LOCAL 0; MAKE_CLOSURE %u 0; GRAD 1; FIELD 1; SUM -1; RETURN",
                      i + 2);
    buffer_add_string(&code, "| <1 0 a> ");
    write_use(&code, op, state);
    buffer_add_string(&code, "; RETURN");

    Buffer bytes = assemble(BAGLC_VERSION, buffer_text(&code).data);
    Vm *vm = vm_create();
    VmResult result;
    vm_run(vm, buffer_text(&bytes), (Text){0}, (VmLimits){.memory_bytes = MEMORY}, &result);
    if (result.status == VM_BAD_INPUT || (result.status != VM_OK && !result.message[0]))
        fail_msg("status %d from %s", result.status, buffer_text(&code).data);
    VmStatus status = result.status;
    vm_result_free(&result);
    vm_destroy(vm);
    buffer_free(&bytes);
    buffer_free(&code);
    return status;
}

static void every_instruction_survives_any_operands(__attribute__((unused)) void **unused) {
    static const Opcode instructions[] = {
#define ELEMENTWISE(name, ...) OP_##name,
#define TENSOR(name, ...) OP_##name,
#include "bytecode/operations.def"
    };
    uint64_t state = 1;
    for (const Opcode *op = instructions; op < instructions + COUNT_OF(instructions); op++) {
        if (*op == OP_TENSOR_CREATE) // its operands are as many as its shape says
            continue;
        uint32_t values = 0, tries = scalar_is_elementwise(*op) ? TRIES / 5 : TRIES;
        for (uint32_t i = 0; i < tries || (!values && i < 100 * TRIES); i++)
            values += try_once(*op, i % 3, &state) == VM_OK;
        if (!values)
            fail_msg("%s never gave a value", opcode_table[*op].name);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_instruction_survives_any_operands)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
