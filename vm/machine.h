// The state of one run, and the ways in which it fails.
//
// A failure is recorded here, once, and then passed up as VALUE_NONE, NULL or false. After a limit
// is passed nothing is released, since the run's whole heap goes. But ATTEMPT can carry on after a
// run-time error, so code that reports one releases what it holds outside the stack.
#pragma once

#include "bytecode/scalar.h"
#include "vm/value.h"
#include "vm/vm.h"

typedef struct TapeNode TapeNode;
typedef struct Program Program;
typedef struct Attempt Attempt;

// Where a step is in the source: its op, and for a step of FUSED, its own place.
typedef struct {
    const Op *op;
    const Location *location;
} Origin;

enum { TAPE_OUTLINES = 16 };

// What `grad` has recorded. See grad/tape.h.
typedef struct {
    TapeNode *nodes;
    size_t count, capacity;
    Origin origin;                   // of the step that `operate` is about to record
    uint32_t mark;                   // where the innermost running `grad` began
    bool is_recording;               // some `grad` is running
    bool has_inner_grads;            // a finished `grad` has left its nodes here
    Tensor *outlines[TAPE_OUTLINES]; // of recent shapes, so that nodes can share them
} Tape;

typedef struct {
    Value value;
    uint64_t run; // that stored it; 0 if none has
} Global;

typedef struct {
    Global *items;
    size_t capacity;
    uint64_t run; // the current one, counting from 1
} Globals;

typedef struct {
    Value *stack, *stack_end;
    // Any allocation may cut off the stack from `widest_frame` bytes above `base`, so the
    // interpreter keeps `base` at the current frame at all times.
    Value *base;
    size_t widest_frame;
    Tape tape;
    Heap heap;
    Program *program;
    Globals *globals;
    bool has_stored_globals;
    Origin culprit;   // the step that failed, if the running op does not say enough
    Attempt *attempt; // the innermost that is running, or NULL
    int64_t muted;    // nothing is printed while this is above 0
    const volatile sig_atomic_t *interrupt;
    size_t output_limit; // 0 for none
    VmResult *result;
} Machine;

#define MACHINE_COLD __attribute__((cold))

// Each records a failure and returns VALUE_NONE.
MACHINE_COLD Value machine_stop(Machine *m, VmStatus status);
MACHINE_COLD Value machine_fail(Machine *m, const char *code, const char *format, ...)
    PRINTF_LIKE(3, 4);
// x and y are the operands at fault, if they are floats. For an overflow, x is the rounded result.
MACHINE_COLD Value machine_fault(Machine *m, Fault fault, double x, double y);
MACHINE_COLD Value machine_integer_fault(Machine *m, Fault fault, Opcode op, int64_t x, int64_t y);
MACHINE_COLD Value machine_expected(Machine *m, const char *wanted, Value found);
// `format` has one %s for each float, which is spelt as a program would print it.
MACHINE_COLD Value machine_fail_with_floats(Machine *m, const char *code, const char *format,
                                            double x, double y);
// "Invalid shapes for dot: 2x3 and 4x2". `second` may be NULL.
MACHINE_COLD Value machine_bad_shapes(Machine *m, const char *operation, const Shape *first,
                                      const Shape *second);

static inline bool machine_has_failed(const Machine *m) {
    return m->result->status != VM_OK;
}

static inline bool machine_check(Machine *m, Value value, Tag tag) {
    if (UNLIKELY(value.tag != tag))
        machine_expected(m, tag_name(tag), value);
    return value.tag == tag;
}

Value machine_load_global(Machine *m, uint32_t index);
// Takes over the reference.
bool machine_store_global(Machine *m, uint32_t index, Value value);
