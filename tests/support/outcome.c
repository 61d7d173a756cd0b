#include "tests/support/outcome.h"

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "bytecode/baglc.h"
#include "value/datum.h"
#include "vm/vm.h"

enum { MEMORY_LIMIT = 256 << 20, OUTPUT_LIMIT = 8 << 20, QUICK_SECONDS = 1, HANG_SECONDS = 120 };

static OutcomeKind kind_of(VmStatus status) {
    switch (status) {
    case VM_OK: return OUTCOME_VALUE;
    case VM_RUNTIME_ERROR: return OUTCOME_RUNTIME_ERROR;
    case VM_MEMORY_LIMIT:
    case VM_OUTPUT_LIMIT:
    case VM_INTERRUPTED: return OUTCOME_LIMIT;
    case VM_BAD_INPUT: break;
    }
    return OUTCOME_BAD_BYTECODE;
}

typedef const volatile sig_atomic_t Interrupt;

// A named tuple's names are in the type of the program's result, once it has its arguments.
static void display(Outcome *outcome, Reader *value, Text bytecode, Text arguments) {
    Arena arena;
    Baglc file;
    bool is_read = arena_init(&arena, MEMORY_LIMIT) && !baglc_read(&file, &arena, bytecode);
    const Signature *type = is_read ? file.type : NULL;
    for (Reader rest = reader_of(arguments); type && !reader_finished(&rest) && datum_skip(&rest);)
        type = type->kind == SIGNATURE_FUNCTION ? &type->items[1] : NULL;
    datum_display_as(&outcome->text, value, type, false);
    arena_free(&arena);
}

static void run(Outcome *outcome, Text bytecode, Text arguments, Interrupt *interrupt) {
    Vm *vm = vm_create();
    assert(vm);
    VmLimits limits = {
        .memory_bytes = MEMORY_LIMIT, .output_bytes = OUTPUT_LIMIT, .interrupt = interrupt};
    VmResult result;
    vm_run(vm, bytecode, arguments, limits, &result);
    vm_destroy(vm);
    outcome->kind = kind_of(result.status);
    buffer_add(&outcome->bytecode, bytecode);
    buffer_add(&outcome->output, buffer_text(&result.output));
    if (result.status == VM_OK) {
        Reader reader = reader_of(buffer_text(&result.value));
        display(outcome, &reader, bytecode, arguments);
        assert(reader_finished(&reader));
        buffer_add(&outcome->datum, buffer_text(&result.value));
    } else {
        outcome->location = result.location;
        buffer_add_string(&outcome->text, result.status == VM_MEMORY_LIMIT   ? "memory"
                                          : result.status == VM_OUTPUT_LIMIT ? "output"
                                                                             : result.message);
    }
    vm_result_free(&result);
}

static void record_error(Outcome *outcome, const Diagnostic *error) {
    outcome->kind = OUTCOME_COMPILE_ERROR;
    outcome->location = error->location;
    buffer_add_string(&outcome->text, error->message);
    for (uint32_t i = 0; i < error->note_count; i++)
        buffer_printf(&outcome->notes, "%s\n", error->notes[i].message);
}

static Outcome compile_and_run(Text source, Text arguments, bool optimize, Interrupt *interrupt) {
    CompilerOptions options = {.optimize = optimize, .verify_ir = true};
    Compilation *compilation = compiler_compile(source, &options);
    assert(compilation);
    Outcome outcome = {0};
    if (compilation->type)
        signature_print(&outcome.type, compilation->type);
    if (compilation->diagnostics.count)
        record_error(&outcome, &compilation->diagnostics.items[0]);
    else
        run(&outcome, buffer_text(&compilation->bytecode), arguments, interrupt);
    compiler_free(compilation);
    return outcome;
}

Outcome outcome_of_source(Text source, Text arguments, bool optimize) {
    return compile_and_run(source, arguments, optimize, NULL);
}

static volatile sig_atomic_t expired;

static void expire(int signal_number) {
    (void)signal_number;
    expired = 1;
}

// The timer counts this process's own time, so a busy machine does not shorten it.
Outcome outcome_if_quick(Text source, Text arguments) {
    expired = 0;
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = expire}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_sec = QUICK_SECONDS}, NULL);
    Outcome outcome = compile_and_run(source, arguments, false, &expired);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    return outcome;
}

