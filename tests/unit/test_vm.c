// The VM on hand-written bytecode: what no compiled program reaches. tests/lang has the rest.
#include <inttypes.h>
#include <setjmp.h>

#include "tests/unit/assemble.h"
#include "value/datum.h"
#include "vm/vm.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static const VmLimits roomy = {.memory_bytes = 256 << 20, .output_bytes = 1 << 20};

typedef struct {
    const char *code, *outcome;
} Case;

static VmResult run_in(Vm *vm, uint32_t version, const char *code, Text arguments,
                       VmLimits limits) {
    Buffer bytes = assemble(version, code);
    VmResult result;
    vm_run(vm, buffer_text(&bytes), arguments, limits, &result);
    buffer_free(&bytes);
    return result;
}

static VmResult run(uint32_t version, const char *code, Text arguments, VmLimits limits) {
    Vm *vm = vm_create();
    VmResult result = run_in(vm, version, code, arguments, limits);
    vm_destroy(vm);
    return result;
}

// The outcome is what was printed, and then the value or the message.
static void assert_outcome(VmResult result, const char *code, const char *outcome) {
    Reader reader = reader_of(buffer_text(&result.value));
    Buffer shown = {0};
    buffer_add(&shown, buffer_text(&result.output));
    if (result.status == VM_OK)
        datum_display(&shown, &reader, false);
    else
        buffer_add_string(&shown, result.message);
    if (strcmp(buffer_text(&shown).data, outcome) != 0)
        fail_msg("%s\ngave %s\nnot  %s", code, buffer_text(&shown).data, outcome);
    buffer_free(&shown);
    vm_result_free(&result);
}

static void assert_cases(uint32_t version, VmLimits limits, const Case *cases, size_t count) {
    for (const Case *c = cases; c < cases + count; c++)
        assert_outcome(run(version, c->code, (Text){0}, limits), c->code, c->outcome);
}

#define ASSERT_CASES(version, limits, ...) \
    assert_cases(version, limits, (Case[]){__VA_ARGS__}, COUNT_OF(((Case[]){__VA_ARGS__})))

#define PAIR "1.0; -4.0; TENSOR_CREATE 1 2; "
#define TWO_BY_THREE "1; 2; 3; 4; 5; 6; TENSOR_CREATE 2 2 3; "

// clang-format off
TEST(version_1_scalars) {
    ASSERT_CASES(1, roomy,
        {"PUSH_UNIT; RETURN", "()"},
        {"HALT", "()"},
        {"1; 2; NOP; HALT", "2"},
        {"1; 2; POP; DUP; IADD; RETURN", "2"},
        {"PUSH_STRING hi; PRINT; POP; 1.5; PRINT; RETURN", "\"hi\"\n1.5\n1.5"},
        {"LOAD_LOCAL 200; RETURN", "()"},
        {"3; STORE_LOCAL 0; LOAD_LOCAL 0; 4; STORE_LOCAL 0; LOAD_LOCAL 0; ISUB; RETURN", "-1"},
        {"7; 3; IMUL; INEG; 4; IDIV; RETURN", "-5"},
        {"1; 0; IDIV; RETURN", "Division by zero"},
        {"1.0; 2.0; FADD; 0.5; FSUB; 3.0; FMUL; 2.0; FDIV; FNEG; RETURN", "-3.75"},
        {"1.0; -0.0; FDIV; RETURN", "Division by zero"},
        {"1; 2; ILT; PRINT; 1; 2; IGT; PRINT; 2; 2; ILE; PRINT; 1; 2; IGE; RETURN", "true\nfalse\ntrue\nfalse"},
        {"1.0; 2.0; FLT; PRINT; 1.0; 2.0; FGT; PRINT; 2.0; 2.0; FLE; PRINT; 1.0; 2.0; FGE; RETURN", "true\nfalse\ntrue\nfalse"},
        {"PUSH_FLOAT nan; 1.0; FLT; NOT; JUMP_IF_FALSE 7; 1; RETURN; 2; RETURN", "1"},
        {"1; 1.0; IEQ; PRINT; PUSH_UNIT; DUP; IEQ; PRINT; PUSH_STRING a; PUSH_STRING a; INEQ; RETURN", "false\ntrue\nfalse"},
        {"PUSH_BOOL 1; PUSH_BOOL 0; AND; PRINT; PUSH_BOOL 1; OR; PRINT; NOT; RETURN", "false\ntrue\nfalse"},
        {"9; PUSH_BOOL 0; JUMP_IF_FALSE 5; 1; JUMP 6; 2; IADD; RETURN", "11"},
        {"LOAD_GLOBAL 0; RETURN", "Globals are not supported in version 1"},
        {"1; STORE_GLOBAL 0; HALT", "Globals are not supported in version 1"},
        {"1; PUSH_BOOL 1; IADD; RETURN", "Expected int, got bool"});
}

