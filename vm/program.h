// A loaded file: its functions, and the register code that each gets when it is first called.
#pragma once

#include "bytecode/chunk.h"
#include "vm/machine.h"

// One translation of a function.
typedef struct {
    // The bytes of stack that it needs from its base. SIZE_MAX until it is translated, so that a
    // call's test for room is also its test for code.
    size_t reach;
    const Op *code;
    uint32_t length;
    bool is_traced; // it runs under `grad`
    VmFunction *function;
} Routine;

struct VmFunction {
    Routine routines[2]; // plain and traced
    // How many locals a call supplies. In version 1 that is all of them, since a call may pass any
    // number of arguments and the other locals start as unit.
    uint32_t arity;
    uint32_t needs; // what its parameters' kinds demand, as parameter_bit gives it
    const Chunk *chunk;
    Program *program;
    Record *closure; // the only one, if it captures nothing; made when code first names it
};

struct Program {
    Arena arena;
    Baglc file;
    VmFunction *functions;
    bool polls;        // its code tests for an interrupt
    Heap *heap;        // if it stored globals, the values that its run left
    Program *previous; // the last one before it that stored globals
};

enum { DESCRIBED_PARAMETERS = 10 };
#define PARAMETER_UNDESCRIBED (UINT32_C(1) << 31)

// A call site need check nothing if the bits of its arguments cover those of the parameters.
static inline uint32_t parameter_bit(uint32_t index, SlotKind kind) {
    if (kind == SLOT_ANY)
        return 0;
    return index < DESCRIBED_PARAMETERS ? 1U << (3 * index + kind - 1) : PARAMETER_UNDESCRIBED;
}

// Sets `m->program`, even when it fails.
bool program_load(Machine *m, Text bytes);
void program_destroy(Program *program);

// Has every function translated afresh, with or without polling.
void program_reset(Program *program, bool polls);

// Zeroed memory that lasts as long as the program, and counts against the current run.
void *program_allocate(Machine *m, Program *program, size_t count, size_t item_size);

// The closure of a function that captures nothing.
Value function_closure(Machine *m, VmFunction *function);

// The type in the payload of SHOW, which lasts as long as the program. NULL if it is malformed.
const Signature *program_read_type(Machine *m, Program *program, Text payload);

// Adds an op to the story of the run's failure. The first op gives the failure its place, unless
// the failure has one. All its other positions, and those of later ops, are calls that led there.
void program_blame(Machine *m, Origin origin);
