// The formatter: its style, its limits, and what it promises of every source.
#include <ctype.h>
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "compiler/compiler.h"
#include "tests/property/generate.h"
#include "tests/support/respace.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

enum { GENERATED_PROGRAMS = 150 };

// Returns the code of the first error, or NULL if `out` now holds the formatted source.
static const char *format(Text source, size_t memory_limit, Buffer *out) {
    Compilation *result = compiler_format(source, memory_limit, out);
    assert_non_null(result);
    const char *code = result->diagnostics.count ? result->diagnostics.items[0].code : NULL;
    compiler_free(result);
    return code;
}

static void assert_formats_to(Text source, const char *expected) {
    Buffer out = {0};
    const char *error = format(source, 0, &out);
    if (error || strcmp(buffer_text(&out).data, expected) != 0)
        fail_msg("This:\n%.*s\ngave:\n%s\nand not:\n%s", TEXT_ARG(source),
                 error ? error : buffer_text(&out).data, expected);
    buffer_free(&out);
}

// ---- What holds of every source

static Buffer without_spacing(Text text) {
    Buffer kept = {0};
    for (size_t i = text_bom_size(text); i < text.size; i++)
        if (!isspace((unsigned char)text.data[i]))
            buffer_add_char(&kept, text.data[i]);
    return kept;
}

// The tree is listed after checking, so it shows how each pair of touching brackets was read.
// The listing quotes annotations with their spacing, so only each node's depth and kind are kept.
static Buffer meaning_of(Text source) {
    CompilerOptions options = {.check_only = true, .dump[COMPILER_DUMP_AST] = true};
    Compilation *compilation = compiler_compile(source, &options);
    Buffer meaning = {0};
    for (const char *line = buffer_text(&compilation->dumps[COMPILER_DUMP_AST]).data; *line;
         line = strchr(line, '\n') + 1) {
        size_t depth = strspn(line, " ");
        if (isupper((unsigned char)line[depth]))
            buffer_add(&meaning, (Text){line, depth + strcspn(line + depth, " \n")});
    }
    for (uint32_t i = 0; i < compilation->diagnostics.count; i++)
        buffer_add_string(&meaning, compilation->diagnostics.items[i].code);
    compiler_free(compilation);
    return meaning;
}

static void assert_keeps(Buffer (*view)(Text), Text source, Text formatted) {
    Buffer before = view(source), after = view(formatted);
    if (!text_equal(buffer_text(&before), buffer_text(&after)))
        fail_msg("This:\n%.*s\nbecame:\n%.*s", TEXT_ARG(source), TEXT_ARG(formatted));
    buffer_free(&before);
    buffer_free(&after);
}

// Returns false if the source has a syntax error.
static bool check_promises(Text source) {
    Buffer formatted = {0};
    bool parses = !format(source, 0, &formatted);
    if (parses) {
        Text text = buffer_text(&formatted);
        assert_keeps(without_spacing, source, text);
        assert_keeps(meaning_of, source, text);
        assert_formats_to(text, text.data);
    }
    buffer_free(&formatted);
    return parses;
}

// Checks a source and three respacings of it. Returns false if it has a syntax error.
static bool check_source(Text source, Random *random) {
    if (!check_promises(source))
        return false;
    Buffer formatted = {0};
    format(source, 0, &formatted);
    Buffer spaced = respace(source, RESPACE_SPACES, random);
    Buffer commented = respace(source, RESPACE_COMMENTS, random);
    Buffer touching = respace(source, RESPACE_BRACKETS, random);
    assert_formats_to(buffer_text(&spaced), buffer_text(&formatted).data);
    assert_true(check_promises(buffer_text(&commented)));
    check_promises(buffer_text(&touching));
    buffer_free(&formatted);
    buffer_free(&spaced);
    buffer_free(&commented);
    buffer_free(&touching);
    return true;
}

// ---- Sources

typedef void Visit(Text program, Random *random);

