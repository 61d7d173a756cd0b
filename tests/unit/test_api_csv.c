// CSV files as people save them: each gives the right numbers, or a message that names the cause.
#include <csv.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/data/cell.h"
#include "api/data/csv.h"
#include "api/data/rows.h"
#include "value/datum.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

static const Text x_and_y[] = {{"x", 1}, {"y", 1}};
static const CsvWanted matrix = {.layout = CSV_MATRIX}, vector = {.layout = CSV_VECTOR},
                       columns = {CSV_COLUMNS, x_and_y, 2};

// Gives the tensor as source would spell it, or the error.
static Buffer outcome_of(CsvWanted wanted, Text file) {
    Buffer elements = {0}, datum = {0}, shown = {0};
    CsvFound found;
    if (csv_read(&elements, &found, file, text_of("f.csv"), wanted, &shown)) {
        datum_write(&datum, &(Datum){.kind = DATUM_TENSOR, .shape = found.shape});
        buffer_add(&datum, buffer_text(&elements));
        Reader reader = reader_of(buffer_text(&datum));
        datum_display(&shown, &reader, false);
        assert_true(reader_finished(&reader));
    }
    buffer_free(&elements);
    buffer_free(&datum);
    return shown;
}

static void expect(CsvWanted wanted, const char *file, const char *expected) {
    Buffer shown = outcome_of(wanted, text_of(file));
    assert_string_equal(buffer_text(&shown).data, expected);
    buffer_free(&shown);
}

static void expect_start(CsvWanted wanted, const char *file, const char *start) {
    Buffer shown = outcome_of(wanted, text_of(file));
    if (!text_starts_with(buffer_text(&shown), start))
        fail_msg("%.60s gives %s", file, buffer_text(&shown).data);
    buffer_free(&shown);
}

