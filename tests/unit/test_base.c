// Arenas, buffers, readers, text, numbers, shapes and data.
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/number.h"
#include "value/datum.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define BYTES(literal) ((Text){literal, sizeof(literal) - 1})

static void assert_holds_and_free(Buffer *buffer, const char *expected) {
    assert_string_equal(buffer_text(buffer).data, expected);
    buffer_free(buffer);
}

TEST(arena_gives_zeroed_aligned_memory) {
    Arena arena;
    assert_true(arena_init(&arena, 1 << 24));
    static const char zeros[ARENA_MAX_OBJECT];
    for (size_t size = 1; size <= ARENA_MAX_OBJECT; size++) {
        char *object = arena_object(&arena, size);
        assert_int_equal((uintptr_t)object % sizeof(double), 0);
        assert_memory_equal(object, zeros, size);
        memset(object, 0xFF, size);
    }
    assert_false(arena.exhausted);
    arena_free(&arena);
}

TEST(exhausted_arena_refuses_arrays_but_serves_objects) {
    Arena arena;
    assert_true(arena_init(&arena, 1 << 16));
    assert_null(arena_array(&arena, 1 << 17, 1));
    assert_true(arena.exhausted);
    assert_null(arena_array(&arena, 1, 1));
    assert_int_equal(*ARENA_NEW(&arena, int), 0);
    assert_string_equal(arena_format(&arena, "%d", 1), "");
    arena_free(&arena);
}

TEST(arena_refuses_a_size_that_wraps) {
    Arena arena;
    assert_true(arena_init(&arena, SIZE_MAX));
    assert_null(arena_array(&arena, SIZE_MAX / 8 + 2, 8));
    arena_free(&arena);
}

TEST(list_keeps_its_items_until_the_arena_is_full) {
    Arena arena;
    assert_true(arena_init(&arena, 1 << 16));
    LIST(int) list = {0};
    int pushed = 0, seen = 0;
    while (LIST_PUSH(&arena, &list, pushed))
        pushed++;
    assert_in_range(pushed, 1000, (1 << 16) / sizeof(int));
    LIST_EACH (item, list)
        assert_int_equal(*item, seen++);
    assert_int_equal(seen, pushed);
    arena_free(&arena);
}

TEST(buffer_fills_to_its_limit_and_then_stays_failed) {
    Buffer buffer = {.limit = 5};
    buffer_printf(&buffer, "%s%d", "abc", 12);
    assert_false(buffer.failed);
    assert_holds_and_free(&buffer, "abc12");
    buffer_add_string(&buffer, "abcd");
    buffer_add_string(&buffer, "ef");
    buffer_add_char(&buffer, 'g');
    assert_true(buffer.failed);
    assert_holds_and_free(&buffer, "abcd");
}

TEST(numbers_are_big_endian_both_ways) {
    Text bytes = BYTES("\1\2\3\4\xC0\4\0\0\0\0\0\0\0\0\0\2hi");
    Buffer buffer = {0};
    buffer_add_u32(&buffer, 0);
    buffer_add_double(&buffer, -2.5);
    buffer_add_sized(&buffer, text_of("hi"));
    buffer_set_u32(&buffer, 0, 0x01020304);
    assert_true(text_equal(buffer_text(&buffer), bytes));
    buffer_free(&buffer);

    Reader reader = reader_of(bytes);
    assert_int_equal(reader_u32(&reader), 0x01020304);
    assert_true(reader_double(&reader) == -2.5);
    assert_false(reader_finished(&reader));
    assert_true(text_equal(reader_sized(&reader), text_of("hi")));
    assert_true(reader_finished(&reader));
}

TEST(reader_gives_zeros_after_it_fails) {
    Reader reader = reader_of(BYTES("\7\7\7"));
    assert_int_equal(reader_u32(&reader), 0);
    assert_int_equal(reader_u8(&reader), 0);
    assert_true(reader.failed);
}

TEST(reader_refuses_a_count_that_the_bytes_cannot_hold) {
    Reader fits = reader_of(BYTES("\0\0\0\2wxyz")), too_many = fits;
    assert_int_equal(reader_count(&fits, 2), 2);
    assert_int_equal(reader_count(&too_many, 3), 0);
    assert_true(too_many.failed);
}

TEST(utf8_is_decoded_strictly) {
    uint32_t c;
    assert_int_equal(text_decode(text_of("aé"), 1, &c), 2);
    assert_int_equal(c, 0xE9);
    assert_int_equal(text_decode(text_of("\xF4\x8F\xBF\xBF"), 0, &c), 4);
    assert_int_equal(c, 0x10FFFF);
    // Stray, overlong twice, a surrogate, past the last code point, cut short, and interrupted.
    static const char *const invalid[] = {"\x80",         "\xC0\xAF",         "\xE0\x9F\xBF",
                                          "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x88",
                                          "\xE2zz"};
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_int_equal(text_decode(text_of(invalid[i]), 0, &c), 0);
}

TEST(floats_are_written_in_their_fewest_digits) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {12, "12.0"},      {0.65, "0.65"},      {0.1 + 0.2, "0.30000000000000004"},
        {-0.0, "-0.0"},    {1e-4, "0.0001"},    {1e15, "1000000000000000.0"},
        {1e16, "1e+16"},   {9e-5, "9e-05"},     {5e-324, "5e-324"},
        {INFINITY, "inf"}, {-INFINITY, "-inf"}, {-NAN, "nan"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Buffer buffer = {0};
        number_write(&buffer, cases[i].value);
        assert_holds_and_free(&buffer, cases[i].text);
    }
}