TEST(version_1_calls) {
    ASSERT_CASES(1, roomy,
        {"5; 7; MAKE_CLOSURE 1 1; CALL 1; RETURN | <1 1 a> LOAD_LOCAL 0; LOAD_CAPTURE 0; ISUB; RETURN", "-2"},
        {"1; 2; MAKE_REC_CLOSURE 1 2 1; CALL 0; RETURN | LOAD_CAPTURE 0; PRINT; LOAD_CAPTURE 1; PRINT; LOAD_CAPTURE 2; RETURN", "1\n<function>\n2"},
        {"MAKE_CLOSURE 1 0; CALL 0; PRINT; HALT | <1 0 a> LOAD_LOCAL 0; RETURN", "()\n()"},
        {"1; 2; " PAIR "MAKE_CLOSURE 1 0; CALL 3; HALT | <1 0 a> LOAD_LOCAL 1; RETURN", "2"},
        {"MAKE_CLOSURE 1 0; CALL 0; INEG; RETURN | 3; HALT", "3"},
        {"1; 2; CALL 1; RETURN", "Expected function, got int"});
}

TEST(version_1_tensors) {
    ASSERT_CASES(1, roomy,
        {TWO_BY_THREE "TENSOR_TRANSPOSE; TENSOR_RESHAPE 1 6; RETURN", "[1.0, 4.0, 2.0, 5.0, 3.0, 6.0]"},
        {TWO_BY_THREE "DUP; TENSOR_TRANSPOSE; TENSOR_DOT; RETURN", "[[14.0, 32.0], [32.0, 77.0]]"},
        {PAIR TWO_BY_THREE "TENSOR_DOT; RETURN", "[-15.0, -18.0, -21.0]"},
        {PAIR "DUP; TENSOR_DOT; RETURN", "17.0"},
        {TWO_BY_THREE "DUP; TENSOR_DOT; RETURN", "Invalid shapes for dot: 2x3 and 2x3"},
        {PAIR "TENSOR_RESHAPE 1 3; RETURN", "Invalid shapes for reshape: 2 and 3"},
        {PAIR "TENSOR_TRANSPOSE; RETURN", "Invalid shape for transpose: 2"},
        {"8.0; " PAIR "DUP; TADD; TDIV; 1.0; TSUB; " PAIR "TMUL; RETURN", "[3.0, 8.0]"},
        {PAIR "MRELU; PRINT; MSQRT; MSTEP; 0.0; TMUL; MEXP; PRINT; MLOG; RETURN", "[1.0, 0.0]\n[1.0, 1.0]\n[0.0, 0.0]"},
        {PAIR "MLOG; RETURN", "log of a non-positive number: -4.0"},
        {PAIR "MSQRT; RETURN", "sqrt of a negative number: -4.0"},
        {"TENSOR_CREATE 1 0; RETURN", "[]"});
}

TEST(ill_typed_files_fail_cleanly) {
    ASSERT_CASES(2, roomy,
        {"<0 0 i> PUSH_STRING x; STORE_LOCAL 0; HALT", "Expected int, got string"},
        {"<0 0 ifba> LOAD_LOCAL 0; LOAD_LOCAL 1; LOAD_LOCAL 2; LOAD_LOCAL 3; MAKE_TUPLE 4; HALT", "(0, 0.0, false, ())"},
        {"<1 0 a> HALT", "Expected 1 argument, got 0"},
        {"1.0; CALL_FUNCTION 1 1; HALT | <1 0 i> LOAD_LOCAL 0; RETURN", "Expected int, got float"},
        {"1.0; MAKE_CLOSURE 1 0; CALL 1; RETURN | <1 0 i> LOAD_LOCAL 0; RETURN", "Expected int, got float"},
        {"CALL_FUNCTION 1 0; AS_FLOAT; HALT | 1; RETURN", "Expected float, got int"},
        {"1; CALL_SELF 1; HALT", "Expected 0 arguments, got 1"},
        {"PUSH_BOOL 1; AS_INT; RETURN", "Expected int, got bool"},
        {"1; FIELD 0; HALT", "Expected tuple, got int"},
        {"1; 2; MAKE_TUPLE 2; FIELD 2; HALT", "A tuple of 2 has no item 2"},
        {PAIR "DUP; IEQ; HALT", "Equality is not defined for tensors"},
        {PAIR "INDEX 0; HALT", "Invalid shape for these subscripts: 2"},
        {PAIR "0; 0; INDEX 2; HALT", "Invalid shape for these subscripts: 2"},
        {PAIR "0; SLICE 1; HALT", "Invalid shape for these subscripts: 2"},
        {PAIR "1; 9223372036854775807; SLICE 2; HALT", "Slice of 9223372036854775807 from 1 is out of range for size 2"},
        {PAIR PAIR "0; 1; SLICE_ADD 2; HALT", "Invalid shapes for a slice: 1 and 2"},
        {PAIR "SUM 1; HALT", "A tensor of rank 1 has no axis 1"},
        {PAIR TWO_BY_THREE "BROADCAST 0; HALT", "Invalid shapes for broadcast: 2 and 2x3"},
        {PAIR TWO_BY_THREE "FUSED 2 TADD 0 1; HALT", "Invalid shapes for an element-wise operation: 2 and 2x3"},
        {"0.0; -1; FILL 1; HALT", "Negative size -1"},
        {"0.0; 4294967296; DUP; FILL 2; HALT", "Tensor size overflows"},
        {"0.0; 1; 1; 1; 1; 1; 1; 1; 1; 1; FILL 9; HALT", "A tensor has at most 8 axes"},
        {"0.0; 4611686018427387904; 0; FILL 2; DUP; DOT 1; SIZE -1; HALT", "0"},
        {"1; MAKE_CLOSURE 1 0; GRAD 1; HALT | <1 0 a> 1.0; RETURN", "Expected float or tensor, got int"},
        {"1.0; MAKE_CLOSURE 1 0; GRAD 1; HALT | <1 0 a> 1; RETURN", "Expected float, got int"},
        {"1.0; MAKE_CLOSURE 1 0; GRAD 1; HALT | <1 0 a> LOAD_LOCAL 0; HALT", "A program cannot halt under grad"},
        {"1.0; MAKE_CLOSURE 1 0; GRAD 1; HALT | <1 0 a> LOAD_LOCAL 0; STORE_GLOBAL 0; 1.0; RETURN", "A global cannot be stored under grad"});
}

