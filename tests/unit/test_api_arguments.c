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
#define NAMED(name, type, ...) {.kind = SIGNATURE_##type, .label = {#name, sizeof #name - 1}, __VA_ARGS__}
#define OF(...) .count = COUNT_OF(((Signature[]){__VA_ARGS__})), .items = (Signature[]){__VA_ARGS__}
#define TERM(number, ...) {.kind = SIGNATURE_TERM, .value = number, OF(__VA_ARGS__)}
// clang-format on
#define SUM(...) PARENT(POLYNOMIAL, __VA_ARGS__)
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
           "Argument 1 is an object, which is no Bagl value unless the parameter's type is a named "
           "tuple; any other tuple, or a tensor, is an array");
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

TEST(a_named_tuple_is_an_object_in_any_order) {
    Signature model = FN(TUPLE(NAMED(w, TENSOR, OF(N)), NAMED(b, VARIABLE)),
                         TUPLE(NAMED(v, TENSOR, OF(N)), NAMED(c, VARIABLE)));
    expect(&model, "[{\"b\": 1, \"w\": [true, false]}]",
           "([1.0, 0.0], 1) gives (v: tensor<float>[2], c: int)");
    expect(&model, "[{\"w\": [[]], \"b\": 1}]",
           "Argument 1 at .w has shape [1, 0], but the program needs ['n]");
    expect(&model, "[{\"w\": [], \"B\": 1}]",
           "Argument 1 has no member \"b\", but the program needs (w: tensor<float>['n], b: 'a)");
    expect(&model, "[{\"w\": [], \"b\": 1, \"c\": 1}]",
           "Argument 1 has the extra member \"c\", but the program needs (w: tensor<float>['n], "
           "b: 'a)");
    expect(&model, "[[[], 1]]",
           "Argument 1 is an array of length 2, but the program needs (w: tensor<float>['n], b: "
           "'a); a named tuple is an object");
}

TEST(sizes_that_are_formulas_are_solved) {
    Signature odd = FN(TENSOR(SUM(TERM(2, N), VALUED(TERM, 1))), TENSOR(N));
    expect(&odd, "[[1, 2, 3]]", "[1.0, 2.0, 3.0] gives tensor<float>[1]");
    expect(&odd, "[[1, 2]]", "Argument 1 has shape [2], but the program needs [2 * 'n + 1]");

    Signature later = FN(TENSOR(SUM(TERM(1, N), TERM(1, M))), FN(TENSOR(M), TENSOR(N)));
    expect(&later, "[[1, 2, 3], [4]]", "[1.0, 2.0, 3.0] [4.0] gives tensor<float>[2]");
    expect(&later, "[[1], [2, 3]]",
           "Argument 1 has shape [1], but the program needs ['n + 2]; argument 2 made 'm = 2");
    expect(&later, "[[1]]", "[1.0] gives tensor<float>['n] -> tensor<float>['m]");

    Signature flat = FN(TENSOR(SUM(TERM(1, N, M))), TENSOR(SUM(TERM(2, N, M))));
    expect(&flat, "[[1, 2, 3]]", "[1.0, 2.0, 3.0] gives tensor<float>[6]");
    expect(&(Signature)FN(TENSOR(N, SUM(TERM(1, M), VALUED(TERM, 2))), TENSOR(M)), "[[]]",
           "[] gives tensor<float>[0]");
}

TEST(solved_sizes_are_put_into_the_formulas_of_the_result) {
    Signature grown =
        FN(TENSOR(N), FN(TENSOR(M), TENSOR(SUM(TERM(1, N, M), TERM(1, M), TERM(1, N)))));
    expect(&grown, "[[1, 2]]", "[1.0, 2.0] gives tensor<float>['n] -> tensor<float>[3 * 'n + 2]");
    expect(&grown, "[[]]", "[] gives tensor<float>['n] -> tensor<float>['n]");
    Signature shorter = FN(TENSOR(N), TENSOR(SUM(TERM(1, N), VALUED(TERM, -1))));
    expect(&shorter, "[[1]]", "[1.0] gives tensor<float>[0]");
    expect(&shorter, "[[]]", "[] gives tensor<float>['n - 1]"); // the run then fails
}

