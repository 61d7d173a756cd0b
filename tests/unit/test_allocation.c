// The allocator itself fails, at each call in turn. The compiler and the VM must then give the
// right answer or say that memory ran out, and free all that they took.
//
// The linker's --wrap sends their calls here; see tests/rules.mk.
#include <errno.h>
#include <setjmp.h>
#include <string.h>

#include "compiler/compiler.h"
#include "value/datum.h"
#include "vm/vm.h"

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

typedef struct {
    size_t call;  // counted from 1; with 0 none fails
    bool lasting; // every later call fails too
} Failure;

static Failure failure;
static size_t calls, live_blocks;

static void arm(Failure next) {
    failure = next;
    calls = 0;
}

static bool must_fail(void) {
    calls++;
    return failure.call && (failure.lasting ? calls >= failure.call : calls == failure.call);
}

static void *count_new(void *block) {
    live_blocks += block != NULL;
    return block;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
int __real_posix_memalign(void **block, size_t alignment, size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t size) {
    return must_fail() ? NULL : count_new(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return must_fail() ? NULL : count_new(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    if (!block)
        return __wrap_malloc(size);
    return must_fail() ? NULL : __real_realloc(block, size);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    int error = must_fail() ? ENOMEM : __real_posix_memalign(block, alignment, size);
    live_blocks += error == 0;
    return error;
}

void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct {
    const char *source, *value;
    bool optimize;
    Text bytecode; // for the VM's attempts
} Sample;

static const Sample samples[] = {
    {.source = "let f = fn (a, b) -> fn c -> (c, b, a) in f (1, \"two\") [3.0]",
     .value = "([3.0], \"two\", 1)"},
    {.source = "letrec depth = fn n -> if n == 0 then 0 else 1 + depth (n - 1) in depth 20000",
     .value = "20000"},
    {.source =
         "letrec wrap = fn n -> fn f -> if n == 0 then f else wrap (n - 1) (fn x -> f x + 1)\n"
         "in wrap 20 (fn x -> x) 0",
     .value = "20"},
    {.source = "let m = ones([40, 40]) in sum(dot(m, transpose(m + m)) * m - m)",
     .value = "126400.0"},
    {.source = "grad (fn v: tensor<float>[3] -> sum(v * v) + v[1]) [1.0, 2.0, 3.0]",
     .value = "[2.0, 5.0, 6.0]"},
    {.source = "letrec add = fn n -> fn x -> if n == 0 then 0.0 else x * x + add (n - 1) x\n"
               "in grad (grad (add 100)) 1.0",
     .value = "200.0"},
    {.source = "letrec go = fn n -> fn v -> if n == 0 then sum(v) else go (n - 1) (v + v)\n"
               "in grad (go 10) [1.0, 2.0]",
     .value = "[1024.0, 1024.0]"},
};

// False if memory ran out.
static bool run(Text bytecode, const char *expected) {
    Vm *vm = vm_create();
    if (!vm)
        return false;
    VmResult result;
    vm_run(vm, bytecode, text_of(""), (VmLimits){.memory_bytes = 256 << 20}, &result);
    vm_destroy(vm);
    failure.call = 0;
    bool ran = result.status != VM_MEMORY_LIMIT;
    if (ran) {
        if (result.status != VM_OK)
            fail_msg("status %d: %s", result.status, result.message);
        Buffer shown = {0};
        datum_display(&shown, &(Reader){.rest = buffer_text(&result.value)}, false);
        assert_string_equal(buffer_text(&shown).data, expected);
        buffer_free(&shown);
    }
    vm_result_free(&result);
    return ran;
}

static bool attempt_run(const Sample *sample) {
    return run(sample->bytecode, sample->value);
}

static bool attempt_compilation(const Sample *sample) {
    CompilerOptions options = {.optimize = sample->optimize, .list_names = true};
    for (CompilerDump dump = 0; dump < COMPILER_DUMP_COUNT; dump++)
        options.dump[dump] = strlen(sample->source) < 1000;
    Compilation *compilation = compiler_compile(text_of(sample->source), &options);
    size_t made = calls;
    failure.call = 0;
    bool compiled = compilation && compilation->diagnostics.count == 0;
    if (compiled)
        assert_true(run(buffer_text(&compilation->bytecode), sample->value));
    else if (compilation)
        assert_string_equal(compilation->diagnostics.items[0].code, "too-complex");
    compiler_free(compilation);
    calls = made;
    return compiled;
}

static void fail_each_call(bool (*attempt)(const Sample *), const Sample *sample) {
    size_t blocks = live_blocks, refusals = 0;
    for (int lasting = 0; lasting < 2; lasting++)
        for (size_t call = 1;; call++) {
            arm((Failure){call, lasting});
            bool succeeded = attempt(sample);
            failure.call = 0;
            assert_int_equal(live_blocks, blocks);
            if (calls < call) {
                assert_true(succeeded);
                break;
            }
            refusals += !succeeded;
        }
    assert_true(refusals > 0);
}

static void starve_compiler(Sample sample) {
    for (int level = 0; level < 2; level++) {
        sample.optimize = level;
        fail_each_call(attempt_compilation, &sample);
    }
}

static void starve_vm(Sample sample) {
    for (int level = 0; level < 2; level++) {
        Compilation *compilation =
            compiler_compile(text_of(sample.source), &(CompilerOptions){.optimize = level});
        assert_int_equal(compilation->diagnostics.count, 0);
        sample.bytecode = buffer_text(&compilation->bytecode);
        fail_each_call(attempt_run, &sample);
        compiler_free(compilation);
    }
}

TEST(the_compiler_survives_each_failure) {
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        starve_compiler(samples[i]);
}

TEST(each_stage_survives_a_failure_in_the_middle_of_a_long_program) {
    Buffer source = {0};
    buffer_add_string(&source, "grad (fn x -> let y = x in\n");
    for (int i = 1; i < 500; i++)
        buffer_printf(&source, "let f%d = fn z -> z + x in let y = f%d y in\n", i, i);
    buffer_add_string(&source, "y) 1.0");
    starve_compiler((Sample){.source = buffer_text(&source).data, .value = "500.0"});
    buffer_free(&source);
}

TEST(the_vm_survives_each_failure) {
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        starve_vm(samples[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_compiler_survives_each_failure),
        cmocka_unit_test(each_stage_survives_a_failure_in_the_middle_of_a_long_program),
        cmocka_unit_test(the_vm_survives_each_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
