// Places in source text, and the text form of a diagnostic.
#include <setjmp.h>
#include <string.h>

#include "base/diagnostic.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static Location locate(const char *text, Span span) {
    Arena arena;
    Source source;
    assert_true(arena_init(&arena, 1 << 20));
    assert_true(source_init(&source, &arena, text_of(text)));
    Location location = source_locate(&source, span);
    arena_free(&arena);
    return location;
}

static Location locate_word(const char *text, const char *word) {
    uint32_t start = (uint32_t)(strstr(text, word) - text);
    return locate(text, (Span){start, start + (uint32_t)strlen(word)});
}

static Buffer render(const char *text, Diagnostic error) {
    Buffer out = {0};
    error.message = "Wrong";
    diagnostic_render(&out, &error,
                      (DiagnosticStyle){.source = text_of(text), .filename = "a.bagl"});
    return out;
}

static void assert_renders(const char *text, Diagnostic error, const char *expected) {
    Buffer out = render(text, error);
    assert_string_equal(buffer_text(&out).data, expected);
    buffer_free(&out);
}

TEST(columns_count_code_points_and_skip_the_bom) {
    Location location = locate_word("\xEF\xBB\xBF\"é∑\" here", "here");
    assert_int_equal(location.start.column, 6);
    assert_int_equal(location.start.offset, 11);
    assert_int_equal(location.end.column, 10);
}

TEST(every_offset_of_a_long_text_is_located) {
    enum { SIZE = 280 };
    char text[SIZE + 1] = {0};
    for (uint32_t width = 1; width <= 40; width++) {
        for (uint32_t i = 0; i < SIZE; i++)
            text[i] = i % width == width - 1 ? '\n' : 'x';
        for (uint32_t offset = 0; offset <= SIZE; offset++) {
            Position position = locate(text, (Span){offset, offset}).start;
            assert_int_equal(position.line, offset / width + 1);
            assert_int_equal(position.column, offset % width + 1);
        }
    }
}

TEST(the_marked_line_stands_between_its_neighbours) {
    static const char *const spellings[] = {"one\ntwo three\nfour\nfive",
                                            "\xEF\xBB\xBFone\r\ntwo three\r\nfour\r\nfive\r\n"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        Diagnostic error = {
            .location = locate_word(spellings[i], "three"),
            .notes = {{"see this", locate_word(spellings[i], "five")}, {.message = "try that"}},
            .note_count = 2,
        };
        assert_renders(spellings[i], error,
                       "error: Wrong\n"
                       "  --> a.bagl:2:5\n"
                       "  |\n"
                       "1 | one\n"
                       "2 | two three\n"
                       "  |     ^^^^^\n"
                       "3 | four\n"
                       "  |\n"
                       "  = note: see this (a.bagl:4:1)\n"
                       "  = note: try that\n");
    }
}

TEST(a_place_outside_the_source_gets_no_excerpt) {
    assert_renders("x", (Diagnostic){0}, "error: Wrong\n");
    assert_renders("x", (Diagnostic){.location = {{9, 2, 500}, {9, 3, 501}}},
                   "error: Wrong\n  --> a.bagl:9:2\n");
}

TEST(control_characters_and_bad_bytes_are_replaced) {
    const char *text = "\x1b[2J \xFF here";
    Buffer out = render(text, (Diagnostic){.location = locate_word(text, "here")});
    assert_non_null(strstr(buffer_text(&out).data, "1 | \uFFFD[2J \uFFFD here\n  |        ^^^^\n"));
    buffer_free(&out);
}

TEST(a_long_line_is_clipped_around_the_mark) {
    Buffer line = {0};
    buffer_repeat(&line, '<', 5000);
    buffer_add_string(&line, "here");
    buffer_repeat(&line, '>', 5000);
    const char *text = buffer_text(&line).data;
    Buffer out = render(text, (Diagnostic){.location = locate_word(text, "here")});
    assert_in_range(out.size, 100, 400);
    assert_non_null(strstr(buffer_text(&out).data, "<here>"));
    assert_non_null(strstr(buffer_text(&out).data, ">…\n"));
    buffer_free(&out);
    buffer_free(&line);
}

TEST(errors_and_notes_stop_at_their_limits) {
    Arena arena;
    Source source;
    assert_true(arena_init(&arena, 1 << 20));
    assert_true(source_init(&source, &arena, text_of("x")));
    Diagnostics list = {.arena = &arena, .source = &source};
    for (int i = 0; i <= DIAGNOSTIC_MAX_COUNT; i++) {
        Diagnostic *error = diagnostic_report(&list, "code", (Span){0, 1}, "error %d", i);
        assert_int_equal(error == NULL, i == DIAGNOSTIC_MAX_COUNT);
        for (int j = 0; j <= DIAGNOSTIC_MAX_NOTES; j++)
            diagnostic_hint(&list, error, "hint %d", j);
    }
    assert_string_equal(list.items[3].message, "error 3");
    assert_int_equal(list.items[3].note_count, DIAGNOSTIC_MAX_NOTES);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_count_code_points_and_skip_the_bom),
        cmocka_unit_test(every_offset_of_a_long_text_is_located),
        cmocka_unit_test(the_marked_line_stands_between_its_neighbours),
        cmocka_unit_test(a_place_outside_the_source_gets_no_excerpt),
        cmocka_unit_test(control_characters_and_bad_bytes_are_replaced),
        cmocka_unit_test(a_long_line_is_clipped_around_the_mark),
        cmocka_unit_test(errors_and_notes_stop_at_their_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