TEST(a_shared_tensor_is_never_overwritten) {
    ASSERT_CASES(2, roomy,
        {PAIR "STORE_LOCAL 0; LOAD_LOCAL 0; TAKE_LOCAL 0; 5.0; 1; INDEX_ADD 1; LOAD_LOCAL 0; MAKE_TUPLE 3; HALT", "([1.0, -4.0], [1.0, 1.0], ())"},
        {"PUSH_TENSOR 1 1 3; DUP; TNEG; MAKE_TUPLE 2; HALT", "([3.0], [-3.0])"},
        {PAIR "DUP; FUSED 1 TNEG 0 0 TMUL 1 0; MAKE_TUPLE 2; HALT", "([1.0, -4.0], [-1.0, -16.0])"});
}

// Function 1 counts its parameter down to 0, calling as each case says, with garbage on the way.
#define COUNT_DOWN(call) \
    "1000000; " PAIR "MAKE_CLOSURE 1 1; CALL 1; RETURN | <1 1 aa> LOAD_LOCAL 0; 0; IEQ; JUMP_IF_FALSE 6; 7; RETURN;" \
    "LOAD_CAPTURE 0; MRELU; STORE_LOCAL 1; LOAD_LOCAL 1; LOAD_LOCAL 0; 1; ISUB; " call

TEST(tail_calls_take_constant_space) {
    const VmLimits tight = {.memory_bytes = 64 << 10};
    ASSERT_CASES(1, tight,
        {COUNT_DOWN("LOAD_LOCAL 1; MAKE_CLOSURE 1 1; CALL 1; STORE_LOCAL 1; JUMP 20; LOAD_LOCAL 0; RETURN; LOAD_LOCAL 1; STORE_LOCAL 0; JUMP 18"), "7"});
    ASSERT_CASES(2, tight,
        {COUNT_DOWN("CALL_SELF 1; RETURN"), "7"},
        {COUNT_DOWN("LOAD_SELF; CALL 1; AS_INT; RETURN"), "7"},
        {COUNT_DOWN("LOAD_SELF; 0; CALL_FUNCTION 2 3; RETURN | <3 0 iai> LOAD_LOCAL 0; LOAD_LOCAL 1; CALL 1; RETURN"), "7"},
        {COUNT_DOWN("CALL_SELF 1; INEG; RETURN"), "Memory limit exceeded"});
}

// Wraps a value in a tuple a million times.
#define NEST "<0 0 ai> LOAD_LOCAL 1; 1000000; ILT; JUMP_IF_FALSE 12; TAKE_LOCAL 0; MAKE_TUPLE 1; STORE_LOCAL 0;" \
    "LOAD_LOCAL 1; 1; IADD; STORE_LOCAL 1; JUMP 0; TAKE_LOCAL 0; "

TEST(depth_is_bounded_by_memory_alone) {
    ASSERT_CASES(2, roomy,
        {NEST "POP; HALT", "()"},
        {NEST "HALT", "Tuples nest more than 2048 deep"},
        {"2.0; MAKE_CLOSURE 1 0; GRAD 1; HALT | <1 0 f> 1000000; LOAD_LOCAL 0; CALL_FUNCTION 2 2; RETURN |"
         "<2 0 if> LOAD_LOCAL 0; 0; IEQ; JUMP_IF_FALSE 6; 0.0; RETURN; LOAD_LOCAL 1; DUP; FMUL;"
         "LOAD_LOCAL 0; 1; ISUB; LOAD_LOCAL 1; CALL_SELF 2; FADD; RETURN", "(4000000.0, 4000000.0)"});
}

#define SQUARE "4; 2; 2; 3; TENSOR_CREATE 2 2 2; "
#define RAMP(count) "0; " #count "; RANGE; "

