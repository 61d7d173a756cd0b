// Libraries, the expected type, and the globals that are compiled again from their text.
#include <setjmp.h>
#include <string.h>

#include "compiler/compiler.h"
#include "tests/support/outcome.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

// Names and texts in turn.
static const char *const files[] = {
    "base",
    "\xEF\xBB\xBFlet square = fn x -> x * x in\r\nlet two = 2\r\n",
    "left",
    "import \"base\"\nlet area = fn r -> 3.0 * square r\nletrec down = fn n -> if n == 0 then two else down (n - 1)",
    "right",
    "import \"base\"\nlet cube = fn x -> x * square x\nlet two = 22",
    "wrong",
    "// A comment.\nlet f = 1 + true",
    "program",
    "let f = 1 in f",
    "nosy",
    "let g = mine",
    "hen",
    "import \"egg\"",
    "egg",
    "import \"hen\"\n1",
    "narrow",
    "let f = fn v: tensor<float>['n] -> v + [1.0]",
};

static const char *read_library(void *host, Text importer, Text path, SourceFile *library) {
    (void)host;
    (void)importer;
    for (size_t i = 0; i < COUNT_OF(files); i += 2) {
        if (text_equal(path, text_of(files[i]))) {
            *library = (SourceFile){text_of(files[i]), text_of(files[i + 1])};
            return NULL;
        }
    }
    return "there is no such file";
}

static Compilation *compile(const char *source, CompilerOptions options) {
    options.read_library = read_library;
    options.verify_ir = options.list_names = true;
    return compiler_compile(text_of(source), &options);
}

static Outcome run(const char *source) {
    Compilation *compilation = compile(source, (CompilerOptions){0});
    if (compilation->diagnostics.count)
        fail_msg("%s: %s", source, compilation->diagnostics.items[0].message);
    Outcome outcome = outcome_of_bytecode(buffer_text(&compilation->bytecode), text_of(""));
    compiler_free(compilation);
    return outcome;
}

static void assert_value(const char *source, const char *value) {
    Outcome outcome = run(source);
    assert_string_equal(buffer_text(&outcome.text).data, value);
    outcome_free(&outcome);
}

// Returns where the error is.
static Location assert_error(const char *source, CompilerOptions options, const char *code,
                             const char *part) {
    Compilation *compilation = compile(source, options);
    assert_int_equal(compilation->diagnostics.count, 1);
    Diagnostic error = compilation->diagnostics.items[0];
    assert_string_equal(error.code, code);
    if (!strstr(error.message, part))
        fail_msg("%s: %s", source, error.message);
    compiler_free(compilation);
    return error.location;
}

TEST(an_import_brings_a_library_s_own_names) {
    assert_value("import \"left\"\n(area 2.0, area [1.0], down 3)", "(12.0, [3.0], 2)");
    assert_value("import \"base\" import \"right\"; (cube 2, two, zeros([two - 21]))",
                 "(8, 22, [0.0])");
    assert_value("import \"base\"\nlet square = 1 in square; square 3", "9");
    assert_error("import \"left\"\nsquare 2", (CompilerOptions){0}, "unbound-variable", "square");
    assert_error("import \"nosy\"\nlet mine = 1 in g", (CompilerOptions){0}, "unbound-variable",
                 "mine");
}

TEST(a_library_is_read_once) {
    Compilation *compilation =
        compile("import \"left\"\nimport \"right\"\ncube (area 1.0)", (CompilerOptions){0});
    assert_int_equal(compilation->files.count, 3);
    assert_int_equal(compilation->imports.count, 2);
    assert_int_equal(compilation->imports.items[1].file, 3);
    assert_int_equal(compilation->own_binding_count, 0);
    assert_int_equal(compilation->references.count, 2);
    const CompilerBinding *cube =
        &compilation->bindings.items[compilation->references.items[0].binding];
    assert_true(text_equal(cube->name, text_of("cube")));
    assert_int_equal(source_locate(&compilation->source, cube->span).file, 3);
    compiler_free(compilation);
}

TEST(unused_functions_add_no_code) {
    Compilation *with = compile("import \"left\"\n1", (CompilerOptions){.optimize = true});
    Compilation *without = compile("1", (CompilerOptions){.optimize = true});
    assert_int_equal(with->bytecode.size, without->bytecode.size);
    compiler_free(with);
    compiler_free(without);
}

TEST(errors_name_their_file) {
    Location location =
        assert_error("import \"wrong\"\nf", (CompilerOptions){0}, "type-mismatch", "bool");
    assert_int_equal(location.file, 1);
    assert_int_equal(location.start.line, 2);
    assert_int_equal(location.start.column, 9);
    assert_error("import \"program\"\nf", (CompilerOptions){0}, "unexpected-token",
                 "the end of the library");
    assert_error("import \"hen\"\n1", (CompilerOptions){0}, "import-cycle", "hen -> egg -> hen");
    assert_error("import \"gone\"\nf (g x)", (CompilerOptions){0}, "import-failed", "no such file");
    assert_error("import \"std/gone\"\n1", (CompilerOptions){0}, "import-failed",
                 "standard library");
}