TEST(an_int_fills_a_size_parameter) {
    Signature sized = FN(TENSOR(M), FN(PARENT(INT, N), FN(PARENT(INT, M), TENSOR(N))));
    expect(&sized, "[[1], 5, 1]", "[1.0] 5 1 gives tensor<float>[5]");
    expect(&sized, "[[1], -5]", "Argument 2 is -5, but a size cannot be negative");
    expect(&sized, "[[1], 5, 2]",
           "Argument 3 is 2, but the program needs 1; argument 1 made 'm = 1");
}

TEST(a_tensor_may_be_binary) {
    const Signature *vector = &(Signature)FN(TENSOR(N), TENSOR(N));
    const char *one_and_two = "[{\"base64\": \"AAAAAAAA8D8AAAAAAAAAQA==\", \"shape\": [2]}]";
    expect(vector, one_and_two, "[1.0, 2.0] gives tensor<float>[2]");
    expect(&identity, one_and_two, "[1.0, 2.0] gives tensor<float>[2]");
    expect(&of_float, one_and_two, "Argument 1 is a binary tensor, but the program needs float");
    expect(&product, "[{\"shape\": [0], \"base64\": \"\"}]",
           "Argument 1 has shape [0], but the program needs ['n, 'm]");
    expect(vector, "[{\"shape\": [1099511627776], \"base64\": \"AAAAAAAA8D8=\"}]",
           "Argument 1: the shape [1099511627776] needs 8796093022208 bytes of data, but there "
           "are 8");
    expect(vector, "[{\"shape\": [1], \"base64\": \"AAAA*AAA8D8=\"}]",
           "Argument 1: the base64 is malformed");
    expect(vector, "[{\"shape\": [-1], \"base64\": \"\"}]",
           "Argument 1 needs a \"shape\" that is an array of one or more lengths, such as [2, 3]");
    expect(vector, "[{\"shape\": [1], \"base64\": \"AAAAAAAA8D8=\", \"dtype\": \"int64\"}]",
           "Argument 1 has the member \"dtype\", but a binary tensor has only \"shape\" and "
           "\"base64\"");
}

TEST(the_rows_of_an_array_may_be_binary) {
#define ROW "{\"shape\": [2], \"base64\": \"AAAAAAAA8D8AAAAAAAAAQA==\"}"
#define VAST "{\"shape\": [4611686018427387904, 0], \"base64\": \"\"}"
    expect(&identity, "[[" ROW ", [3, 4], " ROW "]]",
           "[[1.0, 2.0], [3.0, 4.0], [1.0, 2.0]] gives tensor<float>[3, 2]");
    expect(&identity, "[[[3], " ROW "]]",
           "Argument 1 at [1] has shape [2]: the tensor is ragged, since its first entries give it "
           "shape [2, 1]");
    expect(&identity, "[[" VAST ", " VAST "]]",
           "Argument 1 is an array of length 2, but its shape is too large for any tensor");
}

TEST(advice_is_given_only_where_it_works) {
    Signature total = FN(TENSOR(N), PLAIN(FLOAT));
    expect(&total, "[1, 2.5, 3]",
           "Argument 2 is too many: the program takes 1 argument, not 3. Its type is "
           "tensor<float>['n] -> float. Each entry of the array is one argument, so write "
           "[[1, 2.5, 3]]");
    expect(&total, "[1]",
           "Argument 1 is an int, but the program needs tensor<float>['n]. Each entry of the array "
           "is one argument, so write [[1]]");
    expect(&total, "[null]", "Argument 1 is null, but the program needs tensor<float>['n]");
    expect(&(Signature)FN({.kind = SIGNATURE_INT, .is_default = true}, PLAIN(INT)), "[1.5]",
           "Argument 1 is a float, but the program needs int; nothing in the program settles this "
           "parameter's type, so it defaulted to int. Annotate it, as in `fn x: float -> …`");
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
        cmocka_unit_test(a_named_tuple_is_an_object_in_any_order),
        cmocka_unit_test(sizes_that_are_formulas_are_solved),
        cmocka_unit_test(solved_sizes_are_put_into_the_formulas_of_the_result),
        cmocka_unit_test(an_int_fills_a_size_parameter),
        cmocka_unit_test(a_tensor_may_be_binary),
        cmocka_unit_test(the_rows_of_an_array_may_be_binary),
        cmocka_unit_test(advice_is_given_only_where_it_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