TEST(every_way_of_saving_gives_the_same_matrix) {
    static const char *const files[] = {
        "1,2\n3,4.5\n",
        "1,2\n3,4.5",
        "1,2\r3,4.5\r",
        "\uFEFF1,2\r\n3,4.5\r\n",
        "1\t2\n3\t4.5\n",
        "1|2\n3|4.5\n",
        "1;2\n3;4,5\n",
        "1;2\n3;4.5\n",
        "1,2\n3,\"4,5\"\n",
        " 1 , \"2\" \n\u00A03,+0.45E1\n",
        "\n\n1,2\n\n,\n3,4.5\n,\n\n",
        "1,2,\n3,4.5,\n",
        "a,b\n1,2\n3,4.5\n",
        "\"a, in m\",\"b\nin s\"\n1,2\n3,4.5\n",
        "Gr\xF6\xDF,\xB5m\n1,2\n3,4.5\n",
        "Trial 7\n\na,b\n1,2\n3,4.5\n",
        "Trial 7,\n,\na,b\n1,2\n3,4.5\n",
        ",a,b\n,1,2\n,3,4.5\n",
        "sep=;\na;b\n1;2\n3;4,5\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        expect(matrix, files[i], "[[1.0, 2.0], [3.0, 4.5]]");
}

TEST(infinities_and_signs_are_read) {
    expect(vector, "inf\n-Infinity\nNaN\n\u22122\n-0\n.5\n", "[inf, -inf, nan, -2.0, -0.0, 0.5]");
    expect_start(vector, "1\n1e999\n", "f.csv, row 2, column 1: \"1e999\" is beyond the range");
    expect_start(vector, "1\n--2\n", "f.csv, row 2, column 1: \"--2\" is not a number");
}

TEST(a_number_is_rounded_as_strtod_rounds_it) {
    uint64_t seed = 1;
    for (int turn = 0; turn < 20000; turn++) {
        char text[24];
        seed = seed * 6364136223846793005 + 1442695040888963407;
        int size = 2 + turn % 18;
        snprintf(text, sizeof text, "%020" PRIu64, seed);
        text[size] = '\0';
        text[(seed >> 40) % (unsigned)size] = '.';
        CellNumber number;
        assert_int_equal(cell_read_number(text_of(text), &number), DECIMAL_READ);
        assert_true(number.value == strtod(text, NULL));
    }
}

static void list_cell(void *cell, size_t size, void *listing) {
    buffer_add(listing, cell_trim((Text){cell, size}));
    buffer_add_char(listing, '|');
}

static void list_row_end(int ending, void *listing) {
    (void)ending;
    buffer_add_char(listing, '/');
}

static bool list_row(void *listing, const Row *row) {
    for (size_t column = 0; column < row->count; column++)
        buffer_printf(listing, "%.*s|", TEXT_ARG(row_cell(row, column)));
    buffer_add_string(listing, row->count ? "/" : "");
    return true;
}

TEST(plain_lines_are_cut_as_libcsv_cuts_them) {
    static const char alphabet[] = "111a,,,\t \n\n\n\r\"";
    uint64_t seed = 1;
    for (int turn = 0; turn < 50000; turn++) {
        char text[16], separator = turn % 2 ? ',' : '\t';
        for (size_t i = 0; i < sizeof text; i++) {
            seed = seed * 6364136223846793005 + 1442695040888963407;
            text[i] = alphabet[(seed >> 33) % (sizeof alphabet - 1)];
        }
        Buffer ours = {0}, theirs = {0};
        struct csv_parser parser;
        csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
        csv_set_delim(&parser, (unsigned char)separator);
        bool is_sound = csv_parse(&parser, text, sizeof text, list_cell, list_row_end, &theirs) ==
                            sizeof text &&
                        csv_fini(&parser, list_cell, list_row_end, &theirs) == 0;
        RowsOutcome outcome = rows_read((Text){text, sizeof text}, separator, list_row, &ours);
        assert_int_equal(outcome.why == ROWS_ENDED, is_sound);
        if (is_sound)
            assert_string_equal(buffer_text(&ours).data, buffer_text(&theirs).data);
        csv_free(&parser);
        buffer_free(&ours);
        buffer_free(&theirs);
    }
}

TEST(a_vector_is_the_only_column_or_the_only_row) {
    expect(vector, "v\n1\n2\n", "[1.0, 2.0]");
    expect(vector, "a,b\n1,2\n", "[1.0, 2.0]");
    expect(vector, "v\n1,5\n2,25\n", "[1.5, 2.25]");
    expect_start(vector, "1,2\n3,4\n", "f.csv: there are 2 rows of 2 columns");
    expect_start(vector, "1\n\"\"\n3\n", "f.csv, row 2, column 1: the cell is empty");
}

TEST(columns_are_found_by_their_headings) {
    expect(columns, "Y,note,X\n2,fine,1\n4,,3\n", "[[1.0, 2.0], [3.0, 4.0]]");
    expect(columns, "Made on,2024-01-02\n# x,y\n1,2\n", "[[1.0, 2.0]]");
    expect((CsvWanted){CSV_COLUMNS, (Text[]){{"sepal_length", 12}}, 1}, "n,Sepal Length\n1,2\n",
           "[[2.0]]");
    expect((CsvWanted){CSV_COLUMNS, (Text[]){{"t", 1}, {"T", 1}}, 2}, "T,t\n1,2\n", "[[2.0, 1.0]]");
    expect(columns, "x,z\n1,2\n", "f.csv: no column has the heading \"y\"; row 1 has \"x\", \"z\"");
    expect_start(columns, "x,y,X\n1,2,3\n", "f.csv, row 1, column 3: \"X\" heads an earlier");
    expect_start(columns, "1,2\nx,y\n3,4\n", "f.csv, row 1, column 1: these numbers stand above");
    expect_start(columns, "x,y\n1,2,5\n", "f.csv, row 2, column 3: \"5\" is in a column where");
}

TEST(a_spoiled_row_is_never_skipped) {
    expect_start(matrix, "1,2x\n3,4\n", "f.csv, row 1, column 2: \"2x\" is not a number");
    expect_start(matrix, "n/a,n/a\n3,4\n", "f.csv, row 1, column 1: \"n/a\" is not a number");
    expect_start(matrix, "a,b\nx,y\n3,4\n", "f.csv, row 2, column 1: \"x\" is not a number");
    expect_start(matrix, "a,b\n1,x\n3,4\n", "f.csv, row 2, column 2: \"x\" is not a number");
    expect_start(matrix, "a,b\n1,\n3,4\n", "f.csv, row 2, column 2: the cell is empty");
    expect_start(matrix, "1,2\r\n\r\n3\r\n", "f.csv, row 3, column 2: the cell is empty");
    expect_start(matrix, "1,2\n3,4,5\n", "f.csv, row 2, column 3: \"5\" is in a column where");
    expect_start(matrix, "1,2\nTotal,2\n", "f.csv, row 2, column 1: \"Total\" is not a number");
    expect_start(matrix, "1,2\n3,\"4\n5,6\n", "f.csv, row 2, column 2: the cell's quote is never");
}

TEST(what_is_ambiguous_is_refused) {
    expect_start(columns, "n,x,y\na,1,2\nb,3,4\nTotal:,4,6\n",
                 "f.csv, row 4, column 1: the last row seems to sum up the others");
    expect(columns, "n,x,y\nsum,1,2\nmean,3,4\n", "[[1.0, 2.0], [3.0, 4.0]]");
    expect_start(matrix, "1;1.234\n2;5\n", "f.csv, row 1, column 2: the point in \"1.234\" may");
    expect_start(matrix, "1,\"1,234\"\n", "f.csv, row 1, column 2: the comma in \"1,234\" may");
    expect_start(matrix, "1,5;2.5\n", "f.csv, row 1, column 2: \"2.5\" has a point, but \"1,5\"");
    expect_start(matrix, "v\n1,5\n2,5\n", "f.csv, row 1, column 2: with one heading");
    expect(matrix, "1;2\n3;1.234,5\n",
           "f.csv, row 2, column 2: \"1.234,5\" is not a number; write it without thousands "
           "separators");
    expect(matrix, "1;1.234\n2;0.5\n", "[[1.0, 1.234], [2.0, 0.5]]");
}

TEST(other_files_are_named_for_what_they_are) {
    expect(matrix, "", "f.csv: the file is empty");
    expect(matrix, "a,b\n", "f.csv: there are no numbers below the header in row 1");
    expect(matrix, "\xFF\xFEx", "f.csv: the text is UTF-16; save it as CSV in UTF-8");
    expect_start(matrix, "PK\3\4", "f.csv: this is a workbook");
}

TEST(a_message_is_one_short_line_of_utf8) {
    expect(vector, "1\n\"a\n\x1B\xFF\"\n",
           "f.csv, row 2, column 1: \"a\uFFFD\uFFFD\uFFFD\" is not a number");
    Buffer file = {0};
    buffer_add_string(&file, "1\n");
    buffer_repeat(&file, 'x', 100000);
    Buffer shown = outcome_of(vector, buffer_text(&file));
    assert_in_range(shown.size, 60, 120);
    buffer_free(&shown);
    buffer_free(&file);
}

TEST(a_row_may_be_only_so_wide) {
    Buffer file = {0};
    for (int i = 0; i < ROW_MAX_CELLS; i++)
        buffer_add_string(&file, i ? ",1" : "1");
    expect_start(vector, buffer_text(&file).data, "[1.0, 1.0");
    buffer_add_string(&file, ",1");
    Buffer shown = outcome_of(vector, buffer_text(&file));
    assert_non_null(strstr(buffer_text(&shown).data, "a row may have at most"));
    buffer_free(&shown);
    buffer_free(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_of_saving_gives_the_same_matrix),
        cmocka_unit_test(infinities_and_signs_are_read),
        cmocka_unit_test(a_number_is_rounded_as_strtod_rounds_it),
        cmocka_unit_test(plain_lines_are_cut_as_libcsv_cuts_them),
        cmocka_unit_test(a_vector_is_the_only_column_or_the_only_row),
        cmocka_unit_test(columns_are_found_by_their_headings),
        cmocka_unit_test(a_spoiled_row_is_never_skipped),
        cmocka_unit_test(what_is_ambiguous_is_refused),
        cmocka_unit_test(other_files_are_named_for_what_they_are),
        cmocka_unit_test(a_message_is_one_short_line_of_utf8),
        cmocka_unit_test(a_row_may_be_only_so_wide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
