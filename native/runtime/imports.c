// The functions that machine code calls. One that runs out of memory does not return: it leaves the
// whole run, whose heap is then dropped.
#include <string.h>

#include "native/runtime/context.h"
#include "vm/kernel/kernel.h"
#include "vm/marshal.h"
#include "vm/operate.h"
#include "vm/tensor/tensor.h"

// A frame that native_leave abandons must not hold AddressSanitizer's marks.
#define MAY_LEAVE static __attribute__((no_sanitize_address, no_sanitize_thread))

enum { STACK_STEP = 128 << 10, TYPE_ARENA_LIMIT = 16 << 20 };

MAY_LEAVE void native_give_up(Machine *m) {
    native_leave(((NativeRun *)m)->way_out);
}

MAY_LEAVE void *required(Machine *m, void *memory) {
    if (!memory)
        native_give_up(m);
    return memory;
}

// The stack counts against the memory limit as it deepens.
MAY_LEAVE void native_grow_stack(Machine *m, uintptr_t here) {
    NativeRun *run = (NativeRun *)m;
    size_t growth = run->state->stack_limit - here + STACK_STEP;
    if (growth > run->state->stack_limit - run->stack_floor || !heap_charge(&m->heap, growth)) {
        machine_stop(m, VM_MEMORY_LIMIT);
        native_give_up(m);
    }
    run->stack_charge += growth;
    run->state->stack_limit -= growth;
}

// An error gives VALUE_NONE, since a `try` may be waiting for it.
MAY_LEAVE Value native_operate(Machine *m, int64_t op, int64_t number, Value *operands,
                               int64_t count) {
    Value result = operate(m, (Opcode)op, (int32_t)number, operands, (uint32_t)count);
    if (m->result->status == VM_RUNTIME_ERROR)
        m->result->status = VM_OK;
    if (machine_has_failed(m))
        native_give_up(m);
    return result;
}

MAY_LEAVE Value native_delegate(Machine *m, const char *file, size_t size, const Value *inputs,
                                int64_t count) {
    Value result = native_run_delegate((NativeRun *)m, (Text){file, size}, inputs, (uint32_t)count);
    if (machine_has_failed(m))
        native_give_up(m);
    return result;
}

static bool show(Machine *m, Value value, Text encoded_type) {
    Arena arena;
    Reader reader = reader_of(encoded_type);
    bool is_shown =
        arena_init(&arena, TYPE_ARENA_LIMIT) &&
        marshal_print(m, value, encoded_type.size ? signature_read(&reader, &arena) : NULL);
    arena_free(&arena);
    return is_shown;
}

MAY_LEAVE void native_show(Machine *m, uint64_t head, int64_t bits, const char *type, size_t size) {
    if (!((NativeRun *)m)->state->muted &&
        !show(m, (Value){.head = head, .integer = bits}, (Text){type, size}))
        native_give_up(m);
}

MAY_LEAVE Tensor *native_new_tensor(Machine *m, int64_t rank, const int64_t *sizes) {
    Shape shape = {.rank = (uint32_t)rank};
    for (int64_t axis = 0; axis < rank; axis++) {
        shape.dims[axis] = sizes[axis];
        KEEP_SCALAR; // see tensor_set_shape
    }
    return required(m, tensor_new(m, &shape));
}

MAY_LEAVE Tensor *native_reuse_tensor(Machine *m, Tensor *tensor) {
    return required(m, tensor_reuse(m, tensor));
}

// It takes over the reference.
MAY_LEAVE Tensor *native_unshare_tensor(Machine *m, Tensor *tensor) {
    if (tensor_is_spare(tensor))
        return tensor;
    Tensor *copy = required(m, tensor_unshare(m, tensor));
    object_release(&m->heap, &tensor->object);
    return copy;
}

MAY_LEAVE Record *native_new_record(Machine *m, void *code, int64_t count) {
    return required(m, record_new(&m->heap, code, (uint32_t)count));
}

MAY_LEAVE String *native_new_string(Machine *m, const char *bytes, size_t size) {
    String *string = required(m, heap_allocate(&m->heap, sizeof(String) + size));
    string->object = (Object){{1}, TAG_STRING, (uint32_t)size};
    memcpy(string->bytes, bytes, size);
    return string;
}

static void native_free(Machine *m, Object *object) {
    object_free(&m->heap, object);
}

// Each of these overwrites xs with what it finds for each pair of an x and a y.
static void native_compute(int64_t op, double *xs, const double *ys, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        xs[i] = scalar_value((Opcode)op, xs[i], ys[i]);
}

// The same under another name, which tells LLVM that the call is rare.
static void native_compute_rarely(int64_t op, double *xs, const double *ys, int64_t count) {
    native_compute(op, xs, ys, count);
}

static void native_find_faults(int64_t op, double *xs, const double *ys, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        xs[i] = scalar_fault((Opcode)op, xs[i], ys[i]) != FAULT_NONE;
}

// SOLVE, LOGDET or CHOLESKY of the matrix a. For the first, `out` starts as the right-hand side.
// Returns 0 if that fails.
static int64_t native_factor(int64_t op, double *out, const double *a, size_t order, size_t columns,
                             double *scratch) {
    return op == OP_SOLVE    ? kernel_solve(out, a, out, order, columns, scratch)
           : op == OP_LOGDET ? kernel_logdet(out, a, order, scratch)
                             : kernel_cholesky(out, a, order);
}

// The C library's functions are declared under names of our own, since only their addresses matter.
#define IMPORT(...)
#define LIBRARY(name, ...) extern void library_##name(void) __asm__(#name);
#include "native/runtime/imports.def"

void native_fill_table(void **table) {
#define IMPORT(name, ...) table[IMPORT_##name] = (void *)name;
#define LIBRARY(name, ...) table[IMPORT_##name] = (void *)library_##name;
#include "native/runtime/imports.def"
}