TEST(version_3_scalars) {
    ASSERT_CASES(3, roomy,
        {"3; -4; IMAX; 3; -4; IMIN; MAKE_TUPLE 2; HALT", "(3, -4)"},
        {"-1; PACK; 1; FILL 1; 0; INDEX 1; UNPACK; PUSH_BOOL 1; PACK; UNPACK; MAKE_TUPLE 2; HALT", "(-1, 1)"},
        {"7; MAKE_TUPLE 1; FIELD 0; PACK; UNPACK; HALT", "7"},
        {"1.0; PACK; HALT", "Expected int or bool, got float"},
        {"2; 3; CHECK_INDEX; 1; 2; 3; CHECK_SLICE; 0; CHECK_SHAPE 1; 4; 5; CHECK_SHAPE 2; MAKE_TUPLE 4; HALT", "(2, 1, 0, 4)"},
        {"3; 3; CHECK_INDEX; HALT", "Index 3 is out of range for size 3"},
        {"2; 2; 3; CHECK_SLICE; HALT", "Slice of 2 from 2 is out of range for size 3"},
        {"2; -1; 3; CHECK_SLICE; HALT", "Slice from 2 has the negative length -1"},
        {"-2; CHECK_SHAPE 1; HALT", "Negative size -2"},
        {"4294967296; DUP; CHECK_SHAPE 2; HALT", "Tensor size overflows"},
        {"0.0; PUSH_FLOAT inf; MTIMES; 0.0; 0.0; MQUOTIENT; MAKE_TUPLE 2; HALT", "(0.0, 0.0)"},
        {"<0 0 ff> PUSH_FLOAT inf; STORE_LOCAL 1; 1.0; LOAD_LOCAL 0; LOAD_LOCAL 1; MTIMES; FSUB; HALT", "1.0"},
        {"PUSH_BOOL 1; ASSERT fine; PUSH_BOOL 0; ASSERT no root at 100%; HALT", "no root at 100%"},
        {"1; PRINT; MUTE 1; 2; PRINT; MUTE -1; 3; PRINT; HALT", "1\n3\n3"},
        {"1; SHOW damaged; HALT", "The type that SHOW holds is damaged"});
}

TEST(version_3_tensors) {
    ASSERT_CASES(3, roomy,
        {"-1; 3; RANGE; 2; SPREAD 1; HALT", "[[-1.0, -1.0], [0.0, 0.0], [1.0, 1.0]]"},
        {PAIR "2; SPREAD 2; HALT", "Invalid shape for a new axis: 2"},
        {"2; EYE; 5.0; 0; 1; INDEX_SET 2; " PAIR "1; -1; SLICE_SET 2; HALT", "[[1.0, 5.0], [1.0, -4.0]]"},
        {RAMP(8) "2; 2; 2; RESHAPE 3; 0.5; 1; 0; 1; INDEX_ADD 3; DUP; 1; 0; 1; INDEX 3; 0; 1; 0; INDEX_SET 3; 8; RESHAPE 1; HALT",
         "[0.0, 1.0, 5.5, 3.0, 4.0, 5.5, 6.0, 7.0]"},
        {RAMP(8) "2; 2; 2; RESHAPE 3; 1; 0; 2; INDEX 3; HALT", "Index 2 is out of range for size 2"},
        {TWO_BY_THREE "PERMUTE 1; HALT", "[[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]]"},
        {TWO_BY_THREE "PERMUTE 0; HALT", "Invalid shape for this order of axes: 2x3"},
        {TWO_BY_THREE "1; 1; 0; TENSOR_CREATE 1 3; TAKE; HALT", "[[4.0, 5.0, 6.0], [4.0, 5.0, 6.0], [1.0, 2.0, 3.0]]"},
        {PAIR PAIR "1; 1; TENSOR_CREATE 1 2; TAKE_ADD; HALT", "[1.0, -7.0]"},
        {PAIR "0.5; TENSOR_CREATE 1 1; TAKE; HALT", "Index 0.5 is not a whole number"},
        {PAIR "DUP; TAKE; HALT", "Index -4 is out of range for size 2"},
        {PAIR "SORT; " PAIR "ARGSORT; MAKE_TUPLE 2; HALT", "([-4.0, 1.0], [1.0, 0.0])"},
        {TWO_BY_THREE "CUMSUM 1; CUMSUM_BACK 0; HALT", "[[5.0, 12.0, 21.0], [4.0, 9.0, 15.0]]"},
        {TWO_BY_THREE "DUP; ARGMAX_ALONG 1; PRINT; POP; ARGMIN_ALONG 0; HALT", "[2.0, 2.0]\n[0.0, 0.0, 0.0]"},
        {SQUARE PAIR "SOLVE; HALT", "[1.375, -2.25]"},
        {SQUARE "CHOLESKY; 0; -2; 0; -1; SLICE 4; HALT", "[2.0, 1.0]"},
        {"3; EYE; LOGDET; 1; EYE; EIGH; MAKE_TUPLE 2; HALT", "(0.0, [[1.0], [1.0]])"},
        {"1.0; 2; 2; FILL 2; " PAIR "SOLVE; HALT", "The 2x2 matrix is singular"},
        {"2; EYE; TNEG; CHOLESKY; HALT", "cholesky of a 2x2 matrix that is not positive definite"},
        {TWO_BY_THREE "LOGDET; HALT", "Invalid shape for logdet: 2x3"});
}

