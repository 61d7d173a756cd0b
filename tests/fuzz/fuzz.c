#include "tests/fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

#include "value/datum.h"

enum { RUN_MICROSECONDS = 10000, MOST_ELEMENTS = 256, VARIABLE_SIZE = 3 };

void fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: FAILED: %s\n", file, line, condition);
    abort();
}

static bool make_tensor(Buffer *out, const Signature *type) {
    Datum tensor = {.kind = DATUM_TENSOR, .shape.rank = type->count};
    int64_t count = 1;
    for (uint32_t axis = 0; axis < type->count; axis++) {
        const Signature *dimension = &type->items[axis];
        int64_t size = dimension->kind == SIGNATURE_SIZE ? dimension->value : VARIABLE_SIZE;
        if (size > MOST_ELEMENTS || (count *= size) > MOST_ELEMENTS)
            return false;
        tensor.shape.dims[axis] = size;
    }
    datum_write(out, &tensor);
    for (int64_t i = 0; i < count; i++)
        datum_add_element(out, 1.25 - 0.5 * (double)i);
    return true;
}

static bool make_value(Buffer *out, const Signature *type) {
    Datum datum = {.integer = 1, .real = 0.75, .bytes = text_of("a"), .count = type->count};
    switch (type->kind) {
    case SIGNATURE_UNIT: datum.kind = DATUM_UNIT; break;
    case SIGNATURE_BOOL: datum.kind = DATUM_BOOL; break;
    case SIGNATURE_INT: datum = (Datum){.kind = DATUM_INT, .integer = VARIABLE_SIZE}; break;
    case SIGNATURE_VARIABLE:
    case SIGNATURE_SCALAR_VARIABLE:
    case SIGNATURE_FLOAT: datum.kind = DATUM_FLOAT; break;
    case SIGNATURE_STRING: datum.kind = DATUM_STRING; break;
    case SIGNATURE_TUPLE: datum.kind = DATUM_TUPLE; break;
    case SIGNATURE_TENSOR: return make_tensor(out, type);
    case SIGNATURE_FUNCTION:
    case SIGNATURE_SIZE:
    case SIGNATURE_SIZE_VARIABLE:
    case SIGNATURE_POLYNOMIAL:
    case SIGNATURE_TERM:
    case SIGNATURE_UNKNOWN: return false;
    }
    datum_write(out, &datum);
    for (uint32_t i = 0; i < type->count; i++)
        if (!make_value(out, &type->items[i]))
            return false;
    return true;
}

void fuzz_make_arguments(Buffer *out, const Signature *type) {
    for (; type && type->kind == SIGNATURE_FUNCTION; type = &type->items[1]) {
        size_t whole = out->size;
        if (!make_value(out, &type->items[0])) {
            out->size = whole;
            return;
        }
    }
}

static volatile sig_atomic_t out_of_time;

static void note_out_of_time(int signal_number) {
    (void)signal_number;
    out_of_time = 1;
}

// Processor time, because libFuzzer has the real-time timer. 0 stops it.
static void set_timer(long microseconds) {
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = note_out_of_time}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

VmResult fuzz_run(Text bytecode, Text arguments, bool interruptible) {
    VmLimits limits = {FUZZ_MEMORY, FUZZ_OUTPUT, .interrupt = interruptible ? &out_of_time : NULL};
    VmResult result;
    Vm *vm = vm_create();
    REQUIRE(vm);
    out_of_time = 0;
    set_timer(RUN_MICROSECONDS);
    vm_run(vm, bytecode, arguments, limits, &result);
    set_timer(0);
    vm_destroy(vm);

    Reader value = reader_of(buffer_text(&result.value));
    REQUIRE(result.status != VM_OK || (datum_skip(&value) && reader_finished(&value)));
    REQUIRE(result.peak_memory <= FUZZ_MEMORY);
    return result;
}

bool fuzz_finished(const VmResult *result) {
    return result->status == VM_OK || result->status == VM_RUNTIME_ERROR;
}

static Buffer describe(const VmResult *result) {
    Buffer text = {0};
    if (result->status == VM_OK)
        datum_display(&text, &(Reader){.rest = buffer_text(&result->value)}, true);
    else
        buffer_printf(&text, "error at %u:%u: %s", result->location.start.line,
                      result->location.start.column, result->message);
    return text;
}

bool fuzz_agree(const VmResult *a, const VmResult *b) {
    Buffer first = describe(a), second = describe(b);
    bool agree = text_equal(buffer_text(&first), buffer_text(&second));
    if (!agree)
        fprintf(stderr, "%s\nagainst\n%s\n", buffer_text(&first).data, buffer_text(&second).data);
    buffer_free(&first);
    buffer_free(&second);
    return agree;
}