Outcome outcome_of_run(Text bytecode, Text arguments) {
    Outcome outcome = {0};
    run(&outcome, bytecode, arguments, NULL);
    return outcome;
}

Outcome outcome_of_bytecode(Text bytecode, Text arguments) {
    Outcome outcome = outcome_of_run(bytecode, arguments);
    Arena arena;
    Baglc file;
    if (arena_init(&arena, MEMORY_LIMIT) && !baglc_read(&file, &arena, bytecode) && file.type)
        signature_print(&outcome.type, file.type);
    arena_free(&arena);
    return outcome;
}

void outcome_free(Outcome *outcome) {
    buffer_free(&outcome->text);
    buffer_free(&outcome->notes);
    buffer_free(&outcome->type);
    buffer_free(&outcome->datum);
    buffer_free(&outcome->output);
    buffer_free(&outcome->bytecode);
}

void outcome_print(const char *label, const Outcome *outcome) {
    static const char *const kinds[] = {
        [OUTCOME_VALUE] = "value",
        [OUTCOME_COMPILE_ERROR] = "error",
        [OUTCOME_RUNTIME_ERROR] = "runtime error",
        [OUTCOME_LIMIT] = "limit",
        [OUTCOME_BAD_BYTECODE] = "bad bytecode",
    };
    fprintf(stderr, "  %s gave %s: %s", label, kinds[outcome->kind],
            buffer_text(&outcome->text).data);
    if (location_is_known(outcome->location))
        fprintf(stderr, " (at %u:%u-%u:%u)", outcome->location.start.line,
                outcome->location.start.column, outcome->location.end.line,
                outcome->location.end.column);
    if (outcome->output.size)
        fprintf(stderr, " (after printing %s)", buffer_text(&outcome->output).data);
    if (outcome->type.size)
        fprintf(stderr, " (type %s)", buffer_text(&outcome->type).data);
    fputc('\n', stderr);
}

bool outcome_is_close(double a, double b, Tolerance tolerance) {
    if (!isfinite(a) || !isfinite(b))
        return a == b || (isnan(a) && isnan(b));
    return fabs(a - b) <= tolerance.absolute + tolerance.relative * fmax(fabs(a), fabs(b));
}

// The length of the finite float that starts here, or 0 if there is none. An int is none.
static size_t read_float(const char *text, double *value) {
    if (!isdigit((unsigned char)text[text[0] == '-']))
        return 0;
    char *end;
    *value = strtod(text, &end);
    size_t size = (size_t)(end - text);
    return strspn(text, "-0123456789") < size ? size : 0;
}

bool outcome_texts_are_close(const char *a, const char *b, Tolerance tolerance) {
    while (*a && *b) {
        double x = 0, y = 0;
        size_t x_size = read_float(a, &x), y_size = read_float(b, &y);
        bool floats = x_size && y_size;
        if (floats ? !outcome_is_close(x, y, tolerance) : *a != *b)
            return false;
        a += floats ? x_size : 1;
        b += floats ? y_size : 1;
    }
    return *a == *b;
}

static Text blamed;

static void print_blame(int signal_number) {
    static const char heading[] = "\nStopped while running:\n";
    if (write(STDERR_FILENO, heading, sizeof heading - 1) < 0 ||
        write(STDERR_FILENO, blamed.data, blamed.size) < 0)
        _exit(EXIT_FAILURE);
    raise(signal_number);
}

// The sanitizers look these up. Aborting lets print_blame follow their report.
// NOLINTBEGIN(bugprone-reserved-identifier)
const char *__asan_default_options(void) {
    return "abort_on_error=1";
}

const char *__ubsan_default_options(void) {
    return "abort_on_error=1:print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier)

void outcome_blame(Text description) {
    static const int signals[] = {
        SIGABRT, SIGALRM, SIGILL,
#ifndef __SANITIZE_ADDRESS__ // it has its own handlers for these
        SIGSEGV, SIGBUS,  SIGFPE,
#endif
    };
    struct sigaction action = {.sa_handler = print_blame, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &action, NULL);
    blamed = description;
    alarm(HANG_SECONDS);
}