TEST(an_error_names_the_first_value_at_fault) {
    ASSERT_CASES(3, roomy,
        {"-8.0; 0.5; MPOW; HALT", "pow has no real result for the base -8.0 and the exponent 0.5"},
        {"PUSH_FLOAT inf; TO_INT; HALT", "int of a float that is NaN or out of range: inf"},
        {"1500.5; " RAMP(2000) "TSUB; MLOG; HALT", "log of a non-positive number: -0.5"},
        {"1996.5; " RAMP(1999) "TSUB; MLOG; HALT", "log of a non-positive number: -0.5"},
        {"100.25; " RAMP(200) "FUSED 2 TSUB 0 1 MSQRT 2 2; HALT", "sqrt of a negative number: -0.75"},
        {RAMP(3) "MASIN; HALT", "asin of a number that is not between -1 and 1: 2.0"},
        {PAIR "MLGAMMA; HALT", "lgamma of zero or a negative whole number: -4.0"});
}

TEST(a_view_and_its_owner_never_see_each_other_change) {
#define OWNER RAMP(100) "STORE_LOCAL 0; LOAD_LOCAL 0; "
#define BOTH_SUMS "SUM -1; LOAD_LOCAL 0; SUM -1; MAKE_TUPLE 2; HALT"
    ASSERT_CASES(3, roomy,
        {OWNER "50; 50; VIEW 2; TNEG; " BOTH_SUMS, "(-3725.0, 4950.0)"},
        {OWNER "50; 50; VIEW 2; 10; 20; VIEW 2; 0.0; 0; INDEX_SET 1; " BOTH_SUMS, "(1330.0, 4950.0)"},
        {OWNER "50; 50; VIEW 2; TAKE_LOCAL 0; TNEG; STORE_LOCAL 0; " BOTH_SUMS, "(3725.0, -4950.0)"},
        {OWNER "10; 10; RESHAPE 2; CUMSUM 0; 9; -1; VIEW 2; " BOTH_SUMS, "(4950.0, 4950.0)"},
        {OWNER "2; 50; RESHAPE 2; 0; -2; 1; 20; VIEW 4; " BOTH_SUMS, "(1420.0, 4950.0)"});
    // One copy of the 800 KB would pass this limit.
    ASSERT_CASES(3, ((VmLimits){.memory_bytes = 1200 << 10}),
        {RAMP(100000) "DUP; 2; 50000; RESHAPE 2; 1; -1; VIEW 2; 0; INDEX 1; HALT", "50000.0"});
}

#define TRY(function) "-1.0; MAKE_CLOSURE " #function " 0; ATTEMPT; "
// Runs some code that ends in a POP 3000 times, and then gives "done".
#define OFTEN(code) \
    "<0 0 i> LOAD_LOCAL 0; 3000; IEQ; JUMP_IF_FALSE 6; PUSH_STRING done; HALT; " code \
    "LOAD_LOCAL 0; 1; IADD; STORE_LOCAL 0; JUMP 0"

TEST(an_attempt_catches_errors_but_not_limits) {
    ASSERT_CASES(3, roomy,
        {TRY(1) "HALT | 2.0; RETURN", "2.0"},
        {"5; " TRY(1) "MAKE_TUPLE 2; HALT | 1; PRINT; 0; IDIV; RETURN", "1\n(5, -1.0)"},
        {TRY(1) "HALT | " TRY(2) "MLOG; RETURN | 0.0; MLOG; RETURN", "-1.0"},
        {TRY(1) "MSQRT; HALT | MUTE 1; 0.0; MLOG; RETURN", "sqrt of a negative number: -1.0"},
        {TRY(1) "PRINT; HALT | MUTE 1; 0.0; MLOG; RETURN", "-1.0\n-1.0"},
        {TRY(1) "HALT | 0.0; 1000000000; FILL 1; RETURN", "Memory limit exceeded"},
        // The side that gave the value gives the derivative.
        {"3.0; MAKE_CLOSURE 1 0; GRAD 1; HALT | <1 0 f> LOAD_LOCAL 0; DUP; FMUL; LOAD_LOCAL 0; MAKE_CLOSURE 2 1; ATTEMPT; RETURN |"
         "<0 1 > LOAD_CAPTURE 0; MEXP; TNEG; MLOG; RETURN", "(9.0, 6.0)"});
}

TEST(a_failed_attempt_leaves_nothing_behind) {
    const VmLimits tight = {.memory_bytes = 256 << 10};
    ASSERT_CASES(3, tight,
        {OFTEN(TRY(1) "POP; ") "|" RAMP(100) "DUP; STORE_LOCAL 0; CALL_FUNCTION 2 1; TNEG; RETURN | <1 0 a>" RAMP(100) "LOAD_LOCAL 0; MLOG; RETURN", "\"done\""},
        {OFTEN(TRY(1) "POP; ") "|" RAMP(100) "FUSED 1 MEXP 0 0 MLOG 0 0 TADD 1 2; RETURN", "\"done\""},
        {OFTEN(TRY(1) "POP; ") "| 0.0; 9; 9; FILL 2; DUP; SOLVE; RETURN", "\"done\""},
        // The first fails while recording, and the second in the middle of the sweep.
        {OFTEN(TRY(1) "POP; ") "|" RAMP(100) "MAKE_CLOSURE 2 0; GRAD 1; RETURN | <1 0 a> LOAD_LOCAL 0; FUSED 1 MEXP 0 0 MLOG 0 0 TADD 1 2; RETURN", "\"done\""},
        {OFTEN(TRY(1) "POP; ") "|" RAMP(100) "MAKE_CLOSURE 2 0; GRAD 1; RETURN | <1 0 a> LOAD_LOCAL 0; MSIN; DUP; MABS; MSQRT; TADD; SUM -1; RETURN", "\"done\""});
}

