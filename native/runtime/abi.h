// What machine code and the process that runs it agree on.
//
// The compiler's output is a *block*: a header, code and constants, with no absolute address in it.
// The loader maps it read-only and executable, right above some writable memory of its own:
//
//     NATIVE_STATE_OFFSET   a NativeState
//     NATIVE_TABLE_OFFSET   the address of each function of imports.def
//     0                     the block, which starts with a NativeHeader
//
// So code finds both at a fixed distance from itself, and no page is writable and executable.
#pragma once

#include "base/text.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
#define NATIVE_IS_SUPPORTED false
#else
#define NATIVE_IS_SUPPORTED true
#endif

typedef enum {
#define IMPORT(name, ...) IMPORT_##name,
#include "native/runtime/imports.def"
    NATIVE_IMPORT_COUNT
} NativeImport;

typedef enum {
    NATIVE_PLAIN,
    NATIVE_PURE, // its result depends on its arguments alone
    NATIVE_RARE, // it is seldom called
} NativeManner;

typedef struct {
    void *machine;
    uintptr_t stack_limit; // a function that starts below it calls native_grow_stack
    int64_t has_failed;    // a function is returning early, towards a `try` that called it
    int64_t muted;         // nothing is printed while this is above 0
} NativeState;

typedef struct {
    uint64_t stamp;      // native_stamp() of the process that made the block
    uint32_t size;       // of the whole block
    uint32_t entry;      // the offset of `Value entry(void *unused, const Value *arguments)`
    uint32_t forms_size; // the block ends with the forms of the arguments that it was made for
    uint32_t has_calls;  // it needs a stack as deep as the memory limit allows
} NativeHeader;

enum {
    NATIVE_STATE_OFFSET = -4096,
    NATIVE_TABLE_OFFSET = -2048,
    NATIVE_MAX_CODE = 8 << 20,
    NATIVE_MAX_FRAME = 1 << 20, // of the room that one function asks for on the stack
};

_Static_assert(NATIVE_IMPORT_COUNT * sizeof(void *) <= -NATIVE_TABLE_OFFSET, "the table fits");

#define NATIVE_ENTRY_SYMBOL "bagl_entry"
#define NATIVE_STATE_SYMBOL "bagl_state"

// A digest of this build and of the processor's features. Code runs only under its own stamp.
uint64_t native_stamp(void);

// How many floats one of this processor's vector registers holds.
unsigned native_lanes(void);