// Visits each program of each matching file. A line `// ---` separates two programs.
static void each_program(const char *pattern, Visit *visit) {
    static const char separator[] = "// ---\n";
    Random random = {.seed = 1};
    glob_t found;
    assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "r");
        assert_non_null(file);
        char *text = NULL;
        assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
        fclose(file);
        for (const char *start = text; *start;) {
            const char *end = strstr(start, separator);
            visit((Text){start, end ? (size_t)(end - start) : strlen(start)}, &random);
            start = end ? end + strlen(separator) : "";
        }
        free(text);
    }
    globfree(&found);
}

static void check_formatted(Text program, Random *random) {
    char *expected = strndup(program.data, program.size);
    assert_formats_to(program, expected);
    assert_true(check_source(program, random));
    free(expected);
}

static void check_if_it_parses(Text program, Random *random) {
    check_source(program, random);
}

// Their spacing is scrambled too, so style.bagl shows what any spelling of its programs becomes.
TEST(the_style_sample_and_the_shipped_programs_are_formatted) {
    each_program("tests/unit/format/style.bagl", check_formatted);
    each_program("{examples,std}/*.bagl", check_formatted);
}

TEST(the_language_tests_keep_their_meaning) {
    each_program("tests/lang/{,errors/}*.bagl", check_if_it_parses);
}

// COUNT in the environment asks for another number of them.
TEST(generated_programs_keep_their_meaning) {
    const char *asked = getenv("COUNT");
    uint64_t count = asked ? strtoull(asked, NULL, 10) : GENERATED_PROGRAMS;
    for (uint64_t seed = 1; seed <= count; seed++) {
        Random random = {.seed = seed};
        Program program = program_generate((Recipe){seed, .parameters = "ifV", .result = "D"});
        assert_true(check_source(buffer_text(&program.source), &random));
        generate_free(&program);
    }
}

TEST(spacing_is_added_and_taken_away) {
    static const char *const cases[][2] = {
        {"fn (n:size ['k+1],m:size)->n", "fn (n: size['k + 1], m: size) -> n\n"},
        {"", ""},
        {" \n\n", ""},
        {"1+2*-x", "1 + 2 * -x\n"},
        {"\xEF\xBB\xBFlet x=1 in\r\n\r\n\r\nx // é  \r\n\r\n", "let x = 1 in\n\nx  // é\n"},
        {"f\xC2\xA0x", "f x\n"},
        {"fn x : tensor < float > [ 2 , 'n ]->x[ 0 , 1 : ]",
         "fn x: tensor<float>[2, 'n] -> x[0, 1:]\n"},
        {"f v [0] ; f v[0];f g (x);f g(x)", "f v [0];\nf v[0];\nf g (x);\nf g(x)\n"},
        {"v/**/[0]", "v /**/ [0]\n"},
        {"1 + true", "1 + true\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_formats_to(text_of(cases[i][0]), cases[i][1]);
}

TEST(a_syntax_error_is_reported) {
    Buffer out = {0};
    assert_string_equal(format(text_of("(1 +"), 0, &out), "unexpected-end");
    assert_string_equal(format(text_of("1 /* 2"), 0, &out), "unterminated-comment");
    buffer_free(&out);
}

TEST(long_chains_fit_and_the_limits_hold) {
    static const char *const links[] = {"let x = 1 in ", "if a then b else ", "x + ", "f "};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        Buffer source = {0}, out = {0}, small = {.limit = 1000};
        buffer_repeat(&source, '(', 900);
        for (int count = 0; count < 30000; count++)
            buffer_add_string(&source, links[i]);
        buffer_add_char(&source, 'x');
        buffer_repeat(&source, ')', 900);
        assert_null(format(buffer_text(&source), 0, &out));
        assert_in_range(out.size, source.size / 2, 8 * source.size);
        assert_string_equal(format(buffer_text(&source), 0, &small), "too-complex");
        assert_string_equal(format(buffer_text(&source), 1 << 18, &out), "too-complex");
        buffer_free(&source);
        buffer_free(&out);
        buffer_free(&small);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spacing_is_added_and_taken_away),
        cmocka_unit_test(a_syntax_error_is_reported),
        cmocka_unit_test(long_chains_fit_and_the_limits_hold),
        cmocka_unit_test(the_style_sample_and_the_shipped_programs_are_formatted),
        cmocka_unit_test(the_language_tests_keep_their_meaning),
        cmocka_unit_test(generated_programs_keep_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