// Function 1 takes a tensor, and runs some code 400 times, counting in local 1.
#define GRAD_OF_TURNS(code) \
    "1.0; 10000; FILL 1; MAKE_CLOSURE 1 0; GRAD 1; FIELD 1; SUM -1; HALT | <1 0 aif> LOAD_LOCAL 1; 400; IEQ; JUMP_IF_FALSE 9;" \
    "LOAD_LOCAL 0; SUM -1; LOAD_LOCAL 2; FADD; RETURN; " code "LOAD_LOCAL 1; 1; IADD; STORE_LOCAL 1; JUMP 0"

TEST(the_tape_keeps_no_tensor_for_its_shape) {
    const VmLimits tight = {.memory_bytes = 1 << 20}; // a dozen of the tensors
    ASSERT_CASES(3, tight,
        {GRAD_OF_TURNS("LOAD_LOCAL 0; 1.0; TADD; SUM -1; LOAD_LOCAL 2; FADD; STORE_LOCAL 2; "), "4010000.0"},
        {GRAD_OF_TURNS("LOAD_LOCAL 0; 0; INDEX 1; STORE_LOCAL 2; TAKE_LOCAL 0; LOAD_LOCAL 2; 3.0; FMUL; LOAD_LOCAL 1; 1; IADD; INDEX_SET 1; STORE_LOCAL 0; "), "10801.0"},
        {GRAD_OF_TURNS("LOAD_LOCAL 0; 0; 20; VIEW 2; DUP; TMUL; TAKE_LOCAL 0; MAKE_TUPLE 2; DUP; FIELD 1; STORE_LOCAL 0; FIELD 0; SUM -1; STORE_LOCAL 2;"
                       "TAKE_LOCAL 0; 0.0; 5; FILL 1; 100; 5; SLICE_SET 2; STORE_LOCAL 0; "), "10035.0"});
}

TEST(a_zero_gradient_stays_zero_whatever_the_slope) {
#define SECOND_OF(first, code) first "; 0.25; TENSOR_CREATE 1 2; MAKE_CLOSURE 1 0; GRAD 1; FIELD 1; 0; INDEX 1; HALT | <1 0 a> LOAD_LOCAL 0; " code "; 1; INDEX 1; RETURN"
    ASSERT_CASES(3, roomy,
        {SECOND_OF("800.0", "MEXP"), "0.0"},
        {SECOND_OF("0.0", "MSQRT"), "0.0"},
        {SECOND_OF("0.0", "0.5; MPOW"), "0.0"},
        {SECOND_OF("1.0", "MASIN"), "0.0"},
        {SECOND_OF("PUSH_FLOAT inf", "DUP; TMUL"), "0.0"},
        {SECOND_OF("PUSH_FLOAT inf", "DUP; OUTER; 1; -1; SLICE 2"), "0.0"});
}

// The expected values come from a separate implementation of Philox4x32-10.
TEST(the_random_generator_is_frozen) {
    ASSERT_CASES(2, roomy,
        {"0; 3; UNIFORM 1; HALT", "[0.3990464708489646, 0.7357127844834425, 0.9722412015223157]"},
        {"-5; 1001; UNIFORM 1; 1000; INDEX 1; HALT", "0.17954363146006969"},
        {"42; 3; NORMAL 1; 1000000.0; TMUL; MFLOOR; HALT", "[341031.0, 3013686.0, 1594472.0]"});
}
// clang-format on

TEST(division_by_a_constant_is_exact) {
    static const int64_t numbers[] = {
        1,         2,          3,         7,          10,        64,        1000003,
        INT32_MAX, UINT32_MAX, 1LL << 32, 5000000029, 1LL << 62, INT64_MAX, INT64_MAX - 1};
    for (size_t i = 0; i < 2 * COUNT_OF(numbers); i++) {
        for (size_t j = 0; j < 2 * COUNT_OF(numbers); j++) {
            int64_t x = i % 2 ? -numbers[i / 2] : numbers[i / 2];
            int64_t y = j % 2 ? -numbers[j / 2] : numbers[j / 2];
            Buffer code = {0}, outcome = {0};
            buffer_printf(&code, "%" PRId64 "; %" PRId64 "; IDIV; ", x, y);
            buffer_printf(&code, "%" PRId64 "; %" PRId64 "; IMOD; MAKE_TUPLE 2; HALT", x, y);
            buffer_printf(&outcome, "(%" PRId64 ", %" PRId64 ")", x / y, x % y);
            ASSERT_CASES(2, roomy, {buffer_text(&code).data, buffer_text(&outcome).data});
            buffer_free(&code);
            buffer_free(&outcome);
        }
    }
}

