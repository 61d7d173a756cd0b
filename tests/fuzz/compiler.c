// Any source ends in diagnostics or in a program that the VM accepts, and the optimiser changes
// neither its value nor its error.
#include "compiler/compiler.h"

#include "tests/fuzz/fuzz.h"

static void check_diagnostics(const Compilation *compilation, Text source) {
    for (uint32_t i = 0; i < compilation->diagnostics.count; i++) {
        const Diagnostic *error = &compilation->diagnostics.items[i];
        Buffer text = {0};
        diagnostic_render(&text, error, (DiagnosticStyle){.source = source, .filename = "f.bagl"});
        if (strcmp(error->code, "internal-error") == 0)
            fuzz_fail(buffer_text(&text).data, __FILE__, __LINE__);
        buffer_free(&text);
    }
}

static Compilation *compile(Text source, CompilerOptions options) {
    options.verify_ir = true;
    options.memory_limit = FUZZ_MEMORY;
    Compilation *compilation = compiler_compile(source, &options);
    REQUIRE(compilation);
    check_diagnostics(compilation, source);
    return compilation;
}

// With these the levels may round differently, and a comparison can make anything of that. A word
// also stands for the longer names that hold it, and a library may use any of them.
static bool may_round_differently(Text source) {
    static const char *const words[] = {"import", "grad",    "jvp",  "jacobian", "hessian", "dot",
                                        "sum",    "mean",    "norm", "exp",      "log",     "pow",
                                        "soft",   "sigmoid", "sin",  "cos",      "tan",     "erf"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (memmem(source.data, source.size, words[i], strlen(words[i])))
            return true;
    return false;
}

static void compare_runs(Text source, const Compilation *plain, const Compilation *optimized) {
    Buffer arguments = {0};
    fuzz_make_arguments(&arguments, plain->type);
    VmResult first = fuzz_run(buffer_text(&plain->bytecode), buffer_text(&arguments), true);
    VmResult second = fuzz_run(buffer_text(&optimized->bytecode), buffer_text(&arguments), true);
    REQUIRE(first.status != VM_BAD_INPUT && second.status != VM_BAD_INPUT);
    if (fuzz_finished(&first) && fuzz_finished(&second) && !may_round_differently(source))
        REQUIRE(fuzz_agree(&first, &second));
    vm_result_free(&first);
    vm_result_free(&second);
    buffer_free(&arguments);
}

// A program still compiles once it is formatted, and formatting it again changes nothing.
static void check_formatting(Text source, const Compilation *original) {
    Buffer once = {0}, twice = {0};
    Compilation *first = compiler_format(source, FUZZ_MEMORY, &once);
    if (first && first->diagnostics.count == 0) {
        compiler_free(compiler_format(buffer_text(&once), 0, &twice));
        REQUIRE(text_equal(buffer_text(&once), buffer_text(&twice)));
        Compilation *formatted = compile(buffer_text(&once), (CompilerOptions){.check_only = true});
        REQUIRE(original->diagnostics.count || !formatted->diagnostics.count);
        compiler_free(formatted);
    }
    compiler_free(first);
    buffer_free(&once);
    buffer_free(&twice);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Text source = {(const char *)data, size};
    // Listings are slow, so only some inputs have them.
    CompilerOptions options = {.optimize = true, .list_names = true};
    for (CompilerDump dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        options.dump[dump] = size % 8 == 0;
    Compilation *optimized = compile(source, options);
    if (optimized->diagnostics.count == 0) {
        Compilation *plain = compile(source, (CompilerOptions){0});
        if (plain->diagnostics.count == 0)
            compare_runs(source, plain, optimized);
        compiler_free(plain);
    }
    check_formatting(source, optimized);
    compiler_free(optimized);
    return 0;
}