TEST(floats_of_every_size_read_back_exactly) {
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        double value = -ldexp(1.5 + sin(exponent) / 2.5, exponent);
        Buffer buffer = {0};
        number_write(&buffer, value);
        assert_true(strtod(buffer_text(&buffer).data, NULL) == value);
        buffer_free(&buffer);
    }
}

TEST(shape_counts_never_wrap) {
    int64_t count;
    assert_true(shape_count(&(Shape){3, {2, 3, 4}}, &count));
    assert_int_equal(count, 24);
    assert_true(shape_count(&(Shape){2, {INT64_MAX, 0}}, &count));
    assert_int_equal(count, 0);
    assert_false(shape_count(&(Shape){2, {INT64_MAX, 2}}, &count));
    assert_false(shape_count(&(Shape){3, {0, INT64_MAX, 2}}, &count));
    assert_false(shape_count(&(Shape){2, {-1, -1}}, &count));
}

static void write_counting_tensor(Buffer *out, Shape shape, int count) {
    datum_write(out, &(Datum){.kind = DATUM_TENSOR, .shape = shape});
    for (int i = 0; i < count; i++)
        datum_add_element(out, i);
}

static Buffer one_of_each_kind(void) {
    Buffer out = {0};
    datum_write(&out, &(Datum){.kind = DATUM_TUPLE, .count = 7});
    datum_write(&out, &(Datum){.kind = DATUM_UNIT});
    datum_write(&out, &(Datum){.kind = DATUM_BOOL, .integer = 1});
    datum_write(&out, &(Datum){.kind = DATUM_INT, .integer = INT64_MIN});
    datum_write(&out, &(Datum){.kind = DATUM_FLOAT, .real = 2});
    datum_write(&out, &(Datum){.kind = DATUM_STRING, .bytes = text_of("a\"\n\\")});
    datum_write(&out, &(Datum){.kind = DATUM_FUNCTION});
    write_counting_tensor(&out, (Shape){2, {2, 2}}, 4);
    return out;
}

static void assert_displays_and_free(Buffer *datum, bool shorten, const char *expected) {
    Reader reader = reader_of(buffer_text(datum));
    Buffer shown = {0};
    datum_display(&shown, &reader, shorten);
    assert_true(reader_finished(&reader));
    assert_holds_and_free(&shown, expected);
    buffer_free(datum);
}

TEST(data_display_as_source_would_spell_them) {
    Buffer datum = one_of_each_kind();
    assert_displays_and_free(&datum, false,
                             "((), true, -9223372036854775808, 2.0, \"a\\\"\\n\\\\\", <function>, "
                             "[[0.0, 1.0], [2.0, 3.0]])");
}

TEST(a_large_tensor_is_shortened_to_its_ends) {
    Buffer datum = {0};
    write_counting_tensor(&datum, (Shape){1, {101}}, 101);
    assert_displays_and_free(&datum, true, "[0.0, 1.0, 2.0, …, 98.0, 99.0, 100.0]");
    write_counting_tensor(&datum, (Shape){2, {INT64_MAX, 0}}, 0);
    assert_displays_and_free(&datum, true, "[[], [], [], …, [], [], []]");
}

TEST(a_datum_cut_anywhere_is_refused) {
    Buffer datum = one_of_each_kind();
    for (size_t size = 0; size <= datum.size; size++) {
        Reader reader = reader_of((Text){datum.data, size});
        assert_int_equal(datum_skip(&reader), size == datum.size);
    }
    buffer_free(&datum);
}

TEST(tuples_nest_to_the_limit_and_no_further) {
    for (int depth = DATUM_MAX_DEPTH; depth <= DATUM_MAX_DEPTH + 1; depth++) {
        Buffer datum = {0};
        for (int i = 0; i < depth; i++) {
            datum_write(&datum, &(Datum){.kind = DATUM_TUPLE, .count = 2});
            datum_write(&datum, &(Datum){.kind = DATUM_UNIT});
        }
        datum_write(&datum, &(Datum){.kind = DATUM_UNIT});
        Reader reader = reader_of(buffer_text(&datum));
        assert_int_equal(datum_skip(&reader), depth == DATUM_MAX_DEPTH);
        buffer_free(&datum);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arena_gives_zeroed_aligned_memory),
        cmocka_unit_test(exhausted_arena_refuses_arrays_but_serves_objects),
        cmocka_unit_test(arena_refuses_a_size_that_wraps),
        cmocka_unit_test(list_keeps_its_items_until_the_arena_is_full),
        cmocka_unit_test(buffer_fills_to_its_limit_and_then_stays_failed),
        cmocka_unit_test(numbers_are_big_endian_both_ways),
        cmocka_unit_test(reader_gives_zeros_after_it_fails),
        cmocka_unit_test(reader_refuses_a_count_that_the_bytes_cannot_hold),
        cmocka_unit_test(utf8_is_decoded_strictly),
        cmocka_unit_test(floats_are_written_in_their_fewest_digits),
        cmocka_unit_test(floats_of_every_size_read_back_exactly),
        cmocka_unit_test(shape_counts_never_wrap),
        cmocka_unit_test(data_display_as_source_would_spell_them),
        cmocka_unit_test(a_large_tensor_is_shortened_to_its_ends),
        cmocka_unit_test(a_datum_cut_anywhere_is_refused),
        cmocka_unit_test(tuples_nest_to_the_limit_and_no_further),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
