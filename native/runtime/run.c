#include "native/runtime/run.h"

#include <assert.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "native/runtime/context.h"
#include "value/forms.h"
#include "vm/marshal.h"

enum {
    // The first part of the stack is not charged for. The rest of the slack lies below the limit,
    // for one function's frame and the kernels that it calls.
    FREE_STACK = 64 << 10,
    STACK_SLACK = 4 * NATIVE_MAX_FRAME,
};

// ---- Loading

static size_t page_size(void) {
    return (size_t)getpagesize();
}

static const NativeHeader *header_of(const NativeCode *code) {
    return (const NativeHeader *)code->start;
}

static bool is_sound(const NativeHeader *header, size_t size) {
    return header->stamp == native_stamp() && header->size == size && header->entry < size &&
           header->forms_size < size;
}

bool native_load(NativeCode *code, int file) {
    struct stat status;
    *code = (NativeCode){0};
    if (fstat(file, &status) != 0 || status.st_size < (off_t)sizeof(NativeHeader) ||
        status.st_size > NATIVE_MAX_CODE)
        return false;
    size_t size = (size_t)status.st_size;
    char *below =
        mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (below == MAP_FAILED)
        return false;
    *code = (NativeCode){below + page_size(), size};
    if (mmap(code->start, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file, 0) ==
            MAP_FAILED ||
        !is_sound(header_of(code), size)) {
        native_unload(code);
        return false;
    }
    native_fill_table((void **)(code->start + NATIVE_TABLE_OFFSET));
    return true;
}

void native_unload(NativeCode *code) {
    if (code->start)
        munmap(code->start - page_size(), page_size() + code->size);
    *code = (NativeCode){0};
}

// ---- Running

typedef struct {
    NativeRun run;
    Value (*entry)(void *unused, const Value *arguments);
    Value arguments[FORMS_MAX_COUNT], value;
} Call;

static bool has_form(const Datum *datum, const ArgumentShape *form) {
    return datum->kind == form->kind &&
           (datum->kind != DATUM_TUPLE || datum->count == form->count) &&
           (datum->kind != DATUM_TENSOR || shape_equal(&datum->shape, &form->shape)) &&
           (!form->is_size || datum->integer == form->size);
}

// The entry takes each part of the arguments that is neither a tuple nor a size.
static bool read_arguments(Call *call, Text forms, Text arguments) {
    Reader expected = reader_of(forms), reader = reader_of(arguments);
    size_t count = 0;
    for (ArgumentShape form; forms_read(&expected, &form);) {
        Reader before = reader;
        Datum datum;
        if (count == FORMS_MAX_COUNT || !datum_read(&reader, &datum) || !has_form(&datum, &form))
            return false;
        if (datum.kind != DATUM_TUPLE && !form.is_size &&
            value_failed(call->arguments[count++] = marshal_read(&call->run.machine, &before)))
            return false;
    }
    return reader_finished(&expected) && reader_finished(&reader);
}

__attribute__((no_sanitize_address, no_sanitize_thread)) static void enter(void *argument) {
    Call *call = argument;
    call->value = call->entry(NULL, call->arguments);
}

// The stack's pages cost nothing until they are touched.
static void call_on_own_stack(Call *call, size_t depth) {
    size_t size = (depth + FREE_STACK + STACK_SLACK) / page_size() * page_size();
    char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED)
        return;
    call->run.stack_floor = (uintptr_t)stack + STACK_SLACK;
    *call->run.state = (NativeState){.machine = &call->run.machine,
                                     .stack_limit = (uintptr_t)stack + size - FREE_STACK / 2};
    native_enter(call, enter, stack + size, &call->run.way_out);
    munmap(stack, size);
}

bool native_run(const NativeCode *code, Text arguments, VmLimits limits, VmResult *result) {
    enum { DEEPEST_STACK = 1 << 30 };
    const NativeHeader *header = header_of(code);
    size_t memory = limits.memory_bytes < SIZE_MAX / 4 ? limits.memory_bytes : SIZE_MAX / 4;
    size_t output = limits.output_bytes ? limits.output_bytes : memory;
    *result = (VmResult){.value.limit = output,
                         .output.limit = limits.printed_bytes ? limits.printed_bytes : output};
    Call call = {.run = {.machine = {.heap.limit = memory,
                                     .output_limit = limits.output_bytes,
                                     .result = result},
                         .state = (NativeState *)(code->start + NATIVE_STATE_OFFSET)},
                 .entry = (Value(*)(void *, const Value *))(code->start + header->entry),
                 .value = VALUE_NONE};
    Machine *m = &call.run.machine;
    Text forms = {code->start + code->size - header->forms_size, header->forms_size};
    if (read_arguments(&call, forms, arguments))
        call_on_own_stack(&call, !header->has_calls       ? 0
                                 : memory < DEEPEST_STACK ? memory
                                                          : DEEPEST_STACK);
    bool succeeded = !value_failed(call.value) && marshal_write(m, &result->value, call.value);
    result->peak_memory = m->heap.peak;
    // A build for the sanitizers checks the counting of references, unless the VM holds some.
    if (succeeded && !HEAP_RECYCLES && !call.run.delegates) {
        value_release(&m->heap, call.value);
        assert(m->heap.used == call.run.stack_charge);
    }
    native_free_delegates(&call.run);
    heap_destroy(&m->heap);
    if (!succeeded)
        vm_result_free(result);
    return succeeded;
}