// An element of each size and kind of product, against a sum. Small ints make both exact.
TEST(every_path_of_dot_agrees) {
    static const int sizes[] = {1, 3, 40, 130};
    for (int i = 0; i < 4 * 4 * 4 * 4; i++) {
        int rows = sizes[i & 3], inner = sizes[i >> 2 & 3], columns = sizes[i >> 4 & 3];
        int flags = i >> 6;
        Buffer code = {0};
        for (int side = 0; side < 2; side++)
            buffer_printf(&code,
                          "%d; %d; %d; UNIFORM 2; 9.0; TMUL; MFLOOR; DUP; STORE_LOCAL %d; %s;",
                          side, side ? inner : rows, side ? columns : inner, side,
                          flags >> side & 1 ? "TENSOR_TRANSPOSE" : "NOP");
        buffer_printf(&code,
                      "DOT %d; %d; %d; INDEX 2; LOAD_LOCAL 0; %d; -1; SLICE 2;"
                      "LOAD_LOCAL 1; 0; -2; %d; -1; SLICE 4; TMUL; SUM -1; IEQ; HALT",
                      flags, rows - 1, columns / 2, rows - 1, columns / 2);
        ASSERT_CASES(2, roomy, {buffer_text(&code).data, "true"});
        buffer_free(&code);
    }
}

static void assert_fails_at(VmResult result, const char *code, uint32_t line) {
    assert_string_equal(result.code, code);
    assert_int_equal(result.location.start.line, line);
    vm_result_free(&result);
}

TEST(errors_have_a_code_and_a_place) {
    assert_fails_at(run(2, "1; 0; IMOD; STORE_LOCAL 0; HALT", (Text){0}, roomy), "division-by-zero",
                    3);
    // The second step fails in the first block, and the first only in the last.
    assert_fails_at(run(2,
                        "1.0; 5000; FILL 1; -2.0; 4999; INDEX_ADD 1; 0.0; "
                        "FUSED 2 MSQRT 0 0 TDIV 2 1; HALT",
                        (Text){0}, roomy),
                    "domain-error", 101);
}

TEST(an_infinite_derivative_points_at_its_step) {
#define GRAD_OF "MAKE_CLOSURE 1 0; GRAD 1; HALT | <1 0 a> LOAD_LOCAL 0; "
    static const struct {
        const char *code;
        uint32_t line;
    } cases[] = {
        {"0.0; " GRAD_OF "AS_FLOAT; NOP; NOP; MSQRT; RETURN", 5},
        {"0.0; 2; FILL 1; " GRAD_OF "0.5; MPOW; SUM -1; RETURN", 3},
        {"0.0; 2; FILL 1; " GRAD_OF "FUSED 1 TNEG 0 0 MSQRT 1 1; SUM -1; RETURN", 102},
        {"0.0; " GRAD_OF "MAKE_CLOSURE 2 0; GRAD 1; FIELD 1; RETURN |"
         "<1 0 f> NOP; NOP; NOP; LOAD_LOCAL 0; 1.5; MPOW; RETURN",
         6},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails_at(run(2, cases[i].code, (Text){0}, roomy), "infinite-derivative",
                        cases[i].line);
}

// The assembler gives each instruction the number of its function for a column.
TEST(an_error_lists_the_calls_that_led_to_it) {
    VmResult result =
        run(3,
            "NOP; CALL_FUNCTION 1 0; HALT | NOP; NOP; CALL_FUNCTION 2 0; TNEG; RETURN |"
            "-1.0; FUSED 1 MLOG 0 0; RETURN",
            (Text){0}, roomy);
    assert_int_equal(result.call_count, 2);
    assert_true(result.calls[0].start.line == 3 && result.calls[0].start.column == 1);
    assert_true(result.calls[1].start.line == 2 && result.calls[1].start.column == 0);
    assert_fails_at(result, "domain-error", 101);

    result = run(3,
                 "100; CALL_FUNCTION 1 1; HALT | <1 0 i> 1; LOAD_LOCAL 0; IDIV; LOAD_LOCAL 0; 1;"
                 "ISUB; CALL_SELF 1; IADD; RETURN",
                 (Text){0}, roomy);
    assert_int_equal(result.call_count, VM_MAX_CALLS);
    assert_fails_at(result, "division-by-zero", 3);
}

TEST(arguments_are_applied_in_turn) {
    const char *curried =
        "MAKE_CLOSURE 1 0; HALT | <1 0 i> LOAD_LOCAL 0; MAKE_CLOSURE 2 1; RETURN |"
        "<1 1 a> LOAD_CAPTURE 0; LOAD_LOCAL 0; MAKE_TUPLE 2; RETURN";
    Buffer arguments = {0};
    datum_write(&arguments, &(Datum){DATUM_INT, .integer = 4});
    datum_write(&arguments, &(Datum){DATUM_TUPLE, .count = 2});
    datum_write(&arguments, &(Datum){DATUM_STRING, .bytes = text_of("s")});
    datum_write(&arguments, &(Datum){DATUM_TENSOR, .shape = {1, {1}}});
    assert_outcome(run(2, curried, buffer_text(&arguments), roomy), curried,
                   "the arguments are malformed");
    datum_add_element(&arguments, 2.5);
    assert_outcome(run(2, curried, buffer_text(&arguments), roomy), curried, "(4, (\"s\", [2.5]))");
    buffer_free(&arguments);
}

TEST(globals_outlive_only_a_run_that_succeeds) {
    static const volatile sig_atomic_t never = 0;
    static const Case runs[] = {
        {PAIR "MAKE_CLOSURE 1 1; STORE_GLOBAL 0; HALT | <1 1 f> LOAD_CAPTURE 0; LOAD_LOCAL 0; TDIV;"
              "SUM -1; RETURN",
         "()"},
        {"1; STORE_GLOBAL 1; 2; STORE_GLOBAL 0; HALT", "Global 0 already has a value"},
        {"LOAD_GLOBAL 1; HALT", "Global 1 has no value"},
        {"2.0; LOAD_GLOBAL 0; CALL 1; HALT", "-1.5"},
        {"2.0; LOAD_GLOBAL 0; CALL 1; HALT", "-1.5"},
        {"2.0; LOAD_GLOBAL 0; GRAD 1; HALT", "(-1.5, 0.75)"},
    };
    Vm *vm = vm_create();
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        VmLimits limits = {.memory_bytes = 1 << 20, .interrupt = i % 2 ? &never : NULL};
        assert_outcome(run_in(vm, 2, runs[i].code, (Text){0}, limits), runs[i].code,
                       runs[i].outcome);
    }
    // The place is in the earlier file, which holds the division.
    assert_fails_at(run_in(vm, 2, "NOP; 0.0; LOAD_GLOBAL 0; CALL 1; HALT", (Text){0}, roomy),
                    "division-by-zero", 3);
    vm_destroy(vm);
}

