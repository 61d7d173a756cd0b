// Reading, verifying and listing .baglc files.
#include <setjmp.h>

#include "bytecode/derivative.h"
#include "tests/unit/assemble.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

// The listing, or else the fault.
static Buffer describe(Text bytes) {
    Arena arena;
    assert_true(arena_init(&arena, 1 << 26));
    Baglc file;
    Buffer description = {0};
    const char *fault = baglc_read(&file, &arena, bytes);
    if (fault)
        buffer_printf(&description, "refused: %s", fault);
    else
        baglc_list(&description, &file);
    arena_free(&arena);
    return description;
}

static void assert_described(Text bytes, const char *part) {
    Buffer description = describe(bytes);
    if (!strstr(buffer_text(&description).data, part))
        fail_msg("wanted \"%s\" in: %s", part, buffer_text(&description).data);
    buffer_free(&description);
}

static void assert_code(uint32_t version, const char *code, const char *part) {
    Buffer bytes = assemble(version, code);
    assert_described(buffer_text(&bytes), part);
    buffer_free(&bytes);
}

static const char every_format[] =
    "<0 0 if> PUSH_INT -7; 5000000000; 0.5; PUSH_BOOL 1; PUSH_STRING a\"b; PUSH_TENSOR 2 1 2 1 2;"
    "TENSOR_RESHAPE 1 2; FUSED 1 MEXP 0 0 TADD 0 1; SUM -1; STORE_LOCAL 1; MAKE_REC_CLOSURE 1 1 0;"
    "JUMP 12; HALT | <1 2 a> LOAD_CAPTURE 1; RETURN";

TEST(version_1_tags_are_fixed) {
    const Opcode first_of_each_group[] = {OP_PUSH_UNIT, OP_MAKE_CLOSURE,  OP_FADD,  OP_IEQ,
                                          OP_JUMP,      OP_TENSOR_CREATE, OP_PRINT, OP_FLT,
                                          OP_TADD,      OP_MSTEP};
    const int tags[] = {4, 11, 18, 23, 32, 36, 40, 44, 48, 56};
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        assert_int_equal(first_of_each_group[i], tags[i]);
    assert_int_equal(OPCODE_COUNT_V1, 57);
}

TEST(every_format_is_read_back_and_listed) {
    assert_code(2, every_format,
                "=== Function 0 (locals=2, params=0, captures=0) ===\n"
                "locals: int, float\n"
                "   0: PUSH_INT -7\n   1: PUSH_LONG 5000000000\n   2: PUSH_FLOAT 0.5\n"
                "   3: PUSH_BOOL true\n   4: PUSH_STRING \"a\\\"b\"\n"
                "   5: PUSH_TENSOR [[1.0, 2.0]]\n   6: TENSOR_RESHAPE [2]\n"
                "   7: FUSED 1 {$1 = MEXP $0; $2 = TADD $0 $1}\n   8: SUM -1\n"
                "   9: STORE_LOCAL 1\n  10: MAKE_REC_CLOSURE 1 1 0\n  11: JUMP 12\n  12: HALT\n");
}