TEST(warnings_name_their_file) {
    Compilation *compilation = compile("import \"narrow\"\n1", (CompilerOptions){0});
    assert_int_equal(compilation->warnings.count, 1);
    assert_int_equal(compilation->warnings.items[0].location.file, 1);
    compiler_free(compilation);
}

TEST(a_library_is_no_program) {
    const char *library = "let a = 1\nlet f = fn p -> p.w in";
    Compilation *compilation = compile(library, (CompilerOptions){.allow_library = true});
    assert_int_equal(compilation->diagnostics.count, 0);
    assert_true(compilation->is_library);
    compiler_free(compilation);
    assert_error(library, (CompilerOptions){0}, "unexpected-token", "Expected `in`");
    assert_error("let a = 1\nlet b = 2 in b", (CompilerOptions){.allow_library = true},
                 "unexpected-token", "Expected `in`");
}

TEST(builtins_are_listed_by_name) {
    Compilation *compilation =
        compile("let softmax = fn v -> exp(v) / sum(exp(v)) in softmax [pi]", (CompilerOptions){0});
    assert_int_equal(compilation->builtins.count, 3);
    assert_string_equal(compilation->builtins.items[0], "exp");
    assert_string_equal(compilation->builtins.items[1], "pi");
    assert_string_equal(compilation->builtins.items[2], "sum");
    compiler_free(compilation);
}

static CompilerOptions expecting(const char *type) {
    return (CompilerOptions){.expect_type = text_of(type)};
}

TEST(a_program_is_compiled_at_the_expected_type) {
    static const char *const cases[][2] = {
        {"fn x -> x * x", "tensor<float>['k] -> tensor<float>['k]"},
        {"let f = fn v -> v[1:] in f", "tensor<float>['n + 1, 3] -> tensor<float>['n, 3]"},
        {"fn p -> p.a", "(a: int, b: 'a) -> int"},
        {"fn n: size -> zeros([n])", "size['count] -> tensor<float>['count]"},
        {"fn x -> x", "float -> float"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Compilation *compilation = compile(cases[i][0], expecting(cases[i][1]));
        assert_int_equal(compilation->diagnostics.count + compilation->warnings.count, 0);
        Buffer type = {0};
        signature_print(&type, compilation->type);
        assert_string_equal(buffer_text(&type).data, cases[i][1]);
        buffer_free(&type);
        compiler_free(compilation);
    }
}

TEST(it_must_work_for_every_value_of_the_variables) {
    static const char *const cases[][2] = {
        {"fn v: tensor<float>[3] -> v", "tensor<float>['k] -> tensor<float>['k]"},
        {"fn v: tensor<float>[2 * 'n] -> v", "tensor<float>['k] -> tensor<float>['k]"},
        {"fn (a, b) -> dot(a, b)", "(tensor<float>['n], tensor<float>['m]) -> float"},
        {"fn x -> x + x", "'a -> 'a"},
        {"fn x -> x == x", "'a -> bool"},
        {"1", "float"},
        {"", "int"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_error(cases[i][0], expecting(cases[i][1]), "unexpected-type", cases[i][1]);
    assert_false(location_is_known(
        assert_error("1", expecting("int ->"), "invalid-expected-type", "Expected a type")));
    assert_error("1", expecting("tensor<float>[n]"), "invalid-expected-type", "Unbound variable");
}

TEST(a_generic_global_keeps_the_names_that_it_saw) {
    static const char *const entries[] = {"let k = 2.0", "let f = fn x -> k * x", "let k = true",
                                          "import \"base\"", "(f [1.0], f 1.0, square 2, k)"};
    Compilation *compilations[COUNT_OF(entries)];
    CompilerGlobal globals[COUNT_OF(entries)];
    CompilerOptions options = {.interactive = true, .globals = globals};
    for (size_t i = 0; i < COUNT_OF(entries); i++, options.lines_before++) {
        compilations[i] = compile(entries[i], options);
        assert_int_equal(compilations[i]->diagnostics.count, 0);
        LIST_EACH (global, compilations[i]->new_globals)
            globals[options.global_count++] = *global;
    }
    assert_int_equal(globals[0].definition.size, 0);
    assert_string_equal(globals[1].shown_type, "'a -> 'a where 'a is a float, a tensor or a tuple");
    Buffer type = {0};
    signature_print(&type, compilations[COUNT_OF(entries) - 1]->type);
    assert_string_equal(buffer_text(&type).data, "(tensor<float>[1], float, int, bool)");
    buffer_free(&type);
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        compiler_free(compilations[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_import_brings_a_library_s_own_names),
        cmocka_unit_test(a_library_is_read_once),
        cmocka_unit_test(unused_functions_add_no_code),
        cmocka_unit_test(errors_name_their_file),
        cmocka_unit_test(warnings_name_their_file),
        cmocka_unit_test(a_library_is_no_program),
        cmocka_unit_test(builtins_are_listed_by_name),
        cmocka_unit_test(a_program_is_compiled_at_the_expected_type),
        cmocka_unit_test(it_must_work_for_every_value_of_the_variables),
        cmocka_unit_test(a_generic_global_keeps_the_names_that_it_saw),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
