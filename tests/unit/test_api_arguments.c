// Arguments in JSON, read by a program's type.
#include <setjmp.h>
#include <string.h>

#include "api/arguments.h"
#include "value/datum.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

// clang-format off
#define PLAIN(name) {.kind = SIGNATURE_##name}
#define VALUED(name, number) {.kind = SIGNATURE_##name, .value = number}
#define PARENT(name, ...) \
    {.kind = SIGNATURE_##name, .count = COUNT_OF(((Signature[]){__VA_ARGS__})), .items = (Signature[]){__VA_ARGS__}}
// clang-format on
#define FN(...) PARENT(FUNCTION, __VA_ARGS__)
#define TENSOR(...) PARENT(TENSOR, __VA_ARGS__)
#define TUPLE(...) PARENT(TUPLE, __VA_ARGS__)
#define N VALUED(SIZE_VARIABLE, 0)
#define M VALUED(SIZE_VARIABLE, 1)
#define A VALUED(VARIABLE, 0)
#define B VALUED(VARIABLE, 1)

static const Signature of_int = FN(PLAIN(INT), PLAIN(INT));
static const Signature of_float = FN(PLAIN(FLOAT), PLAIN(FLOAT));
static const Signature identity = FN(A, A);
static const Signature product = FN(TENSOR(N, M), FN(TENSOR(M), TENSOR(N)));

static void show(Buffer *out, const Arguments *arguments) {
    for (Reader data = reader_of(buffer_text(&arguments->data)); data.rest.size;) {
        datum_display(out, &data, false);
        assert_false(data.failed);
        buffer_add_char(out, ' ');
    }
    buffer_add_string(out, "gives ");
    signature_print(out, arguments->type ? arguments->type : &(Signature)PLAIN(UNKNOWN));
}

// `expected` is the values and the result's type, or the error.
static void expect(const Signature *program, const char *json, const char *expected) {
    Arena arena;
    Arguments arguments = {0};
    Buffer shown = {0};
    JsonTree values;
    assert_true(json_read(&values, text_of(json), &shown) && arena_init(&arena, 1 << 20));
    if (arguments_read(&arguments, &arena, program, &values.root))
        show(&shown, &arguments);
    else
        buffer_add(&shown, buffer_text(&arguments.error));
    assert_string_equal(buffer_text(&shown).data, expected);
    buffer_free(&shown);
    arguments_free(&arguments);
    arena_free(&arena);
    json_free(&values);
}

TEST(scalars_are_read_by_their_parameter) {
    expect(&of_float, "[2]", "2.0 gives float");
    expect(&of_float, "[\"-inf\"]", "-inf gives float");
    expect(&of_float, "[\"2\"]", "Argument 1 is a string, but the program needs float");
    expect(&of_int, "[-9223372036854775808]", "-9223372036854775808 gives int");
    expect(&of_int, "[1.5]", "Argument 1 is a float, but the program needs int");
    expect(&of_int, "[true]", "Argument 1 is a bool, but the program needs int");
}

TEST(there_may_be_fewer_arguments_but_not_more) {
    expect(&of_int, "[]", "gives int -> int");
    expect(&product, "[[[1, 2]]]", "[[1.0, 2.0]] gives tensor<float>[2] -> tensor<float>[1]");
    expect(&of_int, "[1, 2]",
           "Argument 2 is too many: the program takes 1 argument, not 2. Its type is int -> int");
    expect(&(Signature)PLAIN(INT), "[1]",
           "Argument 1 is too many: the program is not a function. Its type is int");
}

TEST(sizes_are_solved_across_arguments) {
    expect(&product, "[[[1, 2]], [3, \"nan\"]]", "[[1.0, 2.0]] [3.0, nan] gives tensor<float>[1]");
    expect(&product, "[[[1, 2]], [1, 2, 3]]",
           "Argument 2 has shape [3], but the program needs [2]; argument 1 made 'm = 2");
    expect(&product, "[[1, 2]]", "Argument 1 has shape [2], but the program needs ['n, 'm]");
    expect(&(Signature)FN(TENSOR(N, N), PLAIN(FLOAT)), "[[[1, 2]]]",
           "Argument 1 has shape [1, 2], but the program needs [1, 1]; argument 1 made 'n = 1");
}

TEST(an_empty_tensor_takes_its_inner_sizes_from_elsewhere) {
    Signature first = FN(TENSOR(N, M), FN(TENSOR(M), TENSOR(N, M)));
    expect(&first, "[[], [1, 2]]", "[] [1.0, 2.0] gives tensor<float>[0, 2]");
}

TEST(a_tensor_is_rectangular_and_holds_numbers) {
    expect(&product, "[[[1, 2], [3]]]",
           "Argument 1 at [1] is an array of length 1, not an array of length 2: the tensor is "
           "ragged, since its first entries give it shape [2, 2]");
    expect(&product, "[[[1, null]]]",
           "Argument 1 at [0][1] is null, but this tensor needs a number there");
    expect(&identity, "[[[[[[[[[[1]]]]]]]]]]",
           "Argument 1 nests too deeply: a tensor's rank is at most 8");
}

TEST(a_tuple_is_an_array) {
    Signature nested = FN(TUPLE(TENSOR(N), TUPLE(PLAIN(FLOAT), PLAIN(STRING))), TENSOR(N));
    expect(&nested, "[[[1], [2, \"inf\"]]]", "([1.0], (2.0, \"inf\")) gives tensor<float>[1]");
    expect(&nested, "[[[1], [2, 3]]]",
           "Argument 1 at [1][1] is an int, but the program needs string");
    expect(&nested, "[[[1], [2]]]",
           "Argument 1 at [1] is an array of length 1, but the program needs (float, string)");
}

TEST(the_json_decides_a_type_variable) {
    expect(&identity, "[2]", "2 gives int");
    expect(&identity, "[2.0]", "2.0 gives float");
    expect(&identity, "[[1, 2]]", "[1.0, 2.0] gives tensor<float>[2]");
    expect(&identity, "[null]", "() gives unit");
    expect(&identity, "[{}]",
           "Argument 1 is an object, which is no Bagl value; a tuple or a tensor is an array");
    expect(&(Signature)FN(A, FN(B, TUPLE(A, B))), "[true]", "true gives 'a -> (bool, 'a)");
    expect(&(Signature)FN(A, FN(A, A)), "[1, 2.5]",
           "Argument 2 is a float, but the program needs int; argument 1 made 'a = int");
    expect(NULL, "[1, 2.0, [3]]", "1 2.0 [3.0] gives …");
}

TEST(some_types_cannot_be_given) {
    expect(&(Signature)FN(PLAIN(SCALAR_VARIABLE), PLAIN(BOOL)), "[[1]]",
           "Argument 1 is an array of length 1, but the program compares it with ==, which needs "
           "a scalar");
    expect(&(Signature)FN(FN(A, A), A), "[null]",
           "Argument 1 is null, but the program needs 'a -> 'a, and a function cannot be passed "
           "as data");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_are_read_by_their_parameter),
        cmocka_unit_test(there_may_be_fewer_arguments_but_not_more),
        cmocka_unit_test(sizes_are_solved_across_arguments),
        cmocka_unit_test(an_empty_tensor_takes_its_inner_sizes_from_elsewhere),
        cmocka_unit_test(a_tensor_is_rectangular_and_holds_numbers),
        cmocka_unit_test(a_tuple_is_an_array),
        cmocka_unit_test(the_json_decides_a_type_variable),
        cmocka_unit_test(some_types_cannot_be_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