TEST(the_verifier_names_each_fault) {
    static const char *const cases[][2] = {
        {"", "function 0 has no code"},
        {"1", "instruction 0: PUSH_LONG runs off the end"},
        {"1; IADD; RETURN", "instruction 1: IADD causes a stack underflow"},
        {"RETURN", "stack underflow"},
        {"1; TENSOR_CREATE 2 65536 65536; RETURN", "stack underflow"},
        {"1; JUMP 0", "another depth"},
        {"PUSH_BOOL 1; JUMP_IF_FALSE 3; 1; HALT", "another depth"},
        {"JUMP 1", "jumps out of its function"},
        {"JUMP -1", "jumps out of its function"},
        {"HALT; LOAD_LOCAL 4", "names no local"},
        {"TAKE_LOCAL -1; HALT", "names no local"},
        {"LOAD_CAPTURE 0; HALT", "names no capture"},
        {"LOAD_GLOBAL -1; HALT", "names no global"},
        {"MAKE_TUPLE -1; HALT", "count that is out of range"},
        {"MAKE_CLOSURE 1 0; HALT", "does not exist"},
        {"MAKE_CLOSURE 1 0; HALT | <0 1 > HALT", "fewer captures"},
        {"CALL_FUNCTION 1 0; HALT | <0 1 > HALT", "fewer captures"},
        {"MAKE_REC_CLOSURE 1 0 1; HALT | <0 1 > HALT", "outside its own captures"},
        {"<0 1 > HALT", "the entry function has captures"},
        {"<2 0 a> HALT", "more parameters than locals"},
        {"<0 0 ?> HALT", "unknown kind"},
        {"1; TENSOR_RESHAPE 1 -1; HALT", "damaged"},
        {"1; TENSOR_RESHAPE 9 1 1 1 1 1 1 1 1 1; HALT", "damaged"},
        {"PUSH_TENSOR 0 1; HALT", "damaged"},
        {"1; FUSED 1 IADD 0 0; HALT", "damaged"},
        {"1; FUSED 1 TADD 0 1; HALT", "damaged"},
        {"1; FUSED 1; HALT", "damaged"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_code(2, cases[i][0], cases[i][1]);
}

TEST(version_1_has_its_own_instructions_and_256_locals) {
    assert_code(1, "1; AS_INT; RETURN", "version 1 has no instruction with tag 61");
    assert_code(1, "<0 0 > LOAD_LOCAL 255; RETURN", "locals=256");
    assert_code(1, "<0 0 > LOAD_LOCAL 256; RETURN", "names no local");
    assert_code(2, "1; PACK; RETURN", "version 2 has no instruction");
    assert_code(4, "HALT", "version 4");
}

TEST(a_file_must_be_whole_and_no_more) {
    Buffer bytes = assemble(2, every_format);
    for (size_t size = 0; size < bytes.size; size++)
        assert_described((Text){bytes.data, size}, "refused");
    buffer_add_u8(&bytes, 0);
    assert_described(buffer_text(&bytes), "bytes after the end");
    buffer_free(&bytes);
}

TEST(a_position_is_found_by_its_instruction) {
    Buffer bytes = assemble(2, "NOP; NOP; HALT");
    Arena arena;
    Baglc file;
    assert_true(arena_init(&arena, 1 << 20));
    assert_null(baglc_read(&file, &arena, buffer_text(&bytes)));
    Location places[2];
    assert_int_equal(chunk_locate(file.chunks, 2, places, COUNT_OF(places)), 1);
    assert_int_equal(places[0].start.line, 3);
    assert_int_equal(chunk_locate(file.chunks, 3, places, COUNT_OF(places)), 0);
    arena_free(&arena);
    buffer_free(&bytes);
}

static unsigned values_read(Opcode op, uint32_t operand) {
    return derivative_traits(op, operand) &
           (DERIVATIVE_READS_FIRST | DERIVATIVE_READS_SECOND | DERIVATIVE_READS_RESULT);
}

TEST(a_rule_says_what_it_reads) {
    assert_int_equal(values_read(OP_TADD, 0), 0);
    assert_int_equal(values_read(OP_TMUL, 0), DERIVATIVE_READS_SECOND);
    assert_int_equal(values_read(OP_MEXP, 0), DERIVATIVE_READS_RESULT);
    assert_true(derivative_flows(OP_INDEX, 0));
    assert_false(derivative_flows(OP_INDEX, 1));
    assert_false(derivative_flows(OP_MFLOOR, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_tags_are_fixed),
        cmocka_unit_test(every_format_is_read_back_and_listed),
        cmocka_unit_test(the_verifier_names_each_fault),
        cmocka_unit_test(version_1_has_its_own_instructions_and_256_locals),
        cmocka_unit_test(a_file_must_be_whole_and_no_more),
        cmocka_unit_test(a_position_is_found_by_its_instruction),
        cmocka_unit_test(a_rule_says_what_it_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