TEST(output_is_limited_and_a_run_can_be_interrupted) {
    static const volatile sig_atomic_t interrupt = 1;
    ASSERT_CASES(2, ((VmLimits){1 << 20, .interrupt = &interrupt}), {"JUMP 0", "Interrupted"});
    ASSERT_CASES(2, ((VmLimits){1 << 20, .output_bytes = 100}),
                 {"0.0; 100; FILL 1; HALT", "Output limit exceeded"});
    VmResult result =
        run(2, "1; PRINT; JUMP 1", (Text){0}, (VmLimits){1 << 20, .output_bytes = 100});
    assert_int_equal(result.status, VM_OUTPUT_LIMIT);
    assert_int_equal(result.output.size, 100);
    vm_result_free(&result);
}

TEST(any_allocation_may_fail) {
    const char *code = // the derivative of a gradient's sum
        "1.0; 300; FILL 1; MAKE_CLOSURE 1 0; GRAD 1; FIELD 1; SUM -1; DUP; STORE_GLOBAL 9; HALT |"
        "<1 0 a> LOAD_LOCAL 0; PUSH_STRING kept; MAKE_CLOSURE 2 1; GRAD 1; FIELD 1; SUM -1; RETURN |"
        "<1 1 a> LOAD_LOCAL 0; FUSED 1 TMUL 0 0 TMUL 1 0; DUP; 0; INDEX 1; TADD; SUM -1; RETURN";
    size_t limit = 0;
    for (;; limit += 8) {
        VmResult result = run(2, code, (Text){0}, (VmLimits){.memory_bytes = limit});
        assert_true(result.peak_memory <= limit);
        if (result.status != VM_MEMORY_LIMIT) {
            assert_outcome(result, code, "3600.0");
            break;
        }
        vm_result_free(&result);
    }
    assert_true(limit > 300 * sizeof(double));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_scalars),
        cmocka_unit_test(version_1_calls),
        cmocka_unit_test(version_1_tensors),
        cmocka_unit_test(ill_typed_files_fail_cleanly),
        cmocka_unit_test(a_shared_tensor_is_never_overwritten),
        cmocka_unit_test(tail_calls_take_constant_space),
        cmocka_unit_test(depth_is_bounded_by_memory_alone),
        cmocka_unit_test(version_3_scalars),
        cmocka_unit_test(version_3_tensors),
        cmocka_unit_test(an_error_names_the_first_value_at_fault),
        cmocka_unit_test(a_view_and_its_owner_never_see_each_other_change),
        cmocka_unit_test(an_attempt_catches_errors_but_not_limits),
        cmocka_unit_test(a_failed_attempt_leaves_nothing_behind),
        cmocka_unit_test(the_tape_keeps_no_tensor_for_its_shape),
        cmocka_unit_test(a_zero_gradient_stays_zero_whatever_the_slope),
        cmocka_unit_test(an_error_lists_the_calls_that_led_to_it),
        cmocka_unit_test(the_random_generator_is_frozen),
        cmocka_unit_test(division_by_a_constant_is_exact),
        cmocka_unit_test(every_path_of_dot_agrees),
        cmocka_unit_test(errors_have_a_code_and_a_place),
        cmocka_unit_test(an_infinite_derivative_points_at_its_step),
        cmocka_unit_test(arguments_are_applied_in_turn),
        cmocka_unit_test(globals_outlive_only_a_run_that_succeeds),
        cmocka_unit_test(output_is_limited_and_a_run_can_be_interrupted),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
